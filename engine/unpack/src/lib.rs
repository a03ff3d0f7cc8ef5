//! Base64 and Zstandard decoding as a module of its own, for web/client/unpack.ts. The engine travels compressed, and
//! a decoder in JavaScript takes longer than all the rest of starting up.

#![allow(unsafe_code, reason = "only to export two functions under their own names")]

use base64::prelude::{BASE64_STANDARD, Engine};
use std::cell::RefCell;

thread_local! {
    static BYTES: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Makes the buffer `length` bytes long, and gives its address.
#[unsafe(no_mangle)]
pub extern "C" fn buffer(length: usize) -> *mut u8 {
    BYTES.with_borrow_mut(|bytes| {
        bytes.resize(length, 0);
        bytes.as_mut_ptr()
    })
}

/// Replaces the buffer by what it holds compressed and in base64, and gives the new length: 0 if it is damaged.
#[unsafe(no_mangle)]
pub extern "C" fn unpack() -> usize {
    BYTES.with_borrow_mut(|bytes| {
        let packed = BASE64_STANDARD.decode(&bytes).unwrap_or_default();
        let size = zstd_safe::get_frame_content_size(&packed).ok().flatten().unwrap_or(0);
        bytes.clear();
        bytes.reserve_exact(size as usize);
        zstd_safe::decompress(bytes, &packed).unwrap_or(0)
    })
}

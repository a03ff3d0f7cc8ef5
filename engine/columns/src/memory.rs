//! The memory budget. A failed allocation aborts a wasm instance, so running out has to be noticed
//! first: the allocator counts every byte, jobs check the count at each checkpoint, and code calls
//! [`reserve`] before any allocation whose size the user controls.
//!
//! The count is per thread. A database has its thread, or its wasm instance, to itself.

use crate::{Error, Result};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, RefCell};

/// Leaves a 4 GB laptop room for its system and the browser.
pub const DEFAULT_LIMIT: u64 = 1536 << 20;

thread_local! {
    static USED: Cell<i64> = const { Cell::new(0) };
    static PEAK: Cell<i64> = const { Cell::new(0) };
    static LIMIT: Cell<u64> = const { Cell::new(DEFAULT_LIMIT) };
    static RECLAIM: RefCell<Box<dyn Fn() -> bool>> = RefCell::new(Box::new(|| false));
}

/// Sets what frees some memory that can be spared, before anything fails for lack of it. It tells whether it had any.
pub fn on_shortage(reclaim: impl Fn() -> bool + 'static) {
    RECLAIM.set(Box::new(reclaim));
}

pub fn set_limit(bytes: u64) {
    LIMIT.set(bytes);
}

pub fn limit() -> u64 {
    LIMIT.get()
}

/// Bytes allocated and not yet freed.
pub fn used() -> u64 {
    USED.get().max(0) as u64
}

/// The most bytes in use since the last call.
pub fn take_peak() -> u64 {
    PEAK.replace(USED.get()).max(0) as u64
}

/// Fails unless `bytes` more can be allocated within the limit.
pub fn reserve(bytes: u64) -> Result<()> {
    // No single allocation can pass `isize::MAX`, which is 2 GiB in wasm.
    if used().saturating_add(bytes) <= limit() && bytes < isize::MAX as u64 / 2 {
        return Ok(());
    }
    while bytes < limit().min(isize::MAX as u64 / 2) && RECLAIM.with_borrow(|reclaim| reclaim()) {
        if used().saturating_add(bytes) <= limit() {
            return Ok(());
        }
    }
    Err(Error::exceeded(format_args!(
        "The query could not be executed in the allotted memory of {} MiB. Read or keep fewer rows, drop tables, \
         or raise memoryLimitBytes.",
        limit() >> 20
    )))
}

/// [`reserve`] for `count` values of `T`.
pub fn reserve_for<T>(count: usize) -> Result<()> {
    reserve((count as u64).saturating_mul(size_of::<T>() as u64))
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Growing wasm memory makes the host collect garbage, and the allocator grows it by no more than it needs. So each
/// growth is followed by a large block, which is freed at once. Its pages take no real memory until they are used.
#[cfg(target_arch = "wasm32")]
#[allow(unsafe_code)]
fn keep_headroom() {
    const HEADROOM: Layout = Layout::new::<[u8; 32 << 20]>();
    thread_local!(static PAGES: Cell<usize> = const { Cell::new(0) });
    let pages = || core::arch::wasm32::memory_size(0);
    if pages() != PAGES.get() {
        // SAFETY: the layout has a size, and the block is freed with the layout that it was allocated with.
        unsafe {
            let block = std::hint::black_box(System.alloc(HEADROOM));
            if !block.is_null() {
                System.dealloc(block, HEADROOM);
            }
        }
        PAGES.set(pages());
    }
}

fn count(bytes: i64) {
    #[cfg(target_arch = "wasm32")]
    if bytes >= 4096 {
        keep_headroom();
    }
    USED.set(USED.get() + bytes);
    PEAK.set(PEAK.get().max(USED.get()));
}

/// A failed allocation is not counted: the engine outlives one that a file's decoder asks for.
fn counted(block: *mut u8, bytes: i64) -> *mut u8 {
    if !block.is_null() {
        count(bytes);
    }
    block
}

#[allow(unsafe_code)]
// SAFETY: every method hands its arguments unchanged to the system allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds `alloc`'s contract.
        counted(unsafe { System.alloc(layout) }, layout.size() as i64)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds `alloc_zeroed`'s contract.
        counted(unsafe { System.alloc_zeroed(layout) }, layout.size() as i64)
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as i64));
        // SAFETY: the caller upholds `dealloc`'s contract.
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller upholds `realloc`'s contract.
        counted(unsafe { System.realloc(pointer, layout, size) }, size as i64 - layout.size() as i64)
    }
}

//! Hashes. A STRING is hashed as its UTF-8 bytes.

use super::prelude::*;
use sha2::Digest;

const DIGEST: &str = "STRING|BYTES -> BYTES";

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["FARM_FINGERPRINT"],
        doc: "FarmHash's Fingerprint64, as a signed integer.",
        examples: &[
            ("FARM_FINGERPRINT('1footrue')", "-1541654101129638711"),
            ("FARM_FINGERPRINT('')", "-7286425919675154353"),
        ],
        overloads: &[total("STRING|BYTES -> INT64", |call| {
            call.rows(|row| Ok(farmhash::fingerprint64(row.bytes(0)) as i64))
        })],
    },
    Scalar {
        names: &["MD5"],
        doc: "The 16 bytes of the MD5 hash.",
        examples: &[("TO_HEX(MD5('hello'))", r#""5d41402abc4b2a76b9719d911017c592""#)],
        overloads: &[total(DIGEST, digest::<md5::Md5>)],
    },
    Scalar {
        names: &["SHA1"],
        doc: "The 20 bytes of the SHA-1 hash.",
        examples: &[("TO_HEX(SHA1('hello'))", r#""aaf4c61ddcc5e8a2dabede0f3b482cd9aea9434d""#)],
        overloads: &[total(DIGEST, digest::<sha1::Sha1>)],
    },
    Scalar {
        names: &["SHA256"],
        doc: "The 32 bytes of the SHA-256 hash.",
        examples: &[("TO_BASE64(SHA256(''))", r#""47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=""#)],
        overloads: &[total(DIGEST, digest::<sha2::Sha256>)],
    },
    Scalar {
        names: &["SHA512"],
        doc: "The 64 bytes of the SHA-512 hash.",
        examples: &[("TO_HEX(LEFT(SHA512(''), 8))", r#""cf83e1357eefb8bd""#)],
        overloads: &[total(DIGEST, digest::<sha2::Sha512>)],
    },
];

fn digest<D: Digest>(call: &Call) -> Result<Vector> {
    call.write(|row, out| out.extend_from_slice(&D::digest(row.bytes(0))))
}

//! IP addresses and the host names of URLs. Nothing here touches a network.

use super::prelude::*;
use crate::text::Cursor;
use std::borrow::Cow;
use std::net::IpAddr;

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["NET.HOST"],
        doc: "The host of a URL, or NULL.",
        examples: &[
            ("NET.HOST('https://me:pw@A.Example.com:80/x?y')", r#""A.Example.com""#),
            ("NET.HOST('//[::1]:80')", r#""[::1]""#),
        ],
        overloads: &[total("STRING -> STRING", |call| call.slices(|row| Ok(host(row.bytes(0)))))],
    },
    Scalar {
        names: &["NET.PUBLIC_SUFFIX"],
        doc: "The public suffix of a URL's host, by the ICANN part of the Public Suffix List, or NULL.",
        examples: &[
            ("NET.PUBLIC_SUFFIX('www.Example.Co.UK')", r#""Co.UK""#),
            ("NET.PUBLIC_SUFFIX('例子.中国')", r#""中国""#),
            ("NET.PUBLIC_SUFFIX('a.b')", "NULL"),
        ],
        overloads: &[total("STRING -> STRING", |call| call.slices(|row| Ok(domain(row.bytes(0), 0))))],
    },
    Scalar {
        names: &["NET.REG_DOMAIN"],
        doc: "The public suffix of a URL's host with one more label, or NULL.",
        examples: &[("NET.REG_DOMAIN('http://docs.project.github.io/')", r#""github.io""#)],
        overloads: &[total("STRING -> STRING", |call| call.slices(|row| Ok(domain(row.bytes(0), 1))))],
    },
    Scalar {
        names: &["NET.IP_FROM_STRING"],
        doc: "An IPv4 or IPv6 address as 4 or 16 bytes.",
        examples: &[("NET.IP_FROM_STRING('48.49.50.51')", r#"b"0123""#)],
        overloads: &[fallible("STRING -> BYTES", parse_address)],
    },
    Scalar {
        names: &["NET.SAFE_IP_FROM_STRING"],
        doc: "NET.IP_FROM_STRING, with NULL for text that is no address.",
        examples: &[("NET.SAFE_IP_FROM_STRING('48.49.50.51/32')", "NULL")],
        overloads: &[total("STRING -> BYTES", |call| Ok(parse_address(call)?.without_faults()))],
    },
    Scalar {
        names: &["NET.IP_TO_STRING"],
        doc: "An address of 4 or 16 bytes as text.",
        examples: &[("NET.IP_TO_STRING(NET.IP_FROM_STRING('2001:DB8:0:0::1'))", r#""2001:db8::1""#)],
        overloads: &[fallible("BYTES -> STRING", |call| {
            call.texts(|row, out| {
                let bytes = row.bytes(0);
                let address =
                    <[u8; 4]>::try_from(bytes).map(IpAddr::from).or(<[u8; 16]>::try_from(bytes).map(IpAddr::from));
                address.map(|address| out.extend(address.to_string().bytes())).map_err(|_| wrong_size(row))
            })
        })],
    },
    Scalar {
        names: &["NET.IP_NET_MASK"],
        doc: "A mask of 4 or 16 bytes, with the given number of leading bits set.",
        examples: &[("NET.IP_TO_STRING(NET.IP_NET_MASK(4, 20))", r#""255.255.240.0""#)],
        overloads: &[fallible("INT64, INT64 -> BYTES", |call| {
            call.texts(|row, out| mask(row, row.int(0)).map(|mask| out.extend(mask)))
        })],
    },
    Scalar {
        names: &["NET.IP_TRUNC"],
        doc: "An address with all but the given number of leading bits cleared.",
        examples: &[(r"TO_HEX(NET.IP_TRUNC(b'\xaa\xbb\xcc\xdd', 11))", r#""aaa00000""#)],
        overloads: &[fallible("BYTES, INT64 -> BYTES", |call| {
            call.texts(|row, out| {
                let mask = mask(row, row.bytes(0).len() as i64)?;
                out.extend(mask.zip(row.bytes(0)).map(|(mask, byte)| mask & byte));
                Ok(())
            })
        })],
    },
    Scalar {
        names: &["NET.IPV4_FROM_INT64"],
        doc: "The IPv4 address whose bits are those of a 32-bit integer, signed or not.",
        examples: &[("NET.IP_TO_STRING(NET.IPV4_FROM_INT64(-2))", r#""255.255.255.254""#)],
        overloads: &[fallible("INT64 -> BYTES", |call| {
            call.texts(|row, out| {
                let value @ -0x8000_0000..=0xffff_ffff = row.int(0) else {
                    fail!("NET.IPV4_FROM_INT64() encountered an invalid integer IP: {}", row.int(0));
                };
                out.extend((value as u32).to_be_bytes());
                Ok(())
            })
        })],
    },
    Scalar {
        names: &["NET.IPV4_TO_INT64"],
        doc: "An IPv4 address as an integer.",
        examples: &[("NET.IPV4_TO_INT64(NET.IP_FROM_STRING('0.0.1.2'))", "258")],
        overloads: &[fallible("BYTES -> INT64", |call| {
            call.rows(|row| Ok(i64::from(u32::from_be_bytes(row.bytes(0).try_into().map_err(|_| wrong_size(row))?))))
        })],
    },
];

fn host(url: &[u8]) -> Option<&[u8]> {
    let url = url.trim_ascii();
    let scheme = Cursor(url).take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.'));
    let rest = url[scheme.len()..].strip_prefix(b"://").or(url.strip_prefix(b"//")).unwrap_or(url);
    let authority = Cursor(rest).take_while(|byte| !matches!(byte, b'/' | b'?' | b'#'));
    let host = authority.rsplit(|byte| *byte == b'@').next()?;
    let end = match host {
        [b'[', ..] => host.iter().position(|byte| *byte == b']').map(|bracket| bracket + 1),
        _ => host.iter().position(|byte| *byte == b':'),
    };
    Some(&host[..end.unwrap_or(host.len())]).filter(|host| !host.is_empty())
}

/// The host's public suffix, with `extra` labels before it.
fn domain(url: &[u8], extra: usize) -> Option<&[u8]> {
    let host = str::from_utf8(host(url)?).ok()?.trim_start_matches('.');
    let name = listed_form(host.strip_suffix('.').unwrap_or(host))?;
    let mut found = psl2::lookup(&name).filter(|_| !name.ends_with('.'))?;
    // Privately run suffixes, such as github.io, do not count.
    while found.is_private() {
        found = psl2::lookup(found.suffix().split_once('.')?.1)?;
    }
    let dots = |name: &str| name.bytes().filter(|byte| *byte == b'.').count();
    let dropped = dots(&name).checked_sub(dots(found.suffix()) + extra).filter(|_| found.is_icann())?;
    host.splitn(dropped + 1, '.').last().map(str::as_bytes)
}

/// A host name as the list has them: in lower case and Punycode.
fn listed_form(host: &str) -> Option<Cow<'_, str>> {
    if host.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        return Some(host.into());
    }
    let label = |label: &str| match label.to_ascii_lowercase() {
        ascii if ascii.is_ascii() => Some(ascii),
        // No real label is this long, and encoding one takes quadratic time.
        long if long.len() > 255 => Some("x".into()),
        other => Some(format!("xn--{}", punycode::encode(&other).ok()?)),
    };
    Some(host.split('.').map(label).collect::<Option<Vec<_>>>()?.join(".").into())
}

fn parse_address(call: &Call) -> Result<Vector> {
    call.texts(|row, out| {
        match row.text(0).parse() {
            Ok(IpAddr::V4(address)) => out.extend(address.octets()),
            Ok(IpAddr::V6(address)) => out.extend(address.octets()),
            Err(_) => fail!("NET.IP_FROM_STRING() encountered an unparseable IP-address: {}", row.text(0)),
        }
        Ok(())
    })
}

fn wrong_size(row: &Row) -> Error {
    Error::query(format!("{}() encountered an address with the wrong number of bytes", row.call.name))
}

/// The bytes of a mask whose prefix length is the second argument.
fn mask(row: &Row, size: i64) -> Result<impl Iterator<Item = u8>> {
    let prefix = row.int(1);
    if size != 4 && size != 16 {
        return Err(wrong_size(row));
    } else if !(0..=8 * size).contains(&prefix) {
        fail!("The prefix length of {}() must be from 0 to {}, not {prefix}", row.call.name, 8 * size);
    }
    Ok((!u128::MAX.unbounded_shr(prefix as u32)).to_be_bytes().into_iter().take(size as usize))
}

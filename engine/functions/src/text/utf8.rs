//! Characters in bytes that are known to be UTF-8, without checking them again.

#[inline]
pub fn starts_character(byte: u8) -> bool {
    byte as i8 >= -0x40
}

#[inline]
pub fn count(text: &[u8]) -> usize {
    if text.is_ascii() { text.len() } else { text.iter().filter(|byte| starts_character(**byte)).count() }
}

/// The offset after the first `characters`, or the length if there are fewer.
#[inline]
pub fn skip(text: &[u8], characters: usize) -> usize {
    if text[..characters.min(text.len())].is_ascii() {
        return characters.min(text.len());
    }
    let starts = text.iter().enumerate().filter(|(_, byte)| starts_character(**byte));
    starts.map(|(at, _)| at).nth(characters).unwrap_or(text.len())
}

/// The length of the character that starts with `lead`.
#[inline]
pub fn width(lead: u8) -> usize {
    (lead.leading_ones() as usize).max(1)
}

#[inline]
pub fn push(out: &mut Vec<u8>, character: char) {
    match u8::try_from(character) {
        Ok(ascii @ ..0x80) => out.push(ascii),
        _ => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
    }
}

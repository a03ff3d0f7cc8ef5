//! Functions that know about letters: case, normal forms and sounds.

use crate::json::scan;
use crate::scalars::prelude::*;
use crate::text::{self, lossy, utf8};
use caseless::Caseless;
use memchr::memmem;
use tabquery_columns::{Data, StringsBuilder, Value, memory};
use unicode_normalization::UnicodeNormalization;

const NORMALIZE: &str = "STRING, NORMAL_FORM? -> STRING";

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["LOWER"],
        doc: "In lower case. BYTES are taken to be ASCII.",
        examples: &[("LOWER('ÉCOLE')", r#""école""#)],
        overloads: &[total("STRING|BYTES -> STRING|BYTES", |call| {
            change_case(call, <[u8]>::make_ascii_lowercase, str::to_lowercase)
        })],
    },
    Scalar {
        names: &["UPPER"],
        doc: "In upper case. BYTES are taken to be ASCII.",
        examples: &[("UPPER('groß')", r#""GROSS""#)],
        overloads: &[total("STRING|BYTES -> STRING|BYTES", |call| {
            change_case(call, <[u8]>::make_ascii_uppercase, str::to_uppercase)
        })],
    },
    Scalar {
        names: &["INITCAP"],
        doc: "Capitalizes each word. Words end at spaces and punctuation, or at the given characters.",
        examples: &[("INITCAP(\"o'NEIL-éva\")", r#""O'neil-Éva""#)],
        overloads: &[total("STRING, STRING? -> STRING", capitalize)],
    },
    Scalar {
        names: &["NORMALIZE"],
        doc: "In a Unicode normal form, by default NFC.",
        examples: &[("LENGTH(NORMALIZE('é', NFD))", "2"), ("NORMALIZE('Ⅸ', NFKC)", r#""IX""#)],
        overloads: &[total(NORMALIZE, |call| normalize(call, false))],
    },
    Scalar {
        names: &["NORMALIZE_AND_CASEFOLD"],
        doc: "NORMALIZE, also removing differences of case.",
        examples: &[("NORMALIZE_AND_CASEFOLD('Straße')", r#""strasse""#)],
        overloads: &[total(NORMALIZE, |call| normalize(call, true))],
    },
    Scalar {
        names: &["CONTAINS_SUBSTR"],
        doc: "Whether a value, or any value inside it, contains a text, whatever the case or normal form.",
        examples: &[
            ("CONTAINS_SUBSTR(('the Blue house', 35), 'BLUE')", "true"),
            ("CONTAINS_SUBSTR((23, NULL), '35')", "NULL"),
            (r#"CONTAINS_SUBSTR(JSON '{"lunch": "soup"}', 'lunch', json_scope => 'JSON_KEYS')"#, "true"),
        ],
        overloads: &[fallible("ANY, STRING, json_scope => STRING? -> BOOL", contains)],
    },
    Scalar {
        names: &["SOUNDEX"],
        doc: "A code for how an English word sounds.",
        examples: &[("SOUNDEX('Ashcraft')", r#""A261""#), ("SOUNDEX('123')", r#""""#)],
        overloads: &[total("STRING -> STRING", |call| call.write(|row, out| soundex(out, row.bytes(0))))],
    },
];

fn change_case(call: &Call, ascii: fn(&mut [u8]), unicode: fn(&str) -> String) -> Result<Vector> {
    let flat = call.args[0].flatten();
    let size = flat.strings().ranges.total();
    memory::reserve(size)?;
    let mut copy = StringsBuilder::with_capacity(call.len, size as usize + tabquery_columns::COPY_BLOCK);
    copy.extend(flat.strings());
    ascii(&mut copy.bytes);
    if call.types[0] == Type::Bytes || copy.bytes.is_ascii() {
        return Ok(Vector::new(Data::Bytes(copy.finish()), call.nulls()));
    }
    Call { args: &[flat, copy.finish().into()], ..*call }.write(|row, out| {
        if row.bytes(0).is_ascii() {
            row.append(1, out)
        } else {
            out.extend_from_slice(unicode(row.text(0)).as_bytes())
        }
    })
}

fn capitalize(call: &Call) -> Result<Vector> {
    call.write(|row, out| {
        let (mut starts_word, delimiters) = (true, row.has(1).then(|| row.text(1)));
        for character in row.text(0).chars() {
            let is_delimiter = match delimiters {
                Some(delimiters) => delimiters.contains(character),
                None => {
                    character.is_whitespace()
                        || character.is_ascii_punctuation() && !matches!(character, '\'' | '`' | '=')
                }
            };
            match (is_delimiter, starts_word) {
                (true, _) => utf8::push(out, character),
                (false, true) => character.to_uppercase().for_each(|upper| utf8::push(out, upper)),
                (false, false) => character.to_lowercase().for_each(|lower| utf8::push(out, lower)),
            }
            starts_word = is_delimiter;
        }
    })
}

fn normalize(call: &Call, folds_case: bool) -> Result<Vector> {
    let form = call.keyword(1).unwrap_or(b"NFC");
    call.write(|row, out| write_normal(out, row.bytes(0), form, folds_case))
}

fn write_normal(out: &mut Vec<u8>, text: &[u8], form: &[u8], folds_case: bool) {
    if text.is_ascii() {
        return out.extend(text.iter().map(|byte| if folds_case { byte.to_ascii_lowercase() } else { *byte }));
    }
    let normal = |text: &str| -> String {
        match form {
            b"NFC" => text.nfc().collect(),
            b"NFD" => text.nfd().collect(),
            b"NFKC" => text.nfkc().collect(),
            _ => text.nfkd().collect(),
        }
    };
    let mut text = normal(&lossy(text));
    if folds_case {
        text = normal(&text.chars().default_case_fold().collect::<String>());
    }
    out.extend_from_slice(text.as_bytes());
}

/// One row's search by CONTAINS_SUBSTR.
struct Search<'a> {
    call: &'a Call<'a>,
    finder: &'a memmem::Finder<'a>,
    in_keys: bool,
    in_values: bool,
    folded: &'a mut Vec<u8>,
}

impl Search<'_> {
    fn in_text(&mut self, text: &[u8]) -> bool {
        self.folded.clear();
        write_normal(self.folded, text, b"NFKC", true);
        self.finder.find(self.folded).is_some()
    }

    fn in_json(&mut self, json: &[u8]) -> bool {
        match json {
            [b'{', ..] => scan::members(json).any(|(key, value)| {
                self.in_keys && scan::unquote(key).is_some_and(|key| self.in_text(&key)) || self.in_json(value)
            }),
            [b'[', ..] => scan::elements(json).any(|element| self.in_json(element)),
            _ => self.in_values && scan::scalar(json).is_some_and(|text| self.in_text(&text)),
        }
    }

    /// `None` if nothing is found and something is NULL.
    fn in_value(&mut self, ty: &Type, value: &Value) -> Option<bool> {
        match (value, ty) {
            (Value::Null, _) => None,
            (Value::Bytes(json), Type::Json) => Some(self.in_json(json)),
            (Value::Array(items) | Value::Struct(items), _) => {
                let mut found = Some(false);
                for (ty, item) in ty.children().into_iter().cycle().zip(items.iter()) {
                    match self.in_value(ty, item) {
                        Some(true) => return Some(true),
                        other => found = found.and(other),
                    }
                }
                found
            }
            _ => Some(self.in_text(
                text::written(|out| text::write_value(out, ty, value, &self.call.environment.zone)).as_bytes(),
            )),
        }
    }
}

fn contains(call: &Call) -> Result<Vector> {
    let compile = |text: &[u8]| {
        let mut folded = Vec::new();
        write_normal(&mut folded, text, b"NFKC", true);
        Ok(memmem::Finder::new(&folded).into_owned())
    };
    let mut folded = Vec::new();
    call.strict_in(1).rows(|row| {
        if (1..row.count()).any(|at| row.is_null(at)) {
            fail!("Only the first argument of CONTAINS_SUBSTR may be NULL");
        }
        let (in_keys, in_values) = match row.bytes_or(2, b"JSON_VALUES") {
            b"JSON_VALUES" => (false, true),
            b"JSON_KEYS" => (true, false),
            b"JSON_KEYS_AND_VALUES" => (true, true),
            other => fail!("Invalid json_scope: {}", lossy(other)),
        };
        let finder = row.compiled(1, compile)?;
        let mut search = Search { call, finder: &finder, in_keys, in_values, folded: &mut folded };
        Ok(match &call.types[0] {
            Type::String => Some(search.in_text(row.bytes(0))),
            ty => search.in_value(ty, &row.value(0)),
        })
    })
}

fn soundex(out: &mut Vec<u8>, word: &[u8]) {
    // The digit of each letter: 0 for a vowel, and - for a letter that does not part equal digits.
    let code = |letter: u8| b"0123012-02245501262301-202"[usize::from(letter.to_ascii_uppercase() - b'A')];
    let mut letters = word.iter().copied().filter(u8::is_ascii_alphabetic);
    let Some(first) = letters.next() else { return };
    let (end, mut previous) = (out.len() + 4, code(first));
    out.push(first);
    for digit in letters.map(code).filter(|digit| *digit != b'-') {
        out.extend((digit != previous && digit != b'0').then_some(digit));
        previous = digit;
    }
    out.resize(end, b'0');
}

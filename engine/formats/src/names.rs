//! Column names: from a file's headings to names that SQL can use.

use std::collections::{HashMap, HashSet};
use tabquery_columns::{Error, Result};

const MOST_CHARACTERS: usize = 290;
pub const MOST_COLUMNS: usize = 10_000;
pub const RESERVED_PREFIXES: [&str; 6] =
    ["_TABLE_", "_FILE_", "_PARTITION", "_ROW_TIMESTAMP", "__ROOT__", "_COLIDENTIFIER"];

/// Whether BigQuery keeps the name for a pseudo column.
pub fn is_reserved(name: &str) -> bool {
    RESERVED_PREFIXES.iter().any(|prefix| name.to_ascii_uppercase().starts_with(prefix))
}

/// Keeps letters, digits and underscores, and puts one underscore for each run of anything else between them.
pub(crate) fn column_name(heading: &str) -> String {
    let is_combining = |character| ('\u{300}'..='\u{36f}').contains(&character);
    let is_gap = |character: char| !(character.is_alphanumeric() || character == '_' || is_combining(character));
    let words: Vec<&str> = heading.split(is_gap).filter(|word| !word.is_empty()).collect();
    let name: String = words.join("_").chars().take(MOST_CHARACTERS).collect();
    if name.starts_with(|character: char| character.is_ascii_digit()) {
        format!("_{name}")
    } else if is_reserved(&name) {
        name[1..].to_string()
    } else {
        name
    }
}

/// What two spellings of one column's name have in common.
pub fn name_key(heading: &str) -> String {
    column_name(heading).to_lowercase()
}

/// Renames repeats, in any letter case, as BigQuery does in a result: `a`, `a_1`, `a_2`.
pub fn make_unique<'a>(names: impl IntoIterator<Item = &'a mut String>) {
    let mut names: Vec<&mut String> = names.into_iter().collect();
    let mut taken: HashSet<String> = names.iter().map(|name| name.to_lowercase()).collect();
    let mut last_suffix: HashMap<String, usize> = HashMap::new();
    for name in &mut names {
        let key = name.to_lowercase();
        let Some(suffix) = last_suffix.get_mut(&key) else {
            last_suffix.insert(key, 0);
            continue;
        };
        *suffix += 1;
        while !taken.insert(format!("{key}_{suffix}")) {
            *suffix += 1;
        }
        **name = format!("{name}_{suffix}");
    }
}

pub(crate) fn check_column_count(count: usize) -> Result<()> {
    if count <= MOST_COLUMNS {
        return Ok(());
    }
    Err(Error::invalid(format!("The file has too many columns: a table can have {MOST_COLUMNS}")))
}

//! Changes canonical JSON text at a path. Each function gives the changed text, or `None` where the
//! path does not fit the value and nothing changes.

use super::path::{Step, child, find};
use super::{scan, write_object, write_string};
use tabquery_columns::{Result, fail};

const NULL: &[u8] = b"null";
/// BigQuery's limit on an array that an edit fills with nulls.
const MOST_ELEMENTS: usize = 1_000_000;

/// `json` with `part`, a slice of it, replaced.
fn replace(json: &[u8], part: &[u8], replacement: &[u8]) -> Vec<u8> {
    let start = part.as_ptr().addr() - json.as_ptr().addr();
    [&json[..start], replacement, &json[start + part.len()..]].concat()
}

fn enclose(open: u8, items: &[impl std::borrow::Borrow<[u8]>], close: u8) -> Vec<u8> {
    [&[open][..], &items.join(&b','), &[close]].concat()
}

/// An array or a null, with `values` put in at an index or at the end.
fn with_elements(array: &[u8], index: Option<usize>, values: &[Vec<u8>]) -> Result<Option<Vec<u8>>> {
    if array != NULL && !array.starts_with(b"[") {
        return Ok(None);
    }
    let mut elements: Vec<&[u8]> = scan::elements(array).collect();
    let index = index.unwrap_or(elements.len());
    if index > elements.len().max(MOST_ELEMENTS) {
        fail!("Exceeded maximum array size of {MOST_ELEMENTS}");
    }
    elements.resize(elements.len().max(index), NULL);
    elements.splice(index..index, values.iter().map(Vec::as_slice));
    Ok(Some(enclose(b'[', &elements, b']')))
}

/// An object or a null, with one more member.
fn with_member(object: &[u8], key: &[u8], value: &[u8]) -> Result<Option<Vec<u8>>> {
    if object != NULL && !object.starts_with(b"{") {
        return Ok(None);
    }
    let (mut quoted, mut out) = (Vec::new(), Vec::new());
    write_string(&mut quoted, key);
    let members: Vec<_> = scan::members(object).chain([(quoted.as_slice(), value)]).collect();
    write_object(&mut out, members.len(), &mut |out, at| {
        out.extend([members[at].0, b":", members[at].1].concat());
        Ok(())
    })?;
    Ok(Some(out))
}

pub fn set(json: &[u8], mut steps: &[Step], mut value: Vec<u8>, creates: bool) -> Result<Option<Vec<u8>>> {
    let mut target = json;
    while let Some(inner) = steps.first().and_then(|step| child(target, step)) {
        (target, steps) = (inner, &steps[1..]);
    }
    for (depth, step) in steps.iter().enumerate().rev() {
        crate::kernel::make_room(&value, 0)?;
        let container = if depth == 0 { target } else { NULL };
        let grown = match step {
            _ if !creates => None,
            Step::Key(key) => with_member(container, key, &value)?,
            Step::Index(index) => with_elements(container, Some(*index), &[value])?,
        };
        let Some(grown) = grown else { return Ok(None) };
        value = grown;
    }
    Ok(Some(replace(json, target, &value)))
}

/// Puts `values` into the array at `steps`, at an index or at its end.
pub fn insert(json: &[u8], steps: &[Step], index: Option<usize>, values: &[Vec<u8>]) -> Result<Option<Vec<u8>>> {
    let Some(array) = find(json, steps) else { return Ok(None) };
    Ok(with_elements(array, index, values)?.map(|changed| replace(json, array, &changed)))
}

pub fn remove(json: &[u8], steps: &[Step], last: &Step) -> Option<Vec<u8>> {
    let parent = find(json, steps)?;
    let removed = child(parent, last)?;
    let kept = rebuild(parent, &|value| (!std::ptr::eq(value, removed)).then(|| value.to_vec()));
    Some(replace(json, parent, &kept))
}

/// An array or object with what `change` makes of each value in it.
fn rebuild(container: &[u8], change: &dyn Fn(&[u8]) -> Option<Vec<u8>>) -> Vec<u8> {
    if container.starts_with(b"[") {
        return enclose(b'[', &scan::elements(container).filter_map(change).collect::<Vec<_>>(), b']');
    }
    let members = scan::members(container).filter_map(|(key, value)| Some([key, b":", &change(value)?].concat()));
    enclose(b'{', &members.collect::<Vec<_>>(), b'}')
}

#[derive(Clone, Copy)]
pub struct Stripping {
    pub includes_arrays: bool,
    pub removes_empty: bool,
}

impl Stripping {
    pub fn apply(self, json: &[u8], steps: &[Step]) -> Option<Vec<u8>> {
        let target = find(json, steps)?;
        Some(replace(json, target, self.strip(target).as_deref().unwrap_or(NULL)))
    }

    /// `None` if nothing is left.
    fn strip(self, value: &[u8]) -> Option<Vec<u8>> {
        match value {
            NULL => None,
            [b'[', ..] if !self.includes_arrays => {
                Some(rebuild(value, &|element| self.strip(element).or(Some(NULL.into()))))
            }
            [b'[' | b'{', ..] => {
                Some(rebuild(value, &|inner| self.strip(inner))).filter(|kept| !self.removes_empty || kept.len() > 2)
            }
            _ => Some(value.to_vec()),
        }
    }
}

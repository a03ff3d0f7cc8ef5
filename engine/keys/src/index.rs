//! Gives each distinct key of any number of columns an id: 0, 1, 2… in order of first appearance.
//!
//! Each column is numbered by itself, so a dictionary is looked up once per entry. Ids are then
//! combined two at a time into small integers, which for few groups index an array and hash nothing.
//! Keys are equal as for GROUP BY: NULL equals NULL, and NaN equals NaN.

use crate::ints::IntTable;
use crate::key_bytes::key_bytes;
use crate::slots::MANY_KEYS;
use crate::strings::StringTable;
use std::rc::Rc;
use tabquery_columns::job::Task;
use tabquery_columns::{Data, NO_ROW, Result, ScalarBuffer, Strings, Vector, bits, float_rank, gather, memory};

#[derive(Default)]
pub struct KeyIndex {
    columns: Vec<ColumnIndex>,
    pairs: Vec<PairIndex>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Insert,
    Find,
}

impl KeyIndex {
    /// How many distinct keys there are.
    pub fn len(&self) -> usize {
        self.pairs.last().map(|pair| pair.table.len()).or(self.columns.first().map(ColumnIndex::len)).unwrap_or(0)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The id of each row's key. `keys` has one column at least, and the same types in every call.
    pub fn insert(&mut self, keys: &[Vector]) -> Result<Vec<u32>> {
        self.number(keys, Mode::Insert)
    }

    /// Call before an insert of `rows` keys, if there may be millions in all: large tables grow here, with pauses.
    pub async fn make_room(&mut self, rows: usize, task: &Task) -> Result<()> {
        for column in &mut self.columns {
            column.ints.make_room(rows, task).await?;
            column.strings.make_room(rows, task).await?;
            column.wide.make_room(rows, task).await?;
        }
        for pair in &mut self.pairs {
            pair.pairing.widen_ahead(rows).into_iter().for_each(|rewrite| pair.table.rekey(rewrite));
            pair.table.make_room(rows, task).await?;
        }
        Ok(())
    }

    /// The id of each row's key, or [`NO_ROW`]. No insert may follow.
    pub fn find(&mut self, keys: &[Vector]) -> Result<Vec<u32>> {
        self.number(keys, Mode::Find)
    }

    fn number(&mut self, keys: &[Vector], mode: Mode) -> Result<Vec<u32>> {
        self.columns.resize_with(keys.len(), ColumnIndex::default);
        self.pairs.resize_with(keys.len() - 1, PairIndex::default);
        let mut ids = self.columns[0].number(&keys[0], mode)?;
        for ((column, pair), key) in self.columns[1..].iter_mut().zip(&mut self.pairs).zip(&keys[1..]) {
            let next = column.number(key, mode)?;
            ids = pair.number(&ids, &next, column.len(), mode)?;
        }
        Ok(ids)
    }
}

/// The rows at which ids from `known` on first appear, given the ids that an insert returned.
pub fn first_rows(ids: &[u32], known: usize) -> Vec<u32> {
    let mut rows = bits::rows(&bits::collect(ids, |id| id >= known as u32));
    let mut found = 0;
    for at in 0..rows.len() {
        let row = rows[at];
        rows[found] = row;
        found += usize::from(ids[row as usize] as usize == known + found);
    }
    rows.truncate(found);
    rows
}

/// Packs two ids into one integer, with no more bits for the second than it needs.
#[derive(Default)]
pub(crate) struct Pairing {
    shift: u32,
    second_count: usize,
}

impl Pairing {
    /// Makes room for `second_count` ids. If that changes the keys, gives the way from an old key to its new one.
    pub fn widen(&mut self, second_count: usize) -> Option<impl Fn(i64) -> i64 + use<>> {
        self.second_count = second_count;
        let (old, needed) = (self.shift, second_count.next_power_of_two().trailing_zeros());
        (needed > old).then(|| {
            // A spare bit halves the rekeying of large tables.
            let new = (needed + u32::from(needed > 10)).min(31);
            self.shift = new;
            move |key: i64| (key >> old) << new | key & ((1 << old) - 1)
        })
    }

    /// Widens for `rows` more second ids, if they are so many that they are likely to go on.
    pub fn widen_ahead(&mut self, rows: usize) -> Option<impl Fn(i64) -> i64 + use<>> {
        if self.second_count < MANY_KEYS { None } else { self.widen(self.second_count + rows) }
    }

    /// Widening with the sign turns [`NO_ROW`] into a negative key, which is never present.
    pub fn keys(&self, first: &[u32], second: &[u32]) -> Vec<i64> {
        let shift = self.shift;
        first.iter().zip(second).map(|(a, b)| i64::from(*a as i32) << shift | i64::from(*b as i32)).collect()
    }
}

#[derive(Default)]
struct PairIndex {
    table: IntTable,
    pairing: Pairing,
}

impl PairIndex {
    fn number(&mut self, first: &[u32], second: &[u32], second_count: usize, mode: Mode) -> Result<Vec<u32>> {
        if let Some(rewrite) = self.pairing.widen(second_count) {
            self.table.rekey(rewrite);
        }
        let keys = self.pairing.keys(first, second);
        if mode == Mode::Find { Ok(self.table.find(&keys)) } else { self.table.insert(&keys) }
    }
}

/// Marks a dictionary entry that has not been looked up.
const UNSEEN: u32 = NO_ROW - 1;

/// A column uses `ints` or `strings`, as its layout decides.
#[derive(Default)]
struct ColumnIndex {
    ints: IntTable,
    strings: StringTable,
    /// The NUMERIC values that are too wide for `ints`.
    wide: StringTable,
    null_id: Option<u32>,
    /// The last dictionary met, and the id of each of its entries once that pays.
    dictionary: Option<(Rc<Vector>, Vec<u32>)>,
}

enum Keys {
    Ints(ScalarBuffer<i64>),
    Strings(Strings),
}

impl ColumnIndex {
    fn len(&self) -> usize {
        self.ints.len() + self.strings.len()
    }

    fn keys_of(&mut self, flat: &Vector, mode: Mode) -> Result<Keys> {
        Ok(match flat.data() {
            Data::Int(values) => Keys::Ints(values.clone()),
            Data::Float(values) => Keys::Ints(values.iter().map(|value| float_rank(*value)).collect()),
            Data::Bool(bits) => Keys::Ints(bits.iter().map(i64::from).collect()),
            Data::Numeric(values) => {
                // Nearly all fit 63 bits. The others are numbered apart, and then stand as integers above those.
                const FIRST_WIDE: i64 = 1 << 62;
                let mut keys: Vec<i64> = values.iter().map(|value| *value as i64).collect();
                let rows = bits::rows(&bits::collect(values, |value| value != i128::from((value as i64) << 1 >> 1)));
                if !rows.is_empty() {
                    let wide = key_bytes(&flat.take(&rows));
                    let ids = if mode == Mode::Insert { self.wide.insert(&wide)? } else { self.wide.find(&wide) };
                    rows.iter().zip(ids).for_each(|(row, id)| keys[*row as usize] = FIRST_WIDE + i64::from(id));
                }
                Keys::Ints(keys.into())
            }
            Data::Bytes(strings) => Keys::Strings(strings.clone()),
            _ => Keys::Strings(key_bytes(flat)),
        })
    }

    fn number(&mut self, keys: &Vector, mode: Mode) -> Result<Vec<u32>> {
        match keys.data() {
            Data::Constant(single) if !keys.is_empty() => Ok(vec![self.number(single, mode)?[0]; keys.len()]),
            Data::Dictionary { codes, values } => self.number_codes(codes, values, mode),
            _ => self.number_flat(&keys.flatten(), mode),
        }
    }

    fn number_codes(&mut self, codes: &[u32], values: &Rc<Vector>, mode: Mode) -> Result<Vec<u32>> {
        let met_before = self.dictionary.take().filter(|(last, _)| Rc::ptr_eq(last, values));
        if met_before.is_none() && values.len() > 16 * codes.len() {
            self.dictionary = Some((values.clone(), Vec::new()));
            return self.number_flat(&values.take(codes), mode);
        }
        let mut entry_ids = met_before.map(|(_, ids)| ids).unwrap_or_default();
        if entry_ids.is_empty() {
            memory::reserve_for::<u32>(values.len())?;
            entry_ids = vec![UNSEEN; values.len()];
        }
        let mut ids = gather(&entry_ids, codes);
        if ids.iter().fold(0, |any, id| any | u32::from(*id == UNSEEN).wrapping_neg()) != 0 {
            let mut unseen = gather(codes, &bits::rows(&bits::collect(&ids, |id| id == UNSEEN)));
            unseen.retain(|code| std::mem::replace(&mut entry_ids[*code as usize], NO_ROW) == UNSEEN);
            for (code, id) in unseen.iter().zip(self.number_flat(&values.take(&unseen), mode)?) {
                entry_ids[*code as usize] = id;
            }
            ids = gather(&entry_ids, codes);
        }
        self.dictionary = Some((values.clone(), entry_ids));
        Ok(ids)
    }

    fn number_flat(&mut self, keys: &Vector, mode: Mode) -> Result<Vec<u32>> {
        let Some(nulls) = keys.nulls() else { return self.number_valid(keys, mode) };
        if mode == Mode::Insert && self.null_id.is_none() {
            // Keys ahead of the first NULL get their ids before it does.
            let first_null = nulls.iter().position(|valid| !valid).unwrap_or(0);
            self.number_valid(&keys.slice(0, first_null), mode)?;
            self.null_id = Some(match self.keys_of(&keys.slice(0, 0), mode)? {
                Keys::Ints(_) => self.ints.skip_id(),
                Keys::Strings(_) => self.strings.skip_id(),
            });
        }
        let valid_rows = bits::rows(nulls.inner());
        let mut ids = vec![self.null_id.unwrap_or(NO_ROW); keys.len()];
        for (row, id) in valid_rows.iter().zip(self.number_valid(&keys.take_valid(&valid_rows), mode)?) {
            ids[*row as usize] = id;
        }
        Ok(ids)
    }

    fn number_valid(&mut self, keys: &Vector, mode: Mode) -> Result<Vec<u32>> {
        match (self.keys_of(keys, mode)?, mode) {
            (Keys::Ints(keys), Mode::Insert) => self.ints.insert(&keys),
            (Keys::Strings(keys), Mode::Insert) => self.strings.insert(&keys),
            (Keys::Ints(keys), Mode::Find) => Ok(self.ints.find(&keys)),
            (Keys::Strings(keys), Mode::Find) => Ok(self.strings.find(&keys)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use tabquery_columns::{Type, Value};

    fn key() -> impl Strategy<Value = (Option<i64>, Option<String>)> {
        let int = prop_oneof![-3i64..3, 0i64..3000, Just(i64::MIN), Just(i64::MAX), any::<i64>()];
        (proptest::option::of(int), proptest::option::of("(a{12}|a{29})?[ab\0]{0,5}"))
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(48))]
        #[test]
        fn ids_follow_first_appearance(rows in proptest::collection::vec(key(), 1..700), batch in 1usize..300) {
            let ints: Vec<Value> = rows.iter().map(|row| row.0.into()).collect();
            let texts: Vec<Value> = rows.iter().map(|row| row.1.clone().into()).collect();
            let texts = Rc::new(Vector::from_values(&Type::String, &texts));
            let all = [Vector::from_values(&Type::Int64, &ints), Vector::dictionary((0..rows.len() as u32).collect::<Vec<_>>(), &texts)];
            let mut seen = Vec::new();
            let expected: Vec<u32> = rows.iter().map(|row| {
                seen.iter().position(|known| *known == row).unwrap_or_else(|| { seen.push(row); seen.len() - 1 }) as u32
            }).collect();

            let (mut index, mut ids) = (KeyIndex::default(), Vec::new());
            for start in (0..rows.len()).step_by(batch) {
                ids.extend(index.insert(&all.clone().map(|keys| keys.slice(start, batch.min(rows.len() - start)))).unwrap());
            }
            assert_eq!(ids, expected);
            for columns in [&all[..1], &all[1..], &all] {
                let (mut set, mut new_rows) = (crate::KeySet::default(), Vec::new());
                for start in (0..rows.len()).step_by(batch) {
                    let keys: Vec<_> = columns.iter().map(|keys| keys.slice(start, batch.min(rows.len() - start))).collect();
                    new_rows.extend(set.insert(&keys).unwrap().iter().map(|row| row + start as u32));
                }
                assert_eq!(new_rows, first_rows(&KeyIndex::default().insert(columns).unwrap(), 0));
            }
            assert_eq!(first_rows(&ids, 0).len(), seen.len());
            assert_eq!(index.find(&all).unwrap(), expected);
            let absent = Vector::constant(&Type::String, &"c".into(), rows.len());
            assert!(index.find(&[all[0].clone(), absent]).unwrap().iter().all(|id| *id == NO_ROW));
        }
    }
}

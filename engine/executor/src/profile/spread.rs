//! How an operator's rows would fall into virtual slots if they were shuffled by key, and which keys are hot.

use tabquery_columns::{Type, Vector};
use tabquery_functions::text;
use tabquery_keys::{hash_int, hash_rows};

/// The virtual slots of a stage that is spread out fully.
pub const SLOTS: usize = 16;
/// Each finds at most one hot key, by majority vote.
const BUCKETS: usize = 16 * SLOTS;
/// This many rows are all counted. Later ones are sampled, ever more thinly.
const EXACT_ROWS: u64 = 4096;
const WIDEST_STRIDE: u64 = 512;

#[derive(Default)]
pub struct Spread {
    pub rows: u64,
    buckets: Vec<Bucket>,
}

#[derive(Clone, Default)]
struct Bucket {
    rows: u64,
    leader: u64,
    lead: u64,
    /// The rows and the samples that the leader has had since it took over.
    leader_rows: u64,
    leader_samples: u32,
    leader_text: Option<String>,
}

#[derive(Clone, Debug)]
pub struct HotKey {
    /// As SQL literals.
    pub key: String,
    pub slot: usize,
    /// In each input.
    pub rows: Vec<u64>,
}

impl HotKey {
    pub(crate) fn new(types: &[Type], keys: &[Vector], row: usize, rows: Vec<u64>) -> HotKey {
        let hash = hash_keys(&keys.iter().map(|key| key.slice(row, 1)).collect::<Vec<_>>(), 1)[0];
        HotKey { key: key_text(types, keys, row), slot: hash as usize % SLOTS, rows }
    }
}

fn key_text(types: &[Type], keys: &[Vector], row: usize) -> String {
    const LONGEST: usize = 80;
    let literal = |(ty, key): (&Type, &Vector)| {
        let whole = text::literal(ty, &key.value(row));
        if whole.len() > LONGEST { format!("{}…", &whole[..whole.floor_char_boundary(LONGEST)]) } else { whole }
    };
    let listed = types.iter().zip(keys).map(literal).collect::<Vec<_>>().join(", ");
    if keys.len() > 1 { format!("({listed})") } else { listed }
}

fn hash_keys(keys: &[Vector], rows: usize) -> Vec<u64> {
    let mut hashes = vec![0u64; rows];
    for key in keys {
        let nulls = key.logical_nulls();
        for (row, (all, own)) in hashes.iter_mut().zip(hash_rows(key)).enumerate() {
            let own = if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) { 0 } else { own };
            *all = all.rotate_left(17) ^ own;
        }
    }
    hashes
}

impl Spread {
    pub(crate) fn observe(&mut self, types: &[Type], keys: &[Vector]) {
        let Some(rows) = keys.first().map(|key| key.len() as u64) else { return };
        let stride = if self.rows < EXACT_ROWS { 1 } else { (self.rows / 512).min(WIDEST_STRIDE) };
        // A random row of each stride, so that keys which repeat at a fixed distance are not missed.
        let strides = || (0..rows).step_by(stride as usize).map(|start| (start, stride.min(rows - start)));
        let pick = |(start, size): (u64, u64)| start + (((hash_int((self.rows + start) as i64) >> 32) * size) >> 32);
        let picked: Vec<u32> = strides().map(|stride| pick(stride) as u32).collect();
        let sample: Vec<Vector> = keys.iter().map(|key| key.take(&picked)).collect();
        self.rows += rows;
        self.buckets.resize_with(BUCKETS, Bucket::default);
        for (row, (hash, (_, weight))) in hash_keys(&sample, picked.len()).into_iter().zip(strides()).enumerate() {
            let bucket = &mut self.buckets[hash as usize % BUCKETS];
            bucket.rows += weight;
            if bucket.leader != hash {
                if bucket.lead >= weight {
                    bucket.lead -= weight;
                    continue;
                }
                *bucket = Bucket { rows: bucket.rows, leader: hash, ..Bucket::default() };
            }
            bucket.lead += weight;
            bucket.leader_rows += weight;
            bucket.leader_samples += 1;
            if bucket.leader_samples == 32 {
                bucket.leader_text = Some(key_text(types, &sample, row));
            }
        }
    }

    pub fn rows_per_slot(&self) -> [u64; SLOTS] {
        let mut slots = [0; SLOTS];
        self.buckets.iter().enumerate().for_each(|(at, bucket)| slots[at % SLOTS] += bucket.rows);
        slots
    }

    /// At least this many keys are distinct.
    pub fn least_distinct(&self) -> usize {
        self.buckets.iter().filter(|bucket| bucket.rows > 0).count()
    }

    /// The keys that were met often, in no order.
    pub fn frequent_keys(&self) -> impl Iterator<Item = HotKey> + '_ {
        self.buckets.iter().enumerate().filter_map(|(at, bucket)| {
            Some(HotKey { key: bucket.leader_text.clone()?, slot: at % SLOTS, rows: vec![bucket.leader_rows] })
        })
    }
}

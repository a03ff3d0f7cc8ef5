//! Counts distinct hashes in bounded memory: exactly while they are few, and then by HyperLogLog.
//! Its bytes are what HLL_COUNT.INIT returns: a tag for the input's type, the precision, a flag for
//! the form, and then the hashes or the registers.

use crate::Sketch;
use hashbrown::HashTable;

#[derive(Clone)]
pub struct DistinctCounter {
    tag: u8,
    precision: u8,
    exact: HashTable<u64>,
    sketch: Option<Sketch>,
}

impl DistinctCounter {
    pub const PRECISIONS: std::ops::RangeInclusive<u8> = 10..=24;
    pub const DEFAULT_PRECISION: u8 = 15;

    /// Only counters with one `tag` can be merged.
    pub fn new(tag: u8, precision: u8) -> DistinctCounter {
        DistinctCounter { tag, precision, exact: HashTable::new(), sketch: None }
    }

    #[inline]
    pub fn add(&mut self, hash: u64) {
        match &mut self.sketch {
            Some(sketch) => sketch.add(hash),
            None => self.add_exactly(hash),
        }
    }

    pub fn add_all(&mut self, hashes: &[u64]) {
        match &mut self.sketch {
            Some(sketch) => sketch.add_all(hashes),
            None => hashes.iter().for_each(|hash| self.add(*hash)),
        }
    }

    fn add_exactly(&mut self, hash: u64) {
        self.exact.entry(hash, |known| *known == hash, |known| *known).or_insert(hash);
        if self.exact.len() * size_of::<u64>() > 1 << self.precision {
            self.approximate();
        }
    }

    fn approximate(&mut self) -> &mut Sketch {
        let sketch = self.sketch.get_or_insert_with(|| Sketch::new(self.precision.into()));
        std::mem::take(&mut self.exact).into_iter().for_each(|hash| sketch.add(hash));
        sketch
    }

    /// `None` if the two count values of different types.
    pub fn merge(&mut self, other: &DistinctCounter) -> Option<()> {
        (self.tag == other.tag).then_some(())?;
        other.exact.iter().for_each(|hash| self.add(*hash));
        if let Some(sketch) = &other.sketch {
            self.approximate().merge(sketch);
        }
        self.precision =
            self.sketch.as_ref().map_or(self.precision.min(other.precision), |sketch| sketch.precision() as u8);
        Some(())
    }

    pub fn count(&self) -> i64 {
        self.sketch.as_ref().map_or(self.exact.len() as i64, |sketch| sketch.estimate().round() as i64)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut hashes: Vec<u64> = self.exact.iter().copied().collect();
        hashes.sort_unstable();
        let mut bytes = vec![self.tag, self.precision, u8::from(self.sketch.is_some())];
        bytes.extend(hashes.into_iter().flat_map(u64::to_le_bytes));
        bytes.extend(self.sketch.iter().flat_map(|sketch| &sketch.registers));
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<DistinctCounter> {
        let ([tag, precision, form], body) = bytes.split_first_chunk()?;
        let mut counter = Self::PRECISIONS.contains(precision).then(|| DistinctCounter::new(*tag, *precision))?;
        match (form, body.as_chunks()) {
            (0, (hashes, [])) => hashes.iter().for_each(|hash| counter.add(u64::from_le_bytes(*hash))),
            (1, _) if body.len() == 1 << precision => counter.sketch = Some(Sketch { registers: body.to_vec() }),
            _ => return None,
        }
        Some(counter)
    }
}

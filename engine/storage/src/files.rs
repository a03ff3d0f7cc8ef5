//! The database's own file store, which `gs://` and `s3://` addresses refer to.

use crate::{Encoded, Segment, Stats};
use serde::{Deserialize, Serialize};
use std::rc::Rc;
use tabquery_columns::job::Task;
use tabquery_columns::{Buffer, Data, Error, Ranges, Result, Strings, memory};

const PART_BYTES: usize = 1 << 20;

/// A file's bytes, in parts that are stored and loaded as segments are.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StoredFile {
    pub size: u64,
    /// Microseconds since the Unix epoch.
    pub modified: i64,
    parts: Vec<Part>,
}

/// One segment, in a list because that is what becomes a blob.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Part(#[serde(with = "crate::saved::links")] Vec<Rc<Segment>>);

impl StoredFile {
    /// Gives fewer than `length` bytes only at the end. What comes from storage is not kept in memory.
    pub async fn read(&self, start: u64, length: usize, task: &Task) -> Result<Vec<u8>> {
        let end = start.saturating_add(length as u64).min(self.size);
        memory::reserve(end.saturating_sub(start))?;
        let mut bytes = Vec::with_capacity(end.saturating_sub(start) as usize);
        let mut at = start;
        while at < end {
            let missing = || Error::invalid("A stored file is shorter than its size");
            let segment = self
                .parts
                .get((at / PART_BYTES as u64) as usize)
                .and_then(|part| part.0.first())
                .ok_or_else(missing)?;
            let Encoded::Plain(part) = segment.peek(task).await? else { return Err(missing()) };
            let Data::Bytes(part) = part.data() else { return Err(missing()) };
            let rest = part
                .bytes
                .get((at % PART_BYTES as u64) as usize..)
                .filter(|rest| !rest.is_empty())
                .ok_or_else(missing)?;
            bytes.extend_from_slice(&rest[..rest.len().min((end - at) as usize)]);
            at = start + bytes.len() as u64;
        }
        Ok(bytes)
    }
}

#[derive(Default)]
pub struct FileBuilder {
    file: StoredFile,
    pending: Vec<u8>,
}

impl FileBuilder {
    pub fn size(&self) -> u64 {
        self.file.size
    }

    pub fn append(&mut self, mut bytes: &[u8]) -> Result<()> {
        memory::reserve(bytes.len() as u64)?;
        self.file.size += bytes.len() as u64;
        while let Some((filling, rest)) = bytes.split_at_checked(PART_BYTES - self.pending.len()) {
            self.pending.extend_from_slice(filling);
            self.seal();
            bytes = rest;
        }
        self.pending.extend_from_slice(bytes);
        Ok(())
    }

    pub fn finish(mut self, now: i64) -> StoredFile {
        if !self.pending.is_empty() {
            self.seal();
        }
        StoredFile { modified: now, ..self.file }
    }

    fn seal(&mut self) {
        let mut bytes = std::mem::take(&mut self.pending);
        bytes.shrink_to_fit();
        let stats = Stats { bytes: bytes.len() as u64, ..Stats::default() };
        let value =
            Strings { ranges: Ranges::from_offsets(vec![0, bytes.len() as u32]), bytes: Buffer::from_vec(bytes) };
        self.file.parts.push(Part(vec![Rc::new(Segment::holding(stats, Encoded::Plain(value.into())))]));
    }
}

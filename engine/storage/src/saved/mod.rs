//! The saved form of a catalog, described in docs/storage.md.
//!
//! A *manifest* holds the catalog as JSON. Column data lies in numbered *blobs*, one for each chunk, and is read when
//! first used. Each commit that adds data also writes an *index* blob with the statistics of its new chunks. Blobs
//! never change, so replacing the manifest is the whole of a commit.

mod archive;
mod check;
mod codec;
pub(crate) mod links;
#[cfg(test)]
mod tests;
mod vault;

pub use archive::{read_archive, write_archive};
pub use vault::Vault;

use crate::{Catalog, Encoded, Segment};
use codec::{Decoder, Encoder};
use links::Links;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;
use std::rc::Rc;
use tabquery_columns::job::{Need, Task};
use tabquery_columns::{Error, Result, memory};

const MAGIC: &[u8; 8] = b"TABQUERY";
const VERSION: u32 = 1;

fn damaged(cause: impl Display) -> Error {
    Error::invalid(format!("The saved database is damaged, and was left as it is: {cause}"))
}

/// A blob in storage. It is deleted some time after the last handle to it is dropped.
#[derive(Debug)]
pub(crate) struct Blob {
    id: u64,
    /// For a data blob, the index that lists it and that index's checksum.
    index: Option<(Rc<Blob>, u32)>,
}

/// Where a segment is stored.
#[derive(Debug)]
pub(crate) struct Place {
    blob: Rc<Blob>,
    ordinal: usize,
    extent: Extent,
    /// What the catalog that was read uses it as.
    roles: RefCell<Vec<check::Role>>,
}

#[derive(Clone, Debug)]
struct Extent {
    range: Range<u64>,
    checksum: u32,
}

fn verified(bytes: &[u8], checksum: u32) -> Result<&[u8]> {
    if crc32fast::hash(bytes) == checksum { Ok(bytes) } else { Err(damaged("a checksum does not match")) }
}

impl Place {
    fn new(blob: &Rc<Blob>, ordinal: usize, extent: Extent) -> Place {
        Place { blob: blob.clone(), ordinal, extent, roles: RefCell::default() }
    }

    pub fn bytes(&self) -> u64 {
        self.extent.range.end.saturating_sub(self.extent.range.start)
    }

    async fn fetch(&self, task: &Task) -> Result<Vec<u8>> {
        let Extent { range, checksum } = self.extent.clone();
        memory::reserve(range.end.saturating_sub(range.start).saturating_mul(3))?;
        let bytes = task.ask(Need::Blob { key: self.blob.id.to_string(), range: Some(range) }).await?;
        verified(&bytes, checksum)?;
        Ok(bytes)
    }

    pub async fn read(&self, task: &Task) -> Result<Encoded> {
        let data = Decoder(&self.fetch(task).await?).encoded(0)?;
        codec::ensure(self.roles.borrow().iter().all(|role| check::fits(&data, &role.ty, role.rows)))?;
        Ok(data)
    }
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    /// The checksum of each index blob.
    indexes: BTreeMap<u64, u32>,
    catalog: Box<serde_json::value::RawValue>,
}

fn header() -> Vec<u8> {
    [&MAGIC[..], &VERSION.to_le_bytes()].concat()
}

/// What follows the header.
fn after_header(bytes: &[u8]) -> Result<&[u8]> {
    let Some((version, rest)) = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk) else {
        return Err(damaged("it does not start as a Tabquery database does"));
    };
    match u32::from_le_bytes(*version) {
        VERSION => Ok(rest),
        other => Err(Error::invalid(format!(
            "The saved database has format version {other}, and this Tabquery reads version {VERSION}. It was left as \
             it is: open it with a newer Tabquery."
        ))),
    }
}

impl Manifest {
    fn to_bytes(&self) -> Result<Vec<u8>> {
        let json = serde_json::to_vec(self).map_err(Error::internal)?;
        Ok([&header()[..], &crc32fast::hash(&json).to_le_bytes(), &json].concat())
    }

    fn from_bytes(bytes: &[u8]) -> Result<Manifest> {
        let (checksum, json) =
            after_header(bytes)?.split_first_chunk().ok_or_else(|| damaged("its manifest is cut off"))?;
        serde_json::from_slice(verified(json, u32::from_le_bytes(*checksum))?).map_err(damaged)
    }

    fn catalog(&self, segments: BTreeMap<u64, Vec<Rc<Segment>>>) -> Result<Catalog> {
        let links = Links { segments, ..Links::default() };
        let catalog = links.during(|| serde_json::from_str(self.catalog.get())).0.map_err(damaged)?;
        check::check_catalog(&catalog).map(|()| catalog)
    }
}

/// A catalog on its way out.
struct Draft {
    manifest: Manifest,
    links: Links,
}

/// The extents of each blob's segments.
type Extents = BTreeMap<u64, Vec<Extent>>;

impl Draft {
    fn of(catalog: &Catalog, links: Links) -> Result<Draft> {
        let (catalog, links) = links.during(|| serde_json::value::to_raw_value(catalog));
        let indexes = links.used.values().filter_map(|blob| blob.index.as_ref());
        let indexes = indexes.map(|(index, checksum)| (index.id, *checksum)).collect();
        Ok(Draft { manifest: Manifest { indexes, catalog: catalog.map_err(Error::internal)? }, links })
    }

    /// Hands `put` each new blob, and then their index, whose number is `links.next_blob`.
    async fn write_blobs(&mut self, task: &Task, put: impl AsyncFn(u64, Vec<u8>) -> Result<()>) -> Result<Extents> {
        let (mut index, mut extents) = (Encoder::default(), Extents::new());
        for (id, segments) in &self.links.segments {
            let mut blob = Encoder::default();
            index.number(*id);
            index.number(segments.len() as u64);
            for segment in segments {
                let start = blob.0.len();
                memory::reserve(2 * (start as u64 + segment.stats.logical_bytes(&crate::Shape::Whole)))?;
                match (segment.loaded(), segment.place.get()) {
                    (None, Some(place)) => blob.0.extend(place.fetch(task).await?),
                    _ => blob.encoded(segment.load(task).await?),
                }
                let extent =
                    Extent { range: start as u64..blob.0.len() as u64, checksum: crc32fast::hash(&blob.0[start..]) };
                index.number(extent.range.end);
                index.number(extent.checksum.into());
                index.stats(&segment.stats);
                extents.entry(*id).or_default().push(extent);
                task.checkpoint().await?;
            }
            put(*id, blob.0).await?;
        }
        if !extents.is_empty() {
            self.manifest.indexes.insert(self.links.next_blob, crc32fast::hash(&index.0));
            put(self.links.next_blob, index.0).await?;
        }
        Ok(extents)
    }
}

/// The blobs that an index lists, each with its segments' statistics and extents.
fn read_index(bytes: &[u8], checksum: u32) -> Result<BTreeMap<u64, Vec<(crate::Stats, Extent)>>> {
    let mut index = Decoder(verified(bytes, checksum)?);
    let mut blobs = BTreeMap::new();
    while !index.0.is_empty() {
        let (id, mut start, mut entries) = (index.number()?, 0, Vec::new());
        for _ in 0..index.number()? {
            let extent = Extent { range: start..index.number()?, checksum: index.number()? as u32 };
            start = extent.range.end;
            entries.push((index.stats(0)?, extent));
        }
        blobs.insert(id, entries);
    }
    Ok(blobs)
}

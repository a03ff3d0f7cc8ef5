//! A whole catalog in one file: the header, then each blob and last the manifest, each after its number and length.

use super::codec::{Decoder, Encoder};
use super::links::Links;
use super::{Draft, Manifest, after_header, damaged, header, read_index, verified};
use crate::{Catalog, Segment};
use std::collections::BTreeMap;
use std::rc::Rc;
use tabquery_columns::job::{Need, Task};
use tabquery_columns::{Result, memory};

const MANIFEST_ID: u64 = u64::MAX;
const FRAME_HEADER: usize = 16;

/// Gives the file to the host as output.
pub async fn write_archive(catalog: &Catalog, task: &Task) -> Result<()> {
    let put = async |id: u64, bytes: Vec<u8>| {
        let mut frame = Encoder::default();
        frame.number(id);
        frame.number(bytes.len() as u64);
        task.ask(Need::Output(frame.0)).await?;
        task.ask(Need::Output(bytes)).await.map(drop)
    };
    task.ask(Need::Output(header())).await?;
    let mut draft = Draft::of(catalog, Links::default())?;
    draft.write_blobs(task, &put).await?;
    put(MANIFEST_ID, draft.manifest.to_bytes()?).await
}

/// Reads the job's input.
pub async fn read_archive(task: &Task) -> Result<Catalog> {
    let mut start = 0;
    let mut read = async |length: u64| {
        memory::reserve(length)?;
        let bytes = task.ask(Need::Input { start, length: length as usize, is_last_use: true }).await?;
        start += length;
        task.advance(length, 0);
        if bytes.len() as u64 == length { Ok(bytes) } else { Err(damaged("the file ends too early")) }
    };
    after_header(&read(header().len() as u64).await?)?;
    let mut blobs = BTreeMap::new();
    let manifest = loop {
        let frame = read(FRAME_HEADER as u64).await?;
        let mut frame = Decoder(&frame);
        match (frame.number()?, read(frame.number()?).await?) {
            (MANIFEST_ID, bytes) => break Manifest::from_bytes(&bytes)?,
            (id, bytes) => blobs.insert(id, bytes),
        };
    };

    let mut take = |id: u64| blobs.remove(&id).ok_or_else(|| damaged(format_args!("its part {id} is missing")));
    let mut segments: BTreeMap<u64, Vec<Rc<Segment>>> = BTreeMap::new();
    for (index, checksum) in &manifest.indexes {
        for (id, entries) in read_index(&take(*index)?, *checksum)? {
            let blob = take(id)?;
            memory::reserve(2 * blob.len() as u64)?;
            for (stats, extent) in entries {
                let bytes = blob.get(extent.range.start as usize..extent.range.end as usize).unwrap_or_default();
                let data = Decoder(verified(bytes, extent.checksum)?).encoded(0)?;
                segments.entry(id).or_default().push(Rc::new(Segment::holding(stats, data)));
                task.checkpoint().await?;
            }
        }
    }
    manifest.catalog(segments)
}

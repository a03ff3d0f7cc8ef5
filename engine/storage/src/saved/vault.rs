//! A catalog kept in the host's storage, commit by commit.

use super::links::Links;
use super::{Blob, Draft, Manifest, Place, damaged, read_index};
use crate::{Catalog, Segment};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};
use tabquery_columns::Result;
use tabquery_columns::job::{Need, Task};

/// Commits must not overlap.
#[derive(Default)]
pub struct Vault {
    next_blob: Cell<u64>,
    /// Every blob that may be in storage. One with no handle left is garbage.
    stored: RefCell<BTreeMap<u64, Weak<Blob>>>,
    /// The blobs of the manifest in storage. After a commit of unknown outcome, those of both manifests.
    committed: RefCell<Vec<Rc<Blob>>>,
}

impl Vault {
    /// Reads the catalog without its column data. `None` if the storage is new. Changes nothing.
    pub async fn open(&self, task: &Task) -> Result<Option<Catalog>> {
        let manifest = task.ask(Need::Manifest).await?;
        let manifest = (!manifest.is_empty()).then(|| Manifest::from_bytes(&manifest)).transpose()?;
        let keys: Vec<String> = serde_json::from_slice(&task.ask(Need::BlobKeys).await?).map_err(damaged)?;
        self.stored.replace(keys.iter().filter_map(|key| Some((key.parse().ok()?, Weak::new()))).collect());
        let Some(manifest) = manifest else {
            // A database commits its first manifest before any blob.
            return if self.stored.borrow().is_empty() { Ok(None) } else { Err(damaged("its manifest is missing")) };
        };
        self.next_blob.set(self.stored.borrow().keys().last().map_or(0, |last| last.saturating_add(1)));

        let mut segments = BTreeMap::new();
        for (id, checksum) in &manifest.indexes {
            let bytes = task.ask(Need::Blob { key: id.to_string(), range: None }).await?;
            let index = Rc::new(Blob { id: *id, index: None });
            for (id, entries) in read_index(&bytes, *checksum)? {
                let blob = Rc::new(Blob { id, index: Some((index.clone(), *checksum)) });
                let segment =
                    |(ordinal, (stats, extent))| Rc::new(Segment::at(stats, Place::new(&blob, ordinal, extent)));
                segments.insert(id, entries.into_iter().enumerate().map(segment).collect());
            }
        }
        let catalog = manifest.catalog(segments)?;
        for blob in self.draft(&catalog)?.links.used.into_values() {
            if !self.stored.borrow().contains_key(&blob.id) {
                return Err(damaged(format_args!("its part {} is missing", blob.id)));
            }
            self.keep(&blob);
        }
        Ok(Some(catalog))
    }

    fn draft(&self, catalog: &Catalog) -> Result<Draft> {
        Draft::of(catalog, Links { reuses_places: true, next_blob: self.next_blob.get(), ..Links::default() })
    }

    fn keep(&self, blob: &Rc<Blob>) {
        let with_index = blob.index.iter().map(|(index, _)| index).chain([blob]);
        self.stored.borrow_mut().extend(with_index.map(|blob| (blob.id, Rc::downgrade(blob))));
        self.committed.borrow_mut().push(blob.clone());
    }

    /// Stores the chunks that are new, and then the manifest. If this fails, the last commit stays whole.
    pub async fn commit(&self, catalog: &Catalog, task: &Task) -> Result<()> {
        let mut draft = self.draft(catalog)?;
        let index_id = draft.links.next_blob;
        self.next_blob.set(index_id + 1);
        let put = async |id: u64, bytes| {
            self.stored.borrow_mut().insert(id, Weak::new());
            task.ask(Need::Store { key: id.to_string(), bytes }).await.map(drop)
        };
        let extents = match draft.write_blobs(task, put).await {
            Ok(extents) => extents,
            Err(error) => {
                // What was written may be what fills the quota.
                self.sweep(task).await;
                return Err(error);
            }
        };

        let index = draft
            .manifest
            .indexes
            .get(&index_id)
            .map(|checksum| (Rc::new(Blob { id: index_id, index: None }), *checksum));
        let new_blobs: Vec<Rc<Blob>> =
            extents.keys().map(|id| Rc::new(Blob { id: *id, index: index.clone() })).collect();
        new_blobs.iter().for_each(|blob| self.keep(blob));
        task.ask(Need::Commit(draft.manifest.to_bytes()?)).await?;

        for ((blob, extents), segments) in
            new_blobs.iter().zip(extents.into_values()).zip(draft.links.segments.values())
        {
            for (ordinal, (segment, extent)) in segments.iter().zip(extents).enumerate() {
                segment.place.get_or_init(|| Place::new(blob, ordinal, extent));
            }
        }
        self.committed.replace(draft.links.used.into_values().chain(new_blobs).collect());
        Ok(())
    }

    /// Deletes the blobs that neither the manifest nor a running query uses. One that resists is tried again later.
    pub async fn sweep(&self, task: &Task) {
        let is_garbage = |blob: &Weak<Blob>| blob.strong_count() == 0;
        let keys: Vec<u64> =
            self.stored.borrow().iter().filter(|(_, blob)| is_garbage(blob)).map(|(id, _)| *id).collect();
        if !keys.is_empty() && task.ask(Need::Discard(keys.iter().map(u64::to_string).collect())).await.is_ok() {
            self.stored.borrow_mut().retain(|id, _| keys.binary_search(id).is_err());
        }
    }
}

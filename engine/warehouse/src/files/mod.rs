//! The file store: its requests, and the files that an address in SQL stands for.

pub mod external;
pub mod infer;

use crate::database::Shared;
use crate::request::to_json;
use serde::Serialize;
use std::rc::Rc;
use tabquery_columns::job::{BoxFuture, Need, Task};
use tabquery_columns::{Error, Reason, Result};
use tabquery_formats::{HostInput, PIECE_BYTES, Source};
use tabquery_storage::{Catalog, FileBuilder, StoredFile};

const MOST_URI_BYTES: usize = 1024;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FileInfo {
    pub uri: String,
    pub size_bytes: u64,
}

/// A stored file with its address.
#[derive(Clone, Debug)]
pub struct File {
    pub uri: String,
    pub stored: Rc<StoredFile>,
}

struct OpenFile(Rc<StoredFile>, Task);

impl Source for OpenFile {
    fn read(&self, start: u64, length: usize, _: bool) -> BoxFuture<'_, Result<Vec<u8>>> {
        Box::pin(self.0.read(start, length, &self.1))
    }

    fn size(&self) -> BoxFuture<'_, Result<u64>> {
        Box::pin(async { Ok(self.0.size) })
    }
}

impl File {
    pub fn open(&self, task: &Task) -> Rc<dyn Source> {
        Rc::new(OpenFile(self.stored.clone(), task.clone()))
    }

    /// Says which file an error is about.
    pub fn blame(&self, error: Error) -> Error {
        let message = format!("{}. File: {}", error.message().trim_end_matches('.'), self.uri);
        if error.reason() == Reason::Invalid { error.with_message(message) } else { error }
    }
}

/// Checks an address that may have up to `most_stars` wildcards.
pub fn check_uri(uri: &str, most_stars: usize) -> Result<()> {
    let path = uri.strip_prefix("gs://").or(uri.strip_prefix("s3://")).unwrap_or_default();
    let has_bucket = path
        .split_once('/')
        .is_some_and(|(bucket, name)| !bucket.is_empty() && !bucket.contains('*') && !name.is_empty());
    if !has_bucket || uri.len() > MOST_URI_BYTES || uri.contains(char::is_control) {
        return Err(Error::invalid(format!(
            "Invalid address '{uri}'. Files are in the database's own file store, at gs://bucket/name or s3://bucket/name."
        )));
    }
    if uri.matches('*').count() > most_stars {
        return Err(Error::invalid(format!("The address '{uri}' has too many wildcards")));
    }
    Ok(())
}

fn not_found(uri: &str, catalog: &Catalog) -> Error {
    Error::new(Reason::NotFound, format!("Not found: URI {uri}")).suggest(uri, catalog.files.keys())
}

fn starting_with<'a>(catalog: &'a Catalog, prefix: &'a str) -> impl Iterator<Item = File> + 'a {
    let files = catalog.files.range(prefix.to_string()..).take_while(move |(uri, _)| uri.starts_with(prefix));
    files.map(|(uri, stored)| File { uri: uri.clone(), stored: stored.clone() })
}

/// The files that `pattern` matches, in order.
pub fn matching(catalog: &Catalog, pattern: &str) -> Vec<File> {
    match pattern.split_once('*') {
        Some((prefix, suffix)) => {
            starting_with(catalog, prefix).filter(|file| file.uri[prefix.len()..].ends_with(suffix)).collect()
        }
        None => starting_with(catalog, pattern).take(1).filter(|file| file.uri == pattern).collect(),
    }
}

/// The files of all `patterns`, each of which has to match something.
pub fn required(catalog: &Catalog, patterns: &[String]) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for pattern in patterns {
        let found = matching(catalog, pattern);
        if found.is_empty() {
            return Err(not_found(pattern, catalog));
        }
        files.extend(found);
    }
    Ok(files)
}

pub async fn put(shared: &Shared, uri: String, task: &Task) -> Result<String> {
    check_uri(&uri, 0)?;
    let (input, mut builder) = (HostInput::of(task), FileBuilder::default());
    loop {
        let piece = input.read(builder.size(), PIECE_BYTES, true).await?;
        builder.append(&piece)?;
        if piece.len() < PIECE_BYTES {
            break;
        }
    }
    let info = FileInfo { uri: uri.clone(), size_bytes: builder.size() };
    let mut catalog = shared.snapshot();
    Rc::make_mut(&mut catalog.files).insert(uri, Rc::new(builder.finish(shared.now())));
    shared.commit(catalog, task).await?;
    to_json(&info)
}

pub async fn get(shared: &Shared, uri: &str, task: &Task) -> Result<String> {
    let catalog = shared.snapshot();
    let file = catalog.files.get(uri).ok_or_else(|| not_found(uri, &catalog))?;
    task.advance(0, file.size);
    for start in (0..file.size).step_by(PIECE_BYTES) {
        let piece = file.read(start, PIECE_BYTES, task).await?;
        task.advance(piece.len() as u64, 0);
        task.ask(Need::Output(piece)).await?;
    }
    to_json(&())
}

pub fn list(shared: &Shared, prefix: &str) -> Result<String> {
    let info = |file: File| FileInfo { uri: file.uri, size_bytes: file.stored.size };
    to_json(&starting_with(&shared.snapshot(), prefix).map(info).collect::<Vec<_>>())
}

pub async fn remove(shared: &Shared, uri: &str, task: &Task) -> Result<String> {
    let mut catalog = shared.snapshot();
    Rc::make_mut(&mut catalog.files).remove(uri).ok_or_else(|| not_found(uri, &catalog))?;
    to_json(&shared.commit(catalog, task).await?)
}

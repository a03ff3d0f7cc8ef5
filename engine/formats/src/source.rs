//! Where a file's bytes come from.

use std::rc::Rc;
use tabquery_columns::job::{BoxFuture, Need, Task};
use tabquery_columns::{Error, Result, memory};

/// How much is read at a time when a file is read from start to end.
pub const PIECE_BYTES: usize = 1 << 20;

pub trait Source {
    /// Gives fewer than `length` bytes only at the end. `is_last_use` promises that no earlier byte is read again.
    fn read(&self, start: u64, length: usize, is_last_use: bool) -> BoxFuture<'_, Result<Vec<u8>>>;

    fn size(&self) -> BoxFuture<'_, Result<u64>>;
}

/// What the caller of a load passed in. Reading it counts as the job's progress.
pub struct HostInput(Task);

impl HostInput {
    pub fn of(task: &Task) -> Rc<dyn Source> {
        Rc::new(HostInput(task.clone()))
    }
}

impl Source for HostInput {
    fn read(&self, start: u64, length: usize, is_last_use: bool) -> BoxFuture<'_, Result<Vec<u8>>> {
        Box::pin(async move {
            memory::reserve(length as u64)?;
            let bytes = self.0.ask(Need::Input { start, length, is_last_use }).await?;
            self.0.advance(bytes.len() as u64, 0);
            Ok(bytes)
        })
    }

    fn size(&self) -> BoxFuture<'_, Result<u64>> {
        Box::pin(async { serde_json::from_slice(&self.0.ask(Need::InputSize).await?).map_err(Error::internal) })
    }
}

impl Source for Vec<u8> {
    fn read(&self, start: u64, length: usize, _: bool) -> BoxFuture<'_, Result<Vec<u8>>> {
        let rest = &self[start.min(self.len() as u64) as usize..];
        Box::pin(async move { Ok(rest[..length.min(rest.len())].to_vec()) })
    }

    fn size(&self) -> BoxFuture<'_, Result<u64>> {
        Box::pin(async { Ok(self.len() as u64) })
    }
}

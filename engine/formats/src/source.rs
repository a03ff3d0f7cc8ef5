//! Where a file's bytes come from.

use std::cell::Cell;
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

/// Serves ascending reads of any size from whole pieces in order, which a host can stream and fetch ahead.
pub(crate) struct InPieces {
    source: Rc<dyn Source>,
    /// The latest piece, and where it starts.
    held: Cell<(Vec<u8>, u64)>,
}

impl InPieces {
    pub fn of(source: Rc<dyn Source>) -> Rc<dyn Source> {
        Rc::new(InPieces { source, held: Cell::default() })
    }
}

impl Source for InPieces {
    fn read(&self, start: u64, length: usize, _: bool) -> BoxFuture<'_, Result<Vec<u8>>> {
        Box::pin(async move {
            let (mut piece, mut piece_start) = self.held.take();
            if start < piece_start {
                self.held.set((piece, piece_start));
                return self.source.read(start, length, false).await;
            }
            let mut bytes = Vec::with_capacity(length);
            while bytes.len() < length {
                let at = start + bytes.len() as u64;
                if at >= piece_start + piece.len() as u64 {
                    piece_start = at - at % PIECE_BYTES as u64;
                    piece = self.source.read(piece_start, PIECE_BYTES, false).await?;
                }
                match piece.get((at - piece_start) as usize..) {
                    None | Some([]) => break,
                    Some(rest) => bytes.extend_from_slice(&rest[..rest.len().min(length - bytes.len())]),
                }
            }
            self.held.set((piece, piece_start));
            Ok(bytes)
        })
    }

    fn size(&self) -> BoxFuture<'_, Result<u64>> {
        self.source.size()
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

#[cfg(test)]
mod tests {
    use super::*;
    use std::task::{Context, Poll, Waker};

    #[test]
    fn pieces_give_the_bytes_of_any_range() {
        let file: Vec<u8> = (0..3 * PIECE_BYTES + 5).map(|at| (at % 251) as u8).collect();
        let source = InPieces::of(Rc::new(file.clone()));
        let across_pieces = (9, 2 * PIECE_BYTES);
        let (backwards, over_the_end, past_the_end) = ((3, 20), (3 * PIECE_BYTES - 1, 50), (file.len() + 7, 2));
        for (start, length) in [(4, 0), (4, 5), across_pieces, backwards, over_the_end, past_the_end] {
            let read = source.read(start as u64, length, false).as_mut().poll(&mut Context::from_waker(Waker::noop()));
            let expected = &file[start.min(file.len())..(start + length).min(file.len())];
            assert!(matches!(read, Poll::Ready(Ok(bytes)) if bytes == expected), "{length} from {start}");
        }
    }
}

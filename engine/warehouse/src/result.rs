//! Rows on their way to the client, as pieces of Arrow.

use tabquery_columns::job::{Need, Task};
use tabquery_columns::{BATCH_ROWS, Batch, Field, Result, Stream, Type, Vector, memory};
use tabquery_formats::encode_piece;
use tabquery_storage::logical_bytes;

/// A piece of this size is encoded well within one step.
const PIECE_BYTES: u64 = 2 << 20;

/// Rows that are being computed. Their columns have the names that a result gives them.
pub struct Rows {
    pub fields: Vec<Field>,
    stream: Stream,
}

/// A finished result.
#[derive(Clone, Default)]
pub struct ResultSet {
    pub fields: Vec<Field>,
    pub batches: Vec<Batch>,
    /// About what it takes once it is decoded.
    pub bytes: u64,
}

/// About what the rows take once they are decoded, which for constants and dictionaries is more than they take now.
fn decoded_bytes(fields: &[Field], batch: &Batch) -> u64 {
    let contents = |(field, column): (&Field, &Vector)| match field.ty {
        Type::String | Type::Bytes | Type::Json | Type::Array(_) | Type::Struct(_) => logical_bytes(&field.ty, column),
        _ => 0,
    };
    8 * (batch.rows * fields.len()) as u64 + fields.iter().zip(&batch.columns).map(contents).sum::<u64>()
}

impl Rows {
    pub fn new(fields: Vec<Field>, stream: Stream) -> Rows {
        Rows { fields, stream }
    }

    /// Raises deferred errors, and refuses a NULL in an array.
    pub async fn next(&mut self) -> Result<Option<Batch>> {
        let Some(batch) = self.stream.next().await? else { return Ok(None) };
        batch.check()?;
        for (field, column) in self.fields.iter().zip(&batch.columns) {
            column.check_array_elements(&field.ty, &field.name)?;
        }
        Ok(Some(batch))
    }

    pub async fn collect(mut self) -> Result<ResultSet> {
        let (mut batches, mut bytes, before) = (Vec::new(), 0, memory::used());
        while let Some(batch) = self.next().await? {
            bytes += decoded_bytes(&self.fields, &batch);
            memory::reserve(bytes.saturating_sub(memory::used().saturating_sub(before)))?;
            batches.push(batch);
        }
        Ok(ResultSet { fields: self.fields, batches, bytes })
    }

    /// Gives the rows to the host as they come.
    pub async fn send(mut self, task: &Task) -> Result<()> {
        let mut sender = Sender::new(self.fields.clone(), task);
        while let Some(batch) = self.next().await? {
            sender.push(&batch).await?;
        }
        if sender.waiting.is_empty() { Ok(()) } else { sender.flush().await }
    }
}

impl ResultSet {
    /// Sends at least one piece, which carries the schema.
    pub async fn send(&self, task: &Task) -> Result<()> {
        let mut sender = Sender::new(self.fields.clone(), task);
        for batch in &self.batches {
            sender.push(batch).await?;
        }
        if sender.waiting.is_empty() && !self.batches.is_empty() { Ok(()) } else { sender.flush().await }
    }
}

struct Sender<'a> {
    fields: Vec<Field>,
    task: &'a Task,
    waiting: Vec<Batch>,
    waiting_bytes: u64,
}

impl<'a> Sender<'a> {
    fn new(fields: Vec<Field>, task: &'a Task) -> Sender<'a> {
        Sender { fields, task, waiting: Vec::new(), waiting_bytes: 0 }
    }

    async fn push(&mut self, batch: &Batch) -> Result<()> {
        let slices: Vec<Batch> = if batch.rows > BATCH_ROWS { batch.split().collect() } else { vec![batch.clone()] };
        for slice in slices {
            self.waiting_bytes += decoded_bytes(&self.fields, &slice);
            self.waiting.push(slice);
            if self.waiting_bytes >= PIECE_BYTES {
                self.flush().await?;
            }
        }
        Ok(())
    }

    async fn flush(&mut self) -> Result<()> {
        let types: Vec<Type> = self.fields.iter().map(|field| field.ty.clone()).collect();
        let piece = encode_piece(&self.fields, &Batch::concat(&types, &std::mem::take(&mut self.waiting))?)?;
        self.waiting_bytes = 0;
        self.task.ask(Need::Output(piece)).await.map(drop)
    }
}

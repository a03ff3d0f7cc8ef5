//! Files for the client: a query's result, or a dataset with what rebuilds it in BigQuery.

use crate::database::{Shared, Work};
use crate::files::FileInfo;
use crate::request::{QueryRequest, Rest, parse_rest, to_json};
use crate::result::Rows;
use crate::session::Session;
use crate::{ddl, names, query};
use std::rc::Rc;
use tabquery_columns::job::{Need, Task};
use tabquery_columns::{Result, memory};
use tabquery_formats::{FileWriter, WriteOptions};
use tabquery_storage::TableKind;

/// Writes all of `rows`, handing `put` each piece of the file, and counts them.
pub async fn write_file(
    mut rows: Rows,
    mut writer: FileWriter,
    task: &Task,
    mut put: impl AsyncFnMut(Vec<u8>) -> Result<()>,
) -> Result<u64> {
    let mut count = 0;
    while let Some(batch) = rows.next().await? {
        count += batch.rows as u64;
        for slice in batch.split() {
            put(writer.write(&slice)?).await?;
            task.checkpoint().await?;
        }
    }
    put(writer.finish()?).await.map(|()| count)
}

/// The job's output so far. The host keeps it until the job ends, so it counts against the memory limit.
struct Output<'a> {
    task: &'a Task,
    bytes: u64,
}

impl Output<'_> {
    async fn put(&mut self, piece: Vec<u8>) -> Result<()> {
        self.bytes += piece.len() as u64;
        memory::reserve(self.bytes)?;
        if piece.is_empty() { Ok(()) } else { self.task.ask(Need::Output(piece)).await.map(drop) }
    }
}

/// The reply is the file's media type.
pub fn export(shared: Rc<Shared>, options: Rest) -> Result<Work> {
    let is_for_file = |(name, _): &(String, _)| {
        ["format", "compression", "header", "fieldDelimiter", "escapeFormulas"].contains(&name.as_str())
    };
    let (for_file, for_query): (Rest, Rest) = options.into_iter().partition(is_for_file);
    let options: WriteOptions = parse_rest(&for_file)?;
    query::with_rows(shared, parse_rest(&for_query)?, async move |rows, task| {
        let writer = FileWriter::new(&rows.fields, &options)?;
        let (media_type, mut output) = (writer.media_type(), Output { task, bytes: 0 });
        write_file(rows, writer, task, async |piece| output.put(piece).await).await?;
        to_json(&media_type)
    })
}

fn shell_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', "'\\''"))
}

/// The output is the files end to end, and the reply lists them.
pub async fn dataset(shared: Rc<Shared>, name: &str, task: Task) -> Result<String> {
    let name = names::parse_dataset(name, &shared.project)?;
    let session = Session::new(shared, &QueryRequest::default(), task.clone())?;
    let dataset = session.catalog.dataset(&name)?.clone();
    let mut output = Output { task: &task, bytes: 0 };
    let mut files = Vec::new();
    let mut script = String::from(
        "#!/bin/sh\n# Rebuilds the dataset in the default project of the bq command.\nset -e\ncd \"$(dirname \"$0\")\"\n\
         bq query --use_legacy_sql=false < schema.sql\n",
    );
    for table in dataset.tables.values().filter(|table| matches!(table.kind, TableKind::Table | TableKind::External(_)))
    {
        let (file, start) = (format!("{}.parquet", table.name.table), output.bytes);
        let rows = session.read_table(table)?;
        let writer =
            FileWriter::new(&rows.fields, &WriteOptions { format: "parquet".into(), ..WriteOptions::default() })?;
        write_file(rows, writer, &task, async |piece| output.put(piece).await).await?;
        script += &format!(
            "bq load --source_format=PARQUET --parquet_enable_list_inference --decimal_target_types=NUMERIC \
             --decimal_target_types=BIGNUMERIC {} {}\n",
            shell_word(&format!("{}.{}", name.dataset, table.name.table)),
            shell_word(&format!("./{file}"))
        );
        files.push(FileInfo { uri: file, size_bytes: output.bytes - start });
    }
    for (file, text) in [("schema.sql", ddl::dataset_script(&dataset)), ("load.sh", script)] {
        files.push(FileInfo { uri: file.into(), size_bytes: text.len() as u64 });
        output.put(text.into()).await?;
    }
    to_json(&files)
}

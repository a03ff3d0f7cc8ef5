//! What the client sends. web/client/options.ts describes each option; one that is not known here is an error.

use crate::destination::{CreateDisposition, SchemaUpdate, WriteDisposition};
use crate::schema::{FieldSchema, GivenSchema};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tabquery_columns::{Error, Result};

/// Options that belong to another type, which [`parse_rest`] reads.
pub type Rest = serde_json::Map<String, serde_json::Value>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    pub project: Option<String>,
    pub memory_limit_bytes: Option<f64>,
    pub is_stored: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Request {
    Open {},
    Functions {},
    Rules {},
    Advise(QueryRequest),
    Query(QueryRequest),
    Stream(QueryRequest),
    Load(LoadRequest),
    /// A [`QueryRequest`] together with the options of the file.
    Export(Rest),
    ExportDataset {
        dataset: String,
    },
    PutFile {
        uri: String,
    },
    GetFile {
        uri: String,
    },
    ListFiles {
        prefix: String,
    },
    RemoveFile {
        uri: String,
    },
    Save {},
    Restore {},
    Catalog {},
    Table {
        table: String,
    },
    #[serde(rename_all = "camelCase")]
    Preview {
        table: String,
        start_index: Option<u64>,
        max_results: Option<u64>,
    },
    Timed(crate::schedules::Timed),
    ListSchedules {},
    ListRuns {
        name: String,
    },
    ReadClock {},
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct QueryRequest {
    pub sql: String,
    pub params: Vec<Parameter>,
    pub default_dataset: Option<String>,
    pub time_zone: Option<String>,
    pub dry_run: bool,
    pub use_cache: Option<bool>,
    pub maximum_bytes_billed: Option<f64>,
    pub destination: Option<String>,
    pub write_disposition: Option<WriteDisposition>,
    pub disabled_rules: Vec<String>,
    pub profile: bool,
    pub slot_memory_bytes: Option<f64>,
}

#[derive(Debug, Deserialize)]
pub struct Parameter {
    /// `None` for a `?`.
    pub name: Option<String>,
    /// The value, as `tabquery_formats::read_parameter` takes it.
    pub json: String,
    #[serde(rename = "type")]
    pub ty: Option<GivenType>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "a type's name or a field of a schema")]
pub enum GivenType {
    Name(String),
    Field(Box<FieldSchema>),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LoadRequest {
    pub table: String,
    pub schema: Option<GivenSchema>,
    pub autodetect: bool,
    pub write_disposition: Option<WriteDisposition>,
    pub create_disposition: Option<CreateDisposition>,
    pub schema_update_options: Vec<SchemaUpdate>,
    /// The options of a `Layout`, and of how the file is read.
    #[serde(flatten)]
    pub rest: Rest,
}

fn bad_option(error: serde_json::Error) -> Error {
    let message = error.to_string();
    Error::invalid(format!(
        "Invalid option: {}",
        message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause)
    ))
}

pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(bad_option)
}

/// Goes through text, so that each type has one deserializer in the download.
pub fn parse_rest<T: DeserializeOwned>(rest: &Rest) -> Result<T> {
    parse(&to_json(rest)?)
}

pub fn to_json(reply: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(reply).map_err(Error::internal)
}

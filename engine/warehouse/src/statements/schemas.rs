//! CREATE SCHEMA.

use super::Outcome;
use crate::lookup::TEMPORARY_DATASET;
use crate::names::{self, already_exists};
use crate::options::{DESCRIPTIVE, Expected, OptionList};
use crate::session::Session;
use std::rc::Rc;
use tabquery_columns::{Result, fail};
use tabquery_storage::{Dataset, DatasetName};
use tabquery_syntax::ast::{CreateSchema, OnConflict, Path};

const NOT_BUILT: [&str; 8] = [
    "default_kms_key_name",
    "default_partition_expiration_days",
    "default_rounding_mode",
    "default_table_expiration_days",
    "max_time_travel_hours",
    "primary_replica",
    "storage_billing_model",
    "tags",
];

impl Session {
    pub(super) fn dataset_name(&self, path: &Path) -> Result<DatasetName> {
        match path.names()[..] {
            [dataset] => Ok(DatasetName { project: self.default_dataset.project.clone(), dataset: dataset.into() }),
            [project, dataset] => Ok(DatasetName { project: project.into(), dataset: dataset.into() }),
            _ => fail!(at path.span, "Invalid dataset name {path}. Write dataset or project.dataset."),
        }
    }

    pub(super) fn create_schema(&mut self, create: &CreateSchema) -> Result<Outcome> {
        let name = self.dataset_name(&create.name)?;
        names::check_dataset(&name).map_err(|error| error.at(create.name.span))?;
        if name.dataset == TEMPORARY_DATASET {
            fail!(at create.name.span, "The name {TEMPORARY_DATASET} is kept for temporary tables");
        }
        let mut list = OptionList::new(self, &create.options)?;
        let mut options = list.keep(&DESCRIPTIVE)?;
        options.extend(list.keep(&[("location", Expected::Text), ("is_case_insensitive", Expected::Flag)])?);
        list.finish(&NOT_BUILT)?;
        let case_insensitive = options.get("is_case_insensitive").is_some_and(|(_, value)| value == "true");

        let is_twin =
            |other: &DatasetName| other.project == name.project && other.dataset.eq_ignore_ascii_case(&name.dataset);
        let is_taken =
            self.catalog.dataset(&name).is_ok() || (case_insensitive && self.catalog.datasets.keys().any(is_twin));
        match create.on_conflict {
            OnConflict::Replace => {
                fail!(at create.name.span, "CREATE OR REPLACE SCHEMA is not supported. Drop the schema first.")
            }
            OnConflict::Fail if is_taken => return Err(already_exists("Dataset", &name).at(create.name.span)),
            OnConflict::Skip if is_taken => {}
            _ => {
                let (created, modified) = (self.now(), self.now());
                let dataset =
                    Dataset { name: name.clone(), options, case_insensitive, created, modified, ..Dataset::default() };
                self.catalog.datasets.insert(name, Rc::new(dataset));
            }
        }
        Ok(Outcome::of("CREATE_SCHEMA"))
    }
}

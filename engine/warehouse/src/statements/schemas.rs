//! CREATE SCHEMA and ALTER SCHEMA.

use super::Outcome;
use crate::lookup::TEMPORARY_DATASET;
use crate::names::{self, already_exists};
use crate::options::{DESCRIPTIVE, Expected, number_option};
use crate::session::Session;
use std::rc::Rc;
use tabquery_columns::{Result, fail};
use tabquery_storage::{Dataset, DatasetName, Options};
use tabquery_syntax::ast::{Alter, AlterAction, CreateSchema, OnConflict, OptionEntry, Path};

const NOT_BUILT: [&str; 4] = ["default_kms_key_name", "default_rounding_mode", "primary_replica", "tags"];
const ALTERABLE: [(&str, Expected); 4] = [
    ("default_table_expiration_days", Expected::Amount),
    ("default_partition_expiration_days", Expected::Amount),
    ("max_time_travel_hours", Expected::Count),
    ("storage_billing_model", Expected::Text),
];
const FIXED: [(&str, Expected); 2] = [("location", Expected::Text), ("is_case_insensitive", Expected::Flag)];

impl Session {
    pub(super) fn dataset_name(&self, path: &Path) -> Result<DatasetName> {
        match path.names()[..] {
            [dataset] => Ok(DatasetName { project: self.default_dataset.project.clone(), dataset: dataset.into() }),
            [project, dataset] => Ok(DatasetName { project: project.into(), dataset: dataset.into() }),
            _ => fail!(at path.span, "Invalid dataset name {path}. Write dataset or project.dataset."),
        }
    }

    fn set_schema_options(
        &self,
        options: &mut Options,
        entries: &[OptionEntry],
        more: &[(&'static str, Expected)],
    ) -> Result<()> {
        self.set_options(options, entries, &[&DESCRIPTIVE[..], &ALTERABLE, more].concat(), &NOT_BUILT)?;
        if number_option(options, "max_time_travel_hours")
            .is_some_and(|hours| !(48.0..=168.0).contains(&hours) || hours % 24.0 != 0.0)
        {
            fail!("The option max_time_travel_hours must be a multiple of 24 from 48 to 168");
        }
        Ok(())
    }

    pub(super) fn alter_schema(&mut self, alter: &Alter) -> Result<()> {
        let name = self.dataset_name(&alter.name)?;
        let mut options = self.catalog.dataset(&name)?.options.clone();
        for action in &alter.actions {
            let AlterAction::SetOptions(entries) = action else { fail!("Only the options of a schema can be altered") };
            if let Some(fixed) = entries.iter().find(|entry| FIXED.iter().any(|(name, _)| entry.name.is(name))) {
                fail!(at fixed.name.span, "The option {} can be set only when a schema is created", fixed.name);
            }
            self.set_schema_options(&mut options, entries, &[])?;
        }
        let now = self.now();
        self.catalog.dataset_mut(&name).map(|dataset| (dataset.options, dataset.modified) = (options, now))
    }

    pub(super) fn create_schema(&mut self, create: &CreateSchema) -> Result<Outcome> {
        let name = self.dataset_name(&create.name)?;
        names::check_dataset(&name).map_err(|error| error.at(create.name.span))?;
        if name.dataset == TEMPORARY_DATASET {
            fail!(at create.name.span, "The name {TEMPORARY_DATASET} is kept for temporary tables");
        }
        let mut options = Options::new();
        self.set_schema_options(&mut options, &create.options, &FIXED)?;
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

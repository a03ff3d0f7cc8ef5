//! CREATE for datasets, tables and views, and the statements that read and write files.

use super::Parser;
use crate::ast::*;
use tabquery_columns::{Error, Result, fail};

/// Objects that BigQuery has and Tabquery does not.
#[rustfmt::skip]
const UNSUPPORTED_OBJECTS: &[&str] = &[
    "MODEL", "SEARCH INDEX", "VECTOR INDEX", "ROW ACCESS POLICY", "ALL ROW ACCESS POLICIES", "EXTERNAL SCHEMA", "CAPACITY",
    "RESERVATION", "ASSIGNMENT", "CONNECTION", "DATA_POLICY", "PROPERTY GRAPH", "ORGANIZATION", "PROJECT", "BI_CAPACITY",
];

const UNSUPPORTED_CLAUSES: &[&str] =
    &["DEFAULT COLLATE", "WITH CONNECTION", "WITH PARTITION COLUMNS", "PARTITIONED BY"];

/// What the words before the kind of object say.
#[derive(Clone, Copy)]
pub(super) struct Modifiers {
    pub replace: bool,
    pub temporary: bool,
}

impl Parser<'_> {
    /// Starts after CREATE.
    pub(super) fn create(&mut self) -> Result<StatementKind> {
        let replace = self.eat("OR REPLACE");
        let temporary = self.eat("TEMP") || self.eat("TEMPORARY");
        let modifiers = Modifiers { replace, temporary };
        let start = self.here();
        if self.eat("AGGREGATE FUNCTION") {
            return self.create_routine(ObjectKind::Function, true, modifiers);
        }
        let kind = self.object_kind()?;
        if temporary && !matches!(kind, ObjectKind::Table | ObjectKind::Function | ObjectKind::TableFunction) {
            fail!(at start, "CREATE TEMP {} is not supported", self.since(start).text(self.sql).to_uppercase());
        }
        match kind {
            ObjectKind::Schema => {
                let (on_conflict, name) = self.created_name(modifiers)?;
                self.refuse_unsupported(UNSUPPORTED_CLAUSES)?;
                Ok(StatementKind::CreateSchema(Box::new(CreateSchema { name, on_conflict, options: self.options()? })))
            }
            ObjectKind::Table | ObjectKind::ExternalTable | ObjectKind::SnapshotTable => {
                self.create_table(kind, modifiers)
            }
            ObjectKind::View | ObjectKind::MaterializedView => self.create_view(kind, modifiers),
            ObjectKind::Function | ObjectKind::TableFunction | ObjectKind::Procedure => {
                self.create_routine(kind, false, modifiers)
            }
        }
    }

    pub(super) fn object_kind(&mut self) -> Result<ObjectKind> {
        self.refuse_unsupported(UNSUPPORTED_OBJECTS)?;
        if self.at("DATABASE") {
            return Err(self.syntax_error("Unexpected DATABASE; GoogleSQL calls a dataset a SCHEMA"));
        }
        if self.at_any(&["INDEX", "UNIQUE INDEX"]) {
            return Err(self.syntax_error("Unexpected INDEX; BigQuery tables use PARTITION BY and CLUSTER BY instead"));
        }
        let kinds = [
            ("SCHEMA", ObjectKind::Schema),
            ("TABLE FUNCTION", ObjectKind::TableFunction),
            ("TABLE", ObjectKind::Table),
            ("EXTERNAL TABLE", ObjectKind::ExternalTable),
            ("SNAPSHOT TABLE", ObjectKind::SnapshotTable),
            ("VIEW", ObjectKind::View),
            ("MATERIALIZED VIEW", ObjectKind::MaterializedView),
            ("FUNCTION", ObjectKind::Function),
            ("PROCEDURE", ObjectKind::Procedure),
        ];
        self.choose(&kinds).ok_or_else(|| self.expected("keyword TABLE, VIEW, SCHEMA, FUNCTION or PROCEDURE"))
    }

    pub(super) fn created_name(&mut self, modifiers: Modifiers) -> Result<(OnConflict, Path)> {
        let start = self.here();
        let on_conflict = match (modifiers.replace, self.eat("IF NOT EXISTS")) {
            (true, true) => fail!(at self.since(start), "CREATE cannot have both OR REPLACE and IF NOT EXISTS"),
            (true, false) => OnConflict::Replace,
            (false, true) => OnConflict::Skip,
            (false, false) => OnConflict::Fail,
        };
        Ok((on_conflict, self.object_name()?))
    }

    fn create_table(&mut self, kind: ObjectKind, modifiers: Modifiers) -> Result<StatementKind> {
        let (on_conflict, name) = self.created_name(modifiers)?;
        let snapshot = kind == ObjectKind::SnapshotTable;
        let mut source = TableSource::Empty;
        if snapshot || (kind == ObjectKind::Table && self.at("CLONE")) {
            self.expect("CLONE")?;
            source = TableSource::Clone { table: self.object_name()?, system_time: self.system_time()?, snapshot };
        } else if kind == ObjectKind::Table && self.eat("COPY") {
            source = TableSource::Copy(self.object_name()?);
        } else if kind == ObjectKind::Table && self.eat("LIKE") {
            source = TableSource::Like { table: self.object_name()?, query: None };
        }
        let mut definition = self.table_definition(source == TableSource::Empty)?;
        match &mut source {
            _ if kind == ObjectKind::ExternalTable => {
                source = TableSource::External(self.hive_storage(&mut definition)?)
            }
            TableSource::Like { query, .. } => *query = self.after("AS", Self::boxed_query)?,
            TableSource::Empty if self.eat("AS") => source = TableSource::Query(self.boxed_query()?),
            _ => {}
        }
        let temporary = modifiers.temporary;
        Ok(StatementKind::CreateTable(Box::new(CreateTable { name, on_conflict, temporary, definition, source })))
    }

    fn table_definition(&mut self, with_columns: bool) -> Result<TableDefinition> {
        let mut definition = TableDefinition::default();
        if with_columns && self.eat("(") {
            while !self.at(")") {
                if self.at_constraint() {
                    definition.constraints.push(self.constraint(None)?);
                } else {
                    definition.columns.push(self.column(Some(&mut definition.constraints))?);
                }
                if !self.eat(",") {
                    break;
                }
            }
            self.close_list(")")?;
        }
        self.refuse_unsupported(UNSUPPORTED_CLAUSES)?;
        (definition.partition_by, definition.cluster_by) = self.layout()?;
        self.refuse_unsupported(UNSUPPORTED_CLAUSES)?;
        definition.options = self.options()?;
        Ok(definition)
    }

    pub(super) fn at_constraint(&self) -> bool {
        self.at_any(&["PRIMARY KEY", "FOREIGN KEY"]) || (self.at("CONSTRAINT") && self.ahead(3, "KEY"))
    }

    fn layout(&mut self) -> Result<(Option<Expr>, Vec<Ident>)> {
        let partition_by = self.after("PARTITION BY", Self::expression)?;
        if self.at(",") {
            fail!(at self.here(), "Only a single PARTITION BY expression is supported");
        }
        Ok((partition_by, self.after("CLUSTER BY", |parser| parser.list(Self::ident))?.unwrap_or_default()))
    }

    fn hive_storage(&mut self, definition: &mut TableDefinition) -> Result<Option<HiveStorage>> {
        let (start, first_token) = (self.here(), self.position);
        let hive_string = |parser: &mut Self| parser.string_literal(true);
        let mut storage = HiveStorage::default();
        self.refuse_unsupported(&["ROW FORMAT SERDE"])?;
        if self.eat("ROW FORMAT DELIMITED") {
            storage.field_delimiter = self.after("FIELDS TERMINATED BY", hive_string)?;
            self.refuse_unsupported(&["ESCAPED BY", "COLLECTION ITEMS", "MAP KEYS", "NULL DEFINED AS"])?;
            if self.after("LINES TERMINATED BY", hive_string)?.is_some_and(|ending| ending != "\n") {
                return Err(Error::unsupported("a line terminator other than '\\n'").at(self.previous()));
            }
        }
        storage.stored_as = self.after("STORED AS", Self::ident)?;
        storage.location = self.after("LOCATION", hive_string)?;
        if self.eat("TBLPROPERTIES") {
            storage.properties = self.parenthesized_list(|parser| {
                let name = Ident { span: parser.here(), name: parser.string_literal(true)? };
                parser.expect("=")?;
                Ok((name, parser.string_literal(true)?))
            })?;
        }
        if self.position == first_token {
            return Ok(None);
        }
        for column in &mut definition.columns {
            if let TypeKind::Named { name, .. } = &mut column.type_name.kind
                && name.is("DOUBLE")
            {
                name.name = "FLOAT64".to_owned();
            }
        }
        storage.span = self.since(start);
        Ok(Some(storage))
    }

    fn create_view(&mut self, kind: ObjectKind, modifiers: Modifiers) -> Result<StatementKind> {
        let (on_conflict, name) = self.created_name(modifiers)?;
        let materialized = kind == ObjectKind::MaterializedView;
        let column = |parser: &mut Self| Ok((parser.ident()?, parser.options()?));
        let columns = if self.at("(") { self.parenthesized_list(column)? } else { Vec::new() };
        let (partition_by, cluster_by) = if materialized { self.layout()? } else { Default::default() };
        let options = self.options()?;
        self.expect("AS")?;
        self.refuse_unsupported(&["REPLICA OF"])?;
        let query = self.query()?;
        let view = CreateView { name, on_conflict, materialized, columns, partition_by, cluster_by, options, query };
        Ok(StatementKind::CreateView(Box::new(view)))
    }

    /// Starts after LOAD DATA.
    pub(super) fn load_data(&mut self) -> Result<StatementKind> {
        let overwrite = self.choose(&[("OVERWRITE", true), ("INTO", false)]);
        let overwrite = overwrite.ok_or_else(|| self.expected("keyword INTO or keyword OVERWRITE"))?;
        let temporary = self.eat("TEMP TABLE") || self.eat("TEMPORARY TABLE");
        let table = self.object_name()?;
        let definition = self.table_definition(true)?;
        self.refuse_unsupported(&["PARTITIONS (", "OVERWRITE PARTITIONS"])?;
        self.expect("FROM FILES")?;
        let files = self.option_list()?;
        self.refuse_unsupported(UNSUPPORTED_CLAUSES)?;
        Ok(StatementKind::LoadData(Box::new(LoadData { overwrite, temporary, table, definition, files })))
    }

    /// Starts after EXPORT DATA.
    pub(super) fn export_data(&mut self) -> Result<StatementKind> {
        self.refuse_unsupported(UNSUPPORTED_CLAUSES)?;
        self.expect("OPTIONS")?;
        let options = self.option_list()?;
        self.expect("AS")?;
        Ok(StatementKind::ExportData { options, query: self.boxed_query()? })
    }
}

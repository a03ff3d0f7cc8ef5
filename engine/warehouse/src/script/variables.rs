//! DECLARE and SET, system variables, and the expressions of a script.

use crate::names;
use crate::session::Session;
use crate::statements::rules_of;
use std::rc::Rc;
use tabquery_binder::{Constant, Relation, resolve_type};
use tabquery_columns::{Error, Field, Result, Type, Value, fail};
use tabquery_expressions::{Column, evaluate_constant};
use tabquery_functions::Zone;
use tabquery_plan::Query;
use tabquery_storage::{DatasetName, Rules};
use tabquery_syntax::ast::{Expr, Ident, Path, SetTarget, TypeName};

pub struct Variable {
    name: String,
    pub(super) constant: Constant,
    rules: Rules,
}

impl Variable {
    pub(super) fn new(name: &Ident, constant: Constant) -> Variable {
        Variable { name: name.name.clone(), constant, rules: Rules::default() }
    }
}

impl Session {
    /// An expression outside any query, converted as for storing it in `target`. A dry run takes subqueries as NULL.
    pub async fn value_of(&mut self, expr: &Expr, target: Option<&Field>) -> Result<Constant> {
        let mut input = Relation::unit();
        let bound = self.binder().bind_value(&mut input, expr, target, "an expression outside a query")?;
        let ty = bound.ty.clone();
        if bound.columns().is_empty() && !bound.calls_foreign() {
            return match evaluate_constant(&bound, &self.environment) {
                // The NULL that stands for a subquery may be what it fails on.
                Err(_) if self.is_dry_run => Ok(Constant { ty, value: Value::Null }),
                value => Ok(Constant { ty, value: value? }),
            };
        }
        let column = Column::new("", ty.clone());
        let query = Query { plan: input.plan.compute(vec![(column.clone(), bound)]), columns: vec![column] };
        let batches = Box::pin(self.execute(query)?.collect()).await?;
        Ok(Constant { ty, value: batches.first().map(|batch| batch.columns[0].value(0)).unwrap_or_default() })
    }

    /// [`Self::value_of`], billed as a statement of its own.
    pub(super) async fn evaluate(&mut self, expr: &Expr, target: Option<&Field>) -> Result<Constant> {
        self.atomically(async |session| session.value_of(expr, target).await).await
    }

    fn position_of_variable(&self, name: &str) -> Option<usize> {
        self.script.variables.iter().rposition(|variable| variable.name.eq_ignore_ascii_case(name))
    }

    pub fn variable_value(&self, name: &str) -> Option<Constant> {
        self.position_of_variable(name).map(|at| self.script.variables[at].constant.clone())
    }

    pub(super) fn check_undeclared(&self, name: &Ident) -> Result<()> {
        if self.position_of_variable(&name.name).is_some() {
            fail!(at name.span, "Variable '{name}' redeclaration");
        }
        Ok(())
    }

    fn declared(&self, name: &Ident) -> Result<usize> {
        self.position_of_variable(&name.name).ok_or_else(|| {
            let known = self.script.variables.iter().map(|variable| &variable.name);
            Error::query(format!("Undeclared variable: {name}")).suggest(&name.name, known).at(name.span)
        })
    }

    /// A variable as the target of an assignment.
    pub(super) fn field_of(&self, name: &Ident) -> Result<Field> {
        Ok(Field::new(&name.name, self.script.variables[self.declared(name)?].constant.ty.clone()))
    }

    /// `value` has the variable's type.
    pub(super) fn assign(&mut self, name: &Ident, value: Value) -> Result<()> {
        let at = self.declared(name)?;
        let Variable { name, constant, rules } = &mut self.script.variables[at];
        constant.value = rules.apply(name, &constant.ty, value)?;
        Ok(())
    }

    pub async fn declare(
        &mut self,
        names: &[Ident],
        type_name: Option<&TypeName>,
        default: Option<&Expr>,
    ) -> Result<()> {
        let label = names.first().map_or("", |name| &name.name);
        let target = type_name.map(resolve_type).transpose()?.map(|ty| Field::new(label, ty));
        let Constant { ty, value } = match (default, target) {
            (Some(default), target) => self.evaluate(default, target.as_ref()).await?,
            (None, Some(Field { ty, .. })) => Constant { ty, value: Value::Null },
            (None, None) => fail!("A variable needs a type or a DEFAULT"),
        };
        let rules = type_name.map(|type_name| rules_of(self, type_name)).transpose()?.unwrap_or_default();
        for name in names {
            self.check_undeclared(name)?;
            let variable = Variable::new(name, Constant { ty: ty.clone(), value: Value::Null });
            self.script.variables.push(Variable { rules: rules.clone(), ..variable });
            self.assign(name, value.clone())?;
        }
        Ok(())
    }

    pub(super) async fn set(&mut self, target: &SetTarget, expr: &Expr) -> Result<()> {
        match target {
            SetTarget::Variable(name) => {
                let value = self.evaluate(expr, Some(&self.field_of(name)?)).await?.value;
                self.assign(name, value)
            }
            SetTarget::Variables(names) => {
                let fields = names.iter().map(|name| self.field_of(name)).collect::<Result<Vec<_>>>()?;
                let row = self.evaluate(expr, Some(&Field::new("the variables", Type::structure(fields)))).await?.value;
                let mut each = names.iter().enumerate();
                each.try_for_each(|(at, name)| self.assign(name, row.items().get(at).cloned().unwrap_or_default()))
            }
            SetTarget::SystemVariable(path) => {
                let value = self.evaluate(expr, Some(&Field::new(format!("@@{path}"), Type::String))).await?.value;
                self.set_system_variable(path, value).map_err(|error| error.at(path.span))
            }
        }
    }

    fn set_system_variable(&mut self, path: &Path, value: Value) -> Result<()> {
        let (name, defaults) = (path.to_string().to_lowercase(), self.shared.default_dataset());
        let text = |default: &str| value.as_str().unwrap_or(default).to_string();
        let dataset = match name.as_str() {
            "dataset_id" => DatasetName { dataset: text(&defaults.dataset), ..self.default_dataset.clone() },
            "dataset_project_id" => DatasetName { project: text(&defaults.project), ..self.default_dataset.clone() },
            "time_zone" => {
                self.environment.zone = Rc::new(Zone::parse(text("UTC").as_bytes())?);
                self.time_zone = text("UTC");
                return Ok(());
            }
            "query_label" => {
                self.script.query_label = value;
                return Ok(());
            }
            // There is one location, whatever it is called.
            "location" => return Ok(()),
            _ if self.system_value(&name).is_some() => fail!("System variable @@{path} is read-only"),
            _ => fail!("System variable not found: @@{path}"),
        };
        names::check_dataset(&dataset)?;
        self.default_dataset = dataset;
        Ok(())
    }

    pub fn system_value(&self, name: &str) -> Option<Constant> {
        let text = |value: &str| (Type::String, value.into());
        let count = |value: u64| (Type::Int64, (value as i64).into());
        let children = self.script.child_jobs;
        let (ty, value) = match name {
            "project_id" => text(&self.shared.project),
            "dataset_project_id" => text(&self.default_dataset.project),
            "dataset_id" => text(&self.default_dataset.dataset),
            "time_zone" => text(&self.time_zone),
            "location" => text("US"),
            "query_label" => (Type::String, self.script.query_label.clone()),
            "row_count" => (Type::Int64, self.script.outcome.affected_rows.map(|rows| rows as i64).into()),
            "current_job_id" if self.script.is_script => text(&self.child_job_id(children)),
            "current_job_id" | "script.job_id" => text(&self.job_id),
            "last_job_id" => (Type::String, (children > 0).then(|| self.child_job_id(children - 1)).into()),
            "script.creation_time" => (Type::Timestamp, self.created.into()),
            "script.num_child_jobs" => count(children as u64),
            "script.bytes_processed" => count(self.meter.totals().0),
            "script.bytes_billed" => count(self.meter.totals().1),
            "script.slot_ms" => count((self.task.now_ms() - self.started_ms) as u64),
            _ => return self.error_variable(name.strip_prefix("error.")?),
        };
        Some(Constant { ty, value })
    }
}

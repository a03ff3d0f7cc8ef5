//! CALL and EXECUTE IMMEDIATE: statements from another text, which see none of the caller's variables.

use super::variables::Variable;
use crate::session::Session;
use crate::{names, query};
use std::mem::replace;
use std::rc::Rc;
use tabquery_binder::{Constant, parse_routine, resolve_type};
use tabquery_columns::{Error, Field, Reason, Result, Type, Value, fail};
use tabquery_expressions::evaluate_constant;
use tabquery_functions::{Argument, coercion};
use tabquery_syntax::ast::{
    Aliased, Expr, ExprKind, Ident, ParameterMode, ParameterType, Path, RoutineBody, Statement, StatementKind,
};
use tabquery_syntax::parse_script_at;

const MOST_CALLS: usize = 50;

/// What names mean in one text.
struct Scope {
    sql: Rc<str>,
    variables: Vec<Variable>,
    parameters: Vec<(Option<String>, Constant)>,
    location: Option<String>,
    is_dynamic: bool,
}

impl Session {
    fn swap_scope(&mut self, scope: Scope) -> Scope {
        Scope {
            sql: replace(&mut self.sql, scope.sql),
            variables: replace(&mut self.script.variables, scope.variables),
            parameters: replace(&mut self.parameters, scope.parameters),
            location: replace(&mut self.script.location, scope.location),
            is_dynamic: replace(&mut self.script.is_dynamic, scope.is_dynamic),
        }
    }

    /// Gives the scope's variables as they were left.
    async fn run_in(&mut self, scope: Scope, statements: &[Statement], caller: &Statement) -> Result<Vec<Variable>> {
        if self.script.calls == MOST_CALLS {
            fail!("Out of stack space: procedures can be nested {MOST_CALLS} calls deep");
        }
        let outer = self.swap_scope(scope);
        self.script.calls += 1;
        let flow = self.run_list(statements).await;
        self.script.calls -= 1;
        let inner = self.swap_scope(outer);
        // The spans of its operators would point into the other text.
        self.profile = None;
        flow.map(|_| inner.variables).map_err(|error| self.unwind(error, caller))
    }

    pub(super) async fn call(&mut self, path: &Path, arguments: &[Expr], statement: &Statement) -> Result<()> {
        if let ("BQ.REFRESH_MATERIALIZED_VIEW", [view]) = (path.to_string().to_uppercase().as_str(), arguments) {
            let view = self.evaluate(view, Some(&Field::new("the view's name", Type::String))).await?.value;
            let name = names::parse_table(view.as_str().unwrap_or_default(), &self.default_dataset)?;
            return self.atomically(async |session| session.refresh_on_request(&name).await).await;
        }
        let name = self.routine_name(path)?;
        let routines = &self.catalog.dataset(&name.dataset).map_err(|error| error.at(path.span))?.routines;
        let missing = || {
            let error = Error::new(Reason::InvalidQuery, format!("Procedure is not found: {path}"));
            error.suggest(&name.table, routines.keys()).at(path.span)
        };
        let routine = routines.get(&name.table).ok_or_else(missing)?;
        let definition = parse_routine(routine, self.depth()).map_err(|error| error.moved_to(path.span))?;
        let RoutineBody::Procedure(body) = &definition.body else { return Err(missing()) };
        // Lines and columns in a procedure count from its BEGIN.
        let sql: Rc<str> = body.span.text(&routine.definition).into();
        if arguments.len() != definition.parameters.len() {
            let (wanted, given) = (definition.parameters.len(), arguments.len());
            fail!(at path.span, "Procedure {path} expects {wanted} arguments but {given} were provided");
        }

        let (mut variables, mut outputs) = (Vec::new(), Vec::new());
        for (parameter, argument) in definition.parameters.iter().zip(arguments) {
            let field = match &parameter.parameter_type {
                ParameterType::Value(type_name) => Some(Field::new(&parameter.name.name, resolve_type(type_name)?)),
                ParameterType::AnyType => None,
                _ => fail!(at path.span, "A procedure cannot have a TABLE parameter"),
            };
            if parameter.mode != ParameterMode::In {
                match &argument.kind {
                    ExprKind::Path(path) if path.parts.len() == 1 => outputs.push((path.first(), variables.len())),
                    _ => fail!(at argument.span, "The OUT or INOUT argument {} must be a variable", parameter.name),
                }
            }
            let value = match (parameter.mode, field) {
                (ParameterMode::Out, Some(Field { ty, .. })) => Constant { ty, value: Value::Null },
                (ParameterMode::Out, None) => Constant { value: Value::Null, ..self.evaluate(argument, None).await? },
                (_, field) => self.evaluate(argument, field.as_ref()).await?,
            };
            variables.push(Variable::new(&parameter.name, value));
        }
        outputs.iter().try_for_each(|(name, _)| self.field_of(name).map(drop))?;

        let (statements, location) = (parse_script_at(&sql, self.depth())?, Some(names::dotted(&name)));
        let scope = Scope { sql, variables, parameters: Vec::new(), location, is_dynamic: false };
        let variables = self.run_in(scope, &statements, statement).await?;
        outputs.into_iter().try_for_each(|(name, at)| self.assign_converted(name, variables[at].constant.clone()))
    }

    fn assign_converted(&mut self, name: &Ident, Constant { ty, value }: Constant) -> Result<()> {
        let target = self.field_of(name)?.ty;
        if value.is_null() {
            return self.assign(name, value);
        }
        if !coercion::can_assign(&Argument::expression(ty.clone()), &target) {
            fail!(at name.span, "Value of type {ty} cannot be assigned to {name}, which has type {target}");
        }
        let converted = tabquery_expressions::Expr::literal(value, ty).cast(&target)?;
        self.assign(name, evaluate_constant(&converted, &self.environment)?)
    }

    pub(super) async fn execute_immediate(
        &mut self,
        text: &Expr,
        into: &[Ident],
        using: &[Aliased],
        statement: &Statement,
    ) -> Result<()> {
        if self.script.is_dynamic {
            fail!("EXECUTE IMMEDIATE cannot be nested in another EXECUTE IMMEDIATE");
        }
        let sql = self.evaluate(text, Some(&Field::new("the statement", Type::String))).await?.value;
        let Some(sql) = sql.as_str() else { fail!(at text.span, "EXECUTE IMMEDIATE sql string cannot be NULL") };
        let statements = query::parse(sql, self.depth()).map_err(|error| error.moved_to(text.span))?;
        let is_query = matches!(statements[..], [Statement { kind: StatementKind::Query(_), .. }]);
        if !into.is_empty() && !is_query {
            fail!(at text.span, "EXECUTE IMMEDIATE … INTO needs a single query");
        }
        let mut parameters = Vec::new();
        for Aliased { expr, alias } in using {
            let own_name = if let ExprKind::Path(path) = &expr.kind { Some(path.last()) } else { None };
            let name = alias.as_ref().or(own_name).map(|name| name.name.clone());
            parameters.push((name, self.evaluate(expr, None).await?));
        }
        let scope = Scope { sql: sql.into(), variables: Vec::new(), parameters, location: None, is_dynamic: true };
        self.run_in(scope, &statements, statement).await?;
        if into.is_empty() {
            return Ok(());
        }

        let rows = self.script.outcome.rows.clone();
        if rows.fields.len() != into.len() {
            fail!(
                "EXECUTE IMMEDIATE has {} variables after INTO, but its query has {} columns",
                into.len(),
                rows.fields.len()
            );
        }
        if rows.batches.iter().map(|batch| batch.rows).sum::<usize>() > 1 {
            fail!("EXECUTE IMMEDIATE … INTO needs at most one row, but its query gave more");
        }
        for (at, (name, field)) in into.iter().zip(rows.fields).enumerate() {
            let value = rows.batches.first().map(|batch| batch.columns[at].value(0)).unwrap_or_default();
            self.assign_converted(name, Constant { ty: field.ty, value })?;
        }
        Ok(())
    }

    /// Whether `?` may stand for a parameter that also has a name, as those after USING may.
    pub fn is_dynamic(&self) -> bool {
        self.script.is_dynamic
    }
}

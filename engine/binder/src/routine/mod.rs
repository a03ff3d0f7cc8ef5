//! User-defined functions. A SQL body is bound anew for each call and inlined.

mod table;

use crate::Binder;
use crate::binder::Text;
use crate::deferred::interchangeable;
use crate::expr::Locals;
use crate::scope::{Item, Names, Relation};
use crate::types::plain_type;
use table::table_schema;
use tabquery_columns::{Error, Field, Result, Span, Type, fail};
use tabquery_expressions::{Column, Expr, ExprKind};
use tabquery_plan::Plan;
use tabquery_storage::{DatasetName, Routine};
use tabquery_syntax::ast::{self, CreateRoutine, ParameterMode, ParameterType, RoutineBody};

/// The types of a JavaScript function.
#[derive(Clone, Debug)]
pub struct Signature {
    pub parameters: Vec<Field>,
    pub result: Type,
}

/// A routine that a call has named.
pub(crate) struct Callee {
    pub definition: Box<CreateRoutine>,
    /// Such as "function shop.tax".
    title: String,
    home: Option<DatasetName>,
}

fn title(dataset: Option<&DatasetName>, definition: &CreateRoutine) -> String {
    let name = definition.name.last();
    dataset.map_or_else(|| format!("function {name}"), |dataset| format!("function {dataset}.{name}"))
}

impl Binder<'_> {
    pub(crate) fn callee(&mut self, name: &ast::Path) -> Result<Option<Callee>> {
        let Some(routine) = self.context.routine(name, self.text.home.as_ref()) else { return Ok(None) };
        // Parsing even the shortest one costs as much as a few hundred bytes of a query.
        self.budget.spend(routine.definition.len().max(200))?;
        let definition = parse_routine(&routine, self.budget.depth()).map_err(|error| error.moved_to(name.span))?;
        let home = (!definition.temporary).then(|| routine.name.dataset.clone());
        Ok(Some(Callee { title: title(home.as_ref(), &definition), definition, home }))
    }

    /// Checks a function or table function that is being created in `home`, or a temporary one. Gives the type of a
    /// function's result where that is known: a body with an ANY TYPE parameter is only checked when it is called.
    pub fn check_routine(&mut self, definition: &CreateRoutine, home: Option<&DatasetName>) -> Result<Option<Type>> {
        let callee =
            Callee { definition: Box::new(definition.clone()), title: title(home, definition), home: home.cloned() };
        let mut text = Text { home: callee.home.clone(), arguments_unknown: true, ..Text::default() };
        let mut templated = false;
        for (index, parameter) in definition.parameters.iter().enumerate() {
            let name = &parameter.name;
            if definition.parameters[..index].iter().any(|earlier| earlier.name.is(&name.name)) {
                fail!(at name.span, "Duplicate argument name {name}");
            }
            match (&parameter.parameter_type, &definition.body) {
                (ParameterType::Value(ty), _) => {
                    text.arguments.columns.push(Item::of(&Column::new(&name.name, plain_type(ty)?)))
                }
                (ParameterType::Table(columns), RoutineBody::Query(_)) => {
                    let columns =
                        table_schema(columns)?.into_iter().map(|field| Item::of(&Column::new(&field.name, field.ty)));
                    let input = Relation::new(Plan::unit(), Names::of_columns(columns.collect()));
                    text.ctes.push(self.define_table(name, input).0);
                }
                (ParameterType::AnyType, RoutineBody::JavaScript(_)) => {
                    fail!(at name.span, "Non-SQL functions do not support templated arguments")
                }
                (ParameterType::AnyType, _) | (ParameterType::AnyTable, RoutineBody::Query(_)) => templated = true,
                _ => fail!(at name.span, "Only a table function can have a TABLE argument"),
            }
        }
        match &definition.body {
            RoutineBody::Procedure(_) => Ok(None),
            RoutineBody::Query(_) if templated => Ok(None),
            RoutineBody::Query(query) => {
                self.in_text(callee.title.clone(), text, |binder| binder.table_body(&callee, query)).map(|_| None)
            }
            RoutineBody::Expression(body) | RoutineBody::Aggregate(body) if !templated => {
                let arguments = text.arguments.star();
                let bound = self.in_text(callee.title.clone(), text, |binder| binder.function_body(&callee, body))?;
                let is_loose = |(parameter, argument): &(&ast::Parameter, Expr)| {
                    parameter.mode != ParameterMode::NotAggregate && bound.any(&mut |part| part == argument)
                };
                if let RoutineBody::Aggregate(_) = definition.body
                    && let Some((loose, _)) = definition.parameters.iter().zip(arguments).find(is_loose)
                {
                    fail!(at body.span, "Function argument {} cannot be referenced outside aggregate function calls unless marked as NOT AGGREGATE", loose.name);
                }
                Ok(Some(bound.ty))
            }
            _ => declared_result(definition),
        }
    }

    pub(crate) fn call_routine(&mut self, callee: &Callee, call: &ast::Call, span: Span) -> Result<Expr> {
        let definition = &callee.definition;
        if call.safe {
            fail!(at span, "SAFE with function {} is not supported", call.name);
        }
        let named = call.named_arguments.iter().map(|(name, value)| (Some(name), value));
        let written: Vec<_> = call.arguments.iter().map(|value| (None, value)).chain(named).collect();
        let mut arguments = Vec::new();
        for (parameter, value) in definition.parameters.iter().zip(match_arguments(callee, &written, span)?) {
            arguments.push(self.scalar_argument(callee, parameter, value)?);
        }
        match &definition.body {
            RoutineBody::Expression(body) => self.inline(callee, body, arguments, span),
            RoutineBody::Aggregate(body) => {
                arguments
                    .iter()
                    .try_for_each(|argument| self.level.require_row_wise(argument, "an aggregate's argument"))?;
                self.inline(callee, body, arguments, span)
            }
            RoutineBody::JavaScript(code) => {
                let parameters = definition.parameters.iter().zip(&arguments);
                let parameters =
                    parameters.map(|(each, value)| Field::new(&each.name.name, value.ty.clone())).collect();
                let result = declared_result(definition)?.ok_or_else(|| Error::internal("a UDF has no result type"))?;
                let signature = Signature { parameters, result };
                let function = match self.javascript.get(&callee.title) {
                    Some(function) => function.clone(),
                    None => self.context.javascript(definition, code, &signature)?,
                };
                self.javascript.insert(callee.title.clone(), function.clone());
                Ok(Expr::new(ExprKind::Foreign(function), arguments, signature.result))
            }
            RoutineBody::Query(_) => fail!(at span, "Table-valued function is not expected here: {}", call.name),
            RoutineBody::Procedure(_) => fail!(at span, "{} is a procedure; run it with CALL", call.name),
        }
    }

    fn scalar_argument(&mut self, callee: &Callee, parameter: &ast::Parameter, value: &ast::Expr) -> Result<Expr> {
        let operand = self.operand(value)?;
        if parameter.mode == ParameterMode::NotAggregate && !operand.expr.is_constant() && !self.text.arguments_unknown
        {
            fail!(at value.span, "Argument {} to {} is NOT AGGREGATE, and so must be a constant", parameter.name, callee.title);
        }
        let ParameterType::Value(ty) = &parameter.parameter_type else { return Ok(operand.expr) };
        let ty = plain_type(ty).map_err(|error| error.moved_to(value.span))?;
        if !operand.coerces_to(&ty) {
            let (title, name) = (&callee.title, &parameter.name);
            fail!(at value.span, "No matching signature for {title}\n  Argument {name}: Unable to coerce type {} to expected type {ty}", operand.ty());
        }
        self.coerce(operand, &ty)
    }

    fn inline(&mut self, callee: &Callee, body: &ast::Expr, arguments: Vec<Expr>, span: Span) -> Result<Expr> {
        let is_same = |(title, known, _): &&(String, Vec<Expr>, Expr)| {
            *title == callee.title && interchangeable(&Vec::from_iter(known), &Vec::from_iter(&arguments))
        };
        if let Some((.., result)) = self.level.inlined.iter().find(is_same) {
            self.budget.spend(result.size())?;
            return Ok(result.clone());
        }
        let mut locals = Locals::new();
        let named = callee.definition.parameters.iter().zip(arguments.clone());
        let items = named.map(|(parameter, value)| locals.add(&parameter.name.name, value)).collect();
        let text = Text { arguments: Names::of_columns(items), home: callee.home.clone(), ..Text::default() };
        let cost = arguments.len();
        let result = self.expand(callee.title.clone(), text, span, |binder| {
            binder.deeper(cost, |binder| binder.function_body(callee, body))
        })?;
        let (mut deferred_any, mut volatile) = (false, false);
        for deferred in locals.deferred_since(&mut self.level) {
            deferred.plan.visit_mut(&mut |plan| plan.span = Some(span));
            (deferred_any, volatile) = (true, volatile || deferred.plan.is_volatile());
        }
        let result = locals.close(result, &mut self.level, span);
        if deferred_any && !volatile && !result.is_volatile() {
            self.level.inlined.push((callee.title.clone(), arguments, result.clone()));
        }
        Ok(result)
    }

    fn function_body(&mut self, callee: &Callee, body: &ast::Expr) -> Result<Expr> {
        let start = Locals::new();
        let operand = self.operand(body)?;
        let is_aggregate = matches!(callee.definition.body, RoutineBody::Aggregate(_));
        // The arguments may be aggregates or windows of the caller's, so only what the body has added counts.
        for deferred in start.deferred_since(&mut self.level) {
            if deferred.is_window() || (deferred.is_aggregate() && !is_aggregate) {
                let kind = if deferred.is_window() { "Analytic" } else { "Aggregate" };
                fail!(at deferred.plan.span, "{kind} function {} not allowed in SQL function body", deferred.output.name.to_uppercase());
            }
        }
        match declared_result(&callee.definition)? {
            None => Ok(operand.expr),
            Some(ty) if operand.coerces_to(&ty) => self.coerce(operand, &ty),
            Some(ty) => {
                fail!(at body.span, "Function declared to return {ty} but the function body produces incompatible type {}", operand.ty())
            }
        }
    }
}

pub fn parse_routine(routine: &Routine, depth: usize) -> Result<Box<CreateRoutine>> {
    match tabquery_syntax::parse_script_at(&routine.definition, depth)?.pop().map(|last| last.kind) {
        Some(ast::StatementKind::CreateRoutine(definition)) => Ok(definition),
        _ => Err(Error::invalid(format!("The stored definition of {} is not a routine", routine.name))),
    }
}

fn declared_result(definition: &CreateRoutine) -> Result<Option<Type>> {
    match &definition.returns {
        None => Ok(None),
        Some(ParameterType::Value(ty)) => plain_type(ty).map(Some),
        Some(_) => fail!(at definition.name.span, "A function must return one value of a stated type"),
    }
}

/// The value for each parameter, in the order declared.
fn match_arguments<'a>(
    callee: &Callee,
    written: &[(Option<&ast::Ident>, &'a ast::Expr)],
    span: Span,
) -> Result<Vec<&'a ast::Expr>> {
    let (title, parameters) = (&callee.title, &callee.definition.parameters);
    if written.len() != parameters.len() {
        fail!(at span, "No matching signature for {title}\n  It takes {} argument(s), found {}", parameters.len(), written.len());
    }
    let value = |(index, parameter): (usize, &ast::Parameter)| {
        let named = || written.iter().find(|(name, _)| name.is_some_and(|name| name.is(&parameter.name.name)));
        match Some(&written[index]).filter(|(name, _)| name.is_none()).or_else(named) {
            Some((_, value)) => Ok(*value),
            None => fail!(at span, "No matching signature for {title}\n  Argument {} is missing", parameter.name),
        }
    };
    parameters.iter().enumerate().map(value).collect()
}

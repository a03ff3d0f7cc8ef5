//! Table functions: their table arguments become CTEs around the inlined body.

use super::{Callee, match_arguments};
use crate::Binder;
use crate::binder::Text;
use crate::expr::is_repeatable;
use crate::items::Items;
use crate::scope::{Item, Names, Relation};
use crate::types::plain_type;
use std::rc::Rc;
use tabquery_columns::{Field, Result, Span, fail};
use tabquery_plan::{ApplyKind, Node, Plan};
use tabquery_syntax::ast::{self, ParameterType, RoutineBody};

impl Binder<'_> {
    /// `piped` is the table before `|> CALL`, which is the first table argument.
    pub(crate) fn call_table_function(
        &mut self,
        call: &ast::TableCall,
        mut piped: Option<Relation>,
    ) -> Result<Relation> {
        let Some(callee) = self.callee(&call.name)? else { return self.built_in_table_function(call, piped) };
        let RoutineBody::Query(body) = &callee.definition.body else {
            fail!(at call.name.span, "Table-valued function not found: {}; the routine of that name returns no table", call.name)
        };
        let parameters = &callee.definition.parameters;
        let is_table =
            |each: &ast::Parameter| matches!(each.parameter_type, ParameterType::Table(_) | ParameterType::AnyTable);
        let mut written: Vec<_> = call.arguments.iter().map(|each| (each.name.as_ref(), &each.value)).collect();
        let stand_in = ast::Expr { kind: ast::ExprKind::Default, span: call.span };
        if piped.is_some() {
            let Some(first) = parameters.iter().position(is_table) else {
                fail!(at call.span, "A table function in pipe CALL must have a table argument")
            };
            let positional = written.iter().take_while(|(name, _)| name.is_none()).count();
            written.insert(first.min(positional), ((first > positional).then(|| &parameters[first].name), &stand_in));
        }
        let mut text = Text { home: callee.home.clone(), ..Text::default() };
        let (mut definitions, mut once) = (Vec::new(), Vec::new());
        for (parameter, value) in parameters.iter().zip(match_arguments(&callee, &written, call.span)?) {
            let name = &parameter.name;
            if is_table(parameter) {
                let input = piped.take().map_or_else(|| self.table_argument(value), Ok)?;
                let input = self.conform_argument(input, parameter, value.span)?;
                let (cte, definition) = self.define_table(name, input);
                text.ctes.push(cte);
                definitions.push(definition);
            } else {
                let mut value = self.scalar_argument(&callee, parameter, value)?;
                self.level.require_row_wise(&value, "table function arguments")?;
                if !is_repeatable(&value) || !self.level.needed([&value]).is_empty() {
                    value = self.level.defer_value(&name.name, value, call.span);
                    once.push(value.clone());
                }
                text.arguments.columns.push(Item::new(&name.name, value));
            }
        }
        let mut result =
            self.expand(callee.title.clone(), text, call.span, |binder| binder.table_body(&callee, body))?;
        result.plan.visit_mut(&mut |plan| plan.span = Some(call.span));
        if !once.is_empty() {
            let lateral = Node::Apply(ApplyKind::Lateral { outer: false, condition: Vec::new() });
            result.plan = Plan::new(lateral, vec![self.attach(Plan::unit(), &once)?, result.plan]);
        }
        result.plan = self.wrap_in_definitions(result.plan, definitions)?;
        Ok(result)
    }

    pub(crate) fn table_argument(&mut self, value: &ast::Expr) -> Result<Relation> {
        match &value.kind {
            ast::ExprKind::Subquery { kind: ast::SubqueryKind::Scalar, query } => self.query(query),
            _ => fail!(at value.span, "This argument must be a table: write TABLE name or a query in parentheses"),
        }
    }

    /// Keeps the columns that a `TABLE<…>` parameter declares.
    fn conform_argument(&mut self, input: Relation, parameter: &ast::Parameter, span: Span) -> Result<Relation> {
        let ParameterType::Table(columns) = &parameter.parameter_type else { return Ok(input) };
        self.conform(input, columns, &format!("the table passed as {}", parameter.name))
            .map_err(|error| error.moved_to(span))
    }

    fn conform(&mut self, input: Relation, declared: &[ast::Field], subject: &str) -> Result<Relation> {
        let available = Items::from(Vec::from_iter(input.names.visible().cloned()));
        let mut items = Vec::new();
        for (Field { name, ty }, field) in table_schema(declared)?.into_iter().zip(declared) {
            let Some(at) = available.position_of(&ast::Ident { name: name.clone(), span: field.span })? else {
                fail!(at field.span, "Required column \"{name}\" not found in {subject}")
            };
            let operand = available[at].operand(field.span);
            if !operand.coerces_to(&ty) {
                fail!(at field.span, "Column {name} of {subject} has type {}, but {ty} is declared", operand.ty());
            }
            items.push(Item::new(&name, self.coerce(operand, &ty)?));
        }
        let query = crate::scope::materialize(input.plan, &items);
        Ok(Relation::new(query.plan, Names::of_columns(query.columns.iter().map(Item::of).collect())))
    }

    pub(super) fn table_body(&mut self, callee: &Callee, body: &ast::Query) -> Result<Relation> {
        let result = self.query(body)?;
        match &callee.definition.returns {
            None => {
                let outputs = result.names.outputs();
                if result.names.value.is_none() && outputs.iter().any(|item| item.name.is_empty()) {
                    fail!(at body.span, "Table-valued function SQL body without a RETURNS TABLE clause is missing one or more explicit output column names");
                }
                Ok(Relation { names: Rc::new(Names::of_outputs(outputs, result.names.value.is_some())), ..result })
            }
            Some(ParameterType::Table(columns)) => self.conform(result, columns, "the function's result"),
            Some(_) => fail!(at callee.definition.name.span, "A table function must return TABLE<name type, …>"),
        }
    }
}

pub(super) fn table_schema(columns: &[ast::Field]) -> Result<Vec<Field>> {
    let field = |column: &ast::Field| match &column.name {
        Some(name) => Ok(Field::new(&name.name, plain_type(&column.type_name)?)),
        None => fail!(at column.span, "A column of TABLE<…> needs a name"),
    };
    columns.iter().map(field).collect()
}

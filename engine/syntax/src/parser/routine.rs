//! CREATE for functions, table functions and procedures.

use super::Parser;
use super::create::Modifiers;
use crate::ast::*;
use tabquery_columns::{Error, Result, fail};

impl Parser<'_> {
    pub(super) fn create_routine(
        &mut self,
        kind: ObjectKind,
        aggregate: bool,
        modifiers: Modifiers,
    ) -> Result<StatementKind> {
        let (on_conflict, name) = self.created_name(modifiers)?;
        self.expect("(")?;
        let procedure = kind == ObjectKind::Procedure;
        let parameters = self.list_until(")", if procedure { Self::procedure_parameter } else { Self::parameter })?;
        let returns = if procedure { None } else { self.after("RETURNS", Self::parameter_type)? };
        let deterministic = self.choose(&[("DETERMINISTIC", true), ("NOT DETERMINISTIC", false)]);
        self.refuse_unsupported(&["REMOTE WITH CONNECTION", "WITH CONNECTION", "EXTERNAL SECURITY"])?;
        let language = self.after("LANGUAGE", Self::ident)?.filter(|language| !language.is("SQL"));
        if let Some(language) = &language
            && (!language.is("js") || kind != ObjectKind::Function || aggregate)
        {
            return Err(Error::unsupported(format!("LANGUAGE {language} for this kind of routine")).at(language.span));
        }
        let mut options = self.options()?;
        if !procedure {
            self.expect("AS")?;
        }
        let body = match kind {
            ObjectKind::Procedure => RoutineBody::Procedure(self.procedure_body()?),
            ObjectKind::TableFunction => RoutineBody::Query(self.boxed_query()?),
            _ if language.is_some() && returns.is_none() => {
                fail!(at name.span, "Non-SQL functions must specify a return type")
            }
            _ if language.is_some() => RoutineBody::JavaScript(self.string()?),
            _ if aggregate => RoutineBody::Aggregate(self.function_body()?),
            _ => RoutineBody::Expression(self.function_body()?),
        };
        if !procedure && options.is_empty() {
            options = self.options()?;
        }
        let temporary = modifiers.temporary;
        let routine = CreateRoutine { name, on_conflict, temporary, parameters, returns, deterministic, options, body };
        Ok(StatementKind::CreateRoutine(Box::new(routine)))
    }

    fn function_body(&mut self) -> Result<Expr> {
        if self.at("( SELECT") {
            return Err(self.syntax_error(
                "The body of each CREATE FUNCTION statement is an expression, not a query; to use a query as an \
                 expression, the query must be wrapped with additional parentheses to make it a scalar subquery expression",
            ));
        }
        self.parenthesized(Self::expression)
    }

    fn parameter(&mut self) -> Result<Parameter> {
        let (name, parameter_type) = (self.ident()?, self.parameter_type()?);
        let mode = if self.eat("NOT AGGREGATE") { ParameterMode::NotAggregate } else { ParameterMode::In };
        Ok(Parameter { name, parameter_type, mode })
    }

    fn procedure_parameter(&mut self) -> Result<Parameter> {
        // In `out INT64`, the first word is the name.
        let has_mode = self.ident_ahead(1) && !["(", ")", ","].iter().any(|next| self.ahead(2, next));
        let modes = [("IN", ParameterMode::In), ("OUT", ParameterMode::Out), ("INOUT", ParameterMode::InOut)];
        let mode = if has_mode { self.choose(&modes) } else { None };
        Ok(Parameter {
            name: self.ident()?,
            parameter_type: self.parameter_type()?,
            mode: mode.unwrap_or(ParameterMode::In),
        })
    }

    fn parameter_type(&mut self) -> Result<ParameterType> {
        Ok(if self.eat("ANY TYPE") {
            ParameterType::AnyType
        } else if self.eat("ANY TABLE") {
            ParameterType::AnyTable
        } else if self.eat("TABLE <") {
            ParameterType::Table(self.list_until(">", Self::struct_field)?)
        } else {
            ParameterType::Value(self.type_name()?)
        })
    }
}

//! Statement lists and the procedural language.

use super::Parser;
use crate::ast::*;
use crate::tokens::Kind;
use tabquery_columns::{Error, Result, fail};

type Rule<P> = fn(&mut P) -> Result<StatementKind>;

/// A construct around the statement being parsed, which BREAK, CONTINUE or RAISE may refer to.
pub(super) enum Enclosing {
    Loop(Option<Ident>),
    Block(Option<Ident>),
    Handler,
}

impl Parser<'_> {
    pub(crate) fn script(&mut self) -> Result<Vec<Statement>> {
        if self.sql.trim_start().get(..10).is_some_and(|start| start.eq_ignore_ascii_case("#legacySQL")) {
            fail!("Syntax error: #legacySQL asks for legacy SQL; remove that line and write GoogleSQL");
        }
        self.statements(&[])
    }

    pub(super) fn at_statement_end(&self) -> bool {
        self.at(";") || self.peek().kind == Kind::End
    }

    /// Statements up to one of `enders` or the end of the text.
    fn statements(&mut self, enders: &[&str]) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        while self.peek().kind != Kind::End && !self.at_any(enders) {
            statements.push(self.statement()?);
            if !self.at_statement_end() {
                return Err(self.expected(if enders.is_empty() { "end of input" } else { "\";\"" }));
            }
            self.advance();
        }
        Ok(statements)
    }

    fn statements_within(&mut self, construct: Enclosing, enders: &[&str]) -> Result<Vec<Statement>> {
        self.enclosing.push(construct);
        let statements = self.statements(enders);
        self.enclosing.pop();
        statements
    }

    fn statement(&mut self) -> Result<Statement> {
        let start = self.here();
        let kind = self.nested(Self::statement_kind)?;
        Ok(Statement { kind, span: self.since(start) })
    }

    /// A procedure cannot leave a loop that its definition stands in.
    pub(super) fn procedure_body(&mut self) -> Result<Statement> {
        let start = self.here();
        self.expect("BEGIN")?;
        let outside = std::mem::take(&mut self.enclosing);
        let kind = self.block(None)?;
        self.enclosing = outside;
        Ok(Statement { kind, span: self.since(start) })
    }

    fn statement_kind(&mut self) -> Result<StatementKind> {
        if self.at_any(&["SELECT", "WITH", "FROM", "("]) {
            return Ok(StatementKind::Query(self.boxed_query()?));
        }
        if self.at_ident() && self.ahead(1, ":") {
            return self.labelled();
        }
        self.refuse_unsupported(&["GRANT", "REVOKE", "UNDROP", "EXPORT MODEL", "EXPORT TABLE METADATA", "GRAPH"])?;
        let rules: [(&str, Rule<Self>); 26] = [
            ("INSERT", Self::insert),
            ("UPDATE", Self::update),
            ("DELETE", Self::delete),
            ("MERGE", Self::merge),
            ("TRUNCATE", |parser| {
                parser.expect("TABLE").and_then(|()| parser.object_name()).map(StatementKind::Truncate)
            }),
            ("CREATE", Self::create),
            ("ALTER", Self::alter),
            ("DROP", Self::drop_object),
            ("LOAD DATA", Self::load_data),
            ("EXPORT DATA", Self::export_data),
            ("BEGIN", Self::begin),
            ("COMMIT", |parser| Ok(parser.transaction(StatementKind::Commit))),
            ("ROLLBACK", |parser| Ok(parser.transaction(StatementKind::Rollback))),
            ("DECLARE", Self::declare),
            ("SET", Self::set),
            ("IF", Self::if_statement),
            ("CASE", Self::case_statement),
            ("BREAK", |parser| parser.jump(false).map(StatementKind::Break)),
            ("LEAVE", |parser| parser.jump(false).map(StatementKind::Break)),
            ("CONTINUE", |parser| parser.jump(true).map(StatementKind::Continue)),
            ("ITERATE", |parser| parser.jump(true).map(StatementKind::Continue)),
            ("RETURN", |_| Ok(StatementKind::Return)),
            ("RAISE", Self::raise),
            ("ASSERT", Self::assert),
            ("CALL", Self::call_procedure),
            ("EXECUTE IMMEDIATE", Self::execute_immediate),
        ];
        match self.choose(&rules) {
            Some(rule) => rule(self),
            None => self.loop_statement(None),
        }
    }

    fn transaction(&mut self, kind: StatementKind) -> StatementKind {
        self.eat("TRANSACTION");
        kind
    }

    fn begin(&mut self) -> Result<StatementKind> {
        if self.eat("TRANSACTION") || self.at_statement_end() {
            Ok(StatementKind::BeginTransaction)
        } else {
            self.block(None)
        }
    }

    fn labelled(&mut self) -> Result<StatementKind> {
        let label = self.ident()?;
        self.advance();
        if self.labelled_construct(&label).is_some() {
            fail!(at label.span, "Label {label} is already in use");
        }
        let own = Some(label.clone());
        let kind = if self.eat("BEGIN") { self.block(own)? } else { self.loop_statement(own)? };
        if self.at_ident() && !self.ident()?.is(&label.name) {
            fail!(at self.previous(), "Mismatched end label; expected {label}");
        }
        Ok(kind)
    }

    fn labelled_construct(&self, label: &Ident) -> Option<&Enclosing> {
        self.enclosing.iter().find(
            |construct| matches!(construct, Enclosing::Loop(Some(own)) | Enclosing::Block(Some(own)) if own.is(&label.name)),
        )
    }

    fn block(&mut self, label: Option<Ident>) -> Result<StatementKind> {
        self.enclosing.push(Enclosing::Block(label.clone()));
        let body = self.statements(&["END", "EXCEPTION"])?;
        let mut handler = None;
        if self.eat("EXCEPTION") {
            self.expect("WHEN ERROR THEN")?;
            handler = Some(self.statements_within(Enclosing::Handler, &["END"])?);
        }
        self.enclosing.pop();
        self.expect("END")?;
        Ok(StatementKind::Block { label, body, handler })
    }

    fn loop_statement(&mut self, label: Option<Ident>) -> Result<StatementKind> {
        let keyword = self.text().to_uppercase();
        let mut kind = if self.eat("LOOP") || self.eat("REPEAT") {
            LoopKind::Forever
        } else if self.eat("WHILE") {
            LoopKind::While(self.expression()?)
        } else if self.eat("FOR") {
            let variable = self.ident()?;
            self.expect("IN")?;
            LoopKind::For { variable, query: self.subquery()? }
        } else {
            return Err(self.unknown_statement());
        };
        if kind != LoopKind::Forever {
            self.expect("DO")?;
        }
        let body = self.statements_within(Enclosing::Loop(label.clone()), &["END", "UNTIL"])?;
        if keyword == "REPEAT" {
            self.expect("UNTIL")?;
            kind = LoopKind::Until(self.expression()?);
        }
        self.expect("END")?;
        self.expect(&keyword)?;
        Ok(StatementKind::Loop { label, kind: Box::new(kind), body })
    }

    fn unknown_statement(&self) -> Error {
        let error = self.unexpected();
        if self.at_any(&["SHOW", "DESCRIBE", "DESC"]) {
            let message = format!(
                "{error}; GoogleSQL lists tables and columns in dataset.INFORMATION_SCHEMA.TABLES and .COLUMNS"
            );
            return error.with_message(message);
        }
        error.suggest(self.text(), ["SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "DECLARE"])
    }

    /// The label of BREAK or CONTINUE.
    fn jump(&mut self, continues: bool) -> Result<Option<Ident>> {
        let keyword = self.previous();
        let name = keyword.text(self.sql).to_uppercase();
        if !self.at_ident() {
            if !self.enclosing.iter().any(|construct| matches!(construct, Enclosing::Loop(_))) {
                fail!(at keyword, "{name} without label is only allowed inside of a loop body");
            }
            return Ok(None);
        }
        let label = self.ident()?;
        match self.labelled_construct(&label) {
            None => fail!(at label.span, "Unknown label {label}"),
            Some(Enclosing::Block(_)) if continues => fail!(at label.span, "{name} with label must refer to a loop"),
            Some(_) => Ok(Some(label)),
        }
    }

    fn branch(&mut self) -> Result<(Expr, Vec<Statement>)> {
        let condition = self.expression()?;
        self.expect("THEN")?;
        Ok((condition, self.statements(&["ELSEIF", "WHEN", "ELSE", "END"])?))
    }

    fn branches(&mut self, operand: Option<Box<Expr>>, separator: &str, ending: &str) -> Result<StatementKind> {
        let mut branches = vec![self.branch()?];
        while self.eat(separator) {
            branches.push(self.branch()?);
        }
        let otherwise = if self.eat("ELSE") { self.statements(&["END"])? } else { Vec::new() };
        self.expect(ending)?;
        Ok(StatementKind::If { operand, branches, otherwise })
    }

    fn if_statement(&mut self) -> Result<StatementKind> {
        self.branches(None, "ELSEIF", "END IF")
    }

    fn case_statement(&mut self) -> Result<StatementKind> {
        let operand = if self.at("WHEN") { None } else { Some(self.boxed_expression()?) };
        self.expect("WHEN")?;
        self.branches(operand, "WHEN", "END CASE")
    }

    fn declare(&mut self) -> Result<StatementKind> {
        let names = self.list(Self::ident)?;
        let type_name = if self.at("DEFAULT") { None } else { Some(Box::new(self.type_name()?)) };
        Ok(StatementKind::Declare { names, type_name, default: self.after("DEFAULT", Self::boxed_expression)? })
    }

    fn set(&mut self) -> Result<StatementKind> {
        let target = if self.eat("@@") {
            SetTarget::SystemVariable(self.system_variable()?)
        } else if self.at("(") {
            SetTarget::Variables(self.column_list()?)
        } else {
            SetTarget::Variable(self.ident()?)
        };
        self.expect("=")?;
        Ok(StatementKind::Set { target, value: self.boxed_expression()? })
    }

    fn raise(&mut self) -> Result<StatementKind> {
        if self.at_statement_end() {
            if !self.enclosing.iter().any(|construct| matches!(construct, Enclosing::Handler)) {
                fail!(at self.previous(), "Cannot re-raise an existing exception outside of an exception handler");
            }
            return Ok(StatementKind::Raise { message: None });
        }
        self.expect("USING MESSAGE =")?;
        Ok(StatementKind::Raise { message: Some(self.boxed_expression()?) })
    }

    fn assert(&mut self) -> Result<StatementKind> {
        Ok(StatementKind::Assert { condition: self.boxed_expression()?, description: self.after("AS", Self::string)? })
    }

    fn call_procedure(&mut self) -> Result<StatementKind> {
        let procedure = self.object_name()?;
        self.expect("(")?;
        Ok(StatementKind::Call { procedure, arguments: self.list_until(")", Self::expression)? })
    }

    fn execute_immediate(&mut self) -> Result<StatementKind> {
        let sql = self.boxed_expression()?;
        let into = self.after("INTO", |parser| parser.list(Self::ident))?.unwrap_or_default();
        let using = self.after("USING", |parser| parser.list(Self::aliased))?.unwrap_or_default();
        Ok(StatementKind::ExecuteImmediate { sql, into, using })
    }
}

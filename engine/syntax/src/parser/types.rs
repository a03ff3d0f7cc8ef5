//! Type names, column definitions and option lists.

use super::Parser;
use crate::ast::{Constraint, Field, Ident, OptionEntry, TypeKind, TypeName};
use tabquery_columns::Result;

impl Parser<'_> {
    pub(crate) fn type_name(&mut self) -> Result<TypeName> {
        self.nested(|parser| parser.type_with(Self::type_name, Self::struct_field))
    }

    /// A type whose nested fields may have a column's attributes.
    pub(super) fn column_type(&mut self) -> Result<TypeName> {
        self.nested(|parser| parser.type_with(Self::column_element, Self::nested_column))
    }

    fn type_with(
        &mut self,
        element: fn(&mut Self) -> Result<TypeName>,
        field: fn(&mut Self) -> Result<Field>,
    ) -> Result<TypeName> {
        let start = self.here();
        let kind = if self.eat("ARRAY") {
            TypeKind::Array(self.element_type(element)?)
        } else if self.eat("RANGE") {
            TypeKind::Range(self.element_type(Self::type_name)?)
        } else if self.eat("STRUCT <>") {
            TypeKind::Struct(Vec::new())
        } else if self.eat("STRUCT") {
            self.expect("<")?;
            TypeKind::Struct(self.list_until(">", field)?)
        } else {
            let name = if self.at("INTERVAL") { self.any_word()? } else { self.ident()? };
            let parameters = if self.at("(") { self.parenthesized_list(Self::type_parameter)? } else { Vec::new() };
            TypeKind::Named { name, parameters }
        };
        self.refuse_unsupported(&["COLLATE"])?;
        Ok(TypeName { kind, span: self.since(start) })
    }

    fn element_type(&mut self, element: fn(&mut Self) -> Result<TypeName>) -> Result<Box<TypeName>> {
        self.expect("<")?;
        let element = element(self)?;
        self.expect(">")?;
        Ok(Box::new(element))
    }

    fn type_parameter(&mut self) -> Result<u64> {
        let parameter = self.text().parse().map_err(|_| self.expected("integer literal"))?;
        self.advance();
        Ok(parameter)
    }

    fn at_field_name(&self) -> bool {
        self.ident_ahead(1) || ["ARRAY", "STRUCT", "RANGE", "INTERVAL"].iter().any(|word| self.ahead(1, word))
    }

    pub(super) fn struct_field(&mut self) -> Result<Field> {
        let start = self.here();
        let name = if self.at_field_name() { Some(self.ident()?) } else { None };
        let type_name = self.type_name()?;
        Ok(Field { name, type_name, not_null: false, default: None, options: Vec::new(), span: self.since(start) })
    }

    /// A stored array never holds NULL, so `NOT NULL` on its element adds nothing.
    fn column_element(&mut self) -> Result<TypeName> {
        let element = self.column_type()?;
        self.eat("NOT NULL");
        Ok(element)
    }

    fn nested_column(&mut self) -> Result<Field> {
        if self.at_field_name() { self.column(None) } else { self.struct_field() }
    }

    /// A column definition. A key written on it is added to `constraints`, where keys are allowed.
    pub(super) fn column(&mut self, mut constraints: Option<&mut Vec<Constraint>>) -> Result<Field> {
        let name = self.ident()?;
        let (span, type_name) = (name.span, self.column_type()?);
        let mut field =
            Field { name: Some(name.clone()), type_name, not_null: false, default: None, options: Vec::new(), span };
        loop {
            self.refuse_unsupported(&["GENERATED", "COLLATE"])?;
            if self.eat("NOT NULL") {
                field.not_null = true;
            } else if field.default.is_none() && self.eat("DEFAULT") {
                field.default = Some(self.expression()?);
            } else if self.at("OPTIONS") {
                field.options.extend(self.options()?);
            } else if let Some(constraints) = &mut constraints
                && self.at_any(&["PRIMARY KEY", "REFERENCES", "CONSTRAINT"])
            {
                constraints.push(self.constraint(Some(&name))?);
            } else {
                field.span = self.since(span);
                return Ok(field);
            }
        }
    }

    /// A key of the table, or of the one `column` that it is written on.
    pub(super) fn constraint(&mut self, column: Option<&Ident>) -> Result<Constraint> {
        let start = self.here();
        let name = self.after("CONSTRAINT", Self::ident)?;
        let primary = self.eat("PRIMARY KEY");
        if !primary && column.is_none() {
            self.expect("FOREIGN KEY")?;
        }
        let columns = match column {
            Some(column) => vec![column.clone()],
            None => self.column_list()?,
        };
        let mut references = None;
        if !primary {
            self.expect("REFERENCES")?;
            references = Some((self.object_name()?, self.column_list()?));
        }
        if !self.eat("NOT ENFORCED") {
            let kind = if primary { "primary" } else { "foreign" };
            tabquery_columns::fail!(at self.since(start), "Enforcement of {kind} keys is not supported; add NOT ENFORCED");
        }
        Ok(Constraint { name, columns, references, span: self.since(start) })
    }

    /// `OPTIONS (…)`, if it comes next.
    pub(super) fn options(&mut self) -> Result<Vec<OptionEntry>> {
        Ok(self.after("OPTIONS", Self::option_list)?.unwrap_or_default())
    }

    pub(super) fn option_list(&mut self) -> Result<Vec<OptionEntry>> {
        self.expect("(")?;
        self.list_until(")", |parser| {
            let name = parser.any_word()?;
            parser.expect("=")?;
            Ok(OptionEntry { name, value: parser.expression()? })
        })
    }
}

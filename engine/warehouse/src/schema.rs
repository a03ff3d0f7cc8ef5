//! Schemas as BigQuery's API writes them, to and from types.

use crate::options::text_option;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tabquery_binder::check_parameters;
use tabquery_columns::{Error, Field, Result, Type};
use tabquery_formats::{Wanted, make_unique};
use tabquery_functions::text::literal;
use tabquery_plan::Query;
use tabquery_storage::{ColumnSchema, Rules};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct FieldSchema {
    name: String,
    #[serde(rename = "type")]
    ty: String,
    mode: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fields: Option<Vec<FieldSchema>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    range_element_type: Option<RangeElement>,
    #[serde(skip_serializing)]
    max_length: Option<Json>,
    #[serde(skip_serializing)]
    precision: Option<Json>,
    #[serde(skip_serializing)]
    scale: Option<Json>,
    #[serde(skip_serializing)]
    rounding_mode: Option<String>,
    #[serde(skip_serializing)]
    default_value_expression: Option<String>,
    /// Access control has no meaning here.
    #[serde(skip_serializing, rename = "policyTags")]
    _policy_tags: Option<Json>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct RangeElement {
    #[serde(rename = "type")]
    ty: String,
}

/// `"name:STRING,total:FLOAT64"`, or a list of fields.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct GivenSchema(Json);

fn scalar_type(name: &str) -> Result<Type> {
    let name = if name.eq_ignore_ascii_case("FLOAT") { "FLOAT64" } else { name };
    Type::from_name(name).ok_or_else(|| match name.to_ascii_uppercase().as_str() {
        "GEOGRAPHY" => Error::unsupported("the type GEOGRAPHY"),
        upper => Error::invalid(format!("Invalid value for type: {name} is not a valid value")).suggest(
            upper,
            ["STRING", "INT64", "INTEGER", "FLOAT64", "NUMERIC", "BOOLEAN", "DATE", "DATETIME", "TIMESTAMP"],
        ),
    })
}

impl FieldSchema {
    pub fn new(name: &str, ty: &Type, is_required: bool) -> FieldSchema {
        let mode = if ty.element().is_some() {
            "REPEATED"
        } else if is_required {
            "REQUIRED"
        } else {
            "NULLABLE"
        };
        let ty = ty.element().unwrap_or(ty);
        FieldSchema {
            name: name.into(),
            ty: ty.kind_name().into(),
            mode: Some(mode.into()),
            fields: matches!(ty, Type::Struct(_)).then(|| FieldSchema::of_fields(ty.fields())),
            range_element_type: if let Type::Range(bound) = ty {
                Some(RangeElement { ty: bound.to_string() })
            } else {
                None
            },
            ..FieldSchema::default()
        }
    }

    pub fn of_fields(fields: &[Field]) -> Vec<FieldSchema> {
        fields.iter().map(|field| FieldSchema::new(&field.name, &field.ty, false)).collect()
    }

    pub fn of_columns(columns: &[ColumnSchema]) -> Vec<FieldSchema> {
        let described = |column: &ColumnSchema| FieldSchema {
            description: text_option(&column.options, "description"),
            ..FieldSchema::new(&column.name, &column.ty, column.required).with_rules(&column.rules)
        };
        columns.iter().map(described).collect()
    }

    /// Gives nested fields their modes and descriptions.
    fn with_rules(mut self, rules: &Rules) -> FieldSchema {
        let rules = if self.mode() == "REPEATED" { rules.child(0) } else { rules };
        for (field, own) in self.fields.iter_mut().flatten().zip(&rules.children) {
            let mode = if own.required { Some("REQUIRED".into()) } else { field.mode.clone() };
            *field =
                FieldSchema { mode, description: own.description.clone(), ..std::mem::take(field).with_rules(own) };
        }
        self
    }

    /// The inverse of [`Self::with_rules`].
    fn rules(&self) -> Rules {
        let nested = |field: &FieldSchema| Rules {
            required: field.mode() == "REQUIRED",
            description: field.description.clone(),
            ..field.rules()
        };
        let of = |children: Vec<Rules>| match children.iter().all(Rules::is_empty) {
            true => Rules::default(),
            false => Rules { children, ..Rules::default() },
        };
        let own = Rules {
            parameters: self.parameters(),
            rounds_half_even: self.rounding_mode.as_deref() == Some("ROUND_HALF_EVEN"),
            ..of(self.fields.iter().flatten().map(nested).collect())
        };
        if self.mode() == "REPEATED" { of(vec![own]) } else { own }
    }

    /// As in `STRING(10)` or `NUMERIC(5, 2)`. BigQuery writes these numbers as strings.
    fn parameters(&self) -> Vec<u64> {
        let number = |value: &Json| value.as_u64().or_else(|| value.as_str()?.parse().ok());
        [&self.max_length, &self.precision, &self.scale].into_iter().flatten().map_while(number).collect()
    }

    fn mode(&self) -> String {
        self.mode.as_deref().unwrap_or("NULLABLE").trim().to_ascii_uppercase()
    }

    pub fn to_type(&self) -> Result<Type> {
        let invalid = |fault: &str| Error::invalid(format!("Field {} {fault}", self.name));
        let ty = match self.ty.trim().to_ascii_uppercase().as_str() {
            "RECORD" | "STRUCT" => {
                let fields = self.fields.as_ref().ok_or_else(|| invalid("is type RECORD but has no schema"))?;
                Type::structure(
                    fields
                        .iter()
                        .map(|field| Ok(Field::new(&field.name, field.to_type()?)))
                        .collect::<Result<Vec<_>>>()?,
                )
            }
            "RANGE" => match self.range_element_type.as_ref().and_then(|element| Type::from_name(&element.ty)) {
                Some(bound @ (Type::Date | Type::DateTime | Type::Timestamp)) => Type::range(bound),
                _ => return Err(invalid("is a RANGE, and needs a rangeElementType of DATE, DATETIME or TIMESTAMP")),
            },
            "" => return Err(invalid("has no type")),
            _ => scalar_type(self.ty.trim())?,
        };
        let limits = [&self.max_length, &self.precision, &self.scale];
        if limits.into_iter().flatten().count() != self.parameters().len()
            || (self.scale.is_some() && self.precision.is_none())
        {
            return Err(invalid("needs whole numbers for maxLength, or for precision and scale"));
        }
        check_parameters(&ty, &self.parameters())
            .map_err(|error| invalid(&format!("is invalid: {}", error.message())))?;
        if !matches!(self.rounding_mode.as_deref(), None | Some("ROUND_HALF_EVEN" | "ROUND_HALF_AWAY_FROM_ZERO")) {
            return Err(invalid("has a roundingMode that is not ROUND_HALF_EVEN or ROUND_HALF_AWAY_FROM_ZERO"));
        }
        match self.mode().as_str() {
            "NULLABLE" | "REQUIRED" => Ok(ty),
            "REPEATED" => Ok(Type::array(ty)),
            _ => Err(invalid("has a mode that is not NULLABLE, REQUIRED or REPEATED")),
        }
    }

    fn to_column(&self) -> Result<ColumnSchema> {
        let described =
            |text: &String| ("description".to_string(), (Type::String, literal(&Type::String, &text.as_str().into())));
        Ok(ColumnSchema {
            required: self.mode() == "REQUIRED",
            options: self.description.iter().map(described).collect(),
            rules: self.rules(),
            default: self.default_value_expression.clone(),
            ..ColumnSchema::new(&self.name, self.to_type()?)
        })
    }
}

impl GivenSchema {
    pub fn to_columns(&self) -> Result<Vec<ColumnSchema>> {
        let json = match self.0.as_str() {
            Some(text) if text.trim().is_empty() => return Err(Error::invalid("The schema is empty")),
            Some(text) if !text.contains(['[', '{']) => {
                let column = |entry: &str| {
                    let (name, ty) = entry.split_once(':').unwrap_or((entry, "STRING"));
                    Ok(ColumnSchema::new(name.trim(), scalar_type(ty.trim())?))
                };
                return text.split(',').map(column).collect();
            }
            Some(text) => text.to_string(),
            None => self.0.to_string(),
        };
        let fields: Vec<FieldSchema> = serde_json::from_str(&json)
            .map_err(|error| Error::invalid(format!("The schema is not a JSON list of fields: {error}")))?;
        fields.iter().map(FieldSchema::to_column).collect()
    }
}

pub fn fields_of(columns: &[ColumnSchema]) -> Vec<Field> {
    columns.iter().map(|column| Field::new(&column.name, column.ty.clone())).collect()
}

pub fn fields_of_query(query: &Query) -> Vec<Field> {
    query.columns.iter().map(|column| Field::new(&*column.name, column.ty.clone())).collect()
}

pub fn columns_of(fields: &[Field]) -> Vec<ColumnSchema> {
    fields.iter().map(|field| ColumnSchema::new(&field.name, field.ty.clone())).collect()
}

pub fn wanted_of(columns: &[ColumnSchema]) -> Vec<Wanted> {
    columns
        .iter()
        .map(|column| Wanted { name: column.name.clone(), ty: column.ty.clone(), is_required: column.required })
        .collect()
}

/// The names that BigQuery gives a result's columns: `f0_`, `f1_` for those without one, and `a_1` for a second `a`.
pub fn result_fields(mut fields: Vec<Field>) -> Vec<Field> {
    for (number, field) in fields.iter_mut().filter(|field| field.name.is_empty()).enumerate() {
        field.name = format!("f{number}_");
    }
    with_unique_names(fields)
}

fn with_unique_names(mut fields: Vec<Field>) -> Vec<Field> {
    make_unique(fields.iter_mut().map(|field| &mut field.name));
    fields.into_iter().map(|field| Field { ty: with_named_fields(&field.ty), ..field }).collect()
}

/// Names a struct's anonymous fields `_field_1`, `_field_2`, by position.
pub fn with_named_fields(ty: &Type) -> Type {
    match ty {
        Type::Array(element) => Type::array(with_named_fields(element)),
        Type::Struct(fields) => {
            let named = |(field, number): (&Field, usize)| match field.name.as_str() {
                "" => Field::new(format!("_field_{number}"), field.ty.clone()),
                _ => field.clone(),
            };
            Type::structure(with_unique_names(fields.iter().zip(1..).map(named).collect()))
        }
        _ => ty.clone(),
    }
}

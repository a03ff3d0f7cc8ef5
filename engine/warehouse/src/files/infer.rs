//! One schema for several files.

use super::File;
use tabquery_columns::job::Task;
use tabquery_columns::{Field, Result, Type, Vector};
use tabquery_formats::{Event, Format, ReadOptions, Reader, Selection};

/// A detected column. One that had only NULLs says nothing about the type.
struct Seen {
    field: Field,
    has_values: bool,
    /// Whether it has an integer with more digits than a FLOAT64 keeps.
    is_wide: bool,
}

/// Columns are matched by name, or by position in CSV without a header, and get a type that holds all their values.
pub async fn common_fields(files: &[File], reading: &ReadOptions, task: &Task) -> Result<Vec<Field>> {
    let mut common: Vec<Seen> = Vec::new();
    for file in files.iter().filter(|file| file.stored.size > 0) {
        let (columns, has_names) = detect(file, reading, task).await.map_err(|error| file.blame(error))?;
        for (at, seen) in columns.into_iter().enumerate() {
            let by_name = common.iter().position(|known| known.field.name.eq_ignore_ascii_case(&seen.field.name));
            match if has_names { by_name } else { Some(at) }.and_then(|at| common.get_mut(at)) {
                None => common.push(seen),
                Some(known) if !known.has_values => *known = seen,
                Some(known) if seen.has_values => {
                    known.is_wide |= seen.is_wide;
                    known.field.ty = common_type(&known.field.ty, &seen.field.ty, known.is_wide);
                }
                Some(_) => {}
            }
        }
    }
    Ok(common.into_iter().map(|seen| seen.field).collect())
}

async fn detect(file: &File, reading: &ReadOptions, task: &Task) -> Result<(Vec<Seen>, bool)> {
    let mut reader = Reader::open(file.open(task), reading, Selection::default(), task).await?;
    let is_text = matches!(reader.report.detected.format, Format::Csv | Format::Json);
    let mut columns = Vec::new();
    while let Some(event) = reader.next().await? {
        match event {
            Event::Start(fields) => {
                columns = fields.into_iter().map(|field| Seen { field, has_values: !is_text, is_wide: false }).collect()
            }
            Event::Rows(batch) => {
                for (seen, values) in columns.iter_mut().zip(&batch.columns) {
                    seen.has_values |= values.logical_nulls().is_none_or(|nulls| nulls.null_count() < batch.rows);
                    seen.is_wide |= has_wide_integer(&seen.field.ty, values);
                }
            }
        }
        if !is_text {
            break;
        }
    }
    Ok((columns, reader.report.detected.has_header != Some(false)))
}

fn has_wide_integer(ty: &Type, values: &Vector) -> bool {
    match ty {
        Type::Int64 => {
            values.without_nulls().flatten().natives::<i64>().iter().any(|value| value.unsigned_abs() > 1 << 53)
        }
        Type::Array(element) => has_wide_integer(element, &values.flatten().lists().used_elements()),
        _ => ty.fields().iter().enumerate().any(|(at, field)| has_wide_integer(&field.ty, &values.field(at))),
    }
}

fn common_type(one: &Type, other: &Type, is_wide: bool) -> Type {
    use Type::*;
    match (one, other) {
        _ if one == other => one.clone(),
        (Int64, Float64) | (Float64, Int64) if !is_wide => Float64,
        (Int64, Numeric) | (Numeric, Int64) => Numeric,
        _ if one.is_number() && other.is_number() => BigNumeric,
        (Date | DateTime | Timestamp, Date | DateTime | Timestamp) => Timestamp,
        (Array(one), Array(other)) => Type::array(common_type(one, other, is_wide)),
        (Struct(one), Struct(other)) => {
            let mut fields = one.to_vec();
            for field in other.iter() {
                match fields.iter_mut().find(|known| known.name.eq_ignore_ascii_case(&field.name)) {
                    Some(known) => known.ty = common_type(&known.ty, &field.ty, is_wide),
                    None => fields.push(field.clone()),
                }
            }
            Type::structure(fields)
        }
        (Json | Array(_) | Struct(_), _) | (_, Json | Array(_) | Struct(_)) => Json,
        _ => String,
    }
}

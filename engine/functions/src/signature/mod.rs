//! Overload resolution: picks the signature that a call's arguments fit with the least coercion.
//!
//! A signature is text, such as `STRING|BYTES, INT64, INT64? -> STRING|BYTES`:
//!
//! | Written | Meaning |
//! |---|---|
//! | `A\|B` | Two signatures: one with every first choice, one with every second |
//! | `A?`, `A...` | Optional; repeated any number of times, together with its repeated neighbours |
//! | `name: A`, `name => A` | May be given by name; must be |
//! | `T`, `U`, `ARRAY<T>`, `RANGE<T>` | The supertype of all the arguments that stand for it |
//! | `ORDERED`, `EQUATABLE`, `GROUPABLE` | Like `T`, for types that have `<`, `=` or GROUP BY |
//! | `ANY` | Any type, with no tie to another argument |
//! | `PRINTABLE` | Likewise any type but BYTES that casts to STRING |
//! | `DATE_PART` and the like | One of a set of keywords |

pub(crate) mod pattern;

use crate::coercion::{can_cast, can_coerce, supertype, width};
use crate::{Argument, Form, keyword};
use pattern::{Count, Parameter, Pattern, Signature};
use tabquery_columns::{Error, Result, Type, fail};

#[derive(Clone, Debug, PartialEq)]
pub struct Resolved {
    /// The index of the chosen signature.
    pub overload: usize,
    /// The type to cast each argument to, in the order written.
    pub parameters: Vec<Type>,
    /// The name of the parameter that each argument fills, or "".
    pub labels: Vec<&'static str>,
    pub result: Type,
}

/// Ordered from the best match: coerced expressions and how far, then the same for literals.
type Cost = [u32; 4];

/// `subject` names the function in messages. One without a space is shown as `function SUBJECT`.
pub fn resolve_signature(subject: &str, signatures: &[&'static str], arguments: &[Argument]) -> Result<Resolved> {
    let mut best: Option<(Cost, Option<&str>, Resolved)> = None;
    for (overload, text) in signatures.iter().enumerate() {
        for signature in pattern::parse(text).iter() {
            let Some(filled) = assign(signature, arguments) else { continue };
            let Some((parameters, result)) = unify(signature, &filled, arguments) else { continue };
            // Types choose first, so a DATE is never widened just to take an HOUR.
            let (cost, refused) =
                (cost(arguments, &parameters), filled.iter().zip(arguments).find_map(foreign_keyword));
            if best.as_ref().is_none_or(|(least, word, _)| (cost, refused.is_some()) < (*least, word.is_some())) {
                let labels = filled.iter().map(|parameter| parameter.label).collect();
                best = Some((cost, refused, Resolved { overload, parameters, labels, result }));
            }
        }
    }
    match best {
        Some((_, None, resolved)) => Ok(resolved),
        Some((_, Some(word), resolved)) => Err(keyword::refusal(subject, word, &resolved.parameters[0])),
        None => mismatch(subject, signatures, arguments),
    }
}

fn foreign_keyword<'a>((parameter, argument): (&&Parameter, &'a Argument)) -> Option<&'a str> {
    match (&parameter.pattern, &argument.form) {
        (Pattern::Keyword(set), Form::Keyword(word)) if !keyword::is_member(set, word) => Some(word),
        _ => None,
    }
}

/// The parameter that each argument fills, if their numbers and names agree.
fn assign<'a>(signature: &'a Signature, arguments: &[Argument]) -> Option<Vec<&'a Parameter>> {
    let unnamed = arguments.iter().take_while(|argument| argument.name.is_none()).count();
    let positional = |count| signature.parameters.iter().filter(move |each| each.positional && each.count == count);
    let group: Vec<&Parameter> = positional(Count::Repeated).collect();
    let mut filled: Vec<&Parameter> = positional(Count::Required).collect();
    while !group.is_empty() && filled.len() + group.len() <= unnamed {
        filled.extend(&group);
    }
    filled.extend(positional(Count::Optional));
    if filled.len() < unnamed {
        return None;
    }
    filled.truncate(unnamed);
    let has = |filled: &[&Parameter], wanted: &Parameter| filled.iter().any(|each| std::ptr::eq(*each, wanted));
    for argument in &arguments[unnamed..] {
        let name = argument.name.as_ref()?;
        let parameter = signature.parameters.iter().find(|each| each.label.eq_ignore_ascii_case(name));
        filled.push(parameter.filter(|parameter| !has(&filled, parameter))?);
    }
    signature.parameters.iter().all(|each| each.count != Count::Required || has(&filled, each)).then_some(filled)
}

/// The types of the parameters and of the result, if the arguments coerce to them.
fn unify(signature: &Signature, filled: &[&Parameter], arguments: &[Argument]) -> Option<(Vec<Type>, Type)> {
    let variable = |name: &str| {
        let uses = filled.iter().zip(arguments).filter_map(|(each, argument)| usage(name, &each.pattern, argument));
        let is_allowed = |ty: &Type| match name {
            "ORDERED" => ty.is_orderable(),
            "EQUATABLE" => ty.has_equality(),
            "GROUPABLE" => ty.is_groupable(),
            _ => true,
        };
        supertype(&uses.collect::<Vec<_>>()).filter(is_allowed)
    };
    let mut types: Vec<Type> = Vec::with_capacity(arguments.len());
    for (at, (parameter, argument)) in filled.iter().zip(arguments).enumerate() {
        let ty = match &parameter.pattern {
            Pattern::Any => argument.ty.clone(),
            Pattern::Printable => {
                Some(argument.ty.clone()).filter(|ty| *ty != Type::Bytes && can_cast(ty, &Type::String))?
            }
            pattern if at > 0 && *pattern == filled[at - 1].pattern => types[at - 1].clone(),
            pattern => pattern.instantiate(&variable)?,
        };
        // `INTERVAL '5' DAY` counts days with a string literal.
        let counts_steps = filled.get(at + 1).is_some_and(|next| next.is_step());
        let fits = match (&parameter.pattern, &argument.form) {
            (Pattern::Keyword(_), form) => matches!(form, Form::Keyword(_)),
            (_, Form::Literal(_) | Form::Parameter) if counts_steps && argument.ty == Type::String => true,
            _ => can_coerce(argument, &ty),
        };
        types.push(fits.then_some(ty)?);
    }
    // Only a decimal argument selects a decimal signature, so SQRT(2) is a FLOAT64.
    let lacks = |ty: &Type| types.contains(ty) && arguments.iter().all(|argument| argument.ty != *ty);
    let is_declared = |ty: &Type| filled.iter().any(|each| each.pattern == Pattern::Exact(ty.clone()));
    if [Type::Numeric, Type::BigNumeric].iter().any(|ty| lacks(ty) && is_declared(ty)) {
        return None;
    }
    Some((types, signature.result.instantiate(&variable)?))
}

impl Parameter {
    /// Whether this is the date part in `INTERVAL n part`.
    pub(crate) fn is_step(&self) -> bool {
        matches!(self.pattern, Pattern::Keyword(set) if set.ends_with("_STEP"))
    }
}

/// The part of `argument` that stands for the variable `name`.
fn usage(name: &str, pattern: &Pattern, argument: &Argument) -> Option<Argument> {
    match (pattern, &argument.ty) {
        (Pattern::Variable(variable), _) if *variable == name => Some(argument.clone()),
        (Pattern::Array(inner), Type::Array(ty)) | (Pattern::Range(inner), Type::Range(ty))
            if !argument.is_untyped() =>
        {
            usage(name, inner, &Argument::expression(Type::clone(ty)))
        }
        _ => None,
    }
}

fn cost(arguments: &[Argument], parameters: &[Type]) -> Cost {
    let mut cost = Cost::default();
    for (argument, ty) in arguments.iter().zip(parameters) {
        if !argument.is_untyped() && !argument.ty.is_equivalent(ty) {
            let is_bare = matches!(argument.ty, Type::Int64 | Type::Float64 | Type::String);
            let at = if is_bare && matches!(argument.form, Form::Literal(_)) { 2 } else { 0 };
            cost[at] += 1;
            cost[at + 1] += if argument.ty == Type::String { 0 } else { width(ty).abs_diff(width(&argument.ty)) };
        }
    }
    cost
}

fn mismatch(subject: &str, signatures: &[&'static str], arguments: &[Argument]) -> Result<Resolved> {
    let name = ["operator ", "function "].iter().find_map(|kind| subject.split_once(kind)).map_or(subject, |it| it.1);
    let all: Vec<Signature> = signatures.iter().flat_map(|text| pattern::parse(text).to_vec()).collect();
    for given in arguments.iter().filter_map(|argument| argument.name.as_ref()) {
        if !all.iter().flat_map(|each| &each.parameters).any(|each| each.label.eq_ignore_ascii_case(given)) {
            fail!("Named argument {given} not found in signature for call to function {name}");
        }
    }
    let kind = if subject.contains(' ') { "" } else { "function " };
    let mut message = format!("No matching signature for {kind}{subject}");
    match arguments.iter().map(Argument::to_string).collect::<Vec<_>>().join(", ") {
        types if types.is_empty() => message += " with no arguments",
        types => message += &format!("\n  Argument types: {types}"),
    }
    let is_infix = subject.starts_with("operator");
    for signature in &all {
        let shown: Vec<String> = signature.parameters.iter().map(Parameter::describe).collect();
        let line = match shown.as_slice() {
            [left, right] if is_infix => format!("\n  Signature: {left} {name} {right}"),
            _ => format!("\n  Signature: {name}({})", shown.join(", ")),
        };
        if !message.contains(&line) {
            message += &line;
        }
    }
    Err(Error::query(message))
}

#[cfg(test)]
mod tests {
    use super::*;
    use Type::*;
    use tabquery_columns::Value;

    fn result(signatures: &[&'static str], arguments: &[Argument]) -> std::string::String {
        resolve_signature("F", signatures, arguments).map_or_else(|error| error.to_string(), |it| it.result.to_string())
    }

    #[test]
    fn the_least_coercion_wins() {
        let add = ["INT64|FLOAT64|NUMERIC, INT64|FLOAT64|NUMERIC -> INT64|FLOAT64|NUMERIC"];
        let (column, half) = (Argument::expression, Argument::literal(Float64, Value::Float(0.5)));
        assert_eq!(result(&add, &[column(Numeric), half.clone()]), "NUMERIC");
        assert_eq!(result(&add, &[column(Int64), half]), "FLOAT64");
        assert_eq!(result(&add, &[Argument::null(), Argument::null()]), "INT64");
        assert_eq!(result(&["NUMERIC|FLOAT64 -> NUMERIC|FLOAT64"], &[column(Int64)]), "FLOAT64");
    }

    #[test]
    fn variables_repeats_and_names_are_bound() {
        let column = Argument::expression;
        let top = ["T, INT64 -> ARRAY<STRUCT<value T, count INT64>>"];
        assert_eq!(result(&top, &[column(Date), column(Int64)]), "ARRAY<STRUCT<value DATE, count INT64>>");
        let pairs = ["STRING..., ANY..., flag => BOOL? -> JSON"];
        assert_eq!(result(&pairs, &[column(String), column(Date), column(Bool).named("FLAG")]), "JSON");
        assert_eq!(
            result(&pairs, &[column(String)]),
            "No matching signature for function F\n  Argument types: STRING\n  \
             Signature: F([STRING, ...], [ANY, ...], [flag => BOOL])"
        );
    }
}

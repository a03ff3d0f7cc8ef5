//! JavaScript functions. The host runs them in a sandbox, and rows pass in and out as JSON; `runner.js` is the other
//! side. A scalar travels as text, so that no digit is lost on the way.

use crate::files;
use crate::options::OptionList;
use crate::session::Session;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value as Json, json};
use std::cell::OnceCell;
use std::fmt;
use std::rc::Rc;
use tabquery_binder::Signature;
use tabquery_columns::job::{Need, Task};
use tabquery_columns::{Builder, Error, Result, Stream, Type, Value, Vector, fail, memory};
use tabquery_expressions::{Foreign, ForeignFunction};
use tabquery_functions::Zone;
use tabquery_functions::text::{parse_value, write_value, written};
use tabquery_syntax::ast::CreateRoutine;

/// Calls, with a JSON text, the function that a program evaluates to, and gives the text that it returns. The
/// program is evaluated once for each job.
pub type Sandbox = Rc<dyn Fn(&str, &str) -> Result<String>>;

const RUNNER: &str = include_str!("runner.js");
/// Rows go to the sandbox until their text is this long.
const MESSAGE_BYTES: usize = 256 << 10;

pub struct Function {
    /// With the types of its parameters.
    name: String,
    signature: Signature,
    code: String,
    libraries: Vec<files::File>,
    is_deterministic: bool,
    sandbox: Sandbox,
    /// Set once the libraries are read and the sandbox is ready.
    program: OnceCell<String>,
}

impl fmt::Debug for Function {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)
    }
}

/// A type as the runner takes it: a name, `[element]`, or `{ fields: [[name, type], …] }`.
fn describe(ty: &Type) -> Result<Json> {
    Ok(match ty {
        Type::Interval | Type::Range(_) => fail!("JavaScript functions do not support the type {}", ty.kind_name()),
        Type::Array(element) => json!([describe(element)?]),
        Type::Struct(fields) => {
            let each = fields.iter().map(|field| Ok(json!([field.name, describe(&field.ty)?])));
            json!({ "fields": each.collect::<Result<Json>>()? })
        }
        _ => ty.kind_name().into(),
    })
}

fn encode(ty: &Type, value: &Value) -> Json {
    match (value, ty) {
        (Value::Null, _) => Json::Null,
        (Value::Bool(value), _) => (*value).into(),
        (Value::Float(value), _) if value.is_finite() => (*value).into(),
        (Value::Float(value), _) => value.to_string().replace("inf", "Infinity").into(),
        (Value::Int(days), Type::Date) => (days * 86_400_000).into(),
        (Value::Int(micros), Type::Timestamp) => json!([micros.div_euclid(1000), micros.rem_euclid(1000)]),
        (Value::Bytes(bytes), Type::Bytes) => BASE64_STANDARD.encode(bytes).into(),
        (Value::Bytes(_), _) => value.as_str().into(),
        (Value::Array(items), Type::Array(element)) => items.iter().map(|item| encode(element, item)).collect(),
        (Value::Struct(items), _) => {
            items.iter().zip(ty.fields()).map(|(item, field)| encode(&field.ty, item)).collect()
        }
        _ => written(|out| write_value(out, ty, value, &Zone::utc())).into(),
    }
}

fn decode(ty: &Type, json: &Json) -> Result<Value> {
    Ok(match (json, ty) {
        (Json::Null, _) => Value::Null,
        (Json::Array(items), Type::Array(element)) => {
            Value::Array(items.iter().map(|item| decode(element, item)).collect::<Result<_>>()?)
        }
        (Json::Array(items), Type::Struct(fields)) if items.len() == fields.len() => Value::Struct(
            items.iter().zip(fields.iter()).map(|(item, field)| decode(&field.ty, item)).collect::<Result<_>>()?,
        ),
        (Json::String(text), Type::Bytes) => match BASE64_STANDARD.decode(text) {
            Ok(bytes) => bytes.as_slice().into(),
            Err(_) => fail!("A JavaScript function has to return BYTES as base64"),
        },
        (Json::String(text), _) => parse_value(ty, text.as_bytes(), &Zone::utc())?,
        // The runner sends what a row threw in place of its value.
        _ => fail!("{}", json["error"].as_str().unwrap_or("The result does not have the declared type")),
    })
}

impl Function {
    async fn prepare(&self, task: &Task) -> Result<()> {
        let mut libraries = Vec::new();
        for file in &self.libraries {
            let bytes = file.stored.read(0, usize::MAX, task).await?;
            libraries.push(String::from_utf8_lossy(&bytes).into_owned());
        }
        let Signature { parameters, result } = &self.signature;
        let parameters = parameters.iter().map(|field| Ok(json!([field.name, describe(&field.ty)?])));
        let definition = json!([libraries, parameters.collect::<Result<Json>>()?, describe(result)?, self.code]);
        self.program.get_or_init(|| format!("{RUNNER}\nrunner(...{definition});"));
        Ok(())
    }

    fn blame(&self, error: Error) -> Error {
        let message = format!("{error} at {}", self.name);
        error.with_message(message)
    }
}

impl ForeignFunction for Function {
    fn name(&self) -> &str {
        self.name.split('(').next().unwrap_or_default()
    }

    fn is_deterministic(&self) -> bool {
        self.is_deterministic
    }

    fn call(&self, args: &[Vector], rows: usize) -> Result<Vector> {
        let Some(program) = self.program.get() else {
            fail!("The JavaScript function {} cannot be called here", self.name)
        };
        let (mut results, mut faults) = (Builder::new(&self.signature.result), Vec::new());
        while results.len() < rows {
            let (mut message, mut sent) = (String::new(), 0);
            while results.len() + sent < rows && message.len() < MESSAGE_BYTES {
                let each = args.iter().zip(&self.signature.parameters);
                let row: Json = each.map(|(arg, field)| encode(&field.ty, &arg.value(results.len() + sent))).collect();
                message += &format!("{}{row}", if sent == 0 { '[' } else { ',' });
                sent += 1;
            }
            let reply = (self.sandbox)(program, &(message + "]")).map_err(|error| self.blame(error))?;
            memory::reserve(16 * reply.len() as u64)?;
            // The runner stops early when its rows are slow, so that each has the time limit to itself.
            let values = match serde_json::from_str(&reply) {
                Ok(Json::Array(values)) if (1..=sent).contains(&values.len()) => values,
                _ => return Err(self.blame(Error::query("The result cannot be read"))),
            };
            for value in values {
                let value = decode(&self.signature.result, &value).unwrap_or_else(|error| {
                    faults.push((results.len(), self.blame(error)));
                    Value::Null
                });
                results.push(&value);
            }
        }
        Ok(results.finish().with_faults(faults.into_iter().collect()))
    }
}

impl Session {
    pub fn javascript_function(
        &self,
        definition: &CreateRoutine,
        code: &str,
        signature: &Signature,
    ) -> Result<Foreign> {
        let uris =
            OptionList::new(self, &definition.options)?.texts("library").map_err(|error| error.moved_to(None))?;
        let types: Vec<String> = signature.parameters.iter().map(|field| field.ty.to_string()).collect();
        let function = Rc::new(Function {
            name: format!("{}({})", definition.name.last(), types.join(", ")),
            signature: signature.clone(),
            code: code.into(),
            libraries: files::required(&self.catalog, &uris)?,
            is_deterministic: definition.deterministic.unwrap_or(!code.contains("random")),
            sandbox: self.shared.host.sandbox.clone(),
            program: OnceCell::new(),
        });
        let mut used = self.used.borrow_mut();
        used.is_changeable |= definition.deterministic != Some(true) || !uris.is_empty();
        used.javascript.push(function.clone());
        Ok(Foreign(function))
    }

    /// `rows`, after the JavaScript functions that were bound for them are made ready.
    pub fn with_javascript(&self, mut rows: Stream) -> Stream {
        let (functions, task) = (std::mem::take(&mut self.used.borrow_mut().javascript), self.task.clone());
        if functions.is_empty() {
            return rows;
        }
        Stream::new(async move |out| {
            task.ask(Need::Sandbox).await?;
            for function in functions {
                function.prepare(&task).await?;
            }
            while let Some(batch) = rows.next().await? {
                out.emit(batch).await;
            }
            Ok(())
        })
    }
}

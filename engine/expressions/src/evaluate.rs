//! Runs compiled expressions on batches.

use crate::compile::Compiler;
use crate::membership::{ValueSet, in_array};
use crate::per_entry::PerEntry;
use crate::scope::Scope;
use crate::{Column, Expr, Foreign, conditional};
use tabquery_columns::{Batch, Data, Faults, Lists, Result, Type, Value, Vector, bits, gather, memory};
use tabquery_functions::{Environment, Kernel};

pub struct Evaluator(Step);

impl Evaluator {
    /// `layout` names the columns of the batches to come.
    pub fn new(expr: &Expr, layout: &[Column], environment: &Environment) -> Result<Evaluator> {
        Compiler::new(layout, environment).compile(expr).map(Evaluator)
    }

    /// The result may carry faults.
    pub fn run(&mut self, batch: &Batch) -> Result<Vector> {
        self.0.run(&Scope::new(batch.rows, &batch.columns))
    }

    /// For values that are about to be used: raises their faults.
    pub fn run_checked(&mut self, batch: &Batch) -> Result<Vector> {
        let values = self.run(batch)?;
        values.check().map(|()| values)
    }
}

/// Evaluates an expression that uses no column.
pub fn evaluate_constant(expr: &Expr, environment: &Environment) -> Result<Value> {
    Ok(Evaluator::new(expr, &[], environment)?.run_checked(&Batch::new(1, Vec::new()))?.value(0))
}

/// Terms that all have to be true. Each sees only the rows that passed those before it.
pub struct Predicate(Vec<Step>);

impl Predicate {
    pub fn new(terms: &[Expr], layout: &[Column], environment: &Environment) -> Result<Predicate> {
        let mut compiler = Compiler::new(layout, environment);
        terms.iter().map(|term| compiler.compile(term)).collect::<Result<_>>().map(Predicate)
    }

    /// The rows that pass, ascending.
    pub fn select(&mut self, batch: &Batch) -> Result<Vec<u32>> {
        let all = Scope::new(batch.rows, &batch.columns);
        let mut passed: Option<Vec<u32>> = None;
        for term in &mut self.0 {
            let verdicts = match &passed {
                Some(rows) => term.run(&all.narrow(rows))?,
                None => term.run(&all)?,
            };
            verdicts.check()?;
            let kept = bits::rows(&verdicts.true_rows());
            passed = Some(if let Some(rows) = passed { gather(&rows, &kept) } else { kept });
        }
        Ok(passed.unwrap_or_else(|| (0..batch.rows as u32).collect()))
    }
}

pub(crate) struct Step {
    pub op: Op,
    pub args: Vec<Step>,
    pub ty: Type,
}

pub(crate) enum Op {
    Column(usize),
    Local(usize),
    Constant(Vector),
    /// The value of an argument that uses no column, from its first use on.
    Once(Option<Vector>),
    Call {
        kernel: Box<dyn Kernel>,
        safe: bool,
    },
    Foreign(Foreign),
    /// AND, which FALSE decides, or OR, which TRUE does.
    Junction {
        decisive: bool,
    },
    Case {
        is_cheap: Vec<bool>,
    },
    Coalesce,
    IfError,
    IsError,
    InSet(Box<ValueSet>),
    InArray(Box<dyn Kernel>),
    Field(usize),
    Struct,
    Array,
    Let,
    PerEntry(Box<PerEntry>),
}

impl Step {
    pub fn run(&mut self, scope: &Scope) -> Result<Vector> {
        let (Step { op, args, ty }, rows) = (self, scope.rows);
        if rows == 0 {
            return Ok(Vector::from_values(ty, []));
        }
        match op {
            Op::Column(at) => Ok(scope.column(*at)),
            Op::Local(at) => Ok(scope.locals[*at].clone()),
            Op::Constant(single) => Ok(single.repeat(0, rows)),
            Op::Once(Some(single)) => Ok(single.repeat(0, rows)),
            Op::Once(unset) => Ok(unset.insert(args[0].run(&Scope::new(1, &[]))?.repeat(0, 1)).repeat(0, rows)),
            Op::Junction { decisive } => conditional::junction(*decisive, args, scope),
            Op::Case { is_cheap } => conditional::case(ty, args, is_cheap, scope),
            Op::Coalesce => conditional::first_accepted(ty, args, scope, conditional::plain_nulls),
            Op::IfError => conditional::first_accepted(ty, args, scope, conditional::failed_rows),
            Op::IsError => Ok(args[0].run(scope)?.faults().mask(rows).into()),
            Op::PerEntry(per_entry) => per_entry.run(args[0].run(scope)?),
            Op::Let => {
                let mut inner = scope.narrow(&(0..rows as u32).collect::<Vec<_>>());
                inner.locals.push(args[0].run(scope)?);
                args[1].run(&inner)
            }
            Op::Call { kernel, safe } => strictly(args, scope, |values| {
                let result = kernel.run(&values, rows)?;
                Ok(if *safe { result.without_faults() } else { result })
            }),
            Op::Foreign(function) => strictly(args, scope, |values| function.0.call(&values, rows)),
            Op::InSet(set) => strictly(args, scope, |values| set.contains(&values[0])),
            Op::InArray(equals) => strictly(args, scope, |values| in_array(&mut **equals, &values[0], &values[1])),
            Op::Field(index) => strictly(args, scope, |values| Ok(values[0].field(*index))),
            Op::Struct => strictly(args, scope, |values| Ok(Vector::structure(rows, values, None))),
            Op::Array => strictly(args, scope, |values| make_arrays(ty, &values, rows)),
        }
    }
}

/// Evaluates every argument first. A row fails if any of its arguments did.
fn strictly(args: &mut [Step], scope: &Scope, compute: impl FnOnce(Vec<Vector>) -> Result<Vector>) -> Result<Vector> {
    let (values, faults) = run_all(args, scope)?;
    Ok(compute(values)?.with_faults(faults))
}

fn run_all(args: &mut [Step], scope: &Scope) -> Result<(Vec<Vector>, Faults)> {
    let (mut values, mut faults) = (Vec::with_capacity(args.len()), Faults::default());
    for arg in args {
        let value = arg.run(scope)?;
        faults = faults.or(&value.faults());
        values.push(value.without_faults());
    }
    Ok((values, faults))
}

fn make_arrays(ty: &Type, items: &[Vector], rows: usize) -> Result<Vector> {
    memory::reserve(rows as u64 * items.len() as u64 * 12)?;
    let (width, rows) = (items.len() as u32, rows as u32);
    let by_item = Vector::concat(ty.children()[0], items)?;
    let by_row: Vec<u32> = (0..rows).flat_map(|row| (0..width).map(move |item| item * rows + row)).collect();
    let offsets = (0..=rows).map(|row| row * width).collect();
    Ok(Vector::new(Data::List(Lists::new(offsets, by_item.take(&by_row))), None))
}

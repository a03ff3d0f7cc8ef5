use super::Rule;
use tabquery_columns::{Type, Value};
use tabquery_expressions::{Expr, ExprKind, evaluate_constant};
use tabquery_functions::Environment;

const MAX_INLINED_NODES: usize = 100;
/// Each is looked for in every other branch of an OR.
const MAX_FACTORS: usize = 32;

pub const FOLD_CONSTANTS: Rule = Rule {
    name: "fold_constants",
    why: "What is the same for every row is worked out once, before any is read.",
    required: false,
    apply: |query, environment| {
        let mut changed = false;
        query.plan.visit_mut(&mut |plan| {
            plan.node.exprs_mut().into_iter().for_each(|expr| changed |= simplify(expr, environment))
        });
        Ok(changed)
    },
};

pub(crate) fn simplify(expr: &mut Expr, environment: &Environment) -> bool {
    let mut changed = false;
    expr.args.iter_mut().for_each(|arg| changed |= simplify(arg, environment));
    if expr.kind == ExprKind::InArray {
        changed |= fold(&mut expr.args[1], environment);
    }
    // A made array can be far larger than its text, and is better left as a vector.
    let makes_array = matches!(expr.kind, ExprKind::Call(_) | ExprKind::SafeCall(_)) && expr.ty.element().is_some();
    if !makes_array
        && expr
            .args
            .iter()
            .all(|arg| arg.as_literal().is_some() || arg.ty.element().is_some() && expr.ty.children().is_empty())
        && fold(expr, environment)
    {
        return true;
    }
    let Some(simpler) = rewritten(expr) else { return changed };
    let was_let = matches!(expr.kind, ExprKind::Let(_));
    *expr = simpler;
    if was_let {
        simplify(expr, environment);
    }
    true
}

/// One that fails stays as it is, to fail only if it is reached.
fn fold(expr: &mut Expr, environment: &Environment) -> bool {
    if expr.as_literal().is_some() || !expr.is_constant() || expr.calls_foreign() {
        return false;
    }
    evaluate_constant(expr, environment).map(|value| *expr = Expr::literal(value, expr.ty.clone())).is_ok()
}

fn rewritten(expr: &Expr) -> Option<Expr> {
    let args = expr.args.as_slice();
    let simpler = match &expr.kind {
        ExprKind::And | ExprKind::Or => junction(expr).or_else(|| factored(expr))?,
        ExprKind::Field(index) if args[0].kind == ExprKind::Struct => args[0].args[*index].clone(),
        ExprKind::Coalesce if args[0].as_literal().is_some_and(|first| !first.is_null()) => args[0].clone(),
        ExprKind::IfError if args[0].as_literal().is_some() => args[0].clone(),
        ExprKind::Case => match args[0].as_literal()? {
            Value::Bool(true) => args[1].clone(),
            _ if args.len() == 3 => args[2].clone(),
            _ => Expr::new(ExprKind::Case, args[2..].to_vec(), expr.ty.clone()),
        },
        ExprKind::Let(local) => {
            let mut uses = 0;
            args[1].for_each_column(&mut |column| uses += usize::from(column == local));
            // The binder cuts a long chain of operators into `Let`s, to keep it shallow.
            (uses <= 1 && args[0].size() <= MAX_INLINED_NODES || args[0].args.is_empty() && !args[0].is_volatile())
                .then_some(())?;
            let mut body = args[1].clone();
            body.substitute(&mut |column| (column == local).then(|| args[0].clone()));
            body
        }
        _ => match expr.as_call()? {
            ("NOT", [inner]) => inner.as_call().filter(|(name, _)| *name == "NOT")?.1[0].clone(),
            _ => return None,
        },
    };
    (simpler.ty == expr.ty).then_some(simpler)
}

/// Flattens nested terms, and drops or obeys literal ones.
fn junction(expr: &Expr) -> Option<Expr> {
    let decisive = Expr::boolean(expr.kind == ExprKind::Or);
    if expr.args.contains(&decisive) {
        return Some(decisive);
    }
    let is_neutral = |term: &Expr| term.as_literal().is_some_and(|value| !value.is_null());
    expr.args.iter().any(|term| term.kind == expr.kind || is_neutral(term)).then_some(())?;
    let flat = expr
        .args
        .iter()
        .flat_map(|term| if term.kind == expr.kind { term.args.as_slice() } else { std::slice::from_ref(term) });
    let terms = flat.filter(|term| !is_neutral(term)).cloned().collect();
    Some(if expr.kind == ExprKind::And { Expr::and(terms) } else { Expr::or(terms) })
}

/// `(a AND b) OR (a AND c)` as `a AND (b OR c)`, which may uncover a join's key.
fn factored(expr: &Expr) -> Option<Expr> {
    fn terms(branch: &Expr) -> &[Expr] {
        if branch.kind == ExprKind::And { &branch.args } else { std::slice::from_ref(branch) }
    }
    let (first, others) = expr.args.split_first().filter(|_| expr.kind == ExprKind::Or && expr.ty == Type::Bool)?;
    let is_common = |term: &&Expr| {
        others.iter().all(|branch| terms(branch).contains(term)) && !term.is_volatile() && !term.can_fail()
    };
    let mut common: Vec<Expr> = terms(first).iter().take(MAX_FACTORS).filter(is_common).cloned().collect();
    common.first()?;
    let rest = |branch: &Expr| Expr::and(terms(branch).iter().filter(|term| !common.contains(term)).cloned().collect());
    let alternatives = Expr::or(expr.args.iter().map(rest).collect());
    common.extend(junction(&alternatives).unwrap_or(alternatives).into_conjuncts());
    Some(Expr::and(common))
}

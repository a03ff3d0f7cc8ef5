//! Translates the simplest JavaScript functions, those that return one expression, into SQL.

use tabquery_columns::Type;
use tabquery_syntax::quote_identifier;

/// Bounds the recursion.
const MAX_TOKENS: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Number,
    Text,
    Flag,
}

impl Kind {
    pub fn of(ty: &Type) -> Option<Kind> {
        match ty {
            Type::String => Some(Kind::Text),
            Type::Bool => Some(Kind::Flag),
            _ => ty.is_number().then_some(Kind::Number),
        }
    }
}

/// Each level of precedence, from the loosest, with its operators in both languages.
const OPERATORS: &[&[(&str, &str)]] = &[
    &[("||", "OR")],
    &[("&&", "AND")],
    &[("===", "="), ("==", "="), ("!==", "!="), ("!=", "!="), ("<=", "<="), (">=", ">="), ("<", "<"), (">", ">")],
    &[("+", "+"), ("-", "-")],
    &[("*", "*"), ("/", "/"), ("%", "MOD")],
];

const MATH: &[(&str, &str)] = &[
    ("abs", "ABS"),
    ("sqrt", "SQRT"),
    ("pow", "POW"),
    ("floor", "FLOOR"),
    ("ceil", "CEIL"),
    ("round", "ROUND"),
    ("trunc", "TRUNC"),
    ("exp", "EXP"),
    ("log", "LN"),
    ("sign", "SIGN"),
    ("min", "LEAST"),
    ("max", "GREATEST"),
];

const METHODS: &[(&str, &str, Kind)] = &[
    ("length", "LENGTH", Kind::Number),
    ("toUpperCase", "UPPER", Kind::Text),
    ("toLowerCase", "LOWER", Kind::Text),
    ("trim", "TRIM", Kind::Text),
    ("replaceAll", "REPLACE", Kind::Text),
    ("repeat", "REPEAT", Kind::Text),
    ("startsWith", "STARTS_WITH", Kind::Flag),
    ("endsWith", "ENDS_WITH", Kind::Flag),
];

type Translated = Option<(String, Kind)>;

struct Translator<'a> {
    rest: &'a str,
    parameters: &'a [(String, Kind)],
    tokens: usize,
}

/// The SQL for a body of the form `return expression;`.
pub fn translate(code: &str, parameters: &[(String, Kind)]) -> Option<String> {
    let mut translator = Translator { rest: code, parameters, tokens: 0 };
    translator.word().filter(|word| *word == "return")?;
    let (sql, _) = translator.conditional()?;
    translator.eat(";");
    translator.rest.trim().is_empty().then_some(sql)
}

impl<'a> Translator<'a> {
    fn eat(&mut self, symbol: &str) -> Option<()> {
        self.rest = self.rest.trim_start().strip_prefix(symbol).filter(|_| self.tokens < MAX_TOKENS)?;
        self.tokens += 1;
        Some(())
    }

    fn run_of(&mut self, belongs: fn(char) -> bool) -> Option<&'a str> {
        let rest = self.rest.trim_start();
        let run = &rest[..rest.find(|character| !belongs(character)).unwrap_or(rest.len())];
        self.eat(Some(run).filter(|run| !run.is_empty())?).map(|()| run)
    }

    fn word(&mut self) -> Option<&'a str> {
        self.run_of(|character| character.is_ascii_alphanumeric() || character == '_')
    }

    fn conditional(&mut self) -> Translated {
        let (condition, kind) = self.binary(0)?;
        if self.eat("?").is_none() {
            return Some((condition, kind));
        }
        let (then, result) = self.conditional().filter(|_| kind == Kind::Flag)?;
        self.eat(":")?;
        Some((format!("IF({condition}, {then}, {})", self.conditional()?.0), result))
    }

    fn binary(&mut self, level: usize) -> Translated {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let (mut sql, mut kind) = self.binary(level + 1)?;
        while let Some((_, operator)) = operators.iter().find(|(symbol, _)| self.eat(symbol).is_some()) {
            let (right, other) = self.binary(level + 1)?;
            (sql, kind) = match (*operator, level) {
                ("+", _) if kind == Kind::Text || other == Kind::Text => {
                    (format!("CONCAT({sql}, {right})"), Kind::Text)
                }
                ("MOD", _) => (format!("MOD({sql}, {right})"), kind),
                // Between other values, these give one of their operands.
                (_, 0 | 1) if kind != Kind::Flag || other != Kind::Flag => return None,
                _ => (format!("{sql} {operator} {right}"), if level <= 2 { Kind::Flag } else { kind }),
            };
        }
        Some((sql, kind))
    }

    fn unary(&mut self) -> Translated {
        if self.eat("!").is_some() {
            return self
                .unary()
                .filter(|(_, kind)| *kind == Kind::Flag)
                .map(|(sql, kind)| (format!("(NOT {sql})"), kind));
        }
        if self.eat("-").is_some() {
            return self.unary().filter(|(sql, _)| !sql.starts_with('-')).map(|(sql, kind)| (format!("-{sql}"), kind));
        }
        let (mut sql, mut kind) = self.primary()?;
        while self.eat(".").is_some() {
            let name = self.word().filter(|_| kind == Kind::Text)?;
            let (_, function, result) = METHODS.iter().find(|(method, ..)| *method == name)?;
            let arguments = if name == "length" { Vec::new() } else { self.arguments()? };
            (sql, kind) = (format!("{function}({})", [vec![sql], arguments].concat().join(", ")), *result);
        }
        Some((sql, kind))
    }

    fn primary(&mut self) -> Translated {
        if self.eat("(").is_some() {
            let (sql, kind) = self.conditional()?;
            return self.eat(")").map(|()| (format!("({sql})"), kind));
        }
        if let Some(quote) = ["'", "\""].into_iter().find(|quote| self.eat(quote).is_some()) {
            let (content, rest) = self.rest.split_once(quote).filter(|(content, _)| !content.contains('\\'))?;
            self.rest = rest;
            return Some((format!("{quote}{content}{quote}"), Kind::Text));
        }
        if let Some(digits) = self.run_of(|character| character.is_ascii_digit() || character == '.') {
            return Some((digits.to_owned(), Kind::Number));
        }
        match self.word()? {
            flag @ ("true" | "false") => Some((flag.to_uppercase(), Kind::Flag)),
            "Math" => {
                let name = self.eat(".").and_then(|()| self.word())?;
                let (_, function) = MATH.iter().find(|(known, _)| *known == name)?;
                Some((format!("{function}({})", self.arguments()?.join(", ")), Kind::Number))
            }
            name => {
                self.parameters.iter().find(|(known, _)| known == name).map(|(_, kind)| (quote_identifier(name), *kind))
            }
        }
    }

    fn arguments(&mut self) -> Option<Vec<String>> {
        self.eat("(")?;
        let mut arguments = Vec::new();
        while self.eat(")").is_none() {
            arguments.push(self.conditional()?.0);
            self.eat(",");
        }
        Some(arguments)
    }
}

//! The one error type. It stays structured from where it is raised to the editor's underline.

use serde::{Deserialize, Serialize};
use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A range of UTF-8 byte offsets into the SQL text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    /// The smallest span that covers both.
    pub fn to(self, other: Span) -> Span {
        Span { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// The covered text, or nothing if the span belongs to another text.
    pub fn text(self, sql: &str) -> &str {
        sql.get(self.start as usize..self.end as usize).unwrap_or_default()
    }

    /// The line and column of the span's start, both counted from 1.
    pub fn line_and_column(self, sql: &str) -> (usize, usize) {
        let before = sql.get(..self.start as usize).unwrap_or(sql);
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        (before.matches('\n').count() + 1, before[line_start..].chars().count() + 1)
    }
}

/// BigQuery's error reasons, and two of our own: `Unsupported` and `InternalError`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reason {
    InvalidQuery,
    Invalid,
    NotFound,
    Duplicate,
    ResourceInUse,
    ResourcesExceeded,
    BytesBilledLimitExceeded,
    Stopped,
    /// Valid GoogleSQL that is not built.
    Unsupported,
    /// Always a bug.
    InternalError,
}

/// Pointer-sized, so that `Result` costs little in hot loops.
#[derive(Clone, Debug, PartialEq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
struct Details {
    reason: Reason,
    message: String,
    span: Option<Span>,
}

impl Error {
    #[cold]
    pub fn new(reason: Reason, message: impl Into<String>) -> Error {
        Error(Box::new(Details { reason, message: message.into(), span: None }))
    }

    /// A mistake in SQL text, or a run-time failure such as overflow.
    pub fn query(message: impl Into<String>) -> Error {
        Error::new(Reason::InvalidQuery, message)
    }

    /// A mistake in a file or an option.
    pub fn invalid(message: impl Into<String>) -> Error {
        Error::new(Reason::Invalid, message)
    }

    pub fn unsupported(feature: impl fmt::Display) -> Error {
        Error::new(Reason::Unsupported, format!("Tabquery does not support {feature}"))
    }

    pub fn exceeded(cause: impl fmt::Display) -> Error {
        Error::new(Reason::ResourcesExceeded, format!("Resources exceeded during query execution: {cause}"))
    }

    pub fn internal(message: impl fmt::Display) -> Error {
        Error::new(Reason::InternalError, format!("Internal error: {message}"))
    }

    /// Points at `span`, unless the error already points somewhere more precise.
    pub fn at(mut self, span: impl Into<Option<Span>>) -> Error {
        self.0.span = self.0.span.or(span.into());
        self
    }

    /// Points at `span` instead, for an error raised in another text such as a view's.
    pub fn moved_to(mut self, span: impl Into<Option<Span>>) -> Error {
        self.0.span = span.into();
        self
    }

    /// Adds "Did you mean …?" when one of `candidates` is a likely spelling of `name`.
    pub fn suggest<S: AsRef<str>>(mut self, name: &str, candidates: impl IntoIterator<Item = S>) -> Error {
        let name = name.to_lowercase();
        let tolerance = name.chars().count().div_ceil(3);
        let scored =
            candidates.into_iter().map(|each| (strsim::osa_distance(&name, &each.as_ref().to_lowercase()), each));
        let likely = scored.filter(|(distance, _)| *distance <= tolerance && *distance < name.len());
        // A letter is more often left out than added.
        if let Some((_, closest)) = likely.min_by_key(|(distance, each)| (*distance, each.as_ref().len() < name.len()))
        {
            self.0.message += &format!("; Did you mean {}?", closest.as_ref());
        }
        self
    }

    pub fn with_message(mut self, message: impl Into<String>) -> Error {
        self.0.message = message.into();
        self
    }

    pub fn reason(&self) -> Reason {
        self.0.reason
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn span(&self) -> Option<Span> {
        self.0.span
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.message())
    }
}

impl std::error::Error for Error {}

/// Returns an `invalidQuery` error with a formatted message, optionally `at` a span.
#[macro_export]
macro_rules! fail {
    (at $span:expr, $($message:tt)+) => { return Err($crate::Error::query(format!($($message)+)).at($span)) };
    ($($message:tt)+) => { return Err($crate::Error::query(format!($($message)+))) };
}

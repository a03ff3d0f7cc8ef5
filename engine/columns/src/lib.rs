//! The vocabulary that every other crate shares. Start at [`Type`] and [`Vector`].

mod array_check;
mod batch;
pub mod bits;
mod builder;
mod concat;
mod error;
mod faults;
pub mod job;
pub mod memory;
mod ranges;
mod select;
mod stream;
mod types;
mod value;
mod vector;

pub use arrow_buffer::{
    ArrowNativeType, BooleanBuffer, BooleanBufferBuilder, Buffer, NullBuffer, NullBufferBuilder, ScalarBuffer,
    ToByteSlice, i256,
};
pub use batch::{BATCH_ROWS, Batch};
pub use builder::Builder;
pub use error::{Error, Reason, Result, Span};
pub use faults::Faults;
pub use ranges::{
    COPY_BLOCK, Lists, Ranges, Strings, StringsBuilder, append_range, copy_range, copy_short, gather, order_ranges,
    places_of,
};
pub use select::NO_ROW;
pub use stream::{Emitter, Stream};
pub use types::{Field, Type};
pub use value::{Interval, MICROS_PER_DAY, Value, float_of_rank, float_rank};
pub use vector::{Data, Native, Vector};

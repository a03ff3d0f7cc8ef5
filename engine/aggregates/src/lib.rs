//! Aggregate and window functions. [`resolve`] finds one; an [`Aggregator`] runs it over groups, and
//! a [`WindowCall`] over frames. The declarations are in `functions`.
//!
//! Invariant: a group's failure, or a fault among its arguments, is a fault on its result.

mod aggregator;
mod declaration;
mod fold;
mod functions;
mod groups;
mod top;
mod window;

pub use aggregator::{Aggregator, Arguments, Options};
pub use declaration::{Function, Kind, Over, Usage};
pub use functions::{kind_of, names, reference, resolve, single_value};
pub use groups::Groups;
pub use window::{Bound, Frame, FrameUnits, Partitions, WindowCall, WindowResults};

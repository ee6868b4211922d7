//! Places on the floor: tiles, spans of rows or columns, and hexagons.

mod extent;
mod hex;

pub use extent::Extent;
pub(crate) use extent::Span;
pub(crate) use hex::MASK;
pub use hex::{Direction, Hex};

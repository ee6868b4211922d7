//! Places on the floor: tiles, spans of rows or columns, and hexagons.

mod extent;
mod hex;
mod span;

pub use extent::Extent;
pub(crate) use extent::Shape;
pub(crate) use hex::MASK;
pub use hex::{Direction, Hex};
pub(crate) use span::Span;

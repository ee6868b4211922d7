//! Places on the floor: tiles, spans of rows or columns, hexagons, windows and tori.

mod extent;
mod hex;
mod span;
mod torus;
mod window;

pub use extent::Extent;
pub(crate) use hex::MASK;
pub use hex::{Direction, Hex};
pub(crate) use span::Span;
pub use torus::Torus;
pub(crate) use window::Window;

//! Golly's extended RLE. Golly's hexagonal neighbourhood lacks the other diagonal than ours, so its
//! coordinates are `x = q + r` and `y = r`.

mod header;
mod read;
mod write;

pub(super) use read::read;
pub(super) use write::{is_beyond_golly, write};

//! Tiles and steps, in axial coordinates.
//!
//! Each row sits half a tile east of the row above it, so the six neighbours of a tile are its
//! 3x3 square without one diagonal:
//!
//! ```text
//! 0 1 1      .  nw ne
//! 1 0 1      w  .  e
//! 1 1 0      sw se .
//! ```

use std::fmt;
use std::ops::{Add, Sub};

use crate::error::{Error, ErrorKind, Result};

/// Which tiles of the 3x3 square around a tile are its neighbours, by row and then column.
pub(crate) const MASK: [[bool; 3]; 3] = [[false, true, true], [true, false, true], [true, true, false]];

/// A tile of the floor, in axial coordinates. The reference tile is at `(0, 0)`.
///
/// ```
/// use hexfloor::{Direction, Hex};
///
/// assert_eq!(Hex::ORIGIN.step(Direction::NorthEast), Hex::new(1, -1));
/// assert_eq!((Hex::new(3, 4) + Hex::new(1, 0) - Hex::new(0, 5)).to_string(), "(4, -1)");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Hex {
    /// The column: grows to the east.
    pub q: i64,
    /// The row: grows to the south-east.
    pub r: i64,
}

impl Hex {
    /// The reference tile, where every walk starts.
    pub const ORIGIN: Hex = Hex::new(0, 0);

    /// The largest size of a black tile's `q` and `r`. Sums and differences of coordinates
    /// within it fit in an `i64`.
    pub const LIMIT: i64 = 2_000_000_000_000_000_000;

    /// The tile in the axial column `q` of row `r`.
    pub const fn new(q: i64, r: i64) -> Hex {
        Hex { q, r }
    }

    /// The neighbour in `direction`. Coordinates stop at the ends of `i64`.
    #[must_use]
    pub const fn step(self, direction: Direction) -> Hex {
        let (q, r) = match direction {
            Direction::East => (1, 0),
            Direction::SouthEast => (0, 1),
            Direction::SouthWest => (-1, 1),
            Direction::West => (-1, 0),
            Direction::NorthWest => (0, -1),
            Direction::NorthEast => (1, -1),
        };
        Hex::new(self.q.saturating_add(q), self.r.saturating_add(r))
    }

    /// The tile at `(q, r)`, or an error if that is past [`Hex::LIMIT`].
    #[inline]
    pub(crate) fn checked(q: impl Into<i128>, r: impl Into<i128>) -> Result<Hex> {
        let q = q.into();
        let r = r.into();
        if q.abs().max(r.abs()) > Hex::LIMIT.into() {
            return Err(past_limit(q, r));
        }
        Ok(Hex::new(q as i64, r as i64))
    }
}

#[cold]
fn past_limit(q: i128, r: i128) -> Error {
    Error::new(ErrorKind::OutOfRange, format!("the tile at q = {q}, r = {r} is past the coordinate limit of 2e18"))
}

impl From<(i64, i64)> for Hex {
    fn from((q, r): (i64, i64)) -> Hex {
        Hex::new(q, r)
    }
}

/// Coordinates stop at the ends of `i64`, as in [`Hex::step`].
impl Add for Hex {
    type Output = Hex;

    fn add(self, other: Hex) -> Hex {
        Hex::new(self.q.saturating_add(other.q), self.r.saturating_add(other.r))
    }
}

/// Coordinates stop at the ends of `i64`, as in [`Hex::step`].
impl Sub for Hex {
    type Output = Hex;

    fn sub(self, other: Hex) -> Hex {
        Hex::new(self.q.saturating_sub(other.q), self.r.saturating_sub(other.r))
    }
}

/// As the axial `(q, r)`.
impl fmt::Display for Hex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("({}, {})", self.q, self.r))
    }
}

/// One step of a walk. It displays as in a tile list: `e`, `se` and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// `e`: `q + 1`.
    East,
    /// `se`: `r + 1`.
    SouthEast,
    /// `sw`: `q - 1`, `r + 1`.
    SouthWest,
    /// `w`: `q - 1`.
    West,
    /// `nw`: `r - 1`.
    NorthWest,
    /// `ne`: `q + 1`, `r - 1`.
    NorthEast,
}

impl Direction {
    /// All six, clockwise from the east.
    pub const ALL: [Direction; 6] = [
        Direction::East,
        Direction::SouthEast,
        Direction::SouthWest,
        Direction::West,
        Direction::NorthWest,
        Direction::NorthEast,
    ];

    /// The step as a tile list spells it.
    pub const fn name(self) -> &'static str {
        match self {
            Direction::East => "e",
            Direction::SouthEast => "se",
            Direction::SouthWest => "sw",
            Direction::West => "w",
            Direction::NorthWest => "nw",
            Direction::NorthEast => "ne",
        }
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

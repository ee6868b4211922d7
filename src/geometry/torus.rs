//! A floor whose edges are joined.
//!
//! Golly wraps `x = q + r` round the width and `y = r` round the height. So a tile is the same as
//! the one `(width, 0)` away, and as the one `(-height, height)` away. Golly keeps a rectangle of
//! `x` and `y`, and we keep one of `q` and `r`, which fills a grid. The two differ only in where
//! each row is cut.

use std::fmt;

use super::{Hex, Span, Window};
use crate::error::{Error, ErrorKind, Result};

/// A bounded floor that wraps round: Golly's `:Tw,h`. It is part of a [`Rule`](crate::Rule).
///
/// A floor on it has its tiles in the `width` columns from `q = -(width / 2)` and the `height` rows
/// from `r = -(height / 2)`.
///
/// ```
/// use hexfloor::{Hex, Rule};
///
/// let torus = "B2/S12H:T10,4".parse::<Rule>()?.torus().unwrap();
/// assert_eq!(torus.wrap(Hex::new(5, 0)), Hex::new(-5, 0));
/// assert_eq!(torus.wrap(Hex::new(0, 2)), Hex::new(4, -2));
/// # Ok::<(), hexfloor::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Torus {
    width: u32,
    height: u32,
}

impl Torus {
    /// The longest side, as in Golly.
    pub const LIMIT: u64 = 2_000_000_000;

    /// Fails unless both sides are from 1 to [`Torus::LIMIT`].
    pub fn new(width: u64, height: u64) -> Result<Torus> {
        if ![width, height].iter().all(|side| (1..=Torus::LIMIT).contains(side)) {
            let cause = format!("a torus has sides from 1 to 2e9, and not {width} by {height}");
            return Err(Error::new(ErrorKind::Rule, cause));
        }
        Ok(Torus { width: width as u32, height: height as u32 })
    }

    /// The tiles in a row.
    pub fn width(self) -> u64 {
        self.width.into()
    }

    /// The number of rows.
    pub fn height(self) -> u64 {
        self.height.into()
    }

    /// The tile of the torus at which a walk to `tile` ends.
    pub fn wrap(self, tile: Hex) -> Hex {
        self.wrap_far(tile.q.into(), tile.r.into())
    }

    pub(crate) fn wrap_far(self, q: i128, r: i128) -> Hex {
        let into = |span: Span, at: i128| span.low + (at - i128::from(span.low)).rem_euclid(span.len().into()) as i64;
        let row = into(self.window().r, r);
        Hex::new(into(self.window().q, q + r - i128::from(row)), row)
    }

    /// Where a floor keeps its tiles. The same spans are Golly's `x` and `y`.
    pub(crate) fn window(self) -> Window {
        Window { q: Span::centred(self.width()), r: Span::centred(self.height()) }
    }

    /// The moves that leave every tile the same tile, and bring some of `from` into `to`.
    pub(crate) fn laps(self, from: Window, to: Window) -> impl Iterator<Item = Hex> {
        let width = i64::from(self.width);
        let height = i64::from(self.height);
        let laps = |from: Span, to: Span, side: i64| {
            (-(from.high - to.low).div_euclid(side)..=(to.high - from.low).div_euclid(side)).map(move |lap| lap * side)
        };
        laps(from.r, to.r, height)
            .flat_map(move |down| laps(from.q.moved(-down), to.q, width).map(move |east| Hex::new(east - down, down)))
    }
}

/// As in a rule, after the colon: `T10,4`.
impl fmt::Display for Torus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("T{},{}", self.width, self.height))
    }
}

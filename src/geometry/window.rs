//! A rectangle of rows and columns.

use std::ops::RangeInclusive;

use super::{Hex, Span};
use crate::error::{Error, ErrorKind, Result};

/// The tiles in columns `q` of rows `r`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Window {
    pub q: Span,
    pub r: Span,
}

impl Window {
    /// Fails if a range is empty or past [`Hex::LIMIT`].
    pub fn checked(q: RangeInclusive<i64>, r: RangeInclusive<i64>) -> Result<Window> {
        if q.is_empty() || r.is_empty() {
            return Err(Error::new(ErrorKind::Argument, format!("the window of q = {q:?}, r = {r:?} holds no tile")));
        }
        let first = Hex::checked(*q.start(), *r.start())?;
        let last = Hex::checked(*q.end(), *r.end())?;
        Ok(Window { q: Span::new(first.q, last.q), r: Span::new(first.r, last.r) })
    }

    /// More than any tile can reach, and still far from overflowing.
    pub const ENDLESS: Window = {
        let all = Span { low: -2 * Hex::LIMIT, high: 2 * Hex::LIMIT };
        Window { q: all, r: all }
    };

    pub fn grown(self, steps: usize) -> Window {
        Window { q: self.q.grown(steps as i64), r: self.r.grown(steps as i64) }
    }

    pub fn moved(self, by: Hex) -> Window {
        Window { q: self.q.moved(by.q), r: self.r.moved(by.r) }
    }

    pub fn intersection(self, other: Window) -> Option<Window> {
        Some(Window { q: self.q.intersection(other.q)?, r: self.r.intersection(other.r)? })
    }

    pub fn contains(self, other: Window) -> bool {
        self.q.contains(other.q) && self.r.contains(other.r)
    }
}

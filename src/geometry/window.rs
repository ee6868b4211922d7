//! A rectangle of rows and columns.

use super::{Hex, Span};

/// The tiles in columns `q` of rows `r`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Window {
    pub q: Span,
    pub r: Span,
}

impl Window {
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

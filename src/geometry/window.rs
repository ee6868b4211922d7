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

    pub fn contains(self, other: Window) -> bool {
        self.q.contains(other.q) && self.r.contains(other.r)
    }
}

//! A rectangle of words.

use std::ops::Range;

use crate::geometry::{Extent, Span, Window};

/// Some rows and slots of the endless floor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Frame {
    pub rows: Span,
    pub slots: Span,
}

impl Frame {
    pub fn around(extent: Extent) -> Frame {
        Frame::of_window(extent.window())
    }

    pub fn of_window(window: Window) -> Frame {
        Frame { rows: window.r, slots: window.q.slots() }
    }

    /// A frame with room on all sides for a small floor to grow into. It has less where the floor is `expected` to grow
    /// by less.
    pub fn with_slack(window: Window, expected: u64) -> Frame {
        const MIN_SLACK: u64 = 48;
        let grown = |span: Span| span.grown(expected.min(span.len() / 4).max(MIN_SLACK) as i64);
        Frame { rows: grown(window.r), slots: grown(window.q).slots() }
    }

    pub fn window(&self) -> Window {
        Window { q: Span::new(64 * self.slots.low, 64 * self.slots.high + 63), r: self.rows }
    }

    pub fn contains(&self, other: &Frame) -> bool {
        self.rows.contains(other.rows) && self.slots.contains(other.slots)
    }

    pub fn union(self, other: Frame) -> Frame {
        Frame { rows: self.rows.union(other.rows), slots: self.slots.union(other.slots) }
    }

    pub fn intersection(self, other: Frame) -> Option<Frame> {
        Some(Frame { rows: self.rows.intersection(other.rows)?, slots: self.slots.intersection(other.slots)? })
    }

    pub fn words(&self) -> u64 {
        self.rows.len().saturating_mul(self.slots.len())
    }

    /// The numbers of rows and slots. The frame must be small enough to have been allocated.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows.len() as usize, self.slots.len() as usize)
    }

    /// Where `slot` of row `r` is stored.
    pub fn index(&self, r: i64, slot: i64) -> usize {
        (r - self.rows.low) as usize * self.shape().1 + (slot - self.slots.low) as usize
    }

    pub fn indices(&self, r: i64, slots: Span) -> Range<usize> {
        debug_assert!(self.slots.contains(slots));
        let start = self.index(r, slots.low);
        start..start + slots.len() as usize
    }
}

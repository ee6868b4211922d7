//! The sizes of a pack's floors and of its arena.

use crate::stencil::kernel::pack::{COUNTED_ROWS, SPARE_COLUMNS};

/// A number of columns and of rows.
#[derive(Clone, Copy, Default)]
pub(crate) struct Size {
    pub(super) width: usize,
    pub(super) height: usize,
}

impl Size {
    /// The size of an arena in which floors of this size can grow and drift for so many `days`.
    pub(super) fn with_room_for(self, days: usize) -> Size {
        Size { width: self.width + 3 * days + SPARE_COLUMNS, height: self.height + 2 * (days + COUNTED_ROWS) + 1 }
    }

    pub(super) fn holds(self, other: Size) -> bool {
        self.width >= other.width && self.height >= other.height
    }

    pub(super) fn plus_sixteenths(self, sixteenths: usize) -> Size {
        let grown = |side: usize| side + side * sixteenths / 16;
        Size { width: grown(self.width), height: grown(self.height) }
    }

    /// The size after `times` the growth that there has been since the `earlier` size.
    pub(super) fn extrapolated(self, earlier: Size, times: f64) -> Size {
        let grown = |side: usize, earlier: usize| side + (side.saturating_sub(earlier) as f64 * times) as usize;
        Size { width: grown(self.width, earlier.width), height: grown(self.height, earlier.height) }
    }
}

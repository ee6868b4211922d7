//! Works out which slabs some tiles need.

use super::{Buffer, Frame};
use crate::error::Result;
use crate::geometry::Span;
use crate::support::memory::filled;

/// A slab ends at each multiple of this row. Higher ones waste more beside a slanted edge, and lower
/// ones take more time to look after.
pub(crate) const SLAB_ROWS: i64 = 128;

/// A box of up to this many words is one slab.
const SMALL_WORDS: u64 = 4096;

/// Frames that share no row, and together hold all that were added.
pub(crate) struct Silhouette {
    whole: Frame,
    /// One frame for every [`SLAB_ROWS`] rows, or none if the whole is small.
    steps: Vec<Option<Frame>>,
}

impl Silhouette {
    /// An empty silhouette, for frames that lie within `whole`.
    pub fn within(whole: Frame) -> Result<Silhouette> {
        let steps = step_of(whole.rows.high).abs_diff(step_of(whole.rows.low)) + 1;
        Ok(Silhouette { whole, steps: filled(None, if whole.words() <= SMALL_WORDS { 0 } else { steps })? })
    }

    /// The silhouette of all `frames`, unless there are none.
    pub fn of(frames: impl Iterator<Item = Frame> + Clone) -> Result<Option<Silhouette>> {
        let Some(whole) = frames.clone().reduce(Frame::union) else { return Ok(None) };
        let mut silhouette = Silhouette::within(whole)?;
        frames.for_each(|frame| silhouette.add(frame));
        Ok(Some(silhouette))
    }

    #[inline]
    pub fn add(&mut self, frame: Frame) {
        if self.steps.is_empty() {
            return;
        }
        for step in step_of(frame.rows.low)..=step_of(frame.rows.high) {
            let first = step * SLAB_ROWS;
            let rows = Span::new(frame.rows.low.max(first), frame.rows.high.min(first + SLAB_ROWS - 1));
            let added = Frame { rows, ..frame };
            let known = &mut self.steps[(step - step_of(self.whole.rows.low)) as usize];
            *known = Some(known.map_or(added, |known| known.union(added)));
        }
    }

    /// From north to south.
    pub fn frames(&self) -> impl Iterator<Item = Frame> + Clone {
        self.steps.iter().flatten().copied().chain(self.steps.is_empty().then_some(self.whole))
    }

    /// What its slabs would reserve.
    pub fn bytes(&self) -> u64 {
        self.frames().map(|frame| Buffer::bytes_for(frame.words())).fold(0, u64::saturating_add)
    }
}

fn step_of(r: i64) -> i64 {
    r.div_euclid(SLAB_ROWS)
}

//! A patch with all that the sweep keeps beside it.

use super::back_buffer::BackBuffer;
use super::detector::{CycleDetector, size};
use crate::geometry::Extent;
use crate::stencil::floor::{APART, Joinable, Patch};

#[derive(Debug)]
pub(crate) struct ActivePatch {
    pub patch: Patch,
    /// The patch's back buffer. A small patch has none, since it is swept in place as a stack.
    pub back_buffer: Option<Box<BackBuffer>>,
    pub(super) detector: CycleDetector,
    joined: Option<Joined>,
}

/// How things stood when a patch was joined from others.
#[derive(Clone, Copy, Debug)]
struct Joined {
    size: u64,
    days_swept: u64,
}

impl From<Patch> for ActivePatch {
    fn from(patch: Patch) -> ActivePatch {
        ActivePatch { patch, back_buffer: None, detector: CycleDetector::default(), joined: None }
    }
}

impl AsRef<Patch> for ActivePatch {
    fn as_ref(&self) -> &Patch {
        &self.patch
    }
}

impl Joinable for ActivePatch {
    fn patch_mut(&mut self) -> &mut Patch {
        &mut self.patch
    }

    fn expect(&mut self, slices: impl Iterator<Item = Extent>) {
        if let Some(back_buffer) = &mut self.back_buffer {
            slices.for_each(|slice| back_buffer.outline.add(slice));
        }
    }
}

impl ActivePatch {
    pub fn extent(&self) -> Extent {
        self.patch.extent()
    }

    /// The same part, with a `copy` of its tiles.
    pub(super) fn with_tiles(&self, copy: Patch) -> ActivePatch {
        ActivePatch { patch: copy, back_buffer: None, detector: self.detector.clone(), joined: self.joined }
    }

    /// The memory of the patch and of its back buffer.
    pub fn bytes(&self) -> u64 {
        self.patch.bytes() + self.back_buffer.as_ref().map_or(0, |back_buffer| back_buffer.bytes())
    }

    /// The tiles of its extent that are known to lie outside its outline.
    pub fn white_corners(&self) -> f64 {
        self.back_buffer
            .as_ref()
            .map_or(0.0, |back_buffer| (self.extent().area() as u64 as f64 - back_buffer.outline.area()).max(0.0))
    }

    /// Notes that the patch has taken others in, which restarts the search for its period.
    pub(super) fn note_join(&mut self, days_swept: u64) {
        self.detector = CycleDetector::default();
        self.joined = Some(Joined { size: size(self.extent()), days_swept });
    }

    /// A part that is split and joined in turns would never be seen to repeat. So once joined it stays
    /// whole, until it spreads or the run has doubled in length.
    pub(super) fn may_split(&self, days_swept: u64) -> bool {
        self.joined
            .is_none_or(|then| size(self.extent()) > then.size + APART as u64 || days_swept >= 2 * then.days_swept)
    }
}

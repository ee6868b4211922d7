//! A patch with all that the sweep keeps beside it.

use super::spare::Spare;
use super::watch::{Watch, size};
use crate::engine::Engine;
use crate::error::Result;
use crate::floor::{APART, Patch};
use crate::geometry::Extent;
use crate::grid::{Frame, Grid};

#[derive(Debug)]
pub(crate) struct SweptPatch {
    pub(super) patch: Patch,
    /// If the last visit swept it in blocks.
    pub(super) spare: Option<Box<Spare>>,
    pub(super) watch: Watch,
    joined: Option<Joined>,
}

/// How things stood when a patch was joined from others.
#[derive(Clone, Copy, Debug)]
struct Joined {
    size: u64,
    days_swept: u64,
}

impl From<Patch> for SweptPatch {
    fn from(patch: Patch) -> SweptPatch {
        SweptPatch { patch, spare: None, watch: Watch::default(), joined: None }
    }
}

impl AsRef<Patch> for SweptPatch {
    fn as_ref(&self) -> &Patch {
        &self.patch
    }
}

impl SweptPatch {
    pub fn extent(&self) -> Extent {
        self.patch.extent()
    }

    /// With its spare.
    pub(super) fn bytes(&self) -> u64 {
        self.patch.bytes() + self.spare.as_ref().map_or(0, |spare| spare.grid.bytes())
    }

    /// Lets `paste` add tiles within `region`, which the grid must have room for.
    pub(super) fn paste(&mut self, region: Extent, paste: impl FnOnce(&mut Grid)) {
        self.patch.add(region, paste);
        if let Some(spare) = &mut self.spare {
            spare.outline.add(region);
        }
    }

    /// It is another part from now on.
    pub(super) fn note_join(&mut self, days_swept: u64) {
        self.watch = Watch::default();
        self.joined = Some(Joined { size: size(self.extent()), days_swept });
    }

    /// A part that is split and joined in turns would never be seen to repeat. So once joined it stays
    /// whole, until it spreads or the run has doubled in length.
    pub(super) fn may_split(&self, days_swept: u64) -> bool {
        self.joined
            .is_none_or(|then| size(self.extent()) > then.size + APART as u64 || days_swept >= 2 * then.days_swept)
    }

    /// The patch moves into the spare's memory, and the spare into the patch's, so that there are never
    /// more than two buffers.
    pub(super) fn refit(&mut self, frame: Frame, wants_spare: bool, engine: &Engine) -> Result<()> {
        let (mut old, outline) = self.spare.take().map(|spare| (spare.grid, spare.outline)).unzip();
        if frame != self.patch.grid().frame() {
            old = Some(self.patch.move_to(frame, old, engine)?);
        }
        if wants_spare {
            self.spare = Some(Box::new(Spare::new(&self.patch, old, outline, engine)?));
        }
        Ok(())
    }
}

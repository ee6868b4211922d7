//! A patch with all that the sweep keeps beside it.

use super::spare::Spare;
use super::watch::{Watch, size};
use crate::geometry::Extent;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{APART, Joinable, Patch};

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

impl Joinable for SweptPatch {
    fn patch_mut(&mut self) -> &mut Patch {
        &mut self.patch
    }

    fn expect(&mut self, slices: impl Iterator<Item = Extent>) {
        if let Some(spare) = &mut self.spare {
            slices.for_each(|slice| spare.outline.add(slice));
        }
    }
}

impl SweptPatch {
    pub fn extent(&self) -> Extent {
        self.patch.extent()
    }

    /// Whether the engine has a GPU, and the patch is large enough for it.
    pub(super) fn is_for_gpu(&self, engine: &Engine) -> bool {
        engine.gpu.is_some() && self.patch.words() > engine.tuning.gpu.least_words
    }

    /// The same part, with a `copy` of its tiles.
    pub(super) fn with_tiles(&self, copy: Patch) -> SweptPatch {
        SweptPatch { patch: copy, spare: None, watch: self.watch.clone(), joined: self.joined }
    }

    /// With its spare.
    pub(super) fn bytes(&self) -> u64 {
        self.patch.bytes() + self.spare.as_ref().map_or(0, |spare| spare.bytes())
    }

    /// The tiles of its extent that are known to lie outside its outline.
    pub fn white_corners(&self) -> f64 {
        self.spare.as_ref().map_or(0.0, |spare| (self.extent().area() as u64 as f64 - spare.outline.area()).max(0.0))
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
}

//! Keeps a floor's patches fit for the days ahead: joined before they can touch, split when they
//! have drifted apart, and with room to grow.

use super::builder::from_words;
use super::groups::group;
use super::{Floor, words};
use crate::engine::Engine;
use crate::error::Result;
use crate::geometry::Hex;
use crate::grid::Frame;
use crate::kernel::{Logic, Tally};
use crate::runtime::Budget;
use crate::sweep::{self, Patch};

/// A patch with fewer black tiles than one in this many is mostly gaps.
const SPARSE: u64 = 256;

/// Smaller patches cost too little to be worth splitting.
const LEAST_SPLIT_WORDS: u64 = 512;

impl Floor {
    /// Advances by one visit of `days`. After an error, the tiles are as they were.
    pub(crate) fn visit(&mut self, days: usize, logic: Logic, tally: &mut Tally, engine: &Engine) -> Result<()> {
        if let Some(reach) = self.extent().map(|extent| extent.grown(days)) {
            Hex::checked(reach.q.low, reach.r.low)?;
            Hex::checked(reach.q.high, reach.r.high)?;
        }
        // No tile is within `days` of two patches that are further apart than twice that.
        self.join(2 * days, &engine.budget)?;
        self.make_room(days, &engine.budget)?;
        sweep::visit(&mut self.patches, days, logic, tally, engine)
    }

    fn join(&mut self, gap: usize, budget: &Budget) -> Result<()> {
        if self.patches.len() < 2 {
            return Ok(());
        }
        let mut groups = group(self.patches.iter().map(|patch| patch.extent), gap);
        groups.retain(|group| group.members.len() > 1);
        let mut absorbed = vec![false; self.patches.len()];
        for &member in groups.iter().flat_map(|group| &group.members) {
            absorbed[member] = true;
            self.patches[member].drop_spare();
        }
        let grids = groups.iter().map(|group| Patch::bytes_for(Frame::around(group.extent), 1));
        budget.check(grids.fold(self.bytes(), u64::saturating_add))?;
        let joined = groups.iter().map(|group| {
            Patch::joined(
                Frame::around(group.extent),
                group.extent,
                group.members.iter().map(|&member| &self.patches[member]),
            )
        });
        let joined = joined.collect::<Result<Vec<_>>>()?;
        let mut absorbed = absorbed.into_iter();
        self.patches.retain(|_| absorbed.next() == Some(false));
        self.patches.extend(joined);
        Ok(())
    }

    fn make_room(&mut self, days: usize, budget: &Budget) -> Result<()> {
        let bytes = |roomy: bool| {
            self.patches
                .iter()
                .map(|patch| Patch::bytes_for(patch.frame_for(days, roomy), 2))
                .fold(0, u64::saturating_add)
        };
        let roomy = budget.allows(bytes(true));
        if !roomy {
            budget.check(bytes(false))?;
        }
        for patch in &mut self.patches {
            patch.move_to(patch.frame_for(days, roomy))?;
        }
        self.patches.iter_mut().try_for_each(Patch::add_spare)
    }

    /// Lays sparse patches out anew, which parts the groups within them.
    pub(crate) fn split_sparse(&mut self, budget: &Budget) {
        let mut bytes = self.bytes();
        for index in (0..self.patches.len()).rev() {
            let patch = &self.patches[index];
            if patch.box_size() < LEAST_SPLIT_WORDS || patch.count() * SPARSE >= patch.box_size() * 64 {
                continue;
            }
            let words = words::of_patches(std::slice::from_ref(patch));
            // Without the memory to split it, the patch goes on as it is.
            if let Ok(parts) = from_words(words, &budget.less(bytes))
                && parts.patches.len() > 1
            {
                bytes += parts.bytes();
                bytes -= self.patches.swap_remove(index).bytes();
                self.patches.extend(parts.patches);
            }
        }
    }

    /// Gives back the second buffers, which the next visit allocates again.
    pub(crate) fn drop_spares(&mut self) {
        self.patches.iter_mut().for_each(Patch::drop_spare);
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.patches.iter().map(Patch::bytes).sum()
    }
}

//! Keeps a floor's patches fit for the days ahead: joined before they can touch, split when they
//! have drifted apart, and with room to grow.

use super::Sweep;
use super::spare::Spare;
use crate::error::Result;
use crate::floor::{Floor, Patch, group};
use crate::grid::Frame;
use crate::kernel::Window;
use crate::runtime::{Budget, filled};

/// A patch with fewer black tiles than one in this many is mostly gaps.
const SPARSE: u64 = 256;

/// A patch with shorter sides costs too little to be worth splitting.
const LEAST_SPLIT_SIDE: u64 = 256;

/// A grid this many times larger than a fresh one would be is given back.
const MOST_WASTE: u64 = 3;

impl Sweep {
    /// Joins the patches that are no more than `gap` steps apart.
    pub(super) fn join(&mut self, gap: usize, budget: &Budget) -> Result<()> {
        if self.patches().len() < 2 {
            return Ok(());
        }
        let count = self.patches().len();
        // Each patch's own bookkeeping has room for this.
        let groups = group(self.patches().iter().map(Patch::extent), gap, budget)?;
        if groups.extents.len() == count {
            return Ok(());
        }
        let mut members = filled(0usize, groups.extents.len() as u64)?;
        groups.group_of.iter().for_each(|&group| members[group] += 1);
        let absorbed = || (0..count).filter(|&index| members[groups.group_of[index]] > 1);
        absorbed().for_each(|index| self.spares[index] = None);
        let joined = || groups.extents.iter().zip(&members).map(|(&extent, &members)| (members > 1).then_some(extent));
        budget.check(joined().flatten().map(Patch::bytes_around).fold(self.bytes(), u64::saturating_add))?;
        let mut canvases = joined().map(|extent| extent.map(Patch::canvas).transpose()).collect::<Result<Vec<_>>>()?;
        for index in absorbed().rev() {
            let patch = self.remove(index);
            if let Some(canvas) = &mut canvases[groups.group_of[index]] {
                canvas.grid.paste(patch.grid(), patch.extent());
            }
        }
        self.add(canvases.into_iter().flatten().map(Patch::from).collect());
        Ok(())
    }

    /// Gives every patch padding for `days`, and a spare.
    pub(super) fn make_room(&mut self, days: usize, budget: &Budget) -> Result<()> {
        let bytes = |roomy: bool| {
            let frames = self.patches().iter().map(|patch| frame_for(patch, days, roomy));
            frames.map(|frame| Patch::bytes_for(frame).saturating_add(frame.bytes())).fold(0, u64::saturating_add)
        };
        let roomy = budget.allows(bytes(true));
        if !roomy {
            budget.check(bytes(false))?;
        }
        for (patch, spare) in self.state.floor.patches_mut().iter_mut().zip(&mut self.spares) {
            let frame = frame_for(patch, days, roomy);
            if frame != patch.grid().frame() {
                // The spare goes first, so that there are never more than two buffers.
                *spare = None;
                patch.move_to(frame)?;
            }
        }
        for (patch, spare) in self.state.floor.patches().iter().zip(&mut self.spares) {
            if spare.is_none() {
                *spare = Some(Spare::new(patch)?);
            }
        }
        Ok(())
    }

    /// Parts the groups within patches that are mostly gaps.
    pub fn split_sparse(&mut self, budget: &Budget) {
        let mut bytes = self.bytes();
        for index in (0..self.patches().len()).rev() {
            let patch = &self.patches()[index];
            let side = patch.extent().q.len().max(patch.extent().r.len());
            if side < LEAST_SPLIT_SIDE || patch.count() * SPARSE >= patch.box_size() * 64 {
                continue;
            }
            // Without the memory to split it, the patch goes on as it is.
            if let Ok(parts) = Floor::parts_of(patch, &budget.less(bytes))
                && parts.len() > 1
            {
                bytes += parts.iter().map(Patch::bytes).sum::<u64>();
                bytes -= self.remove(index).bytes();
                self.add(parts);
            }
        }
    }

    fn remove(&mut self, index: usize) -> Patch {
        self.spares.swap_remove(index);
        self.state.floor.patches_mut().swap_remove(index)
    }

    fn add(&mut self, patches: Vec<Patch>) {
        self.spares.extend(patches.iter().map(|_| None));
        self.state.floor.patches_mut().extend(patches);
    }
}

/// The frame for `days` more days: the present one if that fits well, else one with room to
/// grow if `roomy`, else the smallest.
fn frame_for(patch: &Patch, days: usize, roomy: bool) -> Frame {
    let reach = patch.extent().grown(days);
    // The row sweep needs a white tile at each end of a row, and reads a little further.
    let (rows, columns) = (reach.r.grown(2 + Window::OVERRUN as i64), reach.q.grown(1));
    let least = Frame { rows, slots: columns.slots() };
    let (fresh, present) = (Frame::with_slack(rows, columns), patch.grid().frame());
    match roomy {
        true if present.contains(&least) && present.bytes() / MOST_WASTE <= fresh.bytes() => present,
        true => fresh,
        false => least,
    }
}

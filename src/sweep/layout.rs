//! Keeps a floor's patches fit for the days ahead: joined before they can touch, split when they
//! have drifted apart, and with room to grow.

use super::spare::Spare;
use super::{Sweep, Visit};
use crate::engine::Engine;
use crate::error::Result;
use crate::floor::{Floor, Patch, group};
use crate::grid::Frame;
use crate::kernel::Stack;
use crate::runtime::filled;

/// A patch with fewer black tiles than one in this many is mostly gaps.
const SPARSE: u64 = 256;

/// A patch with shorter sides costs too little to be worth splitting.
const LEAST_SPLIT_SIDE: u64 = 256;

/// A grid this many times larger than a fresh one would be is given back.
const MOST_WASTE: u64 = 3;

impl Sweep {
    /// Joins the patches that are no more than `gap` steps apart.
    pub(super) fn join(&mut self, gap: usize, engine: &Engine) -> Result<()> {
        let budget = &engine.budget;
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
                canvas.grid.paste(patch.grid(), patch.extent(), engine);
            }
        }
        self.add(canvases.into_iter().flatten().map(Patch::from).collect());
        Ok(())
    }

    /// Gives every patch padding for the visit, and a spare unless it is swept as a stack.
    pub(super) fn make_room(&mut self, visit: &Visit, engine: &Engine) -> Result<()> {
        let is_stack = |patch: &Patch| visit.can_stack(patch, &engine.tuning);
        let frame_for = |patch: &Patch, roomy: bool| frame_for(patch, visit, is_stack(patch), roomy);
        // A patch without a spare has two grids only while it moves.
        let bytes = |roomy: bool| {
            let sizes = self.patches().iter().map(|patch| (frame_for(patch, roomy), is_stack(patch)));
            sizes.fold(0, |bytes, (frame, is_stack)| {
                Patch::bytes_for(frame).saturating_add(if is_stack { 0 } else { frame.bytes() }).saturating_add(bytes)
            })
        };
        let roomy = engine.budget.allows(bytes(true));
        if !roomy {
            engine.budget.check(bytes(false))?;
        }
        // Grids that shrink go first, so that no more is ever taken than before or afterwards.
        for shrinking in [true, false] {
            for (patch, spare) in self.state.floor.patches_mut().iter_mut().zip(&mut self.spares) {
                let (frame, is_stack) = (frame_for(patch, roomy), is_stack(patch));
                spare.take_if(|_| is_stack);
                let moves = frame != patch.grid().frame();
                if shrinking != (frame.bytes() < patch.grid().frame().bytes())
                    || !moves && (is_stack || spare.is_some())
                {
                    continue;
                }
                // The patch moves into the spare's memory, and the spare into the patch's, so that
                // there are never more than two buffers.
                let (mut old, outline) = spare.take().map(|spare| (spare.grid, spare.outline)).unzip();
                if moves {
                    old = Some(patch.move_to(frame, old, engine)?);
                }
                if !is_stack {
                    *spare = Some(Box::new(Spare::new(patch, old, outline, engine)?));
                }
            }
        }
        Ok(())
    }

    /// Parts the groups within patches that are mostly gaps.
    pub fn split_sparse(&mut self, engine: &Engine) {
        let mut bytes = self.bytes();
        for index in (0..self.patches().len()).rev() {
            let patch = &self.patches()[index];
            let side = patch.extent().q.len().max(patch.extent().r.len());
            let is_dense = |step: usize| patch.count_rows(step, engine) * SPARSE >= patch.box_size() * 64;
            // In a dense patch, a few rows alone have enough black tiles.
            if side < LEAST_SPLIT_SIDE || is_dense(32) || is_dense(1) {
                continue;
            }
            // Without the memory to split it, the patch goes on as it is.
            if let Ok(parts) = Floor::parts_of(patch, &engine.budget.less(bytes))
                && parts.len() > 1
            {
                bytes += parts.iter().map(Patch::bytes).sum::<u64>();
                bytes -= self.remove(index).bytes();
                self.add(parts);
            }
        }
    }

    pub(super) fn remove(&mut self, index: usize) -> Patch {
        self.spares.swap_remove(index);
        self.state.floor.patches_mut().swap_remove(index)
    }

    fn add(&mut self, patches: Vec<Patch>) {
        self.spares.extend(patches.iter().map(|_| None));
        self.state.floor.patches_mut().extend(patches);
    }
}

/// The frame for the visit: the present one if that fits well, else one with room to
/// grow if `roomy`, else the smallest.
fn frame_for(patch: &Patch, visit: &Visit, is_stack: bool, roomy: bool) -> Frame {
    let (reach, present) = (patch.extent().grown(visit.days), patch.grid().frame());
    let least = Frame { rows: reach.r, slots: if is_stack { Stack::slots(reach) } else { reach.q.slots() } };
    // Few rules grow by more than half a tile a day, and those only move once more.
    let fresh = Frame::with_slack(reach.r, reach.q, visit.days_after / 2);
    let fresh = Frame { slots: fresh.slots.union(least.slots), ..fresh };
    match roomy {
        true if present.contains(&least) && present.bytes() / MOST_WASTE <= fresh.bytes() => present,
        true => fresh,
        false => least,
    }
}

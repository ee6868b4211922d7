//! Keeps a floor's patches fit for the days ahead: joined before they can touch, split when they
//! have drifted apart, and with room to grow.

use super::spare::Spare;
use super::{Sweep, Visit};
use crate::engine::Engine;
use crate::error::Result;
use crate::floor::{Floor, Patch, group};
use crate::geometry::Extent;
use crate::grid::{Frame, Grid};
use crate::kernel::{MOST_DAYS, Stack};
use crate::runtime::{Budget, filled};

/// A grid this many times larger than a fresh one would be is given back.
const MOST_WASTE: u64 = 3;

impl Sweep {
    /// Joins the patches that are no more than `gap` steps apart, each group into its largest.
    pub fn join(&mut self, gap: usize, visit: &Visit, engine: &Engine) -> Result<()> {
        let count = self.patches().len();
        if count < 2 {
            return Ok(());
        }
        // Each patch's own bookkeeping has room for this.
        let groups = group(self.patches().iter().map(Patch::extent), gap, &Budget::unlimited())?;
        if groups.extents.len() == count {
            return Ok(());
        }
        let mut hosts = filled((0, 0), groups.extents.len() as u64)?;
        for (index, &group) in groups.group_of.iter().enumerate() {
            hosts[group] = hosts[group].max((self.patches()[index].box_size(), index));
        }
        let guests =
            || (0..count).map(|index| (index, hosts[groups.group_of[index]].1)).filter(|(index, host)| index != host);
        guests().for_each(|(guest, _)| self.spares[guest] = None);
        for (&(_, host), &extent) in hosts.iter().zip(groups.extents.iter()) {
            self.widen(host, extent, visit, engine)?;
        }
        for (guest, host) in guests() {
            let [guest, patch] = self.state.floor.patches_mut().get_disjoint_mut([guest, host]).expect("they differ");
            patch.add(guest.extent(), |grid| grid.paste(guest.grid(), guest.extent(), engine));
            self.spares[host].iter_mut().for_each(|spare| spare.outline.add(guest.extent()));
        }
        for (_, host) in guests() {
            self.serials[host] = self.next_serial;
            self.next_serial += 1;
        }
        guests().rev().for_each(|(guest, _)| drop(self.remove(guest)));
        Ok(())
    }

    /// Gives a patch a grid that holds `extent`.
    pub(super) fn widen(&mut self, index: usize, extent: Extent, visit: &Visit, engine: &Engine) -> Result<()> {
        let (patch, spare) = (&mut self.state.floor.patches_mut()[index], &mut self.spares[index]);
        let present = patch.grid().frame();
        if present.contains(&Frame::around(extent)) {
            return Ok(());
        }
        let roomy = frame_for(extent, present, visit, false, true);
        let more = roomy.bytes().saturating_sub(present.bytes()).saturating_mul(2);
        if spare.is_some() && engine.budget.allows(more) {
            return refit(patch, spare, roomy, true, engine);
        }
        *spare = None;
        refit(patch, spare, Frame::around(extent), false, engine)
    }

    /// Lets `paste` add tiles within `region` to a patch that has been widened for them.
    pub(super) fn paste(&mut self, index: usize, region: Extent, paste: impl FnOnce(&mut Grid)) {
        self.state.floor.patches_mut()[index].add(region, paste);
        self.spares[index].iter_mut().for_each(|spare| spare.outline.add(region));
    }

    /// Gives every patch padding for the visit, and a spare unless it is swept as a stack.
    pub(super) fn make_room(&mut self, visit: &Visit, engine: &Engine) -> Result<()> {
        let is_stack = |patch: &Patch| visit.can_stack(patch, &engine.tuning);
        let frame_for =
            |patch: &Patch, roomy: bool| frame_for(patch.extent(), patch.grid().frame(), visit, is_stack(patch), roomy);
        let more_bytes = |roomy: bool| {
            let of_patch = |patch: &Patch| {
                Grid::bytes_for(frame_for(patch, roomy)).saturating_mul(if is_stack(patch) { 1 } else { 2 })
            };
            self.patches().iter().map(of_patch).fold(0, u64::saturating_add).saturating_sub(self.bytes())
        };
        let roomy = engine.budget.allows(more_bytes(true));
        if !roomy {
            engine.budget.check(more_bytes(false))?;
        }
        // A stack has two grids while it moves.
        let engine = &engine.with_budget(engine.budget.with_leeway());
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
                refit(patch, spare, frame, !is_stack, engine)?;
            }
        }
        Ok(())
    }

    /// Parts the groups that lie far apart within patches, if `may_split` says so of a patch's index.
    pub fn split(&mut self, may_split: impl Fn(usize) -> bool, engine: &Engine) {
        for index in (0..self.patches().len()).rev() {
            let patch = &self.patches()[index];
            if !may_split(index) || !patch.may_have_parts(engine) {
                continue;
            }
            // Without the memory to split it, the patch goes on as it is.
            if let Ok(parts) = Floor::parts_of(patch, &engine.budget)
                && parts.len() > 1
            {
                self.remove(index);
                self.add(parts);
            }
        }
    }

    /// The last patch takes its place.
    pub fn remove(&mut self, index: usize) -> Patch {
        self.serials.swap_remove(index);
        self.spares.swap_remove(index);
        self.state.floor.patches_mut().swap_remove(index)
    }

    /// None of their tiles may be black already.
    pub fn add(&mut self, patches: impl IntoIterator<Item = Patch>) {
        self.state.floor.patches_mut().extend(patches);
        let more = (self.patches().len() - self.serials.len()) as u64;
        self.spares.resize_with(self.patches().len(), || None);
        self.serials.extend(self.next_serial..self.next_serial + more);
        self.next_serial += more;
    }
}

/// The patch moves into the spare's memory, and the spare into the patch's, so that there are never
/// more than two buffers.
fn refit(
    patch: &mut Patch,
    spare: &mut Option<Box<Spare>>,
    frame: Frame,
    wants_spare: bool,
    engine: &Engine,
) -> Result<()> {
    let (mut old, outline) = spare.take().map(|spare| (spare.grid, spare.outline)).unzip();
    if frame != patch.grid().frame() {
        old = Some(patch.move_to(frame, old, engine)?);
    }
    if wants_spare {
        *spare = Some(Box::new(Spare::new(patch, old, outline, engine)?));
    }
    Ok(())
}

/// The frame for the visit: the present one if that fits well, else one with room to
/// grow if `roomy`, else the smallest.
fn frame_for(extent: Extent, present: Frame, visit: &Visit, is_stack: bool, roomy: bool) -> Frame {
    let reach = extent.grown(visit.days);
    let least = Frame { rows: reach.r, slots: if is_stack { Stack::slots(reach) } else { reach.q.slots() } };
    // Few rules grow by more than half a tile a day, and those only move once more.
    let fresh = Frame::with_slack(reach.r, reach.q, visit.days_after / 2);
    // A torus needs room for its halo and for what that can reach, and no more.
    let columns = visit.owned.q.grown(2 * MOST_DAYS as i64).slots();
    let fresh = Frame { slots: fresh.slots.intersection(columns).unwrap_or(least.slots).union(least.slots), ..fresh };
    match roomy {
        true if present.contains(&least) && present.bytes() / MOST_WASTE <= fresh.bytes() => present,
        true => fresh,
        false => least,
    }
}

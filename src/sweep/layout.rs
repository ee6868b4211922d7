//! Keeps a floor's patches fit for the days ahead: joined before they can touch, split when they
//! have drifted apart, and with room to grow.

use super::{Sweep, SweptPatch, Visit};
use crate::engine::Engine;
use crate::error::Result;
use crate::floor::{Floor, Patch, group};
use crate::geometry::{Extent, Window};
use crate::grid::{Frame, Grid};
use crate::kernel::{MOST_DAYS, Stack, Tally};
use crate::runtime::{Budget, filled};

/// A grid this many times larger than a fresh one would be is given back.
const MOST_WASTE: u64 = 3;

impl Sweep {
    /// Joins the patches that are no more than `gap` steps apart, each group into its largest.
    pub fn join(&mut self, gap: usize, engine: &Engine) -> Result<()> {
        let tally = Tally::new([]);
        let visit = Visit { days: 1, days_after: u64::MAX, logic: self.logic, owned: Window::ENDLESS, tally };
        self.join_for(gap, &visit, engine)
    }

    /// As [`Sweep::join`], with room for `visit` where that comes cheaply.
    pub(super) fn join_for(&mut self, gap: usize, visit: &Visit, engine: &Engine) -> Result<()> {
        let count = self.patches.len();
        if count < 2 {
            return Ok(());
        }
        // Each patch's own bookkeeping has room for this.
        let groups = group(self.patches.iter().map(SweptPatch::extent), gap, &Budget::unlimited())?;
        if groups.extents.len() == count {
            return Ok(());
        }
        let mut hosts = filled(None, groups.extents.len() as u64)?;
        for (index, &group) in groups.group_of.iter().enumerate() {
            let size = |index: &usize| self.patches[*index].patch.box_size();
            hosts[group] = hosts[group].into_iter().chain([index]).max_by_key(size);
        }
        let host_of = |index: usize| hosts[groups.group_of[index]].filter(|&host| host != index);
        let guests = || (0..count).filter_map(|guest| Some((guest, host_of(guest)?)));
        guests().for_each(|(guest, _)| self.patches[guest].spare = None);
        for (&host, &extent) in hosts.iter().flatten().zip(groups.extents.iter()) {
            self.patches[host].widen(extent, visit, engine)?;
        }
        for (guest, host) in guests() {
            let [guest, host] = self.patches.get_disjoint_mut([guest, host]).expect("they differ");
            host.paste(guest.extent(), |grid| grid.paste(guest.patch.grid(), guest.extent(), engine));
            // A halo is joined before every visit, and makes no new part.
            if visit.owned == Window::ENDLESS {
                host.note_join(self.days_swept + visit.days as u64);
            }
        }
        guests().rev().for_each(|(guest, _)| drop(self.patches.swap_remove(guest)));
        Ok(())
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
            self.patches
                .iter()
                .map(AsRef::as_ref)
                .map(of_patch)
                .fold(0, u64::saturating_add)
                .saturating_sub(self.bytes())
        };
        let roomy = engine.budget.allows(more_bytes(true));
        if !roomy {
            engine.budget.check(more_bytes(false))?;
        }
        // A stack has two grids while it moves.
        let engine = &engine.with_budget(engine.budget.with_leeway());
        // Grids that shrink go first, so that no more is ever taken than before or afterwards.
        for shrinking in [true, false] {
            for swept in &mut self.patches {
                let present = swept.patch.grid().frame();
                let frame = frame_for(&swept.patch, roomy);
                let wants_spare = !is_stack(&swept.patch);
                swept.spare.take_if(|_| !wants_spare);
                let is_fit = frame == present && wants_spare == swept.spare.is_some();
                if !is_fit && shrinking == (frame.bytes() < present.bytes()) {
                    swept.refit(frame, wants_spare, engine)?;
                }
            }
        }
        Ok(())
    }

    /// Gives the groups that lie far apart within a patch their own.
    pub fn split(&mut self, engine: &Engine) {
        for index in (0..self.patches.len()).rev() {
            let swept = &self.patches[index];
            if !swept.may_split(self.days_swept) || !swept.patch.may_have_parts(engine) {
                continue;
            }
            // Without the memory to split it, the patch goes on as it is.
            if let Ok(parts) = Floor::parts_of(&swept.patch, &engine.budget)
                && parts.len() > 1
            {
                self.patches.swap_remove(index);
                self.add(parts);
            }
        }
    }
}

impl SweptPatch {
    /// Gives it a grid that holds `extent`.
    pub(super) fn widen(&mut self, extent: Extent, visit: &Visit, engine: &Engine) -> Result<()> {
        let present = self.patch.grid().frame();
        if present.contains(&Frame::around(extent)) {
            return Ok(());
        }
        let roomy = frame_for(extent, present, visit, false, true);
        let more = roomy.bytes().saturating_sub(present.bytes()).saturating_mul(2);
        if self.spare.is_some() && engine.budget.allows(more) {
            return self.refit(roomy, true, engine);
        }
        self.spare = None;
        self.refit(Frame::around(extent), false, engine)
    }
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

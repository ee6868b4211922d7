//! Keeps a floor's patches fit for the days ahead: joined before they can touch, split when they
//! have drifted apart, and with the memory for a step.

use super::back_buffer::BackBuffer;
use super::queue::Workload;
use super::waves::Room;
use super::{ActivePatch, Step, Sweep};
use crate::error::Result;
use crate::geometry::Window;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Floor, Patch, join};
use crate::stencil::grid::{Buffer, Frame};
use crate::stencil::kernel::Stack;
use crate::support::memory::Budget;

/// A stack's slab that is this many times larger than a fresh one would be is given back.
const MAX_WASTE: u64 = 3;

/// Sweeping a patch takes about this many times as long as planning it and allocating its memory.
const SWEEP_PER_PLAN: u64 = 16;

impl Step {
    /// Joins the patches that could touch during this step. Returns their spacing, as [`join`] does.
    pub fn join_patches(&self, patches: &mut Vec<ActivePatch>, engine: &Engine) -> Result<u64> {
        let threads = engine.threads_for_patches(patches.len());
        // No tile is within the step's days of two patches that are further apart than twice that.
        join(patches, 2 * self.days, &engine.budget, (&engine.pool, threads), |host| {
            // A halo is joined before every step, which must not restart the search for a period.
            if self.owned == Window::ENDLESS {
                host.note_join(self.days_swept_before + self.days as u64);
            }
        })
    }
}

/// The memory of some patches, in bytes.
#[derive(Clone, Copy, Default)]
struct Needs {
    held: u64,
    planned: u64,
    /// The most that one of them holds beyond that for a moment, since a stack has two slabs while it moves.
    moving: u64,
}

impl Needs {
    fn with(self, other: Needs) -> Needs {
        Needs {
            held: self.held + other.held,
            planned: self.planned.saturating_add(other.planned),
            moving: self.moving.max(other.moving),
        }
    }

    fn more(self) -> u64 {
        self.planned.saturating_sub(self.held)
    }
}

impl Sweep {
    /// Joins the patches that could touch during `step`, unless all are known to lie too far apart.
    pub(super) fn join_for(&mut self, step: &Step, engine: &Engine) -> Result<()> {
        if self.spacing <= 2 * step.days as u64 || step.owned != Window::ENDLESS {
            self.spacing = 0;
            self.spacing = step.join_patches(&mut self.patches, engine)?;
        }
        Ok(())
    }

    /// Joins the patches that are no more than `gap` steps apart, each group into its largest.
    pub fn join(&mut self, gap: usize, engine: &Engine) -> Result<()> {
        let days_swept = self.days_swept + 1;
        let threads = (&engine.pool, engine.threads_for_patches(self.patches.len()));
        self.spacing = 0;
        self.spacing = join(&mut self.patches, gap, &engine.budget, threads, |host| host.note_join(days_swept))?;
        Ok(())
    }

    /// Gives each stack its padding, and every other patch its back buffer.
    pub(super) fn make_room<'a>(&'a mut self, step: &Step, workload: Workload, engine: &Engine) -> Result<()> {
        let Engine { pool, budget, .. } = engine;
        let threads = engine.threads_for(workload.words / SWEEP_PER_PLAN);
        let threads = threads.max(engine.threads_for_patches(self.patches.len()));
        let (room, needs) = self.plan_what_fits(step, workload, threads, engine)?;

        let threads = if budget.allows(needs.more() + threads as u64 * needs.moving) { threads } else { 1 };
        // What shrinks goes first, so that no more is ever taken than before or afterwards.
        let shrink = |group: &mut [ActivePatch]| {
            let budget = &budget.with_leeway();
            group.iter_mut().try_for_each(|active| active.shrink(step, room, budget))
        };
        pool.reduce_mut(threads, &mut self.patches, shrink, Result::and)?;

        // A large patch is put aside, since it needs all threads for its own fresh pages.
        let grow = |group: &'a mut [ActivePatch]| {
            let budget = &budget.with_leeway();
            let mut large = Vec::new();
            for ActivePatch { patch, back_buffer, .. } in group {
                match back_buffer {
                    Some(back_buffer) => match workload.threads_of(patch, engine) {
                        1 => back_buffer.provide(1, engine)?,
                        threads => large.push((back_buffer, threads)),
                    },
                    None => {
                        new_frame_of_stack(patch, step, room).map_or(Ok(()), |frame| patch.move_to(frame, budget))?
                    }
                }
            }
            Ok(large)
        };
        let append = |all: Result<Vec<_>>, more: Result<Vec<_>>| Ok(itertools::concat([all?, more?]));
        let large = pool.reduce_mut(threads, &mut self.patches, grow, append)?;
        large.into_iter().try_for_each(|(back_buffer, threads)| back_buffer.provide(threads, engine))
    }

    /// Plans the step of every patch, on so many `threads`, with as much room as the memory limit allows.
    fn plan_what_fits(
        &mut self,
        step: &Step,
        workload: Workload,
        threads: usize,
        engine: &Engine,
    ) -> Result<(Room, Needs)> {
        let Engine { pool, budget, .. } = engine;
        let mut plan = |room: Room| {
            let of_group = |group: &mut [ActivePatch]| {
                group.iter_mut().map(|it| it.plan(step, workload, room, engine)).fold(Needs::default(), Needs::with)
            };
            (room, pool.reduce_mut(threads, &mut self.patches, of_group, Needs::with))
        };
        let fits = |(_, needs): &(Room, Needs)| budget.allows(needs.more());
        let ample = plan(Room::Ample);
        if fits(&ample) {
            return Ok(ample);
        }
        let least @ (_, needs) = plan(Room::Least);
        budget.check(needs.more())?;
        if workload.threads == 1 {
            return Ok(least);
        }
        // Only the plan tells what longer waves really take, so they are offered half of what is left.
        let spare_bytes = (budget.left() + needs.held).saturating_sub(needs.planned) / 2;
        Ok(Some(plan(Room::Spare(spare_bytes / 8))).filter(fits).unwrap_or_else(|| plan(Room::Least)))
    }

    /// Splits each patch whose black tiles have drifted into groups that lie far apart.
    pub fn split(&mut self, engine: &Engine) {
        let days_swept = self.days_swept;
        let may_have_parts = |active: &mut ActivePatch| {
            (active.may_split(days_swept) && active.patch.may_have_parts(engine)).then_some(())
        };
        for (index, ()) in self.find_patches(may_have_parts, engine).into_iter().rev() {
            let active = &self.patches[index];
            // Without the memory to split it, the patch goes on as it is.
            if let Ok(parts) = Floor::parts_of(&active.patch, &engine.budget)
                && parts.len() > 1
            {
                self.patches.swap_remove(index);
                self.add(parts);
            }
        }
    }
}

impl ActivePatch {
    /// Chooses between a stack and blocks, and plans the step. `room` is that of the whole floor.
    fn plan(&mut self, step: &Step, workload: Workload, room: Room, engine: &Engine) -> Needs {
        let bytes = self.patch.bytes();
        if step.can_stack(&self.patch, &engine.tuning) {
            self.back_buffer = None;
            return match new_frame_of_stack(&self.patch, step, room) {
                Some(frame) => Needs { held: bytes, planned: Buffer::bytes_for(frame.words()), moving: bytes },
                None => Needs { held: bytes, planned: bytes, moving: 0 },
            };
        }
        let (patch, back_buffer) = self.with_back_buffer();
        let threads = workload.threads_of(patch, engine);
        let own_room = match room {
            Room::Spare(_) if threads == 1 => Room::Least,
            Room::Spare(words) => {
                Room::Spare((words as f64 * (patch.words() as f64 / workload.words as f64).min(1.0)) as u64)
            }
            room => room,
        };
        let planned = bytes + back_buffer.plan(patch, step, threads, own_room, engine);
        Needs { held: bytes + back_buffer.bytes(), planned, moving: 0 }
    }

    /// Gives back the memory that the planned step has no use for.
    fn shrink(&mut self, step: &Step, room: Room, budget: &Budget) -> Result<()> {
        if let Some(back_buffer) = &mut self.back_buffer {
            back_buffer.trim();
            return Ok(());
        }
        let is_smaller = |frame: &Frame| Buffer::bytes_for(frame.words()) < self.patch.bytes();
        let frame = new_frame_of_stack(&self.patch, step, room).filter(is_smaller);
        frame.map_or(Ok(()), |frame| self.patch.move_to(frame, budget))
    }

    /// The patch and its back buffer, which is created empty if there is none yet.
    pub fn with_back_buffer(&mut self) -> (&mut Patch, &mut BackBuffer) {
        let back_buffer = self.back_buffer.get_or_insert_with(|| Box::new(BackBuffer::new(&self.patch)));
        (&mut self.patch, back_buffer)
    }
}

/// A stack is swept within one slab. This is `None` if its present one will do, else a frame with room to
/// grow if the `room` is ample, else the smallest.
fn new_frame_of_stack(patch: &Patch, step: &Step, room: Room) -> Option<Frame> {
    let is_roomy = room == Room::Ample;
    let reach = patch.extent().grown(step.days);
    let least = Frame { rows: reach.r, slots: Stack::slots(reach) };
    // Few rules grow by more than half a tile a day, and those only move once more.
    let fresh = if is_roomy { Frame::with_slack(reach.window(), step.days_after / 2).union(least) } else { least };
    let max_waste = if is_roomy { MAX_WASTE } else { 1 };
    match patch.grid().slabs() {
        [slab] if slab.frame().contains(&least) && slab.buffer().len() as u64 / max_waste <= fresh.words() => None,
        _ => Some(fresh),
    }
}

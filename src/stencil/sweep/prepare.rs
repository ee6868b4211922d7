//! Keeps a floor's patches fit for the days ahead: joined before they can touch, split when they
//! have drifted apart, and with the memory for a step.

use super::back_buffer::BackBuffer;
use super::{ActivePatch, Step, Sweep};
use crate::error::Result;
use crate::geometry::Window;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Floor, Patch, join};
use crate::stencil::grid::{Buffer, Frame};
use crate::stencil::kernel::Stack;

/// A stack's slab that is this many times larger than a fresh one would be is given back.
const MAX_WASTE: u64 = 3;

impl Step {
    /// Joins the patches that could touch during this step.
    pub fn join_patches(&self, patches: &mut Vec<ActivePatch>, engine: &Engine) -> Result<()> {
        // No tile is within the step's days of two patches that are further apart than twice that.
        join(patches, 2 * self.days, &engine.budget, |host| {
            // A halo is joined before every step, which must not restart the search for a period.
            if self.owned == Window::ENDLESS {
                host.note_join(self.days_swept_before + self.days as u64);
            }
        })
    }
}

impl Sweep {
    /// Joins the patches that are no more than `gap` steps apart, each group into its largest.
    pub fn join(&mut self, gap: usize, engine: &Engine) -> Result<()> {
        let days_swept = self.days_swept + 1;
        join(&mut self.patches, gap, &engine.budget, |host| host.note_join(days_swept))
    }

    /// Gives each stack its padding, and every other patch its back buffer.
    pub(super) fn make_room(&mut self, step: &Step, engine: &Engine) -> Result<()> {
        let mut more_bytes = |is_roomy: bool| {
            let needed = self.patches.iter_mut().map(|active| active.plan(step, is_roomy, engine));
            let needed = needed.fold(0, u64::saturating_add);
            needed.saturating_sub(self.bytes())
        };
        let is_roomy = engine.budget.allows(more_bytes(true));
        if !is_roomy {
            let more = more_bytes(false);
            engine.budget.check(more)?;
        }
        // A stack has two slabs while it moves.
        let budget = &engine.budget.with_leeway();
        // What shrinks goes first, so that no more is ever taken than before or afterwards.
        for is_shrinking in [true, false] {
            for ActivePatch { patch, back_buffer, .. } in &mut self.patches {
                match back_buffer {
                    Some(back_buffer) if is_shrinking => back_buffer.trim(),
                    Some(back_buffer) => back_buffer.provide(patch.words(), engine)?,
                    None => {
                        let is_due = |frame: &Frame| !is_shrinking || Buffer::bytes_for(frame.words()) < patch.bytes();
                        if let Some(frame) = new_frame_of_stack(patch, step, is_roomy).filter(is_due) {
                            patch.move_to(frame, budget)?;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Splits each patch whose black tiles have drifted into groups that lie far apart.
    pub fn split(&mut self, engine: &Engine) {
        for index in (0..self.patches.len()).rev() {
            let active = &self.patches[index];
            if !active.may_split(self.days_swept) || !active.patch.may_have_parts(engine) {
                continue;
            }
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
    /// Chooses between a stack and blocks, and returns the bytes that the patch then needs.
    fn plan(&mut self, step: &Step, is_roomy: bool, engine: &Engine) -> u64 {
        let patch = &self.patch;
        if step.can_stack(patch, &engine.tuning) {
            self.back_buffer = None;
            let frame = new_frame_of_stack(patch, step, is_roomy);
            return frame.map_or_else(|| patch.bytes(), |frame| Buffer::bytes_for(frame.words()));
        }
        let (patch, back_buffer) = self.with_back_buffer();
        patch.bytes() + back_buffer.plan(patch, step, is_roomy, engine)
    }

    /// The patch and its back buffer, which is created empty if there is none yet.
    pub fn with_back_buffer(&mut self) -> (&mut Patch, &mut BackBuffer) {
        let back_buffer = self.back_buffer.get_or_insert_with(|| Box::new(BackBuffer::new(&self.patch)));
        (&mut self.patch, back_buffer)
    }
}

/// A stack is swept within one slab. This is `None` if its present one will do, else a frame with room to
/// grow if `is_roomy`, else the smallest.
fn new_frame_of_stack(patch: &Patch, step: &Step, is_roomy: bool) -> Option<Frame> {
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

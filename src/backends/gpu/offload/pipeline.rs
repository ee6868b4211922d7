//! Takes a wave's blocks over the bus, through their passes, and back.
//!
//! While one block is swept, the one before comes down and the next goes up, a load of each between some passes. wgpu
//! chains its submissions, so the bus is idle during a pass. Only the host's copying and surveying overlap the passes.
//!
//! ```text
//! stage    0    1    2    3    4
//! up       A    B    C
//! swept         A    B    C
//! down               A    B    C
//! ```

use itertools::Itertools;

use super::WaveWork;
use super::plan::{Pass, loads};
use super::readback::Readback;
use crate::backends::gpu::{BlockBuffer, BlockLayout, Fetch, Workspace};
use crate::error::Result;
use crate::geometry::Window;
use crate::stencil::grid::{Frame, slabs_in};

/// A block on its way to or from the GPU.
struct Moving {
    frame: Frame,
    buffer: BlockBuffer,
    loads: std::vec::IntoIter<Vec<Frame>>,
}

/// A block in its passes.
struct Sweeping {
    frame: Frame,
    /// The two buffers that the passes alternate between. The first has the latest day.
    buffers: [BlockBuffer; 2],
    /// For each band of the block and its halo, what can be black at the step's end.
    reach: Vec<Window>,
    passes: std::vec::IntoIter<Pass>,
}

pub(super) struct BusPipeline<'a, 'b> {
    pub work: WaveWork<'a>,
    pub workspace: &'a mut Workspace,
    pub readback: &'a mut Readback<'b>,
}

impl BusPipeline<'_, '_> {
    /// `meanwhile` is called when the host has nothing to do but wait for the last block.
    pub fn run(&mut self, blocks: &[Frame], meanwhile: impl FnOnce()) -> Result<()> {
        let mut meanwhile = Some(meanwhile);
        let mut sent: Option<Moving> = None;
        let mut swept: Option<Sweeping> = None;
        for stage in 0..blocks.len() + 2 {
            let mut down = swept.take().map(|swept| self.start_down(swept));
            swept = sent.take().map(|sent| self.start_sweep(sent));
            sent = blocks.get(stage).map(|&frame| self.start_up(frame));
            self.run_stage(sent.as_mut(), swept.as_mut(), down.as_mut())?;
            if let Some(down) = down {
                self.workspace.free(down.buffer);
            }
            if let Some(meanwhile) = meanwhile.take_if(|_| stage == blocks.len()) {
                meanwhile();
            }
        }
        Ok(())
    }

    fn run_stage(
        &mut self,
        mut up: Option<&mut Moving>,
        mut swept: Option<&mut Sweeping>,
        mut down: Option<&mut Moving>,
    ) -> Result<()> {
        let steps = up.iter().chain(&down).map(|moving| moving.loads.len()).max().unwrap_or(0);
        // With nothing to send, the host is done in half the passes, and has the others for its check.
        let shares = if up.is_some() { steps } else { 2 * steps };
        let passes_a_step = swept.as_ref().map_or(0, |swept| swept.passes.len().div_ceil(shares.max(1)));
        let mut awaited = None;
        for _ in 0..steps {
            self.workspace.interleave();
            let fetched = down.as_deref_mut().and_then(|down| self.fetch(down));
            if let Some(up) = &mut up {
                self.send(up)?;
            }
            if let Some(swept) = &mut swept {
                self.run_passes(swept, passes_a_step);
            }
            self.receive(std::mem::replace(&mut awaited, fetched))?;
        }
        self.workspace.interleave();
        if let Some(swept) = swept {
            self.run_passes(swept, usize::MAX);
        }
        self.receive(awaited)
    }

    fn start_up(&mut self, frame: Frame) -> Moving {
        let WaveWork { step, outline, old, gpu, .. } = self.work;
        let window = frame.window().grown(step.days);
        let read = Frame::of_window(window);
        let parcels = old[slabs_in(old, read.rows)].iter().filter_map(|slab| {
            let part = slab.frame().intersection(read)?;
            Some(Frame { slots: part.slots.intersection(outline.slots_within(0, part.rows)?)?, ..part })
        });
        let loads = loads(parcels, self.workspace.sizes.staging_bytes).into_iter();
        Moving { frame, buffer: self.workspace.white_block(BlockLayout::of(window, &gpu.tuning)), loads }
    }

    fn start_sweep(&mut self, Moving { frame, buffer, .. }: Moving) -> Sweeping {
        let WaveWork { step, outline, gpu, .. } = self.work;
        let bands = frame.rows.grown(step.days as i64).pieces(gpu.tuning.band_rows);
        let reach = bands.filter_map(|r| Some(Window { q: outline.columns_within(step.days, r)?, r })).collect();
        let second = self.workspace.white_block(buffer.layout);
        let passes = Pass::all_of(step, &gpu.tuning).into_iter();
        Sweeping { frame, buffers: [buffer, second], reach, passes }
    }

    fn start_down(&mut self, Sweeping { frame, buffers: [buffer, second], .. }: Sweeping) -> Moving {
        self.workspace.free(second);
        let loads = loads(self.readback.parts_in(frame), self.workspace.sizes.staging_bytes).into_iter();
        Moving { frame, buffer, loads }
    }

    fn send(&mut self, up: &mut Moving) -> Result<()> {
        let Some(load) = up.loads.next() else { return Ok(()) };
        let old = self.work.old;
        let parcel = |&frame: &Frame| (frame.window(), old[slabs_in(old, frame.rows).start].view_of(frame));
        self.workspace.send(&up.buffer, &load.iter().map(parcel).collect_vec(), &self.work.engine.pool)
    }

    fn run_passes(&mut self, block: &mut Sweeping, max_passes: usize) {
        let step = self.work.step;
        let Some(wanted) = block.frame.window().intersection(step.owned) else { return };
        let mut swept_cells = 0;
        for pass in block.passes.by_ref().take(max_passes) {
            let layout = block.buffers[0].layout;
            let windows = pass.windows(&block.reach, wanted, step);
            let tasks = windows.map(|window| layout.sweep_task(window, wanted, pass.days_before)).collect_vec();
            self.workspace.record_pass(&block.buffers, &tasks, step.rule, pass.days, pass.counts);
            swept_cells += tasks.iter().map(|task| task.swept_cells(pass.days)).sum::<u64>();
            block.buffers.swap(0, 1);
        }
        self.workspace.submit_passes(swept_cells);
    }

    fn fetch(&mut self, down: &mut Moving) -> Option<(Fetch, Vec<Frame>)> {
        let load = down.loads.next()?;
        Some((self.workspace.fetch(&down.buffer, load.iter().map(Frame::window).collect()), load))
    }

    fn receive(&mut self, awaited: Option<(Fetch, Vec<Frame>)>) -> Result<()> {
        let Some((fetch, load)) = awaited else { return Ok(()) };
        self.workspace.receive(fetch, &self.work.engine.pool, |parcels, threads| {
            self.readback.take(load.into_iter().zip(parcels.iter().copied()).collect(), threads)
        })
    }
}

//! A floor's buffers on the GPU, and the way of its words there and back.
//!
//! ```text
//! host's rows -> staging -> plain -> deal -> block <-> block -> gather -> plain -> staging -> host's rows
//! ```
//!
//! Nothing waits for the GPU but [`Workspace::send`], until a staging buffer is free, and the two calls that
//! read results. There are two staging buffers each way, so the host copies while the GPU works.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use itertools::Itertools;
use ndarray::ArrayView2;
use wgpu::{BufferUsages, MapMode};

use super::layout::{Layout, SweepTask, TransferTask};
use super::recorder::{Dispatch, MOST_TASKS, Recorder};
use super::sizes::{COUNT_BYTES, STAGING_EACH_WAY, Sizes};
use super::{Gpu, GpuTuning, Program};
use crate::error::Result;
use crate::geometry::Window;
use crate::rule::Rule;
use crate::runtime::{Budget, Pool, Reservation};

/// Where a count starts. Its first black tile carries into its upper half, so every check tries that too.
const COUNT_START: u64 = u32::MAX as u64;

/// The strips of a block on one day.
#[derive(Debug)]
pub(crate) struct BlockBuffer {
    buffer: wgpu::Buffer,
    pub layout: Layout,
}

/// A buffer that the GPU has, until its answer says that the host may use it.
#[derive(Debug)]
struct Staging {
    buffer: wgpu::Buffer,
    answer: Arc<OnceLock<bool>>,
}

/// Words that are on their way to the host.
#[derive(Debug)]
pub(crate) struct Fetch {
    staging: Staging,
    bytes: u64,
}

#[derive(Debug)]
pub(crate) struct Workspace {
    pub sizes: Sizes,
    gpu: Gpu,
    recorder: Recorder,
    free_blocks: Vec<wgpu::Buffer>,
    /// The one that was used longest ago is first.
    to_send: VecDeque<Staging>,
    to_receive: Vec<wgpu::Buffer>,
    plain_sent: wgpu::Buffer,
    plain_fetched: wgpu::Buffer,
    /// The block that `plain_sent` is for, and where in it.
    undealt: Option<(wgpu::Buffer, Vec<TransferTask>)>,
    counts: wgpu::Buffer,
    counts_staging: wgpu::Buffer,
    reservation: Reservation,
}

impl Workspace {
    pub fn new(gpu: &Gpu, sizes: Sizes, tuning: &GpuTuning, budget: &Budget) -> Result<Workspace> {
        let reservation = budget.reserve_for("the floor with the GPU's buffers", sizes.host_bytes(&gpu.adapter))?;
        let card = gpu.slot.card()?;
        let on_device =
            |bytes: u64| card.buffer(bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST);
        let readable = |bytes: u64| card.buffer(bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let mut workspace = Workspace {
            sizes,
            gpu: gpu.clone(),
            recorder: Recorder::new(card.clone(), *tuning),
            free_blocks: (0..sizes.blocks).map(|_| on_device(sizes.block_bytes)).collect(),
            to_send: VecDeque::new(),
            to_receive: (0..STAGING_EACH_WAY).map(|_| readable(sizes.staging_bytes)).collect(),
            plain_sent: on_device(sizes.staging_bytes),
            plain_fetched: on_device(sizes.staging_bytes),
            undealt: None,
            counts: on_device(COUNT_BYTES),
            counts_staging: readable(COUNT_BYTES),
            reservation,
        };
        for _ in 0..STAGING_EACH_WAY {
            let buffer = card.buffer(sizes.staging_bytes, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC);
            let staging = workspace.submit_and_map(buffer, MapMode::Write);
            workspace.to_send.push_back(staging);
        }
        card.check().map(|()| workspace)
    }

    pub fn bytes(&self) -> u64 {
        self.reservation.bytes()
    }

    /// Lets the GPU start on all that it has been told.
    pub fn submit(&mut self) {
        self.recorder.submit();
    }

    fn submit_and_map(&mut self, buffer: wgpu::Buffer, mode: MapMode) -> Staging {
        self.submit();
        let answer = Arc::new(OnceLock::new());
        let given = answer.clone();
        buffer.map_async(mode, .., move |outcome| _ = given.set(outcome.is_ok()));
        Staging { buffer, answer }
    }

    /// There must be a free one.
    pub fn white_block(&mut self, layout: Layout) -> BlockBuffer {
        assert!(layout.bytes() <= self.sizes.block_bytes);
        let buffer = self.free_blocks.pop().expect("the plan has asked for enough buffers");
        self.recorder.encoder().clear_buffer(&buffer, 0, Some(layout.bytes()));
        BlockBuffer { buffer, layout }
    }

    pub fn free(&mut self, block: BlockBuffer) {
        self.free_blocks.push(block.buffer);
    }

    /// Starts `parcels` on their way into `block`, and [`Workspace::deal`] ends it. Each is some words and where
    /// they lie. Together they fit in a staging buffer, and no two share a row.
    pub fn send(&mut self, block: &BlockBuffer, parcels: &[(Window, ArrayView2<'_, u64>)], pool: &Pool) -> Result<()> {
        assert!(self.undealt.is_none());
        let Staging { buffer, answer } = self.to_send.pop_front().expect("each comes back");
        self.recorder.card.wait_for(&answer)?;
        let started = Instant::now();
        let bytes = parcels.iter().map(|(_, words)| 8 * words.len() as u64).sum();
        let mut view = buffer.get_mapped_range_mut(..bytes).map_err(|_| self.lost())?;
        let mut left = view.slice(..);
        let jobs = parcels.iter().map(|(_, words)| (words, left.split_off(..8 * words.len()).expect("it has room")));
        pool.for_each(threads_for(bytes, pool), jobs, |(words, mut staged)| {
            for (number, row) in words.rows().into_iter().enumerate() {
                let row: &[u8] = bytemuck::cast_slice(row.to_slice().expect("a row is contiguous"));
                staged.slice(number * row.len()..(number + 1) * row.len()).copy_from_slice(row);
            }
        });
        drop(view);
        buffer.unmap();
        self.note_transfer(bytes, started);

        self.recorder.copy(&buffer, &self.plain_sent, bytes);
        let staging = self.submit_and_map(buffer, MapMode::Write);
        self.to_send.push_back(staging);
        self.undealt = Some((block.buffer.clone(), block.layout.transfer_tasks(parcels.iter().map(|parcel| parcel.0))));
        Ok(())
    }

    /// Puts what was last sent into its block. That waits for the bus, which passes in between do not.
    pub fn deal(&mut self) {
        if let Some((block, tasks)) = self.undealt.take() {
            transfer(&mut self.recorder, Program::Deal, &tasks, [&self.plain_sent, &block]);
        }
    }

    /// One pass of so many `days`, which [`Workspace::counts`] has too if it `counts`. Both blocks have one layout.
    pub fn sweep(&mut self, [from, to]: &[BlockBuffer; 2], tasks: &[SweepTask], rule: Rule, days: usize, counts: bool) {
        #[cfg(test)]
        let (rule, counts) = self.inject_fault(rule, counts);
        let program = Program::Sweep { rule: rule.with_torus(None), days, counts };
        let largest = tasks.iter().map(|task| task.swept_cells(days)).max().unwrap_or(1);
        let at_once = (self.recorder.most_swept_cells() / largest).clamp(1, MOST_TASKS as u64);
        for tasks in tasks.chunks(at_once as usize) {
            let strips = tasks.iter().map(|task| task.area.strips).max().unwrap_or(0);
            self.recorder.dispatch(Dispatch {
                program,
                tasks,
                buffers: &[&from.buffer, &to.buffer, &self.counts],
                threads: [strips, tasks.len() as u32, 1],
                swept_cells: tasks.iter().map(|task| task.swept_cells(days)).sum(),
            });
        }
    }

    /// Starts the words of these `windows` on their way. They fit in a staging buffer, and at most one other
    /// fetch has not been received.
    pub fn fetch(&mut self, block: &BlockBuffer, windows: &[Window]) -> Fetch {
        let tasks = block.layout.transfer_tasks(windows.iter().copied());
        transfer(&mut self.recorder, Program::Gather, &tasks, [&self.plain_fetched, &block.buffer]);
        let bytes = windows.iter().map(|window| window.q.len() * window.r.len() / 8).sum();
        let buffer = self.to_receive.pop().expect("each comes back");
        self.recorder.copy(&self.plain_fetched, &buffer, bytes);
        Fetch { staging: self.submit_and_map(buffer, MapMode::Read), bytes }
    }

    /// `take` is given the rows of one window after the other, and the threads that are worth using on them.
    pub fn receive(&mut self, fetch: Fetch, pool: &Pool, take: impl FnOnce(&[u64], usize)) -> Result<()> {
        let threads = threads_for(fetch.bytes, pool);
        let buffer = self.read(fetch, |words| take(words, threads))?;
        self.to_receive.push(buffer);
        Ok(())
    }

    fn read(&self, Fetch { staging, bytes }: Fetch, take: impl FnOnce(&[u64])) -> Result<wgpu::Buffer> {
        self.recorder.card.wait_for(&staging.answer)?;
        let started = Instant::now();
        take(bytemuck::cast_slice(&staging.buffer.get_mapped_range(..bytes).map_err(|_| self.lost())?));
        staging.buffer.unmap();
        self.note_transfer(bytes, started);
        Ok(staging.buffer)
    }

    pub fn reset_counts(&mut self, days: usize) {
        self.recorder.card.queue.write_buffer(&self.counts, 0, bytemuck::cast_slice(&vec![COUNT_START; days]));
    }

    /// What the passes have counted since the reset, for each of so many `days`.
    pub fn counts(&mut self, days: usize) -> Result<Vec<u64>> {
        let bytes = 8 * days as u64;
        self.recorder.copy(&self.counts, &self.counts_staging, bytes);
        let staging = self.submit_and_map(self.counts_staging.clone(), MapMode::Read);
        let mut black = Vec::new();
        self.read(Fetch { staging, bytes }, |sums| {
            black.extend(sums.iter().map(|sum| sum.saturating_sub(COUNT_START)))
        })?;
        Ok(black)
    }

    fn note_transfer(&self, bytes: u64, started: Instant) {
        let mut work = self.gpu.work();
        work.transfer_bytes += bytes;
        work.transfer_time += started.elapsed();
    }

    fn lost(&self) -> crate::Error {
        self.gpu.adapter.error("was lost")
    }

    /// Returns the rule and the counting that the pass is to have.
    #[cfg(test)]
    fn inject_fault(&self, rule: Rule, counts: bool) -> (Rule, bool) {
        use super::FaultKind;
        let card = &self.recorder.card;
        match self.recorder.tuning.fault.filter(|fault| self.gpu.work().checks >= fault.after_waves).map(|it| it.kind) {
            Some(FaultKind::WrongTiles) => return (Rule::new(&[2], &[1, 2, 3]).unwrap(), counts),
            Some(FaultKind::WrongCounts) => return (rule, false),
            Some(FaultKind::Lost) => card.device.destroy(),
            Some(FaultKind::OutOfMemory) => {
                card.fail(wgpu::Error::OutOfMemory { source: "injected".into() }.into());
            }
            None => {}
        }
        (rule, counts)
    }
}

fn threads_for(bytes: u64, pool: &Pool) -> usize {
    /// A shorter copy does not outlast the hand-off.
    const BYTES_PER_THREAD: u64 = 512 << 10;
    pool.threads_for(bytes / BYTES_PER_THREAD)
}

fn transfer(recorder: &mut Recorder, program: Program, tasks: &[TransferTask], buffers: [&wgpu::Buffer; 2]) {
    for tasks in tasks.chunks(MOST_TASKS) {
        let width = |task: &TransferTask| if program == Program::Deal { task.area.strips } else { task.plain_words };
        let sides = tasks.iter().map(|task| (width(task), task.area.rows));
        let (width, rows) = sides.tree_reduce(|a, b| (a.0.max(b.0), a.1.max(b.1))).unwrap_or_default();
        let threads = [width, rows, tasks.len() as u32];
        recorder.dispatch(Dispatch { program, tasks, buffers: &buffers, threads, swept_cells: 0 });
    }
}

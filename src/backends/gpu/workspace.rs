//! A floor's buffers on the GPU, and the copying of its words there and back.
//!
//! ```text
//! host's rows -> staging -> plain -> interleave -> block <-> block -> gather -> plain -> staging -> host's rows
//! ```
//!
//! Nothing waits for the GPU but [`Workspace::send`], until a staging buffer is free, and the two calls that
//! read results. There are two staging buffers each way, so the host copies while the GPU works.
//!
//! No word that comes back is to be believed until [`Workspace::end_wave`] has found the evidence complete.

use std::collections::VecDeque;
use std::num::Wrapping;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use ndarray::ArrayView2;
use wgpu::{BufferUsages, MapMode};

use super::evidence::{Checksum, STAMP_BYTES, checksum_of_row};
use super::layout::{BlockLayout, SweepTask, TransferTask};
use super::recorder::{Dispatch, MAX_TASKS, ON_DEVICE, Recorder};
use super::sizes::{REPORT_BYTES, STAGING_EACH_WAY, Sizes};
use super::{Gpu, GpuTuning, Program};
use crate::error::{Error, Result};
use crate::geometry::Window;
use crate::rule::Rule;
use crate::support::memory::{Budget, Reservation};
use crate::support::threads::Pool;

/// The value at which a count starts. The first black tile then carries into the upper half, so every check tests the
/// carry too.
const COUNT_START: u64 = u32::MAX as u64;

/// The strips of a block on one day.
#[derive(Debug)]
pub(crate) struct BlockBuffer {
    buffer: wgpu::Buffer,
    pub layout: BlockLayout,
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
    windows: Vec<Window>,
    stamp: u32,
}

#[derive(Debug)]
pub(crate) struct Workspace {
    pub sizes: Sizes,
    recorder: Recorder,
    free_blocks: Vec<wgpu::Buffer>,
    /// The staging buffers for sending. The one that was used longest ago comes first.
    to_send: VecDeque<Staging>,
    to_receive: Vec<wgpu::Buffer>,
    plain_sent: wgpu::Buffer,
    /// The stamp at the start of `plain_sent`, once all commands so far have run.
    stamp_sent: u32,
    plain_fetched: wgpu::Buffer,
    /// The block that `plain_sent` is for, and where in it.
    deinterleaved: Option<(wgpu::Buffer, Vec<TransferTask>)>,
    report_staging: wgpu::Buffer,
    reservation: Reservation,
}

impl Workspace {
    pub fn new(gpu: &Gpu, sizes: Sizes, tuning: &GpuTuning, budget: &Budget) -> Result<Workspace> {
        let reservation = budget.reserve_for("the floor with the GPU's buffers", sizes.host_bytes(&gpu.adapter))?;
        let mut recorder = Recorder::new(gpu, *tuning)?;
        let readable = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let load_bytes = STAMP_BYTES + sizes.staging_bytes;
        let mut workspace = Workspace {
            sizes,
            free_blocks: (0..sizes.blocks).map(|_| recorder.buffer(sizes.block_bytes, ON_DEVICE)).collect(),
            to_send: VecDeque::new(),
            to_receive: (0..STAGING_EACH_WAY).map(|_| recorder.buffer(load_bytes, readable)).collect(),
            plain_sent: recorder.buffer(load_bytes, ON_DEVICE),
            stamp_sent: 0,
            plain_fetched: recorder.buffer(load_bytes, ON_DEVICE),
            deinterleaved: None,
            report_staging: recorder.buffer(REPORT_BYTES, readable),
            recorder,
            reservation,
        };
        for _ in 0..STAGING_EACH_WAY {
            let buffer = workspace.recorder.buffer(load_bytes, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC);
            let staging = workspace.submit_and_map(buffer, MapMode::Write);
            workspace.to_send.push_back(staging);
        }
        workspace.recorder.card.check().map(|()| workspace)
    }

    pub fn bytes(&self) -> u64 {
        self.reservation.bytes()
    }

    fn submit_and_map(&mut self, buffer: wgpu::Buffer, mode: MapMode) -> Staging {
        self.recorder.submit();
        let answer = Arc::new(OnceLock::new());
        let given = answer.clone();
        buffer.map_async(mode, .., move |outcome| _ = given.set(outcome.is_ok()));
        Staging { buffer, answer }
    }

    /// Starts the tally, and the counts of so many `days`.
    pub fn start_wave(&mut self, days: usize) {
        let mut report = vec![COUNT_START; 1 + days];
        report[0] = self.recorder.evidence.restart().into();
        self.recorder.write(&self.recorder.report, bytemuck::cast_slice(&report));
    }

    /// Fails unless the GPU has done all that it was told. Returns what the passes have counted on each day.
    pub fn end_wave(&mut self, days: usize) -> Result<Vec<u64>> {
        let bytes = 8 * days as u64;
        self.recorder.copy(&self.recorder.report.clone(), &self.report_staging, STAMP_BYTES + bytes);
        let staging = self.submit_and_map(self.report_staging.clone(), MapMode::Read);
        self.recorder.lap(|stopwatch| &mut stopwatch.down, bytes);
        let (tally, counts) = self
            .read(&staging, bytes, |sums| sums.iter().map(|sum| sum.wrapping_sub(COUNT_START)).collect::<Vec<_>>())?;
        if !self.recorder.evidence.is_complete(tally, &counts) {
            return Err(self.error("is not to be trusted: some of its work or of its copies is missing"));
        }
        Ok(counts)
    }

    /// Takes a free block buffer, of which there must be one, and makes it white.
    pub fn white_block(&mut self, layout: BlockLayout) -> BlockBuffer {
        assert!(layout.bytes() <= self.sizes.block_bytes);
        let buffer = self.free_blocks.pop().expect("the plan has asked for enough buffers");
        // A plain clear would leave no evidence.
        self.interleave_into(&buffer, &layout.whitening_tasks());
        BlockBuffer { buffer, layout }
    }

    pub fn free(&mut self, block: BlockBuffer) {
        self.free_blocks.push(block.buffer);
    }

    /// Starts `parcels` on their way into `block`, and [`Workspace::interleave`] ends it. Each is some words and where
    /// they lie. Together they fit in a staging buffer, and no two share a row.
    pub fn send(&mut self, block: &BlockBuffer, parcels: &[(Window, ArrayView2<'_, u64>)], pool: &Pool) -> Result<()> {
        assert!(self.deinterleaved.is_none());
        let Staging { buffer, answer } = self.to_send.pop_front().expect("each comes back");
        self.recorder.wait_for(&answer)?;
        let started = Instant::now();
        let bytes = parcels.iter().map(|(_, words)| 8 * words.len() as u64).sum();
        let mut view = buffer.get_mapped_range_mut(..STAMP_BYTES + bytes).map_err(|_| self.error("was lost"))?;
        let mut left = view.slice(..);
        self.stamp_sent = self.recorder.evidence.new_stamp();
        let stamp = u64::from(self.stamp_sent).to_le_bytes();
        left.split_off(..stamp.len()).expect("it has room").copy_from_slice(&stamp);
        let jobs = with_words_before(parcels.iter().map(|(_, words)| *words)).map(|(words_before, words)| {
            (words_before, words, left.split_off(..8 * words.len()).expect("it has room"))
        });
        let checksum = sum_on_threads(pool, bytes, jobs, |(words_before, words, mut staged)| {
            let stage_row = |(first, row): (usize, &[u64])| {
                staged.slice(8 * first..8 * (first + row.len())).copy_from_slice(bytemuck::cast_slice(row));
                checksum_of_row(words_before + first, row)
            };
            rows_of(words).map(stage_row).sum()
        });
        drop(view);
        buffer.unmap();
        self.recorder.evidence.expect_words(checksum);
        self.note_transfer(bytes, started);

        self.recorder.copy(&buffer, &self.plain_sent, STAMP_BYTES + bytes);
        let staging = self.submit_and_map(buffer, MapMode::Write);
        self.recorder.lap(|stopwatch| &mut stopwatch.up, bytes);
        self.to_send.push_back(staging);
        self.deinterleaved =
            Some((block.buffer.clone(), block.layout.transfer_tasks(parcels.iter().map(|parcel| parcel.0))));
        Ok(())
    }

    /// Puts what was last sent into its block.
    pub fn interleave(&mut self) {
        if let Some((block, tasks)) = self.deinterleaved.take() {
            self.interleave_into(&block, &tasks);
        }
    }

    fn interleave_into(&mut self, block: &wgpu::Buffer, tasks: &[TransferTask]) {
        let (_, threads) = transfer(&mut self.recorder, Program::Interleave, tasks, [&self.plain_sent, block]);
        self.recorder.evidence.expect_stamps(self.stamp_sent, threads);
    }

    /// One pass of so many `days`, which [`Workspace::end_wave`] has too if it `counts`. Both blocks have one layout.
    pub fn record_pass(
        &mut self,
        [from, to]: &[BlockBuffer; 2],
        tasks: &[SweepTask],
        rule: Rule,
        days: usize,
        counts: bool,
    ) {
        #[cfg(test)]
        let (rule, counts) = self.inject_fault(rule, counts);
        let program = Program::Sweep { rule: rule.with_torus(None), days, counts };
        let largest = tasks.iter().map(|task| task.swept_cells(days)).max().unwrap_or(1);
        let at_once = (self.recorder.card.max_swept_cells() / largest).clamp(1, MAX_TASKS as u64);
        for tasks in tasks.chunks(at_once as usize) {
            let strips = tasks.iter().map(|task| task.area.strips);
            let stamp = self.recorder.evidence.new_stamp();
            self.recorder.dispatch(Dispatch {
                program,
                tasks,
                buffers: [&from.buffer, &to.buffer],
                threads: [strips.clone().max().unwrap_or(0), tasks.len() as u32, 1],
                busy_threads: strips.map(u64::from).sum(),
                stamp,
                swept_cells: tasks.iter().map(|task| task.swept_cells(days)).sum(),
            });
        }
    }

    /// Lets the GPU start on the last passes, which work out so many tiles.
    pub fn submit_passes(&mut self, swept_cells: u64) {
        self.recorder.submit();
        self.recorder.lap(|stopwatch| &mut stopwatch.passes, swept_cells);
        self.recorder.gpu.work().swept_cells += swept_cells as f64;
    }

    /// Starts the words of these `windows` on their way. They fit in a staging buffer, and at most one other
    /// fetch has not been received.
    pub fn fetch(&mut self, block: &BlockBuffer, windows: Vec<Window>) -> Fetch {
        let tasks = block.layout.transfer_tasks(windows.iter().copied());
        let (stamp, _) = transfer(&mut self.recorder, Program::Gather, &tasks, [&self.plain_fetched, &block.buffer]);
        let buffer = self.to_receive.pop().expect("each comes back");
        let bytes = bytes_of(&windows);
        self.recorder.copy(&self.plain_fetched, &buffer, STAMP_BYTES + bytes);
        let staging = self.submit_and_map(buffer, MapMode::Read);
        self.recorder.lap(|stopwatch| &mut stopwatch.down, bytes);
        Fetch { staging, windows, stamp }
    }

    /// `take` is given the rows of each window, and the threads that are worth using on them.
    pub fn receive(
        &mut self,
        Fetch { staging, windows, stamp }: Fetch,
        pool: &Pool,
        take: impl FnOnce(&[ArrayView2<'_, u64>], usize),
    ) -> Result<()> {
        let bytes = bytes_of(&windows);
        let (received_stamp, checksum) = self.read(&staging, bytes, |mut words| {
            let view = |window: &Window| {
                let shape = (window.r.len() as usize, window.q.len() as usize / 64);
                let own = words.split_off(..shape.0 * shape.1).expect("the load has all its words");
                ArrayView2::from_shape(shape, own).expect("the words have the window's size")
            };
            let parcels: Vec<_> = windows.iter().map(view).collect();
            take(&parcels, threads_for(bytes, pool));
            sum_on_threads(pool, bytes, with_words_before(parcels.into_iter()), |(words_before, words)| {
                rows_of(words).map(|(first, row)| checksum_of_row(words_before + first, row)).sum()
            })
        })?;
        self.recorder.evidence.compare_stamps(stamp, received_stamp);
        self.recorder.evidence.expect_words(checksum);
        self.to_receive.push(staging.buffer);
        Ok(())
    }

    /// Returns the stamp, and what `take` makes of so many `bytes` behind it.
    fn read<T>(&self, staging: &Staging, bytes: u64, take: impl FnOnce(&[u64]) -> T) -> Result<(u32, T)> {
        self.recorder.wait_for(&staging.answer)?;
        let started = Instant::now();
        let view = staging.buffer.get_mapped_range(..STAMP_BYTES + bytes).map_err(|_| self.error("was lost"))?;
        let words: &[u64] = bytemuck::cast_slice(&view);
        let taken = (words[0] as u32, take(&words[1..]));
        drop(view);
        staging.buffer.unmap();
        self.note_transfer(bytes, started);
        Ok(taken)
    }

    fn note_transfer(&self, bytes: u64, started: Instant) {
        let mut work = self.recorder.gpu.work();
        work.transfer_bytes += bytes;
        work.transfer_time += started.elapsed();
    }

    fn error(&self, cause: &str) -> Error {
        self.recorder.gpu.adapter.error(cause)
    }

    /// Returns the rule and the counting that the pass is to have.
    #[cfg(test)]
    fn inject_fault(&self, rule: Rule, counts: bool) -> (Rule, bool) {
        use super::FaultKind;
        let card = &self.recorder.card;
        match self.recorder.fault() {
            Some(FaultKind::WrongTiles) => return (Rule::new(&[2], &[1, 2, 3]).unwrap(), counts),
            Some(FaultKind::WrongCounts) => return (rule, false),
            Some(FaultKind::Lost) => card.device.destroy(),
            Some(FaultKind::OutOfMemory) => {
                card.fail(wgpu::Error::OutOfMemory { source: "injected".into() }.into());
            }
            _ => {}
        }
        (rule, counts)
    }
}

fn bytes_of(windows: &[Window]) -> u64 {
    windows.iter().map(|window| window.q.len() * window.r.len() / 8).sum()
}

fn with_words_before<'a>(
    parcels: impl Iterator<Item = ArrayView2<'a, u64>>,
) -> impl Iterator<Item = (usize, ArrayView2<'a, u64>)> {
    parcels.scan(0, |before, words| Some((std::mem::replace(before, *before + words.len()), words)))
}

/// The rows of `words`, each with the index of its first word.
fn rows_of(words: ArrayView2<'_, u64>) -> impl Iterator<Item = (usize, &[u64])> {
    let rows = words.into_outer_iter().map(|row| row.to_slice().expect("a row is contiguous"));
    rows.enumerate().map(|(number, row)| (number * row.len(), row))
}

fn threads_for(bytes: u64, pool: &Pool) -> usize {
    /// A shorter copy takes less time than handing it to another thread.
    const BYTES_PER_THREAD: u64 = 512 << 10;
    pool.threads_for(bytes / BYTES_PER_THREAD)
}

fn sum_on_threads<Job: Send>(
    pool: &Pool,
    bytes: u64,
    jobs: impl Iterator<Item = Job> + Send,
    work: impl Fn(Job) -> Checksum + Sync,
) -> Checksum {
    let sum = AtomicU32::new(0);
    pool.for_each(threads_for(bytes, pool), jobs, |job| _ = sum.fetch_add(work(job).0, Ordering::Relaxed));
    Wrapping(sum.into_inner())
}

/// Returns the stamp, and how many threads add it.
fn transfer(
    recorder: &mut Recorder,
    program: Program,
    tasks: &[TransferTask],
    buffers: [&wgpu::Buffer; 2],
) -> (u32, u64) {
    let stamp = recorder.evidence.new_stamp();
    let mut all_threads = 0;
    for tasks in tasks.chunks(MAX_TASKS) {
        let mut threads = [0, 0, tasks.len() as u32];
        let mut busy_threads = 0;
        for [across, down] in tasks.iter().map(|task| task.threads(program)) {
            threads = [threads[0].max(across), threads[1].max(down), threads[2]];
            busy_threads += u64::from(across) * u64::from(down);
        }
        recorder.dispatch(Dispatch { program, tasks, buffers, threads, busy_threads, stamp, swept_cells: 0 });
        all_threads += busy_threads;
    }
    recorder.lap(|stopwatch| &mut stopwatch.interleaving, tasks.iter().map(|task| task.area.bytes()).sum());
    (stamp, all_threads)
}

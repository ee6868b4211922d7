//! Gathers commands into short submissions.

use std::num::NonZeroU64;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use bytemuck::Pod;
use wgpu::BufferUsages;

use super::card::Card;
use super::drivers::is_forked;
use super::evidence::Evidence;
use super::sizes::{REPORT_BYTES, TASK_BYTES};
use super::stopwatch::{Lap, Stopwatch};
use super::{Gpu, GpuTuning, Program};
use crate::error::Result;
use crate::support::threads::lock;

/// The size of a task, which must match `Slot` in evidence.wgsl.
const SLOT_BYTES: usize = 64;

/// This many tasks always fit in [`TASK_BYTES`], and in one dimension of a dispatch.
pub(super) const MAX_TASKS: usize = TASK_BYTES as usize / SLOT_BYTES;

/// Every adapter can bind a buffer from a multiple of this.
const BINDING_ALIGNMENT: usize = 256;

#[derive(Debug)]
pub(super) struct Recorder {
    pub gpu: Gpu,
    pub card: Arc<Card>,
    pub tuning: GpuTuning,
    pub evidence: Evidence,
    /// The tally and the counts.
    pub report: wgpu::Buffer,
    encoder: Option<wgpu::CommandEncoder>,
    tasks: Vec<u8>,
    task_buffer: wgpu::Buffer,
    swept_cells: u64,
    /// The first submission since the last lap.
    busy_since: Option<Instant>,
    /// All buffers that the recorder has created.
    buffers: Vec<wgpu::Buffer>,
}

/// One start of a shader.
pub(super) struct Dispatch<'a, Task> {
    pub program: Program,
    /// At most [`MAX_TASKS`].
    pub tasks: &'a [Task],
    /// The shader's bindings after those of the tasks and the report.
    pub buffers: [&'a wgpu::Buffer; 2],
    pub threads: [u32; 3],
    /// The threads that have something to do. Each of them adds the stamp to the tally.
    pub busy_threads: u64,
    pub stamp: u32,
    pub swept_cells: u64,
}

pub(super) const ON_DEVICE: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

fn new_buffer(card: &Card, size: u64, usage: BufferUsages) -> wgpu::Buffer {
    card.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
}

impl Recorder {
    pub fn new(gpu: &Gpu, tuning: GpuTuning) -> Result<Recorder> {
        let card = gpu.slot.card()?;
        let [task_buffer, report] = [TASK_BYTES, REPORT_BYTES].map(|bytes| new_buffer(&card, bytes, ON_DEVICE));
        Ok(Recorder {
            gpu: gpu.clone(),
            card,
            tuning,
            evidence: Evidence::new(),
            buffers: vec![task_buffer.clone(), report.clone()],
            report,
            encoder: None,
            tasks: Vec::new(),
            task_buffer,
            swept_cells: 0,
            busy_since: None,
        })
    }

    pub fn buffer(&mut self, bytes: u64, usage: BufferUsages) -> wgpu::Buffer {
        self.buffers.push_mut(new_buffer(&self.card, bytes, usage)).clone()
    }

    fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.encoder.get_or_insert_with(|| self.card.device.create_command_encoder(&Default::default()))
    }

    /// Writes to `buffer` ahead of all commands that have not been submitted yet.
    pub fn write(&self, buffer: &wgpu::Buffer, bytes: &[u8]) {
        #[cfg(test)]
        if self.is_dropped() {
            return;
        }
        self.card.queue.write_buffer(buffer, 0, bytes);
    }

    pub fn copy(&mut self, from: &wgpu::Buffer, to: &wgpu::Buffer, bytes: u64) {
        #[cfg(test)]
        let bytes = self.bytes_copied(bytes);
        self.encoder().copy_buffer_to_buffer(from, 0, to, 0, bytes);
    }

    pub fn dispatch<Task: Pod>(&mut self, dispatch: Dispatch<'_, Task>) {
        let Dispatch { program, tasks, buffers, threads: [x, y, z], busy_threads, stamp, swept_cells } = dispatch;
        let bytes = SLOT_BYTES * tasks.len();
        if self.tasks.len() + bytes > TASK_BYTES as usize
            || self.swept_cells + swept_cells > self.card.max_swept_cells()
        {
            self.submit();
        }
        let size = NonZeroU64::new(bytes as u64);
        let own_tasks = wgpu::BufferBinding { buffer: &self.task_buffer, offset: self.tasks.len() as u64, size };
        let others = [&self.report].into_iter().chain(buffers).map(wgpu::Buffer::as_entire_buffer_binding);
        let entry =
            |(binding, buffer)| wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(buffer) };
        let pipeline = self.card.pipeline(program, &self.tuning);
        let bind_group = self.card.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &(0..).zip([own_tasks].into_iter().chain(others)).map(entry).collect::<Vec<_>>(),
        });
        for task in tasks {
            self.tasks.extend_from_slice(&stamp.to_le_bytes());
            self.tasks.extend_from_slice(bytemuck::bytes_of(task));
            self.tasks.resize(self.tasks.len().next_multiple_of(SLOT_BYTES), 0);
        }
        self.tasks.resize(self.tasks.len().next_multiple_of(BINDING_ALIGNMENT), 0);
        self.swept_cells += swept_cells;
        self.evidence.expect_stamps(stamp, busy_threads);

        let workgroups = x.div_ceil(self.tuning.workgroup);
        #[cfg(test)]
        let workgroups = if self.is_dropped() { 0 } else { workgroups };
        let mut pass = self.encoder().begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.dispatch_workgroups(workgroups, y, z);
    }

    pub fn submit(&mut self) {
        let Some(encoder) = self.encoder.take() else { return };
        if !self.tasks.is_empty() {
            self.write(&self.task_buffer, &self.tasks);
        }
        let commands = encoder.finish();
        self.busy_since.get_or_insert_with(Instant::now);
        self.card.submit(commands, self.swept_cells);
        self.tasks.clear();
        self.swept_cells = 0;
    }

    pub fn wait_for(&self, answer: &OnceLock<bool>) -> Result<()> {
        #[cfg(test)]
        let answer = if self.fault() == Some(super::FaultKind::Hang) { &OnceLock::new() } else { answer };
        self.card.wait_for(answer, self.tuning.timeout)
    }

    /// If the stopwatch runs, waits for all commands since the last lap, which were this `amount` of one `kind` of work.
    pub fn lap(&mut self, kind: fn(&mut Stopwatch) -> &mut Lap, amount: u64) {
        if !lock(&self.gpu.stopwatch).is_running {
            self.busy_since = None;
            return;
        }
        self.submit();
        let answer = Arc::new(OnceLock::new());
        let given = answer.clone();
        self.card.queue.on_submitted_work_done(move || _ = given.set(true));
        // The card keeps its failure for the next wait.
        let _ = self.wait_for(&answer);
        let mut stopwatch = lock(&self.gpu.stopwatch);
        let lap = kind(&mut stopwatch);
        lap.time += self.busy_since.take().map(|since| since.elapsed()).unwrap_or_default();
        lap.amount += amount;
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if is_forked() {
            // In a forked process, these handles belong to the parent and must not be freed.
            std::mem::forget((std::mem::take(&mut self.buffers), self.card.clone()));
        }
    }
}

#[cfg(test)]
impl Recorder {
    pub fn fault(&self) -> Option<super::FaultKind> {
        self.tuning.fault.filter(|fault| self.gpu.work().checks >= fault.after_waves).map(|fault| fault.kind)
    }

    fn is_dropped(&self) -> bool {
        self.fault() == Some(super::FaultKind::Dropped(self.gpu.commands.next_number()))
    }

    fn bytes_copied(&self, bytes: u64) -> u64 {
        let number = self.gpu.commands.next_number();
        match self.fault() {
            Some(super::FaultKind::Dropped(dropped)) if dropped == number => 0,
            Some(super::FaultKind::CutShort(cut)) if cut == number => bytes - 8,
            _ => bytes,
        }
    }
}

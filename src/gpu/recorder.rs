//! Gathers commands into short submissions.

use std::num::NonZeroU64;
use std::sync::Arc;

use bytemuck::Pod;
use wgpu::BufferUsages;

use super::card::Card;
use super::sizes::TASK_BYTES;
use super::{GpuTuning, Program};

/// So many always fit in [`TASK_BYTES`], and in one dimension of a dispatch.
pub(super) const MOST_TASKS: usize = 4096;

/// Every adapter can bind a buffer from a multiple of this.
const BINDING_ALIGNMENT: usize = 256;

#[derive(Debug)]
pub(super) struct Recorder {
    pub card: Arc<Card>,
    pub tuning: GpuTuning,
    encoder: Option<wgpu::CommandEncoder>,
    tasks: Vec<u8>,
    task_buffer: wgpu::Buffer,
    swept_cells: u64,
}

/// One start of a shader.
pub(super) struct Dispatch<'a, Task> {
    pub program: Program,
    /// At most [`MOST_TASKS`].
    pub tasks: &'a [Task],
    /// The shader's bindings after that of the tasks.
    pub buffers: &'a [&'a wgpu::Buffer],
    pub threads: [u32; 3],
    pub swept_cells: u64,
}

impl Recorder {
    pub fn new(card: Arc<Card>, tuning: GpuTuning) -> Recorder {
        let task_buffer = card.buffer(TASK_BYTES, BufferUsages::STORAGE | BufferUsages::COPY_DST);
        Recorder { card, tuning, encoder: None, tasks: Vec::new(), task_buffer, swept_cells: 0 }
    }

    /// The most tiles that a submission works out. A desktop resets a GPU that is busy for two seconds, and
    /// this takes a tenth of that at 3e11 a second on a card, or at 4e10 on any other adapter.
    pub fn most_swept_cells(&self) -> u64 {
        if self.card.adapter.shares_memory() { 1 << 33 } else { 1 << 36 }
    }

    pub fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.encoder.get_or_insert_with(|| self.card.device.create_command_encoder(&Default::default()))
    }

    pub fn copy(&mut self, from: &wgpu::Buffer, to: &wgpu::Buffer, bytes: u64) {
        self.encoder().copy_buffer_to_buffer(from, 0, to, 0, bytes);
    }

    pub fn dispatch<Task: Pod>(&mut self, dispatch: Dispatch<'_, Task>) {
        let Dispatch { program, tasks, buffers, threads: [x, y, z], swept_cells } = dispatch;
        let tasks: &[u8] = bytemuck::cast_slice(tasks);
        if self.tasks.len() + tasks.len() > TASK_BYTES as usize
            || self.swept_cells + swept_cells > self.most_swept_cells()
        {
            self.submit();
        }
        let size = NonZeroU64::new(tasks.len() as u64);
        let own_tasks = wgpu::BufferBinding { buffer: &self.task_buffer, offset: self.tasks.len() as u64, size };
        let bindings = [own_tasks].into_iter().chain(buffers.iter().map(|buffer| buffer.as_entire_buffer_binding()));
        let entry =
            |(binding, buffer)| wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(buffer) };
        let pipeline = self.card.pipeline(program, &self.tuning);
        let bind_group = self.card.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &(0..).zip(bindings).map(entry).collect::<Vec<_>>(),
        });
        self.tasks.extend_from_slice(tasks);
        self.tasks.resize(self.tasks.len().next_multiple_of(BINDING_ALIGNMENT), 0);
        self.swept_cells += swept_cells;

        let workgroups = x.div_ceil(self.tuning.workgroup);
        let mut pass = self.encoder().begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.dispatch_workgroups(workgroups, y, z);
    }

    pub fn submit(&mut self) {
        let Some(encoder) = self.encoder.take() else { return };
        self.card.queue.write_buffer(&self.task_buffer, 0, &self.tasks);
        self.card.submit(Some(encoder.finish()));
        self.tasks.clear();
        self.swept_cells = 0;
    }
}

//! An open device, its shaders, and whether it has failed.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use itertools::Itertools;
use pollster::block_on;

use super::{Adapter, GpuTuning, Program};
use crate::error::Result;
use crate::support::threads::lock;
use crate::text::escape;

/// The time that the largest submission may take on top of [`GpuTuning::timeout`]. It should need a hundredth of this.
const TIME_FOR_LARGEST: Duration = Duration::from_secs(20);

#[derive(Debug)]
pub(super) struct Card {
    pub adapter: Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// The first thing that went wrong.
    failure: Arc<OnceLock<DeviceFailure>>,
    hangs: AtomicBool,
    backlog: Arc<Mutex<Backlog>>,
    /// The compiled shaders, by their program, halo and workgroup size.
    pipelines: Mutex<HashMap<(Program, u64, u32), wgpu::ComputePipeline>>,
}

/// The submissions of all simulations that share a card.
#[derive(Debug, Default)]
struct Backlog {
    finished: u64,
    /// The cell updates of each submission that has not finished.
    unfinished: VecDeque<u64>,
}

pub(super) fn one_line(text: &str) -> String {
    escape(text.split_whitespace().join(" ").as_bytes(), |_| false)
}

#[derive(Debug)]
pub(super) enum DeviceFailure {
    Lost,
    /// The card has finished no work for this long.
    Silent(Duration),
    OutOfMemory,
    Other(String),
}

impl From<wgpu::Error> for DeviceFailure {
    fn from(error: wgpu::Error) -> DeviceFailure {
        match error {
            wgpu::Error::OutOfMemory { .. } => DeviceFailure::OutOfMemory,
            other => DeviceFailure::Other(one_line(&other.to_string())),
        }
    }
}

impl Card {
    pub fn open(source: &wgpu::Adapter, adapter: Adapter) -> Result<Card> {
        let descriptor = wgpu::DeviceDescriptor {
            required_limits: source.limits(),
            // Without this hint, wgpu takes much more of the host's memory than the buffers need.
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = block_on(source.request_device(&descriptor))
            .map_err(|error| adapter.error(format_args!("cannot be opened: {}", one_line(&error.to_string()))))?;
        let failure = Arc::new(OnceLock::new());
        let on_error = failure.clone();
        device.on_uncaptured_error(Arc::new(move |error| drop(on_error.set(DeviceFailure::from(error)))));
        let on_loss = failure.clone();
        device.set_device_lost_callback(move |_, _| drop(on_loss.set(DeviceFailure::Lost)));
        let hangs = AtomicBool::new(false);
        Ok(Card { adapter, device, queue, failure, hangs, backlog: Arc::default(), pipelines: Mutex::default() })
    }

    /// Fails if the card has failed. wgpu reports its errors through callbacks, and not from the calls that cause them.
    pub fn check(&self) -> Result<()> {
        let cause = match self.failure.get() {
            None => return Ok(()),
            Some(DeviceFailure::OutOfMemory) => "is out of memory",
            Some(DeviceFailure::Silent(time)) => &format!("was lost: it finished no work in {time:.0?}"),
            // A lost device may first show as a complaint about something that was made on it.
            Some(DeviceFailure::Other(cause)) if self.queue.submit([]).is_some() => &format!("has failed: {cause}"),
            Some(DeviceFailure::Other(_) | DeviceFailure::Lost) => "was lost",
        };
        Err(self.adapter.error(cause))
    }

    pub fn fail(&self, failure: DeviceFailure) {
        self.failure.get_or_init(|| failure);
    }

    pub fn hangs(&self) -> bool {
        self.hangs.load(Ordering::Relaxed)
    }

    /// The most tiles that a submission works out. A desktop resets a GPU that is busy for two seconds, and
    /// this takes a tenth of that at 3e11 a second on a card, or at 4e10 on any other adapter.
    pub fn max_swept_cells(&self) -> u64 {
        if self.adapter.shares_memory() { 1 << 33 } else { 1 << 36 }
    }

    pub fn pipeline(&self, program: Program, tuning: &GpuTuning) -> wgpu::ComputePipeline {
        let compile = || {
            let source = wgpu::ShaderSource::Wgsl(program.source(tuning).into());
            self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: None,
                module: &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
                entry_point: Some(program.entry_point()),
                compilation_options: Default::default(),
                cache: None,
            })
        };
        lock(&self.pipelines).entry((program, tuning.halo_bits(), tuning.workgroup)).or_insert_with(compile).clone()
    }

    pub fn submit(&self, commands: wgpu::CommandBuffer, swept_cells: u64) {
        lock(&self.backlog).unfinished.push_back(swept_cells);
        self.send(Some(commands));
        let backlog = self.backlog.clone();
        self.queue.on_submitted_work_done(move || {
            let mut backlog = lock(&backlog);
            backlog.finished += 1;
            backlog.unfinished.pop_front();
        });
    }

    fn send(&self, commands: Option<wgpu::CommandBuffer>) {
        if self.queue.submit(commands).is_none() {
            self.fail(DeviceFailure::Lost);
        }
    }

    /// Waits until a callback has given the `answer`. Fails if the card finishes nothing for too long.
    pub fn wait_for(&self, answer: &OnceLock<bool>, timeout: Duration) -> Result<()> {
        const MIN_NAP: Duration = Duration::from_micros(50);
        const MAX_NAP: Duration = Duration::from_millis(100);
        let mut finished = lock(&self.backlog).finished;
        // The sleeps are added up, since a clock would also run while the process is suspended.
        let mut silence = Duration::ZERO;
        loop {
            self.check()?;
            if answer.get().is_none() {
                // An empty submission runs the callbacks too. `Device::poll` would panic if the device is lost.
                self.send(None);
            }
            match answer.get() {
                Some(true) => return self.check(),
                Some(false) => self.fail(DeviceFailure::Lost),
                None => {}
            }
            let (now_finished, time_for_next) = self.progress();
            if now_finished != finished {
                (finished, silence) = (now_finished, Duration::ZERO);
            }
            if silence > timeout + time_for_next {
                self.hangs.store(true, Ordering::Relaxed);
                self.fail(DeviceFailure::Silent(silence));
            }
            let nap = (silence / 16).clamp(MIN_NAP, MAX_NAP);
            std::thread::sleep(nap);
            silence += nap;
        }
    }

    /// How many submissions have finished, and how long the next may take.
    fn progress(&self) -> (u64, Duration) {
        let backlog = lock(&self.backlog);
        // Threads may have noted theirs in another order than they sent them.
        let swept_cells = backlog.unfinished.iter().copied().max().unwrap_or(0);
        (backlog.finished, TIME_FOR_LARGEST.mul_f64(swept_cells as f64 / self.max_swept_cells() as f64))
    }
}

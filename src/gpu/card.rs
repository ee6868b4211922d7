//! An open device, its shaders, and whether it has failed.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::{Duration, Instant};

use itertools::Itertools;
use pollster::block_on;

use super::adapter::{Adapter, Class, Offer, choose};
use super::{GpuTuning, Program};
use crate::error::Result;
use crate::runtime::lock;
use crate::text::escape;

/// Loading the drivers takes far longer than a small run.
static ADAPTERS: LazyLock<Vec<wgpu::Adapter>> = LazyLock::new(|| {
    let descriptor = wgpu::InstanceDescriptor {
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    block_on(wgpu::Instance::new(descriptor).enumerate_adapters(wgpu::Backends::PRIMARY))
});

/// An adapter, and its card once that is open.
#[derive(Debug)]
pub(super) struct Slot {
    pub adapter: Adapter,
    /// Among the [`ADAPTERS`].
    index: usize,
    card: Mutex<Option<Arc<Card>>>,
}

#[derive(Debug)]
pub(super) struct Card {
    pub adapter: Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// The first thing that went wrong.
    failure: Arc<OnceLock<Failure>>,
    pipelines: Mutex<HashMap<Program, wgpu::ComputePipeline>>,
}

fn offer(source: &wgpu::Adapter) -> Offer {
    let info = source.get_info();
    let class = match info.device_type {
        wgpu::DeviceType::DiscreteGpu => Class::Discrete,
        wgpu::DeviceType::IntegratedGpu => Class::Integrated,
        wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => Class::Unknown,
        wgpu::DeviceType::Cpu => Class::Software,
    };
    Offer { adapter: Adapter { name: one_line(&info.name), class }, interface: info.backend.to_string() }
}

fn one_line(text: &str) -> String {
    escape(text.split_whitespace().join(" ").as_bytes(), |_| false)
}

#[derive(Debug)]
pub(super) enum Failure {
    Lost,
    OutOfMemory,
    Other(String),
}

impl From<wgpu::Error> for Failure {
    fn from(error: wgpu::Error) -> Failure {
        match error {
            wgpu::Error::OutOfMemory { .. } => Failure::OutOfMemory,
            other => Failure::Other(one_line(&other.to_string())),
        }
    }
}

impl Slot {
    pub fn choose(wish: Option<&str>, place: usize) -> Result<Slot> {
        let mut offers = ADAPTERS.iter().map(offer).collect_vec();
        let index = choose(&offers, wish, place)?;
        Ok(Slot { adapter: offers.swap_remove(index).adapter, index, card: Mutex::default() })
    }

    pub fn largest_binding(&self) -> u64 {
        let limits = ADAPTERS[self.index].limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)
    }

    /// A card that has failed is opened anew.
    pub fn card(&self) -> Result<Arc<Card>> {
        let mut card = lock(&self.card);
        card.take_if(|card| card.check().is_err());
        match &*card {
            Some(card) => Ok(card.clone()),
            None => Ok(card.insert(Arc::new(self.open()?)).clone()),
        }
    }

    fn open(&self) -> Result<Card> {
        let descriptor = wgpu::DeviceDescriptor {
            required_limits: ADAPTERS[self.index].limits(),
            // Else it would take much more of the host's memory than the buffers need.
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = block_on(ADAPTERS[self.index].request_device(&descriptor))
            .map_err(|error| self.adapter.error(format_args!("cannot be opened: {}", one_line(&error.to_string()))))?;
        let failure = Arc::new(OnceLock::new());
        let on_error = failure.clone();
        device.on_uncaptured_error(Arc::new(move |error| drop(on_error.set(Failure::from(error)))));
        let on_loss = failure.clone();
        device.set_device_lost_callback(move |_, _| drop(on_loss.set(Failure::Lost)));
        Ok(Card { adapter: self.adapter.clone(), device, queue, failure, pipelines: Mutex::default() })
    }
}

impl Card {
    /// Calls into wgpu return no errors. Those come here.
    pub fn check(&self) -> Result<()> {
        let cause = match self.failure.get() {
            None => return Ok(()),
            Some(Failure::OutOfMemory) => "is out of memory",
            // A lost device may first show as a complaint about something that was made on it.
            Some(Failure::Other(cause)) if self.queue.submit([]).is_some() => &format!("has failed: {cause}"),
            Some(Failure::Other(_) | Failure::Lost) => "was lost",
        };
        Err(self.adapter.error(cause))
    }

    pub fn fail(&self, failure: Failure) {
        self.failure.get_or_init(|| failure);
    }

    pub fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
    }

    /// `tuning` is the same in all calls.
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
        lock(&self.pipelines).entry(program).or_insert_with(compile).clone()
    }

    pub fn submit(&self, commands: Option<wgpu::CommandBuffer>) {
        if self.queue.submit(commands).is_none() {
            self.fail(Failure::Lost);
        }
    }

    /// Until a callback has given the `answer`.
    pub fn wait_for(&self, answer: &OnceLock<bool>) -> Result<()> {
        const SHORTEST_NAP: Duration = Duration::from_micros(50);
        const LONGEST_NAP: Duration = Duration::from_millis(5);
        let started = Instant::now();
        while answer.get().is_none() {
            self.check()?;
            // An empty submission runs the callbacks too. `Device::poll` would panic if the device is lost.
            self.submit(None);
            if answer.get().is_none() {
                std::thread::sleep((started.elapsed() / 8).clamp(SHORTEST_NAP, LONGEST_NAP));
            }
        }
        if answer.get() == Some(&false) {
            self.fail(Failure::Lost);
        }
        self.check()
    }
}

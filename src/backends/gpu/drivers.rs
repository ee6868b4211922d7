//! The adapters that this process has found. Each is opened once, and all simulations share it.

use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use itertools::Itertools;
use pollster::block_on;

use super::adapter::{Adapter, AdapterClass, Offer};
use super::card::{Card, one_line};
use super::choice::choose;
use super::visible::VisibleDevices;
use crate::error::{Error, ErrorKind, Result};
use crate::support::threads::lock;

const NVIDIAS_VENDOR_ID: u32 = 0x10de;

/// The process that has loaded the drivers, or is about to.
static OWNER: OnceLock<u32> = OnceLock::new();

/// The adapters are never dropped, since closing a card that hangs would wait for its work for ever.
static ADAPTERS: LazyLock<Vec<Arc<AdapterEntry>>> = LazyLock::new(|| {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = wgpu::Backends::PRIMARY;
    descriptor.flags = wgpu::InstanceFlags::empty();
    // Without this library, wgpu would fall back on FXC, which it calls old and slow. Our shader is unrolled.
    descriptor.backend_options.dx12.shader_compiler = wgpu::Dx12Compiler::default_dynamic_dxc();
    let sources = block_on(wgpu::Instance::new(descriptor.with_env()).enumerate_adapters(wgpu::Backends::all()));
    sources.into_iter().map(AdapterEntry::new).collect()
});

/// A forked process has its parent's handles, but not the driver's threads. To use them would hang, and to free
/// them could harm the parent.
pub(super) fn is_forked() -> bool {
    *OWNER.get_or_init(std::process::id) != std::process::id()
}

pub(crate) fn check_not_forked() -> Result<()> {
    const CAUSE: &str = "the GPU cannot be used in a process that was forked after its parent had used it; start \
        workers with \"spawn\" or \"forkserver\", or use threads";
    if is_forked() { Err(Error::new(ErrorKind::Gpu, CAUSE)) } else { Ok(()) }
}

/// An adapter, and its card once that is open.
#[derive(Debug)]
pub(super) struct AdapterEntry {
    pub offer: Offer,
    /// The most bytes that a shader can be given in one buffer.
    pub largest_binding: u64,
    source: wgpu::Adapter,
    card: Mutex<Option<Arc<Card>>>,
}

impl AdapterEntry {
    fn new(source: wgpu::Adapter) -> Arc<AdapterEntry> {
        let limits = source.limits();
        let largest_binding = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        Arc::new(AdapterEntry { offer: offer(source.get_info()), largest_binding, source, card: Mutex::default() })
    }

    pub fn choose(wish: Option<&str>, place: usize) -> Result<Arc<AdapterEntry>> {
        check_not_forked()?;
        let wish = wish.map(str::to_owned).or_else(|| std::env::var("WGPU_ADAPTER_NAME").ok()).unwrap_or_default();
        let offers = ADAPTERS.iter().map(|slot| slot.offer.clone()).collect_vec();
        Ok(ADAPTERS[choose(&offers, &VisibleDevices::of_process(), &wish, place)?].clone())
    }

    /// The same adapter, with a device of its own.
    #[cfg(test)]
    pub fn apart(&self) -> Arc<AdapterEntry> {
        AdapterEntry::new(self.source.clone())
    }

    /// A card that has failed is opened anew, unless it hangs.
    pub fn card(&self) -> Result<Arc<Card>> {
        let mut slot = lock(&self.card);
        slot.take_if(|card| card.check().is_err() && !card.hangs());
        let card = match &*slot {
            Some(card) => card,
            None => slot.insert(Arc::new(Card::open(&self.source, self.offer.adapter.clone())?)),
        };
        card.check().map(|()| card.clone())
    }
}

fn offer(info: wgpu::AdapterInfo) -> Offer {
    let class = match info.device_type {
        wgpu::DeviceType::DiscreteGpu => AdapterClass::Discrete,
        wgpu::DeviceType::IntegratedGpu => AdapterClass::Integrated,
        wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => AdapterClass::Unknown,
        wgpu::DeviceType::Cpu => AdapterClass::Software,
    };
    // For DirectX 12, wgpu looks the bus id up by the card's model, so equal cards would get the same.
    let bus_id = Some(info.device_pci_bus_id).filter(|id| !id.is_empty() && info.backend == wgpu::Backend::Vulkan);
    Offer {
        adapter: Adapter { name: one_line(&info.name), class, bus_id },
        interface: info.backend.to_str(),
        is_nvidia: info.vendor == NVIDIAS_VENDOR_ID,
    }
}

//! What is known of a GPU before it is opened.

use std::fmt;

use crate::error::{Error, ErrorKind};

/// A GPU, as one of its drivers offers it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Adapter {
    pub(crate) name: String,
    pub(crate) class: AdapterClass,
    pub(crate) bus_id: Option<String>,
}

/// The kinds of adapter, from the most capable to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum AdapterClass {
    /// A card with memory of its own.
    Discrete,
    Integrated,
    Unknown,
    Software,
}

impl Adapter {
    /// What its driver calls it. It is safe to print to a terminal.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is only a driver that runs on the CPU, and so far slower than any other kernel.
    pub fn is_software(&self) -> bool {
        self.class == AdapterClass::Software
    }

    /// Whether its buffers take the host's memory.
    pub(crate) fn shares_memory(&self) -> bool {
        self.class != AdapterClass::Discrete
    }

    pub(crate) fn error(&self, cause: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Gpu, format!("the GPU {self} {cause}"))
    }
}

/// Its name, and its bus id if that is known, since equal cards have equal names.
impl fmt::Display for Adapter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "\"{}\"", self.name)?;
        match &self.bus_id {
            Some(bus_id) => write!(formatter, " at {bus_id}"),
            None => Ok(()),
        }
    }
}

/// An adapter in the list that users choose from.
#[derive(Clone, Debug)]
pub(super) struct Offer {
    pub adapter: Adapter,
    /// Vulkan, Metal or DirectX 12. One card may be offered through several.
    pub interface: &'static str,
    pub is_nvidia: bool,
}

#[cfg(test)]
impl Offer {
    /// A made-up adapter that is offered through Vulkan.
    pub fn example(name: &str, class: AdapterClass, bus: Option<u8>) -> Offer {
        let adapter = Adapter { name: name.to_owned(), class, bus_id: bus.map(|bus| format!("0000:{bus:02x}:00.0")) };
        Offer { adapter, interface: "vulkan", is_nvidia: name.starts_with("NVIDIA") }
    }
}

//! The GPUs of a machine, and the choice among them.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};
use crate::text::quoted;

/// A GPU, as one of its drivers offers it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Adapter {
    pub(crate) name: String,
    pub(crate) class: Class,
}

/// From the most capable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Class {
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
        self.class == Class::Software
    }

    /// Whether its buffers take the host's memory.
    pub(crate) fn shares_memory(&self) -> bool {
        self.class != Class::Discrete
    }

    pub(crate) fn error(&self, cause: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Gpu, format!("the GPU \"{}\" {cause}", self.name))
    }
}

/// An adapter in the list that users choose from.
#[derive(Clone, Debug)]
pub(super) struct Offer {
    pub adapter: Adapter,
    /// Vulkan, Metal or DirectX 12. One card may be offered through several.
    pub interface: String,
}

/// Which of `offers` a process takes that has `place` among those on its machine. `wish` is an index, or a
/// part of a name.
pub(super) fn choose(offers: &[Offer], wish: Option<&str>, place: usize) -> Result<usize> {
    if offers.is_empty() {
        let cause = "no GPU was found: it needs a driver for Vulkan, Metal or DirectX 12";
        return Err(Error::new(ErrorKind::Gpu, cause));
    }
    let wish = wish.unwrap_or_default().trim();
    let is_wanted = |&index: &usize| match wish.parse::<usize>() {
        // A longer number, such as 4090, is part of a name.
        Ok(wanted) if wish.len() <= 2 => index == wanted,
        _ => offers[index].adapter.name.to_lowercase().contains(&wish.to_lowercase()),
    };
    let best = (0..offers.len()).filter(is_wanted).min_set_by_key(|&index| offers[index].adapter.class);
    let Some(&first) = best.first() else {
        let list = offers
            .iter()
            .enumerate()
            .map(|(index, offer)| format!("{index}: \"{}\" through {}", offer.adapter.name, offer.interface));
        let cause = format!("no GPU is {}: choose from {}", quoted(wish), list.format(", "));
        return Err(Error::new(ErrorKind::Gpu, cause));
    };
    let cards = best.into_iter().filter(|&index| offers[index].interface == offers[first].interface).collect_vec();
    Ok(cards[place % cards.len()])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offers() -> Vec<Offer> {
        let offer = |(name, class, interface): (&str, Class, &str)| Offer {
            adapter: Adapter { name: name.to_owned(), class },
            interface: interface.to_owned(),
        };
        Vec::from(
            [
                ("llvmpipe", Class::Software, "vulkan"),
                ("Intel UHD 770", Class::Integrated, "vulkan"),
                ("NVIDIA RTX 4090", Class::Discrete, "vulkan"),
                ("NVIDIA H100", Class::Discrete, "vulkan"),
                ("NVIDIA RTX 4090", Class::Discrete, "dx12"),
            ]
            .map(offer),
        )
    }

    #[test]
    fn the_ranks_of_a_machine_take_turns_among_the_best_cards_that_are_wanted() {
        for (wish, chosen) in [
            (None, [2, 3, 2]),
            (Some("nvidia"), [2, 3, 2]),
            (Some(" h100 "), [3; 3]),
            (Some("4090"), [2; 3]),
            (Some("4"), [4; 3]),
            (Some("LLVM"), [0; 3]),
        ] {
            assert_eq!([0, 1, 2].map(|place| choose(&offers(), wish, place).unwrap()), chosen, "{wish:?}");
        }
    }

    #[test]
    fn a_wrong_choice_lists_the_adapters() {
        for wish in ["radeon", "7"] {
            let error = choose(&offers()[..2], Some(wish), 0).unwrap_err();
            assert!(error.message().ends_with(r#"0: "llvmpipe" through vulkan, 1: "Intel UHD 770" through vulkan"#));
        }
        assert!(choose(&[], None, 0).unwrap_err().message().starts_with("no GPU was found"));
    }
}

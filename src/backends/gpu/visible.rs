//! Which of NVIDIA's cards are this job's.
//!
//! Slurm and containers say so in `CUDA_VISIBLE_DEVICES`, by CUDA's numbers or by UUIDs. Vulkan ignores that variable and
//! numbers the cards in its own way, so both are turned into bus ids here.

use std::path::Path;

use itertools::Itertools;

use super::adapter::Offer;
use crate::text::quoted;

pub(super) const VARIABLE: &str = "CUDA_VISIBLE_DEVICES";

/// On Linux, NVIDIA's driver has a folder here for each card, named by its bus id.
const DRIVER_FOLDER: &str = "/proc/driver/nvidia/gpus";

/// Whether this job may use an adapter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Open,
    Hidden,
    /// It cannot be told, for this reason.
    Unknown(String),
}

#[derive(Debug, Default)]
pub(super) struct VisibleDevices {
    /// The variable's value, if it is set.
    pub list: Option<String>,
    /// Whether CUDA is told to number the cards along the bus, and not from the fastest.
    pub is_in_bus_order: bool,
    /// All cards of the machine, where the driver tells.
    pub listed: Vec<ListedCard>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct ListedCard {
    bus_id: String,
    uuid: String,
}

impl VisibleDevices {
    pub fn of_process() -> VisibleDevices {
        let Some(list) = std::env::var_os(VARIABLE) else { return VisibleDevices::default() };
        VisibleDevices {
            list: Some(list.to_string_lossy().into_owned()),
            is_in_bus_order: std::env::var_os("CUDA_DEVICE_ORDER").is_some_and(|order| order == "PCI_BUS_ID"),
            listed: listed_in(Path::new(DRIVER_FOLDER)),
        }
    }

    /// Whether the job has been given slices of cards, which NVIDIA calls MIG instances.
    pub fn is_of_mig_instances(&self) -> bool {
        self.list.as_ref().is_some_and(|list| list.split(',').any(|entry| entry.trim().starts_with("MIG-")))
    }

    /// Whether this job may use `offer`, which is one of `offers`.
    pub fn access(&self, offer: &Offer, offers: &[Offer]) -> Access {
        if offer.is_nvidia && self.is_of_mig_instances() {
            return Access::Hidden;
        }
        let Some(list) = self.list.as_deref().filter(|_| offer.is_nvidia) else { return Access::Open };
        // As CUDA reads it, a negative number ends the list. Older versions of Slurm have a word for no card.
        let entries = list.split(',').map(str::trim);
        let entries =
            entries.take_while(|&entry| !entry.is_empty() && !entry.starts_with('-') && entry != "NoDevFiles");
        let entries = entries.collect_vec();
        let cards = cards_beside(offer, offers);
        let numbers = entries.iter().map(|entry| entry.parse::<usize>().ok());
        if numbers.sorted().eq((0..cards.len()).map(Some)) {
            // The job has all cards that it can see, as in a control group, and their order does not matter.
            return Access::Open;
        }
        let is_named = |entry: &&str| {
            let named = self.bus_id_of(entry, &cards)?;
            Ok(named == offer.adapter.bus_id.as_deref().ok_or("a card's driver gives no bus id")?)
        };
        match entries.iter().map(is_named).collect::<Result<Vec<bool>, String>>() {
            Ok(named) if named.contains(&true) => Access::Open,
            Ok(_) => Access::Hidden,
            Err(reason) => Access::Unknown(format!("{VARIABLE} is {}, but {reason}", quoted(list))),
        }
    }

    fn bus_id_of<'a>(&'a self, entry: &str, cards: &[&'a Offer]) -> Result<&'a str, String> {
        let Ok(number) = entry.parse::<usize>() else {
            // CUDA takes any start of a UUID that only one card has.
            let matching =
                self.listed.iter().filter(|card| card.uuid.to_lowercase().starts_with(&entry.to_lowercase()));
            let card = matching.exactly_one().map_err(|_| format!("no one card is known to be {}", quoted(entry)))?;
            return Ok(&card.bus_id);
        };
        let bus_ids: Option<Vec<&str>> = cards.iter().map(|card| card.adapter.bus_id.as_deref()).collect();
        let bus_ids = bus_ids.ok_or("a card's driver gives no bus id")?;
        if self.listed.len() > cards.len() {
            return Err("not all cards of this machine are offered, so their numbers are in doubt".to_owned());
        }
        if !self.is_in_bus_order && !cards.iter().map(|card| card.adapter.name()).all_equal() {
            return Err("the cards differ and CUDA_DEVICE_ORDER is not PCI_BUS_ID".to_owned());
        }
        bus_ids.get(number).copied().ok_or_else(|| format!("there is no card {number}"))
    }
}

/// NVIDIA's cards on the interface of `offer`, along the bus. One that two drivers offer counts once.
fn cards_beside<'a>(offer: &Offer, offers: &'a [Offer]) -> Vec<&'a Offer> {
    let cards = offers.iter().filter(|other| other.is_nvidia && other.interface == offer.interface);
    let is_same = |a: &&Offer, b: &&Offer| a.adapter.bus_id.is_some() && a.adapter.bus_id == b.adapter.bus_id;
    cards.sorted_by_key(|card| &card.adapter.bus_id).dedup_by(is_same).collect()
}

fn listed_in(folder: &Path) -> Vec<ListedCard> {
    let card = |entry: std::fs::DirEntry| {
        let information = std::fs::read_to_string(entry.path().join("information")).unwrap_or_default();
        let uuid = information.lines().find_map(|line| line.strip_prefix("GPU UUID:")).unwrap_or_default();
        ListedCard { bus_id: entry.file_name().to_string_lossy().to_lowercase(), uuid: uuid.trim().to_owned() }
    };
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(card).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backends::gpu::adapter::AdapterClass;

    /// Cards of one model, listed in another order than that of the bus.
    fn equal_cards() -> Vec<Offer> {
        [0xb1, 0x17, 0x65].map(|bus| Offer::example("NVIDIA H100", AdapterClass::Discrete, Some(bus))).into()
    }

    fn listed() -> Vec<ListedCard> {
        let folder = tempfile::tempdir().unwrap();
        for (bus, uuid) in [("17", "GPU-8932f937-d72c"), ("65", "GPU-89ab0000-1111"), ("b1", "GPU-c0ffee00-2222")] {
            let card = folder.path().join(format!("0000:{bus}:00.0").replace(':', "_"));
            std::fs::create_dir(&card).unwrap();
            std::fs::write(card.join("information"), format!("Model: \t\t H100\nGPU UUID: \t {uuid}\n")).unwrap();
        }
        // Windows allows no colon in a folder's name, so the test writes the bus ids without them.
        let mend = |card: ListedCard| ListedCard { bus_id: card.bus_id.replace('_', ":"), ..card };
        listed_in(folder.path()).into_iter().map(mend).collect()
    }

    fn visible(list: &str) -> VisibleDevices {
        VisibleDevices { list: Some(list.to_owned()), is_in_bus_order: false, listed: listed() }
    }

    /// One character for each offer, which shows whether the job may use it.
    fn signs(visible: &VisibleDevices, offers: &[Offer]) -> String {
        let sign = |offer| match visible.access(offer, offers) {
            Access::Open => '+',
            Access::Hidden => '-',
            Access::Unknown(_) => '?',
        };
        offers.iter().map(sign).collect()
    }

    #[test]
    fn numbers_go_along_the_bus_and_uuids_are_looked_up() {
        assert_eq!(signs(&VisibleDevices::default(), &equal_cards()), "+++");
        for (list, expected) in [
            ("0", "-+-"),
            ("2, 1", "+-+"),
            ("2,0,1", "+++"),
            ("1,-1,2", "--+"),
            ("", "---"),
            ("-1", "---"),
            ("NoDevFiles", "---"),
            ("GPU-c0ffee00-2222", "+--"),
            ("GPU-893,GPU-C0", "++-"),
            ("GPU-89", "???"),
            ("MIG-8932f937", "---"),
            ("3", "???"),
        ] {
            assert_eq!(signs(&visible(list), &equal_cards()), expected, "{list}");
        }
    }

    #[test]
    fn numbers_whose_order_is_in_doubt_name_no_card() {
        let mut unlike = equal_cards();
        unlike[0].adapter.name = "NVIDIA T4".to_owned();
        assert_eq!(signs(&visible("0"), &unlike), "???");
        assert_eq!(signs(&VisibleDevices { is_in_bus_order: true, ..visible("0") }, &unlike), "-+-");
        assert_eq!(signs(&visible("0"), &equal_cards()[..2]), "??");

        let mut nowhere = equal_cards();
        nowhere[1].adapter.bus_id = None;
        assert_eq!(signs(&visible("0"), &nowhere), "???");
        assert_eq!(signs(&visible("GPU-c0"), &nowhere), "+?-");
        assert_eq!(signs(&visible("0"), &nowhere[1..2]), "+");
    }

    #[test]
    fn other_makers_and_second_drivers_take_no_number() {
        let mut offers = equal_cards();
        offers.push(offers[1].clone());
        offers.push(Offer::example("Intel UHD 770", AdapterClass::Integrated, Some(2)));
        assert_eq!(signs(&visible("1"), &offers), "--+-+");
    }
}

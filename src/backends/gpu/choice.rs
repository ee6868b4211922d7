//! The choice among a machine's GPUs.

use itertools::Itertools;

use super::adapter::Offer;
use super::visible::{Access, VARIABLE, VisibleDevices};
use crate::error::{Error, ErrorKind, Result};
use crate::text::quoted;

const NO_DRIVER: &str = "no GPU was found: it needs a driver for Vulkan or Metal, or DirectX 12 and dxcompiler.dll, that \
    WGPU_BACKEND does not rule out; a CUDA container has NVIDIA's Vulkan driver only with \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics";

const MIG: &str =
    "CUDA_VISIBLE_DEVICES gives this job MIG instances, which mostly have no Vulkan; ask for a whole card";

/// What a user has asked for.
enum Wish {
    Index(usize),
    /// A bus id in lower case.
    BusId(String),
    PartOfName(String),
}

impl Wish {
    fn of(text: &str) -> Wish {
        let could_be_bus_id = text.bytes().all(|byte| byte.is_ascii_hexdigit() || b":.".contains(&byte));
        match text.parse() {
            // A longer number, such as 4090, is part of a name.
            Ok(index) if text.len() <= 2 => Wish::Index(index),
            _ if could_be_bus_id && text.contains(':') => Wish::BusId(text.to_lowercase()),
            _ => Wish::PartOfName(text.to_lowercase()),
        }
    }

    fn matches(&self, index: usize, offer: &Offer) -> bool {
        match self {
            Wish::Index(wanted) => index == *wanted,
            // lspci leaves out the domain, and nvidia-smi gives it more digits.
            Wish::BusId(wanted) => {
                offer.adapter.bus_id.as_ref().is_some_and(|bus_id| format!("0000{bus_id}").ends_with(wanted))
            }
            Wish::PartOfName(part) => offer.adapter.name.to_lowercase().contains(part),
        }
    }
}

/// Which of `offers` a process takes that has `place` among those on its machine. `wish` is an index, a bus id or a
/// part of a name.
pub(super) fn choose(offers: &[Offer], visible: &VisibleDevices, wish: &str, place: usize) -> Result<usize> {
    let wanted = Wish::of(wish.trim());
    let is_other_makers = |(index, offer): (usize, &Offer)| !offer.is_nvidia && wanted.matches(index, offer);
    if visible.is_of_mig_instances() && (wish.is_empty() || !offers.iter().enumerate().any(is_other_makers)) {
        return Err(Error::new(ErrorKind::Gpu, MIG));
    }
    if offers.is_empty() {
        return Err(Error::new(ErrorKind::Gpu, NO_DRIVER));
    }
    let access = offers.iter().map(|offer| visible.access(offer, offers)).collect_vec();
    let refusal = |cause: String| Error::new(ErrorKind::Gpu, format!("{cause} {}", list(offers, &access)));
    let best = (0..offers.len())
        .filter(|&index| wanted.matches(index, &offers[index]) && access[index] != Access::Hidden)
        // Vulkan's drivers tell the bus ids, and need no compiler beside them.
        .min_set_by_key(|&index| (offers[index].adapter.class, offers[index].interface != "vulkan"));
    if best.is_empty() {
        let wish = if wish.is_empty() { "free".to_owned() } else { quoted(wish.trim()) };
        return Err(refusal(format!("no GPU of this job is {wish}: choose from")));
    }
    let index = best[place % best.len()];
    match (&access[index], wanted) {
        // wgpu gives no bus id to a card whose bus and device are 0, as on Azure, and its order is not CUDA's.
        (Access::Unknown(reason), _) if has_twin(&offers[index], offers) => Err(Error::new(
            ErrorKind::Gpu,
            format!(
                "{reason}, so nothing tells this job's card from others of its model; ask for all cards of the \
                 machine, or for a container or a control group that holds only this job's"
            ),
        )),
        (Access::Unknown(reason), Wish::PartOfName(_)) => {
            Err(refusal(format!("{reason}; give --gpu the index or the bus id of this job's card, from")))
        }
        _ => Ok(index),
    }
}

/// Whether another card looks just like this one in the list that users choose from.
fn has_twin(offer: &Offer, offers: &[Offer]) -> bool {
    let is_alike = |other: &&Offer| other.adapter == offer.adapter && other.interface == offer.interface;
    offer.adapter.bus_id.is_none() && offers.iter().filter(is_alike).count() > 1
}

fn list(offers: &[Offer], access: &[Access]) -> String {
    let entry = |(index, (offer, access)): (usize, (&Offer, &Access))| {
        let note = if *access == Access::Hidden { format!(" (hidden by {VARIABLE})") } else { String::new() };
        format!("{index}: {} through {}{note}", offer.adapter, offer.interface)
    };
    offers.iter().zip(access).enumerate().map(entry).join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backends::gpu::adapter::AdapterClass;

    fn offers() -> Vec<Offer> {
        vec![
            Offer::example("llvmpipe", AdapterClass::Software, None),
            Offer::example("Intel UHD 770", AdapterClass::Integrated, None),
            Offer { interface: "dx12", ..Offer::example("NVIDIA RTX 4090", AdapterClass::Discrete, None) },
            Offer::example("NVIDIA RTX 4090", AdapterClass::Discrete, Some(0x3b)),
            Offer::example("NVIDIA H100", AdapterClass::Discrete, Some(0x17)),
        ]
    }

    fn visible_as(list: &str, is_in_bus_order: bool) -> VisibleDevices {
        VisibleDevices { list: Some(list.to_owned()), is_in_bus_order, listed: Vec::new() }
    }

    #[test]
    fn the_ranks_of_a_machine_take_turns_among_the_best_cards_that_are_wanted() {
        for (wish, chosen) in [
            ("", [3, 4, 3]),
            ("nvidia", [3, 4, 3]),
            (" h100 ", [4; 3]),
            ("4090", [3; 3]),
            ("2", [2; 3]),
            ("LLVM", [0; 3]),
            ("0000:17:00.0", [4; 3]),
            ("00000000:3B:00.0", [3; 3]),
            ("17:00.0", [4; 3]),
        ] {
            let choose = |place| choose(&offers(), &VisibleDevices::default(), wish, place).unwrap();
            assert_eq!([0, 1, 2].map(choose), chosen, "{wish:?}");
        }
    }

    #[test]
    fn a_wrong_choice_lists_the_adapters() {
        for wish in ["radeon", "7", "18:00.0"] {
            let error = choose(&offers()[3..], &VisibleDevices::default(), wish, 0).unwrap_err();
            let last = r#"through vulkan, 1: "NVIDIA H100" at 0000:17:00.0 through vulkan"#;
            assert!(error.message().ends_with(last), "{error}");
        }
        let error = choose(&[], &VisibleDevices::default(), "", 0).unwrap_err();
        assert!(error.message().contains("NVIDIA_DRIVER_CAPABILITIES"));
    }

    #[test]
    fn no_wish_takes_another_jobs_card() {
        let visible = visible_as("0", true);
        assert_eq!([0, 1].map(|place| choose(&offers(), &visible, "", place).unwrap()), [4, 4]);
        for wish in ["3", "3b:00.0"] {
            let error = choose(&offers(), &visible, wish, 0).unwrap_err();
            assert!(error.message().contains("3b:00.0 through vulkan (hidden by CUDA_VISIBLE_DEVICES)"), "{error}");
        }
    }

    #[test]
    fn no_index_takes_one_of_equal_cards_without_bus_ids_unless_the_job_has_them_all() {
        let twins = [(); 2].map(|()| Offer::example("NVIDIA H100", AdapterClass::Discrete, None));
        for wish in ["", "0", "1"] {
            let error = choose(&twins, &visible_as("1", true), wish, 0).unwrap_err();
            assert!(error.message().contains("nothing tells this job's card"), "{error}");
        }
        assert_eq!(choose(&twins, &visible_as("0,1", true), "1", 0).unwrap(), 1);
    }

    #[test]
    fn a_job_with_mig_instances_is_offered_no_other_card() {
        let visible = visible_as("MIG-8932f937", true);
        for (offers, wish) in [(offers(), ""), (offers(), "4"), (offers(), "list"), (Vec::new(), "")] {
            assert_eq!(choose(&offers, &visible, wish, 0).unwrap_err().message(), MIG);
        }
        assert_eq!(choose(&offers(), &visible, "intel", 0).unwrap(), 1);
    }

    #[test]
    fn where_the_jobs_card_is_in_doubt_the_user_must_point_to_it() {
        let visible = visible_as("0", false);
        for wish in ["", "h100"] {
            let error = choose(&offers(), &visible, wish, 0).unwrap_err();
            assert!(error.message().contains("CUDA_DEVICE_ORDER") && error.message().contains("--gpu"), "{error}");
        }
        assert_eq!(["3", "17:00.0", "intel"].map(|wish| choose(&offers(), &visible, wish, 0).unwrap()), [3, 4, 1]);
    }
}

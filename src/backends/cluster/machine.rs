//! Checks that all ranks belong to one job, and divides each machine among the ranks on it.

use std::num::NonZeroUsize;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::link::LEADER;
use super::team::Team;
use crate::error::{Error, ErrorKind, Result};
use crate::stencil::kernel::Kernel;
use crate::support::memory::Budget;
use crate::support::options::Options;
use crate::support::system::cpus::{Binding, Cpus, binding};

/// Fails unless all ranks have the same version and arguments. This is the first message of every version, so its
/// layout must never change.
pub(super) fn check_same(team: &Team, arguments: &[u8]) -> Result<()> {
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    /// Rises whenever the messages change, since builds of one version can differ in those.
    const PROTOCOL: u64 = 5;
    let all = team.gather_numbers([xxh3_64(VERSION.as_bytes()) ^ PROTOCOL, xxh3_64(arguments)]);
    let Some(rank) = all.iter().position(|its| *its != all[LEADER]) else { return Ok(()) };
    let cause = match all[rank][0] == all[LEADER][0] {
        true => "its arguments differ from those of rank 0, and only the kernel and the GPU may".to_owned(),
        false => format!("its version of hexfloor differs from that of rank 0, which is {VERSION}"),
    };
    Err(Error::new(ErrorKind::Argument, cause).on_rank(rank))
}

/// Where a rank runs.
#[derive(Serialize, Deserialize)]
struct Seat {
    machine: String,
    bound: Cpus,
    wants_gpu: bool,
}

/// What one rank gets of its machine.
pub(super) struct Share {
    pub options: Options,
    /// How many ranks before it use a GPU of that machine.
    pub place: usize,
    /// The CPUs of the machine that no rank may run on, if this is the first rank there.
    pub unused_cpus: usize,
}

pub(super) fn share(team: &Team, options: &Options) -> Share {
    let Binding { bound, unbound } = binding();
    let wants_gpu = options.kernel == Kernel::Gpu;
    let all = team.gather(&Seat { machine: team.link().machine(), bound, wants_gpu });
    let here = all.iter().filter(|seat| seat.machine == all[team.rank].machine).map(|seat| seat.bound).collect_vec();
    let rivals =
        here.iter().filter(|theirs| **theirs == bound || theirs.iter().zip(bound).any(|(a, b)| a & b != 0)).count();
    let threads = std::thread::available_parallelism().map_or(1, NonZeroUsize::get) / rivals;
    let threads = NonZeroUsize::new(threads.max(1)).into_iter().chain(options.threads).min();
    let memory_limit = Some(Budget::limit_for_each(options.memory_limit, here.len() as u64));

    let used = std::array::from_fn(|word| here.iter().fold(0, |used, bound| used | bound[word]));
    let is_first_here = all[..team.rank].iter().all(|seat| seat.machine != all[team.rank].machine);
    Share {
        options: Options { threads, memory_limit, pool: None, ..options.clone() },
        place: all[..team.rank].iter().filter(|seat| seat.wants_gpu && seat.machine == all[team.rank].machine).count(),
        unused_cpus: if is_first_here { count(unbound).saturating_sub(count(used)) as usize } else { 0 },
    }
}

fn count(cpus: Cpus) -> u64 {
    cpus.iter().map(|word| u64::from(word.count_ones())).sum()
}

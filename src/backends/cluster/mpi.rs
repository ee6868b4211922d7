//! The link over MPI. A failed call ends the whole job, which is MPI's default.

use mpi::environment::{Threading, Universe, processor_name};
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Root, Source};

use super::launcher::check_ranks;
use super::leader::Leader;
use super::link::{LEADER, Link, Parcel};
use super::tuning::ClusterTuning;
use crate::backends::{JoinedJob, choose_device};
use crate::error::{Error, ErrorKind, Result};
use crate::support::memory::prepare_for_threads;
use crate::support::options::Options;

/// MPI counts in 32 bits, so longer messages go in pieces. Those arrive in their order.
const MAX_WORDS: usize = 1 << 27;

struct Mpi {
    universe: Universe,
}

/// Starts MPI. On all ranks but the first, it returns only when the leader is dropped, and with nothing.
pub(crate) fn join(arguments: &[u8], options: &Options) -> Result<Option<JoinedJob>> {
    prepare_for_threads();
    let link = connect()?;
    check_ranks(link.ranks(), &library_version())?;
    Leader::start(link, arguments, options, ClusterTuning::default(), choose_device)
}

fn connect() -> Result<Box<dyn Link>> {
    // A simulation may move to another thread.
    let (universe, granted) = mpi::initialize_with_threading(Threading::Serialized)
        .ok_or_else(|| Error::new(ErrorKind::Argument, "MPI can be started only once in a process"))?;
    if granted < Threading::Serialized {
        return Err(Error::new(ErrorKind::Argument, "this MPI library does not support MPI_THREAD_SERIALIZED"));
    }
    Ok(Box::new(Mpi { universe }))
}

/// Such as `Open MPI v4.1.4`.
pub(super) fn library_version() -> String {
    let description = mpi::environment::library_version().unwrap_or_default();
    itertools::join(description.split([',', '\n', '\0']).next().unwrap_or_default().split_whitespace(), " ")
}

impl Link for Mpi {
    fn rank(&self) -> usize {
        self.universe.world().rank() as usize
    }

    fn ranks(&self) -> usize {
        self.universe.world().size() as usize
    }

    fn machine(&self) -> String {
        processor_name().unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }

    fn gather(&self, own: &[u64]) -> Vec<u64> {
        let mut all = vec![0; own.len() * self.ranks()];
        self.universe.world().all_gather_into(own, &mut all[..]);
        all
    }

    fn broadcast(&self, numbers: &mut [u64]) {
        self.universe.world().process_at_rank(LEADER as i32).broadcast_into(numbers);
    }

    fn all_to_all(&self, numbers: &[u64]) -> Vec<u64> {
        let mut received = vec![0; numbers.len()];
        self.universe.world().all_to_all_into(numbers, &mut received[..]);
        received
    }

    fn transfer(&self, out: &[Parcel], into: &mut [Parcel]) {
        let world = self.universe.world();
        mpi::request::scope(|scope| {
            let mut requests = Vec::new();
            for (rank, (out, into)) in (0..).zip(out.iter().zip(into)) {
                let other = world.process_at_rank(rank);
                requests.extend(into.chunks_mut(MAX_WORDS).map(|piece| other.immediate_receive_into(scope, piece)));
                requests.extend(out.chunks(MAX_WORDS).map(|piece| other.immediate_send(scope, piece)));
            }
            requests.into_iter().for_each(|request| request.wait_without_status());
        });
    }
}

impl Drop for Mpi {
    /// Ending MPI in order would wait for ranks that wait for this one.
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.universe.world().abort(101);
        }
    }
}

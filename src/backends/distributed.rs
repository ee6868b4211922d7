//! The seam at which the ranks of an MPI job take a floor over from a simulation. `cluster/` implements it.

use std::fmt::Debug;
use std::path::Path;

use super::RankStats;
use crate::error::Result;
use crate::format::Metadata;
use crate::format::snapshot::History;
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Sink, State, Stream};
use crate::stencil::sweep::{Footprint, Schedule, Widths};

/// Reads an input's tiles into a sink.
pub(crate) type ReadInto<'a> = Box<dyn FnOnce(&mut dyn Sink) -> Result<Metadata> + Send + 'a>;

/// An MPI job, as rank 0 sees it. The floor lies either in that rank's simulation or with all ranks.
pub(crate) trait Distributed: Debug + Send + Sync {
    /// Decides, before a step, where the floor should lie. Fails if any rank has been cancelled.
    fn place(&mut self, demand: Demand) -> Result<Placement>;

    fn share_out(&mut self, state: State) -> Result<()>;

    /// The floor while the ranks share it. Fails if an error in loading has left them with only a part of one.
    fn shared(&self) -> Result<Option<&dyn SharedFloor>>;

    fn shared_mut(&mut self) -> Option<&mut dyn SharedFloor>;

    /// Reads a new floor. A large one goes straight to the ranks, and the returned state is then white. `file` is
    /// the input's path and the rule to apply, for the case that each rank can read its own part.
    fn load(
        &mut self,
        file: Option<(&Path, Option<Rule>)>,
        read: ReadInto<'_>,
        engine: &Engine,
    ) -> Result<(State, Metadata)>;

    /// Fails unless all ranks could write to `path`.
    fn check_folder(&mut self, path: &Path) -> Result<()>;

    /// The memory limit of all ranks together.
    fn memory_limit(&self) -> u64;

    fn stats(&self) -> Vec<RankStats>;
}

/// A floor that all ranks share. Most methods do for all ranks what `Sweep`'s method of that name does for one.
pub(crate) trait SharedFloor: Stream {
    fn footprint(&self) -> Footprint;
    fn widths(&self) -> Widths;
    /// The memory that rank 0's own stripe takes.
    fn bytes(&self) -> u64;
    fn count(&self) -> u64;
    fn advance(&mut self, schedule: &Schedule) -> Result<Vec<u64>>;
    fn check(&mut self) -> Result<()>;
    fn split(&mut self) -> Result<()>;
    /// Each rank writes its own stripe of the file.
    fn save_snapshot(&mut self, path: &Path, history: Option<&History>) -> Result<()>;
    /// Brings all tiles to rank 0. After an error, the floor is still shared.
    fn take_back(&mut self) -> Result<State>;
}

/// What a simulation has before it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Demand {
    /// The words of the floor in the simulation's own sweep.
    pub local_words: u64,
    /// The cell updates of one day.
    pub cells: f64,
    pub days_left: u64,
    /// The cell updates so far.
    pub work: f64,
    /// The cell updates when the floor was last loaded or changed by a caller.
    pub work_at_restart: f64,
    /// Whether the last step failed for lack of memory on rank 0.
    pub is_out_of_memory: bool,
}

pub(crate) enum Placement {
    Unchanged,
    /// The simulation should pass its floor to [`Distributed::share_out`].
    ShareOut,
    /// The simulation should go on alone with this floor.
    TakenBack(State),
}

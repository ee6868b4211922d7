//! Replaces a simulation's floor by that of a file.

use std::io::Read;
use std::path::Path;

use super::Simulation;
use super::checkpoint::Checkpoint;
use super::meter::Meter;
use crate::error::{Error, ErrorKind, Result};
use crate::format::snapshot::History;
use crate::format::{self, Contents, LoadNote, Metadata, Output, output};
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Sink, State};
use crate::support::days::{Days, check_not_passed};
use crate::support::options::Options;

/// What an input says beside its floor, its rule and its day.
type Remarks = (Vec<LoadNote>, Option<History>);

impl Simulation {
    /// Replaces the floor, the rule and the day with what [`State::load`] would give.
    ///
    /// Of a job's ranks only the first needs the file, and it holds little of it at a time. After an error they no
    /// longer hold a whole floor, and it can be neither run nor saved.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<Vec<LoadNote>> {
        let (path, rule, engine) = (path.as_ref(), self.given_rule, &self.engine.clone());
        let loaded = self.load_from(Some((path, rule)), engine, |sink| format::read_file(path, rule, sink, engine));
        Ok(loaded.map_err(|error| error.in_file(path))?.0)
    }

    /// As [`Simulation::load`], from a stream.
    pub fn read(&mut self, reader: impl Read + Send) -> Result<Vec<LoadNote>> {
        let (rule, engine) = (self.given_rule, &self.engine.clone());
        Ok(self.load_from(None, engine, |sink| format::read_stream(reader, rule, sink, engine))?.0)
    }

    /// Replaces the floor with the tiles that `read` gives. The ranks of a job may read the `file` themselves instead.
    fn load_from(
        &mut self,
        file: Option<(&Path, Option<Rule>)>,
        engine: &Engine,
        read: impl FnOnce(&mut dyn Sink) -> Result<Metadata> + Send,
    ) -> Result<Remarks> {
        let (state, notes, history) = match &mut self.cluster {
            Some(cluster) => {
                self.sweep.take_floor();
                let (state, Metadata { mut notes, history, .. }) = cluster.load(file, Box::new(read), engine)?;
                let extent = cluster.shared()?.map_or_else(|| state.floor.extent(), |shared| shared.extent());
                notes.extend(extent.is_none().then_some(LoadNote::NoBlackTiles));
                (state, notes, history)
            }
            None => {
                let Contents { state, notes, history, .. } = format::collect(&self.engine, read)?;
                (state, notes, history)
            }
        };
        self.sweep.replace(state);
        self.start_afresh();
        self.meter = Meter::new(self.footprint(), self.rule());
        Ok((notes, history))
    }

    /// Fails for any file but a snapshot. Only a checkpoint has a history.
    fn load_checkpoint(&mut self, path: &Path) -> Result<Option<History>> {
        // The two floors need not fit in memory together.
        self.sweep.take_floor();
        self.start_afresh();
        let engine = &Engine { keeps_history: true, ..self.engine.clone() };
        Ok(self.load_from(Some((path, None)), engine, |sink| format::read_snapshot(path, sink, engine))?.1)
    }

    /// As [`Checkpoint::open`], for the run from the present floor. If the file exists, its floor takes that one's
    /// place. All ranks of a job must be able to write to its folder.
    pub fn resume(self, path: impl AsRef<Path>, days: &Days) -> Result<(Checkpoint, Simulation)> {
        let rule = self.rule();
        self.resume_under(rule, path.as_ref(), days)
    }

    fn resume_under(mut self, rule: Rule, path: &Path, days: &Days) -> Result<(Checkpoint, Simulation)> {
        if !path.exists() {
            check_not_passed(self.day(), days.first())?;
        }
        output::check(path, Output::Checkpoint)?;
        let start_digest = self.floor().digest()?;
        let mut open = || {
            let mut checkpoint =
                Checkpoint::claim(path, History::new(start_digest, Some(self.day()), &self.engine.budget), rule)?;
            if path.exists() {
                self.go_on_from(&mut checkpoint, path, rule, days)?;
            }
            Ok(checkpoint)
        };
        let checkpoint = open().map_err(|error: Error| error.in_file(path))?;
        // This must wait until the checkpoint is locked, since it removes the temporary file of any other save.
        self.cluster.as_mut().map_or(Ok(()), |cluster| cluster.check_folder(path))?;
        Ok((checkpoint, self))
    }

    /// Takes the floor of the file at `path`, if that belongs to the run from the present one.
    fn go_on_from(&mut self, checkpoint: &mut Checkpoint, path: &Path, rule: Rule, days: &Days) -> Result<()> {
        let refuse = |cause: String| Err(Error::new(ErrorKind::Checkpoint, cause));
        let start = self.footprint();
        let start_digest = checkpoint.history.start_digest;
        let kept_start = self.start.take();
        let history = self.load_checkpoint(path)?;
        self.start = kept_start;
        let stored = self.footprint();
        let is_of_this_run = history.as_ref().is_some_and(|history| history.start_digest == start_digest);
        let is_own_floor = !is_of_this_run && stored.day == start.day && self.floor().digest()? == start_digest;
        match history {
            None if !is_own_floor => return refuse("this file is not a checkpoint, but a plain snapshot".to_owned()),
            _ if self.rule() != rule => {
                return refuse(format!("the checkpoint is from another rule: {}, not {rule}", self.rule()));
            }
            Some(history) if is_of_this_run || is_own_floor => checkpoint.history = history,
            Some(_) => return refuse("the checkpoint is from another input".to_owned()),
            None => {}
        }
        if let Some(day) = days.iter().nth(checkpoint.known(days).count()).filter(|&day| day < stored.day) {
            return refuse(format!("the checkpoint is at day {}, and did not record day {day}", stored.day));
        }
        checkpoint.origin = Some(if is_own_floor { stored.likely_origin(rule) } else { start });
        Ok(())
    }
}

impl Checkpoint {
    /// Opens the checkpoint of the run from `start` through `days`, and returns it with the state to
    /// go on from: its own, or `start` if the file does not exist yet. It does not write to it yet.
    /// `start` may also be the file's own floor, and the file may then be any snapshot.
    ///
    /// Fails if the file is damaged, too new, from another floor or rule, or past one of `days`
    /// whose count it does not hold, if `path` cannot be written, and if another run has it open.
    pub fn open(path: impl AsRef<Path>, start: State, days: &Days, options: &Options) -> Result<(Checkpoint, State)> {
        let rule = options.rule.unwrap_or(start.rule);
        let simulation = Simulation::with_engine(start, Engine::new(options)?);
        let (checkpoint, simulation) = simulation.resume_under(rule, path.as_ref(), days)?;
        Ok((checkpoint, simulation.into_state()?))
    }
}

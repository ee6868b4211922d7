//! Reads the input and opens the checkpoint, in one process or on a cluster.

use std::panic::resume_unwind;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use hexfloor::cluster::Cluster;
use hexfloor::internal::Launch;
use hexfloor::{Checkpoint, Days, ErrorKind, Options, Simulation, State};

use super::RunCommand;
use crate::cli::arguments::{DayList, check_kernel, note_on_gpu};
use crate::cli::exit::Stop;
use crate::cli::files;
use crate::cli::signals::Signals;
use crate::cli::terminal::{name, say};

pub struct StartedRun {
    pub simulation: Simulation,
    pub list: DayList,
    pub checkpoint: Option<Checkpoint>,
    /// The starting floor's digest. It is computed only if the statistics need it.
    pub start_digest: Option<u128>,
    pub parse_time: Duration,
}

impl RunCommand {
    /// Loads the floor and opens the checkpoint. On all ranks but the first, it returns only when the whole run is
    /// over, and with nothing.
    pub(super) fn start(&self, signals: &Signals) -> Result<Option<StartedRun>> {
        let mut options = self.engine.options();
        options.time_limit = self.time_limit;
        options.cancel = signals.cancel();
        let simulation = if self.mpi { self.join(&options, signals)? } else { Some(self.alone(&options)?) };
        let Some(simulation) = simulation else { return Ok(None) };
        let started = Instant::now();
        let mut simulation = self.load_in_time(simulation)?;
        let parse_time = started.elapsed();
        signals.start_work();
        let list = DayList::or_usual(self.days.as_ref(), simulation.day());
        if self.days.is_none() && self.save_each.is_some() {
            self.check_outputs(&list.days)?;
        }
        self.floor_outputs(list.days.last()).try_for_each(|path| simulation.floor().check_save(path))?;
        if self.stats.is_some() {
            simulation.keep_start();
        }
        let Some(path) = &self.checkpoint else {
            let start_digest = self.stats.map(|_| simulation.floor().digest()).transpose()?;
            return Ok(Some(StartedRun { simulation, list, checkpoint: None, start_digest, parse_time }));
        };
        let (checkpoint, simulation) = self.resume(simulation, path, &list.days)?;
        let start_digest = Some(checkpoint.history().start_digest());
        Ok(Some(StartedRun { simulation, list, checkpoint: Some(checkpoint), start_digest, parse_time }))
    }

    fn resume(&self, simulation: Simulation, path: &Path, days: &Days) -> Result<(Checkpoint, Simulation)> {
        let (mut checkpoint, simulation) = simulation.resume(path, days)?;
        checkpoint.set_interval(self.checkpoint_every);
        let day = simulation.day();
        if self.save.is_some() && days.last() < day {
            bail!("{}: the checkpoint is at day {day}, so --save cannot write day {}", name(path), days.last());
        }
        if checkpoint.is_resumed() {
            say(format_args!("resuming from day {day}"));
            self.note_unsaved_days(days, day);
        }
        Ok((checkpoint, simulation))
    }

    fn alone(&self, options: &Options) -> Result<Simulation> {
        self.check_outputs(&DayList::or_usual(self.days.as_ref(), 0).days)?;
        check_kernel(options)?;
        if let Some(Launch { rank: 0, ranks: ranks @ 2.., .. }) = Launch::of_this_process() {
            say(format_args!("note: each of {ranks} processes does this whole run; --mpi shares it among them"));
        }
        Ok(Simulation::new(State::default(), options)?)
    }

    /// A pipe can hold up a read for ever. So under a time limit a thread reads, which the process can leave behind.
    fn load_in_time(&self, mut simulation: Simulation) -> Result<Simulation> {
        let file = self.file.clone();
        let load = move || files::load(&file, &mut simulation).map(|()| simulation);
        // Ranks cannot be left behind.
        let Some(limit) = self.time_limit.filter(|_| !self.mpi) else { return Ok(load()?) };
        let (sender, loaded) = mpsc::channel();
        let reader = std::thread::Builder::new().spawn(move || drop(sender.send(load())))?;
        match loaded.recv_timeout(limit) {
            Err(RecvTimeoutError::Disconnected) => resume_unwind(reader.join().expect_err("it ends by sending")),
            Ok(loaded) if !loaded.as_ref().is_err_and(|error| error.kind() == ErrorKind::TimeLimit) => Ok(loaded?),
            _ => {
                say(format_args!("the time limit was reached while reading {}", name(files::input_name(&self.file))));
                Err(Stop::TimeLimit.into())
            }
        }
    }

    fn join(&self, options: &Options, signals: &Signals) -> Result<Option<Simulation>> {
        // A rank that ended by itself would take the others' last checkpoint with it.
        signals.start_work();
        let Some(cluster) = Cluster::join(&shared_arguments(), options)? else { return Ok(None) };
        self.check_outputs(&DayList::or_usual(self.days.as_ref(), 0).days)?;
        let ranks = cluster.ranks();
        note_on_gpu(options, ranks.iter().filter_map(|rank| rank.gpu.as_ref()).max_by_key(|gpu| gpu.is_software));
        if files::is_standard_input(&self.file) {
            #[cfg(feature = "mpi")]
            hexfloor::internal::check_standard_input()?;
            say("note: not every launcher passes standard input on whole; it is safer to name a file");
        }
        if let (unused @ 1.., None) = (ranks.iter().map(|rank| rank.unused_cpus).sum::<usize>(), options.threads) {
            say(format_args!(
                "note: the ranks' binding leaves {unused} of the CPUs unused; with mpirun, add --bind-to none"
            ));
        }
        Ok(Some(cluster))
    }
}

/// The arguments that all ranks must share: all but the kernel and the GPU, which may differ from machine to machine.
fn shared_arguments() -> Vec<u8> {
    let mut arguments = std::env::args_os().skip(1);
    let mut shared = Vec::new();
    while let Some(argument) = arguments.next() {
        match argument.as_encoded_bytes() {
            b"--kernel" | b"--gpu" => drop(arguments.next()),
            bytes if bytes.starts_with(b"--kernel=") || bytes.starts_with(b"--gpu=") => {}
            bytes => shared.extend(bytes.iter().chain(&[0])),
        }
    }
    shared
}

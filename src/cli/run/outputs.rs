//! The files that a run writes: checked before it, and all tried after it.

use std::path::PathBuf;

use anyhow::{Result, bail};
use hexfloor::internal::Chart;
use hexfloor::report::SaveNote;
use hexfloor::{Cancel, Days, ErrorKind, Output, Simulation};
use itertools::Itertools;

use super::{RunCommand, rescue};
use crate::cli::exit::Stop;
use crate::cli::files;
use crate::cli::terminal::{name, say, say_if_read};

/// How a run has ended, so far.
pub struct Ending<'a> {
    pub simulation: &'a mut Simulation,
    pub errors: Vec<hexfloor::Error>,
    /// Whether this floor was to be written.
    pub wants_floor: bool,
    /// A file that holds the floor with its rule and day, if one has been written.
    pub kept_in: Option<&'a PathBuf>,
    /// The days that are still wanted, if the run has stopped early after some work.
    pub days_left: Option<Days>,
}

impl RunCommand {
    /// Tries to write each output, whatever has failed before.
    pub(super) fn write_outputs<'a>(&'a self, chart: Option<Chart>, signalled: &Cancel, ending: &mut Ending<'a>) {
        if let Some(path) = &self.save {
            // A signal may cut the save short only if the floor is safe without it.
            let cancel = if ending.kept_in.is_some() { signalled } else { &Cancel::new() };
            match ending.simulation.floor().cancelled_by(cancel).save(path) {
                Ok(note) => {
                    note.inspect(|note| say(format_args!("warning: {}: {note}", name(path))));
                    ending.kept_in = ending
                        .kept_in
                        .or(Some(path).filter(|_| !matches!(note, Some(SaveNote::DayLost(_) | SaveNote::RuleLost(_)))));
                }
                Err(error) => ending.errors.push(error),
            }
        }
        if let Some((path, chart)) = self.plot.as_ref().zip(chart) {
            let title = format!("{} under {}", name(files::input_name(&self.file)), ending.simulation.rule());
            ending.errors.extend(chart.save(&title, path).err());
        }
    }

    /// Says what went wrong, and where the floor is in spite of that.
    pub(super) fn end(
        &self,
        Ending { simulation, mut errors, kept_in, wants_floor, days_left }: Ending<'_>,
        signal: Option<u8>,
    ) -> Result<()> {
        // Without a signal here, it was another rank that had one.
        errors.retain(|error| error.kind() != ErrorKind::Cancelled || signal.is_none());
        // Errors about a file name it; one about standard output may be what a hang-up leaves.
        let todays = self.save_each.as_ref().map(|paths| paths.on(simulation.day()));
        let is_about_todays = |error: &hexfloor::Error| todays.is_some() && error.path() == todays.as_deref();
        let is_about_output = |error: &hexfloor::Error| {
            is_about_todays(error) || self.outputs().any(|output| error.path() == Some(output))
        };
        let day = simulation.day();
        if !errors.iter().any(is_about_output) {
            let again = if self.checkpoint.is_some() { "; the same command goes on from the checkpoint" } else { "" };
            let is_timed_out = errors.last().is_some_and(|error| error.kind() == ErrorKind::TimeLimit);
            if signal.is_some() && self.checkpoint.is_some() {
                say_if_read(format_args!("stopped at day {day}{again}"));
            } else if signal.is_none() && is_timed_out {
                say(format_args!("the time limit was reached on day {day}{again}"));
            }
            if let Some(days) = days_left.filter(|_| self.keeps_floor() && self.checkpoint.is_none()) {
                say_if_read(match self.rescue(simulation) {
                    Some(path) => format!(
                        "the floor of day {day} is safe in {}; to go on:\n  {}",
                        name(&path),
                        rescue::command(&path, &days)
                    ),
                    None => format!("warning: the floor of day {day} could not be saved anywhere"),
                });
            }
            return match signal {
                Some(signal) => Err(Stop::Signal(signal).into()),
                None if is_timed_out => Err(Stop::TimeLimit.into()),
                None => errors.pop().map_or(Ok(()), |error| Err(error.into())),
            };
        }
        let causes = errors.iter().join("; ");
        if !wants_floor && !errors.iter().any(is_about_todays) {
            bail!(causes);
        }
        match kept_in.cloned().or_else(|| self.rescue(simulation)) {
            Some(path) => bail!("{causes}; the floor of day {day} is safe in {}", name(&path)),
            None => bail!("{causes}; the floor of day {day} could not be saved anywhere else either"),
        }
    }

    /// Tells the user which days of `--save-each` a run that resumes on `first_day` cannot write.
    pub(super) fn note_unsaved_days(&self, days: &Days, first_day: u64) {
        let Some(paths) = &self.save_each else { return };
        let passed = days.iter().take_while(|&day| day < first_day);
        if let Some(path) = passed.map(|day| paths.on(day)).find(|path| !path.exists()) {
            say(format_args!(
                "note: {} is missing, and --save-each cannot write the days before the checkpoint's",
                name(&path)
            ));
        }
    }

    /// The files that the floor of the last `day` goes to.
    pub(super) fn floor_outputs(&self, day: u64) -> impl Iterator<Item = PathBuf> {
        self.save.clone().into_iter().chain(self.save_each.as_ref().map(|paths| paths.on(day)))
    }

    pub(super) fn outputs(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.checkpoint, &self.save, &self.plot].into_iter().flatten()
    }

    /// Checks the outputs, as far as that is possible before the input is read. `days` are those of `--save-each`.
    pub(super) fn check_outputs(&self, days: &Days) -> Result<(), hexfloor::Error> {
        let mut output_check = files::output_check([(files::INPUT, &*self.file)])?;
        for (option, path, output) in [
            ("--checkpoint", &self.checkpoint, Output::Checkpoint),
            ("--save", &self.save, Output::Floor),
            ("--plot", &self.plot, Output::Other),
        ] {
            path.iter().try_for_each(|path| output_check.writes(option, path, output))?;
        }
        if let Some(paths) = &self.save_each {
            output_check.writes_each("--save-each", days.iter().map(|day| paths.on(day)))?;
        }
        self.plot.iter().try_for_each(hexfloor::internal::check_plot)
    }
}

//! Keeps a floor that could not be written where it was meant to go, or that is not yet of the day that was asked for.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::parser::ValueSource;
use hexfloor::{Days, Simulation};
use itertools::Itertools;

use super::RunCommand;
use crate::cli::terminal::{name, shell_word};

impl RunCommand {
    /// Saves a snapshot under a new name: beside one of the outputs, in the working folder, or among
    /// the temporary files.
    pub(super) fn rescue(&self, simulation: &mut Simulation) -> Option<PathBuf> {
        let day = simulation.day();
        let outputs = self.outputs().cloned().chain(self.floor_outputs(day));
        let others = [PathBuf::new(), std::env::temp_dir()];
        let mut folders = outputs.filter_map(|output| output.parent().map(Path::to_owned)).chain(others);
        folders.find_map(|folder| {
            // The process's number keeps apart the jobs that run into one full disk together.
            let named = |number: u32| folder.join(format!("hexfloor-day-{day}-{number}.hexf"));
            let path = (std::process::id()..).map(named).find(|path| path.symlink_metadata().is_err())?;
            simulation.floor().save(&path).ok().map(|_| path)
        })
    }
}

/// This process's command, with another input and other days.
pub fn command(input: &Path, days: &Days) -> String {
    let definition = RunCommand::augment_args(clap::Command::new("run"));
    let matches = definition.clone().get_matches_from(wild::args_os().skip(1));
    let mut words = vec![format!("hexfloor run {} --days {days}", shell_word(&name(input)))];
    for argument in definition.get_arguments() {
        let id = argument.get_id().as_str();
        let is_given = matches.value_source(id) == Some(ValueSource::CommandLine);
        let Some(option) = argument.get_long().filter(|&option| is_given && option != "days") else { continue };
        let values = matches.get_raw(id).filter(|_| argument.get_action().takes_values());
        let values = values.into_iter().flatten().map(|value| name(value.as_ref())).join(",");
        words.push(if values.is_empty() {
            format!("--{option}")
        } else {
            format!("--{option}={}", shell_word(&values))
        });
    }
    words.join(" ")
}

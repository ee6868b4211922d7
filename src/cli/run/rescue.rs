//! Keeps a floor that could not be written where it was meant to go.

use std::path::{Path, PathBuf};

use hexfloor::Simulation;

/// Saves a snapshot under a new name: beside one of the `outputs`, in the working folder, or among
/// the temporary files.
pub fn rescue<'a>(simulation: &mut Simulation, outputs: impl Iterator<Item = &'a PathBuf>) -> Option<PathBuf> {
    let others = [PathBuf::new(), std::env::temp_dir()];
    let mut folders = outputs.filter_map(|output| output.parent()).map(Path::to_owned).chain(others);
    folders.find_map(|folder| {
        // The process's number keeps apart the jobs that run into one full disk together.
        let named = |number: u32| folder.join(format!("hexfloor-day-{}-{number}.hexf", simulation.day()));
        let path = (std::process::id()..).map(named).find(|path| path.symlink_metadata().is_err())?;
        simulation.floor().save(&path).ok().map(|_| path)
    })
}

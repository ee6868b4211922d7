//! Keeps a resumed batch from mixing two rules in one table. Rows do not name their rule, so it is
//! noted in an extended attribute of the file.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use hexfloor::{Count, Days, Options, Simulation, State};

use super::resume::Done;
use crate::cli::terminal::{name, say};

const ATTRIBUTE: &str = "user.hexfloor.rule";

/// How long a file may be counted again, where an output has no such note.
const LONGEST_CHECK: Duration = Duration::from_secs(2);

fn describe(options: &Options) -> String {
    options.rule.map_or_else(|| "no --rule".to_owned(), |rule| format!("--rule {rule}"))
}

/// Not every file system can keep the note.
pub fn note(output: &Path, options: &Options) {
    let _ = xattr::set_deref(output, ATTRIBUTE, describe(options).as_bytes());
}

/// Fails if the rows that are `done` follow another rule than `options`, as far as that can be told.
pub fn check(output: &Path, done: &Done, options: &Options) -> Result<()> {
    let Some((ref file, count)) = done.sample else { return Ok(()) };
    let now = describe(options);
    match xattr::get_deref(output, ATTRIBUTE).ok().flatten() {
        Some(noted) if noted == now.as_bytes() => {}
        Some(noted) => bail!("it was written with {}, and this batch has {now}", hexfloor::escape(&noted, |_| false)),
        // With neither a note nor a rule, nothing hints at a change.
        None if options.rule.is_none() => {}
        None => match recount(file, count.day, options) {
            Some(again) if again == count => {}
            Some(Count { day, black }) => {
                bail!("it has {} for day {day} of {}, which {now} makes {black}", count.black, name(file))
            }
            None => say(format_args!("note: {} does not say which --rule wrote it", name(output))),
        },
    }
    Ok(())
}

/// `None` where that would take long.
fn recount(file: &Path, day: u64, options: &Options) -> Option<Count> {
    // A pipe cannot be read a second time.
    let state = file.is_file().then(|| State::load(file, options).ok())??;
    let (mut simulation, days) = (Simulation::new(state, options).ok()?, Days::new([day]).ok()?);
    let (mut run, started) = (simulation.run(&days).ok()?, Instant::now());
    while started.elapsed() < LONGEST_CHECK {
        if let Some(&count) = run.step().ok()??.first() {
            return Some(count);
        }
    }
    None
}

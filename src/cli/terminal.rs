//! Text for people, on standard error.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use hexfloor::internal::streams::has_room;

static IS_SILENT: AtomicBool = AtomicBool::new(false);

/// Writes nothing more to standard error, because it leads to a file that must not change.
pub fn fall_silent() {
    IS_SILENT.store(true, Ordering::Relaxed);
}

/// Unlike `eprintln!`, this does not panic when standard error is closed.
pub fn say(message: impl Display) {
    if !IS_SILENT.load(Ordering::Relaxed) {
        let _ = std::io::stderr().write_all(format!("{message}\n").as_bytes());
    }
}

/// Notes that `option` has no effect in this `circumstance`, if it `is_given`.
pub fn note_no_effect(option: &str, is_given: bool, circumstance: &str) {
    if is_given {
        say(format_args!("note: {option} has no effect {circumstance}"));
    }
}

/// A path as one line that cannot steer a terminal.
pub fn name(path: &Path) -> String {
    hexfloor::escape_path(path, |_| false)
}

/// As [`say`], for a process that must go on or end even if no one reads what it says.
pub fn say_if_read(message: impl Display) {
    if has_room(&std::io::stderr()) {
        say(message);
    }
}

/// `text` as it can be pasted into a shell.
pub fn shell_word(text: &str) -> String {
    // shlex would quote a comma, which is special only within braces.
    let is_plain = text.split(',').all(|part| shlex::try_quote(part).is_ok_and(|word| word == part));
    shlex::try_quote(text).ok().filter(|_| !is_plain).map_or_else(|| text.to_owned(), String::from)
}

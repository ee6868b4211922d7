//! Text for people, on standard error.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

/// Unlike `eprintln!`, this does not panic when standard error is closed.
pub fn say(message: impl Display) {
    let _ = std::io::stderr().write_all(format!("{message}\n").as_bytes());
}

/// For an `option` that would else be ignored without a word, if it `is_given`.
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

/// What a pipe takes without blocking once it has any room.
pub const PIPE_BYTES: usize = if cfg!(target_os = "linux") { 4096 } else { 512 };

/// Waits a moment for `stream` to have room for [`PIPE_BYTES`], or to fail at once.
#[cfg(unix)]
pub fn has_room(stream: &impl std::os::fd::AsFd) -> bool {
    use nix::poll::{PollFd, PollFlags, poll};
    const MILLISECONDS: u8 = 100;
    !matches!(
        poll(&mut [PollFd::new(stream.as_fd(), PollFlags::POLLOUT)], MILLISECONDS),
        Ok(0) | Err(nix::Error::EINTR)
    )
}

#[cfg(not(unix))]
pub fn has_room<S>(_: &S) -> bool {
    true
}

//! Text for people, on standard error.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

/// Unlike `eprintln!`, this does not panic when standard error is closed.
pub fn say(message: impl Display) {
    let _ = std::io::stderr().write_all(format!("{message}\n").as_bytes());
}

/// A path as one line that cannot steer a terminal.
pub fn name(path: &Path) -> String {
    hexfloor::escape(path.as_os_str().as_encoded_bytes(), |_| false)
}

//! The files that a command is given.

use std::path::Path;

use hexfloor::{Options, State};

use super::terminal::{name, say};

pub fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages and titles call an input.
pub fn input_name(path: &Path) -> &Path {
    if is_standard_input(path) { Path::new("standard input") } else { path }
}

pub fn load(path: &Path, options: &Options) -> Result<State, hexfloor::Error> {
    let state = if is_standard_input(path) {
        let in_input = |error: hexfloor::Error| {
            if error.kind() == hexfloor::ErrorKind::Kernel { error } else { error.in_file(input_name(path)) }
        };
        State::read(std::io::stdin(), options).map_err(in_input)?
    } else {
        State::load(path, options)?
    };
    if state.floor.is_empty() {
        say(format_args!("note: {} has no black tiles: it is empty, or its flips cancel out", name(input_name(path))));
    }
    Ok(state)
}

/// Whether two paths lead to one file, which need not exist yet.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let resolve = |path: &Path| {
        let in_folder = || Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_folder)
    };
    resolve(a).is_some_and(|a| Some(a) == resolve(b))
}

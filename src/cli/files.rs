//! The files that a command is given.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use hexfloor::internal::MinLength;
use hexfloor::internal::streams::StandardStream;
use hexfloor::report::LoadNote;
use hexfloor::{Contents, Gate, Options, Simulation, State};

use super::terminal::{self, name, say};

/// What messages about outputs call a command's main input.
pub const INPUT: &str = "the input";

pub fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages and titles call an input.
pub fn input_name(path: &Path) -> &Path {
    if is_standard_input(path) { Path::new("standard input") } else { path }
}

/// Starts the output check of a command that reads these files, each with its label. It fails if a standard stream is
/// redirected to one of them, or to a checkpoint.
pub fn output_check<'a>(inputs: impl IntoIterator<Item = (&'a str, &'a Path)>) -> Result<Gate, hexfloor::Error> {
    let mut output_check = Gate::default();
    for (label, path) in inputs {
        if !is_standard_input(path) {
            output_check.reads(label, path);
        } else if let Some(file) = StandardStream::Input.file() {
            output_check.reads_open(label, file);
        }
    }
    if let Some(file) = StandardStream::Error.file() {
        // The message itself would damage that file.
        output_check.writes_open("standard error", file).inspect_err(|_| terminal::fall_silent())?;
    }
    if let Some(file) = StandardStream::Output.file() {
        output_check.writes_open("standard output", file)?;
    }
    Ok(output_check)
}

/// Replaces the floor of `simulation`.
pub fn load(path: &Path, simulation: &mut Simulation) -> Result<(), hexfloor::Error> {
    let notes = match is_standard_input(path) {
        true => read_standard_input(|input| simulation.read(input))?,
        false => simulation.load(path)?,
    };
    say_notes(input_name(path), &notes);
    Ok(())
}

pub fn simulation_of(path: &Path, options: &Options) -> Result<Simulation, hexfloor::Error> {
    let mut simulation = Simulation::new(State::default(), options)?;
    load(path, &mut simulation).map(|()| simulation)
}

pub fn contents(path: &Path, options: &Options) -> Result<Contents, hexfloor::Error> {
    let contents = match is_standard_input(path) {
        true => read_standard_input(|input| Contents::from_reader(input, options))?,
        false => Contents::from_path(path, options)?,
    };
    say_notes(input_name(path), &contents.notes);
    Ok(contents)
}

fn read_standard_input<T>(
    read: impl FnOnce(MinLength<io::Stdin>) -> Result<T, hexfloor::Error>,
) -> Result<T, hexfloor::Error> {
    read(standard_input()).map_err(|error| error.in_file(input_name("-".as_ref())))
}

/// Standard input. If it is redirected from a file, reading fails where that has shrunk.
pub fn standard_input() -> MinLength<io::Stdin> {
    let bytes_left = |mut file: File| file.metadata().ok()?.len().checked_sub(file.stream_position().ok()?);
    MinLength::new(io::stdin(), StandardStream::Input.file().and_then(bytes_left).unwrap_or(0))
}

/// Decodes `input` to UTF-8 without a byte order mark.
pub fn as_text(input: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)
}

pub fn say_notes(input: &Path, notes: &[LoadNote]) {
    for note in notes {
        say(format_args!("note: {} {note}", name(input)));
    }
}

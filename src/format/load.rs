//! The public ways from bytes to a floor.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use super::input::Input;
use super::snapshot::History;
use super::{Format, list, rle, snapshot, sniff};
use crate::engine::{Engine, Options};
use crate::error::{Error, ErrorKind, Result};
use crate::floor::{Floor, State};
use crate::rule::Rule;

impl State {
    /// Reads a tile list, an RLE or a snapshot, told apart by content and perhaps packed with gzip
    /// or zstd.
    pub fn load(path: impl AsRef<Path>, options: &Options) -> Result<State> {
        load(path.as_ref(), options.rule, &Engine::new(options)?)
    }

    /// As [`State::load`], from a stream.
    ///
    /// ```
    /// let rle = "#CXRLE Pos=0,0 Gen=7\nx = 2, y = 1, rule = B2/S3H\n2o!";
    /// let state = hexfloor::State::read(rle.as_bytes(), &Default::default())?;
    /// assert_eq!((state.floor.count(), state.day), (2, 7));
    /// # Ok::<(), hexfloor::Error>(())
    /// ```
    pub fn read(reader: impl Read + Send, options: &Options) -> Result<State> {
        read(reader, options.rule, &Engine::new(options)?)
    }
}

impl Floor {
    /// Reads a tile list. The other formats carry a rule and a day, so [`State::read`] reads them.
    pub fn from_reader(reader: impl Read + Send) -> Result<Floor> {
        let mut input = Input::new(reader)?;
        match sniff::format_of(&mut input)? {
            Format::TileList => list::read(input, &Engine::new(&Options::default())?),
            _ => Err(Error::new(
                ErrorKind::Input,
                "this is an RLE or a snapshot, whose rule and day a Floor would lose; use State::read",
            )),
        }
    }
}

/// Reads a tile list.
impl FromStr for Floor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Floor> {
        Floor::from_reader(text.as_bytes())
    }
}

pub(crate) fn load(path: &Path, rule: Option<Rule>, engine: &Engine) -> Result<State> {
    with_file(path, |file| read(file, rule, engine))
}

/// A snapshot with its history, or `None` for any other file.
pub(crate) fn load_checkpoint(path: &Path, engine: &Engine) -> Result<Option<(State, History)>> {
    with_file(path, |file| {
        let input = Input::new(file)?;
        let read = snapshot::starts(input.head()).then(|| snapshot::read(input, engine)).transpose()?;
        Ok(read.and_then(|(state, history)| Some((state, history?))))
    })
}

fn with_file<T>(path: &Path, read: impl FnOnce(File) -> Result<T>) -> Result<T> {
    File::open(path).map_err(Error::from).and_then(read).map_err(|error| {
        // Systems differ in whether opening or reading a folder fails, and in how they word it.
        let is_folder = error.kind() == ErrorKind::Io && path.is_dir() && path.read_dir().is_ok();
        let error =
            if is_folder { Error::new(ErrorKind::Input, "this is a folder, where a file is expected") } else { error };
        error.in_file(path)
    })
}

pub(super) fn read(reader: impl Read + Send, rule: Option<Rule>, engine: &Engine) -> Result<State> {
    let mut input = Input::new(reader)?;
    let mut state = match sniff::format_of(&mut input)? {
        Format::TileList => list::read(input, engine)?.into(),
        Format::Rle => rle::read(input, rule, engine)?,
        Format::Snapshot => snapshot::read(input, engine)?.0,
    };
    state.rule = rule.unwrap_or(state.rule);
    Ok(state)
}

//! The public ways from bytes to a floor.

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use super::input::Input;
use super::snapshot::History;
use super::sniff::{self, Detected};
use super::{file, list, rle, snapshot, table};
use crate::engine::{Engine, Options};
use crate::error::{Error, ErrorKind, Result};
use crate::floor::{Collector, Floor, Sink, State, Wrapping};
use crate::rule::Rule;

/// What a user should know about a floor that was read. It displays as a sentence without its
/// subject, which is the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadNote {
    /// The input has no walks, or its flips cancel out.
    NoBlackTiles,
    /// The `#CXRLE` on this line was honoured, though Golly reads one only at the top of a file.
    LateCxrle(u64),
    /// This line of a table starts with `#`, and was taken as a row since it is a valid one. It is the first such.
    CommentedRow(u64),
}

impl fmt::Display for LoadNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            LoadNote::NoBlackTiles => f.write_str("has no black tiles: it is empty, or its flips cancel out"),
            LoadNote::LateCxrle(line) => write!(
                f,
                "has #CXRLE on line {line}: its Pos and Gen are honoured, but Golly ignores them below the first line"
            ),
            LoadNote::CommentedRow(line) => write!(
                f,
                "has a valid row that starts with `#` on line {line}: it counts, as do any others; put a space after the `#` if it is a comment"
            ),
        }
    }
}

/// A [`State`] as it was read, with any notes about its input.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// What [`State::load`] gives.
    pub state: State,
    /// Most often none.
    pub notes: Vec<LoadNote>,
}

impl Loaded {
    /// As [`State::load`].
    pub fn from_path(path: impl AsRef<Path>, options: &Options) -> Result<Loaded> {
        load(path.as_ref(), options.rule, &Engine::new(options)?)
    }

    /// As [`State::read`].
    pub fn from_reader(reader: impl Read + Send, options: &Options) -> Result<Loaded> {
        let engine = Engine::new(options)?;
        collect(&engine, |sink| read_stream(reader, options.rule, sink, &engine))
    }
}

impl State {
    /// Reads a tile list, a table, an RLE or a snapshot, told apart by content and perhaps packed with gzip
    /// or zstd.
    pub fn load(path: impl AsRef<Path>, options: &Options) -> Result<State> {
        Ok(Loaded::from_path(path, options)?.state)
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
        Ok(Loaded::from_reader(reader, options)?.state)
    }
}

impl Floor {
    /// Reads a tile list or a table. The other formats carry a rule and a day, so [`State::read`] reads them.
    pub fn from_reader(reader: impl Read + Send) -> Result<Floor> {
        let engine = Engine::new(&Options::default())?;
        let mut input = Input::new(reader, &engine.budget)?;
        let format = sniff::format_of(&mut input)?;
        if matches!(format, Detected::Rle | Detected::Snapshot) {
            let cause = "this is an RLE or a snapshot, whose rule and day a Floor would lose; use State::read";
            return Err(Error::new(ErrorKind::Input, cause));
        }
        Ok(collect(&engine, |sink| read_as(format, input, None, sink, &engine))?.state.floor)
    }
}

/// Reads a tile list.
impl FromStr for Floor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Floor> {
        Floor::from_reader(text.as_bytes())
    }
}

/// What an input says beside its tiles.
#[derive(Debug, Default)]
pub(crate) struct Preface {
    pub rule: Rule,
    pub day: u64,
    pub notes: Vec<LoadNote>,
}

/// The floor that `read` puts into a sink, in this process.
pub(crate) fn collect(engine: &Engine, read: impl FnOnce(&mut dyn Sink) -> Result<Preface>) -> Result<Loaded> {
    let mut collector = Collector::new(&engine.budget);
    let Preface { rule, day, mut notes } = read(&mut collector)?;
    let floor = collector.finish()?;
    notes.extend(floor.is_empty().then_some(LoadNote::NoBlackTiles));
    Ok(Loaded { state: State { floor, rule, day }, notes })
}

pub(crate) fn load(path: &Path, rule: Option<Rule>, engine: &Engine) -> Result<Loaded> {
    collect(engine, |sink| read_file(path, rule, sink, engine)).map_err(|error| error.in_file(path))
}

/// As [`load`], but `None` for a file of more than `bytes`. It learns that without asking the system once more.
pub(crate) fn load_if_short(path: &Path, bytes: u64, rule: Option<Rule>, engine: &Engine) -> Result<Option<Loaded>> {
    file::with_input(path, &engine.budget, |input| {
        (input.length() <= bytes).then(|| collect(engine, |sink| read(input, rule, sink, engine))).transpose()
    })
}

pub(crate) fn read_file(path: &Path, rule: Option<Rule>, sink: &mut dyn Sink, engine: &Engine) -> Result<Preface> {
    file::with_input(path, &engine.budget, |input| read(input, rule, sink, engine))
}

pub(crate) fn read_stream(
    reader: impl Read + Send,
    rule: Option<Rule>,
    sink: &mut dyn Sink,
    engine: &Engine,
) -> Result<Preface> {
    read(Input::new(reader, &engine.budget)?, rule, sink, engine)
}

/// Fails for any file but a snapshot. Only a checkpoint has a history.
pub(crate) fn read_checkpoint(path: &Path, sink: &mut dyn Sink, engine: &Engine) -> Result<(Preface, Option<History>)> {
    file::with_input(path, &engine.budget, |input| {
        if !snapshot::starts(input.head()) {
            return Err(Error::new(ErrorKind::Checkpoint, "this file is not a checkpoint, or its start is damaged"));
        }
        let mut reader = snapshot::Reader::open(input)?;
        let history = reader.history(&engine.budget)?;
        Ok((reader.tiles(None, sink, &engine.cancel)?, history))
    })
}

pub(super) fn read(mut input: Input<'_>, rule: Option<Rule>, sink: &mut dyn Sink, engine: &Engine) -> Result<Preface> {
    read_as(sniff::format_of(&mut input)?, input, rule, sink, engine)
}

pub(super) fn read_as(
    format: Detected,
    input: Input<'_>,
    rule: Option<Rule>,
    sink: &mut dyn Sink,
    engine: &Engine,
) -> Result<Preface> {
    match format {
        Detected::TileList => read_flips(rule, sink, |sink| list::read(input, sink, engine).map(|()| Vec::new())),
        Detected::LongComments => read_as(Detected::TileList, input, rule, sink, engine).map_err(sniff::name_the_limit),
        Detected::Table(header) => read_flips(rule, sink, |sink| table::read(input, header, sink, engine)),
        Detected::Rle => rle::read(input, rule, sink, engine),
        Detected::Snapshot => snapshot::Reader::open(input)?.tiles(rule, sink, &engine.cancel),
    }
}

/// For the formats that have neither rule nor day, and whose tiles wrap round a torus.
pub(super) fn read_flips(
    rule: Option<Rule>,
    sink: &mut dyn Sink,
    read: impl FnOnce(&mut dyn Sink) -> Result<Vec<LoadNote>>,
) -> Result<Preface> {
    let rule = rule.unwrap_or_default();
    let notes = match rule.torus() {
        Some(torus) => read(&mut Wrapping { sink, torus }),
        None => read(sink),
    };
    Ok(Preface { rule, day: 0, notes: notes? })
}

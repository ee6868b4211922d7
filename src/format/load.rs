//! The public ways from bytes to a floor.

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use super::snapshot::History;
use super::sniff::{self, Detected};
use super::stream::ByteStream;
use super::{Format, file, list, rle, snapshot, table};
use crate::error::{Error, ErrorKind, Result};
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Collector, Floor, Sink, State, Wrapping};
use crate::support::options::Options;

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

/// A [`State`] as it was read, and what else its input says.
///
/// ```
/// let contents = hexfloor::Contents::from_path("data/tiles.txt", &Default::default())?;
/// assert_eq!((contents.format, contents.state.floor.count()), (hexfloor::Format::TileList, 10));
/// # Ok::<(), hexfloor::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Contents {
    /// What [`State::load`] gives.
    pub state: State,
    /// What a user should know about how the input was read. Most often there is nothing.
    pub notes: Vec<LoadNote>,
    /// The format of the content, after any decompression.
    pub format: Format,
    /// The run's history, if the input is a checkpoint.
    pub history: Option<History>,
}

impl Contents {
    /// As [`State::load`]. It takes no lock, so a run may have the file open as its checkpoint.
    pub fn from_path(path: impl AsRef<Path>, options: &Options) -> Result<Contents> {
        load(path.as_ref(), options.rule, &Engine { keeps_history: true, ..Engine::new(options)? })
    }

    /// As [`State::read`].
    pub fn from_reader(reader: impl Read + Send, options: &Options) -> Result<Contents> {
        let engine = Engine { keeps_history: true, ..Engine::new(options)? };
        collect(&engine, |sink| read_stream(reader, options.rule, sink, &engine))
    }
}

impl State {
    /// Reads a tile list, a table, an RLE or a snapshot, told apart by content and perhaps compressed with gzip
    /// or zstd.
    pub fn load(path: impl AsRef<Path>, options: &Options) -> Result<State> {
        Ok(load(path.as_ref(), options.rule, &Engine::new(options)?)?.state)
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
        let engine = Engine::new(options)?;
        Ok(collect(&engine, |sink| read_stream(reader, options.rule, sink, &engine))?.state)
    }
}

impl Floor {
    /// Reads a tile list or a table. The other formats carry a rule and a day, so [`State::read`] reads them.
    pub fn from_reader(reader: impl Read + Send) -> Result<Floor> {
        let Contents { state, format, .. } = Contents::from_reader(reader, &Options::default())?;
        if matches!(format, Format::Rle | Format::Snapshot) {
            let cause = "this is an RLE or a snapshot, whose rule and day a Floor would lose; use State::read";
            return Err(Error::new(ErrorKind::Input, cause));
        }
        Ok(state.floor)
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
#[derive(Debug)]
pub(crate) struct Metadata {
    pub format: Format,
    pub rule: Rule,
    pub day: u64,
    pub notes: Vec<LoadNote>,
    pub history: Option<History>,
}

/// The floor that `read` puts into a sink, in this process.
pub(crate) fn collect(engine: &Engine, read: impl FnOnce(&mut dyn Sink) -> Result<Metadata>) -> Result<Contents> {
    let mut collector = Collector::on_threads(engine);
    let metadata = read(&mut collector)?;
    Ok(Contents::of(collector.finish()?, metadata))
}

impl Contents {
    pub(crate) fn of(floor: Floor, Metadata { format, rule, day, mut notes, history }: Metadata) -> Contents {
        notes.extend(floor.is_empty().then_some(LoadNote::NoBlackTiles));
        Contents { state: State::new(floor, rule, day), notes, format, history }
    }
}

pub(crate) fn load(path: &Path, rule: Option<Rule>, engine: &Engine) -> Result<Contents> {
    collect(engine, |sink| read_file(path, rule, sink, engine)).map_err(|error| error.in_file(path))
}

/// As [`read_file`], but `None` for a file of more than `bytes`. It learns that without asking the system once more.
pub(crate) fn read_if_short(
    path: &Path,
    bytes: u64,
    rule: Option<Rule>,
    sink: &mut dyn Sink,
    engine: &Engine,
) -> Result<Option<Metadata>> {
    file::with_input(path, &engine.budget, |input| {
        (input.length() <= bytes).then(|| read(input, rule, sink, engine)).transpose()
    })
}

pub(crate) fn read_file(path: &Path, rule: Option<Rule>, sink: &mut dyn Sink, engine: &Engine) -> Result<Metadata> {
    file::with_input(path, &engine.budget, |input| read(input, rule, sink, engine))
}

pub(crate) fn read_stream(
    reader: impl Read + Send,
    rule: Option<Rule>,
    sink: &mut dyn Sink,
    engine: &Engine,
) -> Result<Metadata> {
    read(ByteStream::new(reader, &engine.budget)?, rule, sink, engine)
}

/// Fails for any file but a snapshot.
pub(crate) fn read_snapshot(path: &Path, sink: &mut dyn Sink, engine: &Engine) -> Result<Metadata> {
    file::with_input(path, &engine.budget, |input| match snapshot::starts(input.head()) {
        true => snapshot::read(input, None, sink, engine),
        false => Err(Error::new(ErrorKind::Checkpoint, "this file is not a checkpoint, or its start is damaged")),
    })
}

pub(super) fn read(
    mut input: ByteStream<'_>,
    rule: Option<Rule>,
    sink: &mut dyn Sink,
    engine: &Engine,
) -> Result<Metadata> {
    let read_list = |input: ByteStream<'_>, sink: &mut dyn Sink| {
        read_flips(Format::TileList, rule, sink, |sink| list::read(input, sink, engine).map(|()| Vec::new()))
    };
    match sniff::format_of(&mut input)? {
        Detected::TileList => read_list(input, sink),
        Detected::LongComments => read_list(input, sink).map_err(sniff::name_the_limit),
        Detected::Table(header) => {
            read_flips(Format::Table, rule, sink, |sink| table::read(input, header, sink, engine))
        }
        Detected::Rle => rle::read(input, rule, sink, engine),
        Detected::Snapshot => snapshot::read(input, rule, sink, engine),
    }
}

/// Reads a list or a table. Those hold neither rule nor day, and their tiles wrap round a torus.
pub(super) fn read_flips(
    format: Format,
    rule: Option<Rule>,
    sink: &mut dyn Sink,
    read: impl FnOnce(&mut dyn Sink) -> Result<Vec<LoadNote>>,
) -> Result<Metadata> {
    let rule = rule.unwrap_or_default();
    let notes = match rule.torus() {
        Some(torus) => read(&mut Wrapping { sink, torus }),
        None => read(sink),
    };
    Ok(Metadata { format, rule, day: 0, notes: notes?, history: None })
}

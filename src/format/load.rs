//! The public ways from bytes to a floor.

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use super::input::Input;
use super::snapshot::History;
use super::sniff::{self, Content};
use super::{file, list, rle, snapshot, table};
use crate::engine::{Engine, Options};
use crate::error::{Error, ErrorKind, Result};
use crate::floor::{Floor, Spill, State};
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
}

impl fmt::Display for LoadNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            LoadNote::NoBlackTiles => f.write_str("has no black tiles: it is empty, or its flips cancel out"),
            LoadNote::LateCxrle(line) => write!(
                f,
                "has #CXRLE on line {line}: its Pos and Gen are honoured, but Golly ignores them below the first line"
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
        read_in_parts(reader, options.rule, None, &Engine::new(options)?)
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
        let mut input = Input::new(reader, None, &engine.budget)?;
        let engine = input.leaves(&engine);
        match sniff::content_of(&mut input)? {
            Content::TileList => list::read(input, None, &engine),
            Content::Table(header) => table::read(input, header, None, &engine),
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

pub(crate) fn load(path: &Path, rule: Option<Rule>, engine: &Engine) -> Result<Loaded> {
    load_in_parts(path, rule, None, engine)
}

pub(crate) fn load_in_parts(
    path: &Path,
    rule: Option<Rule>,
    spill: Option<Spill<'_>>,
    engine: &Engine,
) -> Result<Loaded> {
    file::with_input(path, &engine.budget, |input| read(input, rule, spill, engine))
}

pub(crate) fn read_in_parts(
    reader: impl Read + Send,
    rule: Option<Rule>,
    spill: Option<Spill<'_>>,
    engine: &Engine,
) -> Result<Loaded> {
    read(Input::new(reader, None, &engine.budget)?, rule, spill, engine)
}

/// A snapshot with its history, or `None` for any other file.
pub(crate) fn load_checkpoint(
    path: &Path,
    spill: Option<Spill<'_>>,
    engine: &Engine,
) -> Result<Option<(State, History)>> {
    file::with_input(path, &engine.budget, |input| {
        let engine = input.leaves(engine);
        let read = snapshot::starts(input.head()).then(|| snapshot::read(input, true, spill, &engine)).transpose()?;
        Ok(read.and_then(|(state, history)| Some((state, history?))))
    })
}

pub(super) fn read(
    mut input: Input<'_>,
    rule: Option<Rule>,
    spill: Option<Spill<'_>>,
    engine: &Engine,
) -> Result<Loaded> {
    let (engine, mut notes) = (input.leaves(engine), Vec::new());
    let format = sniff::content_of(&mut input)?;
    let under_rule = |state: State| {
        let rule = rule.unwrap_or(state.rule);
        if format == Content::Snapshot {
            state.fitted_under(rule, &engine.budget)
        } else {
            state.under(rule, &engine.budget)
        }
    };
    let take = |part: State| spill.map_or(Ok(()), |spill| (spill.take)(under_rule(part)?));
    let spill = spill.map(|spill| Spill { take: &take, ..spill });
    let state = under_rule(match format {
        Content::TileList => list::read(input, spill, &engine)?.into(),
        Content::Table(header) => table::read(input, header, spill, &engine)?.into(),
        Content::Rle => rle::read(input, rule, spill, &engine, &mut notes)?,
        Content::Snapshot => snapshot::read(input, false, spill, &engine)?.0,
    })?;
    notes.extend(state.floor.is_empty().then_some(LoadNote::NoBlackTiles));
    Ok(Loaded { state, notes })
}

//! All that an input holds, for those who ask what it is.

use std::io::Read;
use std::path::Path;

use super::input::Input;
use super::load::{collect, read_as};
use super::sniff::{Detected, format_of};
use super::{Format, LoadNote, Loaded, file, snapshot};
use crate::days::Count;
use crate::engine::{Engine, Options};
use crate::error::Result;
use crate::floor::{State, Stream};
use crate::rule::Rule;

/// What [`Loaded`] has, and what else can be said of an input without simulating it.
///
/// ```
/// let contents = hexfloor::Contents::from_path("data/tiles.txt", &Default::default())?;
/// assert_eq!((contents.format, contents.state.floor.count()), (hexfloor::Format::TileList, 10));
/// # Ok::<(), hexfloor::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Contents {
    /// What [`State::load`] gives.
    pub state: State,
    /// Most often none.
    pub notes: Vec<LoadNote>,
    /// Below any packing.
    pub format: Format,
    /// What [`State::digest`] gives.
    pub digest: u128,
    /// For a checkpoint, the digest of the floor that its run started from.
    pub start_digest: Option<u128>,
    /// The counts that a checkpoint has recorded.
    pub counts: Vec<Count>,
}

impl Contents {
    /// As [`State::load`]. It takes no lock, so a run may have the file open as its checkpoint.
    pub fn from_path(path: impl AsRef<Path>, options: &Options) -> Result<Contents> {
        let engine = Engine::new(options)?;
        file::with_input(path.as_ref(), &engine.budget, |input| read(input, options.rule, &engine))
    }

    /// As [`State::read`].
    pub fn from_reader(reader: impl Read + Send, options: &Options) -> Result<Contents> {
        let engine = Engine::new(options)?;
        read(Input::new(reader, &engine.budget)?, options.rule, &engine)
    }
}

fn read(mut input: Input<'_>, rule: Option<Rule>, engine: &Engine) -> Result<Contents> {
    let detected = format_of(&mut input)?;
    let mut history = None;
    let Loaded { state, notes } = collect(engine, |sink| {
        if detected != Detected::Snapshot {
            return read_as(detected, input, rule, sink, engine);
        }
        let mut reader = snapshot::Reader::open(input)?;
        history = reader.history(&engine.budget)?;
        reader.tiles(rule, sink, &engine.cancel)
    })?;
    Ok(Contents {
        format: match detected {
            Detected::TileList | Detected::LongComments => Format::TileList,
            Detected::Table(_) => Format::Table,
            Detected::Rle => Format::Rle,
            Detected::Snapshot => Format::Snapshot,
        },
        digest: state.floor.digest(state.day, engine)?,
        start_digest: history.as_ref().map(|history| history.start_digest),
        counts: history.map(|history| history.counts.into_vec()).unwrap_or_default(),
        state,
        notes,
    })
}

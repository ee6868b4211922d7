//! One floor of a batch, and where it is kept.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use crate::error::{Error, ErrorKind, Result};
use crate::format::archive::Stored;
use crate::format::{self, Contents, Format, Groups, LoadNote, Metadata};
use crate::geometry::Torus;
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Floor, Patch, Sink, SmallFloor, SmallSink, State};
use crate::support::days::check_day;

/// What all floors are told apart by.
pub(super) struct Label {
    pub name: PathBuf,
    /// Where in the name's bytes the id of a table's group starts.
    pub id_start: Option<usize>,
    /// What it takes up of the whole batch, within 0 to 1.
    pub share: Range<f64>,
    /// In place of its own.
    pub rule: Option<Rule>,
}

/// Where a floor can be read more than once, unless it is a pipe.
pub(super) enum Source {
    /// The label has its path.
    File {
        is_regular: bool,
    },
    /// With its length.
    Member(u64, Stored),
    /// With its number in the table.
    Group(Arc<Groups>, usize),
    State(Arc<State>),
}

pub(super) struct Job {
    pub label: Label,
    pub source: Source,
}

impl Job {
    /// With `max_bytes`, it fails as if for lack of memory where the source is longer, or could not be read again.
    pub fn load(&self, max_bytes: Option<u64>, engine: &Engine) -> Result<Contents> {
        let Source::State(state) = &self.source else {
            return format::collect(engine, |sink| self.read(max_bytes, sink, engine));
        };
        self.check_length(max_bytes)?;
        let copy = State::new(Floor::copy_of(state.floor.patches(), engine)?, state.rule, check_day(state.day)?);
        let state = copy.under(self.label.rule.unwrap_or(state.rule), &engine.budget)?;
        Ok(Contents { state, notes: Vec::new(), format: Format::Snapshot, history: None })
    }

    /// As [`Job::load`], with the help of `sink`.
    pub fn read_small(&self, max_bytes: u64, sink: &mut SmallSink, engine: &Engine) -> Result<(SmallFloor, Metadata)> {
        let Source::State(state) = &self.source else {
            let read = self.read(Some(max_bytes), sink, engine);
            let floor = sink.take_floor();
            let mut metadata = read?;
            metadata.notes.extend((floor.bytes() == 0).then_some(LoadNote::NoBlackTiles));
            return Ok((floor, metadata));
        };
        self.check_length(Some(max_bytes))?;
        let rule = self.label.rule.unwrap_or(state.rule);
        let lies_within =
            |torus: Torus| state.floor.extent().is_none_or(|extent| torus.window().contains(extent.window()));
        let is_in_place = rule.torus() == state.rule.torus() && rule.torus().is_none_or(lies_within);
        // Wrapping it round a torus takes a grid, which is then kept only as its words.
        let floor = match is_in_place {
            true => SmallFloor::Shared(state.clone()),
            false => SmallFloor::Words(self.load(None, engine)?.state.floor.words().collect()),
        };
        Ok((
            floor,
            Metadata { format: Format::Snapshot, rule, day: check_day(state.day)?, notes: Vec::new(), history: None },
        ))
    }

    /// For any source but a state.
    fn read(&self, max_bytes: Option<u64>, sink: &mut dyn Sink, engine: &Engine) -> Result<Metadata> {
        self.check_length(max_bytes)?;
        let Label { name, rule, .. } = &self.label;
        match &self.source {
            Source::File { .. } => {
                format::read_if_short(name, max_bytes.unwrap_or(u64::MAX), *rule, sink, engine)?.ok_or_else(too_large)
            }
            Source::Member(bytes, stored) => stored.read(*bytes, *rule, sink, engine),
            Source::Group(groups, index) => groups.read_floor(*index, *rule, sink),
            Source::State(_) => unreachable!("a state is copied or shared"),
        }
    }

    fn check_length(&self, max_bytes: Option<u64>) -> Result<()> {
        let Some(max_bytes) = max_bytes else { return Ok(()) };
        let bytes = match &self.source {
            // A pipe must not even be opened twice.
            Source::File { is_regular: false } if fs::metadata(&self.label.name).is_ok_and(|it| !it.is_file()) => {
                u64::MAX
            }
            // Opening it tells.
            Source::File { .. } => 0,
            Source::Member(bytes, _) => *bytes,
            Source::Group(groups, index) => groups.bytes_of(*index),
            Source::State(state) => 8 * Patch::words_of(state.floor.patches()),
        };
        if bytes <= max_bytes { Ok(()) } else { Err(too_large()) }
    }
}

fn too_large() -> Error {
    Error::new(ErrorKind::Memory, "the floor is too large to run beside others")
}

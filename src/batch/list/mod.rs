//! The first step of a batch: turns each [`Input`] into its [`Job`]s, in their order. What a folder, a list of paths,
//! an archive or a table holds is listed only when the batch gets there.

mod folder;
mod job;

use std::io::Read;
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::input::{Input, InputKind, PathKind, Paths};
use super::shard::Shard;
use crate::error::{Error, ErrorKind, Result};
use crate::format::archive::{self, Content, Damage, Member, Stored};
use crate::format::{Grouping, Groups, no_table};
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::support::system::paths::{below, path_from};
use crate::support::threads::lock;
use folder::{Entries, FolderSearch};
pub(super) use job::{Job, Label, Source};

/// How a batch has come by a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The caller has named or listed it.
    Named,
    /// It lies in a folder that is searched.
    Found,
}

/// Says whether a batch takes a file, or leaves it out as if it were not there.
pub type Admits<'a> = &'a dyn Fn(&Path, Origin) -> Result<bool>;

pub(super) enum Listed<'a> {
    Floor(Job),
    /// A member of a compressed tar, with its length in bytes. It can be read only now.
    Streamed(Label, u64, &'a mut dyn Read),
    /// A table or a folder will be read next, and needs the memory for all its floors or names.
    NeedForRoom,
}

/// Which floors a batch takes, and under which rule.
#[derive(Clone, Copy)]
pub(super) struct Selection<'a> {
    /// The rule of the options.
    pub rule: Option<Rule>,
    pub shard: Shard,
    pub admits: Admits<'a>,
}

type EmitListed<'a> = &'a mut dyn FnMut(Listed<'_>) -> Result<()>;

/// Passes each of the selected floors of `inputs` to `emit`.
///
/// Fails if it is cancelled, or if a table's floors or a folder's names do not fit in memory. That depends on the
/// shard, so an error row in their place would make the shards disagree on whose all later floors are.
pub(super) fn list<'a>(
    inputs: &[Input],
    selection: Selection<'a>,
    engine: &'a Engine,
    emit: EmitListed<'a>,
) -> Result<()> {
    let mut walk = Walk { selection, engine, emit, places: 0, done: 0.0 };
    let mut inputs = inputs.iter().zip(parts(0.0..1.0, inputs.len()));
    inputs.try_for_each(|(input, share)| walk.any(input, &input.name, &input.kind, Origin::Named, share))
}

/// A depth-first walk through a batch's inputs.
struct Walk<'a> {
    selection: Selection<'a>,
    engine: &'a Engine,
    emit: EmitListed<'a>,
    /// The floors of all shards so far.
    places: usize,
    /// The share of the batch that this shard's floors so far stand for.
    done: f64,
}

fn within(share: &Range<f64>, part: f64) -> f64 {
    share.start + part * (share.end - share.start)
}

fn parts(share: Range<f64>, number: usize) -> impl Iterator<Item = Range<f64>> {
    let start_of = move |part: usize| within(&share, part as f64 / number as f64);
    (0..number).map(move |part| start_of(part)..start_of(part + 1))
}

fn ends_the_batch(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Memory | ErrorKind::Cancelled)
}

impl Walk<'_> {
    /// Lists whatever `name` is. That is `input` itself, or something that was found in it.
    fn any(&mut self, input: &Input, name: &Path, kind: &InputKind, origin: Origin, share: Range<f64>) -> Result<()> {
        let engine = self.engine;
        engine.cancel.check()?;
        match (kind, input.group_by.as_deref()) {
            (InputKind::File { .. } | InputKind::Archive, _) if !(self.selection.admits)(name, origin)? => Ok(()),
            (InputKind::Folder, _) => self.folder(input, name, &mut FolderSearch::below(name), share),
            (InputKind::Paths(paths), _) => self.paths(input, paths, share),
            (InputKind::Archive, _) => self.archive(input, name, share),
            (InputKind::Groups(groups), _) => self.groups(input, name, groups, share.end),
            (InputKind::Bytes(bytes), _) => {
                let content = Content::Stored(Stored::InMemory(bytes.clone()));
                self.member(input, Member { name: name.into(), bytes: bytes.len() as u64, share: share.end, content })
            }
            (InputKind::File { .. }, Some(column)) => {
                self.table(input, name, column, share.end, |grouping| Groups::of_file(name, grouping, engine))
            }
            (InputKind::State(_), Some(column)) => self.failure(input, name, share.end, &no_table(column)),
            (&InputKind::File { is_regular }, None) => self.floor(input, name, share.end, Source::File { is_regular }),
            (InputKind::State(state), None) => self.floor(input, name, share.end, Source::State(state.clone())),
        }
    }

    fn folder(&mut self, input: &Input, folder: &Path, search: &mut FolderSearch, share: Range<f64>) -> Result<()> {
        self.engine.cancel.check()?;
        (self.emit)(Listed::NeedForRoom)?;
        let entries = match Entries::of(folder, search, &self.engine.budget) {
            Ok(entries) => entries,
            Err(error) if ends_the_batch(&error) => return Err(error.in_file(folder)),
            Err(error) => return self.failure(input, folder, share.end, &error),
        };
        entries.names.iter().zip(parts(share, entries.names.len())).try_for_each(|((name, kind), share)| {
            let path = below(folder, name);
            match kind {
                PathKind::Folder => self.folder(input, &path, search, share),
                _ => self.any(input, &path, &InputKind::of(&path, *kind), Origin::Found, share),
            }
        })
    }

    fn paths(&mut self, input: &Input, Paths(paths): &Paths, share: Range<f64>) -> Result<()> {
        let mut start = share.start;
        while let Some(listed) = lock(paths).next() {
            let (path, part) = listed.map_err(|error| Error::from(error).in_file(&input.name))?;
            let end = within(&share, part);
            self.any(input, &path, &InputKind::of(&path, PathKind::at(&path)), Origin::Named, start..end)?;
            start = end;
        }
        Ok(())
    }

    fn archive(&mut self, input: &Input, name: &Path, share: Range<f64>) -> Result<()> {
        let mut outcome = Ok(());
        let listed = archive::for_each_member(name, &self.engine.budget, &mut |member| {
            outcome = self.member(input, Member { share: within(&share, member.share), ..member });
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        outcome?;
        let Err(Damage { error, taints_members }) = listed else { return Ok(()) };
        if !taints_members {
            return self.failure(input, name, share.end, &error);
        }
        // Every shard has counted members of it, so every shard gets the row.
        self.places += 1;
        let label = self.label(input, name.into(), share.end);
        (self.emit)(Listed::Floor(Job { label, source: Source::Member(0, Stored::refused(&error)) }))
    }

    /// Lists an archive's member, whose `share` is a share of the whole batch.
    fn member(&mut self, input: &Input, Member { name, bytes, share, content }: Member<'_>) -> Result<()> {
        let engine = self.engine;
        match (content, input.group_by.as_deref()) {
            (content, Some(column)) => {
                self.table(input, &name, column, share, |grouping| content.groups(bytes, grouping, engine))
            }
            (Content::Stored(stored), None) => self.floor(input, &name, share, Source::Member(bytes, stored)),
            (Content::Streamed(reader), None) if self.takes_next() => {
                let label = self.label(input, name, share);
                (self.emit)(Listed::Streamed(label, bytes, reader))
            }
            (Content::Streamed(_), None) => engine.cancel.check(),
        }
    }

    fn table(
        &mut self,
        input: &Input,
        name: &Path,
        column: &str,
        end: f64,
        read: impl FnOnce(Grouping<'_>) -> Result<Groups>,
    ) -> Result<()> {
        (self.emit)(Listed::NeedForRoom)?;
        let Walk { places, selection: Selection { shard, .. }, .. } = *self;
        match read(Grouping { column, is_kept: &|index| shard.has(places + index) }) {
            Ok(groups) => self.groups(input, name, &Arc::new(groups), end),
            Err(error) if ends_the_batch(&error) => Err(error.in_file(name)),
            Err(error) => self.failure(input, name, end, &error),
        }
    }

    fn groups(&mut self, input: &Input, table: &Path, groups: &Arc<Groups>, end: f64) -> Result<()> {
        // A table without a name leaves its floors only their ids.
        let mut name = table.as_os_str().as_encoded_bytes().to_vec();
        name.extend((!name.is_empty()).then_some(b'/'));
        let id_start = name.len();
        for (index, (id, share)) in groups.names().zip(parts(self.done..end, groups.names().len())).enumerate() {
            if self.takes_next() {
                name.truncate(id_start);
                name.extend_from_slice(id);
                let label = Label { id_start: Some(id_start), ..self.label(input, path_from(&name), share.end) };
                (self.emit)(Listed::Floor(Job { label, source: Source::Group(groups.clone(), index) }))?;
            }
        }
        Ok(())
    }

    fn failure(&mut self, input: &Input, name: &Path, end: f64, error: &Error) -> Result<()> {
        self.floor(input, name, end, Source::Member(0, Stored::refused(error)))
    }

    fn floor(&mut self, input: &Input, name: &Path, end: f64, source: Source) -> Result<()> {
        if !self.takes_next() {
            return Ok(());
        }
        let label = self.label(input, name.into(), end);
        (self.emit)(Listed::Floor(Job { label, source }))
    }

    /// Gives the next place to a floor, and says whether it is this shard's.
    fn takes_next(&mut self) -> bool {
        self.places += 1;
        self.selection.shard.has(self.places - 1)
    }

    /// The label of this shard's next floor, whose share of the batch goes up to `end`.
    fn label(&mut self, input: &Input, name: PathBuf, end: f64) -> Label {
        let share = std::mem::replace(&mut self.done, end)..end;
        Label { name, id_start: None, share, rule: input.rule.or(self.selection.rule) }
    }
}

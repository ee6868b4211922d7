//! Turns a batch's inputs into its floors, in their order. The floors of archives and tables are listed only when
//! their turn comes.

use std::io::Read;
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::input::{Input, Kind};
use super::job::{Job, Label, Source};
use super::{Batch, Shard};
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::format::archive::{self, Content, Damage, Member, Stored};
use crate::format::{Grouping, Groups, no_table};
use crate::rule::Rule;
use crate::system::paths::path_from;

pub(super) enum Listed<'a> {
    /// With its number among this shard's floors.
    Floor(usize, Job),
    /// The same for a member of so many bytes that can be read only now.
    Passing(usize, Label, u64, &'a mut dyn Read),
    /// The name of another shard's floor, where floors are only named.
    Foreign(PathBuf),
    /// A table will be read next, and needs the memory for all its floors.
    TableAhead,
}

pub(super) struct Listing<'a> {
    pub engine: &'a Engine,
    /// The one of the options.
    pub rule: Option<Rule>,
    /// Whether the floors will be loaded, and not only named.
    pub needs_tiles: bool,
    pub visit: &'a mut dyn FnMut(Listed<'_>) -> ControlFlow<()>,
}

struct Lister<'a> {
    listing: Listing<'a>,
    shard: Shard,
    /// The floors of all shards so far.
    places: usize,
    /// This shard's floors so far.
    own: usize,
    /// The share of the batch that this shard's floors so far stand for.
    done: f64,
    /// What has ended the listing.
    failure: Option<Error>,
}

impl Listing<'_> {
    /// Fails if it is cancelled, or if a table's floors do not fit in memory. That depends on the shard, so an
    /// error row in their place would make the shards disagree on whose all later floors are.
    pub fn list(self, batch: &Batch) -> Result<()> {
        let mut lister = Lister { listing: self, shard: batch.shard, places: 0, own: 0, done: 0.0, failure: None };
        let share_of = |index: usize| index as f64 / batch.inputs.len() as f64;
        let mut inputs = batch.inputs.iter().enumerate();
        let _ = inputs.try_for_each(|(index, input)| lister.input(input, share_of(index)..share_of(index + 1)));
        lister.failure.map_or(Ok(()), Err)
    }
}

fn within(share: &Range<f64>, part: f64) -> f64 {
    share.start + part * (share.end - share.start)
}

impl Lister<'_> {
    fn input(&mut self, input: &Input, share: Range<f64>) -> ControlFlow<()> {
        let engine = self.listing.engine;
        let name = &input.name;
        match (&input.kind, input.group_by.as_deref()) {
            (Kind::Archive, _) => self.archive(input, share),
            (Kind::Bytes(bytes), _) => {
                let content = Content::Stored(Stored::InMemory(bytes.clone()));
                self.member(input, Member { name: name.clone(), bytes: bytes.len() as u64, share: share.end, content })
            }
            (Kind::File { .. }, Some(column)) => {
                self.table(input, name, column, share.end, |grouping| Groups::of_file(name, grouping, engine))
            }
            (Kind::State(_), Some(column)) => self.table(input, name, column, share.end, |_| Err(no_table(column))),
            (&Kind::File { is_regular }, None) => {
                self.floor(input, || name.clone(), share.end, Source::File { is_regular })
            }
            (Kind::State(state), None) => self.floor(input, || name.clone(), share.end, Source::State(state.clone())),
        }
    }

    fn archive(&mut self, input: &Input, share: Range<f64>) -> ControlFlow<()> {
        let listed = archive::for_each_member(&input.name, &self.listing.engine.budget, &mut |member| {
            self.member(input, Member { share: within(&share, member.share), ..member })
        });
        listed.unwrap_or_else(|Damage { error, taints_members }| {
            let source = Source::Member(0, Stored::refused(&error));
            if !taints_members {
                return self.floor(input, || input.name.clone(), share.end, source);
            }
            // Every shard has counted members of it, so every shard gets the row.
            self.places += 1;
            let (number, label) = self.label(input, input.name.clone(), share.end);
            (self.listing.visit)(Listed::Floor(number, Job { label, source }))
        })
    }

    /// Its `share` is of the whole batch.
    fn member(&mut self, input: &Input, Member { name, bytes, share, content }: Member<'_>) -> ControlFlow<()> {
        let engine = self.listing.engine;
        match (content, input.group_by.as_deref()) {
            (content, Some(column)) => {
                self.table(input, &name, column, share, |grouping| content.groups(bytes, grouping, engine))
            }
            (Content::Stored(stored), None) => self.floor(input, || name, share, Source::Member(bytes, stored)),
            (Content::Passing(reader), None) => {
                self.offer(input, || name, share, |number, label| Listed::Passing(number, label, bytes, reader))
            }
        }
    }

    fn table(
        &mut self,
        input: &Input,
        name: &Path,
        column: &str,
        end: f64,
        read: impl FnOnce(Grouping<'_>) -> Result<Groups>,
    ) -> ControlFlow<()> {
        (self.listing.visit)(Listed::TableAhead)?;
        let Lister { shard, places, listing: Listing { needs_tiles, .. }, .. } = *self;
        let is_kept = |index: usize| needs_tiles && shard.has(places + index);
        let groups = match read(Grouping { column, is_kept: &is_kept }) {
            Ok(groups) => Arc::new(groups),
            Err(error) if matches!(error.kind(), ErrorKind::Memory | ErrorKind::Cancelled) => {
                self.failure = Some(error.in_file(name));
                return ControlFlow::Break(());
            }
            Err(error) => {
                return self.floor(input, || name.to_owned(), end, Source::Member(0, Stored::refused(&error)));
            }
        };
        let share = self.done..end;
        let floors = groups.names().len() as f64;
        groups.names().enumerate().try_for_each(|(index, id)| {
            let name = || path_from(&[name.as_os_str().as_encoded_bytes(), b"/", &id].concat());
            self.floor(input, name, within(&share, (index + 1) as f64 / floors), Source::Group(groups.clone(), index))
        })
    }

    fn floor(&mut self, input: &Input, name: impl FnOnce() -> PathBuf, end: f64, source: Source) -> ControlFlow<()> {
        self.offer(input, name, end, |number, label| Listed::Floor(number, Job { label, source }))
    }

    /// Gives the next place to a floor, and shows it as `listed` if it is this shard's.
    fn offer<'a>(
        &mut self,
        input: &Input,
        name: impl FnOnce() -> PathBuf,
        end: f64,
        listed: impl FnOnce(usize, Label) -> Listed<'a>,
    ) -> ControlFlow<()> {
        self.places += 1;
        if self.shard.has(self.places - 1) {
            let (number, label) = self.label(input, name(), end);
            (self.listing.visit)(listed(number, label))
        } else if self.listing.needs_tiles {
            ControlFlow::Continue(())
        } else {
            (self.listing.visit)(Listed::Foreign(name()))
        }
    }

    /// The number and the label of this shard's next floor, whose share of the batch goes up to `end`.
    fn label(&mut self, input: &Input, name: PathBuf, end: f64) -> (usize, Label) {
        self.own += 1;
        let share = std::mem::replace(&mut self.done, end)..end;
        (self.own - 1, Label { name, share, rule: input.rule.or(self.listing.rule) })
    }
}

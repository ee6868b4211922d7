//! A depth-first walk through a batch's inputs.

use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::folder::{Entries, FolderSearch};
use super::tables::{Held, Holder};
use super::{EmitListed, Job, Label, Listed, ListedTable, Origin, Selection, Source, parts, within};
use crate::batch::input::{Input, InputKind, PathKind, Paths, Reader};
use crate::batch::shard::Place;
use crate::error::{Error, ErrorKind, Result};
use crate::format::archive::{self, Content, Damage, Member, Piped, Stored, Visitor};
use crate::format::{Grouping, Groups, TableSource, no_table};
use crate::stencil::engine::Engine;
use crate::support::system::paths::below;
use crate::support::threads::lock;

pub(super) struct Walk<'a> {
    selection: Selection<'a>,
    engine: &'a Engine,
    emit: EmitListed<'a>,
    /// Set while tables are read ahead of their turn.
    pub holder: Option<Holder<'a>>,
    /// How many floors of all shards have gone by position so far.
    positions: usize,
    /// Within a searched folder or a stream, the length of its name. Floors there go by the rest of their names.
    root_bytes: Option<usize>,
    /// The share of the batch that this shard's floors so far stand for.
    done: f64,
}

fn ends_the_batch(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Memory | ErrorKind::Cancelled)
}

impl<'a> Walk<'a> {
    pub fn new(selection: Selection<'a>, engine: &'a Engine, emit: EmitListed<'a>, holder: Option<Holder<'a>>) -> Self {
        Walk { selection, engine, emit, holder, positions: 0, root_bytes: None, done: 0.0 }
    }

    /// Lists one of the batch's inputs, which stands for this `share` of the batch.
    pub fn input(&mut self, input: &Input, share: Range<f64>) -> Result<()> {
        self.any(input, &input.name, &input.kind, Origin::Named, share)
    }

    /// Lists whatever `name` is. That is `input` itself, or something that was found in it.
    fn any(&mut self, input: &Input, name: &Path, kind: &InputKind, origin: Origin, share: Range<f64>) -> Result<()> {
        self.engine.cancel.check()?;
        let is_one_found_floor = origin == Origin::Found && !input.is_grouped();
        match kind {
            // Asking whether a file is admitted takes calls to the system, which another shard's floor is not worth.
            InputKind::File { .. } if is_one_found_floor && !self.selection.shard.has(self.place_of(name)) => Ok(()),
            InputKind::File { .. } | InputKind::Archive if !(self.selection.admits)(name, origin)? => Ok(()),
            InputKind::Folder => {
                self.by_name(name, |walk| walk.folder(input, name, &mut FolderSearch::below(name), share))
            }
            InputKind::Reader(reader) => self.by_name(name, |walk| walk.reader(input, reader, share)),
            InputKind::Paths(paths) => self.paths(input, paths, share),
            InputKind::Archive => {
                (self.emit)(Listed::NeedForRoom)?;
                let budget = &self.engine.budget;
                self.archive(input, name, share, |visit| archive::for_each_member(name, budget, visit))
            }
            InputKind::Groups(groups) => {
                let place = self.place_of(name);
                self.pass(place, groups.ids().len());
                self.groups(input, name, groups, place, share.end)
            }
            InputKind::Bytes(bytes) => {
                let content = Content::Stored(Stored::InMemory(bytes.clone()));
                self.member(input, Member { name: name.into(), bytes: bytes.len() as u64, share: share.end, content })
            }
            InputKind::File { .. } if input.is_grouped() => self.table(input, name, share.end, TableSource::File(name)),
            InputKind::State(_) if input.is_grouped() => self.failure(input, name, share.end, no_table(&input.keys)),
            &InputKind::File { is_regular } => self.floor(input, name, share.end, Source::File { is_regular }),
            InputKind::State(state) => self.floor(input, name, share.end, Source::State(state.clone())),
        }
    }

    /// Runs `list`, whose floors get their shards from their names below `root`.
    fn by_name(&mut self, root: &Path, list: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.root_bytes = Some(root.as_os_str().len());
        let listed = list(self);
        self.root_bytes = None;
        listed
    }

    fn folder(&mut self, input: &Input, folder: &Path, search: &mut FolderSearch, share: Range<f64>) -> Result<()> {
        self.engine.cancel.check()?;
        let mut made_room = Ok(());
        let entries = Entries::of(folder, search, &self.engine.budget, || made_room = (self.emit)(Listed::NeedForRoom));
        made_room?;
        let entries = match entries {
            Ok(entries) => entries,
            Err(error) if ends_the_batch(&error) => return Err(error.in_file(folder)),
            Err(error) => return self.failure(input, folder, share.end, error),
        };
        entries.names.iter().zip(parts(share, entries.names.len())).try_for_each(|((name, kind), share)| {
            let path = below(folder, name);
            match kind {
                _ if self.is_skipped(name.as_encoded_bytes()) => Ok(()),
                PathKind::Folder => self.folder(input, &path, search, share),
                _ => self.any(input, &path, &InputKind::of(&path, *kind), Origin::Found, share),
            }
        })
    }

    /// Spark and its kin keep their own files, such as a failed job's `_temporary`, among a table's parts.
    fn is_skipped(&self, name: &[u8]) -> bool {
        matches!(self.holder, Some(Holder::Joined(_))) && name.starts_with(b"_")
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

    /// A stream is a tar, a table or a single floor. An empty one ends the batch, as its producer has likely failed.
    fn reader(&mut self, input: &Input, reader: &Reader, share: Range<f64>) -> Result<()> {
        let name = &input.name;
        (self.emit)(Listed::NeedForRoom)?;
        let mut piped = reader
            .take()
            .and_then(|reader| Piped::open(reader, &self.engine.budget))
            .map_err(|error| error.in_file(name))?;
        if piped.is_tar() {
            self.archive(input, name, share, |visit| piped.for_each_member(name, visit))
        } else if input.is_grouped() {
            self.table(input, name, share.end, TableSource::Piped(piped))
        } else {
            let content = Content::Streamed(&mut piped);
            self.member(input, Member { name: name.clone(), bytes: u64::MAX, share: share.end, content })
        }
    }

    fn archive(
        &mut self,
        input: &Input,
        name: &Path,
        share: Range<f64>,
        for_each_member: impl FnOnce(Visitor<'_>) -> Result<ControlFlow<()>, Damage>,
    ) -> Result<()> {
        let mut outcome = Ok(());
        let listed = for_each_member(&mut |member| {
            let name_within = &member.name.as_os_str().as_encoded_bytes()[name.as_os_str().len()..];
            if !name_within.split(|&byte| byte == b'/').any(|step| self.is_skipped(step)) {
                outcome = self.member(input, Member { share: within(&share, member.share), ..member });
            }
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        outcome?;
        let Err(Damage { error, taints_members }) = listed else { return Ok(()) };
        // Where any member may be wrong, every shard gets the row.
        let is_own = self.takes(name) || taints_members;
        self.hold_or_emit_failure(input, name, share.end, error, is_own)
    }

    /// Lists an archive's member, whose `share` is a share of the whole batch.
    fn member(&mut self, input: &Input, Member { name, bytes, share, content }: Member<'_>) -> Result<()> {
        match content {
            content if input.is_grouped() => self.table(input, &name, share, TableSource::Member(content, bytes)),
            Content::Stored(stored) => self.floor(input, &name, share, Source::Member(bytes, stored)),
            Content::Streamed(reader) if self.takes(&name) => {
                let label = self.label(input, name, share);
                (self.emit)(Listed::Streamed(label, bytes, reader))
            }
            Content::Streamed(_) => self.engine.cancel.check(),
        }
    }

    fn table(&mut self, input: &Input, name: &Path, end: f64, source: TableSource<'_>) -> Result<()> {
        if let Some(Holder::Joined(table)) = &mut self.holder {
            return table.add(name, source);
        }
        (self.emit)(Listed::NeedForRoom)?;
        let (shard, place) = (self.selection.shard, self.place_of(name));
        let is_kept = &|index: usize, id: &[u8]| shard.has(place.of_group(index, id));
        let groups = match Groups::read(source, Grouping { keys: &input.keys, is_kept }, self.engine) {
            Ok(groups) => Arc::new(groups),
            Err(error) if ends_the_batch(&error) => return Err(error.in_file(name)),
            Err(error) => return self.failure(input, name, end, error),
        };
        self.pass(place, groups.ids().len());
        match &mut self.holder {
            Some(Holder::Apart(held)) => {
                held.push(Held::Table { name: name.into(), end, groups, place });
                Ok(())
            }
            _ => self.groups(input, name, &groups, place, end),
        }
    }

    /// Lists what was read ahead of its turn.
    pub fn emit_held(&mut self, input: &Input, held: Held) -> Result<()> {
        match held {
            Held::Table { name, end, groups, place } => self.groups(input, &name, &groups, place, end),
            Held::Failure { name, end, error } => self.hold_or_emit_failure(input, &name, end, error, true),
        }
    }

    fn groups(&mut self, input: &Input, table: &Path, groups: &Arc<Groups>, place: Place, end: f64) -> Result<()> {
        let share = std::mem::replace(&mut self.done, end)..end;
        let table = ListedTable::new(groups.clone(), table, share, input.rule.or(self.selection.rule));
        for (index, id) in groups.ids().enumerate() {
            if self.selection.shard.has(place.of_group(index, id)) {
                (self.emit)(Listed::Group(&table, index))?;
            }
        }
        Ok(())
    }

    /// Gives `name` an error row in the shard that it belongs to.
    fn failure(&mut self, input: &Input, name: &Path, end: f64, error: Error) -> Result<()> {
        let is_own = self.takes(name);
        self.hold_or_emit_failure(input, name, end, error, is_own)
    }

    fn hold_or_emit_failure(&mut self, input: &Input, name: &Path, end: f64, error: Error, is_own: bool) -> Result<()> {
        match &mut self.holder {
            // Any floor of a joined table could have rows in what cannot be read.
            Some(Holder::Joined(_)) => return Err(error.in_file(name)),
            _ if !is_own => {}
            Some(Holder::Apart(held)) => held.push(Held::Failure { name: name.into(), end, error }),
            None => {
                let label = self.label(input, name.into(), end);
                (self.emit)(Listed::Floor(Job { label, source: Source::Member(0, Stored::refused(&error)) }))?;
            }
        }
        Ok(())
    }

    fn floor(&mut self, input: &Input, name: &Path, end: f64, source: Source) -> Result<()> {
        if !self.takes(name) {
            return Ok(());
        }
        let label = self.label(input, name.into(), end);
        (self.emit)(Listed::Floor(Job { label, source }))
    }

    /// The place of the next floor or table, which has this `name`.
    fn place_of(&self, name: &Path) -> Place {
        let Some(root_bytes) = self.root_bytes else { return Place::Position(self.positions) };
        let below_root = &name.as_os_str().as_encoded_bytes()[root_bytes..];
        // The root's own name may or may not end in a separator.
        Place::of_name(below_root.strip_prefix(b"/").or(below_root.strip_prefix(b"\\")).unwrap_or(below_root))
    }

    /// Moves on past so many `floors` at this `place`.
    fn pass(&mut self, place: Place, floors: usize) {
        if let Place::Position(first) = place {
            self.positions = first + floors;
        }
    }

    /// Moves on past the floor of this `name`, and says whether it is this shard's.
    fn takes(&mut self, name: &Path) -> bool {
        let place = self.place_of(name);
        self.pass(place, 1);
        self.selection.shard.has(place)
    }

    /// The label of this shard's next floor, whose share of the batch goes up to `end`.
    fn label(&mut self, input: &Input, name: PathBuf, end: f64) -> Label {
        let share = std::mem::replace(&mut self.done, end)..end;
        Label { name, share, rule: input.rule.or(self.selection.rule) }
    }
}

//! One floor of a batch: what it is called, and where it can be read.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::part_of;
use crate::format::Groups;
use crate::format::archive::Stored;
use crate::rule::Rule;
use crate::stencil::floor::State;
use crate::support::system::paths::path_from;

pub(in crate::batch) struct Job {
    pub label: Label,
    pub source: Source,
}

impl Job {
    /// The floor's id, if it is a group of a table.
    pub fn id(&self) -> Option<&[u8]> {
        if let Source::Group(table, index) = &self.source { Some(table.groups.id(*index)) } else { None }
    }
}

pub(in crate::batch) struct Label {
    pub name: PathBuf,
    /// The part of the whole batch that this floor stands for, within 0 to 1.
    pub share: Range<f64>,
    /// The rule that replaces the floor's own.
    pub rule: Option<Rule>,
}

/// Any thread can read a source, and more than once unless it is a pipe.
pub(in crate::batch) enum Source {
    /// The file at the label's name. One that is not known to be regular may be a pipe.
    File {
        is_regular: bool,
    },
    /// A member of an archive, with its length in bytes.
    Member(u64, Stored),
    /// A group of a table, with its number there.
    Group(Arc<ListedTable>, usize),
    State(Arc<State>),
}

/// A grouped table, with all that is needed to make a job of any of its floors.
#[derive(Clone)]
pub(in crate::batch) struct ListedTable {
    pub groups: Arc<Groups>,
    /// What comes before the id in each floor's name.
    prefix: Vec<u8>,
    share: Range<f64>,
    rule: Option<Rule>,
}

impl ListedTable {
    pub(super) fn new(groups: Arc<Groups>, name: &Path, share: Range<f64>, rule: Option<Rule>) -> ListedTable {
        // A table without a name leaves its floors only their ids.
        let mut prefix = name.as_os_str().as_encoded_bytes().to_vec();
        prefix.extend((!prefix.is_empty()).then_some(b'/'));
        ListedTable { groups, prefix, share, rule }
    }

    /// The length of the name of the floor with this `index`.
    pub fn name_bytes(&self, index: usize) -> usize {
        self.prefix.len() + self.groups.id(index).len()
    }

    /// The jobs of the floors with these `indices`.
    pub fn into_jobs(self, indices: Vec<usize>) -> impl Iterator<Item = Job> {
        let mut name = self.prefix.clone();
        let table = Arc::new(self);
        indices.into_iter().map(move |index| {
            let ListedTable { groups, prefix, share, rule } = &*table;
            name.truncate(prefix.len());
            name.extend_from_slice(&groups.shown_id(index));
            let label = Label { name: path_from(&name), share: part_of(share, index, groups.ids().len()), rule: *rule };
            Job { label, source: Source::Group(table.clone(), index) }
        })
    }
}

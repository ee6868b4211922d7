//! One floor of a batch: what it is called, and where it can be read.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use crate::format::Groups;
use crate::format::archive::Stored;
use crate::rule::Rule;
use crate::stencil::floor::State;

pub(in crate::batch) struct Job {
    pub label: Label,
    pub source: Source,
}

impl Job {
    /// The floor's id, if it is a group of a table.
    pub fn id(&self) -> Option<&[u8]> {
        if let Source::Group(groups, index) = &self.source { Some(groups.id(*index)) } else { None }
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
    Group(Arc<Groups>, usize),
    State(Arc<State>),
}

//! What a batch is given.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::find::find;
use crate::floor::State;
use crate::format::archive;
use crate::rule::Rule;

/// One floor of a [`Batch`](super::Batch), or a file that stands for several.
#[derive(Clone, Debug)]
pub struct Input {
    pub(super) name: PathBuf,
    pub(super) kind: Kind,
    pub(super) rule: Option<Rule>,
    pub(super) group_by: Option<Arc<str>>,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    /// One that is not known to be regular may be a pipe.
    File {
        is_regular: bool,
    },
    Archive,
    Bytes(Arc<[u8]>),
    State(Arc<State>),
}

impl Input {
    fn new(name: PathBuf, kind: Kind) -> Input {
        Input { name, kind, rule: None, group_by: None }
    }

    /// A file that [`State::load`] reads.
    pub fn file(path: impl Into<PathBuf>) -> Input {
        Input::new(path.into(), Kind::File { is_regular: false })
    }

    /// A file, or a zip or tar archive, which stands for its members. Those are named `archive/member`, and come
    /// in the archive's own order. Symbolic links and hidden members are skipped.
    ///
    /// An archive is told by its content, unless it has a floor's extension.
    pub fn path(path: impl Into<PathBuf>) -> Input {
        Input::found(path.into(), false)
    }

    fn found(path: PathBuf, is_regular: bool) -> Input {
        let kind = if archive::is_archive(&path) { Kind::Archive } else { Kind::File { is_regular } };
        Input::new(path, kind)
    }

    /// An [`Input::path`] for each of `paths`, with each folder replaced by the files below it, in byte order of
    /// their paths and with `/` between folders on every system. Within folders, links are followed, and hidden
    /// entries, pipes and devices are skipped. What cannot be read stays in the list, so that the batch reports it.
    pub fn find<P: AsRef<Path>>(paths: impl IntoIterator<Item = P>) -> Vec<Input> {
        find(paths).into_iter().map(|found| Input::found(found.path, found.is_regular)).collect()
    }

    /// The content of a file that [`State::read`] reads, which is reported as `name`.
    pub fn bytes(name: impl Into<PathBuf>, bytes: impl Into<Arc<[u8]>>) -> Input {
        Input::new(name.into(), Kind::Bytes(bytes.into()))
    }

    /// A floor with its rule and day, which is reported as `name`. It is copied when its turn comes.
    pub fn state(name: impl Into<PathBuf>, state: impl Into<Arc<State>>) -> Input {
        Input::new(name.into(), Kind::State(state.into()))
    }

    /// Its floors follow `rule`, in place of their own and of [`Options::rule`](crate::Options::rule).
    #[must_use]
    pub fn under(self, rule: Rule) -> Input {
        Input { rule: Some(rule), ..self }
    }

    /// It is a table, or an archive of tables, with a floor for each value of `column`. Those are named
    /// `table/value`, and come in the order of their first rows.
    ///
    /// A bad row fails only its own floor, if that is known. Else the table fails, under its own name.
    #[must_use]
    pub fn group_by(self, column: impl Into<Arc<str>>) -> Input {
        Input { group_by: Some(column.into()), ..self }
    }

    /// Its path, or the name that it was given.
    pub fn name(&self) -> &Path {
        &self.name
    }

    pub(super) fn is_one_floor(&self) -> bool {
        self.group_by.is_none() && !matches!(self.kind, Kind::Archive)
    }
}

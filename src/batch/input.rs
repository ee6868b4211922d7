//! What a batch is given.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fmt, io};

use itertools::Either;

use crate::error::{Error, ErrorKind, Result};
use crate::format::{DataFrame, Groups, archive};
use crate::rule::Rule;
use crate::stencil::floor::State;
use crate::support::threads::lock;

/// One floor of a [`Batch`](super::Batch), or something that stands for several.
#[derive(Clone, Debug)]
pub struct Input {
    pub(super) name: PathBuf,
    pub(super) kind: InputKind,
    pub(super) rule: Option<Rule>,
    /// The columns that it is grouped by, if any.
    pub(super) keys: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) enum InputKind {
    /// A file that is not known to be regular may be a pipe.
    File {
        is_regular: bool,
    },
    Archive,
    Folder,
    Paths(Paths),
    Reader(Reader),
    Bytes(Arc<[u8]>),
    State(Arc<State>),
    Groups(Arc<Groups>),
}

/// A path, and the share of all paths that is done with it.
type PathAndShare = (PathBuf, f64);

#[derive(Clone)]
pub(super) struct Paths(pub Arc<Mutex<dyn Iterator<Item = io::Result<PathAndShare>> + Send>>);

impl fmt::Debug for Paths {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// A stream, until a batch has taken it.
#[derive(Clone)]
pub(super) struct Reader(Arc<Mutex<Option<Box<dyn Read + Send>>>>);

impl Reader {
    pub fn take(&self) -> Result<Box<dyn Read + Send>> {
        lock(&self.0)
            .take()
            .ok_or_else(|| Error::new(ErrorKind::Argument, "this stream has been read by an earlier run"))
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// What a path leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PathKind {
    File,
    Folder,
    /// A pipe or a device, or something that only reading it will tell more of.
    Other,
}

impl PathKind {
    pub fn at(path: &Path) -> PathKind {
        path.metadata().map_or(PathKind::Other, |metadata| PathKind::of(metadata.file_type()))
    }

    pub fn of(kind: std::fs::FileType) -> PathKind {
        match (kind.is_file(), kind.is_dir()) {
            (true, _) => PathKind::File,
            (_, true) => PathKind::Folder,
            _ => PathKind::Other,
        }
    }
}

impl InputKind {
    pub fn of(path: &Path, kind: PathKind) -> InputKind {
        match kind {
            PathKind::Folder => InputKind::Folder,
            PathKind::File if archive::is_archive(path) => InputKind::Archive,
            _ => InputKind::File { is_regular: kind == PathKind::File },
        }
    }
}

impl Input {
    fn new(name: PathBuf, kind: InputKind) -> Input {
        Input { name, kind, rule: None, keys: Vec::new() }
    }

    /// A file that [`State::load`] reads.
    pub fn file(path: impl Into<PathBuf>) -> Input {
        Input::new(path.into(), InputKind::File { is_regular: false })
    }

    /// A file, an archive or a folder. What cannot be read is reported in its place.
    ///
    /// A zip or tar archive stands for its members. Those are named `archive/member`, and come in the archive's own
    /// order. Symbolic links and hidden members are skipped. An archive is told by its content, unless it has a floor's
    /// extension.
    ///
    /// A folder stands for the files and archives below it, in byte order of their paths and with `/` between folders on
    /// every system. It is searched when its turn comes. Links are followed, and hidden entries, pipes and devices are
    /// skipped.
    pub fn path(path: impl Into<PathBuf>) -> Input {
        let path = path.into();
        let kind = InputKind::of(&path, PathKind::at(&path));
        Input::new(path, kind)
    }

    /// An [`Input::path`] for each of `paths`.
    pub fn find<P: AsRef<Path>>(paths: impl IntoIterator<Item = P>) -> Vec<Input> {
        paths.into_iter().map(|path| Input::path(path.as_ref())).collect()
    }

    /// Like [`Input::find`], but each path is taken from the iterator only when the batch gets to it, so the input
    /// serves for one run only. Each path comes with the share of all that is then done, or with 0. An error from the
    /// iterator ends the batch, and is reported under `name`.
    pub fn stream(
        name: impl Into<PathBuf>,
        paths: impl Iterator<Item = io::Result<(PathBuf, f64)>> + Send + 'static,
    ) -> Input {
        Input::new(name.into(), InputKind::Paths(Paths(Arc::new(Mutex::new(paths)))))
    }

    /// A stream that is reported as `name`: a tar, a [grouped](Input::group_by) table or a single floor, perhaps
    /// compressed. It serves for one run only. An empty stream ends the batch with an error.
    pub fn reader(name: impl Into<PathBuf>, reader: impl Read + Send + 'static) -> Input {
        Input::new(name.into(), InputKind::Reader(Reader(Arc::new(Mutex::new(Some(Box::new(reader)))))))
    }

    /// The floor or the groups of a data frame, which is reported as `name`.
    #[doc(hidden)]
    pub fn frame(name: impl Into<PathBuf>, frame: DataFrame) -> Result<Input> {
        Ok(match frame.finish()? {
            Either::Left(floor) => Input::state(name, State::from(floor)),
            Either::Right(groups) => Input::new(name.into(), InputKind::Groups(Arc::new(groups))),
        })
    }

    /// The content of a file that [`State::read`] reads, which is reported as `name`.
    pub fn bytes(name: impl Into<PathBuf>, bytes: impl Into<Arc<[u8]>>) -> Input {
        Input::new(name.into(), InputKind::Bytes(bytes.into()))
    }

    /// A floor with its rule and day, which is reported as `name`. It is copied when its turn comes.
    pub fn state(name: impl Into<PathBuf>, state: impl Into<Arc<State>>) -> Input {
        Input::new(name.into(), InputKind::State(state.into()))
    }

    /// Makes this input's floors follow `rule`, in place of their own and of [`Options::rule`](crate::Options::rule).
    #[must_use]
    pub fn under(self, rule: Rule) -> Input {
        Input { rule: Some(rule), ..self }
    }

    /// Takes this input as a table, or an archive of tables, with a floor for each value of `column`. The floors are
    /// named `table/value`, and come in the order of their first rows.
    ///
    /// A bad row fails only its own floor, if that is known. Else the table fails, under its own name.
    #[must_use]
    pub fn group_by(self, column: impl Into<Arc<str>>) -> Input {
        self.group_by_all([&*column.into()])
    }

    /// Like [`Input::group_by`], with a floor for each combination of values of these `columns`. The floors are named
    /// `table/value/value`. With no columns, the input is not grouped.
    #[must_use]
    pub fn group_by_all(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Input {
        Input { keys: columns.into_iter().map(Into::into).collect(), ..self }
    }

    pub(super) fn is_grouped(&self) -> bool {
        !self.keys.is_empty()
    }

    /// Its path, or the name that it was given.
    pub fn name(&self) -> &Path {
        &self.name
    }

    pub(super) fn is_one_floor(&self) -> bool {
        !self.is_grouped() && matches!(self.kind, InputKind::File { .. } | InputKind::Bytes(_) | InputKind::State(_))
    }
}

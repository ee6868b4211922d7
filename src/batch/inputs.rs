//! The files of [`summarise`](super::summarise).

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::{Batch, Input, Shard};

/// A [`Batch`] of nothing but [paths](Input::path).
#[derive(Clone, Debug)]
pub struct Inputs(pub(super) Batch);

impl Inputs {
    /// `files` are such as [`find`](super::find) gives.
    pub fn new(files: Vec<PathBuf>, shard: Shard) -> Inputs {
        Inputs(Batch::new(files.into_iter().map(Input::path)).shard(shard))
    }

    /// As [`Batch::count`].
    pub fn count(&self) -> Option<usize> {
        self.0.count()
    }

    /// As [`Batch::for_each_name`].
    pub fn for_each_name<B>(&self, mut visit: impl FnMut(&Path) -> ControlFlow<B>) -> ControlFlow<B> {
        self.0.for_each_name(|name, is_own| if is_own { visit(name) } else { ControlFlow::Continue(()) })
    }
}

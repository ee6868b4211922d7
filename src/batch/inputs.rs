//! The floors of a batch, in their order.

use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};

use super::Shard;
use crate::format::archive::{self, Content, Member};
use crate::runtime::Budget;

/// Files, with each zip or tar archive standing for its members. Those are named `archive/member`,
/// and come in the archive's own order. Symbolic links and hidden members are skipped.
///
/// Members are listed only as they are needed, so no number of them takes memory.
#[derive(Clone, Debug)]
pub struct Inputs {
    /// Each with whether it is an archive.
    files: Vec<(bool, PathBuf)>,
    shard: Shard,
}

/// One floor of a batch.
pub(super) struct Candidate<'a> {
    pub name: PathBuf,
    /// What it takes up of the whole batch, within 0 to 1.
    pub share: Range<f64>,
    /// For a member, its length and bytes.
    pub member: Option<(u64, Content<'a>)>,
}

impl Inputs {
    /// `files` are such as [`find`](super::find) gives. Archives are told by their content, unless they
    /// have a floor's extension.
    pub fn new(files: Vec<PathBuf>, shard: Shard) -> Inputs {
        Inputs { files: files.into_iter().map(|file| (archive::is_archive(&file), file)).collect(), shard }
    }

    pub(super) fn without_archives(files: &[impl AsRef<Path>]) -> Inputs {
        Inputs { files: files.iter().map(|file| (false, file.as_ref().to_owned())).collect(), shard: Shard::default() }
    }

    /// How many there are, unless archives would have to be read for that.
    pub fn count(&self) -> Option<usize> {
        self.files.iter().all(|(is_archive, _)| !is_archive).then(|| self.shard.take(&self.files).count())
    }

    /// Shows each one's name to `visit`, until that breaks off.
    pub fn for_each_name<B>(&self, mut visit: impl FnMut(&Path) -> ControlFlow<B>) -> ControlFlow<B> {
        let mut flow = ControlFlow::Continue(());
        let _ = self.for_each(&Budget::new(None), &mut |input| {
            flow = visit(&input.name);
            if flow.is_break() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        flow
    }

    pub(super) fn for_each(
        &self,
        budget: &Budget,
        visit: &mut dyn FnMut(Candidate<'_>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut numbers = 0..;
        let mut done = 0.0;
        for (index, (is_archive, file)) in self.files.iter().enumerate() {
            let mut offer = |name: PathBuf, within: f64, member: Option<(u64, Content<'_>)>| {
                if !numbers.next().is_some_and(|number| self.shard.has(number)) {
                    return ControlFlow::Continue(());
                }
                let end = (index as f64 + within) / self.files.len() as f64;
                visit(Candidate { name, share: std::mem::replace(&mut done, end)..end, member })
            };
            if *is_archive {
                archive::for_each_member(file, budget, &mut |Member { name, bytes, share, content }| {
                    offer(name, share, Some((bytes, content)))
                })?;
            } else {
                offer(file.clone(), 1.0, None)?;
            }
        }
        ControlFlow::Continue(())
    }
}

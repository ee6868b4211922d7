//! Turns a folder into its files, one folder at a time.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_128;

use crate::batch::input::PathKind;
use crate::batch::journal::is_journal_name;
use crate::error::Result;
use crate::support::memory::{Budget, Reservation, refused};
use crate::support::system::paths::is_clutter;

/// This many names count as the program's own memory, and not against the limit.
const FREE_NAMES: usize = 1 << 15;

/// What a name takes beside its bytes, while the list doubles.
const NAME_BYTES: u64 = 96;

/// The search below one folder. It enters each folder once, however many links lead there.
pub(super) struct FolderSearch {
    /// The folder at which the search starts, with all links resolved.
    top: PathBuf,
    /// Hashes of the paths of the folders that have been entered.
    entered: HashSet<u128>,
}

impl FolderSearch {
    pub fn below(top: &Path) -> FolderSearch {
        FolderSearch { top: top.canonicalize().unwrap_or_else(|_| top.to_owned()), entered: HashSet::new() }
    }

    /// Marks `folder` as entered, and returns whether this is the first time.
    fn enter(&mut self, folder: &Path) -> bool {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        self.entered.insert(xxh3_128(folder.as_os_str().as_encoded_bytes()))
    }

    /// Whether the search comes to the folder behind `link` without following any link. Its files keep those names.
    fn reaches_directly(&self, link: &Path) -> bool {
        let is_visible = |below: &Path| !below.iter().any(|name| is_clutter(name.as_encoded_bytes()));
        link.canonicalize().is_ok_and(|folder| folder.strip_prefix(&self.top).is_ok_and(is_visible))
    }

    /// A link that is broken, or that leads to a folder above the search, stays so that reading it says why.
    fn behind_link(&self, link: &Path) -> Option<PathKind> {
        match link.metadata().map(|metadata| PathKind::of(metadata.file_type())) {
            Ok(PathKind::Other) => None,
            Ok(PathKind::Folder) if self.reaches_directly(link) => None,
            Ok(PathKind::Folder) if link.canonicalize().is_ok_and(|folder| self.top.starts_with(folder)) => {
                Some(PathKind::Other)
            }
            kind => Some(kind.unwrap_or(PathKind::Other)),
        }
    }
}

/// What a batch takes of one folder, in the byte order of the paths below it.
pub(super) struct Entries {
    pub names: Vec<(OsString, PathKind)>,
    _reservation: Reservation,
}

impl Entries {
    /// Lists `folder`. It gives no entries if the `search` has entered that folder before. It calls `make_room` before
    /// its names begin to count against the `budget`.
    pub fn of(folder: &Path, search: &mut FolderSearch, budget: &Budget, make_room: impl FnOnce()) -> Result<Entries> {
        let mut make_room = Some(make_room);
        let mut names = Vec::new();
        let mut reservation = Reservation::empty(budget);
        for entry in search.enter(folder).then(|| folder.read_dir()).transpose()?.into_iter().flatten() {
            let entry = entry?;
            let name = entry.file_name();
            let kind = match entry.file_type()? {
                _ if is_clutter(name.as_encoded_bytes()) || is_journal_name(name.as_encoded_bytes()) => continue,
                kind if kind.is_symlink() => search.behind_link(&entry.path()),
                kind => Some(PathKind::of(kind)).filter(|&kind| kind != PathKind::Other),
            };
            if names.len() >= FREE_NAMES {
                if let Some(make_room) = make_room.take() {
                    make_room();
                }
                reservation.grow_for("sorting the folder's names", NAME_BYTES + name.len() as u64)?;
            }
            names.try_reserve(1).map_err(|_| refused(reservation.bytes()))?;
            names.extend(kind.map(|kind| (name, kind)));
        }
        names.sort_unstable_by(|first, second| path_start(first).cmp(path_start(second)));
        Ok(Entries { names, _reservation: reservation })
    }
}

/// The bytes that an entry sorts by: its name, and a slash if it is a folder.
fn path_start((name, kind): &(OsString, PathKind)) -> impl Iterator<Item = &u8> {
    name.as_encoded_bytes().iter().chain((*kind == PathKind::Folder).then_some(&b'/'))
}

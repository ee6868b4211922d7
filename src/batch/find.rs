//! Turns a folder into its files, one folder at a time.

use std::ffi::OsString;
use std::fs::FileType;
use std::path::Path;

use crate::error::Result;
use crate::format::file::leads_back;
use crate::runtime::{Budget, Reservation, refused};
use crate::system::paths::is_clutter;

/// So many names count as the program's own memory.
const FREE_NAMES: usize = 1 << 15;

/// What a name takes beside its bytes, while the list doubles.
const NAME_BYTES: u64 = 96;

/// What a path leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    File,
    Folder,
    /// A pipe or a device, or something that only reading it will tell more of.
    Other,
}

impl Sort {
    pub fn at(path: &Path) -> Sort {
        path.metadata().map_or(Sort::Other, |metadata| Sort::of(metadata.file_type()))
    }

    fn of(kind: FileType) -> Sort {
        match (kind.is_file(), kind.is_dir()) {
            (true, _) => Sort::File,
            (_, true) => Sort::Folder,
            _ => Sort::Other,
        }
    }
}

/// What a batch takes of one folder, in the byte order of the paths below it.
pub(super) struct Entries {
    pub names: Vec<(OsString, Sort)>,
    _reservation: Reservation,
}

impl Entries {
    pub fn of(folder: &Path, budget: &Budget) -> Result<Entries> {
        let mut names = Vec::new();
        let mut reservation = Reservation::empty(budget);
        for entry in folder.read_dir()? {
            let entry = entry?;
            let name = entry.file_name();
            let sort = match entry.file_type()? {
                _ if is_clutter(name.as_encoded_bytes()) => continue,
                kind if kind.is_symlink() => behind_link(&entry.path()),
                kind => Some(Sort::of(kind)).filter(|&sort| sort != Sort::Other),
            };
            if names.len() >= FREE_NAMES {
                reservation.grow_for("sorting the folder's names", NAME_BYTES + name.len() as u64)?;
            }
            names.try_reserve(1).map_err(|_| refused(reservation.bytes()))?;
            names.extend(sort.map(|sort| (name, sort)));
        }
        names.sort_unstable_by(|first, second| path_start(first).cmp(path_start(second)));
        Ok(Entries { names, _reservation: reservation })
    }
}

/// A link that is broken, or that leads back, stays so that reading it says why.
fn behind_link(link: &Path) -> Option<Sort> {
    match link.metadata().map(|metadata| Sort::of(metadata.file_type())) {
        Ok(Sort::Other) => None,
        Ok(Sort::Folder) if leads_back(link) => Some(Sort::Other),
        sort => Some(sort.unwrap_or(Sort::Other)),
    }
}

/// What all paths of an entry start with.
fn path_start((name, sort): &(OsString, Sort)) -> impl Iterator<Item = &u8> {
    name.as_encoded_bytes().iter().chain((*sort == Sort::Folder).then_some(&b'/'))
}

//! Writes one snapshot from all ranks.
//!
//! Stretches ascend by row and none spans two, so the stripes' stretches follow each other as one
//! process would write them. They go into a draft, which the leader commits once all are on disk.

use std::fs::File;
use std::hash::BuildHasher;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::link::LEADER;
use super::order::Order;
use super::rank::Rank;
use crate::error::{Error, Result};
use crate::format::snapshot::{self, Checksum, History, Length};
use crate::system::Draft;
use crate::system::paths::path_from;

const NOT_SHARED: &str = "this rank does not see the file that rank 0 made; all ranks must share the folder";

/// How the ranks find the leader's draft.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct DraftAddress {
    path: Vec<u8>,
    /// Its first bytes until it is finished, by which the other ranks know it.
    token: u64,
    /// Where the first stretch goes.
    head_bytes: u64,
}

/// One rank's stretches in a snapshot.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Section {
    bytes: u64,
    checksum: u32,
}

fn create_draft(path: &Path, head_bytes: u64) -> io::Result<(Draft, DraftAddress)> {
    let draft = Draft::create_with_name(path)?;
    let token = std::hash::RandomState::new().hash_one(path);
    draft.file().write_all(&token.to_le_bytes())?;
    draft.file().sync_all()?;
    let path = draft.name().unwrap_or(path).as_os_str().as_encoded_bytes().to_vec();
    Ok((draft, DraftAddress { path, token, head_bytes }))
}

impl Rank {
    /// On the leader: fails now if not all ranks could write to `path`.
    pub fn check_shared(&self, path: &Path) -> Result<()> {
        let check = || -> Result<()> {
            let (_draft, address) = create_draft(path, 0)?;
            self.order(Order::Open(address.clone()));
            self.open(&address).map(drop)
        };
        check().map_err(|error| error.in_file(path))
    }

    /// On the leader: replaces `path` with a snapshot of all stripes.
    pub fn save_snapshot(&self, path: &Path, history: Option<&History>) -> Result<()> {
        let save = || -> Result<()> {
            let write_head =
                |mut out: &mut dyn Write| snapshot::write_head(self.sweep.rule(), self.sweep.day(), history, &mut out);
            let mut head = Length(0);
            let mut checksum = write_head(&mut head)?;
            let (draft, address) = create_draft(path, head.0)?;
            self.order(Order::Write(address.clone()));
            let sections = self.write(&address)?;
            for section in &sections {
                checksum.combine(&Checksum::new_with_initial_len(section.checksum, section.bytes));
            }
            let mut out = BufWriter::new(draft.file());
            out.rewind()?;
            write_head(&mut out)?;
            out.seek(SeekFrom::Current(sections.iter().map(|section| section.bytes as i64).sum()))?;
            snapshot::write_end(checksum, &mut out)?;
            out.flush()?;
            drop(out);
            Ok(draft.commit()?)
        };
        save().map_err(|error| error.on_rank(LEADER).in_file(path))
    }

    pub fn open(&self, draft: &DraftAddress) -> Result<File> {
        self.team.agree(open(&path_from(&draft.path), draft.token).map_err(Error::from))
    }

    /// Returns the sections of all ranks.
    pub fn write(&self, draft: &DraftAddress) -> Result<Vec<Section>> {
        let mut file = self.open(draft)?;
        let mut length = Length(0);
        let checksum = self.team.agree(snapshot::write_stretches(self.sweep.patches(), &self.engine, &mut length))?;
        let sections = self.team.gather(&Section { bytes: length.0, checksum: checksum.finalize() });
        let start = draft.head_bytes + sections[..self.team.rank].iter().map(|section| section.bytes).sum::<u64>();
        let mut write = || -> Result<()> {
            file.seek(SeekFrom::Start(start))?;
            let mut out = BufWriter::new(&file);
            snapshot::write_stretches(self.sweep.patches(), &self.engine, &mut out)?;
            out.flush()?;
            Ok(file.sync_all()?)
        };
        self.team.agree(write())?;
        Ok(sections)
    }
}

/// The leader's draft, as this rank sees it.
pub(super) fn open(path: &Path, token: u64) -> io::Result<File> {
    let mut first = [0; 8];
    match File::options().read(true).write(true).open(path) {
        Ok(mut file) if file.metadata()?.len() == 8 => {
            file.read_exact(&mut first)?;
            if u64::from_le_bytes(first) == token { Ok(file) } else { Err(io::Error::other(NOT_SHARED)) }
        }
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => Err(io::Error::other(NOT_SHARED)),
    }
}

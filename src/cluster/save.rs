//! Writes one snapshot from all ranks.
//!
//! Stretches ascend by row and none spans two, so the stripes' stretches follow each other as one
//! process would write them. They go into a hidden file, which the leader renames once all are on disk.

use std::fs::File;
use std::hash::BuildHasher;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

use super::member::Member;
use super::order::Order;
use super::team::LEADER;
use crate::error::{Error, Result};
use crate::format::snapshot::{self, Checksum, History, Length};
use crate::system::Draft;
use crate::system::paths::path_from;

const NOT_SHARED: &str = "this rank does not see the file that rank 0 made; all ranks must share the folder";

pub(super) struct SharedDraft {
    draft: Draft,
    /// Its first bytes until it is finished, by which the other ranks know it.
    token: u64,
    head_bytes: u64,
}

impl SharedDraft {
    fn create(path: &Path, head_bytes: u64) -> io::Result<SharedDraft> {
        let draft = Draft::create_with_name(path)?;
        let token = std::hash::RandomState::new().hash_one(path);
        draft.file().write_all(&token.to_le_bytes())?;
        draft.file().sync_all()?;
        Ok(SharedDraft { draft, token, head_bytes })
    }

    /// `parts` are the length and checksum of each rank's stretches.
    fn finish(self, head: &[u8], mut checksum: Checksum, parts: &[(u64, u32)]) -> io::Result<()> {
        parts.iter().for_each(|&(length, sum)| checksum.combine(&Checksum::new_with_initial_len(sum, length)));
        let mut file = self.draft.file();
        file.rewind()?;
        file.write_all(head)?;
        file.seek(SeekFrom::Current(parts.iter().map(|part| part.0 as i64).sum()))?;
        snapshot::write_end(checksum, &mut file)?;
        self.draft.commit()
    }
}

impl Member {
    /// On the leader: fails now if not all ranks could write to `path`.
    pub fn check_shared(&self, path: &Path) -> Result<()> {
        let check = || -> Result<()> {
            let draft = SharedDraft::create(path, 0)?;
            self.order(Order::Write { is_trial: true });
            self.write(Some(&draft), true).map(drop)
        };
        check().map_err(|error| error.in_file(path))
    }

    /// On the leader: replaces `path` with a snapshot of all stripes.
    pub fn save_snapshot(&self, path: &Path, history: Option<&History>) -> Result<()> {
        let save = || -> Result<()> {
            let (state, mut head) = (self.sweep.state(), Vec::new());
            let checksum = snapshot::write_head(state.rule, state.day, history, &mut head)?;
            let draft = SharedDraft::create(path, head.len() as u64)?;
            self.order(Order::Write { is_trial: false });
            let parts = self.write(Some(&draft), false)?;
            Ok(draft.finish(&head, checksum, &parts)?)
        };
        save().map_err(|error| error.on_rank(LEADER).in_file(path))
    }

    /// Only the leader has the `draft`. Returns the length and checksum of each rank's part.
    pub fn write(&self, draft: Option<&SharedDraft>, is_trial: bool) -> Result<Vec<(u64, u32)>> {
        let path = path_from(&self.team.broadcast(
            LEADER,
            draft.and_then(|shared| shared.draft.name()).map_or(&[], |name| name.as_os_str().as_encoded_bytes()),
        ));
        let [token, head_bytes] =
            self.team.gather(draft.map_or([0; 2], |draft| [draft.token, draft.head_bytes]))[LEADER];
        let mut file = self.team.agree(open(&path, token).map_err(Error::from))?;
        if is_trial {
            return Ok(Vec::new());
        }
        let mut length = Length(0);
        let measured = snapshot::write_stretches(self.floor(), &self.engine, &mut length);
        let sum = measured.as_ref().map_or(0, |checksum| checksum.clone().finalize());
        let parts = self.team.agree_and_gather(measured, &[length.0, sum.into()])?.1;
        let start = head_bytes + parts[..self.team.rank].iter().map(|part| part[0]).sum::<u64>();
        let mut write = || -> Result<()> {
            file.seek(SeekFrom::Start(start))?;
            let mut out = BufWriter::new(&file);
            snapshot::write_stretches(self.floor(), &self.engine, &mut out)?;
            out.flush()?;
            Ok(file.sync_all()?)
        };
        self.team.agree(write())?;
        Ok(parts.iter().map(|part| (part[0], part[1] as u32)).collect())
    }
}

/// The leader's draft, as this rank sees it.
pub(super) fn open(path: &Path, token: u64) -> io::Result<File> {
    let (opened, mut first) = (File::options().read(true).write(true).open(path), [0; 8]);
    match opened {
        Ok(mut file) if file.metadata()?.len() == 8 => {
            file.read_exact(&mut first)?;
            if u64::from_le_bytes(first) == token { Ok(file) } else { Err(io::Error::other(NOT_SHARED)) }
        }
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => Err(io::Error::other(NOT_SHARED)),
    }
}

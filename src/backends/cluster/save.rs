//! Writes one snapshot from all ranks.
//!
//! A snapshot's stretches ascend by row, so the ranks' sections follow each other just as one process would write them.
//! They go into a temporary file. The leader commits that once all sections are on disk and it has read back the places
//! where they meet.

use std::fs::File;
use std::hash::BuildHasher;
use std::io::{self, Read, Write};
use std::path::Path;

use super::link::{LEADER, Parcel};
use super::message::Message;
use super::order::{Order, TempFileAddress};
use super::pages::{PageWriter, Probe};
use super::rank::Rank;
use crate::error::{Error, Result};
use crate::format::snapshot::{self, Checksum, DryRun, History, Section};
use crate::support::memory::Budget;
use crate::support::system::paths::path_from;
use crate::support::system::{AtomicFile, files};

const NOT_SHARED: &str = "this rank does not see the file that rank 0 made; all ranks must share the folder";

fn create_temp_file(path: &Path) -> io::Result<(AtomicFile, TempFileAddress)> {
    let temp_file = AtomicFile::create_with_name(path)?;
    let token = std::hash::RandomState::new().hash_one(path);
    temp_file.file().write_all(&token.to_le_bytes())?;
    files::sync(temp_file.file())?;
    let path = temp_file.name().unwrap_or(path).as_os_str().as_encoded_bytes().to_vec();
    Ok((temp_file, TempFileAddress { path, token }))
}

impl Rank {
    /// On the leader: fails now if not all ranks could write to `path`.
    pub fn check_shared(&self, path: &Path) -> Result<()> {
        let check = || -> Result<()> {
            let (_temp_file, address) = create_temp_file(path)?;
            self.order(Order::Open(address.clone()));
            self.open(&address).map(drop)
        };
        check().map_err(|error| error.in_file(path))
    }

    /// On the leader: replaces `path` with a snapshot of all stripes.
    pub fn save_snapshot(&self, path: &Path, history: Option<&History>) -> Result<()> {
        let save = || -> Result<()> {
            let (temp_file, address) = create_temp_file(path)?;
            self.order(Order::Write(address.clone()));
            let probes = self.write(&address, history)?;
            // Only opening it anew makes NFS ask the server what it holds.
            let written = File::open(path_from(&address.path))?;
            probes.iter().try_for_each(|probe| probe.check(&written))?;
            Ok(temp_file.commit()?)
        };
        save().map_err(|error| error.on_rank(LEADER).in_file(path))
    }

    pub fn open(&self, temp_file: &TempFileAddress) -> Result<File> {
        self.team.agree(open(&path_from(&temp_file.path), temp_file.token).map_err(Error::from))
    }

    /// Only the leader has a `history`. Returns the probes of all ranks.
    pub fn write(&self, temp_file: &TempFileAddress, history: Option<&History>) -> Result<Vec<Probe>> {
        let file = self.open(temp_file)?;
        let page_bytes = self.tuning.page_bytes;
        let mut dry_run = DryRun { max_kept: page_bytes as usize, ..DryRun::default() };
        let checksum = self.team.agree(self.write_section(history, &mut dry_run))?.finalize();
        let sections = self.team.gather(&Section { rows: None, bytes: dry_run.bytes, checksum });

        let mut end = Vec::new();
        if self.team.rank + 1 == self.team.ranks {
            snapshot::write_end(Section::checksum_of(Checksum::new(), &sections), &mut end)?;
            dry_run.write_all(&end)?;
        }

        let start_of = |rank: usize| sections[..rank].iter().map(|section| section.bytes).sum::<u64>();
        let start = start_of(self.team.rank);
        let page_start = start - start % page_bytes;
        let page_owner = (0..self.team.rank).rfind(|&rank| start_of(rank) <= page_start);
        dry_run.first.truncate((start.next_multiple_of(page_bytes) - start) as usize);
        // A page or two count as the program's own memory.
        let budget = &Budget::unlimited();
        let pack = |rank: usize| {
            let words = if Some(rank) == page_owner { dry_run.first.to_words() } else { Vec::new() };
            Parcel::collect(words.into_iter(), budget)
        };
        let fillings = self.team.exchange(pack, budget)?;

        let write = || -> Result<Vec<Probe>> {
            let mut out = PageWriter::new(self.team.link(), &file, start, page_bytes);
            self.write_section(history, &mut out)?;
            out.write_all(&end)?;
            for filling in fillings.iter().filter(|filling| !filling.is_empty()) {
                out.write_all(&Vec::<u8>::from_words(filling))?;
            }
            Ok(out.finish()?)
        };
        let probes = self.team.agree(write())?;
        Ok(self.team.gather(&probes).into_iter().flatten().collect())
    }

    fn write_section(&self, history: Option<&History>, out: &mut impl Write) -> Result<Checksum> {
        let mut checksum = match self.team.is_leader() {
            true => snapshot::write_head(self.sweep.rule(), self.sweep.day(), history, out)?,
            false => Checksum::new(),
        };
        checksum.combine(&snapshot::write_stretches(self.sweep.patches(), &self.engine, out)?);
        Ok(checksum)
    }
}

/// Opens the leader's temporary file, and fails if this rank sees another file under that name.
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

//! Writes one file from many machines, a whole page at a time.
//!
//! An NFS client widens a write to the pages that it touches, so two machines that write to one page undo each
//! other. So a page is written by the rank whose section holds its first byte, and the next ranks send it theirs.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::link::Link;
use crate::support::system::files;

/// How many bytes are read back on either side of the place where two ranks' pages meet.
const SEAM_BYTES: usize = 4096;

/// Some bytes that a rank has written, for the leader to compare with the finished file.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Probe {
    place: Range<u64>,
    checksum: u32,
}

impl Probe {
    fn of(offset: u64, bytes: &[u8]) -> Probe {
        Probe { place: offset..offset + bytes.len() as u64, checksum: crc32fast::hash(bytes) }
    }

    pub fn check(&self, mut file: &File) -> io::Result<()> {
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(self.place.start))?;
        file.take(self.place.end - self.place.start).read_to_end(&mut bytes)?;
        if crc32fast::hash(&bytes) == self.checksum {
            return Ok(());
        }
        let cause = format!(
            "the file system has lost what a rank wrote near byte {}, so the old file was kept",
            self.place.start
        );
        Err(io::Error::other(cause))
    }
}

/// Takes one rank's section and the bytes that fill up its last page, and writes the pages that are its own.
pub(super) struct PageWriter<'a> {
    link: &'a dyn Link,
    file: &'a File,
    page_bytes: usize,
    /// How many of the next bytes lie in an earlier rank's page.
    to_skip: usize,
    /// The start of the page at `offset`.
    page: Vec<u8>,
    offset: u64,
    /// The first and the last bytes that it has written.
    probes: Vec<Probe>,
}

impl<'a> PageWriter<'a> {
    /// A writer for the section that begins at byte `start` of the file.
    pub fn new(link: &'a dyn Link, file: &'a File, start: u64, page_bytes: u64) -> PageWriter<'a> {
        let offset = start.next_multiple_of(page_bytes);
        let to_skip = (offset - start) as usize;
        PageWriter {
            link,
            file,
            page_bytes: page_bytes as usize,
            to_skip,
            page: Vec::new(),
            offset,
            probes: Vec::new(),
        }
    }

    fn write_page(&mut self) -> io::Result<()> {
        self.link.write_at(self.file, self.offset, &self.page)?;
        let seam = self.page.len().min(SEAM_BYTES);
        let end = self.offset + self.page.len() as u64;
        if self.probes.pop().is_none() {
            self.probes.push(Probe::of(self.offset, &self.page[..seam]));
        }
        self.probes.push(Probe::of(end - seam as u64, &self.page[self.page.len() - seam..]));
        self.offset = end;
        self.page.clear();
        Ok(())
    }

    /// Syncs the file, and returns the bytes that the leader should read back.
    pub fn finish(mut self) -> io::Result<Vec<Probe>> {
        if !self.page.is_empty() {
            self.write_page()?;
        }
        files::sync(self.file)?;
        Ok(self.probes)
    }
}

impl Write for PageWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.to_skip > 0 {
            let skipped = bytes.len().min(self.to_skip);
            self.to_skip -= skipped;
            return Ok(skipped);
        }
        let taken = bytes.len().min(self.page_bytes - self.page.len());
        self.page.try_reserve_exact(self.page_bytes - self.page.len())?;
        self.page.extend_from_slice(&bytes[..taken]);
        if self.page.len() == self.page_bytes {
            self.write_page()?;
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

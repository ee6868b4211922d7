//! Tar archives. In a plain one only the headers are read in turn; a packed one streams.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::ops::ControlFlow;
use std::sync::Arc;

use rawzip::FileReader;
use tar::{Archive, Entries, EntryType};

use super::{Content, Member, Stored, Visitor, damaged};
use crate::error::Result;
use crate::format::input::Input;
use crate::runtime::Budget;
use crate::system::paths::path_from;

const WHOLE: &str = "the tar archive";

/// A reader with the bytes that it has yet to give.
pub(super) struct Exactly<R>(pub R, pub u64);

impl<R: Read> Read for Exactly<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        if length == 0 && self.1 > 0 && !buffer.is_empty() {
            return Err(damaged(WHOLE, "it ends within this member"));
        }
        self.1 -= length as u64;
        Ok(length)
    }
}

pub(super) fn for_each_stored(file: File, visit: Visitor<'_>) -> Result<ControlFlow<()>> {
    let shared = Arc::new(FileReader::from(file.try_clone()?));
    let length = file.metadata()?.len();
    let mut archive = Archive::new(file);
    if visit_all(archive.entries_with_seek()?, Some(&shared), |end| end as f64 / length as f64, visit)?.is_break() {
        return Ok(ControlFlow::Break(()));
    }
    check_end(BufReader::new(archive.into_inner()))
}

pub(super) fn for_each_passing(file: File, budget: &Budget, visit: Visitor<'_>) -> Result<ControlFlow<()>> {
    let length = file.metadata()?.len();
    let mut archive = Archive::new(Input::new(&file, budget)?);
    if visit_all(archive.entries()?, None, |_| (&file).stream_position().unwrap_or(0) as f64 / length as f64, visit)?
        .is_break()
    {
        return Ok(ControlFlow::Break(()));
    }
    check_end(archive.into_inner())
}

/// `share` is given where a member ends in the unpacked archive.
fn visit_all<R: Read>(
    entries: Entries<'_, R>,
    file: Option<&Arc<FileReader>>,
    share: impl Fn(u64) -> f64,
    visit: Visitor<'_>,
) -> Result<ControlFlow<()>> {
    for entry in entries {
        let entry = entry.map_err(|error| damaged(WHOLE, error))?;
        let kind = entry.header().entry_type();
        let bytes = entry.size();
        let name = entry.path_bytes();
        if !matches!(kind, EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse) || name.ends_with(b"/") {
            continue;
        }
        let name = path_from(&name);
        let range = entry.raw_file_position()..entry.raw_file_position().saturating_add(bytes);
        let share = share(range.end).min(1.0);
        let mut passing = Exactly(entry, bytes);
        let content = match file.filter(|_| kind != EntryType::GNUSparse) {
            Some(file) => Content::Stored(Stored::InTar(file.clone(), range)),
            None => Content::Passing(&mut passing),
        };
        if visit(Member { name, bytes, share, content }).is_break() {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// The tar crate stops without a word at the end of the file, and at the first block of zeros.
/// A whole archive has another such block, and nothing else. A packed one's checksum comes last too.
fn check_end(mut tail: impl BufRead) -> Result<ControlFlow<()>> {
    if tail.fill_buf()?.is_empty() {
        return Err(damaged(WHOLE, "it lacks its end, so members may be missing").into());
    }
    while let zeros @ [_, ..] = tail.fill_buf()? {
        if zeros.iter().any(|&byte| byte != 0) {
            return Err(damaged(WHOLE, "more follows its end, so members may be missing").into());
        }
        let length = zeros.len();
        tail.consume(length);
    }
    Ok(ControlFlow::Continue(()))
}

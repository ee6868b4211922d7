//! Tar archives. In a plain one only the headers are read in turn; a compressed one streams.
//!
//! V7, ustar, GNU and pax archives are read. A hard link stands for its target, or in a compressed tar for an error that
//! names the target.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use rawzip::{FileReader, ReaderAt};
use tar::{Archive, Entries, Entry, EntryType, Header};
use xxhash_rust::xxh3::xxh3_128;

use super::{Content, Member, Stored, Visitor, damaged};
use crate::error::{Error, ErrorKind, Result};
use crate::format::MinLength;
use crate::format::stream::ByteStream;
use crate::support::memory::{Budget, BudgetVec};
use crate::support::system::paths::path_from;
use crate::text::quoted;

pub(super) const BLOCK_BYTES: usize = 512;

const WHOLE: &str = "the tar archive";

fn first_header(head: &[u8]) -> Option<&Header> {
    Some(Header::from_byte_slice(head.get(..BLOCK_BYTES)?))
}

/// The oldest archives, and GNU's label, have no magic number. They are known by their checksum.
pub(super) fn starts_with_header(head: &[u8]) -> bool {
    // The checksum's own field ends in a zero byte, as no text does.
    let Some(header) =
        first_header(head).filter(|header| header.as_old().cksum.contains(&0) || header.as_ustar().is_some())
    else {
        return false;
    };
    let mut summed = header.clone();
    summed.set_cksum();
    header.as_ustar().is_some() || header.as_gnu().is_some() || header.cksum().ok() == summed.cksum().ok()
}

/// The tar crate cannot read past a label, as that has no size.
pub(super) fn check_no_label(head: &[u8]) -> Result<()> {
    if first_header(head).is_some_and(|header| header.entry_type().as_byte() == b'V') {
        let cause = "this tar starts with a volume label, which is not supported; create the tar again without --label";
        return Err(Error::new(ErrorKind::Input, cause));
    }
    Ok(())
}

/// A member's content, which is an error if it has fewer than `bytes`.
pub(super) fn whole_member<R: Read>(reader: R, bytes: u64) -> MinLength<R> {
    MinLength::with_error(reader, bytes, || damaged(WHOLE, "it ends within this member"))
}

/// A plain archive, which any number of threads can read at once.
#[derive(Clone)]
struct PlainTar {
    file: Arc<FileReader>,
    position: u64,
}

impl Read for PlainTar {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read_at(buffer, self.position)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for PlainTar {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Current(offset) = to else { return Err(io::ErrorKind::Unsupported.into()) };
        self.position = self.position.saturating_add_signed(offset);
        Ok(self.position)
    }
}

/// Where the content of a plain archive's member is.
struct Placed {
    name_hash: u128,
    content: Range<u64>,
}

/// Finds the members of a plain archive.
struct Finder<'a> {
    archive: PlainTar,
    /// All members by name. Few archives have a hard link, so this waits for the first.
    index: Option<BudgetVec<Placed>>,
    budget: &'a Budget,
}

impl Finder<'_> {
    fn stored(&self, content: &Range<u64>) -> Stored {
        Stored::InTar(self.archive.file.clone(), content.clone())
    }

    /// The content of the last member with this `name` that starts before `position`.
    fn find(&mut self, name: &[u8], position: u64) -> Result<Option<Range<u64>>> {
        let index = match &mut self.index {
            Some(index) => index,
            None => self.index.insert(index_of(self.archive.clone(), self.budget)?),
        };
        let name_hash = xxh3_128(name);
        let earlier =
            &index[..index.partition_point(|placed| (placed.name_hash, placed.content.start) <= (name_hash, position))];
        Ok(earlier.last().filter(|placed| placed.name_hash == name_hash).map(|placed| placed.content.clone()))
    }
}

fn index_of(archive: PlainTar, budget: &Budget) -> Result<BudgetVec<Placed>> {
    let mut index = BudgetVec::new(budget);
    // Any damage is reported when the members' turn comes to it.
    for mut entry in Archive::new(archive).entries_with_seek()?.map_while(io::Result::ok) {
        if is_regular(&entry) && sparse_name(&mut entry).is_none() {
            index.push(Placed { name_hash: xxh3_128(&entry.path_bytes()), content: content_of(&entry) })?;
        }
    }
    index.sort_unstable_by_key(|placed| (placed.name_hash, placed.content.start));
    Ok(index)
}

fn is_regular(entry: &Entry<'_, impl Read>) -> bool {
    matches!(entry.header().entry_type(), EntryType::Regular | EntryType::Continuous)
}

/// Folders, symbolic links, pipes and devices are skipped, as is a header about the whole archive.
fn holds_no_file(kind: EntryType) -> bool {
    use EntryType::{Block, Char, Directory, Fifo, Symlink, XGlobalHeader};
    matches!(kind, Directory | Symlink | Fifo | Char | Block | XGlobalHeader)
}

/// The real name of a member that is stored without its holes. `None` for any other.
fn sparse_name(entry: &mut Entry<'_, impl Read>) -> Option<Vec<u8>> {
    let mut name = entry.path_bytes().into_owned();
    let mut is_sparse = entry.header().entry_type().is_gnu_sparse();
    for field in entry.pax_extensions().into_iter().flatten().flatten().flatten() {
        is_sparse |= field.key_bytes().starts_with(b"GNU.sparse.");
        if field.key_bytes() == b"GNU.sparse.name" {
            name = field.value_bytes().to_vec();
        }
    }
    is_sparse.then_some(name)
}

fn content_of(entry: &Entry<'_, impl Read>) -> Range<u64> {
    entry.raw_file_position()..entry.raw_file_position().saturating_add(entry.size())
}

pub(super) fn for_each_stored(file: File, budget: &Budget, visit: Visitor<'_>) -> Result<ControlFlow<()>> {
    let length = file.metadata()?.len();
    let plain = PlainTar { file: Arc::new(file.into()), position: 0 };
    let finder = Finder { archive: plain.clone(), index: None, budget };
    let mut archive = Archive::new(plain);
    if visit_all(archive.entries_with_seek()?, Some(finder), |end| end as f64 / length as f64, visit)?.is_break() {
        return Ok(ControlFlow::Break(()));
    }
    let tail = archive.into_inner();
    if tail.position > length {
        return Err(damaged(WHOLE, "it ends within a member, so later ones may be missing").into());
    }
    check_end(BufReader::new(tail))
}

/// Visits the members of a tar that can be read only from start to end. `share` is as for [`visit_all`].
pub(super) fn for_each_streamed(
    input: ByteStream<'_>,
    share: impl Fn(u64) -> f64,
    visit: Visitor<'_>,
) -> Result<ControlFlow<()>> {
    let mut archive = Archive::new(input);
    if visit_all(archive.entries()?, None, share, visit)?.is_break() {
        return Ok(ControlFlow::Break(()));
    }
    check_end(archive.into_inner())
}

/// Visits all members. `share` maps the place where a member ends in the decompressed archive to the share that is then
/// done.
fn visit_all<R: Read>(
    entries: Entries<'_, R>,
    mut finder: Option<Finder<'_>>,
    share: impl Fn(u64) -> f64,
    visit: Visitor<'_>,
) -> Result<ControlFlow<()>> {
    for entry in entries {
        let mut entry = entry.map_err(|error| damaged(WHOLE, error))?;
        let kind = entry.header().entry_type();
        if holds_no_file(kind) || entry.path_bytes().ends_with(b"/") {
            continue;
        }
        let content = content_of(&entry);
        let sparse_name = sparse_name(&mut entry);
        let name = path_from(sparse_name.as_deref().unwrap_or(&entry.path_bytes()));
        let share = share(content.end).min(1.0);
        let offer = |bytes: u64, content: Content<'_>| visit(Member { name, bytes, share, content });
        let bytes = entry.size();
        let flow = match &mut finder {
            _ if sparse_name.is_some() => {
                let cause = "this is a sparse member, which is not supported; create the tar again without --sparse";
                offer(0, Content::Stored(Stored::Refused(Error::new(ErrorKind::Input, cause))))
            }
            _ if kind.is_hard_link() => {
                let (bytes, stored) = follow_link(&entry, finder.as_mut());
                offer(bytes, Content::Stored(stored))
            }
            _ if !is_regular(&entry) => {
                let kind = quoted([kind.as_byte()]);
                let cause = format!(
                    "this member has the unknown type {kind}; unpack it with the program that made the archive"
                );
                offer(0, Content::Stored(Stored::Refused(Error::new(ErrorKind::Input, cause))))
            }
            Some(finder) => offer(bytes, Content::Stored(finder.stored(&content))),
            None => offer(bytes, Content::Streamed(&mut whole_member(entry, bytes))),
        };
        if flow.is_break() {
            return Ok(flow);
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// The length and the content of the earlier member that a hard `link` is another name for.
fn follow_link(link: &Entry<'_, impl Read>, finder: Option<&mut Finder<'_>>) -> (u64, Stored) {
    let target = link.link_name_bytes().unwrap_or_default();
    let refuse = |reason: &str| {
        (
            0,
            Stored::Refused(Error::new(
                ErrorKind::Input,
                format!("this is a hard link to {}, {reason}", quoted(&target)),
            )),
        )
    };
    let Some(finder) = finder else {
        return refuse("which a compressed tar cannot give twice; see that member's row, or unpack the tar");
    };
    match finder.find(&target, link.raw_header_position()) {
        Ok(Some(content)) => (content.end - content.start, finder.stored(&content)),
        Ok(None) => refuse("which is no plain file of this archive"),
        Err(error) => (0, Stored::refused(&error)),
    }
}

/// The tar crate stops without a word at the end of the file, or after the first of the two blocks of zeros that
/// end an archive. Only more zeros may follow that. A compressed archive's checksum comes last too.
fn check_end(mut tail: impl BufRead) -> Result<ControlFlow<()>> {
    if tail.fill_buf()?.is_empty() {
        return Err(damaged(WHOLE, "it lacks its end blocks, so members may be missing; create the tar again").into());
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

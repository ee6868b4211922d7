//! The members of zip and tar archives, one after the other and without decompressing them to disk.
//!
//! A file with a floor's extension is never taken for an archive, nor is a pipe.

mod tar;
mod zip;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rawzip::{FileReader, RangeReader};

use super::stream::{ByteStream, fill};
use super::{Contents, Metadata, file, load, snapshot};
use crate::error::{Error, ErrorKind, Result};
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::Sink;
use crate::support::memory::Budget;
use crate::support::system::paths::{extension_and_compression, is_clutter, path_from};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ArchiveKind {
    Zip,
    Tar,
    /// A spreadsheet, which is a zip file too but holds no floors.
    Workbook,
}

impl ArchiveKind {
    /// The kind of archive that starts with `head`, which is already decompressed.
    pub(super) fn of(head: &[u8]) -> Option<ArchiveKind> {
        match head {
            [b'P', b'K', 3, 4, ..] if starts_workbook(head) => Some(ArchiveKind::Workbook),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(ArchiveKind::Zip),
            _ => tar::starts_with_header(head).then_some(ArchiveKind::Tar),
        }
    }
}

/// Whether the first member of a zip is one that only a workbook has.
fn starts_workbook(head: &[u8]) -> bool {
    // Its name starts at byte 30, and is followed by its content unless it has extra fields.
    let Some((&[.., low, high, _, _], after)) = head.split_first_chunk::<30>() else { return false };
    let name = &after[..after.len().min(u16::from_le_bytes([low, high]).into())];
    let is_markup = name.ends_with(b".xml") || name.ends_with(b".rels");
    let is_within = |folder: &str| name.starts_with(folder.as_bytes());
    after.starts_with(b"mimetypeapplication/vnd.oasis")
        || name == b"[Content_Types].xml"
        || is_within("_rels/")
        || is_markup && (is_within("xl/") || is_within("docProps/"))
}

/// Whether `path` is an archive. Files with a floor's extension are not opened for this.
pub(crate) fn is_archive(path: &Path) -> bool {
    let (extension, _) = extension_and_compression(path);
    // A pipe is never opened for this, since what is read from it is gone.
    if matches!(extension.as_str(), "txt" | "csv" | "tsv" | "rle" | "hexf") || !path.is_file() {
        return false;
    }
    let mut head = [0; tar::BLOCK_BYTES];
    let length = File::open(path).and_then(|mut file| fill(&mut file, &mut head)).unwrap_or(0);
    let head = &head[..length];
    let is_text = !head.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    match ArchiveKind::of(head) {
        Some(kind) => kind != ArchiveKind::Workbook,
        None if is_text && extension != "zip" => false,
        None => file::with_input(path, &Budget::new(None), |input| Ok(kind_of(path, &input)))
            .is_ok_and(|kind| kind.is_some()),
    }
}

/// What [`ArchiveKind::of`] says, or else what the file's end or its name does.
fn kind_of(path: &Path, input: &ByteStream<'_>) -> Option<ArchiveKind> {
    // A crash can leave any file full of zeros.
    let is_empty_tar = || {
        matches!(extension_and_compression(path).0.as_str(), "tar" | "tgz" | "tzst")
            && input.head().first_chunk() == Some(&[0; tar::BLOCK_BYTES])
    };
    let ends_as_zip = || input.is_plain() && !snapshot::starts(input.head()) && zip::ends_with_directory(path);
    ArchiveKind::of(input.head())
        .filter(|&kind| kind == ArchiveKind::Tar || input.is_plain())
        .or_else(|| is_empty_tar().then_some(ArchiveKind::Tar))
        .or_else(|| ends_as_zip().then_some(ArchiveKind::Zip))
}

pub(crate) struct Member<'a> {
    /// The name in the form `archive/member`.
    pub name: PathBuf,
    /// The member's length after decompression.
    pub bytes: u64,
    /// The share of the archive that ends with it.
    pub share: f64,
    pub content: Content<'a>,
}

pub(crate) enum Content<'a> {
    Stored(Stored),
    /// A member of a compressed tar, which can be read only now and only once.
    Streamed(&'a mut dyn Read),
}

/// A member that any thread can read, at any time.
pub(crate) enum Stored {
    InTar(Arc<FileReader>, Range<u64>),
    InZip(zip::ZipMember),
    InMemory(Arc<[u8]>),
    Refused(Error),
}

impl Stored {
    pub fn refused(error: &Error) -> Stored {
        Stored::Refused(error.duplicate())
    }

    pub fn read(&self, bytes: u64, rule: Option<Rule>, sink: &mut dyn Sink, engine: &Engine) -> Result<Metadata> {
        load::read(self.open(bytes, &engine.budget)?, rule, sink, engine)
    }

    fn open(&self, bytes: u64, budget: &Budget) -> Result<ByteStream<'_>> {
        let reader: Box<dyn Read + Send> = match self {
            Stored::InTar(file, range) => Box::new(tar::whole_member(RangeReader::new(file, range.clone()), bytes)),
            Stored::InZip(entry) => entry.open()?,
            Stored::InMemory(bytes) => Box::new(&bytes[..]),
            Stored::Refused(error) => return Err(error.duplicate()),
        };
        ByteStream::of_length(reader, bytes, budget)
    }
}

impl Content<'_> {
    /// Hands the content of a member of so many `bytes` to `read`.
    pub(super) fn with_input<T: Send>(
        self,
        bytes: u64,
        budget: &Budget,
        read: impl FnOnce(ByteStream<'_>) -> Result<T> + Send,
    ) -> Result<T> {
        match self {
            Content::Stored(stored) => read(stored.open(bytes, budget)?),
            Content::Streamed(member) => through_pipe(member, bytes, budget, read),
        }
    }
}

/// A stream such as standard input, whose start has been looked at.
pub(crate) struct Piped(pub(super) ByteStream<'static>);

impl Piped {
    /// Fails if the stream is empty.
    pub fn open(reader: Box<dyn Read + Send>, budget: &Budget) -> Result<Piped> {
        let input = ByteStream::new(reader, budget)?;
        if input.is_whole() && input.head().trim_ascii().is_empty() {
            return Err(Error::new(ErrorKind::Input, "the stream is empty; has the program that writes it failed?"));
        }
        Ok(Piped(input))
    }

    pub fn is_tar(&self) -> bool {
        let is_empty_tar = self.0.head().first_chunk() == Some(&[0; tar::BLOCK_BYTES]);
        is_empty_tar || ArchiveKind::of(self.0.head()) == Some(ArchiveKind::Tar)
    }

    /// Like [`for_each_member`], for a stream that [is a tar](Piped::is_tar) and is called `name`.
    pub fn for_each_member(self, name: &Path, visit: Visitor<'_>) -> Result<ControlFlow<()>, Damage> {
        let taints_members = !self.0.is_plain();
        let visit = &mut |member: Member<'_>| visit_unless_hidden(name, member, visit);
        let visited = tar::check_no_label(self.0.head()).and_then(|()| tar::for_each_streamed(self.0, |_| 0.0, visit));
        visited.map_err(|error| Damage { error, taints_members })
    }
}

impl Read for Piped {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

pub(crate) fn load_streamed(
    member: &mut dyn Read,
    bytes: u64,
    rule: Option<Rule>,
    engine: &Engine,
) -> Result<Contents> {
    through_pipe(member, bytes, &engine.budget, |input| {
        load::collect(engine, |sink| load::read(input, rule, sink, engine))
    })
}

/// The readers share their input among threads, which a tar's entry does not allow. So they get a pipe.
fn through_pipe<T: Send>(
    member: &mut dyn Read,
    bytes: u64,
    budget: &Budget,
    read: impl FnOnce(ByteStream<'_>) -> Result<T> + Send,
) -> Result<T> {
    let (from_pipe, mut to_pipe) = io::pipe()?;
    std::thread::scope(|scope| {
        let load = || read(ByteStream::of_length(from_pipe, bytes, budget)?);
        let loading = std::thread::Builder::new().spawn_scoped(scope, load)?;
        let copied = io::copy(member, &mut to_pipe);
        drop(to_pipe);
        let loaded = loading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        match copied {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => loaded,
        }
    })
}

/// Takes a member, and says whether to go on.
pub(crate) type Visitor<'a> = &'a mut dyn FnMut(Member<'_>) -> ControlFlow<()>;

/// Damage to an archive that cannot be blamed on one member.
pub(crate) struct Damage {
    pub error: Error,
    /// A compressed stream's checksum comes last, and any of the members before it may be the one that is wrong.
    pub taints_members: bool,
}

/// Visits the files in the archive at `path`, in its own order, but for hidden ones.
pub(crate) fn for_each_member(
    path: &Path,
    budget: &Budget,
    visit: Visitor<'_>,
) -> std::result::Result<ControlFlow<()>, Damage> {
    let mut visit_visible = |member: Member<'_>| visit_unless_hidden(path, member, visit);
    let mut is_compressed = false;
    let visited = file::with_input(path, budget, |input| {
        let kind = kind_of(path, &input);
        if kind == Some(ArchiveKind::Tar) {
            tar::check_no_label(input.head())?;
        }
        is_compressed = !input.is_plain();
        // The stream is dropped early, since it may hold a large zstd window.
        drop(input);
        match kind {
            Some(ArchiveKind::Zip) => zip::for_each_member(File::open(path)?, &mut visit_visible),
            _ if is_compressed => {
                let file = File::open(path)?;
                let length = file.metadata()?.len();
                let share = |_| (&file).stream_position().unwrap_or(0) as f64 / length as f64;
                tar::for_each_streamed(ByteStream::new(&file, budget)?, share, &mut visit_visible)
            }
            _ => tar::for_each_stored(File::open(path)?, budget, &mut visit_visible),
        }
    });
    visited.map_err(|error| Damage { error, taints_members: is_compressed })
}

/// Visits a member under its full name, which starts with that of its `archive`.
fn visit_unless_hidden(archive: &Path, member: Member<'_>, visit: Visitor<'_>) -> ControlFlow<()> {
    let name = member.name.as_os_str().as_encoded_bytes();
    if name.split(|byte| b"/\\".contains(byte)).any(is_clutter) {
        return ControlFlow::Continue(());
    }
    let steps = name.split(|&byte| byte == b'/').filter(|step| !matches!(*step, b"" | b"."));
    let name =
        steps.fold(archive.as_os_str().as_encoded_bytes().to_vec(), |name, step| [&name, &b"/"[..], step].concat());
    visit(Member { name: path_from(&name), ..member })
}

fn damaged(what: &str, cause: impl std::fmt::Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("{what} is truncated or damaged: {cause}"))
}

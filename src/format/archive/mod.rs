//! The members of zip and tar archives, one after the other and without unpacking them to disk.

mod tar;
mod zip;

use std::fs::File;
use std::io::{self, Read};
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rawzip::{FileReader, RangeReader};

use super::input::{Input, fill};
use super::{Loaded, file, load};
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::rule::Rule;
use crate::runtime::Budget;
use crate::system::paths::{extension_and_packing, path_from};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Zip,
    Tar,
    /// A zip too, but not of floors.
    Workbook,
}

impl Kind {
    /// `head` is the start of a file, unpacked.
    pub(super) fn of(head: &[u8]) -> Option<Kind> {
        let is_office = |name: &[u8]| {
            ["[Content_Types].xml", "_rels/", "docProps/", "xl/", "mimetypeapplication/vnd.oasis"]
                .iter()
                .any(|own| name.starts_with(own.as_bytes()))
        };
        match head {
            // The first member's name starts at byte 30.
            [b'P', b'K', 3, 4, ..] if head.get(30..).is_some_and(is_office) => Some(Kind::Workbook),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Kind::Zip),
            _ => matches!(head.get(257..265), Some(b"ustar\x0000" | b"ustar  \0")).then_some(Kind::Tar),
        }
    }
}

/// Whether `path` is an archive. Files with a floor's extension are not opened for this.
pub(crate) fn is_archive(path: &Path) -> bool {
    let (extension, _) = extension_and_packing(path);
    // What is read from a pipe is gone.
    if matches!(extension.as_str(), "txt" | "csv" | "tsv" | "rle" | "hexf") || !path.is_file() {
        return false;
    }
    let mut head = [0; 512];
    let length = File::open(path).and_then(|mut file| fill(&mut file, &mut head)).unwrap_or(0);
    match Kind::of(&head[..length]) {
        Some(kind) => kind != Kind::Workbook,
        None if str::from_utf8(&head[..length.min(4)]).is_ok_and(|start| !start.contains(char::is_control)) => false,
        None => file::with_input(path, &Budget::new(None), |input| Ok(Kind::of(input.head())))
            .is_ok_and(|kind| kind == Some(Kind::Tar)),
    }
}

pub(crate) struct Member<'a> {
    /// `archive/member`.
    pub name: PathBuf,
    /// Unpacked.
    pub bytes: u64,
    /// The share of the archive that ends with it.
    pub share: f64,
    pub content: Content<'a>,
}

pub(crate) enum Content<'a> {
    Stored(Stored),
    /// It can be read only now, and only once.
    Passing(&'a mut dyn Read),
}

/// A member that any thread can read, at any time.
pub(crate) enum Stored {
    InTar(Arc<FileReader>, Range<u64>),
    InZip(zip::Entry),
    InMemory(Vec<u8>),
    Refused(ErrorKind, String),
}

impl Stored {
    pub fn refused(error: &Error) -> Stored {
        Stored::Refused(error.kind(), error.message().to_owned())
    }

    pub fn load(&self, bytes: u64, rule: Option<Rule>, engine: &Engine) -> Result<Loaded> {
        let reader: Box<dyn Read + Send> = match self {
            Stored::InTar(file, range) => Box::new(tar::Exactly(RangeReader::new(file, range.clone()), bytes)),
            Stored::InZip(entry) => entry.open()?,
            Stored::InMemory(bytes) => Box::new(bytes.as_slice()),
            Stored::Refused(kind, cause) => return Err(Error::new(*kind, cause.clone())),
        };
        load::collect(engine, |sink| load::read(Input::of_length(reader, bytes, &engine.budget)?, rule, sink, engine))
    }
}

/// The readers share their input among threads, which a tar's entry does not allow. So they get a pipe.
pub(crate) fn load_passing(member: &mut dyn Read, rule: Option<Rule>, engine: &Engine) -> Result<Loaded> {
    let (from_pipe, mut to_pipe) = io::pipe()?;
    std::thread::scope(|scope| {
        let load = || load::collect(engine, |sink| load::read_stream(from_pipe, rule, sink, engine));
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
type Visitor<'a> = &'a mut dyn FnMut(Member<'_>) -> ControlFlow<()>;

/// Visits the files in the archive at `path`, in its own order, but for hidden ones. Damage that is
/// no member's comes last, as a member with the archive's name.
pub(crate) fn for_each_member(path: &Path, budget: &Budget, visit: Visitor<'_>) -> ControlFlow<()> {
    let mut visit_visible = |member: Member<'_>| {
        let name = member.name.as_os_str().as_encoded_bytes();
        let is_dropped = |step: &&[u8]| matches!(*step, b"" | b".");
        let is_hidden = |step: &[u8]| step == b"__MACOSX" || step.starts_with(b".") && !matches!(step, b"." | b"..");
        if name.split(|byte| b"/\\".contains(byte)).any(is_hidden) {
            return ControlFlow::Continue(());
        }
        let steps = name.split(|&byte| byte == b'/').filter(|step| !is_dropped(step));
        let name =
            steps.fold(path.as_os_str().as_encoded_bytes().to_vec(), |name, step| [&name, &b"/"[..], step].concat());
        visit(Member { name: path_from(&name), ..member })
    };
    let visited = file::with_input(path, budget, |input| {
        let kind = Kind::of(input.head());
        let is_plain = input.is_plain();
        // It may hold a zstd window.
        drop(input);
        match kind {
            Some(Kind::Zip) => zip::for_each_member(File::open(path)?, &mut visit_visible),
            _ if is_plain => tar::for_each_stored(File::open(path)?, &mut visit_visible),
            _ => tar::for_each_passing(File::open(path)?, budget, &mut visit_visible),
        }
    });
    visited.unwrap_or_else(|error| {
        visit(Member { name: path.to_owned(), bytes: 0, share: 1.0, content: Content::Stored(Stored::refused(&error)) })
    })
}

fn damaged(what: &str, cause: impl std::fmt::Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("{what} is truncated or damaged: {cause}"))
}

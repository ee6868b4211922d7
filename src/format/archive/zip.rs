//! Zip archives. The directory at their end streams, and any member can be read at any time.
//!
//! A name that is not UTF-8 is read as code page 437.

use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rawzip::{CompressionMethod, FileReader, RECOMMENDED_BUFFER_SIZE, ZipArchive, ZipArchiveEntryWayfinder};

use super::{Content, Member, Stored, Visitor, damaged};
use crate::error::{Error, ErrorKind, Result};

pub(crate) struct ZipMember {
    archive: Arc<ZipArchive<FileReader>>,
    place: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
}

impl ZipMember {
    pub(super) fn open(&self) -> io::Result<Box<dyn Read + Send + '_>> {
        let entry = self.archive.get_entry(self.place).map_err(|error| damaged("this member", error))?;
        let decompressed: Box<dyn Read + Send> = match self.method {
            CompressionMethod::DEFLATE => Box::new(flate2::read::DeflateDecoder::new(entry.reader())),
            CompressionMethod::DEFLATE64 => Box::new(deflate64::Deflate64Decoder::new(entry.reader())),
            CompressionMethod::ZSTD => Box::new(zstd::Decoder::new(entry.reader())?),
            _ => Box::new(entry.reader()),
        };
        Ok(Box::new(Named(entry.verifying_reader(decompressed))))
    }
}

/// A member's reader, whose errors say that the member is damaged.
struct Named<R>(R);

impl<R: Read> Read for Named<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0
            .read(buffer)
            .map_err(|error| if error.raw_os_error().is_some() { error } else { damaged("this member", error) })
    }
}

/// Whether the file ends as a zip does. A zip may follow anything, such as a program that extracts it.
pub(super) fn ends_with_directory(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| ZipArchive::from_file(file, &mut vec![0; RECOMMENDED_BUFFER_SIZE]).is_ok())
}

/// The format's own encoding is code page 437. Many programs write UTF-8 without saying so.
fn name_of(bytes: &[u8]) -> PathBuf {
    str::from_utf8(bytes).map_or_else(|_| yore::code_pages::CP437.decode(bytes).into_owned().into(), PathBuf::from)
}

pub(super) fn for_each_member(file: File, visit: Visitor<'_>) -> Result<ControlFlow<()>> {
    let damaged = |error: &dyn std::fmt::Display| damaged("the zip archive's directory", error);
    let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
    let archive = Arc::new(ZipArchive::from_file(file, &mut buffer).map_err(|error| damaged(&error))?);
    let mut records = archive.entries(&mut buffer);
    let mut seen = 0;
    let expected = archive.entries_hint();
    while let Some(record) = records.next_entry().map_err(|error| damaged(&error))? {
        seen += 1;
        if record.is_dir() || record.file_path().as_ref().ends_with(b"\\") || record.mode().is_symlink() {
            continue;
        }
        let refuse = |cause: String| Stored::Refused(Error::new(ErrorKind::Input, cause));
        let stored = match record.compression_method() {
            _ if record.flags().is_encrypted() => {
                refuse("this member is encrypted; unpack it with its password first".to_owned())
            }
            method @ (CompressionMethod::STORE
            | CompressionMethod::DEFLATE
            | CompressionMethod::DEFLATE64
            | CompressionMethod::ZSTD) => {
                Stored::InZip(ZipMember { archive: archive.clone(), place: record.wayfinder(), method })
            }
            method => refuse(format!(
                "this member is compressed by method {method}, and only deflate, deflate64 and zstd are supported"
            )),
        };
        let name = name_of(record.file_path().as_ref());
        let share = seen as f64 / expected.max(seen) as f64;
        if visit(Member { name, bytes: record.uncompressed_size_hint(), share, content: Content::Stored(stored) })
            .is_break()
        {
            return Ok(ControlFlow::Break(()));
        }
    }
    if seen < expected {
        return Err(damaged(&format!("it has {seen} of its {expected} entries")).into());
    }
    Ok(ControlFlow::Continue(()))
}

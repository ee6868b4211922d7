//! A file that must not end before the length that it had when it was opened.

use std::fs::File;
use std::io::{self, Read};

use crate::engine::Engine;
use crate::error::{Error, Result};

#[derive(Clone, Copy)]
pub(super) struct Whole<'a> {
    pub file: &'a File,
    pub left: u64,
    pub has_ended: bool,
}

impl Whole<'_> {
    /// Fills `buffer` from `offset` on, on all threads. Only Unix can.
    pub fn read_at(self, offset: u64, buffer: &mut [u8], engine: &Engine) -> Result<()> {
        let (threads, chunk_bytes) = (engine.threads_for(buffer.len() as u64 / 8), engine.tuning.chunk_bytes);
        let chunks = buffer.chunks_mut(chunk_bytes).zip((offset..).step_by(chunk_bytes)).collect();
        let read = engine.pool.map(threads, chunks, |(chunk, offset)| {
            engine.cancel.check()?;
            read_exact_at(self.file, chunk, offset)
                .map_err(|error| if error.kind() == io::ErrorKind::UnexpectedEof { shrank() } else { error.into() })
        });
        read.into_iter().collect()
    }
}

#[cfg(unix)]
fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(not(unix))]
fn read_exact_at(_: &File, _: &mut [u8], _: u64) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

impl Read for Whole<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.has_ended {
            return Ok(0);
        }
        let length = self.file.read(buffer)?;
        // A short read that reaches the known length has met the end, which saves asking again.
        self.has_ended = length as u64 == self.left && (1..buffer.len()).contains(&length);
        if length == 0 && self.left > 0 && !buffer.is_empty() {
            return Err(shrank().into_io());
        }
        self.left = self.left.saturating_sub(length as u64);
        Ok(length)
    }
}

fn shrank() -> Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "the file shrank while it was read").into()
}

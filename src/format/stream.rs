//! A stream of bytes whose start can be looked at.

use std::io::{self, BufRead, Read};

use crate::error::Result;

/// Enough for a puzzle-sized list to arrive whole with the first look.
pub(super) const LOOK_BYTES: usize = 32 << 10;

pub(super) struct ByteStream<'a> {
    head: Vec<u8>,
    /// How much of `head` has been read.
    used: usize,
    /// `None` once the stream has ended.
    tail: Option<Box<dyn Read + Send + 'a>>,
    pub(super) is_plain: bool,
    /// The length that [`ByteStream::of_length`] was given.
    pub(super) length: u64,
}

impl<'a> ByteStream<'a> {
    pub fn raw(reader: impl Read + Send + 'a, first_look: usize) -> Result<ByteStream<'a>> {
        let mut input =
            ByteStream { head: Vec::new(), used: 0, tail: Some(Box::new(reader)), is_plain: false, length: 0 };
        input.look_further(first_look)?;
        Ok(input)
    }

    /// The head, with at least `bytes` unless the stream ends before that.
    pub fn peek(&mut self, bytes: usize) -> io::Result<&[u8]> {
        if self.head().len() < bytes {
            self.head.drain(..std::mem::take(&mut self.used));
            self.look_further(bytes.max(LOOK_BYTES))?;
        }
        Ok(self.head())
    }

    /// Whether the stream is neither compressed nor in another encoding.
    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    pub fn is_piped(&self) -> bool {
        self.length == u64::MAX
    }

    /// The stream's length before decompression.
    pub fn length(&self) -> u64 {
        self.length
    }

    /// The next bytes, without using them up.
    pub fn head(&self) -> &[u8] {
        &self.head[self.used..]
    }

    /// Whether [`ByteStream::head`] is all that is left.
    pub fn is_whole(&self) -> bool {
        self.tail.is_none()
    }

    /// Adds up to `bytes` to the head.
    pub fn look_further(&mut self, bytes: usize) -> io::Result<()> {
        let Some(tail) = &mut self.tail else { return Ok(()) };
        let start = self.head.len();
        self.head.try_reserve_exact(bytes)?;
        self.head.resize(start + bytes, 0);
        let filled = fill(tail, &mut self.head[start..])?;
        self.head.truncate(start + filled);
        if filled < bytes {
            self.tail = None;
        }
        Ok(())
    }
}

impl Read for ByteStream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match &mut self.tail {
            Some(tail) if self.used == self.head.len() => tail.read(buffer),
            _ => {
                let length = self.head().read(buffer)?;
                self.used += length;
                Ok(length)
            }
        }
    }
}

impl BufRead for ByteStream<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.peek(1)
    }

    fn consume(&mut self, bytes: usize) {
        self.used += bytes;
    }
}

/// Reads until `buffer` is full or the stream ends.
pub(super) fn fill(reader: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match reader.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(length) => filled += length,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

//! A stream of bytes with its compression and text encoding undone, whose start can be looked at.

use std::io::{self, BufRead, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::unpack::{Gunzip, Unzstd};
use crate::error::Result;
use crate::runtime::Budget;

/// Enough for a puzzle-sized list to arrive whole with the first look.
const LOOK_BYTES: usize = 32 << 10;

/// More layers than this are a file that unpacks to itself, or an accident.
const MOST_LAYERS: usize = 4;

pub(super) struct Input<'a> {
    head: Vec<u8>,
    /// How much of `head` has been read.
    used: usize,
    /// `None` once the stream has ended.
    tail: Option<Box<dyn Read + Send + 'a>>,
    is_plain: bool,
    /// As [`Input::of_length`] was told.
    length: u64,
}

impl<'a> Input<'a> {
    /// For a stream of unknown length, such as a pipe.
    pub fn new(reader: impl Read + Send + 'a, budget: &Budget) -> Result<Input<'a>> {
        Input::of_length(reader, u64::MAX, budget)
    }

    /// For a stream that is said to have `length` bytes.
    pub fn of_length(reader: impl Read + Send + 'a, length: u64, budget: &Budget) -> Result<Input<'a>> {
        // One more byte shows where the stream ends.
        let first_look = (length.min(LOOK_BYTES as u64) as usize + 1).max(256);
        let mut input = Input { is_plain: true, ..Input::raw(reader, first_look)? };
        for _ in 0..MOST_LAYERS {
            input = match input.head() {
                [0x1f, 0x8b, ..] => Input::raw(Gunzip::new(input), LOOK_BYTES)?,
                // The second is a skippable frame, with which pzstd starts.
                [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                    Input::raw(Unzstd::new(input, budget)?, LOOK_BYTES)?
                }
                _ => break,
            };
        }
        match Encoding::for_bom(input.head()) {
            Some((encoding, length)) if encoding == encoding_rs::UTF_8 => input.used = length,
            Some(_) => input = Input::raw(DecodeReaderBytesBuilder::new().strip_bom(true).build(input), LOOK_BYTES)?,
            None => {}
        }
        Ok(Input { length, ..input })
    }

    fn raw(reader: impl Read + Send + 'a, first_look: usize) -> Result<Input<'a>> {
        let mut input = Input { head: Vec::new(), used: 0, tail: Some(Box::new(reader)), is_plain: false, length: 0 };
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

    /// Whether the stream is neither packed nor in another encoding.
    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    pub fn is_piped(&self) -> bool {
        self.length == u64::MAX
    }

    /// Before it is unpacked.
    pub fn length(&self) -> u64 {
        self.length
    }

    /// The next bytes, without using them up.
    pub fn head(&self) -> &[u8] {
        &self.head[self.used..]
    }

    /// Whether [`Input::head`] is all that is left.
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

impl Read for Input<'_> {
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

impl BufRead for Input<'_> {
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

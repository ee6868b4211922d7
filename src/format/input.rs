//! A stream of bytes with its compression and text encoding undone, whose start can be looked at.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::unpack::{self, Gunzip, Unzstd};
use super::whole::Whole;
use crate::engine::Engine;
use crate::error::Result;
use crate::runtime::{Budget, zeroed};

/// Enough for a puzzle-sized list to arrive whole with the first look.
const LOOK_BYTES: usize = 32 << 10;

/// More layers than this are a file that unpacks to itself, or an accident.
const MOST_LAYERS: usize = 4;

pub(super) struct Input<'a> {
    head: Vec<u8>,
    /// How much of `head` has been read.
    used: usize,
    /// `None` once the stream has ended.
    rest: Option<Box<dyn Read + Send + 'a>>,
    window_bytes: u64,
    /// Where the stream is a file's own bytes.
    file: Option<Whole<'a>>,
}

impl<'a> Input<'a> {
    /// `file` is what `reader` reads from its start, if that is a file of known length.
    pub fn new(reader: impl Read + Send + 'a, file: Option<Whole<'a>>, budget: &Budget) -> Result<Input<'a>> {
        Input::unpacked(reader, file.map_or(u64::MAX, |file| file.left), file, budget)
    }

    /// For a stream that is said to have `length` bytes.
    pub fn of_length(reader: impl Read + Send + 'a, length: u64, budget: &Budget) -> Result<Input<'a>> {
        Input::unpacked(reader, length, None, budget)
    }

    fn unpacked(
        reader: impl Read + Send + 'a,
        length: u64,
        file: Option<Whole<'a>>,
        budget: &Budget,
    ) -> Result<Input<'a>> {
        // One more byte shows where the stream ends.
        let first_look = (length.min(LOOK_BYTES as u64) as usize + 1).max(256);
        let (mut input, mut window_bytes) = (Input { file, ..Input::raw(reader, first_look)? }, 0);
        for _ in 0..MOST_LAYERS {
            input = match input.head() {
                [0x1f, 0x8b, ..] => Input::raw(Gunzip::new(input), LOOK_BYTES)?,
                // The second is a skippable frame, with which pzstd starts.
                [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                    let budget = budget.less(window_bytes);
                    window_bytes += unpack::counted_window(input.head());
                    Input::raw(Unzstd::new(input, budget)?, LOOK_BYTES)?
                }
                _ => break,
            };
        }
        match Encoding::for_bom(input.head()) {
            Some((encoding, length)) if encoding == encoding_rs::UTF_8 => (input.used, input.file) = (length, None),
            Some(_) => input = Input::raw(DecodeReaderBytesBuilder::new().strip_bom(true).build(input), LOOK_BYTES)?,
            None => {}
        }
        Ok(Input { window_bytes, ..input })
    }

    fn raw(reader: impl Read + Send + 'a, first_look: usize) -> Result<Input<'a>> {
        let mut input = Input { head: Vec::new(), used: 0, rest: Some(Box::new(reader)), window_bytes: 0, file: None };
        input.look_further(first_look)?;
        Ok(input)
    }

    /// `engine`, less the memory that unpacking takes.
    pub fn leaves<'e>(&self, engine: &'e Engine) -> Cow<'e, Engine> {
        match self.window_bytes {
            0 => Cow::Borrowed(engine),
            bytes => Cow::Owned(Engine { budget: engine.budget.less(bytes), ..engine.clone() }),
        }
    }

    /// The head, with at least `bytes` unless the stream ends before that.
    pub fn peek(&mut self, bytes: usize) -> io::Result<&[u8]> {
        if self.head().len() < bytes {
            self.head.drain(..std::mem::take(&mut self.used));
            self.look_further(bytes.max(LOOK_BYTES))?;
        }
        Ok(self.head())
    }

    /// All that is left after the `offset` bytes that have been read, as words, and its length in
    /// bytes. The last word is filled up with zeros.
    pub fn read_rest(mut self, offset: u64, budget: &Budget, engine: &Engine) -> Result<(Vec<u64>, usize)> {
        if let Some(file) = self.file.filter(|_| cfg!(unix) && !self.is_whole()) {
            let length = file.left.saturating_sub(offset);
            budget.check(length)?;
            let mut words = zeroed(length.div_ceil(8))?;
            file.read_at(offset, &mut bytemuck::cast_slice_mut(&mut words)[..length as usize], engine)?;
            return Ok((words, length as usize));
        }
        let mut words = Vec::new();
        loop {
            engine.cancel.check()?;
            let (start, more) =
                (words.len(), self.head().len().max(if self.is_whole() { 0 } else { LOOK_BYTES }) / 8 + 1);
            budget.grow(&mut words, more as u64, 0)?;
            words.resize(start + more, 0);
            let filled = fill(&mut self, bytemuck::cast_slice_mut(&mut words[start..]))?;
            if filled < 8 * more {
                return Ok((words, 8 * start + filled));
            }
        }
    }

    /// Whether the stream is a file's own bytes.
    pub fn is_plain_file(&self) -> bool {
        self.file.is_some()
    }

    /// The next bytes, without using them up.
    pub fn head(&self) -> &[u8] {
        &self.head[self.used..]
    }

    /// Whether [`Input::head`] is all that is left.
    pub fn is_whole(&self) -> bool {
        self.rest.is_none()
    }

    /// Adds up to `bytes` to the head.
    pub fn look_further(&mut self, bytes: usize) -> io::Result<()> {
        let Some(rest) = &mut self.rest else { return Ok(()) };
        let start = self.head.len();
        self.head.try_reserve_exact(bytes)?;
        self.head.resize(start + bytes, 0);
        let filled = fill(rest, &mut self.head[start..])?;
        self.head.truncate(start + filled);
        if filled < bytes {
            self.rest = None;
        }
        Ok(())
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match &mut self.rest {
            Some(rest) if self.used == self.head.len() => rest.read(buffer),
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

//! A stream of bytes with its compression and text encoding undone, whose start can be looked at.

use std::io::{self, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::Result;

/// Enough for a puzzle-sized list to arrive whole with the first look.
const FIRST_LOOK_BYTES: usize = 32 << 10;

/// More layers than this are a file that unpacks to itself, or an accident.
const MOST_LAYERS: usize = 4;

pub(super) struct Input<'a> {
    head: Vec<u8>,
    /// How much of `head` has been read.
    used: usize,
    /// `None` once the stream has ended.
    rest: Option<Box<dyn Read + Send + 'a>>,
}

impl<'a> Input<'a> {
    pub fn new(reader: impl Read + Send + 'a) -> Result<Input<'a>> {
        let mut input = Input::raw(reader)?;
        for _ in 0..MOST_LAYERS {
            input = match input.head() {
                [0x1f, 0x8b, ..] => Input::raw(Unpacked("gzip", flate2::read::MultiGzDecoder::new(input)))?,
                // The second is a skippable frame, with which pzstd starts.
                [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                    Input::raw(Unpacked("zstd", zstd::Decoder::new(input)?))?
                }
                _ => break,
            };
        }
        match Encoding::for_bom(input.head()) {
            Some((encoding, length)) if encoding == encoding_rs::UTF_8 => input.used = length,
            Some(_) => input = Input::raw(DecodeReaderBytesBuilder::new().strip_bom(true).build(input))?,
            None => {}
        }
        Ok(input)
    }

    fn raw(reader: impl Read + Send + 'a) -> Result<Input<'a>> {
        let mut input = Input { head: Vec::new(), used: 0, rest: Some(Box::new(reader)) };
        input.look_further(FIRST_LOOK_BYTES)?;
        Ok(input)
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
    pub fn look_further(&mut self, bytes: usize) -> Result<()> {
        let Some(rest) = &mut self.rest else { return Ok(()) };
        let start = self.head.len();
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

/// A decompressor whose errors name its format.
struct Unpacked<R>(&'static str, R);

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer).map_err(|error| match error.raw_os_error() {
            Some(_) => error,
            None => io::Error::new(error.kind(), format!("the {} stream is truncated or damaged: {error}", self.0)),
        })
    }
}

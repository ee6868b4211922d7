//! Undoes a stream's gzip, zstd and text encoding.

use std::io::{self, BufRead, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::GzDecoder;
use zstd::stream::raw::{DParameter, Decoder, Operation};
use zstd::zstd_safe::{FrameHeaderStatus, get_frame_header};

use super::stream::{ByteStream, LOOK_BYTES};
use crate::error::Result;
use crate::support::memory::{Budget, Reservation, size};

/// A window that every level below `--ultra` and `--long` keeps to. It counts as the program's own memory.
const ORDINARY_WINDOW_BYTES: u64 = 8 << 20;

/// The longest window that the zstd library takes, as a power of two.
const MAX_WINDOW_LOG: u32 = if cfg!(target_pointer_width = "64") { 31 } else { 30 };

const MAX_FRAME_HEADER_BYTES: usize = 18;

/// More layers than this are a file that decompresses to itself, or an accident.
const MAX_LAYERS: usize = 4;

impl<'a> ByteStream<'a> {
    /// Opens a stream of unknown length, such as a pipe, and undoes its compression and text encoding.
    pub fn new(reader: impl Read + Send + 'a, budget: &Budget) -> Result<ByteStream<'a>> {
        ByteStream::of_length(reader, u64::MAX, budget)
    }

    /// Like [`ByteStream::new`], for a stream that is said to have `length` bytes.
    pub fn of_length(reader: impl Read + Send + 'a, length: u64, budget: &Budget) -> Result<ByteStream<'a>> {
        // One more byte shows where the stream ends.
        let first_look = (length.min(LOOK_BYTES as u64) as usize + 1).max(256);
        let mut input = ByteStream::raw(reader, first_look)?;
        input.is_plain = true;
        for _ in 0..MAX_LAYERS {
            input = match input.head() {
                [0x1f, 0x8b, ..] => ByteStream::raw(Gunzip::new(input), LOOK_BYTES)?,
                // The second is a skippable frame, with which pzstd starts.
                [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                    ByteStream::raw(Unzstd::new(input, budget)?, LOOK_BYTES)?
                }
                _ => break,
            };
        }
        match Encoding::for_bom(input.head()) {
            Some((encoding, length)) if encoding == encoding_rs::UTF_8 => input.consume(length),
            Some(_) => {
                input = ByteStream::raw(DecodeReaderBytesBuilder::new().strip_bom(true).build(input), LOOK_BYTES)?
            }
            None => {}
        }
        input.length = length;
        Ok(input)
    }
}

/// Decompresses one gzip member after another. The decoder is `None` after the last.
struct Gunzip<'a>(Option<GzDecoder<ByteStream<'a>>>);

impl<'a> Gunzip<'a> {
    fn new(input: ByteStream<'a>) -> Gunzip<'a> {
        Gunzip(Some(GzDecoder::new(input)))
    }
}

impl Read for Gunzip<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let length = member.read(buffer).map_err(|error| damaged("gzip", error))?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            // Tapes and block devices pad a file with zeros.
            let input = member.get_mut();
            while let zeros @ 1.. = input.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
                input.consume(zeros);
            }
            let more = !input.head().is_empty();
            self.0 = self.0.take().filter(|_| more).map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}

struct Unzstd<'a> {
    input: ByteStream<'a>,
    decoder: Decoder<'static>,
    between_frames: bool,
    /// The memory for the longest window so far, since the decoder keeps that.
    window: Reservation,
}

impl<'a> Unzstd<'a> {
    fn new(input: ByteStream<'a>, budget: &Budget) -> io::Result<Unzstd<'a>> {
        let mut decoder = Decoder::new()?;
        decoder.set_parameter(DParameter::WindowLogMax(MAX_WINDOW_LOG))?;
        Ok(Unzstd { input, decoder, between_frames: true, window: Reservation::empty(budget) })
    }
}

impl Read for Unzstd<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() {
            if self.between_frames {
                let header = self.input.peek(MAX_FRAME_HEADER_BYTES)?;
                if header.is_empty() {
                    break;
                }
                let window = counted_window(header);
                if window > self.window.bytes() {
                    let purpose = format!("decompressing a zstd stream with a window of {}", size(window));
                    self.window.grow_for(&purpose, window - self.window.bytes()).map_err(crate::Error::into_io)?;
                }
            }
            let compressed = self.input.fill_buf()?;
            let status = self.decoder.run_on_buffers(compressed, buffer).map_err(|error| damaged("zstd", error))?;
            let has_ended = compressed.is_empty();
            self.input.consume(status.bytes_read);
            self.between_frames = status.remaining == 0;
            if status.bytes_written > 0 {
                return Ok(status.bytes_written);
            }
            if has_ended && !self.between_frames {
                return Err(damaged("zstd", io::ErrorKind::UnexpectedEof.into()));
            }
        }
        Ok(0)
    }
}

/// The memory for the frame that starts with `header`, as far as it counts against the limit.
fn counted_window(header: &[u8]) -> u64 {
    let Ok(FrameHeaderStatus::Complete(frame)) = get_frame_header(header) else { return 0 };
    Some(frame.windowSize.min(frame.frameContentSize)).filter(|&bytes| bytes > ORDINARY_WINDOW_BYTES).unwrap_or(0)
}

/// Names the format in the decompressor's own errors, but not in those of the stream below it.
fn damaged(format: &str, error: io::Error) -> io::Error {
    if error.raw_os_error().is_some() || crate::Error::is_in(&error) {
        return error;
    }
    io::Error::new(error.kind(), format!("the {format} stream is truncated or damaged: {error}"))
}

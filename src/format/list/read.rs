//! Reads a tile list as a stream, on all threads.
//!
//! Threads take turns to read a chunk of whole lines, and parse it while the next one reads.
//! Flips commute, so the order of chunks matters only for line numbers and the first error.

use std::sync::Mutex;

use super::grammar::{Grammar, LineKinds};
use crate::error::Result;
use crate::format::flips::near_words;
use crate::format::stream::{ByteStream, fill};
use crate::stencil::engine::Engine;
use crate::stencil::floor::Sink;
use crate::stencil::kernel::{Flips, SimdKernel};
use crate::support::memory::filled;
use crate::support::threads::{InOrder, lock};
use crate::text::end_of_whole_characters;

/// After the fast scan gives up, the plain parser does at least this much: the 64 bytes at fault,
/// and what the scan left of the line before them.
const PLAIN_BYTES: usize = 72;

/// Chunks that the calling thread parses alone, so that a short list starts no threads.
const UNSHARED_CHUNKS: usize = 4;

/// More threads than this only wait for their turn to read.
const MAX_THREADS: u64 = 16;

/// The chunks that may be parsed while an earlier one is not. Only their numbers of lines wait.
const LOOKAHEAD: usize = 1024;

pub(in crate::format) fn read(input: ByteStream<'_>, sink: &mut dyn Sink, engine: &Engine) -> Result<()> {
    if input.is_whole() && input.head().len() <= engine.tuning.chunk_bytes {
        let mut grammar = Grammar::new(false);
        let mut flips = Flips::new();
        parse(&mut grammar, input.head(), &mut flips, engine.simd)?;
        grammar.finish(input.head(), &mut flips)?;
        grammar.seen.check()?;
        if flips.far.is_empty() {
            // They are in order, which spares a puzzle-sized list the sorting.
            return near_words(&flips).try_for_each(|word| sink.add(word));
        }
        flip_far(sink, &mut flips)?;
        return flip_near(sink, &flips);
    }
    let mut lines = 0;
    let mut seen = LineKinds::default();
    let source = Chunks { input, tail: Vec::new(), after_cr: false, has_ended: false, engine };
    let chunks = InOrder::new(source, |parsed: Result<Grammar>| {
        let grammar = parsed.map_err(|error| error.after_lines(lines))?;
        lines += grammar.lines;
        seen.add(grammar.seen);
        Ok(())
    });
    let sink = Mutex::new(sink);
    let parse_chunk = |(mut grammar, length): (Grammar, usize), Scratch { buffer, flips }: &mut Scratch| {
        parse(&mut grammar, &buffer[..length], flips, engine.simd)?;
        grammar.finish(&buffer[..length], flips)?;
        if !flips.far.is_empty() {
            flip_far(*lock(&sink), flips)?;
        }
        Ok(grammar)
    };
    let parse_chunks = |most: usize| {
        let mut scratch = Scratch { buffer: filled(0, engine.tuning.chunk_bytes as u64)?, flips: Flips::new() };
        let work = |chunk: Result<_>, scratch: &mut Scratch| chunk.and_then(|chunk| parse_chunk(chunk, scratch));
        (0..most).take_while(|_| chunks.work(LOOKAHEAD, &mut scratch, Chunks::next, work)).for_each(drop);
        flip_near(*lock(&sink), &scratch.flips)
    };
    // An error in allocating a thread's buffer or in adding its near flips belongs to no one chunk, and is kept here.
    let memory_error = Mutex::new(parse_chunks(UNSHARED_CHUNKS).err());
    if !chunks.has_ended() {
        engine.pool.on_threads(engine.pool.threads_for(MAX_THREADS), || {
            if let Err(error) = parse_chunks(usize::MAX) {
                *lock(&memory_error) = Some(error);
            }
        });
    }
    chunks.outcome()?;
    lock(&memory_error).take().map_or_else(|| seen.check(), Err)
}

/// The fast scan wherever it applies, and the grammar for the rest.
fn parse(grammar: &mut Grammar, text: &[u8], flips: &mut Flips, simd: &SimdKernel) -> Result<()> {
    let mut at = 0;
    let mut scan_from = 0;
    while at < text.len() {
        if at >= scan_from
            && let Some(start) = grammar.hand_over(text[at])
        {
            at += grammar.take_back(&text[at..], simd.scan(&text[at..], start, flips));
            scan_from = at + PLAIN_BYTES;
        } else {
            at += grammar.read(text, at, flips)?;
        }
    }
    Ok(())
}

fn flip_far(sink: &mut dyn Sink, flips: &mut Flips) -> Result<()> {
    flips.far.drain(..).try_for_each(|tile| sink.flip_tile(tile))
}

fn flip_near(sink: &mut dyn Sink, flips: &Flips) -> Result<()> {
    near_words(flips).try_for_each(|word| sink.flip(word))
}

/// The buffers of one thread.
struct Scratch {
    buffer: Vec<u8>,
    flips: Flips,
}

struct Chunks<'a, 'b> {
    input: ByteStream<'a>,
    /// The unfinished line at the end of the last chunk.
    tail: Vec<u8>,
    after_cr: bool,
    has_ended: bool,
    engine: &'b Engine,
}

impl Chunks<'_, '_> {
    /// Puts whole lines into the buffer. Returns the grammar for them, and their length.
    fn next(&mut self, scratch: &mut Scratch) -> Option<Result<(Grammar, usize)>> {
        (!self.has_ended).then(|| self.read_lines(scratch).inspect_err(|_| self.has_ended = true))
    }

    fn read_lines(&mut self, Scratch { buffer, flips }: &mut Scratch) -> Result<(Grammar, usize)> {
        let mut grammar = Grammar::new(self.after_cr);
        loop {
            self.engine.cancel.check()?;
            let filled = self.refill(buffer)?;
            if filled < buffer.len() {
                self.has_ended = true;
                return Ok((grammar, filled));
            }
            if let Some(end) = memchr::memrchr2(b'\n', b'\r', buffer) {
                self.tail.extend_from_slice(&buffer[end + 1..]);
                self.after_cr = buffer[end] == b'\r';
                return Ok((grammar, end + 1));
            }
            // A line longer than a chunk: this thread keeps the source until the line ends.
            let (whole, cut) = buffer.split_at(end_of_whole_characters(buffer));
            self.tail.extend_from_slice(cut);
            parse(&mut grammar, whole, flips, self.engine.simd)?;
        }
    }

    fn refill(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let (tail, free) = buffer.split_at_mut(self.tail.len());
        tail.copy_from_slice(&self.tail);
        self.tail.clear();
        Ok(tail.len() + fill(&mut self.input, free)?)
    }
}

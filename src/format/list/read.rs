//! Reads a tile list as a stream, on all threads.
//!
//! Threads take turns to read a chunk of whole lines, and parse it while the next one reads.
//! Flips commute, so the order of chunks matters only for line numbers and the first error.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use super::grammar::Grammar;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::floor::Sink;
use crate::format::flips::near_words;
use crate::format::input::{Input, fill};
use crate::kernel::{Backend, Flips};
use crate::runtime::{filled, lock};

/// After the fast scan gives up, the plain parser does at least this much: the 64 bytes at fault,
/// and what the scan left of the line before them.
const PLAIN_BYTES: usize = 72;

/// Chunks that the calling thread parses alone, so that a short list starts no threads.
const UNSHARED_CHUNKS: usize = 4;

/// More threads than this only wait for their turn to read.
const MOST_THREADS: u64 = 16;

pub(in crate::format) fn read(input: Input<'_>, sink: &mut dyn Sink, engine: &Engine) -> Result<()> {
    if input.is_whole() && input.head().len() <= engine.tuning.chunk_bytes {
        let mut grammar = Grammar::new(false);
        let mut flips = Flips::new();
        parse(&mut grammar, input.head(), &mut flips, engine.backend)?;
        grammar.finish(input.head(), &mut flips)?;
        if flips.far.is_empty() {
            // They are in order, which spares a puzzle-sized list the sorting.
            return near_words(&flips).try_for_each(|word| sink.add(word));
        }
        flip_far(sink, &mut flips)?;
        return flip_near(sink, &flips);
    }
    let shared = Shared {
        source: Mutex::new(Chunks { input, tail: Vec::new(), after_cr: false, chunks: 0, ended: false }),
        outcomes: Mutex::default(),
        sink: Mutex::new(sink),
        engine,
    };
    shared.work(UNSHARED_CHUNKS);
    if !lock(&shared.source).ended {
        engine.pool.on_threads(engine.pool.threads_for(MOST_THREADS), || shared.work(usize::MAX));
    }
    let Outcomes { first_error, memory_error, .. } = std::mem::take(&mut *lock(&shared.outcomes));
    first_error.or(memory_error).map_or(Ok(()), Err)
}

/// The fast scan wherever it applies, and the grammar for the rest.
fn parse(grammar: &mut Grammar, text: &[u8], flips: &mut Flips, backend: &Backend) -> Result<()> {
    let mut at = 0;
    let mut scan_from = 0;
    while at < text.len() {
        if at >= scan_from
            && let Some(start) = grammar.hand_over(text[at])
        {
            at += grammar.take_back(&text[at..], backend.scan(&text[at..], start, flips));
            scan_from = at + PLAIN_BYTES;
        } else {
            grammar.read(text, at, flips)?;
            at += 1;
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

struct Chunks<'a> {
    input: Input<'a>,
    /// The unfinished line at the end of the last chunk.
    tail: Vec<u8>,
    after_cr: bool,
    chunks: u64,
    ended: bool,
}

/// Each chunk's number of lines or its error, put back in the order of the file.
#[derive(Default)]
struct Outcomes {
    early: BTreeMap<u64, Result<u64>>,
    next_chunk: u64,
    lines: u64,
    first_error: Option<Error>,
    /// From a thread's buffer or its near flips, which belong to no one chunk.
    memory_error: Option<Error>,
}

impl Outcomes {
    fn add(&mut self, chunk: u64, outcome: Result<u64>) {
        self.early.insert(chunk, outcome);
        while self.first_error.is_none()
            && let Some(outcome) = self.early.remove(&self.next_chunk)
        {
            self.next_chunk += 1;
            match outcome {
                Ok(lines) => self.lines += lines,
                Err(error) => self.first_error = Some(error.after_lines(self.lines)),
            }
        }
    }
}

struct Shared<'a, 'b> {
    source: Mutex<Chunks<'a>>,
    outcomes: Mutex<Outcomes>,
    sink: Mutex<&'b mut dyn Sink>,
    engine: &'b Engine,
}

impl Shared<'_, '_> {
    fn work(&self, most_chunks: usize) {
        let mut buffer = match filled(0, self.engine.tuning.chunk_bytes as u64) {
            Ok(buffer) => buffer,
            Err(error) => return lock(&self.outcomes).memory_error = Some(error),
        };
        let mut flips = Flips::new();
        for _ in 0..most_chunks {
            let mut source = lock(&self.source);
            if source.ended {
                break;
            }
            let chunk = source.chunks;
            source.chunks += 1;
            let outcome = self.take_chunk(source, &mut buffer, &mut flips);
            if outcome.is_err() {
                lock(&self.source).ended = true;
            }
            lock(&self.outcomes).add(chunk, outcome);
        }
        if let Err(error) = flip_near(*lock(&self.sink), &flips) {
            lock(&self.outcomes).memory_error = Some(error);
        }
    }

    /// Parses the next chunk, and returns its number of lines.
    fn take_chunk(&self, mut source: MutexGuard<'_, Chunks<'_>>, buffer: &mut [u8], flips: &mut Flips) -> Result<u64> {
        let mut grammar = Grammar::new(source.after_cr);
        let text = loop {
            let filled =
                self.engine.cancel.check().and_then(|()| source.refill(buffer)).inspect_err(|_| source.ended = true)?;
            if filled < buffer.len() {
                source.ended = true;
                break &buffer[..filled];
            }
            if let Some(end) = memchr::memrchr2(b'\n', b'\r', buffer) {
                source.tail.extend_from_slice(&buffer[end + 1..]);
                source.after_cr = buffer[end] == b'\r';
                break &buffer[..=end];
            }
            // A line longer than a chunk: this thread keeps the source until the line ends.
            parse(&mut grammar, buffer, flips, self.engine.backend).inspect_err(|_| source.ended = true)?;
        };
        drop(source);
        parse(&mut grammar, text, flips, self.engine.backend)?;
        grammar.finish(text, flips)?;
        if !flips.far.is_empty() {
            flip_far(*lock(&self.sink), flips)?;
        }
        Ok(grammar.lines)
    }
}

impl Chunks<'_> {
    fn refill(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let (tail, free) = buffer.split_at_mut(self.tail.len());
        tail.copy_from_slice(&self.tail);
        self.tail.clear();
        Ok(tail.len() + fill(&mut self.input, free)?)
    }
}

//! Reads a table as a stream, on all threads.
//!
//! Threads take turns to read a chunk, and scan it while the next one reads. Where a row starts and what it means
//! depends on those before it, so the chunks then go to one [`Reader`] in their order, by whichever thread is free.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::header::Heading;
use super::quick::QuickRows;
use super::reader::{Reader, Rows};
use super::schema::Schema;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::floor::Sink;
use crate::format::LoadNote;
use crate::format::flips::FlipBuffer;
use crate::format::input::{Input, fill};
use crate::geometry::Hex;
use crate::runtime::{filled, lock};

/// Chunks that the calling thread reads alone, so that a short table starts no threads.
const UNSHARED_CHUNKS: usize = 8;

/// More threads than this only wait for the reader.
const MOST_THREADS: u64 = 6;

/// All rows make one floor.
pub(in crate::format) fn read(
    input: Input<'_>,
    heading: Heading,
    sink: &mut dyn Sink,
    engine: &Engine,
) -> Result<Vec<LoadNote>> {
    let mut floor = OneFloor { flips: FlipBuffer::new(sink), notes: Vec::new() };
    read_rows(input, heading, None, &mut floor, engine)?;
    floor.flips.finish()?;
    Ok(floor.notes)
}

struct OneFloor<'a> {
    flips: FlipBuffer<'a>,
    notes: Vec<LoadNote>,
}

impl Rows for OneFloor<'_> {
    #[inline]
    fn add(&mut self, _: &[u8], tile: Hex) -> Result<()> {
        self.flips.flip(tile)
    }

    fn refuse(&mut self, _: &[u8], error: Error) -> Result<()> {
        Err(error)
    }

    fn note_comment(&mut self, line: u64) {
        self.notes.push(LoadNote::CommentedRow(line));
    }
}

pub(super) fn read_rows(
    mut input: Input<'_>,
    heading: Heading,
    group_by: Option<&str>,
    rows: &mut impl Rows,
    engine: &Engine,
) -> Result<()> {
    let reader = Reader::new(&mut input, heading, group_by, &engine.ignored_columns, rows)?;
    // A chunk's rows can take twelve times its bytes.
    let chunk_bytes =
        (engine.tuning.chunk_bytes / 4).min(if input.is_whole() { input.head().len() + 1 } else { usize::MAX });
    let shared = Shared {
        schema: reader.schema.clone(),
        delimiter: heading.delimiter,
        chunk_bytes: chunk_bytes.max(1),
        source: Mutex::new(Source { input, chunks: 0, has_ended: false }),
        scanned: Mutex::default(),
        spare: Mutex::default(),
        turn: Mutex::new(Turn { reader, next: 0, outcome: Ok(()) }),
        engine,
    };
    shared.work(UNSHARED_CHUNKS, 1);
    if !lock(&shared.source).has_ended {
        let threads = engine.pool.threads_for(MOST_THREADS);
        engine.pool.on_threads(threads, || shared.work(usize::MAX, threads));
    }
    shared.hand_over(&mut lock(&shared.turn));
    let Turn { reader, outcome, .. } = shared.turn.into_inner().unwrap_or_else(PoisonError::into_inner);
    outcome.and_then(|()| reader.finish())
}

struct Source<'a> {
    input: Input<'a>,
    chunks: u64,
    has_ended: bool,
}

struct Chunk {
    text: Vec<u8>,
    rows: QuickRows,
}

struct Turn<'a, R> {
    reader: Reader<'a, R>,
    /// The number of the chunk that the reader needs.
    next: u64,
    outcome: Result<()>,
}

struct Shared<'a, 'b, R> {
    schema: Schema,
    delimiter: u8,
    chunk_bytes: usize,
    source: Mutex<Source<'a>>,
    /// By their numbers.
    scanned: Mutex<BTreeMap<u64, Result<Chunk>>>,
    spare: Mutex<Vec<Chunk>>,
    turn: Mutex<Turn<'b, R>>,
    engine: &'b Engine,
}

impl<R: Rows> Shared<'_, '_, R> {
    fn work(&self, most_chunks: usize, threads: usize) {
        for _ in 0..most_chunks {
            let Some((number, mut chunk)) = self.next_chunk() else { return };
            if let Ok(Chunk { text, rows }) = &mut chunk {
                rows.scan(text, &self.schema, self.delimiter, self.engine.backend);
            }
            lock(&self.scanned).insert(number, chunk);
            if let Ok(mut turn) = self.turn.try_lock() {
                self.hand_over(&mut turn);
            }
            while lock(&self.scanned).len() > threads {
                std::thread::yield_now();
                self.hand_over(&mut lock(&self.turn));
            }
        }
    }

    fn next_chunk(&self) -> Option<(u64, Result<Chunk>)> {
        let mut source = lock(&self.source);
        if source.has_ended {
            return None;
        }
        let chunk = self.empty_chunk().and_then(|mut chunk| {
            self.engine.cancel.check()?;
            let length = fill(&mut source.input, &mut chunk.text)?;
            chunk.text.truncate(length);
            Ok(chunk)
        });
        source.has_ended = !chunk.as_ref().is_ok_and(|chunk| chunk.text.len() == self.chunk_bytes);
        source.chunks += 1;
        Some((source.chunks - 1, chunk))
    }

    fn empty_chunk(&self) -> Result<Chunk> {
        let bytes = self.chunk_bytes as u64;
        let fresh = || Ok(Chunk { text: filled(0, bytes)?, rows: QuickRows::new(&self.schema, bytes)? });
        lock(&self.spare).pop().map_or_else(fresh, Ok)
    }

    /// Gives the reader all chunks whose turn has come. After an error, they are dropped.
    fn hand_over(&self, turn: &mut Turn<'_, R>) {
        let take = |number: u64| lock(&self.scanned).remove(&number);
        while let Some(chunk) = take(turn.next) {
            turn.next += 1;
            if turn.outcome.is_ok() {
                turn.outcome = chunk.and_then(|chunk| {
                    turn.reader.read(&chunk.text, &chunk.rows)?;
                    lock(&self.spare).push(chunk);
                    Ok(())
                });
            }
            if turn.outcome.is_err() {
                lock(&self.source).has_ended = true;
            }
        }
    }
}

//! Reads a table as a stream, on all threads.
//!
//! Threads take turns to read a chunk, and scan it while the next one reads. Where a row starts and what it means
//! depends on those before it, so the chunks then go to one [`Reader`] in their order, by whichever thread is free.

use std::sync::Mutex;

use super::header::Heading;
use super::quick::QuickRows;
use super::reader::{Reader, Rows};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::floor::Sink;
use crate::format::LoadNote;
use crate::format::flips::FlipBuffer;
use crate::format::input::{Input, fill};
use crate::geometry::Hex;
use crate::runtime::{InOrder, filled, lock};

/// Chunks that the calling thread reads alone, so that a short table starts no threads.
const UNSHARED_CHUNKS: usize = 8;

/// More threads than this only wait for the reader.
const MOST_THREADS: u64 = 6;

/// The most that wait for the reader.
const CHUNKS_A_THREAD: usize = 2;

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
    let mut reader = Reader::new(&mut input, heading, group_by, &engine.ignored_columns, rows)?;
    let schema = reader.schema.clone();
    // A chunk's rows can take twelve times its bytes.
    let most_bytes = if input.is_whole() { input.head().len() + 1 } else { usize::MAX };
    let bytes = (engine.tuning.chunk_bytes / 4).clamp(1, most_bytes);
    let spare_chunks = Mutex::new(Vec::new());

    let read_chunk = |input: &mut Input<'_>| -> Result<Chunk> {
        engine.cancel.check()?;
        let fresh =
            || Ok::<_, Error>(Chunk { text: filled(0, bytes as u64)?, rows: QuickRows::new(&schema, bytes as u64)? });
        let spare = lock(&spare_chunks).pop();
        let mut chunk = spare.map_or_else(fresh, Ok)?;
        let length = fill(input, &mut chunk.text)?;
        chunk.text.truncate(length);
        Ok(chunk)
    };
    let fetch = |source: &mut Option<Input<'_>>, (): &mut ()| {
        let chunk = read_chunk(source.as_mut()?);
        source.take_if(|_| !chunk.as_ref().is_ok_and(|chunk| chunk.text.len() == bytes));
        Some(chunk)
    };
    let scan = |mut chunk: Result<Chunk>, (): &mut ()| {
        if let Ok(Chunk { text, rows }) = &mut chunk {
            rows.scan(text, &schema, heading.delimiter, engine.backend);
        }
        Some(chunk)
    };
    let chunks = InOrder::new(Some(input), |chunk: Result<Chunk>| {
        let chunk = chunk?;
        reader.read(&chunk.text, &chunk.rows)?;
        lock(&spare_chunks).push(chunk);
        Ok(())
    });
    if (0..UNSHARED_CHUNKS).all(|_| chunks.work(1, &mut (), fetch, scan)) {
        let threads = engine.pool.threads_for(MOST_THREADS);
        engine.pool.on_threads(threads, || while chunks.work(CHUNKS_A_THREAD * threads, &mut (), fetch, scan) {});
    }
    chunks.outcome()?;
    reader.finish()
}

struct Chunk {
    text: Vec<u8>,
    rows: QuickRows,
}

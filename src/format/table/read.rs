//! Reads a table as a stream, on all threads.
//!
//! Threads take turns to read a chunk, and scan it while the next one reads. Where a row starts and what it means
//! depends on those before it, so the chunks then go to one [`Reader`] in their order, by whichever thread is free.

use std::sync::Mutex;

use super::audit::Floors;
use super::header::Heading;
use super::quick::QuickRows;
use super::reader::{CommentedRow, Reader};
use crate::error::{Error, Result};
use crate::format::LoadNote;
use crate::format::flips::FlipBuffer;
use crate::format::stream::{ByteStream, fill};
use crate::geometry::Hex;
use crate::stencil::engine::Engine;
use crate::stencil::floor::Sink;
use crate::support::memory::filled;
use crate::support::threads::{InOrder, lock};

/// Chunks that the calling thread reads alone, so that a short table starts no threads.
const UNSHARED_CHUNKS: usize = 8;

/// More threads than this only wait for the reader.
const MAX_THREADS: u64 = 6;

/// The most chunks for each thread that may wait for the reader.
const CHUNKS_A_THREAD: usize = 2;

/// Reads a table whose rows all belong to one floor.
pub(in crate::format) fn read(
    input: ByteStream<'_>,
    heading: Heading,
    sink: &mut dyn Sink,
    engine: &Engine,
) -> Result<Vec<LoadNote>> {
    let mut flips = FlipBuffer::new(sink);
    let commented = read_rows(input, heading, &[], &mut OneFloor(|tile| flips.flip(tile)), engine)?;
    flips.finish()?;
    Ok(Vec::from_iter(commented.map(|row| LoadNote::CommentedRow(row.line))))
}

/// The floor of a table that is not grouped, as a function that flips a tile.
pub(super) struct OneFloor<F>(pub F);

impl<F: FnMut(Hex) -> Result<()> + Send> Floors for OneFloor<F> {
    fn floor_of(&mut self, _: &[u8]) -> Result<usize> {
        Ok(0)
    }

    #[inline]
    fn add(&mut self, _: usize, mut tiles: impl ExactSizeIterator<Item = Hex>) -> Result<()> {
        tiles.try_for_each(&mut self.0)
    }

    fn refuse(&mut self, _: usize, error: Error) -> Result<()> {
        Err(error)
    }
}

pub(super) fn read_rows(
    mut input: ByteStream<'_>,
    heading: Heading,
    keys: &[String],
    floors: &mut impl Floors,
    engine: &Engine,
) -> Result<Option<CommentedRow>> {
    let mut reader = Reader::new(&mut input, heading, keys, &[], floors, engine)?;
    read_body(&mut reader, input, engine)?;
    reader.end_part()?.finish(floors)
}

/// Passes all of `input` that follows the header to `reader`.
pub(super) fn read_body(reader: &mut Reader<'_, impl Floors>, input: ByteStream<'_>, engine: &Engine) -> Result<()> {
    let heading = reader.heading;
    let schema = reader.schema.clone();
    // A chunk's rows can take twelve times its bytes.
    let max_bytes = if input.is_whole() { input.head().len() + 1 } else { usize::MAX };
    let bytes = (engine.tuning.chunk_bytes / 4).clamp(1, max_bytes);
    let spare_chunks = Mutex::new(Vec::new());

    let read_chunk = |input: &mut ByteStream<'_>| -> Result<TextChunk> {
        engine.cancel.check()?;
        let fresh = || {
            Ok::<_, Error>(TextChunk { text: filled(0, bytes as u64)?, rows: QuickRows::new(&schema, bytes as u64)? })
        };
        let spare = lock(&spare_chunks).pop();
        let mut chunk = spare.map_or_else(fresh, Ok)?;
        let length = fill(input, &mut chunk.text)?;
        chunk.text.truncate(length);
        Ok(chunk)
    };
    let fetch = |source: &mut Option<ByteStream<'_>>, (): &mut ()| {
        let chunk = read_chunk(source.as_mut()?);
        source.take_if(|_| !chunk.as_ref().is_ok_and(|chunk| chunk.text.len() == bytes));
        Some(chunk)
    };
    let scan = |mut chunk: Result<TextChunk>, (): &mut ()| {
        if let Ok(TextChunk { text, rows }) = &mut chunk {
            rows.scan(text, &schema, heading, engine.simd);
        }
        chunk
    };
    let chunks = InOrder::new(Some(input), |chunk: Result<TextChunk>| {
        let chunk = chunk?;
        reader.read(&chunk.text, &chunk.rows)?;
        lock(&spare_chunks).push(chunk);
        Ok(())
    });
    if (0..UNSHARED_CHUNKS).all(|_| chunks.work(1, &mut (), fetch, scan)) {
        let threads = engine.pool.threads_for(MAX_THREADS);
        engine.pool.on_threads(threads, || while chunks.work(CHUNKS_A_THREAD * threads, &mut (), fetch, scan) {});
    }
    chunks.outcome()
}

struct TextChunk {
    text: Vec<u8>,
    rows: QuickRows,
}

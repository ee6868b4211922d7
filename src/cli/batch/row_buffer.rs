//! Where a batch's rows and its progress go.
//!
//! A write for each floor would take a tenth of a small one's time, while all other threads wait to report. So rows
//! gather for a moment, and a thread of their own writes them out even if the next floor takes hours.

use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::cli::progress::ProgressDisplay;
use crate::cli::rows::{RowWriter, TableRow};

/// The longest that a row waits.
const MAX_WAIT: Duration = Duration::from_millis(20);

/// So many bytes of rows do not wait at all.
const MAX_WAITING_BYTES: usize = 64 << 10;

/// Collects rows, and writes only whole ones.
pub struct RowBuffer<'a> {
    pub progress: ProgressDisplay,
    out: &'a mut (dyn Write + Send),
    writer: RowWriter,
    waiting: Vec<u8>,
    max_waiting_bytes: usize,
    /// The error that a write in the background has met.
    failure: Option<io::Error>,
}

pub struct SharedRowBuffer<'a>(Mutex<RowBuffer<'a>>);

impl<'a> SharedRowBuffer<'a> {
    /// Runs `work` with a buffer. All rows that it has been given are written by the time this returns, even if `work`
    /// fails.
    pub fn with<T>(
        out: &'a mut (dyn Write + Send),
        writer: RowWriter,
        progress: ProgressDisplay,
        work: impl FnOnce(&Self) -> T,
    ) -> io::Result<T> {
        let row_buffer = RowBuffer {
            progress,
            out,
            writer,
            waiting: Vec::new(),
            max_waiting_bytes: MAX_WAITING_BYTES,
            failure: None,
        };
        let shared = &SharedRowBuffer(Mutex::new(row_buffer));
        let outcome = std::thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            let write_now_and_then = move || {
                while ended.recv_timeout(MAX_WAIT) == Err(RecvTimeoutError::Timeout) {
                    let mut row_buffer = shared.lock();
                    row_buffer.failure = row_buffer.flush().err();
                }
            };
            if std::thread::Builder::new().stack_size(128 << 10).spawn_scoped(scope, write_now_and_then).is_err() {
                shared.lock().max_waiting_bytes = 0;
            }
            work(shared)
        });
        shared.lock().flush().map(|()| outcome)
    }

    pub fn lock(&self) -> MutexGuard<'_, RowBuffer<'a>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl RowBuffer<'_> {
    pub fn add(&mut self, row: &impl TableRow) -> io::Result<()> {
        self.writer.write(row, &mut self.waiting)?;
        if self.waiting.len() > self.max_waiting_bytes || self.failure.is_some() { self.flush() } else { Ok(()) }
    }

    /// Writes the rows that wait. They are dropped if that fails, so that no row is written after a gap.
    pub fn flush(&mut self) -> io::Result<()> {
        let RowBuffer { progress, out, waiting, failure, .. } = self;
        let written = match failure.take() {
            Some(error) => Err(error),
            None if waiting.is_empty() => Ok(()),
            None => progress.suspend(|| out.write_all(waiting).and_then(|()| out.flush())),
        };
        waiting.clear();
        written
    }
}

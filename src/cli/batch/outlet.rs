//! Where a batch's rows and its progress go.
//!
//! A write for each floor would take a tenth of a small one's time, while all other threads wait to report. So rows
//! gather for a moment, and a thread of their own writes them out even if the next floor takes hours.

use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::cli::progress::Progress;
use crate::cli::rows::{RowWriter, TableRow};

/// The longest that a row waits.
const PATIENCE: Duration = Duration::from_millis(20);

/// So many bytes of rows do not wait at all.
const MOST_WAITING_BYTES: usize = 64 << 10;

/// Each write to it is of whole rows.
pub struct Outlet<'a> {
    pub progress: Progress,
    out: &'a mut (dyn Write + Send),
    writer: RowWriter,
    waiting: Vec<u8>,
    most_waiting_bytes: usize,
    /// What a write in the background has met.
    failure: Option<io::Error>,
}

pub struct SharedOutlet<'a>(Mutex<Outlet<'a>>);

impl<'a> SharedOutlet<'a> {
    /// All rows that `work` has given the outlet are written when this returns, whatever `work` does.
    pub fn with<T>(
        out: &'a mut (dyn Write + Send),
        writer: RowWriter,
        progress: Progress,
        work: impl FnOnce(&Self) -> T,
    ) -> io::Result<T> {
        let outlet = Outlet {
            progress,
            out,
            writer,
            waiting: Vec::new(),
            most_waiting_bytes: MOST_WAITING_BYTES,
            failure: None,
        };
        let shared = &SharedOutlet(Mutex::new(outlet));
        let outcome = std::thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            let write_now_and_then = move || {
                while ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                    let mut outlet = shared.lock();
                    outlet.failure = outlet.flush().err();
                }
            };
            if std::thread::Builder::new().stack_size(128 << 10).spawn_scoped(scope, write_now_and_then).is_err() {
                shared.lock().most_waiting_bytes = 0;
            }
            work(shared)
        });
        shared.lock().flush().map(|()| outcome)
    }

    pub fn lock(&self) -> MutexGuard<'_, Outlet<'a>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Outlet<'_> {
    pub fn add(&mut self, row: &impl TableRow) -> io::Result<()> {
        self.writer.write(row, &mut self.waiting)?;
        if self.waiting.len() > self.most_waiting_bytes || self.failure.is_some() { self.flush() } else { Ok(()) }
    }

    /// The rows are dropped if it fails, so that none is written after a gap.
    pub fn flush(&mut self) -> io::Result<()> {
        let Outlet { progress, out, waiting, failure, .. } = self;
        let written = match failure.take() {
            Some(error) => Err(error),
            None if waiting.is_empty() => Ok(()),
            None => progress.suspend(|| out.write_all(waiting).and_then(|()| out.flush())),
        };
        waiting.clear();
        written
    }
}

//! The last step of a batch: hands each floor's [`Outcome`] to the caller, and says how far the batch has come.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

use super::list::Label;
use super::outcome::{Name, Outcome, Progress};
use crate::error::{ErrorKind, Result};

type Callback<'a> = &'a mut (dyn FnMut(Name<'_>, Outcome) -> io::Result<()> + Send);

pub(super) struct Reporter<'a> {
    callback: Callback<'a>,
    progress: &'a ProgressMeter<'a>,
}

impl<'a> Reporter<'a> {
    pub fn new(callback: Callback<'a>, progress: &'a ProgressMeter<'a>) -> Reporter<'a> {
        Reporter { callback, progress }
    }

    /// Must be called in the order of the list. A floor that was cancelled gets no row, and ends the batch.
    pub fn report(&mut self, label: &Label, id: Option<&[u8]>, mut outcome: Outcome) -> Result<()> {
        if let Some(cancelled) = outcome.error.take_if(|error| error.kind() == ErrorKind::Cancelled) {
            return Err(cancelled);
        }
        (self.callback)(Name { path: &label.name, id }, outcome)?;
        self.progress.tell(Progress { done: label.share.end, held_up_by: None });
        Ok(())
    }
}

/// Passes progress on to the caller. Threads tell of their own floors in any order, but what the caller hears never
/// goes back.
///
/// It is written for each floor, so it has its cache lines to itself.
#[repr(align(128))]
pub(super) struct ProgressMeter<'a> {
    listener: Option<&'a (dyn Fn(Progress<'_>) + Sync)>,
    /// The bits of the highest share so far. Those of positive numbers sort as the numbers do.
    furthest: AtomicU64,
}

impl<'a> ProgressMeter<'a> {
    pub fn new(listener: Option<&'a (dyn Fn(Progress<'_>) + Sync)>) -> ProgressMeter<'a> {
        ProgressMeter { listener, furthest: AtomicU64::new(0) }
    }

    pub fn tell(&self, progress: Progress<'_>) {
        let Some(listener) = self.listener else { return };
        let furthest = f64::from_bits(self.furthest.fetch_max(progress.done.to_bits(), Ordering::Relaxed));
        listener(Progress { done: furthest.max(progress.done), ..progress });
    }
}

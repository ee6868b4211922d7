//! Turns signals into requests, so that a run can save its checkpoint and report first.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::time::{Duration, Instant};

use hexfloor::Cancel;
use hexfloor::internal::signals::{self, INTERRUPT, SignalRequest};

/// `timeout` sends one Ctrl-C twice: to the process, and to its group.
const ECHO: Duration = Duration::from_millis(20);

/// The requests that signals have made. There are none unless [`Signals::catch`] has been called.
#[derive(Clone, Default)]
pub struct Signals(Arc<Requests>);

#[derive(Default)]
struct Requests {
    /// Until there is a floor to save, a signal ends the process as it always does.
    has_work: AtomicBool,
    /// The first signal that asked for the end, or 0.
    stop: AtomicU8,
    save: AtomicBool,
    cancel: Cancel,
}

impl Signals {
    /// SIGUSR1 asks for a save, if the run `can_save`. The other signals ask for the end.
    pub fn catch(&self, can_save: bool) -> io::Result<()> {
        let requests = self.0.clone();
        let mut stopping_since: Option<Instant> = None;
        signals::listen(can_save, move |request| match (request, stopping_since) {
            (SignalRequest::Save, _) => requests.save.store(true, Ordering::SeqCst),
            (SignalRequest::Stop(signal), _) if !requests.has_work.load(Ordering::SeqCst) => {
                signals::end_as_if_uncaught(signal)
            }
            (SignalRequest::Stop(signal), None) => {
                stopping_since = Some(Instant::now());
                requests.stop.store(signal, Ordering::SeqCst);
                requests.cancel.cancel();
            }
            (SignalRequest::Stop(INTERRUPT), Some(since)) if since.elapsed() > ECHO => signals::exit_at_once(INTERRUPT),
            (SignalRequest::Stop(_), Some(_)) => {}
        })
    }

    /// From now on, a signal to stop only raises the flag of [`Signals::cancel`].
    pub fn start_work(&self) {
        self.0.has_work.store(true, Ordering::SeqCst);
    }

    pub fn cancel(&self) -> Cancel {
        self.0.cancel.clone()
    }

    pub fn stop(&self) -> Option<u8> {
        Some(self.0.stop.load(Ordering::SeqCst)).filter(|&signal| signal != 0)
    }

    /// Ends the process by the signal that asked for that, if any, so that its parent sees no difference.
    pub fn end_as_if_uncaught(&self) {
        if let Some(signal) = self.stop() {
            signals::end_as_if_uncaught(signal);
        }
    }

    pub fn has_request(&self) -> bool {
        self.stop().is_some() || self.0.save.load(Ordering::SeqCst)
    }

    pub fn take_save_request(&self) -> bool {
        self.0.save.swap(false, Ordering::SeqCst)
    }
}

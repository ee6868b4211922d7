//! Turns signals into requests, so that a run can save its checkpoint and report first.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};

use hexfloor::Cancel;

/// Without [`Signals::catch`], it never has a request.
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
    /// SIGUSR1 asks for a save, if the run `can_save`. Ctrl-C, SIGTERM, SIGHUP and SIGXCPU ask for the end.
    #[cfg(unix)]
    pub fn catch(&self, can_save: bool) -> io::Result<()> {
        use std::time::{Duration, Instant};

        use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGXCPU};
        /// `timeout` sends one Ctrl-C twice: to the process, and to its group.
        const ECHO: Duration = Duration::from_millis(20);

        let wanted = [SIGINT, SIGTERM, SIGHUP, SIGXCPU]
            .into_iter()
            .chain(can_save.then_some(SIGUSR1))
            .filter(|&signal| !hexfloor::internal::process::ignores(signal));
        let mut signals = signal_hook::iterator::Signals::new(wanted)?;
        let requests = self.0.clone();
        let listen = move || {
            let mut stopping_since = None;
            for signal in signals.forever() {
                if signal == SIGUSR1 {
                    requests.save.store(true, Ordering::SeqCst);
                } else if !requests.has_work.load(Ordering::SeqCst) {
                    let _ = signal_hook::low_level::emulate_default_handler(signal);
                } else if stopping_since.is_none() {
                    stopping_since = Some(Instant::now());
                    requests.stop.store(signal as u8, Ordering::SeqCst);
                    requests.cancel.cancel();
                } else if signal == SIGINT && stopping_since.is_some_and(|since| since.elapsed() > ECHO) {
                    signal_hook::low_level::exit(128 + SIGINT);
                }
            }
        };
        std::thread::Builder::new().stack_size(128 << 10).spawn(listen).map(drop)
    }

    #[cfg(not(unix))]
    pub fn catch(&self, _can_save: bool) -> io::Result<()> {
        for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
            let raised = Arc::new(AtomicBool::new(false));
            let requests = self.0.clone();
            signal_hook::flag::register(signal, raised.clone())?;
            std::thread::Builder::new().spawn(move || {
                while !raised.load(Ordering::SeqCst) {
                    std::thread::sleep(std::time::Duration::from_millis(50));
                }
                requests.stop.store(signal as u8, Ordering::SeqCst);
                requests.cancel.cancel();
            })?;
        }
        Ok(())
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
            let _ = signal_hook::low_level::emulate_default_handler(signal.into());
        }
    }

    pub fn has_request(&self) -> bool {
        self.stop().is_some() || self.0.save.load(Ordering::SeqCst)
    }

    pub fn take_save_request(&self) -> bool {
        self.0.save.swap(false, Ordering::SeqCst)
    }
}

/// Makes a write past `ulimit -f` an error like any other, where it would end the process.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::new(AtomicBool::new(false)));
}

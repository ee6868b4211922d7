//! Signals, for the command alone. They go by their Unix numbers.

use std::io;

/// The number of Ctrl-C.
pub const INTERRUPT: u8 = 2;

/// What a signal asks for.
pub enum SignalRequest {
    /// Ctrl-C, SIGTERM, SIGHUP, SIGXCPU or SIGUSR2, with its number.
    Stop(u8),
    /// SIGUSR1.
    Save,
}

/// Calls `handle` for each signal, on a thread of its own. SIGUSR1 is caught only if the run `can_save`.
#[cfg(unix)]
pub fn listen(can_save: bool, mut handle: impl FnMut(SignalRequest) + Send + 'static) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
    // Schedulers such as Grid Engine send SIGUSR2 shortly before they kill a job.
    let wanted = [SIGINT, SIGTERM, SIGHUP, SIGXCPU, SIGUSR2].into_iter().chain(can_save.then_some(SIGUSR1));
    let mut signals = signal_hook::iterator::Signals::new(wanted.filter(|&signal| !is_ignored(signal)))?;
    let listen = move || {
        for signal in signals.forever() {
            handle(if signal == SIGUSR1 { SignalRequest::Save } else { SignalRequest::Stop(signal as u8) });
        }
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(listen).map(drop)
}

/// Calls `handle` for each Ctrl-C or Ctrl-Break, on a thread of its own.
#[cfg(windows)]
pub fn listen(_can_save: bool, mut handle: impl FnMut(SignalRequest) + Send + 'static) -> io::Result<()> {
    ctrlc::set_handler(move || handle(SignalRequest::Stop(INTERRUPT))).map_err(io::Error::other)
}

/// Whether whatever started the process, such as `nohup`, left this signal ignored.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    let mask = super::status::text("SigIgn:").and_then(|mask| u128::from_str_radix(&mask, 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// Ends the process as `signal` does where nothing catches it.
pub fn end_as_if_uncaught(signal: u8) {
    #[cfg(unix)]
    let _ = signal_hook::low_level::emulate_default_handler(signal.into());
    #[cfg(windows)]
    exit_at_once(signal);
}

/// Ends the process at once, with the status that a shell gives `signal`.
pub fn exit_at_once(signal: u8) -> ! {
    let status = 128 + i32::from(signal);
    #[cfg(unix)]
    signal_hook::low_level::exit(status);
    #[cfg(windows)]
    std::process::exit(status);
}

/// Keeps two signals from ending the process. SIGUSR1 only ever asks for a checkpoint, and without SIGXFSZ a write
/// past `ulimit -f` is an error like any other.
pub fn survive_harmless_signals() {
    #[cfg(unix)]
    for signal in [signal_hook::consts::SIGUSR1, signal_hook::consts::SIGXFSZ] {
        let _ = signal_hook::flag::register(signal, std::sync::Arc::new(false.into()));
    }
}

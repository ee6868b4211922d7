//! Turns Ctrl-C and SIGTERM into a cancellation, so that a checkpoint can be saved first.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use hexfloor::Cancel;
use signal_hook::consts::{SIGINT, SIGTERM};

pub struct Signals {
    last: Arc<AtomicUsize>,
    pub cancel: Cancel,
}

impl Signals {
    pub fn catch() -> io::Result<Signals> {
        let (last, flag) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_usize(signal, last.clone(), signal as usize)?;
            signal_hook::flag::register(signal, flag.clone())?;
        }
        Ok(Signals { last, cancel: flag.into() })
    }

    pub fn caught(&self) -> Option<u8> {
        Some(self.last.load(Ordering::SeqCst) as u8).filter(|&signal| signal != 0)
    }
}

//! Splits a GPU's time by the kind of work, for measuring a card.

use std::time::Duration;

/// While it runs, the host waits for each kind of work before it goes on, and so overlaps with none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stopwatch {
    /// Whether it runs.
    pub is_running: bool,
    /// Of tiles that are worked out, kept or not.
    pub passes: Lap,
    /// Of bytes on their way to the GPU.
    pub up: Lap,
    /// Of bytes on their way back.
    pub down: Lap,
    /// Of bytes that are turned from rows to strips and back, or made white.
    pub interleaving: Lap,
}

/// One kind of work.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lap {
    /// From its submission to its end.
    pub time: Duration,
    /// How much of it was done.
    pub amount: u64,
}

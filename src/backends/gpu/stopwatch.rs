//! Splits a GPU's time by the kind of work, for measuring a card.

use std::time::Duration;

/// While it runs, the host waits for each kind of work before it goes on, and so overlaps with none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stopwatch {
    /// Whether the stopwatch is running.
    pub is_running: bool,
    /// The passes. Their amount is in cell updates, with halos and padding.
    pub passes: Lap,
    /// The copies to the GPU. Their amount is in bytes.
    pub up: Lap,
    /// The copies from the GPU. Their amount is in bytes.
    pub down: Lap,
    /// Turning rows into strips and back, and making blocks white. The amount is in bytes.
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

//! Where a block's tiles lie in the GPU's memory, and the tasks that say so to a shader.
//!
//! A block is rows of strips, as strip.wgsl describes them. Beside its tiles it has a white strip at both ends of
//! each row and a row below, so that no thread has to ask whether it is at an edge.

use bytemuck::{Pod, Zeroable};

use super::evidence::STAMP_BYTES;
use super::shader::TRANSFER_ROWS;
use super::{GpuTuning, Program};
use crate::geometry::{Hex, Span, Window};

pub(crate) const STRIP_BYTES: u64 = 16;

/// The tiles that a strip has, kept or not.
const STRIP_TILES: u64 = 128;

#[derive(Clone, Copy, Debug)]
pub(crate) struct BlockLayout {
    /// The first kept tile of the first strip.
    corner: Hex,
    /// Strips in a row.
    stride: u64,
    rows: u64,
    /// The tiles in a row of a strip that are not its halo.
    kept_tiles: i64,
}

/// Some rows of some strips, for one pass.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SweepTask {
    pub(super) area: Area,
    /// The days of the step before this pass.
    days_before: u32,
    /// The tiles to count, from the area's first kept tile.
    counted_top: u32,
    counted_rows: u32,
    counted_west: u32,
    counted_end: u32,
}

/// Some plain rows, and the strips that hold their tiles.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct TransferTask {
    pub area: Area,
    /// In words of 32 tiles.
    plain_first: u32,
    plain_words: u32,
    /// The kept bits of each plane of the first strip that lie west of the plain rows.
    lead_bits: u32,
}

/// A rectangle of strips.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Area {
    first: u32,
    stride: u32,
    pub strips: u32,
    rows: u32,
}

impl Area {
    pub fn bytes(&self) -> u64 {
        STRIP_BYTES * u64::from(self.strips) * u64::from(self.rows)
    }
}

impl TransferTask {
    /// The threads that the task needs, across and down.
    pub fn threads(&self, program: Program) -> [u32; 2] {
        let across = if program == Program::Interleave { self.area.strips } else { self.plain_words };
        [across, self.area.rows.div_ceil(TRANSFER_ROWS)]
    }
}

impl SweepTask {
    /// The tiles that a pass of so many `days` works out for it, kept or not.
    pub fn swept_cells(&self, days: usize) -> u64 {
        let days = days as u64;
        STRIP_TILES * u64::from(self.area.strips) * (u64::from(self.area.rows) + 2 * days).next_multiple_of(2) * days
    }
}

impl BlockLayout {
    /// The layout of a block that holds every word with a tile of `window`.
    pub fn of(window: Window, tuning: &GpuTuning) -> BlockLayout {
        let kept_tiles = tuning.kept_tiles();
        let slots = window.q.slots();
        BlockLayout {
            corner: Hex::new(64 * slots.low - kept_tiles as i64, window.r.low),
            stride: (64 * slots.len()).div_ceil(kept_tiles) + 2,
            rows: window.r.len() + 1,
            kept_tiles: kept_tiles as i64,
        }
    }

    /// About the most columns that a window of so many `rows` can have, if it is to fit in `bytes`.
    pub fn max_columns(rows: u64, bytes: u64, tuning: &GpuTuning) -> u64 {
        let strips = (bytes / STRIP_BYTES / (rows + 1)).saturating_sub(2);
        // The window may start and end within a word.
        (strips * tuning.kept_tiles()).saturating_sub(2 * 64)
    }

    pub fn bytes(&self) -> u64 {
        STRIP_BYTES * self.stride * self.rows
    }

    /// The strips that keep the tiles of `window`, and the column at which they start to.
    fn area(&self, window: Window) -> (Area, i64) {
        let strip_of = |q: i64| (q - self.corner.q) / self.kept_tiles;
        let strips = Span::new(strip_of(window.q.low), strip_of(window.q.high));
        let area = Area {
            first: ((window.r.low - self.corner.r) * self.stride as i64 + strips.low) as u32,
            stride: self.stride as u32,
            strips: strips.len() as u32,
            rows: window.r.len() as u32,
        };
        (area, self.corner.q + strips.low * self.kept_tiles)
    }

    /// Sweeps `window`, and can count its tiles that lie in `counted`.
    pub fn sweep_task(&self, window: Window, counted: Window, days_before: usize) -> SweepTask {
        let (area, west) = self.area(window);
        let task = SweepTask { area, days_before: days_before as u32, ..SweepTask::zeroed() };
        let Some(counted) = counted.intersection(window) else { return task };
        SweepTask {
            counted_top: (counted.r.low - window.r.low) as u32,
            counted_rows: counted.r.len() as u32,
            counted_west: (counted.q.low - west) as u32,
            counted_end: (counted.q.high + 1 - west) as u32,
            ..task
        }
    }

    /// Tasks that make the whole block white, by interleaving no words into all of its strips.
    pub(super) fn whitening_tasks(&self) -> Vec<TransferTask> {
        /// The most rows whose threads fit in one dimension of a dispatch.
        const MAX_ROWS: u64 = 1 << 20;
        let stride = self.stride as u32;
        let task = |top: u64| {
            let rows = (self.rows - top).min(MAX_ROWS) as u32;
            TransferTask {
                area: Area { first: top as u32 * stride, stride, strips: stride, rows },
                ..Zeroable::zeroed()
            }
        };
        (0..self.rows).step_by(MAX_ROWS as usize).map(task).collect()
    }

    /// The tasks that move `windows` of whole words, whose plain rows follow each other in a staging buffer.
    pub(super) fn transfer_tasks(&self, windows: impl Iterator<Item = Window>) -> Vec<TransferTask> {
        let mut plain_first = STAMP_BYTES as u32 / 4;
        let task = |window: Window| {
            let (area, west) = self.area(window);
            let plain_words = (window.q.len() / 32) as u32;
            let task = TransferTask { area, plain_first, plain_words, lead_bits: ((window.q.low - west) / 4) as u32 };
            plain_first += plain_words * area.rows;
            task
        };
        windows.map(task).collect()
    }
}

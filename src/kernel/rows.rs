//! One day, straight from one grid to the other: for floors so small that they stay in cache and
//! that a block's set-up would not pay.

use super::circuit::{Above, Circuit};
use super::lane::Lane;

/// The words to compute, in a grid whose rows follow each other without a gap.
///
/// The sweep may run a word or two past the end of a row. That gives the right tiles too, as long
/// as each row's outermost tiles are white. A row and a word before the window are read, and a row
/// and [`Window::OVERRUN`] words after it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    first: usize,
    stride: usize,
    rows: usize,
    width: usize,
}

impl Window {
    pub const OVERRUN: usize = 4;

    /// `width` words from `first` on, in each of `rows` rows that start `stride` apart. Panics
    /// unless the index of every word that the sweep reads fits a `usize`.
    #[inline]
    pub fn new(first: usize, stride: usize, rows: usize, width: usize) -> Window {
        let end = rows as u128 * stride as u128 + first as u128 + width as u128;
        assert!(rows > 0 && first > stride && end <= isize::MAX as u128, "the window lies in a grid");
        Window { first, stride, rows, width }
    }
}

/// Sweeps `window` in strips of `L`, or of the narrower `H` where that covers what is left.
#[inline(always)]
pub(super) fn sweep_rows<L: Lane, H: Lane>(circuit: impl Circuit, from: &[u64], to: &mut [u64], window: Window) {
    let mut done = 0;
    while done < window.width {
        let strip = Window { first: window.first + done, ..window };
        if window.width - done <= H::WORDS {
            return sweep_strip::<H>(circuit, from, to, strip);
        }
        sweep_strip::<L>(circuit, from, to, strip);
        done += L::WORDS;
    }
}

#[inline(always)]
fn sweep_strip<L: Lane>(circuit: impl Circuit, from: &[u64], to: &mut [u64], strip: Window) {
    // `Window::new` has made sure that none of this wraps round.
    let Window { first, stride, rows, .. } = strip;
    let from = &from[first - stride - 1..first + rows * stride + L::WORDS + 1];
    let to = &mut to[first..first + (rows - 1) * stride + L::WORDS];
    // SAFETY: the calls below read rows 0 to `rows + 1` of `from`, at most `L::WORDS + 2` words of
    // each, and write `L::WORDS` words of rows 0 to `rows - 1` of `to`. The slices above hold those.
    unsafe {
        let [_, _, ne] = load_row::<L>(from.as_ptr());
        let nw = from.as_ptr().add(1).cast::<L>().read_unaligned();
        let [w, centre, e] = load_row::<L>(from.as_ptr().add(stride));
        let mut descent = Descent {
            above: circuit.start(nw, ne, w),
            centre,
            e,
            loaded: from.as_ptr().add(stride),
            to: to.as_mut_ptr(),
            stride,
        };
        // Two rows a turn save the moves of carried values.
        for _ in 0..rows / 2 {
            descent.next_row(circuit);
            descent.next_row(circuit);
        }
        if rows % 2 == 1 {
            descent.next_row(circuit);
        }
    }
}

/// The way down a strip.
struct Descent<L> {
    above: Above<L>,
    centre: L,
    e: L,
    /// The word before the strip in the row that was loaded last.
    loaded: *const u64,
    to: *mut u64,
    stride: usize,
}

impl<L: Lane> Descent<L> {
    /// # Safety
    /// The row after `loaded` must be readable as [`load_row`] needs, and a vector writable at `to`.
    #[inline(always)]
    unsafe fn next_row(&mut self, circuit: impl Circuit) {
        self.loaded = self.loaded.wrapping_add(self.stride);
        // SAFETY: the caller's promise.
        let [sw, se, e] = unsafe { load_row::<L>(self.loaded) };
        let next = circuit.step(&mut self.above, self.centre, self.e, sw, se);
        // SAFETY: the caller's promise.
        unsafe { self.to.cast::<L>().write_unaligned(next) };
        (self.centre, self.e, self.to) = (se, e, self.to.wrapping_add(self.stride));
    }
}

/// The vector at `words + 1`, between the vectors of its tiles' west and east neighbours.
///
/// # Safety
/// `L::WORDS + 2` words must be readable at `words`.
#[inline(always)]
unsafe fn load_row<L: Lane>(words: *const u64) -> [L; 3] {
    // SAFETY: the caller's promise covers all three reads.
    let [before, here, after] = unsafe {
        [
            words.cast::<L>().read_unaligned(),
            words.add(1).cast::<L>().read_unaligned(),
            words.add(2).cast::<L>().read_unaligned(),
        ]
    };
    [here.shift_left(1).or(before.shift_right(63)), here, here.shift_right(1).or(after.shift_left(63))]
}

#[inline(always)]
pub(super) fn count(grid: &[u64], window: Window) -> u64 {
    let mut black = 0;
    for row in 0..window.rows {
        for word in &grid[window.first + row * window.stride..][..window.width] {
            black += u64::from(word.count_ones());
        }
    }
    black
}

//! Bare AVX-512 loops of the default rule, which show how much of the limit any kernel could reach.
//!
//! They have no halo, no edge and no count, and their rows stay in the first-level cache. Each word of a vector is
//! a tube of its own, whose tiles are interleaved over the `PLANES` vectors of a row, so a shift is one rotation.
//! The rows stream through `DAYS` days in registers, and what comes out takes the place of what went in.

use std::arch::x86_64::{
    __m512i as Vector, _mm512_rol_epi64, _mm512_ror_epi64, _mm512_setzero_si512, _mm512_ternarylogic_epi64,
};
use std::time::Instant;

/// 16 KiB.
const VECTORS: usize = 256;

/// Truth tables of three inputs.
const ODD: i32 = 0x96;
const MAJORITY: i32 = 0xe8;
const EXACTLY_ONE: i32 = 0x16;
const FIRST_AND_SECOND_IMPLIES_THIRD: i32 = 0xb0;

/// What one day keeps from row to row.
#[derive(Clone, Copy)]
struct Day<const PLANES: usize> {
    row: [Vector; PLANES],
    /// The sum of each tile's neighbours `nw`, `ne` and `w`.
    ones: [Vector; PLANES],
    twos: [Vector; PLANES],
}

impl<const PLANES: usize> Day<PLANES> {
    /// The next day of the row above `below`, by the circuit of src/stencil/kernel/circuit.rs.
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn feed(&mut self, below: [Vector; PLANES]) -> [Vector; PLANES] {
        let mut next = below;
        for plane in 0..PLANES {
            let centre = self.row[plane];
            let east = if plane + 1 < PLANES { self.row[plane + 1] } else { _mm512_ror_epi64::<1>(self.row[0]) };
            let south_west = if plane > 0 { below[plane - 1] } else { _mm512_rol_epi64::<1>(below[PLANES - 1]) };
            let ones = _mm512_ternarylogic_epi64::<ODD>(centre, east, south_west);
            let twos = _mm512_ternarylogic_epi64::<MAJORITY>(centre, east, south_west);
            let odd = _mm512_ternarylogic_epi64::<ODD>(self.ones[plane], ones, below[plane]);
            let carry = _mm512_ternarylogic_epi64::<MAJORITY>(self.ones[plane], ones, below[plane]);
            let two_or_three = _mm512_ternarylogic_epi64::<EXACTLY_ONE>(self.twos[plane], twos, carry);
            next[plane] = _mm512_ternarylogic_epi64::<FIRST_AND_SECOND_IMPLIES_THIRD>(two_or_three, odd, centre);
            self.ones[plane] = ones;
            self.twos[plane] = twos;
        }
        self.row = below;
        next
    }
}

#[target_feature(enable = "avx512f")]
fn sweep<const PLANES: usize, const DAYS: usize>(vectors: &mut [Vector; VECTORS], passes: usize) {
    let white = [_mm512_setzero_si512(); PLANES];
    let mut days = [Day { row: white, ones: white, twos: white }; DAYS];
    for _ in 0..passes {
        // Two rows a turn let the registers swap their parts without being moved.
        for pair in vectors.as_chunks_mut::<PLANES>().0.as_chunks_mut::<2>().0 {
            for row in pair {
                for day in &mut days {
                    *row = day.feed(*row);
                }
            }
        }
    }
}

/// The tiles of the first tube.
fn tiles_of(vectors: &[Vector], planes: usize) -> Vec<Vec<bool>> {
    let word = |vector: Vector| bytemuck::cast::<Vector, [u64; 8]>(vector)[0];
    let tiles = |row: &[Vector]| (0..64 * planes).map(|q| word(row[q % planes]) >> (q / planes) & 1 == 1).collect();
    vectors.chunks(planes).map(tiles).collect()
}

/// As [`sweep`], tile by tile.
fn sweep_plainly(rows: &mut [Vec<bool>], days: usize, passes: usize) {
    let width = rows[0].len();
    let mut last_rows = vec![[vec![false; width], vec![false; width]]; days];
    for index in (0..rows.len()).cycle().take(passes * rows.len()) {
        for [above, row] in &mut last_rows {
            let below = &rows[index];
            let next = (0..width).map(|q| {
                let [west, east] = [q + width - 1, q + 1].map(|q| q % width);
                let neighbours = [above[q], above[east], row[west], row[east], below[west], below[q]];
                matches!((row[q], neighbours.into_iter().filter(|&black| black).count()), (_, 2) | (true, 1))
            });
            let next = next.collect();
            *above = std::mem::replace(row, std::mem::replace(&mut rows[index], next));
        }
    }
}

/// The loop's shape, and its cell updates a second at its fastest.
#[target_feature(enable = "avx512f")]
fn measure<const PLANES: usize, const DAYS: usize>() -> (String, f64) {
    const CHECKED_PASSES: usize = 3;
    const TIMED_PASSES: usize = 4000;
    let mut random = fastrand::Rng::with_seed(1);
    let mut vectors = [(); VECTORS].map(|()| bytemuck::cast([(); 8].map(|()| random.u64(..) & random.u64(..))));
    let mut expected = tiles_of(&vectors, PLANES);
    sweep_plainly(&mut expected, DAYS, CHECKED_PASSES);
    sweep::<PLANES, DAYS>(&mut vectors, CHECKED_PASSES);
    assert!(tiles_of(&vectors, PLANES) == expected, "the bare loop is wrong");

    let rates = (0..32).map(|_| {
        let started = Instant::now();
        sweep::<PLANES, DAYS>(std::hint::black_box(&mut vectors), TIMED_PASSES);
        (512 * VECTORS * DAYS * TIMED_PASSES) as f64 / started.elapsed().as_secs_f64()
    });
    (format!("a bare loop of {PLANES} planes and {DAYS} day(s) a pass, at its fastest"), rates.fold(0.0, f64::max))
}

/// Each loop with its cell updates a second. There are none without AVX-512.
pub fn rates() -> Vec<(String, f64)> {
    if !is_x86_feature_detected!("avx512f") {
        return Vec::new();
    }
    // SAFETY: the CPU has the one feature that these need.
    unsafe { vec![measure::<4, 1>(), measure::<8, 1>(), measure::<2, 2>(), measure::<4, 2>(), measure::<2, 4>()] }
}

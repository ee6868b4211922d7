//! Random inputs. The same arguments give the same bytes, in every release.

use std::io::{BufWriter, Write};
use std::ops::RangeInclusive;

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::error::{Error, ErrorKind, Result};
use crate::geometry::Direction;

/// Writes `lines` random walks, each with a number of `steps` that is at least 1.
///
/// ```
/// let mut list = Vec::new();
/// hexfloor::generate::tile_list(2, 4..=8, 1, &mut list)?;
/// assert_eq!(list, b"nwneswswnwne\nsenwswwsww\n");
/// # Ok::<(), hexfloor::Error>(())
/// ```
pub fn tile_list(lines: u64, steps: RangeInclusive<u64>, seed: u64, writer: impl Write) -> Result<()> {
    let (least, most) = steps.into_inner();
    if least == 0 || least > most {
        return Err(Error::new(ErrorKind::Argument, format!("{least}..{most} steps: expected A..B with 1 <= A <= B")));
    }
    // The generator and this use of it are part of the output format.
    let mut random = SplitMix64::seed_from_u64(seed);
    let mut below = |bound: u64| ((u128::from(random.next_u64()) * u128::from(bound)) >> 64) as u64;
    let mut out = BufWriter::with_capacity(1 << 16, writer);
    for _ in 0..lines {
        for _ in 0..least + below(most - least + 1) {
            out.write_all(Direction::ALL[below(6) as usize].name().as_bytes())?;
        }
        out.write_all(b"\n")?;
    }
    Ok(out.flush()?)
}

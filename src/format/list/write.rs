//! Writes a floor as a tile list: the shortest walk to each black tile.

use std::io::{self, Write};

use crate::error::{Error, ErrorKind, Result};
use crate::geometry::{Direction, Hex};
use crate::rule::Rule;
use crate::stencil::floor::{Floor, Stream};

/// A list grows with the cube of the floor's radius.
const MAX_BYTES: u64 = 1 << 30;

pub(in crate::format) fn check_rule(rule: Rule) -> Result<()> {
    if rule != Rule::default() {
        return Err(Error::new(
            ErrorKind::Argument,
            format!("a tile list cannot hold the rule {rule}; save as .hexf or .rle"),
        ));
    }
    Ok(())
}

pub(in crate::format) fn check_size(floor: &dyn Stream) -> Result<()> {
    let line_bytes =
        |tile: Hex| walk_to(tile).iter().map(|(step, times)| step.name().len() as u64 * times).sum::<u64>() + 1;
    let mut bytes = 0;
    floor.for_each(&mut |floor| {
        let sum = floor
            .tiles()
            .try_fold(bytes, |bytes, tile| Some(bytes + line_bytes(tile)).filter(|&bytes| bytes <= MAX_BYTES));
        let cause = "as a tile list this floor would pass the limit of 1 GiB; save it as .hexf";
        bytes = sum.ok_or_else(|| Error::new(ErrorKind::OutOfRange, cause))?;
        Ok(())
    })
}

pub(in crate::format) fn write(floor: &Floor, out: &mut impl Write) -> io::Result<()> {
    const STEPS_AT_ONCE: u64 = 256;
    let repeated = Direction::ALL.map(|step| step.name().repeat(STEPS_AT_ONCE as usize));
    for tile in floor.tiles() {
        for (step, mut left) in walk_to(tile) {
            while left > 0 {
                let steps = left.min(STEPS_AT_ONCE);
                out.write_all(&repeated[step as usize].as_bytes()[..steps as usize * step.name().len()])?;
                left -= steps;
            }
        }
        out.write_all(b"\n")?;
    }
    Ok(())
}

/// Steps and how often to take each. A blank line flips nothing, so the reference tile is `ew`.
fn walk_to(Hex { q, r }: Hex) -> [(Direction, u64); 3] {
    use Direction::{East, NorthEast, NorthWest, SouthEast, SouthWest, West};
    if (q, r) == (0, 0) {
        return [(East, 1), (West, 1), (East, 0)];
    }
    let diagonal = if q.signum() == -r.signum() { q.unsigned_abs().min(r.unsigned_abs()) } else { 0 };
    [
        (if q > 0 { NorthEast } else { SouthWest }, diagonal),
        (if q > 0 { East } else { West }, q.unsigned_abs() - diagonal),
        (if r > 0 { SouthEast } else { NorthWest }, r.unsigned_abs() - diagonal),
    ]
}

//! The plain simulation: a set of black tiles, stepped by looking at the neighbours that the mask leaves.
//! Every fast path is tested against it, tile for tile.

use std::collections::{HashMap, HashSet};

use itertools::iproduct;

use crate::geometry::{Direction, Hex, MASK};
use crate::rule::Rule;

/// The black tiles one day after `black`.
pub fn next_day(black: &HashSet<Hex>, rule: Rule) -> HashSet<Hex> {
    let wrapped = |tile: Hex| rule.torus().map_or(tile, |torus| torus.wrap(tile));
    let offsets = masked_offsets();
    // For each tile that can be black tomorrow, which of its neighbours are black today.
    let mut neighbours: HashMap<Hex, [bool; 6]> = black.iter().map(|&tile| (tile, [false; 6])).collect();
    for (&tile, &(place, offset)) in iproduct!(black, &offsets) {
        neighbours.entry(wrapped(tile - offset)).or_default()[place] = true;
    }
    neighbours.retain(|tile, neighbours| rule.is_black_next_among(black.contains(tile), *neighbours));
    neighbours.into_keys().collect()
}

/// The offsets in the 3x3 square that the mask keeps, each with its place in [`Direction::ALL`]. Rules with letters
/// need that place.
fn masked_offsets() -> Vec<(usize, Hex)> {
    let kept = iproduct!(-1..=1, -1..=1).filter(|&(r, q): &(i64, i64)| MASK[(r + 1) as usize][(q + 1) as usize]);
    let with_place = |(r, q)| {
        let offset = Hex::new(q, r);
        let place = Direction::ALL.iter().position(|&direction| Hex::ORIGIN.step(direction) == offset);
        (place.expect("the mask keeps only neighbours"), offset)
    };
    kept.map(with_place).collect()
}

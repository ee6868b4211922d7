//! The plain simulation: a set of black tiles, stepped by looking at the six neighbours that the mask leaves.
//! Every fast path is tested against it, tile for tile.

use std::collections::{HashMap, HashSet};

use crate::geometry::{Direction, Hex, MASK};
use crate::rule::Rule;

/// The black tiles one day after `black`.
pub fn next_day(black: &HashSet<Hex>, rule: Rule) -> HashSet<Hex> {
    let wrapped = |tile: Hex| rule.torus().map_or(tile, |torus| torus.wrap(tile));
    let mut neighbours: HashMap<Hex, [bool; 6]> = black.iter().map(|&tile| (tile, [false; 6])).collect();
    for &tile in black {
        for (index, direction) in Direction::ALL.into_iter().enumerate() {
            let Hex { q, r } = Hex::ORIGIN.step(direction);
            assert!(MASK[(r + 1) as usize][(q + 1) as usize]);
            // This tile is the neighbour in `direction` of the one that lies the other way.
            neighbours.entry(wrapped(tile - Hex::new(q, r))).or_default()[index] = true;
        }
    }
    neighbours.retain(|tile, neighbours| rule.is_black_next_among(black.contains(tile), *neighbours));
    neighbours.into_keys().collect()
}

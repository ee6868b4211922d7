//! The plain simulation: a set of black tiles, stepped straight from the mask. Every fast path is
//! tested against it, tile for tile.

use std::collections::{HashMap, HashSet};

use crate::geometry::{Hex, MASK};
use crate::rule::Rule;

/// The black tiles one day after `black`.
pub fn next_day(black: &HashSet<Hex>, rule: Rule) -> HashSet<Hex> {
    let mut black_neighbours: HashMap<Hex, u8> = black.iter().map(|&tile| (tile, 0)).collect();
    for tile in black {
        for (r, mask_row) in (tile.r - 1..).zip(MASK) {
            for (q, is_neighbour) in (tile.q - 1..).zip(mask_row) {
                if is_neighbour {
                    let neighbour = rule.torus().map_or(Hex::new(q, r), |torus| torus.wrap(Hex::new(q, r)));
                    *black_neighbours.entry(neighbour).or_default() += 1;
                }
            }
        }
    }
    black_neighbours
        .into_iter()
        .filter(|(tile, neighbours)| rule.is_black_next(black.contains(tile), *neighbours))
        .map(|(tile, _)| tile)
        .collect()
}

//! The arrangements of a tile's black neighbours.
//!
//! A ring has a bit for each neighbour, in the order of `Direction::ALL`. Rings that are the same when
//! turned or mirrored make a class. Two, three and four neighbours have three classes each.

pub(super) const NEIGHBOURS: u8 = 6;

/// A set of the 64 rings.
pub(super) type Rings = u64;

pub(crate) struct Class {
    pub number: u8,
    /// The class's letter. It is empty where all rings with that number of neighbours are one class.
    pub letter: &'static str,
    pub rings: Rings,
}

pub(crate) const CLASSES: [Class; 13] = [
    class("", 0b000000),
    class("", 0b100000),
    class("o", 0b110000),
    class("m", 0b101000),
    class("p", 0b100100),
    class("o", 0b111000),
    class("m", 0b110100),
    class("p", 0b101010),
    class("o", 0b111100),
    class("m", 0b111010),
    class("p", 0b110110),
    class("", 0b111110),
    class("", 0b111111),
];

const fn class(letter: &'static str, mut ring: u8) -> Class {
    let mut rings = 0;
    let mut turns = 0;
    while turns < NEIGHBOURS {
        rings |= 1 << ring | 1 << (ring.reverse_bits() >> 2);
        ring = (ring << 1 | ring >> 5) & 63;
        turns = turns + 1;
    }
    Class { number: ring.count_ones() as u8, letter, rings }
}

/// The rings with this many black neighbours.
pub(super) fn with_number(number: u8) -> Rings {
    CLASSES.iter().filter(|class| class.number == number).map(|class| class.rings).sum()
}

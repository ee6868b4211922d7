//! The rule as bit-sliced logic: each bit of a vector is one tile, and the neighbours are added up with logic gates.
//! The mask is built in, as the circuit is given only the six neighbours that it keeps.
//!
//! ```text
//! .  nw ne
//! w  c  e
//! sw se .
//! ```
//!
//! The naive way adds up the six neighbours of every tile. But the bent triple {nw, ne, w}, moved
//! one row down, is {c, e, sw}. So a sweep that walks down computes each triple once and carries it
//! to the next row. With T black tiles among all seven, the default rule is
//! `T == 2 or (c and T == 3)`, which takes six operations of three inputs:
//!
//! ```text
//! (b0, b1) = full_add(c, e, sw)        carried as (a0, a1)
//! (s, k)   = full_add(a0, b0, se)      T = s + 2 (a1 + b1 + k)
//! next     = exactly_one(a1, b1, k) and (not s or c)
//! ```
//!
//! The other instruction sets get the least that a randomised search found for them: 14 operations
//! of two inputs, 11 with a bitwise select, and 9 with Arm's SHA-3 operations.

use super::lane::{A, B, C, CARRY_FROM_SUM, Gates, Lane};
use crate::rule::Rule;

/// What a circuit keeps of the row above.
pub(super) type Above<L> = [L; 3];

/// A vector of tiles, and of their neighbours that are not [`Above`].
#[derive(Clone, Copy)]
pub(super) struct Neighbourhood<L> {
    pub centre: L,
    pub e: L,
    pub sw: L,
    pub se: L,
}

pub(super) trait Circuit: Copy {
    /// Whether this is the default rule's circuit. Only that is short enough to be swept two rows a turn without
    /// ternary logic.
    const IS_DEFAULT: bool;

    /// Whether it only adds neighbours up. The circuit for letters needs far more registers.
    const IS_TOTALISTIC: bool = true;

    /// What the row below `tiles` needs of them.
    fn carry<L: Lane>(self, tiles: Neighbourhood<L>) -> Above<L>;

    /// The next day of some vectors of a row, each from its tiles and what was carried to it.
    fn next_day<L: Lane, const N: usize>(self, above: [Above<L>; N], tiles: [Neighbourhood<L>; N]) -> [L; N];
}

/// [`Circuit::next_day`] for a circuit that takes one vector at a time.
#[inline(always)]
pub(super) fn each_vector<L: Lane, const N: usize>(
    above: [Above<L>; N],
    tiles: [Neighbourhood<L>; N],
    one_vector: impl Fn(Above<L>, Neighbourhood<L>) -> L,
) -> [L; N] {
    let mut next = [L::zeroed(); N];
    for vector in 0..N {
        next[vector] = one_vector(above[vector], tiles[vector]);
    }
    next
}

#[inline(always)]
fn sum_of_triple<L: Lane>(Neighbourhood { centre, e, sw, .. }: Neighbourhood<L>) -> Above<L> {
    let (low, high) = L::full_add(e, centre, sw);
    [low, high, L::zeroed()]
}

/// The low bit of T, and three bits that are each worth two.
#[inline(always)]
fn sum_of_seven<L: Lane>([a0, a1, _]: Above<L>, tiles: Neighbourhood<L>) -> (L, [L; 3]) {
    let [b0, b1, _] = sum_of_triple(tiles);
    let (odd, carry) = L::full_add(a0, b0, tiles.se);
    (odd, [a1, b1, carry])
}

const EXACTLY_ONE: i32 = (A ^ B ^ C) & !(A & B & C);

/// The default rule's last gate. Its inputs say whether T is 2 or 3, whether T is odd, and whether the tile is black.
const BLACK_NEXT: i32 = A & (!B | C);

/// The default rule.
#[derive(Clone, Copy)]
pub(super) struct B2S12;

impl B2S12 {
    /// The next day of one vector. It repeats the sums of `carry`, but the compiler computes them only once.
    #[inline(always)]
    fn one_vector<L: Lane>(self, above: Above<L>, tiles: Neighbourhood<L>) -> L {
        let Neighbourhood { centre, e, sw, se } = tiles;
        let carried = self.carry(tiles);
        match L::GATES {
            Gates::Ternary => {
                let (odd, [a1, b1, carry]) = sum_of_seven(above, tiles);
                let two_or_three = L::ternary::<EXACTLY_ONE>(a1, b1, carry);
                L::ternary::<BLACK_NEXT>(two_or_three, odd, centre)
            }
            Gates::Sha3 => {
                // A search found this circuit, so its gates have no meaning that would give them names.
                let [g3, g4, _] = above;
                let g2 = e.xor(sw).select(se, sw);
                let g5 = carried[0].xor(g3);
                let g6 = centre.xor_and_not(g3, g5);
                g2.xor3(g4, g6).and_not(g6.select(g2, g5))
            }
            Gates::Select => {
                let (odd, [a1, b1, carry]) = sum_of_seven(above, tiles);
                let not_exactly_one = a1.xor(b1).select(carry, a1.or_not(carry));
                centre.or_not(odd).and_not(not_exactly_one)
            }
            Gates::TwoInputs => {
                // The pairs {ne, w} and {e, sw} each count as "either", plus one more if "both".
                let [nw, either_above, both_above] = above;
                let [_, either, both] = carried;
                let one_more = both.or(both_above);
                // Of the four bits nw, se, either and either_above:
                let first_two = either.xor(nw);
                let last_two = either_above.xor(se);
                let odd = first_two.xor(last_two);
                let one_or_two = first_two.or(last_two.xor(nw)).xor(either_above.and(se));
                // One and one more make two, as do two and no more; one alone only keeps a black tile.
                let misses = one_more.xor(odd).and_not(centre.and_not(one_more));
                one_or_two.and_not(misses)
            }
        }
    }
}

impl Circuit for B2S12 {
    const IS_DEFAULT: bool = true;

    #[inline(always)]
    fn carry<L: Lane>(self, tiles @ Neighbourhood { centre, e, sw, se }: Neighbourhood<L>) -> Above<L> {
        match L::GATES {
            Gates::Ternary | Gates::Select => sum_of_triple(tiles),
            Gates::Sha3 => {
                let g1 = e.xor(sw);
                let g3 = g1.xor3(centre, se);
                [g3, g1.select(se, sw).xor_and_not(g1, g3), L::zeroed()]
            }
            Gates::TwoInputs => [centre, e.or(sw), e.and(sw)],
        }
    }

    #[inline(always)]
    fn next_day<L: Lane, const N: usize>(self, above: [Above<L>; N], tiles: [Neighbourhood<L>; N]) -> [L; N] {
        each_vector(
            above,
            tiles,
            #[inline(always)]
            |above, tiles| self.one_vector(above, tiles),
        )
    }
}

/// As [`B2S12`], but it says which operand each instruction of ternary logic overwrites.
///
/// On Zen 5 the speed depends on that, and the compiler's choice changes with the code around it. This order was the
/// fastest in a search. Only packs gain from it: blocks do not, and stacks and the other circuits get slower.
#[derive(Clone, Copy)]
pub(super) struct PinnedB2S12;

/// As [`Lane::full_add`], with the low bit written onto `a` and the high bit onto a copy of the low one.
#[inline(always)]
fn full_add_onto<L: Lane>(a: L, b: L, c: L) -> (L, L) {
    let low = L::ternary_onto::<{ A ^ B ^ C }>(a, b, c);
    (low, L::ternary_onto::<CARRY_FROM_SUM>(low, b, c))
}

impl Circuit for PinnedB2S12 {
    const IS_DEFAULT: bool = true;

    #[inline(always)]
    fn carry<L: Lane>(self, tiles: Neighbourhood<L>) -> Above<L> {
        if const { !matches!(L::GATES, Gates::Ternary) } {
            return B2S12.carry(tiles);
        }
        let (low, high) = full_add_onto(tiles.e, tiles.sw, tiles.centre);
        [low, high, L::zeroed()]
    }

    #[inline(always)]
    fn next_day<L: Lane, const N: usize>(self, above: [Above<L>; N], tiles: [Neighbourhood<L>; N]) -> [L; N] {
        if const { !matches!(L::GATES, Gates::Ternary) } {
            return B2S12.next_day(above, tiles);
        }
        each_vector(
            above,
            tiles,
            #[inline(always)]
            |[a0, a1, _], tiles| {
                let [b0, b1, _] = self.carry(tiles);
                let (odd, carry) = full_add_onto(a0, tiles.se, b0);
                let two_or_three = L::ternary_onto::<EXACTLY_ONE>(carry, a1, b1);
                L::ternary_onto::<BLACK_NEXT>(two_or_three, odd, tiles.centre)
            },
        )
    }
}

/// Any totalistic rule, from T's three bits t0, t1 and t2.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Totalistic {
    /// The truth tables for CPUs with ternary logic: one for a white tile and one for a black one, with bit n for T =
    /// n.
    results: [u8; 2],
    /// For the others. Every function of three bits is an exclusive or of some of their eight
    /// products: 1, t0, t1, t0 t1 and so on. "T is 1 or 2", for one, is `t0 ^ t1 ^ t0 t2 ^ t1 t2`.
    /// Birth needs one choice of products and survival another, so each is taken for no tiles, the
    /// white ones (bit 0), the black ones (bit 1) or all. That mask is the product's factor.
    factors: [u8; 8],
}

impl Totalistic {
    pub(super) fn of(rule: Rule) -> Totalistic {
        // T counts the tile itself.
        let [birth, survival] = rule.to_bits();
        let [white, black] = [birth, survival << 1];
        let result = |total: u8| white >> total & 1 | (black >> total & 1) << 1;
        let factor =
            |product: u8| (0..8).filter(|total| total & !product == 0).fold(0, |sum, total| sum ^ result(total));
        Totalistic { results: [white, black], factors: std::array::from_fn(|product| factor(product as u8)) }
    }

    #[inline(always)]
    fn by_factors<L: Lane>(self, [t2, t1, t0]: [L; 3], centre: L) -> L {
        let choices = [L::zeroed(), centre.xor(L::splat(!0)), centre, L::splat(!0)];
        let mut terms = [L::zeroed(); 4];
        for (term, factors) in terms.iter_mut().zip(self.factors.as_chunks::<2>().0) {
            *term = choices[usize::from(factors[0] & 3)].xor(t0.and(choices[usize::from(factors[1] & 3)]));
        }
        terms[0].xor(t1.and(terms[1])).xor(t2.and(terms[2].xor(t1.and(terms[3]))))
    }
}

impl Circuit for Totalistic {
    const IS_DEFAULT: bool = false;

    #[inline(always)]
    fn carry<L: Lane>(self, tiles: Neighbourhood<L>) -> Above<L> {
        sum_of_triple(tiles)
    }

    #[inline(always)]
    fn next_day<L: Lane, const N: usize>(self, above: [Above<L>; N], tiles: [Neighbourhood<L>; N]) -> [L; N] {
        let mut totals = [[L::zeroed(); 3]; N];
        for vector in 0..N {
            let (t0, [a1, b1, carry]) = sum_of_seven(above[vector], tiles[vector]);
            let (t1, t2) = L::full_add(a1, b1, carry);
            totals[vector] = [t2, t1, t0];
        }
        let mut next = [L::zeroed(); N];
        if const { matches!(L::GATES, Gates::Ternary) } {
            let white = L::ternaries(self.results[0], totals);
            let black = L::ternaries(self.results[1], totals);
            for vector in 0..N {
                next[vector] = tiles[vector].centre.select(black[vector], white[vector]);
            }
        } else {
            for vector in 0..N {
                next[vector] = self.by_factors(totals[vector], tiles[vector].centre);
            }
        }
        next
    }
}

//! The rule as logic on whole vectors of tiles.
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
//! CPUs with only two-input logic get a circuit of 14 operations, the least that a randomised
//! search found.

use super::lane::{A, B, C, Lane};
use crate::rule::Rule;

/// What a circuit keeps of {nw, ne, w}.
pub(super) type Above<L> = [L; 3];

pub(super) trait Circuit: Copy {
    #[inline(always)]
    fn start<L: Lane>(self, nw: L, ne: L, w: L) -> Above<L> {
        sum_of_triple(nw, ne, w)
    }

    /// The next day of `centre`. Leaves `above` ready for the row below.
    fn step<L: Lane>(self, above: &mut Above<L>, centre: L, e: L, sw: L, se: L) -> L;
}

#[inline(always)]
fn sum_of_triple<L: Lane>(nw: L, ne: L, w: L) -> Above<L> {
    let (low, high) = L::full_add(nw, ne, w);
    [low, high, L::zeroed()]
}

/// The low bit of T, and three bits that are each worth two.
#[inline(always)]
fn sum_of_seven<L: Lane>(above: &mut Above<L>, centre: L, e: L, sw: L, se: L) -> (L, [L; 3]) {
    let [a0, a1, _] = std::mem::replace(above, sum_of_triple(centre, e, sw));
    let (odd, carry) = L::full_add(a0, above[0], se);
    (odd, [a1, above[1], carry])
}

/// The default rule.
#[derive(Clone, Copy)]
pub(super) struct B2S12;

impl Circuit for B2S12 {
    #[inline(always)]
    fn start<L: Lane>(self, nw: L, ne: L, w: L) -> Above<L> {
        if L::TERNARY { sum_of_triple(nw, ne, w) } else { [nw, ne.or(w), ne.and(w)] }
    }

    #[inline(always)]
    fn step<L: Lane>(self, above: &mut Above<L>, centre: L, e: L, sw: L, se: L) -> L {
        if L::TERNARY {
            let (odd, [a1, b1, carry]) = sum_of_seven(above, centre, e, sw, se);
            let two_or_three = L::ternary::<{ (A ^ B ^ C) & !(A & B & C) }>(a1, b1, carry);
            return L::ternary::<{ A & (!B | C) }>(two_or_three, odd, centre);
        }
        // The pairs {ne, w} and {e, sw} each count as "either", plus one more if "both".
        let [nw, either_above, both_above] = std::mem::replace(above, self.start(centre, e, sw));
        let [_, either, both] = *above;
        let one_more = both.or(both_above);
        // Of the four bits nw, se, either and either_above:
        let (first_two, last_two) = (either.xor(nw), either_above.xor(se));
        let odd = first_two.xor(last_two);
        let one_or_two = first_two.or(last_two.xor(nw)).xor(either_above.and(se));
        // One and one more make two, as do two and no more; one alone only keeps a black tile.
        let misses = one_more.xor(odd).and_not(centre.and_not(one_more));
        one_or_two.and_not(misses)
    }
}

/// Any rule, from T's three bits t0, t1 and t2.
///
/// Every function of three bits is an exclusive or of some of their eight products: 1, t0, t1,
/// t0 t1 and so on. "T is 1 or 2", for one, is `t0 ^ t1 ^ t0 t2 ^ t1 t2`. Birth needs one choice of
/// products and survival another, so each product is taken for no tiles, the white ones, the black
/// ones or all. That mask is the product's factor, and is looked up instead of computed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Table {
    /// By the bits of T in the product. Bit 0 is the factor for a white centre, bit 1 for a black.
    factors: [u8; 8],
}

impl Table {
    fn of(rule: Rule) -> Table {
        let result = |total: u8| {
            let black = total.checked_sub(1).is_some_and(|neighbours| rule.is_black_next(true, neighbours));
            u8::from(rule.is_black_next(false, total)) | u8::from(black) << 1
        };
        let factor =
            |product: u8| (0..8).filter(|total| total & !product == 0).fold(0, |sum, total| sum ^ result(total));
        Table { factors: std::array::from_fn(|product| factor(product as u8)) }
    }
}

impl Circuit for Table {
    #[inline(always)]
    fn step<L: Lane>(self, above: &mut Above<L>, centre: L, e: L, sw: L, se: L) -> L {
        let (t0, [a1, b1, carry]) = sum_of_seven(above, centre, e, sw, se);
        let (t1, t2) = L::full_add(a1, b1, carry);
        let choices = [L::zeroed(), centre.xor(L::splat(!0)), centre, L::splat(!0)];
        let mut terms = [L::zeroed(); 4];
        for (term, factors) in terms.iter_mut().zip(self.factors.as_chunks::<2>().0) {
            *term = choices[usize::from(factors[0] & 3)].xor_and(t0, choices[usize::from(factors[1] & 3)]);
        }
        terms[0].xor_and(t1, terms[1]).xor_and(t2, terms[2].xor_and(t1, terms[3]))
    }
}

/// Which circuit runs a rule.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Logic {
    Default,
    Other(Table),
}

impl Logic {
    pub fn of(rule: Rule) -> Logic {
        if rule == Rule::default() { Logic::Default } else { Logic::Other(Table::of(rule)) }
    }
}

//! Rules with letters, as logic on whole vectors of tiles.
//!
//! Beside the number of black neighbours, two bits tell the classes apart. One says that every second
//! neighbour, `{e, sw, nw}` or `{se, w, ne}`, has one colour. The other says that the three pairs of
//! opposite neighbours all differ, or all agree.
//!
//! ```text
//!              2   3   4 black neighbours
//! alternate    m   p   m
//! pairs only   p   o   p
//! neither      o   m   o
//! ```

use super::circuit::{Above, Circuit, Neighbourhood, each_vector};
use super::lane::{A, B, C, Gates, Lane};
use crate::rule::{CLASSES, Rule};

/// For each of the [`CLASSES`], whether it gives birth (bit 0) and survival (bit 1).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Letters([u8; 13]);

impl Letters {
    pub(super) fn of(rule: Rule) -> Letters {
        let has = |half: u32, rings: u64| u8::from((rule.to_table() >> half) as u64 & rings != 0);
        Letters(CLASSES.map(|class| has(0, class.rings) | has(64, class.rings) << 1))
    }

    #[inline(always)]
    fn one_vector<L: Lane>(self, [nw, ne, w]: Above<L>, Neighbourhood { centre, e, sw, se }: Neighbourhood<L>) -> L {
        let (a0, a1) = L::full_add(e, sw, nw);
        let (b0, b1) = L::full_add(se, w, ne);
        let ones = a0.xor(b0);
        let (twos, fours) = L::full_add(a1, b1, a0.and(b0));
        // Three tiles of one colour sum to 0 or 3, whose two bits are equal.
        let pairs = [e.xor(w), se.xor(nw), sw.xor(ne)];
        let (not_alternate, not_pairs) = match L::GATES {
            Gates::Ternary => (
                L::ternary::<{ A & (B ^ C) }>(a0.xor(a1), b0, b1),
                L::ternary::<{ (A ^ B) | (B ^ C) }>(pairs[0], pairs[1], pairs[2]),
            ),
            _ => (a0.xor(a1).and(b0.xor(b1)), pairs[0].xor(pairs[1]).or(pairs[1].xor(pairs[2]))),
        };

        let choices = [L::zeroed(), centre.xor(L::splat(!0)), centre, L::splat(!0)];
        let mut results = [L::zeroed(); 13];
        for (result, code) in results.iter_mut().zip(self.0) {
            *result = choices[usize::from(code & 3)];
        }
        let [zero, one, o2, m2, p2, o3, m3, p3, o4, m4, p4, five, six] = results;
        let two = not_alternate.select(not_pairs.select(o2, p2), m2);
        let three = not_alternate.select(not_pairs.select(m3, o3), p3);
        let four = not_alternate.select(not_pairs.select(o4, p4), m4);
        fours.select(
            twos.select(six, ones.select(five, four)),
            twos.select(ones.select(three, two), ones.select(one, zero)),
        )
    }
}

impl Circuit for Letters {
    const IS_DEFAULT: bool = false;
    const IS_TOTALISTIC: bool = false;

    #[inline(always)]
    fn carry<L: Lane>(self, Neighbourhood { centre, e, sw, .. }: Neighbourhood<L>) -> Above<L> {
        [centre, e, sw]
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

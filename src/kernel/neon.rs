//! NEON.

use std::arch::aarch64::*;

use super::backend::{Backend, backend};
use super::classify::{Bytes, Classify, MASKS, classes, classifier, masks};
use super::lane::{Gates, Lane, vector_lane};

/// With the SHA-3 operations where the CPU has them, as Apple's and Graviton 3 do.
pub(super) fn neon() -> Option<&'static Backend> {
    backend!(is_aarch64_feature_detected["neon", "sha3"], lane: Sha3Neon, strands: 8, bytes: NeonBytes)
        .or_else(first_neon)
}

pub(super) fn first_neon() -> Option<&'static Backend> {
    backend!(is_aarch64_feature_detected["neon"], lane: Neon, strands: 8, bytes: NeonBytes)
}

macro_rules! neon_lane {
    ($name:ident, $features:tt, $gates:expr, $($more:tt)*) => {
        vector_lane! {
            $name(uint8x16_t), $features, $gates,
            shifts: |a, bits| [
                vreinterpretq_u8_u64(vshlq_u64(vreinterpretq_u64_u8(a), vdupq_n_s64(bits.into()))),
                vreinterpretq_u8_u64(vshlq_u64(vreinterpretq_u64_u8(a), vdupq_n_s64((-bits).into())))
            ];
            and(a, b) = vandq_u8(a, b);
            or(a, b) = vorrq_u8(a, b);
            xor(a, b) = veorq_u8(a, b);
            and_not(a, b) = vbicq_u8(a, b);
            or_not(a, b) = vornq_u8(a, b);
            select(a, ones, zeros) = vbslq_u8(a, ones, zeros);
            next_words(a, after) = vextq_u8::<8>(a, after);
            next_bytes(a, after) = vextq_u8::<1>(a, after);
            previous_words(a, before) = vextq_u8::<8>(before, a);
            previous_bytes(a, before) = vextq_u8::<15>(before, a);
            $($more)*
        }
    };
}

neon_lane! { Neon, ["neon"], Gates::Select, }

neon_lane! {
    Sha3Neon, ["neon", "sha3"], Gates::Sha3,
    xor3(a, b, c) = veor3q_u8(a, b, c);
    xor_and_not(a, b, c) = vbcaxq_u8(a, b, c);
}

/// The class of each ASCII byte, with its lowest bit set if the scan knows the byte.
const fn class_table(tidy: bool) -> [u8; 128] {
    let (mut table, mut index) = ([0; 128], 0);
    while index < classes(tidy).len() {
        let (byte, class) = classes(tidy)[index];
        (table[byte as usize], table[byte.to_ascii_uppercase() as usize]) = (class | 1, class | 1);
        index += 1;
    }
    table
}

classifier!(NeonBytes, ["neon"], |bytes, TIDY| {
    let [low, high]: [uint8x16x4_t; 2] = bytemuck::cast(const { class_table(TIDY) });
    let mut quarters: [uint8x16_t; 4] = bytemuck::cast(*bytes);
    for quarter in &mut quarters {
        // A look-up takes 64 entries, and gives 0 beyond them.
        *quarter = vorrq_u8(vqtbl4q_u8(low, *quarter), vqtbl4q_u8(high, vsubq_u8(*quarter, vdupq_n_u8(64))));
    }
    let [a, b, c, d] = quarters;
    // Gives each byte of a word its own bit, so that pairwise sums gather a mask.
    let weights: uint8x16_t = bytemuck::cast([0x8040_2010_0804_0201_u64; 2]);
    let mut found = [0; MASKS];
    for (bit, mask) in found[..masks(TIDY)].iter_mut().enumerate() {
        let weighed = |quarter| vandq_u8(vtstq_u8(quarter, vdupq_n_u8(0x80 >> bit)), weights);
        let sums = vpaddq_u8(vpaddq_u8(weighed(a), weighed(b)), vpaddq_u8(weighed(c), weighed(d)));
        *mask = vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)));
    }
    (vminvq_u8(vminq_u8(vminq_u8(a, b), vminq_u8(c, d))) != 0).then_some(found.into())
});

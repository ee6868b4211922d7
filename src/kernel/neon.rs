//! NEON.

use std::arch::aarch64::*;

use super::backend::{Backend, backend};
use super::classify::{Bytes, CLEAN_BYTES, Classify, classifier};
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

classifier!(NeonBytes, ["neon"], |bytes| {
    let quarters: [uint8x16_t; 4] = bytemuck::cast(*bytes);
    // Gives each byte of a word its own bit, so that pairwise sums gather a mask.
    let weights: uint8x16_t = bytemuck::cast([0x8040_2010_0804_0201_u64; 2]);
    let equal = |byte: u8| {
        let [a, b, c, d] = quarters.map(|quarter| vandq_u8(vceqq_u8(quarter, vdupq_n_u8(byte)), weights));
        let sums = vpaddq_u8(vpaddq_u8(a, b), vpaddq_u8(c, d));
        vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)))
    };
    Bytes::from_masks(CLEAN_BYTES.map(equal))
});

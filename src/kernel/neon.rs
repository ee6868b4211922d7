//! NEON.

use std::arch::aarch64::*;

use super::backend::{Backend, backend};
use super::classify::{Bytes, CLEAN_BYTES, Classify, classifier};
use super::lane::{Lane, vector_lane};

pub(super) fn neon() -> Option<&'static Backend> {
    backend!(is_aarch64_feature_detected["neon"], block: Neon, rows: [Neon, Neon], bytes: NeonBytes)
}

vector_lane! {
    Neon(uint64x2_t), ["neon"], |a, b, bits|
    and: vandq_u64(a, b), or: vorrq_u64(a, b), xor: veorq_u64(a, b), and_not: vbicq_u64(a, b),
    shift_left: vshlq_u64(a, vdupq_n_s64(bits.into())), shift_right: vshlq_u64(a, vdupq_n_s64((-bits).into()))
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

//! NEON.

use std::arch::aarch64::*;
use std::sync::LazyLock;

use super::classify::{Bytes, Classify, MASKS, classes, classifier, masks};
use super::lane::{Gates, Lane, vector_lane};
use super::simd::{SimdKernel, simd};

/// The NEON kernel. It uses the SHA-3 operations where the CPU has them, except on Arm's own cores, such as Graviton
/// 3's. Those run them on one pipe of four. For eight vectors, llvm-mca 19 expects 32 cycles with them and 24 without
/// on Neoverse V1, but 28 and 31 on Apple M1.
pub(super) fn neon() -> Option<&'static SimdKernel> {
    static IS_ARMS_OWN: LazyLock<bool> = LazyLock::new(|| {
        const ARM_LIMITED: u64 = 0x41;
        let identity = std::fs::read_to_string("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1");
        let identity = identity.ok().and_then(|text| u64::from_str_radix(text.trim().strip_prefix("0x")?, 16).ok());
        identity.is_some_and(|identity| identity >> 24 & 0xff == ARM_LIMITED)
    });
    sha3_neon().filter(|_| !*IS_ARMS_OWN).or_else(first_neon)
}

pub(super) fn sha3_neon() -> Option<&'static SimdKernel> {
    simd!(is_aarch64_feature_detected["neon", "sha3"], lane: Sha3Neon, planes: 8, bytes: NeonBytes)
}

pub(super) fn first_neon() -> Option<&'static SimdKernel> {
    simd!(is_aarch64_feature_detected["neon"], lane: Neon, planes: 8, bytes: NeonBytes)
}

/// Given `vbslq_u8`, the compiler takes most selects apart into three operations.
#[inline]
#[target_feature(enable = "neon")]
fn select(mut mask: uint8x16_t, ones: uint8x16_t, zeros: uint8x16_t) -> uint8x16_t {
    // SAFETY: the instruction is NEON's, and touches nothing but its three registers.
    unsafe {
        std::arch::asm!(
            "bsl {0:v}.16b, {1:v}.16b, {2:v}.16b",
            inout(vreg) mask, in(vreg) ones, in(vreg) zeros,
            options(pure, nomem, nostack, preserves_flags)
        );
    }
    mask
}

/// Given `veorq_u8`, the compiler regroups the adders' sums, and needs one more.
#[inline]
#[target_feature(enable = "neon")]
fn xor(a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
    let result;
    // SAFETY: as for `select`.
    unsafe {
        std::arch::asm!(
            "eor {0:v}.16b, {1:v}.16b, {2:v}.16b",
            lateout(vreg) result, in(vreg) a, in(vreg) b,
            options(pure, nomem, nostack, preserves_flags)
        );
    }
    result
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
            and_not(a, b) = vbicq_u8(a, b);
            or_not(a, b) = vornq_u8(a, b);
            select(a, ones, zeros) = select(a, ones, zeros);
            next_words(a, after) = vextq_u8::<8>(a, after);
            next_bytes(a, after) = vextq_u8::<1>(a, after);
            previous_words(a, before) = vextq_u8::<8>(before, a);
            previous_bytes(a, before) = vextq_u8::<15>(before, a);
            $($more)*
        }
    };
}

neon_lane! {
    Neon, ["neon"], Gates::Select,
    xor(a, b) = xor(a, b);
}

neon_lane! {
    Sha3Neon, ["neon", "sha3"], Gates::Sha3,
    xor(a, b) = veorq_u8(a, b);
    xor3(a, b, c) = veor3q_u8(a, b, c);
    xor_and_not(a, b, c) = vbcaxq_u8(a, b, c);
}

/// The class of each ASCII byte, with its lowest bit set if the scan knows the byte.
const fn class_table(tidy: bool) -> [u8; 128] {
    let mut table = [0; 128];
    let mut index = 0;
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
    let having = |class_bits: u8| {
        let weighed = |quarter| vandq_u8(vtstq_u8(quarter, vdupq_n_u8(class_bits)), weights);
        let sums = vpaddq_u8(vpaddq_u8(weighed(a), weighed(b)), vpaddq_u8(weighed(c), weighed(d)));
        vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)))
    };
    let mut found = [0; MASKS];
    for (bit, mask) in found[..masks(TIDY)].iter_mut().enumerate() {
        *mask = having(0x80 >> bit);
    }
    Bytes::new(found, having(0xff))
});

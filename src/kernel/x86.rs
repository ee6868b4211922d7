//! AVX2 and AVX-512.

use std::arch::x86_64::*;

use super::backend::{Backend, backend};
use super::classify::{Bytes, CLEAN_BYTES, Classify, classifier};
use super::lane::{Gates, Lane, vector_lane};

pub(super) fn avx2() -> Option<&'static Backend> {
    backend!(is_x86_feature_detected["avx2", "bmi1", "bmi2", "lzcnt", "popcnt"], lane: Ymm, strands: 8, bytes: Avx2Bytes)
}

/// From Ice Lake and Zen 4 on, a funnel shift and a population count are one instruction each,
/// which the compiler finds by itself.
pub(super) fn avx512() -> Option<&'static Backend> {
    let newer = backend!(
        is_x86_feature_detected[
            "avx512f", "avx512bw", "avx512vl", "avx512vbmi2", "avx512vpopcntdq", "avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "popcnt"
        ],
        lane: Zmm, strands: 4, bytes: Avx512Bytes
    );
    newer.or_else(first_avx512)
}

pub(super) fn first_avx512() -> Option<&'static Backend> {
    backend!(
        is_x86_feature_detected["avx512f", "avx512bw", "avx512vl", "avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "popcnt"],
        lane: Zmm, strands: 4, bytes: Avx512Bytes
    )
}

vector_lane! {
    Ymm(__m256i), ["avx2"], Gates::TwoInputs,
    shifts: |a, bits| [_mm256_sll_epi64(a, _mm_cvtsi32_si128(bits)), _mm256_srl_epi64(a, _mm_cvtsi32_si128(bits))];
    and(a, b) = _mm256_and_si256(a, b);
    or(a, b) = _mm256_or_si256(a, b);
    xor(a, b) = _mm256_xor_si256(a, b);
    and_not(a, b) = _mm256_andnot_si256(b, a);
    // A byte shift stays within each half, so it needs the half that lies between the two vectors.
    next_words(a, after) = _mm256_alignr_epi8::<8>(_mm256_permute2x128_si256::<0x21>(a, after), a);
    next_bytes(a, after) = _mm256_alignr_epi8::<1>(_mm256_permute2x128_si256::<0x21>(a, after), a);
    previous_words(a, before) = _mm256_alignr_epi8::<8>(a, _mm256_permute2x128_si256::<0x21>(before, a));
    previous_bytes(a, before) = _mm256_alignr_epi8::<15>(a, _mm256_permute2x128_si256::<0x21>(before, a));
}

vector_lane! {
    Zmm(__m512i), ["avx512f"], Gates::Ternary,
    shifts: |a, bits| [_mm512_sll_epi64(a, _mm_cvtsi32_si128(bits)), _mm512_srl_epi64(a, _mm_cvtsi32_si128(bits))],
    ternary: _mm512_ternarylogic_epi64;
    and(a, b) = _mm512_and_si512(a, b);
    or(a, b) = _mm512_or_si512(a, b);
    xor(a, b) = _mm512_xor_si512(a, b);
    and_not(a, b) = _mm512_andnot_si512(b, a);
    next_words(a, after) = _mm512_alignr_epi64::<1>(after, a);
    previous_words(a, before) = _mm512_alignr_epi64::<7>(a, before);
}

/// The six bytes differ in their low four bits, so one shuffle looks up what a byte must be, and
/// another its class: the three bits of [`Bytes`], from the top down.
const CLASSES: [(u8, u8); 6] = [(b'e', 0xa0), (b'w', 0x80), (b'n', 0xe0), (b's', 0xc0), (b'\r', 0x20), (b'\n', 0x00)];

const fn shuffle_table(classes: bool) -> [u8; 32] {
    // A shuffle turns bytes from 0x80 up into 0, so no byte is equal to this filler's look-up.
    let mut table = [0x80; 32];
    let mut index = 0;
    while index < CLASSES.len() {
        let (byte, class) = CLASSES[index];
        table[byte as usize % 16] = if classes { class } else { byte };
        table[byte as usize % 16 + 16] = table[byte as usize % 16];
        index += 1;
    }
    table
}

classifier!(Avx2Bytes, ["avx2"], |bytes| {
    let [expected, classes]: [__m256i; 2] = bytemuck::cast(const { [shuffle_table(false), shuffle_table(true)] });
    let halves: [__m256i; 2] = bytemuck::cast(*bytes);
    let mut planes = [0u64; 3];
    let mut known = _mm256_set1_epi8(-1);
    for (half, shift) in halves.into_iter().zip([0, 32]) {
        known = _mm256_and_si256(known, _mm256_cmpeq_epi8(_mm256_shuffle_epi8(expected, half), half));
        let mut class = _mm256_shuffle_epi8(classes, half);
        for plane in &mut planes {
            *plane |= u64::from(_mm256_movemask_epi8(class) as u32) << shift;
            class = _mm256_add_epi8(class, class);
        }
    }
    let [letter, prefix, first] = planes;
    (_mm256_movemask_epi8(known) == -1).then_some(Bytes { letter, prefix, first })
});

classifier!(Avx512Bytes, ["avx512f", "avx512bw"], |bytes| {
    let mut masks = [0; 6];
    for (mask, byte) in masks.iter_mut().zip(CLEAN_BYTES) {
        *mask = _mm512_cmpeq_epi8_mask(bytemuck::cast(*bytes), _mm512_set1_epi8(byte as i8));
    }
    Bytes::from_masks(masks)
});

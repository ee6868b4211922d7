//! SSE2, AVX2 and AVX-512.

use std::arch::x86_64::*;

use super::classify::{Bytes, Classify, MASKS, PlainBytes, classes, classifier, masks};
use super::lane::{Gates, Lane, vector_lane};
use super::simd::{SimdKernel, simd};

/// The SSE2 kernel, which every x86-64 CPU can run. Given plain words, the compiler uses SSE2 only for some loops, and
/// which those are changes with the code around them.
pub(super) fn sse2() -> Option<&'static SimdKernel> {
    simd!(is_x86_feature_detected["sse2"], lane: Xmm, planes: 8, bytes: PlainBytes)
}

pub(super) fn avx2() -> Option<&'static SimdKernel> {
    simd!(is_x86_feature_detected["avx2", "bmi1", "bmi2", "lzcnt", "popcnt"], lane: Ymm, planes: 8, bytes: Avx2Bytes)
}

/// From Ice Lake and Zen 4 on, a funnel shift and a population count are one instruction each,
/// which the compiler finds by itself.
pub(super) fn avx512() -> Option<&'static SimdKernel> {
    let newer = simd!(
        is_x86_feature_detected[
            "avx512f", "avx512bw", "avx512vl", "avx512vbmi2", "avx512vpopcntdq", "avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "popcnt"
        ],
        lane: Zmm, planes: 4, bytes: Avx512Bytes
    );
    newer.or_else(first_avx512)
}

pub(super) fn first_avx512() -> Option<&'static SimdKernel> {
    simd!(
        is_x86_feature_detected["avx512f", "avx512bw", "avx512vl", "avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "popcnt"],
        lane: Zmm, planes: 4, bytes: Avx512Bytes
    )
}

vector_lane! {
    Xmm(__m128i), ["sse2"], Gates::TwoInputs,
    shifts: |a, bits| [_mm_sll_epi64(a, _mm_cvtsi32_si128(bits)), _mm_srl_epi64(a, _mm_cvtsi32_si128(bits))];
    and(a, b) = _mm_and_si128(a, b);
    or(a, b) = _mm_or_si128(a, b);
    xor(a, b) = _mm_xor_si128(a, b);
    and_not(a, b) = _mm_andnot_si128(b, a);
    next_words(a, after) = _mm_castpd_si128(_mm_shuffle_pd::<1>(_mm_castsi128_pd(a), _mm_castsi128_pd(after)));
    next_bytes(a, after) = _mm_or_si128(_mm_srli_si128::<1>(a), _mm_slli_si128::<15>(after));
    previous_words(a, before) = _mm_castpd_si128(_mm_shuffle_pd::<1>(_mm_castsi128_pd(before), _mm_castsi128_pd(a)));
    previous_bytes(a, before) = _mm_or_si128(_mm_slli_si128::<1>(a), _mm_srli_si128::<15>(before));
}

vector_lane! {
    Ymm(__m256i), ["avx2"], Gates::TwoInputs,
    shifts: |a, bits| [_mm256_sll_epi64(a, _mm_cvtsi32_si128(bits)), _mm256_srl_epi64(a, _mm_cvtsi32_si128(bits))],
    black_words: 15 ^ _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(a, _mm256_setzero_si256()))) as u32;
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
    black_words: u32::from(_mm512_test_epi64_mask(a, a)),
    ternary: [_mm512_ternarylogic_epi64, ternary_onto];
    and(a, b) = _mm512_and_si512(a, b);
    or(a, b) = _mm512_or_si512(a, b);
    xor(a, b) = _mm512_xor_si512(a, b);
    and_not(a, b) = _mm512_andnot_si512(b, a);
    next_words(a, after) = _mm512_alignr_epi64::<1>(after, a);
    previous_words(a, before) = _mm512_alignr_epi64::<7>(a, before);
}

/// The compiler may swap the operands of the intrinsic, but not those of an instruction that is spelled out.
#[inline]
#[target_feature(enable = "avx512f")]
fn ternary_onto<const TABLE: i32>(mut a: __m512i, b: __m512i, c: __m512i) -> __m512i {
    // SAFETY: the instruction needs only the feature above, and writes only `a`.
    unsafe {
        std::arch::asm!(
            "vpternlogq {a}, {b}, {c}, {table}",
            a = inout(zmm_reg) a,
            b = in(zmm_reg) b,
            c = in(zmm_reg) c,
            table = const TABLE,
            options(pure, nomem, nostack, preserves_flags)
        );
    }
    a
}

/// The bytes that the scan knows differ in their low four bits, so one shuffle looks up what a byte
/// must be, and another its class. Only the single quote has those of `w`, and is moved to this place.
const SINGLE_QUOTE_PLACE: u8 = 1;

const fn shuffle_tables<const BYTES: usize>(tidy: bool) -> [[u8; BYTES]; 2] {
    // A shuffle turns bytes from 0x80 up into 0, so no byte is equal to this filler's look-up.
    let mut tables = [[0x80; BYTES]; 2];
    let mut index = 0;
    while index < classes(tidy).len() * BYTES / 16 {
        let (byte, class) = classes(tidy)[index % classes(tidy).len()];
        let place =
            index / classes(tidy).len() * 16 + if byte == b'\'' { SINGLE_QUOTE_PLACE } else { byte % 16 } as usize;
        tables[0][place] = byte;
        tables[1][place] = class;
        index += 1;
    }
    tables
}

classifier!(Avx2Bytes, ["avx2"], |bytes, TIDY| {
    let [expected, classes]: [__m256i; 2] = bytemuck::cast(const { shuffle_tables::<32>(TIDY) });
    let halves: [__m256i; 2] = bytemuck::cast(*bytes);
    let mut found = [0u64; MASKS];
    let mut known = 0;
    for (half, shift) in halves.into_iter().zip([0, 32]) {
        // Letters have bit 6, and lower-case ones bit 5 too.
        let half = _mm256_or_si256(half, _mm256_and_si256(_mm256_srli_epi16::<1>(half), _mm256_set1_epi8(0x20)));
        let is_single_quote = _mm256_cmpeq_epi8(half, _mm256_set1_epi8(b'\'' as i8));
        let places = if TIDY {
            half
        } else {
            _mm256_blendv_epi8(half, _mm256_set1_epi8(SINGLE_QUOTE_PLACE as i8), is_single_quote)
        };
        let is_known = _mm256_cmpeq_epi8(_mm256_shuffle_epi8(expected, places), half);
        known |= u64::from(_mm256_movemask_epi8(is_known) as u32) << shift;
        let mut class = _mm256_shuffle_epi8(classes, places);
        for mask in &mut found[..masks(TIDY)] {
            *mask |= u64::from(_mm256_movemask_epi8(class) as u32) << shift;
            class = _mm256_add_epi8(class, class);
        }
    }
    Bytes::new(found, known)
});

classifier!(Avx512Bytes, ["avx512f", "avx512bw"], |bytes, TIDY| {
    let [expected, classes]: [__m512i; 2] = bytemuck::cast(const { shuffle_tables::<64>(TIDY) });
    let bytes: __m512i = bytemuck::cast(*bytes);
    let bytes = _mm512_or_si512(bytes, _mm512_and_si512(_mm512_srli_epi16::<1>(bytes), _mm512_set1_epi8(0x20)));
    let single_quotes = if TIDY { 0 } else { _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(b'\'' as i8)) };
    let places = _mm512_mask_set1_epi8(bytes, single_quotes, SINGLE_QUOTE_PLACE as i8);
    let class = _mm512_shuffle_epi8(classes, places);
    let mut found = [0; MASKS];
    for (bit, mask) in found[..masks(TIDY)].iter_mut().enumerate() {
        *mask = _mm512_test_epi8_mask(class, _mm512_set1_epi8((0x80u8 >> bit) as i8));
    }
    Bytes::new(found, _mm512_cmpeq_epi8_mask(_mm512_shuffle_epi8(expected, places), bytes))
});

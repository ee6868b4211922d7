//! Sorts 64 bytes of a tile list into bit masks.

/// Bit n of each mask says what byte n is.
#[derive(Clone, Copy)]
pub(super) struct Bytes {
    /// `e`, `w`, `n` or `s`, and not a line end.
    pub letter: u64,
    /// `n` or `s`.
    pub prefix: u64,
    /// `e`, `n` or CR: the first of each pair.
    pub first: u64,
}

impl Bytes {
    /// From the masks of the bytes in [`CLEAN_BYTES`].
    #[inline(always)]
    pub fn from_masks([e, w, n, s, cr, lf]: [u64; 6]) -> Option<Bytes> {
        let letter = e | w | n | s;
        (letter | cr | lf == !0).then_some(Bytes { letter, prefix: n | s, first: e | n | cr })
    }
}

pub(super) const CLEAN_BYTES: [u8; 6] = *b"ewns\r\n";

pub(super) trait Classify {
    /// The CPU features that it needs.
    const FEATURES: &[&str] = &[];

    /// `None` if any byte is not one of [`CLEAN_BYTES`].
    fn classify(bytes: &[u8; 64]) -> Option<Bytes>;
}

/// Classifies eight bytes at a time in plain words.
pub(super) struct PlainBytes;

impl Classify for PlainBytes {
    #[inline(always)]
    fn classify(bytes: &[u8; 64]) -> Option<Bytes> {
        // Bit n of plane k is bit k of byte n.
        let mut planes = [0u64; 8];
        for (index, eight) in bytes.as_chunks::<8>().0.iter().enumerate() {
            let word = u64::from_le_bytes(*eight);
            for (bit, plane) in planes.iter_mut().enumerate() {
                let gathered = (word >> bit & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080) >> 56;
                *plane |= gathered << (8 * index);
            }
        }
        let equal = |byte: u8| {
            (0..8).fold(!0, |mask, bit| mask & if byte >> bit & 1 == 1 { planes[bit] } else { !planes[bit] })
        };
        Bytes::from_masks(CLEAN_BYTES.map(equal))
    }
}

/// Defines a [`Classify`] from its CPU features and a body. The body has no `unsafe`, so it
/// compiles only if the features are enough for it.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! classifier {
    ($name:ident, [$($feature:tt),+], |$bytes:ident| $body:block) => {
        struct $name;

        impl Classify for $name {
            const FEATURES: &[&str] = &[$($feature),+];

            #[inline(always)]
            fn classify(bytes: &[u8; 64]) -> Option<Bytes> {
                #[inline]
                $(#[target_feature(enable = $feature)])+
                fn with_features($bytes: &[u8; 64]) -> Option<Bytes> $body

                // SAFETY: the type is private to its module, which uses it only in a back end. That
                // is handed out after its CPU features were detected, and they cover `FEATURES`.
                unsafe { with_features(bytes) }
            }
        }
    };
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) use classifier;

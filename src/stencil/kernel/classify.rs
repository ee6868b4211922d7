//! Sorts 64 bytes of a tile list into bit masks.

/// Bit n of each mask says what byte n is. One that is in none is a separator.
#[derive(Clone, Copy, Default)]
pub(super) struct Bytes {
    /// `e`, `w`, `n` or `s`, in either case.
    pub letter: u64,
    /// `n` or `s`.
    pub prefix: u64,
    /// `e`, `n`, CR or a double quote: the first of each pair.
    pub first: u64,
    /// CR or LF. It is not computed for tidy text, where every byte that is no letter is a line end.
    pub line_end: u64,
    pub quote: u64,
    /// The bytes that have any of the [`classes`]. For all others, the masks above mean nothing.
    pub known: u64,
}

/// The masks of [`Bytes`], as the bits of a byte's class from the top down.
pub(super) const MASKS: usize = 5;

impl Bytes {
    #[inline(always)]
    pub fn new([letter, prefix, first, line_end, quote]: [u64; MASKS], known: u64) -> Bytes {
        Bytes { letter, prefix, first, line_end, quote, known }
    }

    #[inline(always)]
    pub fn if_all_known(self) -> Option<Bytes> {
        (self.known == !0).then_some(self)
    }
}

/// What the scan can read, with letters in lower case, and the class of each.
#[inline(always)]
pub(super) const fn classes(tidy: bool) -> &'static [(u8, u8)] {
    const ALL: [(u8, u8); 12] = [
        (b'e', 0xa0),
        (b'w', 0x80),
        (b'n', 0xe0),
        (b's', 0xc0),
        (b'\r', 0x30),
        (b'\n', 0x10),
        (b'"', 0x28),
        (b'\'', 0x08),
        (b' ', 0),
        (b'\t', 0),
        (b',', 0),
        (b';', 0),
    ];
    if tidy { ALL.split_at(6).0 } else { &ALL }
}

/// How many of the masks are needed.
pub(super) const fn masks(tidy: bool) -> usize {
    if tidy { 3 } else { MASKS }
}

pub(super) trait Classify {
    /// The CPU features that it needs.
    const FEATURES: &[&str] = &[];

    /// Tidy text has only letters and line ends.
    fn classify<const TIDY: bool>(bytes: &[u8; 64]) -> Bytes;
}

/// Classifies eight bytes at a time in plain words.
pub(super) struct PlainBytes;

impl Classify for PlainBytes {
    #[inline(always)]
    fn classify<const TIDY: bool>(bytes: &[u8; 64]) -> Bytes {
        // Bit n of plane k is bit k of byte n.
        let mut planes = [0u64; 8];
        for (index, eight) in bytes.as_chunks::<8>().0.iter().enumerate() {
            let word = u64::from_le_bytes(*eight);
            for (bit, plane) in planes.iter_mut().enumerate() {
                let gathered = (word >> bit & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080) >> 56;
                *plane |= gathered << (8 * index);
            }
        }
        // Letters have bit 6, and lower-case ones bit 5 too.
        planes[5] |= planes[6];
        let mut known = 0;
        let mut found = [0; MASKS];
        for &(byte, class) in classes(TIDY) {
            let equal =
                (0..8).fold(!0, |mask, bit| mask & if byte >> bit & 1 == 1 { planes[bit] } else { !planes[bit] });
            known |= equal;
            for (mask, found) in found.iter_mut().enumerate().take(masks(TIDY)) {
                *found |= if class << mask & 0x80 != 0 { equal } else { 0 };
            }
        }
        Bytes::new(found, known)
    }
}

/// Defines a [`Classify`] from its CPU features and a body. The body has no `unsafe`, so it
/// compiles only if the features are enough for it.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! classifier {
    ($name:ident, [$($feature:tt),+], |$bytes:ident, $tidy:ident| $body:block) => {
        struct $name;

        impl Classify for $name {
            const FEATURES: &[&str] = &[$($feature),+];

            #[inline(always)]
            fn classify<const TIDY: bool>(bytes: &[u8; 64]) -> Bytes {
                #[inline]
                $(#[target_feature(enable = $feature)])+
                fn with_features<const $tidy: bool>($bytes: &[u8; 64]) -> Bytes $body

                // SAFETY: the type is private to its module, which uses it only in a `SimdKernel`. That is handed out
                // after its CPU features were detected, and they cover `FEATURES`.
                unsafe { with_features::<TIDY>(bytes) }
            }
        }
    };
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) use classifier;

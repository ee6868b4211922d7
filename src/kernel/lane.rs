//! The few operations that the kernel needs of a vector, and their plain-word form.

use bytemuck::{Pod, Zeroable};

/// Truth tables for [`Lane::ternary`] are written as expressions over these three.
pub(super) const A: i32 = 0xf0;
pub(super) const B: i32 = 0xcc;
pub(super) const C: i32 = 0xaa;

/// A vector of 64-bit words: one bit for each tile.
pub(super) trait Lane: Pod {
    const WORDS: usize = size_of::<Self>() / 8;

    /// The CPU features that its operations need.
    const FEATURES: &[&str] = &[];

    /// Whether [`Lane::ternary`] is one instruction. Such CPUs also have 32 vector registers.
    const TERNARY: bool = false;

    /// Whether a block is swept two rows a turn.
    const UNROLL: bool = true;

    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    /// `self & !other`.
    fn and_not(self, other: Self) -> Self;
    /// Shifts each word by itself.
    fn shift_left(self, bits: u32) -> Self;
    fn shift_right(self, bits: u32) -> Self;

    /// Any function of three bits, given by its truth table.
    #[inline(always)]
    fn ternary<const TABLE: i32>(a: Self, b: Self, c: Self) -> Self {
        let ones = Self::splat(!0);
        let mut result = Self::zeroed();
        for case in (0..8).filter(|case| TABLE >> case & 1 == 1) {
            let matches = |input: Self, bit: i32| if case & bit != 0 { input } else { input.xor(ones) };
            result = result.or(matches(a, 4).and(matches(b, 2)).and(matches(c, 1)));
        }
        result
    }

    #[inline(always)]
    fn splat(word: u64) -> Self {
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&[word; 8][..Self::WORDS]))
    }

    #[inline(always)]
    fn count_ones(self) -> u64 {
        let mut ones = 0;
        for word in bytemuck::cast_slice::<u8, u64>(bytemuck::bytes_of(&self)) {
            ones += u64::from(word.count_ones());
        }
        ones
    }

    /// `self ^ (b & c)`.
    #[inline(always)]
    fn xor_and(self, b: Self, c: Self) -> Self {
        if Self::TERNARY { Self::ternary::<{ A ^ (B & C) }>(self, b, c) } else { self.xor(b.and(c)) }
    }

    /// The low and the high bit of `a + b + c`.
    #[inline(always)]
    fn full_add(a: Self, b: Self, c: Self) -> (Self, Self) {
        if Self::TERNARY {
            // LLVM does not reliably find these two by itself.
            return (Self::ternary::<{ A ^ B ^ C }>(a, b, c), Self::ternary::<{ (A & B) | (C & (A | B)) }>(a, b, c));
        }
        let half = a.xor(b);
        (half.xor(c), a.and(b).or(half.and(c)))
    }
}

/// `N` plain words. Tests set `TERNARY` to run the AVX-512 circuits on any CPU.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Plain<const N: usize, const TERNARY: bool = false>([u64; N]);

impl<const N: usize, const TERNARY: bool> Plain<N, TERNARY> {
    #[inline(always)]
    fn zip(mut self, other: Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        for word in 0..N {
            self.0[word] = operation(self.0[word], other.0[word]);
        }
        self
    }
}

impl<const N: usize, const TERNARY: bool> Lane for Plain<N, TERNARY> {
    const TERNARY: bool = TERNARY;

    /// The compiler turns the simple loop into vector code by itself, and gives up on the unrolled.
    const UNROLL: bool = TERNARY;

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        self.zip(other, |a, b| a & b)
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        self.zip(other, |a, b| a | b)
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        self.zip(other, |a, b| a ^ b)
    }

    #[inline(always)]
    fn and_not(self, other: Self) -> Self {
        self.zip(other, |a, b| a & !b)
    }

    #[inline(always)]
    fn shift_left(self, bits: u32) -> Self {
        self.zip(self, |a, _| a << bits)
    }

    #[inline(always)]
    fn shift_right(self, bits: u32) -> Self {
        self.zip(self, |a, _| a >> bits)
    }
}

/// Defines a [`Lane`] over a `std::arch` vector from its CPU features and one expression for each
/// operation.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! vector_lane {
    (
        $name:ident($vector:ty), [$($feature:tt),+], |$a:ident, $b:ident, $bits:ident|
        and: $and:expr, or: $or:expr, xor: $xor:expr, and_not: $and_not:expr,
        shift_left: $left:expr, shift_right: $right:expr $(, ternary: $ternary:ident)? $(,)?
    ) => {
        #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(transparent)]
        struct $name($vector);

        // Without `unsafe`, this compiles only if the features are enough for every operation.
        const _: () = {
            $(#[target_feature(enable = $feature)])+
            fn _features_suffice($a: $vector, $b: $vector, $bits: i32) {
                let _ = [$and, $or, $xor, $and_not, $left, $right $(, $ternary::<0>($a, $a, $b))?];
            }
        };

        // SAFETY, for every block: the type is private to its module, which uses it only in a back
        // end. That is handed out after its CPU features were detected, and they cover `FEATURES`.
        impl Lane for $name {
            const FEATURES: &[&str] = &[$($feature),+];

            vector_lane!(@method and($a, $b: Self) [$b.0] $and);
            vector_lane!(@method or($a, $b: Self) [$b.0] $or);
            vector_lane!(@method xor($a, $b: Self) [$b.0] $xor);
            vector_lane!(@method and_not($a, $b: Self) [$b.0] $and_not);
            vector_lane!(@method shift_left($a, $bits: u32) [$bits as i32] $left);
            vector_lane!(@method shift_right($a, $bits: u32) [$bits as i32] $right);
            $(
                const TERNARY: bool = true;

                #[inline(always)]
                fn ternary<const TABLE: i32>(a: Self, b: Self, c: Self) -> Self {
                    Self(unsafe { $ternary::<TABLE>(a.0, b.0, c.0) })
                }
            )?
        }
    };
    (@method $method:ident($a:ident, $b:ident: $type:ty) [$unwrapped:expr] $body:expr) => {
        #[inline(always)]
        fn $method(self, $b: $type) -> Self {
            let ($a, $b) = (self.0, $unwrapped);
            Self(unsafe { $body })
        }
    };
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) use vector_lane;

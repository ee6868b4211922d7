//! The few operations that the kernel needs of a vector, and their plain-word form.

use bytemuck::{Pod, Zeroable};

/// Truth tables for [`Lane::ternary`] are written as expressions over these three.
pub(super) const A: i32 = 0xf0;
pub(super) const B: i32 = 0xcc;
pub(super) const C: i32 = 0xaa;

/// The high bit of a sum of three bits, from its low bit and two of the three.
pub(super) const CARRY_FROM_SUM: i32 = (B & C) | ((B ^ C) & !A);

/// The logic that a CPU does in one instruction, which decides the smallest circuit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gates {
    TwoInputs,
    /// Also [`Lane::select`] and [`Lane::or_not`].
    Select,
    /// Also [`Lane::xor3`] and [`Lane::xor_and_not`], which came to Arm for SHA-3.
    Sha3,
    /// Any [`Lane::ternary`].
    Ternary,
}

/// A vector of 64-bit words: one bit for each tile.
pub(super) trait Lane: Pod {
    const WORDS: usize = size_of::<Self>() / 8;

    /// The CPU features that its operations need.
    const FEATURES: &[&str] = &[];

    /// CPUs with more than two inputs also have 32 vector registers, and the others 16.
    const GATES: Gates;

    /// Whether two rows are swept a turn, which saves the moves of carried values.
    const UNROLL: bool = true;

    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    /// `self & !other`.
    fn and_not(self, other: Self) -> Self;
    /// Shifts each word by itself.
    fn shift_left(self, bits: u32) -> Self;
    fn shift_right(self, bits: u32) -> Self;
    /// Each word replaced by the one after it, and the last by the first of `after`.
    fn next_words(self, after: Self) -> Self;
    /// Each word replaced by the one before it, and the first by the last of `before`.
    fn previous_words(self, before: Self) -> Self;

    /// Shifts each word right, and fills it with the lowest bits of that word of `higher`.
    #[inline(always)]
    fn funnel_right(self, higher: Self, bits: u32) -> Self {
        self.shift_right(bits).or(higher.shift_left(64 - bits))
    }

    #[inline(always)]
    fn funnel_left(self, lower: Self, bits: u32) -> Self {
        self.shift_left(bits).or(lower.shift_right(64 - bits))
    }

    /// As [`Lane::next_words`], by bytes.
    #[inline(always)]
    fn next_bytes(self, after: Self) -> Self {
        self.funnel_right(self.next_words(after), 8)
    }

    #[inline(always)]
    fn previous_bytes(self, before: Self) -> Self {
        self.funnel_left(self.previous_words(before), 8)
    }

    #[inline(always)]
    fn or_not(self, other: Self) -> Self {
        self.or(other.xor(Self::splat(!0)))
    }

    /// The bits of `ones` where `self` is set, and of `zeros` elsewhere.
    #[inline(always)]
    fn select(self, ones: Self, zeros: Self) -> Self {
        match Self::GATES {
            Gates::Ternary => Self::ternary::<{ (A & B) | (!A & C) }>(self, ones, zeros),
            _ => self.and(ones).or(zeros.and_not(self)),
        }
    }

    #[inline(always)]
    fn xor3(self, b: Self, c: Self) -> Self {
        self.xor(b).xor(c)
    }

    /// `self ^ (b & !c)`.
    #[inline(always)]
    fn xor_and_not(self, b: Self, c: Self) -> Self {
        self.xor(b.and_not(c))
    }

    /// Any function of three bits, given by its truth table.
    #[inline(always)]
    fn ternary<const TABLE: i32>(a: Self, b: Self, c: Self) -> Self {
        by_truth_table(TABLE as u8, [a, b, c])
    }

    /// As [`Lane::ternary`], but the instruction overwrites `a`, whatever the compiler would choose.
    #[inline(always)]
    fn ternary_onto<const TABLE: i32>(a: Self, b: Self, c: Self) -> Self {
        Self::ternary::<TABLE>(a, b, c)
    }

    /// As [`Lane::ternary`] on each of `inputs`, for a `table` that is known only at run time and
    /// whose bit 0 is clear.
    #[inline(always)]
    fn ternaries<const N: usize>(table: u8, inputs: [[Self; 3]; N]) -> [Self; N] {
        inputs.map(|inputs| by_truth_table(table, inputs))
    }

    #[inline(always)]
    fn splat(word: u64) -> Self {
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&[word; 8][..Self::WORDS]))
    }

    #[inline(always)]
    fn words(&self) -> &[u64] {
        bytemuck::cast_slice(std::slice::from_ref(self))
    }

    /// Bit n says whether word n has any bit set.
    #[inline(always)]
    fn black_words(self) -> u32 {
        self.words().iter().rev().fold(0, |mask, &word| mask << 1 | u32::from(word != 0))
    }

    /// The low and the high bit of `a + b + c`.
    #[inline(always)]
    fn full_add(a: Self, b: Self, c: Self) -> (Self, Self) {
        let half = a.xor(b);
        match Self::GATES {
            Gates::Ternary => {
                // The instruction overwrites an input. The carry is taken from the sum, and not from
                // `a`, so that the sum can overwrite `a` without a copy.
                let low = Self::ternary::<{ A ^ B ^ C }>(a, b, c);
                (low, Self::ternary::<CARRY_FROM_SUM>(low, b, c))
            }
            Gates::Select | Gates::Sha3 => (half.xor(c), half.select(c, a)),
            Gates::TwoInputs => (half.xor(c), a.and(b).or(half.and(c))),
        }
    }
}

/// Ternary logic for the tests' model of it.
#[inline(never)]
fn by_truth_table<L: Lane>(table: u8, inputs: [L; 3]) -> L {
    let mut values = [0, 1, 2, 3, 4, 5, 6, 7].map(|case| L::splat(if table >> case & 1 == 1 { !0 } else { 0 }));
    for (input, half) in inputs.into_iter().zip([4, 2, 1]) {
        for case in 0..half {
            values[case] = values[case].and_not(input).or(values[case + half].and(input));
        }
    }
    values[0]
}

/// `N` plain words. Tests set `GATES` to run every instruction set's circuits on any CPU.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Plain<const N: usize, const GATES: usize = 0>([u64; N]);

impl<const N: usize, const GATES: usize> Plain<N, GATES> {
    #[inline(always)]
    fn zip(mut self, other: Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        for word in 0..N {
            self.0[word] = operation(self.0[word], other.0[word]);
        }
        self
    }
}

impl<const N: usize, const GATES: usize> Lane for Plain<N, GATES> {
    const GATES: Gates = [Gates::TwoInputs, Gates::Select, Gates::Sha3, Gates::Ternary][GATES];

    /// The compiler turns the simple loop into vector code by itself, and gives up on the unrolled.
    const UNROLL: bool = GATES > 0;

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

    #[inline(always)]
    fn next_words(self, after: Self) -> Self {
        Plain(std::array::from_fn(|word| if word + 1 < N { self.0[word + 1] } else { after.0[0] }))
    }

    #[inline(always)]
    fn previous_words(self, before: Self) -> Self {
        Plain(std::array::from_fn(|word| if word > 0 { self.0[word - 1] } else { before.0[N - 1] }))
    }
}

/// Defines a [`Lane`] over a `std::arch` vector from its CPU features and one expression for each
/// operation.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! vector_lane {
    (
        $name:ident($vector:ty), [$($feature:tt),+], $gates:expr,
        shifts: |$shifted:ident, $bits:ident| [$left:expr, $right:expr] $(, black_words: $black:expr)? $(, ternary: [$ternary:ident, $onto:ident])?;
        $($method:ident($first:ident $(, $other:ident)+) = $body:expr;)+
    ) => {
        #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(transparent)]
        struct $name($vector);

        // Without `unsafe`, this compiles only if the features are enough for every operation.
        const _: () = {
            $(#[target_feature(enable = $feature)])+
            fn _features_suffice($shifted: $vector, $bits: i32) {
                let _ = [$left, $right $(, $ternary::<0>($shifted, $shifted, $onto::<0>($shifted, $shifted, $shifted)))?];
                $(let _: u32 = $black;)?
                $(let _ = |$first: $vector $(, $other: $vector)+| $body;)+
            }
        };

        // SAFETY, for every block: the type is private to its module, which uses it only in a `SimdKernel`. That is
        // handed out after its CPU features were detected, and they cover `FEATURES`.
        impl Lane for $name {
            const FEATURES: &[&str] = &[$($feature),+];
            const GATES: Gates = $gates;

            #[inline(always)]
            fn shift_left(self, bits: u32) -> Self {
                let $shifted = self.0;
                let $bits = bits as i32;
                Self(unsafe { $left })
            }

            #[inline(always)]
            fn shift_right(self, bits: u32) -> Self {
                let $shifted = self.0;
                let $bits = bits as i32;
                Self(unsafe { $right })
            }

            $(
                #[inline(always)]
                fn black_words(self) -> u32 {
                    let $shifted = self.0;
                    unsafe { $black }
                }
            )?

            $(
                #[inline(always)]
                fn ternary<const TABLE: i32>(a: Self, b: Self, c: Self) -> Self {
                    Self(unsafe { $ternary::<TABLE>(a.0, b.0, c.0) })
                }

                #[inline(always)]
                fn ternary_onto<const TABLE: i32>(a: Self, b: Self, c: Self) -> Self {
                    Self(unsafe { $onto::<TABLE>(a.0, b.0, c.0) })
                }

                /// The instruction's table is fixed when it is compiled, so there is code for each,
                /// and this jumps to it. The jump always goes the same way, and costs far less than
                /// working through a table would.
                #[inline(always)]
                fn ternaries<const N: usize>(table: u8, inputs: [[Self; 3]; N]) -> [Self; N] {
                    vector_lane!(@jump table, inputs,
                        0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21
                        22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43
                        44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65
                        66 67 68 69 70 71 72 73 74 75 76 77 78 79 80 81 82 83 84 85 86 87
                        88 89 90 91 92 93 94 95 96 97 98 99 100 101 102 103 104 105 106 107 108 109
                        110 111 112 113 114 115 116 117 118 119 120 121 122 123 124 125 126 127
                    )
                }
            )?

            $(
                #[inline(always)]
                fn $method(self $(, Self($other): Self)+) -> Self {
                    let $first = self.0;
                    Self(unsafe { $body })
                }
            )+
        }
    };
    (@jump $table:ident, $inputs:ident, $($half:literal)+) => {{
        let mut values = [<Self as bytemuck::Zeroable>::zeroed(); N];
        match $table >> 1 {
            $($half => {
                let mut index = 0;
                while index < N {
                    let [a, b, c] = $inputs[index];
                    values[index] = Self::ternary::<{ 2 * $half }>(a, b, c);
                    index += 1;
                }
            })+
            _ => unreachable!(),
        }
        values
    }};
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) use vector_lane;

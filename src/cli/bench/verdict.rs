//! What a case comes to beside an earlier table or another build, and whether that passes a gate.

use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Faster,
    Slower,
    WithinSpread,
    /// The interval holds 1.
    NoClearDifference,
    TooFewPairs,
    NothingToSimulate,
    CountDiffers,
    InputDiffers,
    RuleDiffers,
    NotInBaseline,
}

/// What `--fail-on` takes.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Gate {
    Count,
    Slower,
}

impl Verdict {
    pub fn text(self) -> &'static str {
        match self {
            Verdict::Faster => "faster",
            Verdict::Slower => "slower",
            Verdict::WithinSpread => "within the spread",
            Verdict::NoClearDifference => "no clear difference",
            Verdict::TooFewPairs => "too few pairs",
            Verdict::NothingToSimulate => "nothing to simulate",
            Verdict::CountDiffers => "count differs",
            Verdict::InputDiffers => "input differs",
            Verdict::RuleDiffers => "rule differs",
            Verdict::NotInBaseline => "not in the baseline",
        }
    }

    /// A case that could not be judged does not pass either.
    pub fn fails(self, gate: Gate) -> bool {
        match self {
            Verdict::Faster | Verdict::WithinSpread | Verdict::NoClearDifference | Verdict::NothingToSimulate => false,
            Verdict::Slower | Verdict::TooFewPairs => gate == Gate::Slower,
            Verdict::CountDiffers | Verdict::InputDiffers | Verdict::RuleDiffers | Verdict::NotInBaseline => true,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Comparison {
    /// The other side's.
    pub seconds: Option<f64>,
    /// The other side's time over this one's.
    pub ratio: Option<f64>,
    /// Around the ratio, where the two took turns.
    pub interval: Option<[f64; 2]>,
    pub verdict: Verdict,
}

impl Comparison {
    pub fn without_times(verdict: Verdict) -> Comparison {
        Comparison { seconds: None, ratio: None, interval: None, verdict }
    }
}

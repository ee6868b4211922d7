//! How a case compares with another build, and whether that fails `--fail-on`.

use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Faster,
    Slower,
    /// The interval holds 1.
    NoClearDifference,
    TooFewPairs,
    NothingToSimulate,
    CountDiffers,
}

/// What `--fail-on` takes.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FailOn {
    Count,
    Slower,
}

impl Verdict {
    pub fn text(self) -> &'static str {
        match self {
            Verdict::Faster => "faster",
            Verdict::Slower => "slower",
            Verdict::NoClearDifference => "no clear difference",
            Verdict::TooFewPairs => "too few pairs",
            Verdict::NothingToSimulate => "nothing to simulate",
            Verdict::CountDiffers => "count differs",
        }
    }

    /// Whether this verdict fails the check. A case that could not be judged fails it too.
    pub fn fails(self, fail_on: FailOn) -> bool {
        match self {
            Verdict::Faster | Verdict::NoClearDifference | Verdict::NothingToSimulate => false,
            Verdict::Slower | Verdict::TooFewPairs => fail_on == FailOn::Slower,
            Verdict::CountDiffers => true,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Comparison {
    /// The other build's time.
    pub seconds: Option<f64>,
    /// The other build's time divided by this one's.
    pub ratio: Option<f64>,
    /// The confidence interval around the ratio.
    pub interval: Option<[f64; 2]>,
    pub verdict: Verdict,
}

impl Comparison {
    pub fn without_times(verdict: Verdict) -> Comparison {
        Comparison { seconds: None, ratio: None, interval: None, verdict }
    }
}

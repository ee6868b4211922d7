//! The sign test's interval around the median of some ratios.
//!
//! A coin decides which build goes first in each pair. So if both are the same, each ratio is as likely to be above 1
//! as below, whatever else the machine is doing. Nothing is supposed of how the times are spread.

/// The narrowest interval that misses the true median with a chance of at most `risk`, unless the
/// `ratios` are too few for any. They ascend.
pub fn around_median(ratios: &[f64], risk: f64) -> Option<[f64; 2]> {
    let pairs = ratios.len();
    // The chance that just so many lie below the median, as a logarithm, since it can be too small for a float.
    let mut log_chance = -(pairs as f64) * 2f64.ln();
    let mut at_most = 0.0;
    let is_safe = |&below: &usize| {
        at_most += log_chance.exp();
        log_chance += ((pairs - below) as f64 / (below + 1) as f64).ln();
        2.0 * at_most <= risk
    };
    let left_out = (0..pairs / 2).take_while(is_safe).last()?;
    Some([ratios[left_out], ratios[pairs - 1 - left_out]])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_intervals_are_those_of_the_binomial_distribution() {
        for (pairs, risk, ranks) in [
            (5, 0.05, None),
            (6, 0.05, Some([1.0, 6.0])),
            (15, 0.001, Some([2.0, 14.0])),
            (20, 0.05, Some([6.0, 15.0])),
            (100, 0.05, Some([40.0, 61.0])),
            (2000, 0.05, Some([956.0, 1045.0])),
        ] {
            assert_eq!(around_median(&(1..=pairs).map(f64::from).collect::<Vec<_>>(), risk), ranks, "{pairs}");
        }
    }
}

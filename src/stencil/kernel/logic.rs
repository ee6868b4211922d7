//! Picks the circuit for a rule.

use super::circuit::Totalistic;
use super::letters::Letters;
use crate::rule::Rule;

/// Which circuit runs a rule.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Logic {
    Default,
    Totalistic(Totalistic),
    Lettered(Letters),
}

impl Logic {
    pub fn of(rule: Rule) -> Logic {
        match rule {
            _ if rule.with_torus(None) == Rule::default() => Logic::Default,
            _ if rule.is_totalistic() => Logic::Totalistic(Totalistic::of(rule)),
            _ => Logic::Lettered(Letters::of(rule)),
        }
    }
}

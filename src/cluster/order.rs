//! What the leader can tell all ranks to do next.

use crate::geometry::Torus;
use crate::rule::Rule;

#[derive(Clone, Copy, Debug)]
pub(super) enum Order {
    /// Take a new floor's tiles from the leader.
    Load,
    /// The tiles that the ranks hold are of this day and rule.
    Begin {
        rule: Rule,
        day: u64,
    },
    /// Count the black tiles.
    Count,
    /// `wanted` has a bit for each day to count.
    Visit {
        days: usize,
        days_after: u64,
        wanted: u64,
    },
    /// Give all rows to the leader.
    HandBack,
    /// Show the leader all rows, a few at a time.
    Stream,
    /// Write your part of a snapshot, or only see that you could.
    Write {
        is_trial: bool,
    },
    Report,
    Stop,
}

impl Order {
    pub fn to_numbers(self) -> [u64; 6] {
        match self {
            Order::Load => [0; 6],
            Order::Begin { rule, day } => {
                let (table, [width, height]) =
                    (rule.to_table(), rule.torus().map_or([0; 2], |torus| [torus.width(), torus.height()]));
                [1, day, table as u64, (table >> 64) as u64, width, height]
            }
            Order::Count => [2; 6],
            Order::Visit { days, days_after, wanted } => [3, days as u64, days_after, wanted, 0, 0],
            Order::HandBack => [4; 6],
            Order::Stream => [5; 6],
            Order::Write { is_trial } => [6, is_trial.into(), 0, 0, 0, 0],
            Order::Report => [7; 6],
            Order::Stop => [8; 6],
        }
    }

    pub fn from_numbers(numbers: [u64; 6]) -> Order {
        match numbers {
            [0, ..] => Order::Load,
            [1, day, low, high, width, height] => {
                let rule =
                    Rule::from_table(u128::from(high) << 64 | u128::from(low)).expect("all ranks know the same rules");
                Order::Begin { rule: rule.with_torus(Torus::new(width, height).ok()), day }
            }
            [2, ..] => Order::Count,
            [3, days, days_after, wanted, ..] => Order::Visit { days: days as usize, days_after, wanted },
            [4, ..] => Order::HandBack,
            [5, ..] => Order::Stream,
            [6, is_trial, ..] => Order::Write { is_trial: is_trial == 1 },
            [7, ..] => Order::Report,
            _ => Order::Stop,
        }
    }
}

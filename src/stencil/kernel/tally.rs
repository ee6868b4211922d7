//! Counts for chosen days within a step.

/// The most days that one step advances. A block's halo is one word wide, and loses a tile a day.
pub(crate) const MAX_STEP_DAYS: usize = 64;

/// Which days of a step to count, and their counts so far. The first day is day 1.
#[derive(Clone, Debug)]
pub(crate) struct Tally {
    /// A bit for each day to count. Bit 0 stands for day 1.
    wanted: u64,
    black: [u64; MAX_STEP_DAYS],
}

impl Tally {
    pub fn new(days: impl IntoIterator<Item = usize>) -> Tally {
        Tally { wanted: days.into_iter().fold(0, |wanted, day| wanted | 1 << (day - 1)), black: [0; MAX_STEP_DAYS] }
    }

    pub fn wants(&self, day: usize) -> bool {
        self.wanted >> (day - 1) & 1 == 1
    }

    pub fn black(&self, day: usize) -> u64 {
        self.black[day - 1]
    }

    /// Each wanted day with its count.
    pub fn counts(&self) -> impl Iterator<Item = (usize, u64)> {
        let days = 1..=MAX_STEP_DAYS - self.wanted.leading_zeros() as usize;
        days.filter(|&day| self.wants(day)).map(|day| (day, self.black(day)))
    }

    pub fn add(&mut self, day: usize, black: u64) {
        self.black[day - 1] += black;
    }

    pub fn merge(&mut self, other: &Tally) {
        other.counts().for_each(|(day, black)| self.add(day, black));
    }
}

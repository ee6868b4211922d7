//! One machine's share of a batch.

use std::str::FromStr;

use crate::error::{Error, ErrorKind, Result};

/// Inputs I, I + N, I + 2N and so on, counted from 0. As text it is `I/N`.
///
/// ```
/// let shard: hexfloor::batch::Shard = "1/3".parse()?;
/// assert!(shard.take(0..8).eq([1, 4, 7]));
/// # Ok::<(), hexfloor::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    of: usize,
}

impl Shard {
    /// Fails unless `index` is less than `of`.
    pub fn new(index: usize, of: usize) -> Result<Shard> {
        if index < of { Ok(Shard { index, of }) } else { Err(invalid()) }
    }

    /// This shard's share of `inputs`.
    pub fn take<I: IntoIterator>(self, inputs: I) -> impl Iterator<Item = I::Item> {
        inputs.into_iter().skip(self.index).step_by(self.of)
    }

    /// Whether the input that has this `place` among all is its own.
    pub(super) fn has(self, place: usize) -> bool {
        place % self.of == self.index
    }
}

/// The only shard of a batch that is not split.
impl Default for Shard {
    fn default() -> Shard {
        Shard { index: 0, of: 1 }
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Shard> {
        let (index, of) = text.split_once('/').ok_or_else(invalid)?;
        Shard::new(index.parse().map_err(|_| invalid())?, of.parse().map_err(|_| invalid())?)
    }
}

fn invalid() -> Error {
    Error::new(ErrorKind::Argument, "expected I/N with 0 <= I < N, such as 0/4")
}

//! One machine's share of a batch.

use std::str::FromStr;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::error::{Error, ErrorKind, Result};

/// Shard I of N, counted from 0. As text it is `I/N`.
///
/// Of the inputs that are named or listed, it has numbers I, I + N, I + 2N and so on, where the
/// grouped tables that are [read first](super::Tables::Distinct) are numbered apart from all other inputs. A floor that is found in a folder,
/// in a stream or in joined tables belongs to a shard by a hash of its name there. So shards that start at different
/// times, or that see the folder under different paths, agree on every floor that they all see.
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

/// What decides the shard of a floor, or of a table's floors.
#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    /// Its number among the floors that go by position.
    Position(usize),
    /// The hash of its name.
    Name(u64),
}

impl Place {
    /// `name` has `/` between folders on every system. Shards of different releases must agree on this hash.
    pub fn of_name(name: &[u8]) -> Place {
        Place::Name(xxh3_64(name))
    }

    /// The place of the group with this number and `id`, in a table at this place.
    pub fn of_group(self, index: usize, id: &[u8]) -> Place {
        match self {
            Place::Position(first) => Place::Position(first + index),
            Place::Name(table) => Place::Name(xxh3_64_with_seed(id, table)),
        }
    }
}

impl Shard {
    /// Fails unless `index` is less than `of`.
    pub fn new(index: usize, of: usize) -> Result<Shard> {
        if index < of { Ok(Shard { index, of }) } else { Err(invalid()) }
    }

    /// This shard's share of `inputs`, by their positions.
    pub fn take<I: IntoIterator>(self, inputs: I) -> impl Iterator<Item = I::Item> {
        inputs.into_iter().skip(self.index).step_by(self.of)
    }

    pub(super) fn has(self, place: Place) -> bool {
        match place {
            _ if self.of == 1 => true,
            Place::Position(position) => position % self.of == self.index,
            Place::Name(hash) => hash % self.of as u64 == self.index as u64,
        }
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

//! The ids of a grouped table's floors, numbered in the order of their first rows.
//!
//! Most tables are sorted by their id. An id that comes after all others in that order is new, so it needs no lookup.
//! That saves a cache miss for each floor in the one part of reading that the threads cannot share.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::error::Result;
use crate::support::memory::{Budget, BudgetVec, Reservation, refused};

/// What an error says needed the memory.
pub(super) const PURPOSE: &str = "keeping the table's floors apart";

/// The most that the index takes for each id that it has room for.
const INDEX_BYTES: u64 = 24;

#[derive(Debug)]
pub(super) struct Ids {
    /// All ids, one after another.
    bytes: BudgetVec<u8>,
    /// Where each of them ends.
    ends: BudgetVec<usize>,
}

impl Ids {
    pub fn new(budget: &Budget) -> Ids {
        Ids { bytes: BudgetVec::new(budget), ends: BudgetVec::new(budget) }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, number: usize) -> &[u8] {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.bytes[start..self.ends[number]]
    }

    /// Adds a new id. After an error, the ids are as they were.
    pub fn push(&mut self, id: &[u8]) -> Result<()> {
        self.bytes.make_room_for(PURPOSE, id.len() as u64)?;
        self.ends.make_room_for(PURPOSE, 1)?;
        self.bytes.extend(id.iter().copied())?;
        self.ends.push(self.bytes.len())
    }
}

/// Finds an id's number. It catches up with its [`Ids`] only as far as a search needs.
pub(super) struct IdIndex {
    /// The numbers of the first ids.
    numbers: HashTable<usize>,
    hasher: RandomState,
    /// The number of the greatest among the first `compared` ids.
    greatest: usize,
    compared: usize,
    reservation: Reservation,
}

/// The order in which whole numbers, and names that end in one, rise.
fn rank(id: &[u8]) -> (usize, &[u8]) {
    (id.len(), id)
}

impl IdIndex {
    pub fn new(budget: &Budget) -> IdIndex {
        let reservation = Reservation::empty(budget);
        IdIndex { numbers: HashTable::new(), hasher: RandomState::default(), greatest: 0, compared: 0, reservation }
    }

    pub fn find(&mut self, id: &[u8], ids: &Ids) -> Result<Option<usize>> {
        if self.numbers.len() < ids.len() {
            let greatest = self.greatest_of(ids);
            match rank(id).cmp(&rank(ids.get(greatest))) {
                Ordering::Greater => return Ok(None),
                Ordering::Equal => return Ok(Some(greatest)),
                Ordering::Less => self.catch_up(ids)?,
            }
        }
        Ok(self.numbers.find(self.hasher.hash_one(id), |&number| ids.get(number) == id).copied())
    }

    fn greatest_of(&mut self, ids: &Ids) -> usize {
        for number in std::mem::replace(&mut self.compared, ids.len())..ids.len() {
            if rank(ids.get(number)) > rank(ids.get(self.greatest)) {
                self.greatest = number;
            }
        }
        self.greatest
    }

    fn catch_up(&mut self, ids: &Ids) -> Result<()> {
        let IdIndex { numbers, hasher, reservation, .. } = self;
        let hash = |&number: &usize| hasher.hash_one(ids.get(number));
        if numbers.capacity() < ids.len() {
            // A table that grew by itself would read the ids in random order, and be held twice meanwhile.
            *numbers = HashTable::new();
            reservation.set(0);
            reservation.grow_for(PURPOSE, INDEX_BYTES * ids.len() as u64)?;
            numbers.try_reserve(ids.len(), hash).map_err(|_| refused(reservation.bytes()))?;
        }
        for number in numbers.len()..ids.len() {
            numbers.insert_unique(hash(&number), number, hash);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_id_keeps_its_number_in_whatever_order_they_come() {
        let mut random = fastrand::Rng::with_seed(3);
        for steps_back_in_1000 in [0, 2, 500] {
            let budget = Budget::unlimited();
            let (mut ids, mut index) = (Ids::new(&budget), IdIndex::new(&budget));
            let mut expected: Vec<String> = Vec::new();
            for row in 0..3000 {
                let is_step_back = random.u32(..1000) < steps_back_in_1000;
                let id = if is_step_back { random.u32(..=row) } else { row / 2 * 2 }.to_string();
                let found = index.find(id.as_bytes(), &ids).unwrap();
                assert_eq!(found, expected.iter().position(|known| *known == id), "{id}");
                if found.is_none() {
                    ids.push(id.as_bytes()).unwrap();
                    expected.push(id);
                }
            }
            assert!((0..ids.len()).map(|number| ids.get(number)).eq(expected.iter().map(String::as_bytes)));
            assert_eq!(index.numbers.is_empty(), steps_back_in_1000 == 0);
            assert!(index.numbers.allocation_size() as u64 <= index.reservation.bytes());
        }
    }
}

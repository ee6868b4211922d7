//! A vector that holds the reservation for its own memory.

use std::ops::{Deref, DerefMut};

use super::allocate::refused;
use super::budget::{Budget, FLOOR, Reservation};
use crate::error::Result;

/// All its room counts against a [`Budget`], used or not. Where a `Vec` would abort, this gives an error.
#[derive(Debug)]
pub(crate) struct BudgetVec<T> {
    values: Vec<T>,
    reservation: Reservation,
}

impl<T> BudgetVec<T> {
    pub fn new(budget: &Budget) -> BudgetVec<T> {
        BudgetVec { values: Vec::new(), reservation: Reservation::empty(budget) }
    }

    /// Collects `values` into a vector with no room to spare.
    pub fn collect(values: impl ExactSizeIterator<Item = T>, budget: &Budget) -> Result<BudgetVec<T>> {
        let mut collected = BudgetVec::new(budget);
        collected.make_exact_room_for(FLOOR, values.len() as u64)?;
        collected.values.extend(values);
        Ok(collected)
    }

    fn room(&self) -> u64 {
        (self.values.capacity() - self.values.len()) as u64
    }

    /// Room for `more` values. `purpose` is the subject of the error's sentence.
    pub fn make_exact_room_for(&mut self, purpose: &str, more: u64) -> Result<()> {
        let before = self.reservation.bytes();
        let added = more.saturating_sub(self.room()).saturating_mul(size_of::<T>() as u64);
        self.reservation.grow_for(purpose, added)?;
        if usize::try_from(more).is_ok_and(|more| self.values.try_reserve_exact(more).is_ok()) {
            return Ok(());
        }
        self.reservation.set(before);
        Err(refused(before.saturating_add(added)))
    }

    /// Makes room for `more` values. The vector grows in small steps, since all its room counts against the limit.
    #[inline]
    pub fn make_room(&mut self, more: u64) -> Result<()> {
        self.make_room_for(FLOOR, more)
    }

    /// As [`BudgetVec::make_room`]. `purpose` is the subject of the error's sentence.
    #[inline]
    pub fn make_room_for(&mut self, purpose: &str, more: u64) -> Result<()> {
        if more <= self.room() {
            return Ok(());
        }
        self.make_exact_room_for(purpose, more.max(self.values.len() as u64 / 8).max(32))
    }

    #[inline]
    pub fn push(&mut self, value: T) -> Result<()> {
        self.make_room(1)?;
        self.values.push(value);
        Ok(())
    }

    /// Adds values that must not be lost. Where the limit has no room it returns an error, but keeps them all the same.
    pub fn extend_regardless(&mut self, purpose: &str, values: &[T]) -> Result<()>
    where
        T: Copy,
    {
        let more = values.len() as u64;
        let room = self.make_room(more).or_else(|_| self.make_exact_room_for(purpose, more));
        self.values.reserve_exact(values.len());
        self.values.extend_from_slice(values);
        self.reservation.set((self.values.capacity() * size_of::<T>()) as u64);
        room
    }

    /// Shortens the vector, and keeps its room.
    pub fn truncate(&mut self, length: usize) {
        self.values.truncate(length);
    }

    #[inline]
    pub fn extend(&mut self, values: impl ExactSizeIterator<Item = T>) -> Result<()> {
        self.make_room(values.len() as u64)?;
        self.values.extend(values);
        Ok(())
    }

    /// Empties the vector, and keeps its room.
    pub fn clear(&mut self) {
        self.values.clear();
    }

    /// As [`Reservation::move_to`].
    pub fn move_to(&mut self, budget: &Budget) {
        self.reservation.move_to(budget);
    }

    /// Gives up the reservation, for values that leave the library.
    pub fn into_vec(self) -> Vec<T> {
        self.values
    }
}

impl<T> Deref for BudgetVec<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values
    }
}

impl<T> DerefMut for BudgetVec<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.values
    }
}

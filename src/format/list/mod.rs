//! The puzzle's tile list: one walk a line.

mod grammar;
mod read;
#[cfg(test)]
mod tests;
mod walk;
mod write;

pub(super) use grammar::has_walk;
pub(super) use read::read;
pub(super) use walk::end_of_walk;
pub(super) use write::{check_rule, check_size, write};

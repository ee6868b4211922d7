//! The library, through its public API.

mod archives;
mod batch;
mod counts;
mod damage;
mod floor;
mod groups;
mod limits;
mod lists;
mod packs;
mod repeats;
mod rle;
mod snapshots;
#[path = "../support/mod.rs"]
mod support;
mod tables;
mod tori;

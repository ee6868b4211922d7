//! What a table's header says of its rows: where the tile is, and what each other column may hold.

use itertools::Itertools;

use super::cell::{BadCell, Cell, folded};
use super::keys::KeySource;
use super::partition::FolderColumn;
use crate::geometry::Hex;
use crate::text::quoted;

/// The columns that a message lists.
const MAX_LISTED: usize = 8;

/// A column with one of these names is refused unless it is empty. Its values cannot show that it matters in a table of
/// a few rows, or in one where all tiles are white.
const TELLING_NAMES: [&str; 11] =
    ["colour", "color", "black", "white", "state", "value", "n", "count", "flips", "day", "rule"];

/// The columns that say which tile a row flips.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TileColumns {
    Coordinates { q: usize, r: usize },
    Walk(usize),
}

impl TileColumns {
    /// Finds the tile's columns among `names`, which are [folded].
    pub fn among(names: &[String]) -> Option<TileColumns> {
        let place = |wanted: &str| names.iter().position(|name| name == wanted);
        let coordinates = place("q").zip(place("r")).map(|(q, r)| TileColumns::Coordinates { q, r });
        coordinates.or_else(|| place("walk").map(TileColumns::Walk))
    }

    pub fn first(self) -> usize {
        match self {
            TileColumns::Coordinates { q, r } => q.min(r),
            TileColumns::Walk(walk) => walk,
        }
    }

    pub fn last(self) -> usize {
        match self {
            TileColumns::Coordinates { q, r } => q.max(r),
            TileColumns::Walk(walk) => walk,
        }
    }

    fn has(self, index: usize) -> bool {
        match self {
            TileColumns::Coordinates { q, r } => index == q || index == r,
            TileColumns::Walk(walk) => index == walk,
        }
    }

    /// The tile of the row that has these cells.
    pub fn tile<'a>(self, cell: impl Fn(usize) -> Cell<'a>) -> Result<Hex, BadCell> {
        let refuse = |index: usize, name: &str, cause: String| match cell(index).is_empty() {
            true => BadCell::new(index, format!("this row has no `{name}`; fill that in, or remove the row")),
            false => BadCell::new(index, cause),
        };
        let number = |index: usize, name: &str| {
            let cause = |reason: &str| format!("the `{name}` of {} {reason}", quoted(&*cell(index).start()));
            cell(index).whole().map_err(|reason| refuse(index, name, cause(reason)))
        };
        match self {
            TileColumns::Coordinates { q, r } => Ok(Hex::new(number(q, "q")?, number(r, "r")?)),
            TileColumns::Walk(index) => cell(index).walk().map_err(|error| {
                let within = error.line_and_column().map_or(0, |(_, column)| column - 1);
                BadCell { within, ..refuse(index, "walk", error.message().to_owned()) }
            }),
        }
    }
}

/// What a column may hold. Any but the tile's is passed over only while it cannot change a count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Q,
    R,
    Walk,
    /// Any text, in a column named `note` or `comment`.
    Note,
    /// Any value, since the column names the floors or the caller ignores it.
    Ignored,
    /// The third of cube coordinates throughout, or nothing. A row that alone lacks it may have lost another cell.
    Cube,
    /// A walk to the row's `q` and `r`.
    SameWalk,
    /// Within each floor, either one value throughout or no value twice.
    Other,
}

impl Role {
    /// Whether some valid row could have this `cell`.
    pub fn admits(self, cell: Cell<'_>) -> bool {
        match self {
            Role::Q | Role::R | Role::Cube => cell.whole().is_ok(),
            Role::Walk | Role::SameWalk => cell.walk().is_ok(),
            Role::Note | Role::Ignored | Role::Other => true,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Schema {
    pub names: Vec<String>,
    pub roles: Vec<Role>,
    pub tile: TileColumns,
    /// What names each row's floor. There are none unless the table is grouped.
    pub keys: Vec<KeySource>,
    /// The keys as the caller has named them.
    pub key_names: Vec<String>,
    /// The keys that are columns, ascending.
    pub key_columns: Vec<usize>,
}

impl Schema {
    /// `ignored` is as [`Options::ignore_columns`](crate::Options::ignore_columns) has it.
    pub fn new(
        names: Vec<String>,
        key_names: &[String],
        folder_columns: &[FolderColumn],
        ignored: &[String],
    ) -> Result<Schema, String> {
        let ignored = ignored.iter().map(|name| folded(name)).collect_vec();
        // The command splits its list of names at commas.
        let is_listed =
            |name: &String| ignored.contains(name) || name.split(',').all(|piece| ignored.contains(&folded(piece)));
        let keys = names.iter().map(|name| folded(name)).collect_vec();
        let kept = keys.iter().map(|key| if is_listed(key) { String::new() } else { key.clone() }).collect_vec();
        let Some(tile) = TileColumns::among(&kept) else {
            let which = if TileColumns::among(&keys).is_some() { ", which cannot be ignored" } else { "" };
            let all = listed(&names);
            return Err(format!(
                "expected the axial columns `q` and `r` or a column `walk`{which}; the table has {all}"
            ));
        };
        let is_twice = |&index: &usize| tile.has(index) && keys[index + 1..].contains(&keys[index]);
        if let Some(index) = (0..keys.len()).find(is_twice) {
            return Err(format!("two columns are named `{}`", keys[index]));
        }
        let sources = key_sources(key_names, &names, folder_columns)?;
        let column_of = |source: &KeySource| if let KeySource::Column(column) = *source { Some(column) } else { None };
        let key_columns = sources.iter().filter_map(column_of).sorted().collect_vec();
        let is_listed_by_number = |index: usize| keys[index].is_empty() && ignored.contains(&(index + 1).to_string());
        let ignores_all = ignored.iter().any(|name| name == "*");

        let role = |(index, key): (usize, &String)| match key.as_str() {
            "q" if tile.has(index) => Role::Q,
            "r" if tile.has(index) => Role::R,
            "walk" if tile.has(index) => Role::Walk,
            _ if ignores_all || is_listed(key) || is_listed_by_number(index) || key_columns.contains(&index) => {
                Role::Ignored
            }
            "note" | "comment" => Role::Note,
            "s" => Role::Cube,
            "walk" => Role::SameWalk,
            _ => Role::Other,
        };
        let roles = keys.iter().enumerate().map(role).collect();
        Ok(Schema { roles, names, tile, keys: sources, key_names: key_names.to_vec(), key_columns })
    }

    /// The first key's column in which the row with these cells has no value.
    pub fn empty_key<'a>(&self, cell: impl Fn(usize) -> Cell<'a>) -> Option<usize> {
        self.key_columns.iter().copied().find(|&column| cell(column).is_empty())
    }

    pub fn width(&self) -> usize {
        self.names.len()
    }

    pub fn has_telling_name(&self, column: usize) -> bool {
        TELLING_NAMES.contains(&folded(&self.names[column]).as_str())
    }

    /// What a user calls a column. One without a name goes by its number, counted from 1.
    pub fn name_or_number(&self, column: usize) -> String {
        if self.names[column].is_empty() { (column + 1).to_string() } else { self.names[column].clone() }
    }
}

/// Finds each of the `wanted` keys among a table's columns, or else among those that its folders give.
fn key_sources(wanted: &[String], names: &[String], folder_columns: &[FolderColumn]) -> Result<Vec<KeySource>, String> {
    let source = |key: &String| match column_named(key, names) {
        Ok(column) => Ok(KeySource::Column(column)),
        Err(cause) => match folder_columns.iter().find(|(name, _)| folded(name) == folded(key)) {
            Some((name, value)) if Cell::Text(value).is_empty() => Err(format!(
                "this file's folder gives no value for {}, so its rows may belong to any floor",
                quoted(name)
            )),
            Some((_, value)) => Ok(KeySource::Folder(value.clone())),
            None if wanted.len() > 1 && column_named(&wanted.join(","), names).is_ok() => {
                Err(format!("{cause}; to name one column with a comma in it, put that name in double quotes"))
            }
            None => Err(cause),
        },
    };
    if let Some(twice) = wanted.iter().duplicates().next() {
        return Err(format!("the key {} is named twice", quoted(twice)));
    }
    wanted.iter().map(source).collect()
}

/// Letter case counts only where it tells two columns apart.
fn column_named(wanted: &str, names: &[String]) -> Result<usize, String> {
    let wanted = wanted.trim();
    let exact = names.iter().positions(|name| name == wanted).collect_vec();
    let loose = names.iter().positions(|name| folded(name) == folded(wanted)).collect_vec();
    let unnamed = names.iter().positions(String::is_empty);
    let by_number = unnamed.filter(|index| (index + 1).to_string() == wanted).collect_vec();
    match &[exact, loose, by_number].into_iter().find(|found| !found.is_empty()).unwrap_or_default()[..] {
        &[index] => Ok(index),
        [] => Err(format!("there is no column {} to group by; the table has {}", quoted(wanted), listed(names))),
        _ => Err(format!("two columns are named {}", quoted(wanted))),
    }
}

pub(super) fn listed(names: &[String]) -> String {
    let first = names.iter().take(MAX_LISTED).map(quoted).join(", ");
    match names.len().saturating_sub(MAX_LISTED) {
        0 => first,
        others => format!("{first} and {others} more"),
    }
}

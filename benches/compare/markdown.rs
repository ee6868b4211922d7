//! Tables and figures, as docs/performance.md has them.

pub const MIB: f64 = (1 << 20) as f64;

/// The `header` and each of the `rows` have ` | ` between their cells.
pub fn print_table(header: &str, rows: impl IntoIterator<Item = String>) {
    // A row may be measured only now, and print its single times.
    let rows: Vec<String> = rows.into_iter().collect();
    println!("| {header} |\n|{}", "---|".repeat(header.split('|').count()));
    rows.iter().for_each(|row| println!("| {row} |"));
    println!();
}

/// With commas between the thousands.
pub fn number(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", self::number(number / 1000), number % 1000),
    }
}

/// To two or three digits, in a unit that suits it.
pub fn time(seconds: f64) -> String {
    let (figure, unit) = match seconds {
        ..1e-3 => (seconds * 1e6, "µs"),
        ..1.0 => (seconds * 1e3, "ms"),
        _ => (seconds, "s"),
    };
    let decimals =
        if figure < 10.0 { 1 + usize::from(unit == "s") } else { usize::from(unit == "s" && figure < 100.0) };
    format!("{figure:.decimals$} {unit}")
}

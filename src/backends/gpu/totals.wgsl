// For rules without letters. As on the CPU, the triple {centre, e, sw} is added up once, and serves the next
// row as {nw, ne, w}.
struct Above {
    row: Strip,
    low: Strip,
    high: Strip,
}

// The next day of the row above `below`.
fn next_day(day: u32, below: Strip) -> Strip {
    let above = carried[day];
    let centre = above.row;
    let low = odd(centre, east(centre), west(below));
    let high = most(centre, east(centre), west(below));
    carried[day] = Above(below, low, high);
    // The black tiles among all seven: one bit that is worth 1, and three that are worth 2.
    return fate(centre, odd(above.low, low, below), above.high, high, most(above.low, low, below));
}

// For rules with letters. kernel/letters.rs says how two bits tell the arrangements apart.
struct Above {
    row: Strip,
    higher_row: Strip,
}

// The next day of the row above `se`.
fn next_day(day: u32, se: Strip) -> Strip {
    let centre = carried[day].row;
    let nw = carried[day].higher_row;
    carried[day] = Above(se, centre);
    let ne = east(nw);
    let w = west(centre);
    let e = east(centre);
    let sw = west(se);

    // Every second neighbour, and the others.
    let first_low = odd(e, sw, nw);
    let first_high = most(e, sw, nw);
    let second_low = odd(se, w, ne);
    let second_high = most(se, w, ne);
    let ones = first_low ^ second_low;
    let twos = odd(first_high, second_high, first_low & second_low);
    let fours = most(first_high, second_high, first_low & second_low);

    let not_alternate = (first_low ^ first_high) & (second_low ^ second_high);
    let not_pairs = ((e ^ w) ^ (se ^ nw)) | ((se ^ nw) ^ (sw ^ ne));
    return fate(centre, ones, twos, fours, not_alternate, not_pairs);
}

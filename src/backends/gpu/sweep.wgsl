// One pass: it takes some rows of a block through DAYS days.
//
// The naive shader has a thread for each word, and reads three rows and writes one every day. Memory
// would bind it at a tenth of what the logic can do. So here a thread walks down a strip, and takes each
// row through all DAYS in registers. Each day finishes one row above the last:
//
//     loaded    . . . . 4
//     day 1     . . . 3        from the loaded rows 2 to 4
//     day 2     . . 2          from rows 1 to 3 of day 1
//
// What lies beyond a strip is not known, and the error creeps in at a tile a day. It stays within the
// halo bits, so threads need no shared memory, barrier or subgroup.

// As `SweepTask` in layout.rs.
struct Task {
    first: u32,
    stride: u32,
    strips: u32,
    rows: u32,
    days_before: u32,
    counted_top: u32,
    counted_rows: u32,
    counted_west: i32,
    counted_end: i32,
}

@group(0) @binding(2) var<storage, read> before: array<Strip>;
@group(0) @binding(3) var<storage, read_write> after: array<Strip>;

var<private> task: Task;
// For each day, what the rule's circuit keeps of the rows above.
var<private> carried: array<Above, DAYS>;
var<private> black: array<u32, DAYS>;
var<private> counted_bits: Strip;
var<private> checksum: u32;

fn east(row: Strip) -> Strip {
    return Strip(row.y, row.z, row.w, row.x >> 1u);
}

fn west(row: Strip) -> Strip {
    return Strip(row.w << 1u, row.x, row.y, row.z);
}

// The low and the high bit of the sum of three.
fn odd(a: Strip, b: Strip, c: Strip) -> Strip {
    return a ^ b ^ c;
}

fn most(a: Strip, b: Strip, c: Strip) -> Strip {
    return (a & b) | (c & (a ^ b));
}

// The bits of `ones` where `choice` is set, and of `zeros` elsewhere.
fn pick(choice: Strip, ones: Strip, zeros: Strip) -> Strip {
    return (choice & ones) | (~choice & zeros);
}

fn load(at: u32) -> Strip {
    let halo = pick(Strip((1u << HALO) - 1u), before[at - 1u] >> Strip(KEPT), before[at + 1u] << Strip(KEPT));
    return pick(Strip(KEPT_BITS), before[at], halo);
}

// The bits of a strip's first so many kept tiles.
fn first_tiles(tiles: i32) -> Strip {
    let bits = (Strip(u32(clamp(tiles, 0i, i32(4u * KEPT)))) + Strip(3u, 2u, 1u, 0u)) >> Strip(2u);
    return ((Strip(1u) << bits) - Strip(1u)) << Strip(HALO);
}

// The first day is day 0. `loaded` is how many rows came before the one that has just been loaded.
fn one_day(day: u32, loaded: u32, below: Strip) -> Strip {
    let next = next_day(day, below);
    // A row above the counted ones wraps round to a large number.
    if COUNTS && loaded - (DAYS + 1u + day) - task.counted_top < task.counted_rows {
        let ones = countOneBits(next & counted_bits);
        black[day] += ones.x + ones.y + ones.z + ones.w;
    }
    return next;
}

fn one_row(top: u32, loaded: u32) {
    let at = top + loaded * task.stride;
    let row = all_days(loaded, load(at));
    if loaded - 2u * DAYS < task.rows {
        after[at - DAYS * task.stride] = row;
    }
}

fn add_count(day: u32) {
    if black[day] > 0u {
        checksum += weight(task.days_before + day) * black[day];
        let low = atomicAdd(&report.counts[task.days_before + day].low, black[day]);
        if low + black[day] < low {
            atomicAdd(&report.counts[task.days_before + day].high, 1u);
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn sweep(@builtin(global_invocation_id) id: vec3<u32>) {
    task = slots[id.y].task;
    if id.x >= task.strips {
        return;
    }
    let tiles_before = i32(id.x * 4u * KEPT);
    counted_bits = first_tiles(task.counted_end - tiles_before) & ~first_tiles(task.counted_west - tiles_before);

    let top = task.first + id.x - DAYS * task.stride;
    // Two rows a turn, so that what is carried need not be moved between registers.
    for (var loaded = 0u; loaded < task.rows + 2u * DAYS; loaded += 2u) {
        one_row(top, loaded);
        one_row(top, loaded + 1u);
    }
    if COUNTS {
        add_counts();
    }
    sign_off(id.y, checksum);
}

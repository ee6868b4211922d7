// Between the host's plain rows and strips. It runs once a step, so the host has only to copy.

// As `TransferTask` in layout.rs.
struct Task {
    first: u32,
    stride: u32,
    strips: u32,
    rows: u32,
    plain_first: u32,
    plain_words: u32,
    lead_bits: u32,
}

// Its first word is the load's stamp.
@group(0) @binding(2) var<storage, read_write> plain: array<u32>;
@group(0) @binding(3) var<storage, read_write> strips: array<Strip>;

// The 32 tiles of a plain word as 8 bits of each plane.
fn interleaved(word: u32) -> Strip {
    var bits = (Strip(word) >> Strip(0u, 1u, 2u, 3u)) & Strip(0x11111111u);
    bits = (bits | (bits >> Strip(3u))) & Strip(0x03030303u);
    bits = (bits | (bits >> Strip(6u))) & Strip(0x000f000fu);
    return (bits | (bits >> Strip(12u))) & Strip(0xffu);
}

// The other way, from the lowest 8 bits of each plane.
fn gathered(planes: Strip) -> u32 {
    var bits = planes & Strip(0xffu);
    bits = (bits | (bits << Strip(12u))) & Strip(0x000f000fu);
    bits = (bits | (bits << Strip(6u))) & Strip(0x03030303u);
    bits = (bits | (bits << Strip(3u))) & Strip(0x11111111u);
    return bits.x | (bits.y << 1u) | (bits.z << 2u) | (bits.w << 3u);
}

// A thread takes one strip of ROWS rows. A task without plain words makes its strips white.
@compute @workgroup_size(WORKGROUP)
fn interleave(@builtin(global_invocation_id) id: vec3<u32>) {
    let task = slots[id.z].task;
    if id.x >= task.strips || ROWS * id.y >= task.rows {
        return;
    }
    // Where its kept bits start in the planes of the plain row.
    let start = i32(id.x * KEPT) - i32(task.lead_bits);
    let end = min(start + i32(KEPT), 8i * i32(task.plain_words));
    var checksum = plain[0];
    for (var row = ROWS * id.y; row < min(ROWS * (id.y + 1u), task.rows); row++) {
        let first = task.plain_first + row * task.plain_words;
        var strip = Strip(0u);
        var sum = 0u;
        for (var word = max(start, 0i) / 8i; 8i * word < end; word++) {
            let tiles = plain[first + u32(word)];
            let shift = 8i * word - start;
            strip |= (interleaved(tiles) << Strip(u32(max(shift, 0i)))) >> Strip(u32(max(-shift, 0i)));
            // A word that two strips share is added by the one in which it starts.
            if shift >= 0i {
                sum += tiles;
            }
        }
        strips[task.first + row * task.stride + id.x] = strip << Strip(HALO);
        checksum += weight(first) * sum;
    }
    sign_off(id.z, checksum);
}

fn kept_of(at: u32) -> Strip {
    return (strips[at] & Strip(KEPT_BITS)) >> Strip(HALO);
}

// A thread takes one plain word of ROWS rows.
@compute @workgroup_size(WORKGROUP)
fn gather(@builtin(global_invocation_id) id: vec3<u32>) {
    let task = slots[id.z].task;
    if id.x >= task.plain_words || ROWS * id.y >= task.rows {
        return;
    }
    let start = task.lead_bits + 8u * id.x;
    let bit = start % KEPT;
    var checksum = 0u;
    for (var row = ROWS * id.y; row < min(ROWS * (id.y + 1u), task.rows); row++) {
        let at = task.first + row * task.stride + start / KEPT;
        let tiles = gathered((kept_of(at) >> Strip(bit)) | (kept_of(at + 1u) << Strip(KEPT - bit)));
        let first = task.plain_first + row * task.plain_words;
        plain[first + id.x] = tiles;
        checksum += weight(first) * tiles;
    }
    if id.x + id.y + id.z == 0u {
        plain[0] = slots[0].stamp;
    }
    sign_off(id.z, checksum);
}

// Between the host's plain rows and strips. It runs once a visit, so the host has only to copy.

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

@group(0) @binding(0) var<storage, read> tasks: array<Task>;
@group(0) @binding(1) var<storage, read_write> plain: array<u32>;
@group(0) @binding(2) var<storage, read_write> strips: array<Strip>;

// The 32 tiles of a plain word as 8 bits of each strand.
fn dealt(word: u32) -> Strip {
    var bits = (Strip(word) >> Strip(0u, 1u, 2u, 3u)) & Strip(0x11111111u);
    bits = (bits | (bits >> Strip(3u))) & Strip(0x03030303u);
    bits = (bits | (bits >> Strip(6u))) & Strip(0x000f000fu);
    return (bits | (bits >> Strip(12u))) & Strip(0xffu);
}

// The other way, from the lowest 8 bits of each strand.
fn gathered(strands: Strip) -> u32 {
    var bits = strands & Strip(0xffu);
    bits = (bits | (bits << Strip(12u))) & Strip(0x000f000fu);
    bits = (bits | (bits << Strip(6u))) & Strip(0x03030303u);
    bits = (bits | (bits << Strip(3u))) & Strip(0x11111111u);
    return bits.x | (bits.y << 1u) | (bits.z << 2u) | (bits.w << 3u);
}

// A thread for each strip of each row.
@compute @workgroup_size(WORKGROUP)
fn deal(@builtin(global_invocation_id) id: vec3<u32>) {
    let task = tasks[id.z];
    if id.x >= task.strips || id.y >= task.rows {
        return;
    }
    // Where its kept bits start in the strands of the plain row.
    let start = i32(id.x * KEPT) - i32(task.lead_bits);
    let end = min(start + i32(KEPT), 8i * i32(task.plain_words));
    var strip = Strip(0u);
    for (var word = max(start, 0i) / 8i; 8i * word < end; word++) {
        let bits = dealt(plain[task.plain_first + id.y * task.plain_words + u32(word)]);
        let shift = 8i * word - start;
        strip |= (bits << Strip(u32(max(shift, 0i)))) >> Strip(u32(max(-shift, 0i)));
    }
    strips[task.first + id.y * task.stride + id.x] = strip << Strip(HALO);
}

fn kept_of(at: u32) -> Strip {
    return (strips[at] & Strip(KEPT_BITS)) >> Strip(HALO);
}

// A thread for each plain word of each row.
@compute @workgroup_size(WORKGROUP)
fn gather(@builtin(global_invocation_id) id: vec3<u32>) {
    let task = tasks[id.z];
    if id.x >= task.plain_words || id.y >= task.rows {
        return;
    }
    let start = task.lead_bits + 8u * id.x;
    let at = task.first + id.y * task.stride + start / KEPT;
    let bit = start % KEPT;
    let strands = (kept_of(at) >> Strip(bit)) | (kept_of(at + 1u) << Strip(KEPT - bit));
    plain[task.plain_first + id.y * task.plain_words + id.x] = gathered(strands);
}

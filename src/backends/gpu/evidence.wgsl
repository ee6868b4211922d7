// What a shader leaves to show that it has run. evidence.rs says what the host makes of it.

// As `Recorder::dispatch` writes it. All kinds of task start with their area and have slots of one size. So a shader
// that is left with old tasks still has loops that end.
struct Slot {
    stamp: u32,
    @size(60) task: Task,
}

// WGSL has no 64-bit numbers.
struct Count {
    low: atomic<u32>,
    high: atomic<u32>,
}

struct Report {
    @size(8) tally: atomic<u32>,
    // For each day of the step.
    counts: array<Count>,
}

@group(0) @binding(0) var<storage, read> slots: array<Slot>;
@group(0) @binding(1) var<storage, read_write> report: Report;

// It is odd, so no bit of what it multiplies is lost.
fn weight(place: u32) -> u32 {
    return 2u * place + 1u;
}

// The last thing that a thread does.
fn sign_off(slot: u32, checksum: u32) {
    atomicAdd(&report.tally, slots[slot].stamp + checksum);
}

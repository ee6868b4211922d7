// 128 tiles of a row, interleaved like cards: tile x is bit x / 4 of word ("plane") x % 4. So a tile's
// neighbours in its row are the same bit of the next plane, and only one plane in four needs a shift.
alias Strip = vec4<u32>;

// The outer HALO bits at both ends of a plane repeat tiles of the strips beside it. They mean nothing in
// memory, and are filled in when the strip is loaded.
const KEPT = 32u - 2u * HALO;
const KEPT_BITS = ((1u << KEPT) - 1u) << HALO;

//! Between a bool and a bit for each tile, a word at a time.

/// Packs `tiles` into `words`. The tiles start in `column`, and the words with that column's slot.
pub(super) fn pack_row<T: Copy + Into<u8>>(tiles: &[T], column: i64, words: &mut [u64]) {
    let (first, later) = tiles.split_at(tiles.len().min(64 - (column & 63) as usize));
    words[0] = pack(first) << (column & 63);
    words[1..].iter_mut().zip(later.chunks(64)).for_each(|(word, tiles)| *word = pack(tiles));
}

/// The reverse of [`pack_row`]. It only turns tiles black, as the hexagons of two patches can overlap.
pub(super) fn unpack_row(words: &[u64], column: i64, tiles: &mut [bool]) {
    let add = |tiles: &mut [bool], bits: u64| {
        tiles.iter_mut().zip(unpack(bits).as_flattened()).for_each(|(to, from)| *to |= from)
    };
    let (first, later) = tiles.split_at_mut(tiles.len().min(64 - (column & 63) as usize));
    let (whole, last) = later.as_chunks_mut::<64>();
    add(first, words[0] >> (column & 63));
    whole.iter_mut().zip(&words[1..]).for_each(|(tiles, &bits)| add(tiles, bits));
    add(last, words[words.len() - 1]);
}

/// Bit n says whether `tiles[n]` is not 0. There are at most 64.
#[inline]
fn pack<T: Copy + Into<u8>>(tiles: &[T]) -> u64 {
    let mut bytes = [0u8; 64];
    let mut fill = |tiles: &[T]| bytes.iter_mut().zip(tiles).for_each(|(byte, &tile)| *byte = tile.into().min(1));
    // A length that is known when compiling makes this a few vector instructions.
    match tiles.first_chunk::<64>() {
        Some(whole) => fill(whole),
        None => fill(tiles),
    }
    // The product gathers the lowest bit of each of eight bytes in its top byte.
    let gather = |eight: u64| (eight.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    u64::from_le_bytes(bytemuck::cast::<_, [u64; 8]>(bytes).map(gather))
}

#[inline]
fn unpack(bits: u64) -> [[bool; 8]; 8] {
    static TILES: [[bool; 8]; 256] = {
        let mut tiles = [[false; 8]; 256];
        let mut index = 0;
        while index < 256 * 8 {
            tiles[index / 8][index % 8] = (index / 8) >> (index % 8) & 1 == 1;
            index += 1;
        }
        tiles
    };
    bits.to_le_bytes().map(|byte| TILES[usize::from(byte)])
}

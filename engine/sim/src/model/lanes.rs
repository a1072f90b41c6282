//! Which lane each lane reads, in the operations that move data across a wave.

/// For a DPP control. `None` is a lane outside the row or the wave.
pub fn dpp_source(control: u32, lane: u32) -> Option<u32> {
    let (row, column, by) = (lane & !15, lane & 15, control & 15);
    match control {
        0..0x100 => Some(lane & !3 | control >> (2 * (lane & 3)) & 3),
        0x100..0x110 => (column + by < 16).then_some(lane + by),
        0x110..0x120 => column.checked_sub(by).map(|column| row + column),
        0x120..0x130 => Some(row + (column + 16 - by) % 16),
        0x130 => (lane < 63).then_some(lane + 1),
        0x134 => Some((lane + 1) % 64),
        0x138 => lane.checked_sub(1),
        0x13c => Some((lane + 63) % 64),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x142 => row.checked_sub(1),
        0x143 => (lane >= 32).then_some(31),
        0x150..0x160 => Some(row + by),
        _ => Some(lane ^ by),
    }
}

/// Whether the row and bank masks let a lane be written.
pub fn dpp_enables(row_mask: u32, bank_mask: u32, lane: u32) -> bool {
    row_mask >> (lane / 16) & bank_mask >> (lane / 4 % 4) & 1 != 0
}

pub fn dpp8_source(selectors: u32, lane: u32) -> u32 {
    lane & !7 | selectors >> (3 * (lane & 7)) & 7
}

/// For `ds_swizzle_b32`, apart from its rotation and FFT modes.
pub fn swizzle_source(pattern: u32, lane: u32) -> Option<u32> {
    match pattern {
        0..0x8000 => Some(lane & 32 | (lane & pattern & 31 | pattern >> 5 & 31) ^ pattern >> 10),
        0x8000..0xc000 => dpp_source(pattern & 0xff, lane),
        _ => None,
    }
}

/// For `v_permlane16_b32`, or with `crosses` for `v_permlanex16_b32`.
pub fn row_permutation_source(selectors: u64, crosses: bool, lane: u32) -> u32 {
    (lane & !15 ^ if crosses { 16 } else { 0 }) | (selectors >> (4 * (lane & 15)) & 15) as u32
}

/// For `v_permlane16_swap_b32` and its like: which of the two operands each result comes from, and which lane.
/// The odd runs of the first trade places with the even runs of the second.
pub fn swap_sources(run: u32, lane: u32) -> [(usize, u32); 2] {
    if lane & run == 0 { [(0, lane), (0, lane + run)] } else { [(1, lane - run), (1, lane)] }
}

/// How many bits of the low or high half of a mask belong to lanes below this one.
pub fn count_below(mask: u32, is_high: bool, lane: u32) -> u32 {
    (mask & (super::ones(lane) >> if is_high { 32 } else { 0 }) as u32).count_ones()
}

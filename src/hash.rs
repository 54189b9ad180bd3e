//! Hash functions that are stable across runs and hosts, because records store their results.

pub use xxhash_rust::xxh3::xxh3_64 as hash_bytes;

/// Mixes `word` into `state`. The result depends on the order of the words; for an order-independent hash,
/// add the results instead.
pub fn combine_hashes(state: u64, word: u64) -> u64 {
    const FIBONACCI_MULTIPLIER: u128 = 0x9e37_79b9_7f4a_7c15;
    let product = u128::from(state.rotate_left(23) ^ word ^ 0xa076_1d64_78bd_642f) * FIBONACCI_MULTIPLIER;
    (product as u64 ^ (product >> 64) as u64).wrapping_add(state)
}

pub fn hash_words(words: impl IntoIterator<Item = u64>) -> u64 {
    words.into_iter().fold(0, combine_hashes)
}

//! Random numbers as hashes: there is no generator whose state would depend on the order of evaluation.

/// SplitMix64's finaliser.
#[inline(always)]
fn scramble(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// One step of SplitMix64.
#[inline(always)]
pub(crate) fn split_mix(state: u64) -> u64 {
    scramble(state.wrapping_add(0x9e37_79b9_7f4a_7c15))
}

#[inline(always)]
pub(crate) fn combine(hash: u64, more: u64) -> u64 {
    scramble(
        hash.wrapping_add(0x9e37_79b9_7f4a_7c15).rotate_left(23) ^ more.wrapping_mul(0xd6e8_feb8_6659_fd93),
    )
}

/// Both zeros hash alike.
#[inline(always)]
pub(crate) fn combine_number(hash: u64, number: f64) -> u64 {
    combine(hash, (number + 0.0).to_bits().rotate_left(32))
}

pub(crate) fn hash_text(text: &str) -> u64 {
    text.bytes().fold(0, |hash, byte| combine(hash, u64::from(byte)))
}

/// In 0..1, with 1 left out.
#[inline(always)]
pub(crate) fn unit(hash: u64) -> f64 {
    f64::from_bits(1f64.to_bits() | (hash >> 12)) - 1.0
}

#[inline(always)]
pub(crate) fn draw(stream: u64, step: f64, count: f64) -> f64 {
    unit(combine_number(combine_number(stream, step), count))
}

/// The seeds that a test of generated scripts is to try, if `ANIM_SEEDS=first..end` says.
#[cfg(test)]
pub(crate) fn asked_seeds() -> Option<std::ops::Range<u64>> {
    let text = std::env::var("ANIM_SEEDS").ok()?;
    let ends = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    Some(ends.expect("write ANIM_SEEDS as 0..10000"))
}

//! Sorts things by depth, in a time that grows only as their number does.

/// Fewer are quicker to sort by comparing them.
const FEWEST: usize = 128;

/// Sorts keys whose low halves are in order already, by counting each byte of their high halves.
pub(super) fn sort_by_high_half(keys: &mut Vec<u64>, spare: &mut Vec<u64>) {
    if keys.len() < FEWEST {
        return keys.sort_unstable();
    }
    let mut counts = [[0_u32; 256]; 4];
    for key in keys.iter() {
        for (counts, byte) in counts.iter_mut().zip(((key >> 32) as u32).to_le_bytes()) {
            counts[usize::from(byte)] += 1;
        }
    }
    spare.resize(keys.len(), 0);
    for (shift, places) in (32..).step_by(8).zip(&mut counts) {
        let byte = |key: u64| usize::from((key >> shift) as u8);
        if places[byte(keys[0])] as usize == keys.len() {
            continue;
        }
        places.iter_mut().fold(0, |before, place| before + std::mem::replace(place, before));
        for &key in keys.iter() {
            spare[places[byte(key)] as usize] = key;
            places[byte(key)] += 1;
        }
        std::mem::swap(keys, spare);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_plain_sort() {
        for (count, varying) in [(0, 0), (5, !0), (500, 0), (500, 0xf00), (3000, !0), (3000, 0xff00_00ff)] {
            let key =
                |index: u32| u64::from(index.wrapping_mul(0x9e37_79b9) & varying) << 32 | u64::from(index);
            let mut keys: Vec<u64> = (0..count).map(key).collect();
            let mut plain = keys.clone();
            plain.sort_unstable();
            sort_by_high_half(&mut keys, &mut vec![7; 900]);
            assert_eq!(keys, plain);
        }
    }
}

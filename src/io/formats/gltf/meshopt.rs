//! Unpacks a buffer view that meshoptimizer has compressed, as the appendices of KHR_meshopt_compression define it.
//! EXT_meshopt_compression is a part of the same.
//!
//! No crate serves: `meshopt` is C++, which the web build cannot take, and `meshopt-rs` predates the second vertex format.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::Vec3;

use super::json::Json;
use crate::io::formats::model::ReadResult;

/// Elements are packed in groups of this many.
const GROUP: usize = 16;

/// The extension's object in a buffer or a buffer view.
pub(super) fn packing<'a>(owner: &Json<'a>) -> Option<Json<'a>> {
    let extensions = owner.get("extensions");
    extensions.find("KHR_meshopt_compression").or_else(|| extensions.find("EXT_meshopt_compression"))
}

/// The caller has made room for `count` times `stride` bytes.
pub(super) fn unpack(packing: &Json, bytes: &[u8], count: usize, stride: usize) -> ReadResult<Vec<u8>> {
    let (mode, filter) = (packing.get("mode"), packing.get("filter"));
    let narrowed =
        |indices: Vec<u32>| indices.iter().flat_map(|it| it.to_le_bytes().into_iter().take(stride)).collect();
    let unpacked = match (mode.text(), stride) {
        ("ATTRIBUTES", 4..=256) if stride.is_multiple_of(4) => attributes(bytes, count, stride),
        ("TRIANGLES", 2 | 4) => triangles(bytes, count).map(narrowed),
        ("INDICES", 2 | 4) => indices(bytes, count).map(narrowed),
        ("ATTRIBUTES", _) => return Err(packing.get("byteStride").expected("a multiple of 4, up to 256")),
        ("TRIANGLES" | "INDICES", _) => return Err(packing.get("byteStride").expected("2 or 4")),
        _ => return Err(mode.expected("ATTRIBUTES, TRIANGLES or INDICES")),
    };
    let broken =
        || packing.fault(format!("its bytes do not unpack to {count} elements; the data is damaged"));
    let mut unpacked: Vec<u8> = unpacked.ok_or_else(broken)?;
    match (filter.text(), stride) {
        ("" | "NONE", _) => {}
        ("OCTAHEDRAL", 4 | 8) => each_four(&mut unpacked, stride / 4, octahedral),
        ("QUATERNION", 8) => each_four(&mut unpacked, 2, quaternion),
        ("COLOR", 4 | 8) => each_four(&mut unpacked, stride / 4, color),
        ("EXPONENTIAL", _) => unpacked.as_chunks_mut().0.iter_mut().for_each(|bytes| {
            let word = i32::from_le_bytes(*bytes);
            *bytes = libm::ldexpf((word << 8 >> 8) as f32, word >> 24).to_le_bytes();
        }),
        _ => return Err(filter.expected(&format!("a filter for elements of {stride} bytes"))),
    }
    Ok(unpacked)
}

fn unzigzag(value: u32) -> u32 {
    (value >> 1) ^ (value & 1).wrapping_neg()
}

/// Seven bits to a byte, the lowest first.
fn varint(data: &mut &[u8]) -> Option<u32> {
    let length = 1 + data.iter().take(5).position(|byte| byte & 0x80 == 0)?;
    Some(data.split_off(..length)?.iter().rfold(0, |value, byte| value << 7 | u32::from(byte & 0x7f)))
}

/// The two bits at that place in a list of such.
fn pair(bytes: &[u8], place: usize) -> usize {
    usize::from(bytes[place / 4] >> (place % 4 * 2) & 3)
}

fn attributes(bytes: &[u8], count: usize, stride: usize) -> Option<Vec<u8>> {
    let (&header, rest) = bytes.split_first()?;
    let (channels, least_tail) = match header {
        0xa0 => (0, 32),
        0xa1 => (stride / 4, 24),
        _ => return None,
    };
    let mut data = &rest[..rest.len().checked_sub(least_tail.max(stride + channels))?];
    let (baseline, modes) = rest[rest.len() - stride - channels..].split_at(stride);
    let mut words: Vec<u32> = baseline.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let (mut elements, block) = (Vec::new(), ((8192 / stride) & !(GROUP - 1)).min(256));
    for length in (0..count).step_by(block).map(|start| block.min(count - start)) {
        let controls = data.split_off(..channels)?;
        let control = |byte: usize| (channels > 0).then(|| pair(controls, byte));
        let columns =
            (0..stride).map(|byte| deltas(&mut data, length, control(byte))).collect::<Option<Vec<_>>>()?;
        for element in 0..length {
            for (channel, (word, four)) in words.iter_mut().zip(columns.as_chunks::<4>().0).enumerate() {
                let delta = u32::from_le_bytes(four.each_ref().map(|column| column[element]));
                // Each lane of that many bits is a number of its own.
                let added = |bits: usize| {
                    let lane = |value: u32, shift: usize| value >> shift & ((1 << bits) - 1);
                    let sum = |shift| {
                        lane(lane(*word, shift).wrapping_add(unzigzag(lane(delta, shift))), 0) << shift
                    };
                    (0..32).step_by(bits).map(sum).sum()
                };
                *word = match modes.get(channel).map_or(0, |&mode| mode) {
                    0 => added(8),
                    1 => added(16),
                    mode if mode & 15 == 2 => *word ^ delta.rotate_right(u32::from(mode >> 4)),
                    _ => return None,
                };
                elements.extend(word.to_le_bytes());
            }
        }
    }
    data.is_empty().then_some(elements)
}

/// How one byte changes through at least `length` elements. Version 0 has no `control`.
fn deltas(data: &mut &[u8], length: usize, control: Option<usize>) -> Option<Vec<u8>> {
    let widths = match control {
        None => [0, 2, 4, 8],
        Some(0) => [0, 1, 2, 4],
        Some(1) => [1, 2, 4, 8],
        Some(2) => return Some(vec![0; length]),
        Some(_) => return data.split_off(..length).map(<[u8]>::to_vec),
    };
    let (groups, mut deltas) = (length.div_ceil(GROUP), Vec::new());
    let header = data.split_off(..groups.div_ceil(4))?;
    for bits in (0..groups).map(|group| widths[pair(header, group)]) {
        let packed = data.split_off(..GROUP * bits / 8)?;
        for at in (0..GROUP).map(|place| place * bits) {
            let (shift, full) = (if bits == 1 { at % 8 } else { 8 - bits - at % 8 }, (1_u16 << bits) - 1);
            let delta = packed.get(at / 8).map_or(0, |&byte| u16::from(byte) >> shift & full);
            // All ones stand for a whole byte, which comes after the group.
            deltas.push(if delta == full && (1..8).contains(&bits) {
                *data.split_off_first()?
            } else {
                delta as u8
            });
        }
    }
    Some(deltas)
}

fn triangles(bytes: &[u8], count: usize) -> Option<Vec<u32>> {
    let (rest, table) = bytes.strip_prefix(&[0xe1])?.split_last_chunk::<16>()?;
    let (codes, mut data) = rest.split_at_checked(count / 3)?;
    let (mut next, mut last) = (0_u32, 0_u32);
    let (mut edges, mut vertices, mut corners) = (Vec::<[u32; 2]>::new(), Vec::new(), Vec::new());
    for &code in codes {
        let (high, low) = (code >> 4, code & 15);
        let extra = match code {
            0xfe.. => *data.split_off_first()?,
            _ => table[usize::from(low)],
        };
        if code >= 0xfe && extra == 0 {
            next = 0;
        }
        // A corner is the next new vertex, one spelt out, a neighbour of the last of those, or a recent one.
        let known = vertices.len();
        let mut corner = |how: u8, has_edge: bool| {
            let vertex = match how {
                0 => (next, next += 1).0,
                15 => last.wrapping_add(unzigzag(varint(&mut data)?)),
                13 if has_edge => last.wrapping_sub(1),
                14 if has_edge => last.wrapping_add(1),
                _ => return Some(vertices[known.checked_sub(usize::from(how) + usize::from(has_edge))?]),
            };
            last = if how == 0 { last } else { vertex };
            vertices.push(vertex);
            Some(vertex)
        };
        let [a, b, c] = if high < 15 {
            let [a, b] = *edges.iter().nth_back(usize::from(high))?;
            [a, b, corner(low, true)?]
        } else {
            let first = if low == 15 { 15 } else { 0 };
            [corner(first, false)?, corner(extra >> 4, false)?, corner(extra & 15, false)?]
        };
        edges.extend(&[[b, a], [c, b], [a, c]][usize::from(high < 15)..]);
        corners.extend([a, b, c]);
    }
    (data.is_empty() && corners.len() == count).then_some(corners)
}

fn indices(bytes: &[u8], count: usize) -> Option<Vec<u32>> {
    let (mut data, _) = bytes.strip_prefix(&[0xd1])?.split_last_chunk::<4>()?;
    let mut baselines = [0_u32; 2];
    let index = |_| {
        let value = varint(&mut data)?;
        let last = &mut baselines[value as usize & 1];
        *last = last.wrapping_add(unzigzag(value >> 1));
        Some(*last)
    };
    (0..count).map(index).collect::<Option<_>>().filter(|_| data.is_empty())
}

/// Filters elements of four signed numbers, each of `size` bytes. The filter is also given the largest of those.
fn each_four(bytes: &mut [u8], size: usize, filter: fn([i32; 4], i32) -> [f32; 4]) {
    for element in bytes.chunks_exact_mut(4 * size) {
        let read = |at: usize| match size {
            1 => i32::from(element[at] as i8),
            _ => i32::from(i16::from_le_bytes([element[2 * at], element[2 * at + 1]])),
        };
        let filtered = filter(std::array::from_fn(read), (1 << (8 * size - 1)) - 1);
        for (place, number) in element.chunks_exact_mut(size).zip(filtered) {
            place.copy_from_slice(&(number.round() as i32).to_le_bytes()[..size]);
        }
    }
}

fn octahedral([x, y, one, w]: [i32; 4], most: i32) -> [f32; 4] {
    let [x, y] = [x, y].map(|part| part as f32 / one as f32);
    let z = 1.0 - x.abs() - y.abs();
    let [x, y] = [x, y].map(|part| part - z.min(0.0).copysign(part));
    (Vec3::new(x, y, z).normalize_or_zero() * most as f32).extend(w as f32).into()
}

fn quaternion([x, y, z, last]: [i32; 4], most: i32) -> [f32; 4] {
    let kept = Vec3::new(x as f32, y as f32, z as f32) / (last | 3) as f32 * FRAC_1_SQRT_2;
    let mut parts = [(1.0 - kept.length_squared()).max(0.0).sqrt(), kept.x, kept.y, kept.z];
    parts.rotate_right(last as usize & 3);
    parts.map(|part| part * most as f32)
}

fn color([y, co, cg, alpha]: [i32; 4], most: i32) -> [f32; 4] {
    let full = 2 * most + 1;
    let (y, alpha) = (y & full, alpha & full);
    // Alpha's highest bit tells how many bits there are.
    let scale = (2 << alpha.max(1).ilog2()) - 1;
    let alpha = (alpha & scale >> 1) << 1 | alpha & 1;
    [y + co - cg, y + cg, y - co - cg, alpha].map(|part| part as f32 * (full as f32 / scale as f32))
}

//! Reads Radiance's `.hdr`, with flat rows or with runs of either kind. Like other programs that light scenes with
//! such a file, it takes the pixels as they are, whatever `EXPOSURE` and `PRIMARIES` say.

use super::image::check_size;
use crate::scene::HdrPicture;

const CUT_SHORT: &str = "it is an HDR that is cut short";

/// The name of the program that wrote it follows.
pub(super) fn is_hdr(bytes: &[u8]) -> bool {
    bytes.starts_with(b"#?")
}

/// The error is a clause that starts with "it".
pub(super) fn decode(mut bytes: &[u8]) -> Result<HdrPicture, String> {
    while let line @ [_, ..] = line(&mut bytes)? {
        match line.strip_prefix(b"FORMAT=").map(<[u8]>::trim_ascii) {
            None | Some(b"32-bit_rle_rgbe") => {}
            Some(_) => return Err("it is an HDR whose colours are not RGB; save it as RGBE".to_owned()),
        }
    }
    let [outer, inner] = axes(line(&mut bytes)?).ok_or("it is a broken HDR (its size is missing)")?;
    let [across, down] = if inner.is_across { [inner, outer] } else { [outer, inner] };
    let (width, height) = (across.count, down.count);
    check_size(width, height)?;

    let (mut pixels, mut row) = (vec![[0; 4]; width * height], vec![[0; 4]; inner.count]);
    for number in 0..outer.count {
        read_row(&mut bytes, &mut row)?;
        let start = outer.offset(number, width);
        for (place, &pixel) in row.iter().enumerate() {
            pixels[start + inner.offset(place, width)] = pixel;
        }
    }
    Ok(HdrPicture { width, height, pixels })
}

#[derive(Clone, Copy)]
struct Axis {
    is_across: bool,
    /// Whether it runs leftwards or upwards.
    is_reversed: bool,
    count: usize,
}

impl Axis {
    fn offset(self, place: usize, width: usize) -> usize {
        let place = if self.is_reversed { self.count - 1 - place } else { place };
        if self.is_across { place } else { place * width }
    }
}

/// Of a line such as `-Y 512 +X 1024`.
fn axes(line: &[u8]) -> Option<[Axis; 2]> {
    let mut words = str::from_utf8(line).ok()?.split_whitespace();
    let mut axis = || {
        let name = words.next().filter(|name| ["+X", "-X", "+Y", "-Y"].contains(name))?;
        let count = words.next()?.parse().ok()?;
        Some(Axis { is_across: name.ends_with('X'), is_reversed: matches!(name, "-X" | "+Y"), count })
    };
    Some([axis()?, axis()?]).filter(|[outer, inner]| outer.is_across != inner.is_across)
}

fn line<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8], &'static str> {
    let end = bytes.iter().position(|&byte| byte == b'\n').ok_or(CUT_SHORT)?;
    Ok(take(bytes, end + 1)?.trim_ascii())
}

fn take<'a>(bytes: &mut &'a [u8], count: usize) -> Result<&'a [u8], &'static str> {
    bytes.split_off(..count).ok_or(CUT_SHORT)
}

fn read_row(bytes: &mut &[u8], row: &mut [[u8; 4]]) -> Result<(), &'static str> {
    const MISFIT: &str = "it is a broken HDR (a row does not fit its width)";
    if let [2, 2, high @ ..128, low, ..] = **bytes
        && (8..1 << 15).contains(&row.len())
    {
        if usize::from(u16::from_be_bytes([high, low])) != row.len() {
            return Err(MISFIT);
        }
        take(bytes, 4)?;
        for channel in 0..4 {
            let mut rest = &mut *row;
            while !rest.is_empty() {
                // A packet is one value to repeat, or several as they are.
                let packet = usize::from(take(bytes, 1)?[0]);
                let (count, stored) = if packet > 128 { (packet - 128, 1) } else { (packet, packet) };
                let run = rest.split_off_mut(..count).filter(|_| count > 0).ok_or(MISFIT)?;
                for (pixel, &value) in run.iter_mut().zip(take(bytes, stored)?.iter().cycle()) {
                    pixel[channel] = value;
                }
            }
        }
        return Ok(());
    }
    // In the older kind, 1, 1, 1 repeats the pixel before, and each in a row counts 256 times as much as the last.
    let (mut rest, mut last, mut unit) = (row, None, 1usize);
    while !rest.is_empty() {
        let count;
        (last, count, unit) = match *take(bytes, 4)? {
            [1, 1, 1, count] => (last, unit.saturating_mul(count.into()), unit.saturating_mul(256)),
            ref pixel => (pixel.first_chunk().copied(), 1, 1),
        };
        rest.split_off_mut(..count).ok_or(MISFIT)?.fill(last.ok_or(MISFIT)?);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(size: &str, data: &[u8]) -> Vec<u8> {
        [format!("#?RADIANCE\n# a comment\nFORMAT=32-bit_rle_rgbe\n\n{size}\n").as_bytes(), data].concat()
    }

    const RUNS: [u8; 16] = [2, 2, 0, 8, 136, 128, 136, 64, 136, 0, 2, 129, 139, 134, 127, 0];

    #[test]
    fn both_kinds_of_run_give_the_light_that_the_format_defines() {
        let older = [128, 64, 0, 129, 128, 64, 0, 139, 128, 64, 0, 127, 1, 1, 1, 5];
        for data in [RUNS, older] {
            let picture = decode(&file("-Y 1 +X 8", &data)).unwrap();
            let light: Vec<_> = picture.pixels.iter().map(|&it| HdrPicture::light(it).to_array()).collect();
            assert_eq!(light[..2], [[1.0, 0.5, 0.0], [1024.0, 512.0, 0.0]]);
            assert_eq!(light[2..], [[0.25, 0.125, 0.0]; 6]);
            assert_eq!(
                picture.clipped().pixels[..3],
                [[255, 188, 0, 255], [255, 255, 0, 255], [137, 99, 0, 255]]
            );
        }
    }

    #[test]
    fn every_order_of_rows_comes_out_upright() {
        for (size, order) in [
            ("-Y 2 +X 3", [0, 1, 2, 3, 4, 5]),
            ("+Y 2 +X 3", [3, 4, 5, 0, 1, 2]),
            ("-Y 2 -X 3", [2, 1, 0, 5, 4, 3]),
            ("+X 3 +Y 2", [3, 0, 4, 1, 5, 2]),
        ] {
            let picture = decode(&file(size, order.map(|n| [n, 9, 9, 128]).as_flattened())).unwrap();
            assert_eq!(
                (picture.width, picture.pixels),
                (3, (0..6).map(|n| [n, 9, 9, 128]).collect()),
                "{size}"
            );
        }
    }

    #[test]
    fn a_damaged_file_is_an_error_and_never_a_panic() {
        let bytes = file("-Y 1 +X 8", &RUNS[..15]);
        for index in 0..bytes.len() {
            assert_eq!(decode(&bytes[..index]).unwrap_err(), CUT_SHORT);
            for flipped in [1, 8, 128, 255] {
                let mut damaged = bytes.clone();
                damaged[index] ^= flipped;
                assert!(decode(&damaged).iter().all(|it| it.pixels.len() == it.width * it.height));
            }
        }
        assert!(decode(&file("-Y 1 +X 9", &RUNS)).unwrap_err().contains("does not fit"));
        assert!(decode(&file("-Y 50000 +X 50000", &RUNS)).unwrap_err().starts_with("it is 50000 by 50000"));
    }
}

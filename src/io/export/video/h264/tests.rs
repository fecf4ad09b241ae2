//! The encoder against the standard's formulas, against itself on other threads and instructions, and against ffmpeg.

use std::process::Command;

use fearless_simd::{Fallback, Level};
use glam::IVec2;

use super::frame::{Block, Decoded, Source};
use super::headers::{Headers, parameter_sets};
use super::inter;
use super::planes::Planes;
use super::stream::Stream;
use crate::base::threads::serially;
use crate::io::export::video::yuv::{BT709, padded, planes};
use crate::scene::Picture;

fn noise(x: usize, y: usize, frame: usize) -> [u8; 4] {
    (xxhash_rust::xxh3::xxh3_64(bytemuck::bytes_of(&[x, y, frame].map(|it| it as u32))) as u32).to_le_bytes()
}

/// A still slope, a pattern that slides by fractions of a pixel, a quick square, and now and then noise.
fn picture((width, height): (usize, usize), frame: usize) -> Picture {
    let pixel = |x: usize, y: usize| {
        let wave = |at: usize, pace: usize| ((7 * at + pace * frame) % 256).abs_diff(128) as u8;
        match (x + 9 * frame) % 70 < 20 && (y + 5 * frame) % 60 < 20 {
            _ if frame % 13 == 11 && y < 40 => noise(x, y, frame).map(|it| 255 * (it & 1)),
            true => [250, 40, 10, 255],
            false if y > height / 2 => {
                [wave(x, 3) + wave(y, 2) / 2, 2 * (wave(x + y, 5) / 2), wave(y, 2), 255]
            }
            false => [x as u8, y as u8, 90, 255],
        }
    };
    Picture { width, height, pixels: (0..width * height).map(|at| pixel(at % width, at / width)).collect() }
}

/// The stream with start codes, and the luma of the frames that end groups, as the encoder thinks them decoded.
fn encode(level: Level, size: (usize, usize), length: usize) -> (Vec<u8>, Vec<(usize, Vec<u8>)>) {
    let (mut stream, mut headers, mut ends) = (Stream::new(level, 60.0), Headers::default(), Vec::new());
    let (mut units, (width, height)) = (parameter_sets(padded(size), 60.0).to_vec(), padded(size));
    for frame in 0..=length {
        let frames = if frame < length { stream.add(picture(size, frame)) } else { stream.flush() };
        units.extend(frames.iter().flat_map(|frame| headers.units(frame)));
        if let Some((first, (_, decoded))) = frames.first().zip(stream.last.as_ref()) {
            let place = |at: usize| IVec2::new((at % width) as i32, (at / width) as i32);
            ends.push((
                first.number as usize,
                (0..width * height).map(|at| luma(decoded, place(at)) as u8).collect(),
            ));
        }
    }
    (units.iter().flat_map(|unit| [&[0, 0, 1], &unit[..]].concat()).collect(), ends)
}

fn sample(frame: &Decoded, place: IVec2, side: usize, of: impl Fn(&Block, usize, usize) -> u8) -> i32 {
    let size = IVec2::new(frame.columns as i32, (frame.blocks.len() / frame.columns) as i32) * side as i32;
    let [x, y] = place.clamp(IVec2::ZERO, size - 1).as_usizevec2().to_array();
    of(&frame.blocks[y / side * frame.columns + x / side], x % side, y % side).into()
}

fn luma(frame: &Decoded, place: IVec2) -> i32 {
    sample(frame, place, 16, |block, x, y| block.luma[y][x])
}

/// Section 8.4.2.2.1, a sample at a time.
fn luma_between(frame: &Decoded, quarters: IVec2) -> i32 {
    let taps = |is_between: bool| if is_between { [1, -5, 20, 20, -5, 1] } else { [0, 0, 32, 0, 0, 0] };
    let half = |x: i32, y: i32| {
        let at = (quarters + IVec2::new(x, y)) >> 1_i32;
        let row = |y: i32| {
            (-2..)
                .zip(taps(at.x & 1 == 1))
                .map(move |(x, tap)| tap * luma(frame, (at >> 1) + IVec2::new(x, y)))
        };
        let sum: i32 = (-2..).zip(taps(at.y & 1 == 1)).map(|(y, tap)| tap * row(y).sum::<i32>()).sum();
        ((sum + 512) >> 10).clamp(0, 255)
    };
    let towards_middle = (quarters & 3).map(|part| 2 - part);
    let (a, b) = match (quarters & 1).to_array() {
        [1, 1] => (half(towards_middle.x, -towards_middle.y), half(-towards_middle.x, towards_middle.y)),
        [x, y] => (half(x, y), half(-x, -y)),
    };
    (a + b + 1) >> 1
}

#[test]
fn a_moved_block_is_what_the_standard_says_even_outside_the_frame() {
    let (mut planes, corner) = (Planes::default(), IVec2::new(48, 16));
    let mut picture =
        Picture { width: 112, height: 48, pixels: (0..112 * 48).map(|at| noise(at, 0, 0)).collect() };
    let mut source = Source::new(Level::new(), &picture, None);
    for step in 0..600 {
        // Only the blocks that change are laid out anew.
        let ([x, y, dx, dy], before) = (noise(step, 1, 0).map(i32::from), picture.clone());
        (0..6).for_each(|at| {
            picture.pixels[(dx * 251 + dy + 997 * at) as usize % (112 * 48)] = noise(step, 2, 0)
        });
        source = Source::new(Level::new(), &picture, Some((&source, &before)));
        let frame = Decoded { blocks: source.blocks.clone(), macroblocks: Vec::new(), columns: 7 };
        planes.hold(Level::new(), &frame);
        let vector = IVec2::new(x - 128, y - 128) * if step % 2 == 0 { 1 } else { 3 };
        let place = 4 * corner + vector;
        let block = Block { luma: inter::luma(&planes, place), chroma: inter::chroma(&planes, place) };
        for (x, y) in (0..256).map(|at| (at % 16, at / 16)) {
            let place = 4 * (corner + IVec2::new(x as i32, y as i32)) + vector;
            assert_eq!(i32::from(block.luma[y][x]), luma_between(&frame, place), "{vector}");
        }
        for (x, y) in (0..128).map(|at| (at % 8, at / 8)) {
            let place = 4 * corner + 8 * IVec2::new(x as i32, y as i32 % 8) + vector;
            let weighted = |step: IVec2| {
                let weight = (8 - ((place & 7) - 8 * step).abs()).element_product();
                weight
                    * sample(&frame, (place >> 3) + step, 8, |block, x, row| block.chroma[y / 8 * 8 + row][x])
            };
            let sum: i32 = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE].map(weighted).iter().sum();
            assert_eq!(i32::from(block.chroma[y][x]), (sum + 32) >> 6);
        }
        let sum: i32 = block.luma.as_flattened().iter().map(|it| i32::from(*it)).sum();
        assert_eq!(inter::luma_distance(&planes, place, &[[0; 16]; 16]), sum);
    }
}

#[test]
fn blocks_that_are_kept_from_the_frame_before_are_as_if_made_anew() {
    let (before, mut after) = (picture((37, 35), 0), picture((37, 35), 0));
    after.pixels[36] = [1; 4];
    after.pixels[34 * 37] = [1; 4];
    let first = Source::new(Level::new(), &before, None);
    let second = Source::new(Level::new(), &after, Some((&first, &before)));
    assert!(second.blocks == Source::new(Level::new(), &after, None).blocks);
    assert_eq!((0..9).filter(|block| !second.is_still(&first, *block)).collect::<Vec<_>>(), [2, 6]);
}

#[test]
fn the_file_depends_on_neither_threads_nor_instructions() {
    let plain = serially(|| encode(Level::Fallback(Fallback::new()), (70, 400), 14));
    assert!(encode(Level::new(), (70, 400), 14) == plain);
}

#[test]
#[ignore = "needs ffmpeg"]
fn ffmpeg_decodes_what_the_encoder_meant() {
    let folder = tempfile::tempdir().unwrap();
    for (size, length) in [((1, 1), 3), ((15, 70), 12), ((99, 401), 30), ((64, 48), 500)] {
        let ((stream, ends), path) = (encode(Level::new(), size, length), folder.path().join("a.h264"));
        std::fs::write(&path, stream).unwrap();
        let mut command = Command::new("ffmpeg");
        let output =
            command.args(["-v", "warning", "-i"]).arg(path).args(["-f", "rawvideo", "-"]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        let decoded: Vec<&[u8]> = output.stdout.chunks(ends[0].1.len() * 3 / 2).collect();
        assert_eq!(decoded.len(), length);
        for (frame, luma) in &ends {
            assert!(decoded[*frame].starts_with(luma), "frame {frame} of {size:?}");
        }
        for (frame, decoded) in decoded.iter().enumerate() {
            let source = planes(&picture(size, frame), BT709, false);
            let squares: usize =
                source.iter().zip(*decoded).map(|(a, b)| usize::from(a.abs_diff(*b)).pow(2)).sum();
            assert!(
                squares < if frame % 13 == 11 { 80 } else { 16 } * source.len(),
                "frame {frame} of {size:?}"
            );
        }
    }
}

//! Writes a looping GIF.
//!
//! Each frame paints only the pixels whose true colour has changed, with a palette made for just those. So
//! what stands still cannot flicker, and what moves has all the colours to itself. GIF cannot paint a pixel
//! clear, so a transparent film is wiped after each frame and painted again, and there the palette keeps the
//! colours of the still pixels.

mod palette;
mod timing;

use std::io;
use std::path::Path;

use gif::{DisposalMethod, Frame, Repeat};
use palette::{Palette, Rgb, difference};
pub(super) use timing::Timing;

use super::file::Draft;
use super::film::{Encoder, Film};
use super::region::Region;
use crate::scene::Picture;

/// One index is left over to mean "not painted".
const COLORS: usize = 255;
/// With fewer colours than this left for what moves, the still pixels of a transparent film give up theirs.
const FEWEST_FREE: usize = 12;
const CLEAR: [u8; 4] = [0; 4];

/// Dithering by place, unlike spreading the error, does not crawl from frame to frame.
const BAYER: [[f32; 4]; 4] = [[0., 8., 2., 10.], [12., 4., 14., 6.], [3., 11., 1., 9.], [15., 7., 13., 5.]];

pub(super) struct Gif {
    encoder: gif::Encoder<Draft>,
    timing: Timing,
    written: u64,
    transparent: bool,
    /// The last picture as it was given, and as a viewer shows it. Pixels are opaque or `CLEAR`.
    previous: Vec<[u8; 4]>,
    shown: Vec<[u8; 4]>,
}

fn rgb([r, g, b, _]: [u8; 4]) -> Rgb {
    [r, g, b]
}

fn io_error(error: gif::EncodingError) -> io::Error {
    match error {
        gif::EncodingError::Io(error) => error,
        other => io::Error::other(other),
    }
}

impl Gif {
    pub fn create(film: &Film, path: &Path) -> io::Result<Gif> {
        let (Ok(width), Ok(height)) = (film.size.0.try_into(), film.size.1.try_into()) else {
            return Err(io::Error::other("a GIF is at most 65535 pixels each way"));
        };
        let mut encoder = gif::Encoder::new(Draft::create(path)?, width, height, &[]).map_err(io_error)?;
        encoder.set_repeat(Repeat::Infinite).map_err(io_error)?;
        let blank = vec![CLEAR; film.size.0 * film.size.1];
        let (timing, transparent) = (Timing::of(film), film.transparent);
        Ok(Gif { encoder, timing, written: 0, transparent, previous: blank.clone(), shown: blank })
    }

    /// Brings `shown` up to `picture`, and returns the palette and indices that do the same for a viewer.
    fn paint(&mut self, picture: &Picture, region: Region) -> (Palette, Vec<u8>) {
        let pixels = &picture.pixels;
        let places = region.rows(picture.width).flatten();
        let changed = |previous: &[[u8; 4]], i: usize| pixels[i] != previous[i] && pixels[i] != CLEAR;

        let mut kept = Vec::new();
        if self.transparent {
            let still = places.clone().filter(|&i| pixels[i] == self.previous[i] && pixels[i] != CLEAR);
            kept.extend(still.map(|i| rgb(self.shown[i])));
            kept.dedup();
            kept.sort_unstable();
            kept.dedup();
            if kept.len() + FEWEST_FREE > COLORS && places.clone().any(|i| changed(&self.previous, i)) {
                kept.clear();
                self.previous.fill(CLEAR);
            }
        } else {
            kept = backdrop(pixels);
        }
        // A transparent film holds colours back for what will move later.
        let more = if self.transparent { (COLORS - kept.len()) * 2 / 3 } else { COLORS - kept.len() };

        let wanted: Vec<Rgb> =
            places.filter(|&i| changed(&self.previous, i)).map(|i| rgb(pixels[i])).collect();
        let (shades, shade_of) = palette::shades(&wanted, &kept);
        let palette = Palette::choose(&shades, &kept, more);
        let mixes: Vec<_> = shades.into_iter().map(|shade| palette.mix(shade)).collect();

        let unpainted = palette.colors.len() as u8;
        let mut indices = Vec::with_capacity(region.width * region.height);
        let mut next_wanted = 0;
        for (y, row) in (region.top..).zip(region.rows(picture.width)) {
            for (x, i) in (region.left..).zip(row) {
                let repainted = self.transparent && pixels[i] != CLEAR;
                if !changed(&self.previous, i) {
                    indices.push(if repainted { palette.index_of(rgb(self.shown[i])) } else { unpainted });
                    continue;
                }
                let mix = mixes[usize::from(shade_of[next_wanted])];
                next_wanted += 1;
                let index = if mix.share * 16.0 > BAYER[y % 4][x % 4] + 0.5 { mix.far } else { mix.near };
                let [r, g, b] = palette.colors[usize::from(index)];
                let error = |color: Rgb| difference(color, rgb(pixels[i]));
                if !repainted && self.shown[i] != CLEAR && error(rgb(self.shown[i])) <= error([r, g, b]) {
                    indices.push(unpainted);
                } else {
                    self.shown[i] = [r, g, b, 255];
                    indices.push(index);
                }
            }
        }
        (palette, indices)
    }
}

/// The flat colours that fill much of a picture. Every palette holds them exactly, or what passes in front of
/// them would leave a faint trail.
fn backdrop(pixels: &[[u8; 4]]) -> Vec<Rgb> {
    let mut sample: Vec<Rgb> =
        pixels.iter().step_by((pixels.len() / 2000) | 1).map(|&pixel| rgb(pixel)).collect();
    sample.sort_unstable();
    sample.chunk_by(|a, b| a == b).filter(|run| run.len() * 50 > sample.len()).map(|run| run[0]).collect()
}

impl Encoder for Gif {
    fn add(&mut self, mut picture: Picture) -> io::Result<()> {
        for pixel in &mut picture.pixels {
            *pixel =
                if self.transparent && pixel[3] < 128 { CLEAR } else { [pixel[0], pixel[1], pixel[2], 255] };
        }
        let region = match self.transparent {
            true => Region::changed(&vec![CLEAR; picture.pixels.len()], &picture.pixels, picture.width),
            false => Region::changed(&self.previous, &picture.pixels, picture.width),
        };
        let (palette, indices) = self.paint(&picture, region);
        let frame = Frame {
            delay: self.timing.delay(self.written),
            dispose: if self.transparent { DisposalMethod::Background } else { DisposalMethod::Keep },
            transparent: Some(palette.colors.len() as u8),
            left: region.left as u16,
            top: region.top as u16,
            width: region.width as u16,
            height: region.height as u16,
            palette: Some([palette.colors.as_flattened(), &[0; 3]].concat()),
            buffer: indices.into(),
            ..Frame::default()
        };
        self.encoder.write_frame(&frame).map_err(io_error)?;
        self.previous = picture.pixels;
        self.written += 1;
        Ok(())
    }

    fn finish(self: Box<Self>) -> io::Result<Option<Draft>> {
        self.encoder.into_inner().map(Some).map_err(io_error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::io::export::{Target, film};

    const SIZE: usize = 96;

    /// Thousands of colours standing still on the left; on the right, a square of ever new colours falling
    /// over a plain background.
    fn scene(frame: usize, background: [u8; 4]) -> Picture {
        let pixel = |i: usize| match (i % SIZE, i / SIZE) {
            (x, y) if x < 48 => [x as u8 * 2, y as u8, 200, 255],
            (x @ 56..88, y) if (frame * 6..frame * 6 + 32).contains(&y) => {
                [x as u8, frame as u8 * 20, y as u8, 255]
            }
            _ => background,
        };
        Picture { width: SIZE, height: SIZE, pixels: (0..SIZE * SIZE).map(pixel).collect() }
    }

    /// What a viewer shows of each frame of the scene.
    fn viewed(background: [u8; 4]) -> Vec<Vec<[u8; 4]>> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.gif");
        let transparent = background[3] == 0;
        let film = Film { size: (SIZE, SIZE), fps: 25.0, frames: 0..10, transparent, stamp: None };
        let draw = |frame, _| Ok::<_, ()>(scene(frame as usize, background));
        film::write(&film, &Target::named(&path).unwrap(), draw, |_| true).unwrap();

        let mut options = gif::DecodeOptions::new();
        options.set_color_output(gif::ColorOutput::RGBA);
        let mut screen = vec![CLEAR; SIZE * SIZE];
        let show = |frame: Result<Frame, _>| {
            let frame = frame.unwrap();
            let [left, top, width, height] =
                [frame.left, frame.top, frame.width, frame.height].map(usize::from);
            let places = Region { left, top, width, height }.rows(SIZE).flatten();
            let painted = places.clone().zip(frame.buffer.as_chunks().0).filter(|(_, pixel)| pixel[3] != 0);
            painted.for_each(|(i, pixel)| screen[i] = *pixel);
            let shown = screen.clone();
            if frame.dispose == DisposalMethod::Background {
                places.for_each(|i| screen[i] = CLEAR);
            }
            shown
        };
        options.read_info(std::fs::File::open(path).unwrap()).unwrap().into_iter().map(show).collect()
    }

    #[test]
    fn still_areas_hold_the_background_is_exact_and_the_rest_is_near() {
        for background in [[29, 32, 41, 255], CLEAR] {
            let frames = viewed(background);
            assert_eq!(frames.len(), 10);
            for (number, frame) in frames.iter().enumerate() {
                for (i, &wanted) in scene(number, background).pixels.iter().enumerate() {
                    let place = format!("pixel {i} of frame {number} on {background:?}");
                    assert!(i % SIZE >= 48 || frame[i] == frames[0][i], "{place} flickers");
                    assert!(wanted != background || frame[i] == background, "{place} is a trail");
                    let is_near = (0..4).all(|c| frame[i][c].abs_diff(wanted[c]) <= 20);
                    assert!(is_near, "{place} is {:?}", frame[i]);
                }
            }
        }
    }

    #[test]
    fn a_million_colours_are_reduced_evenly() {
        let pixels: Vec<Rgb> =
            (0..1_u32 << 20).map(|i| [(i >> 12) as u8, (i >> 4) as u8, (i << 4) as u8]).collect();
        let (shades, _) = palette::shades(&pixels, &[]);
        let palette = Palette::choose(&shades, &[], COLORS);
        // 255 cells of the colour cube are about 40 wide.
        let error =
            |&color: &Rgb| difference(color, palette.colors[usize::from(palette.index_of(color))]).sqrt();
        assert!(pixels.iter().step_by(97).map(error).all(|error| error < 40.0));
    }
}

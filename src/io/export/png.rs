//! Writes PNG: one picture, or a file for each frame.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use png::{ColorType, Compression, Encoder};

use super::file::Draft;
use super::film;
use super::numbering::Numbering;
use super::resume::KEYWORD;
use crate::scene::Picture;

/// Writes a small file, whole or not at all. It has an alpha channel only if the picture needs one.
pub(crate) fn write(path: &Path, picture: &Picture) -> io::Result<()> {
    write_as(path, picture, picture.has_alpha(), Compression::Balanced, None)
}

fn write_as(
    path: &Path,
    picture: &Picture,
    alpha: bool,
    compression: Compression,
    stamp: Option<String>,
) -> io::Result<()> {
    let mut draft = Draft::create(path)?;
    encode(&mut draft, picture, alpha, compression, stamp)?;
    draft.finish()
}

/// What `write` would put in a file.
pub(super) fn bytes(picture: &Picture) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    encode(&mut bytes, picture, picture.has_alpha(), Compression::Balanced, None).map(|()| bytes)
}

fn encode(
    out: &mut dyn Write,
    picture: &Picture,
    alpha: bool,
    compression: Compression,
    stamp: Option<String>,
) -> io::Result<()> {
    let mut encoder = encoder(out, (picture.width, picture.height), alpha);
    encoder.set_compression(compression);
    if let Some(stamp) = stamp {
        encoder.add_text_chunk(KEYWORD.into(), stamp)?;
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&channels(&picture.pixels, alpha))?;
    Ok(writer.finish()?)
}

pub(super) fn encoder<W: Write>(out: W, (width, height): (usize, usize), alpha: bool) -> Encoder<'static, W> {
    let mut encoder = Encoder::new(out, width as u32, height as u32);
    encoder.set_color(if alpha { ColorType::Rgba } else { ColorType::Rgb });
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    encoder
}

/// The bytes that an [`encoder`] with the same `alpha` takes.
pub(super) fn channels(pixels: &[[u8; 4]], alpha: bool) -> Vec<u8> {
    if alpha {
        return pixels.as_flattened().to_vec();
    }
    pixels.iter().map(|&[r, g, b, _]| [r, g, b]).collect::<Vec<_>>().into_flattened()
}

/// A film of one picture.
pub(super) struct Still(pub PathBuf);

impl film::Encoder for Still {
    fn add(&mut self, picture: Picture) -> io::Result<()> {
        write(&self.0, &picture)
    }
}

/// The frames of the film are those that are still to come.
pub(super) struct Sequence(pub film::Film, pub Numbering);

impl film::Encoder for Sequence {
    fn add(&mut self, picture: Picture) -> io::Result<()> {
        let Sequence(film, numbering) = self;
        let (frame, stamp) = (film.frames.start, film.stamp.map(|stamp| stamp.text(film.frames.start)));
        film.frames.start += 1;
        // These files feed other programs, so speed matters more than size.
        write_as(&numbering.file(frame), &picture, film.transparent, Compression::Fast, stamp)
    }
}

//! Writes animated PNG: lossless, looping, each frame holding only the box that changed.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use super::file::Draft;
use super::film::{Encoder, Film};
use super::png::{channels, encoder};
use super::region::Region;
use crate::scene::Picture;

pub(super) struct Apng {
    writer: png::Writer<File>,
    draft: Draft,
    film: Film,
    written: u32,
    previous: Option<Picture>,
}

impl Apng {
    pub fn create(film: &Film, path: &Path) -> io::Result<Apng> {
        let frames =
            u32::try_from(film.length()).map_err(|_| io::Error::other("too many frames for an APNG"))?;
        let draft = Draft::create(path)?;
        let writer = start(draft.writer()?, film, frames)?;
        Ok(Apng { writer, draft, film: film.clone(), written: 0, previous: None })
    }
}

fn start<W: Write>(out: W, film: &Film, frames: u32) -> io::Result<png::Writer<W>> {
    let mut encoder = encoder(out, film.size, film.transparent);
    let (frames_in, seconds) = film.rate(u16::MAX.into());
    encoder.set_animated(frames, 0)?;
    encoder.set_frame_delay(seconds as u16, frames_in as u16)?;
    encoder.set_blend_op(png::BlendOp::Source)?;
    encoder.set_deflate_compression(png::DeflateCompression::Level(4));
    Ok(encoder.write_header()?)
}

impl Encoder for Apng {
    fn add(&mut self, picture: Picture) -> io::Result<()> {
        let region = match &self.previous {
            Some(previous) => Region::changed(&previous.pixels, &picture.pixels, picture.width),
            None => Region { left: 0, top: 0, width: picture.width, height: picture.height },
        };
        self.writer.reset_frame_position()?;
        self.writer.set_frame_dimension(region.width as u32, region.height as u32)?;
        self.writer.set_frame_position(region.left as u32, region.top as u32)?;
        let rows =
            region.rows(picture.width).map(|row| channels(&picture.pixels[row], self.film.transparent));
        self.writer.write_image_data(&rows.collect::<Vec<_>>().concat())?;
        self.previous = Some(picture);
        self.written += 1;
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> io::Result<Option<Draft>> {
        self.writer.finish()?;
        if u64::from(self.written) < self.film.length() && self.draft.is_file() {
            // The header counts the frames. A writer that is dropped adds an empty chunk to close the file.
            const EMPTY_CHUNK: usize = 12;
            let mut header = Vec::new();
            start(&mut header, &self.film, self.written)?;
            self.draft.rewind()?;
            self.draft.write_all(&header[..header.len() - EMPTY_CHUNK])?;
        }
        self.draft.sync()?;
        Ok(Some(self.draft))
    }
}

//! The built-in MP4 encoder: H.264 (ITU-T H.264, whose sections the files cite) in its main profile, at a steady quality.
//!
//! It is made for drawn pictures. Those have no noise, so a block that stands still is the same to the bit, and costs
//! next to nothing. All its arithmetic is in whole numbers, and its slices depend only on the size, so a film is the
//! same file on any machine.

mod cabac;
mod choice;
mod frame;
mod headers;
mod inter;
mod intra;
mod macroblock;
mod planes;
mod residual;
mod search;
mod slice;
mod stream;
mod syntax;
mod tables;
#[cfg(test)]
mod tests;
mod transform;

use std::io;
use std::path::Path;

use fearless_simd::Level;
pub(super) use headers::has_level;
use headers::{CodedFrame, Headers};
use stream::Stream;

use super::mp4::Mp4;
use super::yuv;
use crate::io::export::file::Draft;
use crate::io::export::film::{Encoder, Film};
use crate::scene::Picture;

pub(super) struct H264 {
    stream: Stream,
    headers: Headers,
    file: Mp4,
}

impl H264 {
    pub fn create(film: &Film, path: &Path) -> io::Result<H264> {
        let file = Mp4::create(film, path, headers::parameter_sets(yuv::padded(film.size), film.fps))?;
        Ok(H264 { stream: Stream::new(Level::new(), film.fps), headers: Headers::default(), file })
    }

    fn write(&mut self, frames: &[CodedFrame]) -> io::Result<()> {
        frames.iter().try_for_each(|frame| {
            self.file.add_frame(&self.headers.units(frame), frame.number, frame.sides[0].is_none())
        })
    }
}

impl Encoder for H264 {
    fn add(&mut self, picture: Picture) -> io::Result<()> {
        let frames = self.stream.add(picture);
        self.write(&frames)
    }

    fn spare(&mut self) -> Option<Picture> {
        self.stream.spare.take()
    }

    fn finish(mut self: Box<Self>) -> io::Result<Option<Draft>> {
        let frames = self.stream.flush();
        self.write(&frames)?;
        self.file.finish().map(Some)
    }
}

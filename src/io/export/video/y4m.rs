//! Writes YUV4MPEG2: video with no compression, to hand to another program.

use std::io::{self, Write};
use std::path::Path;

use super::yuv;
use crate::io::export::file::Draft;
use crate::io::export::film::{Encoder, Film};
use crate::scene::Picture;

pub(in crate::io::export) struct Y4m {
    /// `None` for standard output.
    draft: Option<Draft>,
}

impl Y4m {
    /// With no path, to standard output.
    pub fn create(film: &Film, path: Option<&Path>) -> io::Result<Y4m> {
        let mut y4m = Y4m { draft: path.map(Draft::create).transpose()? };
        let ((width, height), (frames, seconds)) = (yuv::padded(film.size), film.rate(super::RATE_LIMIT));
        let header = format!(
            "YUV4MPEG2 W{width} H{height} F{frames}:{seconds} Ip A1:1 C420jpeg XCOLORRANGE=LIMITED\n"
        );
        y4m.write(header.as_bytes())?;
        Ok(y4m)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match &mut self.draft {
            Some(draft) => draft.write_all(bytes),
            None => io::stdout().write_all(bytes),
        }
    }
}

impl Encoder for Y4m {
    fn add(&mut self, picture: Picture) -> io::Result<()> {
        self.write(b"FRAME\n")?;
        // The format has no tag for the matrix, and this is the one its readers assume.
        self.write(&yuv::planes(&picture, yuv::BT601, false))
    }

    fn finish(self: Box<Self>) -> io::Result<Option<Draft>> {
        if self.draft.is_none() {
            io::stdout().flush()?;
        }
        Ok(self.draft)
    }
}

//! Video files, and the choice of encoder for each.

mod ffmpeg;
mod framing;
#[cfg(feature = "h264")]
mod h264;
#[cfg(feature = "h264")]
mod mp4;
mod y4m;
mod yuv;

use std::io;
use std::path::Path;

use ffmpeg::Ffmpeg;
pub(super) use ffmpeg::stop_encoders_then;
pub(super) use y4m::Y4m;
pub(crate) use yuv::padded;

use super::film::{Encoder, Film};

/// The largest term of a frame rate's fraction; 120000/1001 is the largest in common use.
const RATE_LIMIT: u32 = 1 << 18;

pub(super) fn mp4(film: &Film, path: &Path) -> io::Result<Box<dyn Encoder>> {
    #[cfg(feature = "h264")]
    if h264::has_level(film.size) {
        return Ok(Box::new(h264::H264::create(film, path)?));
    }
    Ok(Box::new(Ffmpeg::start(film, path, ffmpeg::H264, false)?))
}

pub(super) fn webm(film: &Film, path: &Path) -> io::Result<Box<dyn Encoder>> {
    Ok(Box::new(Ffmpeg::start(film, path, ffmpeg::VP9, film.transparent)?))
}

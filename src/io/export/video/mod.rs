//! Video files, and the choice of encoder for each.

mod ffmpeg;
mod framing;
#[cfg(all(feature = "h264", not(target_family = "wasm")))]
mod h264;
#[cfg(all(feature = "h264", not(target_family = "wasm")))]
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
    #[cfg(all(feature = "h264", not(target_family = "wasm")))]
    if !ffmpeg::can_encode_h264() {
        return Ok(Box::new(h264::H264::create(film, path)?));
    }
    Ok(Box::new(Ffmpeg::start(film, path, ffmpeg::H264, false)?))
}

pub(super) fn webm(film: &Film, path: &Path) -> io::Result<Box<dyn Encoder>> {
    Ok(Box::new(Ffmpeg::start(film, path, ffmpeg::VP9, film.transparent)?))
}

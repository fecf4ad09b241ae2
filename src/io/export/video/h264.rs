//! The built-in MP4 encoder, for machines without ffmpeg: OpenH264 at a steady quality.

use std::io;
use std::path::Path;

use openh264::OpenH264API;
use openh264::encoder::{
    BitRate, EncoderConfig, FrameRate, FrameType, IntraFramePeriod, QpRange, RateControlMode, VuiConfig,
};
use openh264::formats::YUVSlices;

use super::mp4::Mp4;
use super::yuv;
use crate::io::export::file::Draft;
use crate::io::export::film::{Encoder, Film};
use crate::scene::Picture;

/// From the one that is wanted to the coarsest. OpenH264 fails on a frame that comes out larger than its pixels, as
/// noise does, and then starts afresh with the next.
const QUANTISERS: [u8; 5] = [17, 23, 29, 39, 51];
const FRAMES_BETWEEN_KEYS: u32 = 120;

type OpenH264 = openh264::encoder::Encoder;

pub(super) struct H264 {
    encoder: OpenH264,
    /// Which of [`QUANTISERS`] the encoder has, and how many frames it has given.
    coarseness: usize,
    frames: u32,
    file: Mp4,
    size: (usize, usize),
    fps: f64,
}

fn failed(error: openh264::Error) -> io::Error {
    io::Error::other(format!("the built-in H.264 encoder failed: {error}"))
}

impl H264 {
    pub fn create(film: &Film, path: &Path) -> io::Result<H264> {
        let size = yuv::padded(film.size);
        let (short, long) = (size.0.min(size.1), size.0.max(size.1));
        if !(16..=2160).contains(&short) || long > 3840 {
            return Err(io::Error::other(
                "the built-in H.264 encoder takes sizes from 16x16 to 3840x2160; install ffmpeg for others",
            ));
        }
        let encoder = encoder(size, film.fps, QUANTISERS[0])?;
        Ok(H264 { encoder, coarseness: 0, frames: 0, file: Mp4::create(film, path)?, size, fps: film.fps })
    }

    fn restart(&mut self, coarseness: usize, source: &YUVSlices) -> io::Result<()> {
        self.encoder = encoder(self.size, self.fps, QUANTISERS[coarseness])?;
        // Key frames in a row must differ in their numbers, which each encoder counts from the start.
        if self.frames == 1 && self.encoder.encode(source).is_ok() {
            self.encoder.force_intra_frame();
        }
        (self.coarseness, self.frames) = (coarseness, 0);
        Ok(())
    }
}

fn encoder((width, height): (usize, usize), fps: f64, quantiser: u8) -> io::Result<OpenH264> {
    // Of the modes that obey the quantiser range, only this one prints no warning when frames may not be skipped.
    let config = EncoderConfig::new()
        .skip_frames(false)
        .rate_control_mode(RateControlMode::Bufferbased)
        .qp(QpRange::new(quantiser, quantiser))
        .bitrate(BitRate::from_bps((width * height * 12) as u32))
        .max_frame_rate(FrameRate::from_hz(fps.clamp(1.0, 60.0) as f32))
        .adaptive_quantization(false)
        .background_detection(false)
        .intra_frame_period(IntraFramePeriod::from_num_frames(FRAMES_BETWEEN_KEYS))
        .vui(VuiConfig::srgb().full_range(false));
    OpenH264::with_api_config(OpenH264API::from_source(), config).map_err(failed)
}

impl Encoder for H264 {
    fn add(&mut self, picture: Picture) -> io::Result<()> {
        let (width, height) = self.size;
        let planes = yuv::planes(&picture, yuv::BT709, false);
        let (y, chroma) = planes.split_at(width * height);
        let (cb, cr) = chroma.split_at(width * height / 4);
        let source = YUVSlices::new((y, cb, cr), self.size, (width, width / 2, width / 2));
        if self.coarseness > 0 && self.frames == FRAMES_BETWEEN_KEYS {
            self.restart(0, &source)?;
        }
        let stream = loop {
            match self.encoder.encode(&source) {
                Ok(stream) => break stream,
                Err(error) if self.coarseness + 1 == QUANTISERS.len() => return Err(failed(error)),
                Err(_) => self.restart(self.coarseness + 1, &source)?,
            }
        };
        self.frames += 1;

        let layers: Vec<_> = (0..stream.num_layers()).filter_map(|index| stream.layer(index)).collect();
        let units =
            layers.iter().flat_map(|layer| (0..layer.nal_count()).filter_map(|index| layer.nal_unit(index)));
        // Each unit comes behind a start code, zeros and a one, which MP4 does without.
        let bare = units.filter_map(|unit| unit.splitn(2, |&byte| byte == 1).nth(1));
        self.file.add_frame(bare, stream.frame_type() == FrameType::IDR)
    }

    fn finish(self: Box<Self>) -> io::Result<Option<Draft>> {
        self.file.finish().map(Some)
    }
}

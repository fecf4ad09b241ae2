//! Reads PNG, JPEG, WebP, TGA and HDR, told apart by their content.

use std::io::Cursor;
use std::path::Path;

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{file, hdr, tga};
use crate::base::Files;
use crate::base::limits::IMAGE;
use crate::scene::Picture;

/// The error is a sentence that names the file.
pub(crate) fn load(files: &dyn Files, path: &Path) -> Result<Picture, String> {
    file::read(files, path).and_then(|bytes| decode(&bytes)).map_err(|reason| unread(path, reason))
}

pub(super) fn unread(path: &Path, reason: String) -> String {
    format!("cannot read the image {}: {reason}", path.display())
}

/// The picture as a viewer shows it, turned as its EXIF data says. The error is a clause that starts with "it".
pub(crate) fn decode(bytes: &[u8]) -> Result<Picture, String> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => decode_png(bytes),
        [0xff, 0xd8, 0xff, ..] => decode_jpeg(bytes),
        [] => Err("it is empty".to_owned()),
        _ if bytes.starts_with(b"GIF8") => Err("it is a GIF; convert it to PNG or JPEG".to_owned()),
        _ if bytes.get(8..12) == Some(b"WEBP") => decode_webp(bytes),
        _ if hdr::is_hdr(bytes) => hdr::decode(bytes).map(|hdr| hdr.clipped()),
        [0x76, 0x2f, 0x31, 0x01, ..] => Err("it is OpenEXR; convert it to Radiance's .hdr".to_owned()),
        _ if tga::is_tga(bytes) => tga::decode(bytes),
        _ => Err("it is not PNG, JPEG or WebP; convert it to PNG".to_owned()),
    }
}

/// A small file can claim any size, so this comes before memory is set aside.
pub(super) fn check_size(width: usize, height: usize) -> Result<(), String> {
    let fix = || IMAGE.or_raise("scale it down");
    match width.saturating_mul(height) {
        0 => Err("it has no pixels".to_owned()),
        // The decoder's samples, and then the picture.
        pixels if pixels <= IMAGE.get() => file::room_for(2 * 4 * pixels),
        _ => Err(format!("it is {width} by {height}, which is more than {IMAGE} pixels; {}", fix())),
    }
}

fn decode_png(bytes: &[u8]) -> Result<Picture, String> {
    let broken = |error: png::DecodingError| match error {
        png::DecodingError::IoError(_) => "it is a PNG that is cut short".to_owned(),
        _ => format!("it is a broken PNG ({})", error.to_string().trim_end_matches('.')),
    };
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info().map_err(broken)?;
    check_size(header.width as usize, header.height as usize)?;

    let mut reader = decoder.read_info().map_err(broken)?;
    let mut samples = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut samples).map_err(broken)?;
    let (width, height) = (frame.width as usize, frame.height as usize);
    let picture = from_samples(width, height, frame.color_type.samples(), &samples[..frame.buffer_size()]);
    Ok(upright(picture, reader.info().exif_metadata.as_deref()))
}

fn decode_jpeg(bytes: &[u8]) -> Result<Picture, String> {
    let broken = |error: zune_jpeg::errors::DecodeErrors| {
        if error.is_recoverable_eof() {
            return "it is a JPEG that is cut short".to_owned();
        }
        let reason = error.to_string();
        format!("it is a JPEG that is broken or of a rare kind ({})", reason.trim().trim_matches('"'))
    };
    let options = DecoderOptions::default()
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX)
        .jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = JpegDecoder::new_with_options(Cursor::new(bytes), options);
    decoder.decode_headers().map_err(broken)?;
    let (width, height) = decoder.output_dimensions().unwrap_or_default();
    check_size(width, height)?;

    // Stray bytes among the headers do no harm, but a lenient decoder paints grey over missing or damaged pixels.
    decoder.set_options(options.set_strict_mode(true));
    let samples = decoder.decode().map_err(broken)?;
    let picture = from_samples(width, height, samples.len() / (width * height), &samples);
    Ok(upright(picture, decoder.exif().map(Vec::as_slice)))
}

/// Of an animation, the first frame.
fn decode_webp(bytes: &[u8]) -> Result<Picture, String> {
    let broken = |error: image_webp::DecodingError| match error {
        image_webp::DecodingError::IoError(_) => "it is a WebP that is cut short".to_owned(),
        _ => format!("it is a broken WebP ({error})"),
    };
    let mut decoder = image_webp::WebPDecoder::new(Cursor::new(bytes)).map_err(broken)?;
    // This bounds the EXIF data, whose size is the file's word alone.
    decoder.set_memory_limit(bytes.len());
    let (width, height) = (decoder.dimensions().0 as usize, decoder.dimensions().1 as usize);
    check_size(width, height)?;
    let mut samples = vec![0; decoder.output_buffer_size().unwrap_or(0)];
    decoder.read_image(&mut samples).map_err(broken)?;
    let picture = from_samples(width, height, samples.len() / (width * height), &samples);
    Ok(upright(picture, decoder.exif_metadata().ok().flatten().as_deref()))
}

pub(super) fn from_samples(width: usize, height: usize, channels: usize, samples: &[u8]) -> Picture {
    let pixels = match channels {
        1 => samples.iter().map(|&grey| [grey, grey, grey, 255]).collect(),
        2 => samples.as_chunks().0.iter().map(|&[grey, alpha]| [grey, grey, grey, alpha]).collect(),
        3 => samples.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, 255]).collect(),
        _ => samples.as_chunks().0.to_vec(),
    };
    Picture { width, height, pixels }
}

/// A camera stores pixels as its sensor lay, and notes which way up it was held.
fn upright(picture: Picture, exif: Option<&[u8]>) -> Picture {
    let Some(orientation @ 2..=8) = exif.and_then(orientation) else { return picture };
    let transposed = orientation >= 5;
    let (mirror_x, mirror_y) = (matches!(orientation, 2 | 3 | 7 | 8), matches!(orientation, 3 | 4 | 6 | 7));
    let (width, height) =
        if transposed { (picture.height, picture.width) } else { (picture.width, picture.height) };
    let pixel = |index: usize| {
        let (x, y) = if transposed { (index / width, index % width) } else { (index % width, index / width) };
        let x = if mirror_x { picture.width - 1 - x } else { x };
        let y = if mirror_y { picture.height - 1 - y } else { y };
        picture.pixels[y * picture.width + x]
    };
    Picture { width, height, pixels: (0..width * height).map(pixel).collect() }
}

/// Finds the orientation tag in the first directory of a TIFF block.
fn orientation(exif: &[u8]) -> Option<usize> {
    const ORIENTATION_TAG: usize = 0x0112;
    const ENTRY_BYTES: usize = 12;
    let number = |start: usize, length: usize| {
        let bytes = exif.get(start..)?.get(..length)?.iter();
        let shift_in = |number: usize, &byte: &u8| number << 8 | usize::from(byte);
        Some(if exif.starts_with(b"II") { bytes.rev().fold(0, shift_in) } else { bytes.fold(0, shift_in) })
    };
    let directory = number(4, 4)?;
    let mut entries = (0..number(directory, 2)?).map(|entry| directory + 2 + entry * ENTRY_BYTES);
    number(entries.find(|&entry| number(entry, 2) == Some(ORIENTATION_TAG))? + 8, 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The files were written by ImageMagick from one picture, 32 by 16: red and green over blue and white.
    fn fixture(name: &str) -> Vec<u8> {
        std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/images").join(name)).unwrap()
    }

    const QUARTERS: [[u8; 4]; 4] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4]];

    #[track_caller]
    fn assert_quarters(name: &str, expected: [[u8; 4]; 4]) {
        let picture = decode(&fixture(name)).unwrap();
        assert_eq!((picture.width, picture.height), (32, 16), "{name}");
        for ((x, y), expected) in [(8, 4), (24, 4), (8, 12), (24, 12)].into_iter().zip(expected) {
            let pixel = picture.pixels[y * 32 + x];
            let is_close = pixel.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 6);
            assert!(is_close, "{name}: {pixel:?} at {x}, {y}");
        }
    }

    #[test]
    fn every_common_kind_gives_the_same_picture() {
        let pngs = ["rgb.png", "palette.png", "16-bit.png", "interlaced.png"];
        for name in pngs.into_iter().chain([
            "baseline.jpg",
            "progressive.jpg",
            "cmyk.jpg",
            "lossless.webp",
            "lossy.webp",
        ]) {
            assert_quarters(name, QUARTERS);
        }
    }

    #[test]
    fn greys_and_transparency_are_kept() {
        let greys = [0, 85, 170, 255].map(|grey| [grey, grey, grey, 255]);
        assert_quarters("grey-2-bit.png", greys);
        assert_quarters("grey.jpg", greys);
        assert_quarters("grey-alpha.png", greys.map(|[r, g, b, _]| [r, g, b, 128]));
        assert_eq!(decode(&fixture("palette-clear.png")).unwrap().pixels.last().unwrap()[3], 0);
    }

    #[test]
    fn all_eight_orientations_come_out_upright() {
        for orientation in 1..=8 {
            assert_quarters(&format!("orientation-{orientation}.jpg"), QUARTERS);
        }
    }

    #[test]
    fn a_damaged_file_never_panics() {
        for name in [
            "palette.png",
            "progressive.jpg",
            "orientation-6.jpg",
            "lossless.webp",
            "lossy.webp",
            "runs.tga",
            "bottom-up.tga",
        ] {
            let bytes = fixture(name);
            assert!(decode(&bytes[..40]).is_err());
            for index in 0..bytes.len() {
                let mut damaged = bytes.clone();
                damaged[index] ^= 0x03;
                for picture in [decode(&damaged), decode(&bytes[..index])].into_iter().flatten() {
                    assert_eq!(picture.pixels.len(), picture.width * picture.height);
                }
            }
        }
    }

    #[test]
    fn a_vast_size_is_refused_before_it_is_decoded() {
        let mut bytes = Vec::new();
        png::Encoder::new(&mut bytes, 50_000, 50_000).write_header().unwrap();
        assert!(decode(&bytes).unwrap_err().starts_with("it is 50000 by 50000"));
    }
}

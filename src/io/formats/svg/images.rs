//! Reads the images of a file, from data URIs and from files beside it.
//!
//! usvg only has to place them. In the stead of each it gets an empty picture of the same size, which bears its number.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use kurbo::{Affine, Rect, Shape as _, Size};

use super::document::Document;
use super::{Reading, Warnings};
use crate::io::formats::{file, image};
use crate::scene::Picture;
use crate::vector::{Beyond, Brush, Image, Ink, Piece, Shape};

/// SVG images inside one another.
const MOST_DEPTH: usize = 4;

/// Each is in a box of its own size, with its corner at the origin.
pub(super) fn gather(
    document: &mut Document,
    file: &Path,
    reading: &mut Reading,
    warnings: &mut Warnings,
) -> Vec<Shape> {
    let mut images = Vec::new();
    let mut stand_ins: HashMap<String, Option<String>> = HashMap::new();
    for element in document.elements.iter_mut().filter(|element| element.tag == "image") {
        let Some(link) = element.remove("href") else { continue };
        let stand_in = stand_ins.entry(link).or_insert_with_key(|link| match read(link.trim(), file, reading) {
            Ok((shape, Size { width, height })) => {
                let number = images.len();
                images.push(shape);
                Some(format!("data:image/svg+xml,<svg width='{width:e}' height='{height:e}'><g id='{number}'/></svg>"))
            }
            Err(reason) => {
                warnings.add(Some(element.at), format!("an image is left out: {reason}"));
                None
            }
        });
        if let Some(stand_in) = stand_in {
            element.set("href", stand_in.as_str());
        }
    }
    images
}

/// Which of them it stands in for.
pub(super) fn number(image: &usvg::Image) -> Option<usize> {
    let usvg::ImageKind::SVG(tree) = image.kind() else { return None };
    tree.root().children().first()?.id().parse().ok()
}

fn read(link: &str, file: &Path, reading: &mut Reading) -> Result<(Shape, Size), String> {
    let (path, bytes, is_svg) = if let Ok(uri) = data_url::DataUrl::process(link) {
        let (bytes, _) = uri.decode_to_vec().map_err(|_| "its data URI is not valid base64")?;
        let mut name = file.as_os_str().to_owned();
        name.push(" (an image in it)");
        (name.into(), bytes, uri.mime_type().subtype == "svg+xml")
    } else if reading.depth > 0 {
        return Err(format!(
            "an SVG that is itself an image cannot name a file, such as {link:.100}; embed it"
        ));
    } else {
        let path = file::linked(file, link).ok_or_else(|| {
            format!(
                "only local files and data URIs are read, and not {link:.100}; put the file beside the SVG"
            )
        })?;
        let bytes = reading
            .report
            .read(&path)
            .map_err(|reason| format!("cannot read {}: {reason}", path.display()))?;
        let is_svg = crate::io::formats::kind::ending(&path).starts_with("svg");
        (path, bytes, is_svg)
    };
    if !is_svg && !super::is_svg(&String::from_utf8_lossy(&bytes[..bytes.len().min(1000)])) {
        let picture = image::decode(&bytes)?;
        let size = Size::new(picture.width as f64, picture.height as f64);
        return Ok((shown(picture, Affine::IDENTITY).into(), size));
    }
    if reading.depth == MOST_DEPTH {
        return Err(format!("more than {MOST_DEPTH} SVG images are inside one another"));
    }
    reading.depth += 1;
    let drawing = reading.read(&path, &bytes);
    reading.depth -= 1;
    let drawing = drawing.map_err(|error| error.to_string())?;
    let to_corner = Affine::scale(drawing.zoom) * Affine::translate(-drawing.frame.origin().to_vec2());
    Ok((drawing.shape.transformed(to_corner), drawing.frame.size() * drawing.zoom))
}

/// A rectangle that is filled with a picture. `transform` is from its pixels.
pub(super) fn shown(picture: Picture, transform: Affine) -> Piece {
    let path = Rect::new(0.0, 0.0, picture.width as f64, picture.height as f64).to_path(0.1);
    let image = Image {
        picture: Arc::new(picture),
        transform: Affine::IDENTITY,
        beyond: Beyond::Hold,
        is_smooth: true,
    };
    Piece { transform, ..Piece::filled(path, Brush::of(Ink::Image(image))) }
}

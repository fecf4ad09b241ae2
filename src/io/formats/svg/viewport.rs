//! What the outermost element says of the picture's frame and size.

use std::str::FromStr;

use svgtypes::{Length, LengthUnit, ViewBox};

use super::Warnings;
use super::document::Element;

#[derive(Clone, Copy)]
pub(super) struct Viewport {
    /// Whether it has a frame. If not, it is framed by what it draws.
    pub is_stated: bool,
    /// CSS pixels to a unit of usvg's tree.
    pub zoom: f64,
}

impl Viewport {
    /// Also gives the element the size of its viewBox, so that usvg adds no margins round that.
    pub fn settle(svg: &mut Element, warnings: &mut Warnings) -> Viewport {
        let [width, height] = ["width", "height"].map(|side| svg.remove(side).as_deref().and_then(pixels));
        let written = svg.get("viewBox");
        let view_box = written.and_then(|it| ViewBox::from_str(it).ok());
        if let (Some(written), None) = (written, view_box) {
            let message = format!(
                "the viewBox `{written:.60}` is left out: it needs an x, a y, and a width and a height above 0"
            );
            warnings.add(Some(svg.at), message);
        }
        let is_stretched = svg.get("preserveAspectRatio").is_some_and(|it| it.starts_with("none"));
        let (size, zoom) = match view_box {
            Some(_) if is_stretched && width.and(height).is_some() => (width.zip(height), 1.0),
            Some(ViewBox { w, h, .. }) => {
                let zooms = [width.map(|width| width / w), height.map(|height| height / h)];
                (Some((w, h)), zooms.into_iter().flatten().reduce(f64::min).unwrap_or(1.0))
            }
            None => (width.zip(height), 1.0),
        };
        if let Some((width, height)) = size {
            svg.set("width", format!("{width:e}"));
            svg.set("height", format!("{height:e}"));
        }
        Viewport { is_stated: size.is_some(), zoom }
    }
}

/// A length above 0 that is no percentage.
fn pixels(text: &str) -> Option<f64> {
    let Length { number, unit } = Length::from_str(text).ok()?;
    let each = match unit {
        LengthUnit::None | LengthUnit::Px => 1.0,
        LengthUnit::Em | LengthUnit::Pc => 16.0,
        LengthUnit::Ex => 8.0,
        LengthUnit::In => 96.0,
        LengthUnit::Cm => 96.0 / 2.54,
        LengthUnit::Mm => 96.0 / 25.4,
        LengthUnit::Pt => 96.0 / 72.0,
        _ => return None,
    };
    (number > 0.0).then_some(number * each)
}

//! Numbers, transforms and paths in few characters.

use kurbo::{Affine, BezPath, PathEl, Point};

/// The decimals that give a hundredth of a pixel, where a unit is `scale` pixels.
pub(super) fn places_for(scale: f64) -> usize {
    (libm::log10(scale) + 1.999).ceil().clamp(0.0, 12.0) as usize
}

pub(super) fn number(value: f64, places: usize) -> String {
    // Viewers read single precision.
    let value = if value.is_nan() { 0.0 } else { value.clamp(-1e30, 1e30) };
    let text = format!("{value:.places$}");
    let text = if places > 0 { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
    match text.split_once("0.") {
        Some((sign @ ("" | "-"), decimals)) => format!("{sign}.{decimals}"),
        _ if text == "-0" => "0".to_owned(),
        _ => text.to_owned(),
    }
}

/// With six digits, however small it is.
pub(super) fn precise(value: f64, among: f64) -> String {
    number(value, (6.0 - libm::log10(among).ceil()).clamp(0.0, 30.0) as usize)
}

pub(super) fn matrix(transform: Affine) -> String {
    let [a, b, c, d, x, y] = transform.as_coeffs();
    let least = (a * a + b * b).min(c * c + d * d).sqrt();
    let linear = [a, b, c, d].map(|it| precise(it, least)).join(" ");
    format!("matrix({linear} {} {})", number(x, 3), number(y, 3))
}

/// Its command and its points.
pub(super) fn spelled_out(element: PathEl) -> (char, [Option<Point>; 3]) {
    match element {
        PathEl::MoveTo(to) => ('m', [None, None, Some(to)]),
        PathEl::LineTo(to) => ('l', [None, None, Some(to)]),
        PathEl::QuadTo(a, to) => ('q', [None, Some(a), Some(to)]),
        PathEl::CurveTo(a, b, to) => ('c', [Some(a), Some(b), Some(to)]),
        PathEl::ClosePath => ('z', [None; 3]),
    }
}

/// In steps between points that are rounded first, so that no error builds up.
pub(super) fn path_data(path: &BezPath, places: usize) -> String {
    let steps = (0..places).fold(1.0, |steps, _| steps * 10.0);
    let rounded =
        |point: Point| Point::new((point.x * steps).round() / steps, (point.y * steps).round() / steps);
    let (mut out, mut at, mut start, mut last) = (String::new(), Point::ZERO, Point::ZERO, ' ');
    for element in path {
        let (letter, points) = spelled_out(element);
        let offsets = points.iter().flatten().map(|point| rounded(*point) - at);
        let offsets: Vec<f64> = offsets.flat_map(|offset| [offset.x, offset.y]).collect();
        let (letter, offsets) = match (letter, &offsets[..]) {
            ('l', [_, 0.0]) => ('h', &offsets[..1]),
            ('l', [0.0, _]) => ('v', &offsets[1..]),
            _ => (letter, &offsets[..]),
        };
        if letter != last || matches!(letter, 'm' | 'z') {
            out.push(letter);
        }
        for text in offsets.iter().map(|offset| number(*offset, places)) {
            if !text.starts_with('-') && out.ends_with(|it: char| it.is_ascii_digit()) {
                out.push(' ');
            }
            out += &text;
        }
        (at, last) = (points[2].map_or(start, rounded), letter);
        if letter == 'm' {
            start = at;
        }
    }
    out
}

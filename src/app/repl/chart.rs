//! `:plot`: curves drawn with Braille characters, each of which is a grid of two by four dots.

use crate::base::Style;
use crate::io::export::plot::{Axis, Curve};

const ROWS: usize = 14;
const WIDEST: usize = 100;
/// Red, green and blue come first, for x, y and z.
const COLORS: [&str; 6] = ["31", "32", "34", "33", "35", "36"];
/// The bit of each dot of a Braille character, by row and column.
const DOTS: [[u8; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];

/// How many dots a chart has from left to right, at most.
pub(super) const DOTS_ACROSS: usize = 2 * WIDEST;

#[derive(Clone, Copy, Default)]
struct Braille {
    dots: u8,
    is_key: bool,
    color: &'static str,
}

/// Without colour, curves on one chart could not be told apart, so each gets its own.
pub(super) fn draw(curves: &[Curve], current_frame: f64, style: Style) -> String {
    let together = if style.color { COLORS.len() } else { 1 };
    curves.chunks(together).map(|curves| chart(curves, current_frame, style)).collect::<Vec<_>>().join("\n")
}

fn chart(curves: &[Curve], current_frame: f64, style: Style) -> String {
    let points = || curves.iter().flat_map(|curve| &curve.points);
    let (across, up) =
        (Axis::around(points().map(|point| point.0), 0.0), Axis::around(points().map(|point| point.1), 0.0));
    let levels = up.ticks(ROWS as f32 / 2.0, 0.0);
    let margin = levels.iter().map(|(_, label)| label.len()).max().unwrap_or(0) + 1;
    let columns = style.width.min(WIDEST).saturating_sub(margin + 3).max(10);
    let dot = |axis: Axis, value: f64, dots: usize| {
        (axis.share(value).clamp(0.0, 1.0) * (dots - 1) as f32).round() as usize
    };
    let place = |&(x, y): &(f64, f64)| (dot(across, x, 2 * columns), 4 * ROWS - 1 - dot(up, y, 4 * ROWS));

    let mut cells = vec![vec![Braille::default(); columns]; ROWS];
    let mut legend = Vec::new();
    for (curve, color) in curves.iter().zip(if curves.len() == 1 { &COLORS[5..] } else { &COLORS }) {
        legend.push(style.paint(color, &curve.name));
        let next_points = curve.points.iter().skip(1).chain(curve.points.last());
        for (point, next) in curve.points.iter().zip(next_points).filter(|(point, _)| point.1.is_finite()) {
            for (x, y) in line(place(point), place(if next.1.is_finite() { next } else { point })) {
                let cell = &mut cells[y / 4][x / 2];
                cell.dots |= DOTS[y % 4][x % 2];
                cell.color = if cell.is_key { cell.color } else { color };
            }
        }
        for (x, y) in curve.keys.iter().filter(|key| key.1.is_finite()).map(place) {
            cells[y / 4][x / 2] = Braille { dots: 0, is_key: true, color };
        }
    }

    let is_wide = curves.iter().map(|curve| curve.name.chars().count() + 3).sum::<usize>() > columns;
    let gap = if is_wide { format!("\n{:margin$}  ", "") } else { "   ".to_owned() };
    let mut text = format!("{:margin$}  {}\n", "", legend.join(&gap));
    for (index, row) in cells.iter().enumerate() {
        let level = levels.iter().find(|(value, _)| place(&(across.low, *value)).1 / 4 == index);
        let edge = level.map_or(format!("{:margin$} │", ""), |(_, label)| format!("{label:>margin$} ┤"));
        let drawn: String = row.iter().map(|cell| cell.drawn(style)).collect();
        text = text + (style.paint("2", &edge) + &drawn).trim_end() + "\n";
    }

    let (mut rule, mut labels) = (vec!['─'; columns], String::new());
    for (frame, label) in across.ticks(columns as f32 / 8.0, 1.0) {
        let column = dot(across, frame, 2 * columns) / 2;
        rule[column] = '┬';
        let end = (margin + 3 + column + label.len() / 2).min(margin + 2 + columns);
        if end > labels.len() + label.len() {
            labels += &format!("{label:>width$}", width = end - labels.len());
        }
    }
    if current_frame > across.low && current_frame <= across.high {
        rule[dot(across, current_frame, 2 * columns) / 2] = '▲';
    }
    let rule = format!("{:margin$} └{}", "", String::from_iter(rule));
    format!("{text}{}\n{}\n", style.paint("2", &rule), style.paint("2", &labels))
}

/// The dots from one to another, both included.
fn line(from: (usize, usize), to: (usize, usize)) -> impl Iterator<Item = (usize, usize)> {
    let steps = from.0.abs_diff(to.0).max(from.1.abs_diff(to.1)).max(1);
    let between =
        move |from: usize, to: usize, step: usize| (from * (steps - step) + to * step + steps / 2) / steps;
    (0..=steps).map(move |step| (between(from.0, to.0, step), between(from.1, to.1, step)))
}

impl Braille {
    fn drawn(self, style: Style) -> String {
        match char::from_u32(0x2800 + u32::from(self.dots)) {
            _ if self.is_key => style.paint(self.color, "●"),
            Some(dots) if self.dots != 0 => style.paint(self.color, &dots.to_string()),
            _ => " ".to_owned(),
        }
    }
}

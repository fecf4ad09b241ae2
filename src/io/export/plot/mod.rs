//! Draws motion curves against time: frames along the bottom, seconds along the top.

mod axis;

pub(crate) use axis::Axis;
use glam::{Vec2, vec2};

use super::paper::{Color, Paper, Rect, TextStyle};
use super::theme;
use crate::scene::Picture;
use crate::typeset::text::Align;

/// Below this there is no room for the labels.
pub(crate) const SMALLEST: (usize, usize) = (240, 160);
/// The legend's lines; names that do not fit on them are counted instead.
const MOST_LEGEND_LINES: usize = 4;

/// Points are a frame and a value. One that is not finite leaves a gap.
#[derive(Clone, Debug, Default)]
pub(crate) struct Curve {
    pub name: String,
    /// In order of time.
    pub points: Vec<(f64, f64)>,
    pub keys: Vec<(f64, f64)>,
}

pub(crate) fn draw(curves: &[Curve], fps: f64, (width, height): (usize, usize)) -> Picture {
    let mut picture = Picture::filled(width, height, theme::PAGE);
    let (width, height) = (width as f32, height as f32);
    // The unit of every length, so that a large plot is the same plot, sharper.
    let em = 15.0 * (width / 1280.0).min(height / 720.0).max(0.8);
    let mut plot = Plot { paper: Paper::new(&mut picture), em };

    let points = || curves.iter().flat_map(|curve| curve.points.iter().chain(&curve.keys));
    let frames = Axis::around(points().map(|point| point.0), 0.0);
    let values = Axis::around(points().map(|point| point.1), 0.06);
    let top = plot.legend(curves, width, height) + 2.0 * em;
    let bottom = (height - 4.0 * em).round();
    let value_ticks = values.ticks((bottom - top) / (3.4 * em), 0.0);
    let widest = value_ticks.iter().map(|(_, label)| plot.faint().width(label)).fold(0.0, f32::max);
    let left = (widest + 2.0 * em).round();
    let panel = Rect::new(left, top.round(), (width - left - 2.2 * em).round(), bottom - top.round());

    plot.paper.rect(panel, theme::PANEL);
    plot.time_axes(panel, frames, fps);
    plot.value_axis(panel, values, &value_ticks);
    let place = |&(frame, value): &(f64, f64)| {
        vec2(panel.x + frames.share(frame) * panel.width, panel.bottom() - values.share(value) * panel.height)
    };
    for (index, curve) in curves.iter().enumerate() {
        plot.curve(&curve.points.iter().map(place).collect::<Vec<_>>(), color(index));
    }
    for (index, curve) in curves.iter().enumerate() {
        curve.keys.iter().for_each(|key| plot.key(place(key), color(index)));
    }
    drop(plot);
    picture
}

fn color(curve: usize) -> Color {
    theme::CURVES[curve % theme::CURVES.len()]
}

struct Plot<'a> {
    paper: Paper<'a>,
    em: f32,
}

impl Plot<'_> {
    fn faint(&self) -> TextStyle {
        TextStyle::new(self.em * 0.93, theme::FAINT_TEXT)
    }

    /// Returns where it ends, from the top.
    fn legend(&mut self, curves: &[Curve], width: f32, height: f32) -> f32 {
        let (em, style) = (self.em, TextStyle::new(self.em * 1.07, theme::TEXT));
        let lines = ((height / (9.0 * em)) as usize).clamp(1, MOST_LEGEND_LINES);
        let (mut at, mut line) = (vec2(1.2 * em, 1.6 * em), 1);
        for (index, curve) in curves.iter().enumerate() {
            let name = style.fit(&curve.name, width - 11.0 * em);
            if index > 0 && at.x + style.width(&name) > width - 9.0 * em {
                if line == lines {
                    self.paper.text(&format!("and {} more", curves.len() - index), at, self.faint());
                    break;
                }
                (at, line) = (vec2(1.2 * em, at.y + 1.6 * em), line + 1);
            }
            self.paper.line(at, at + vec2(1.3 * em, 0.0), 0.22 * em, color(index));
            at.x += 1.9 * em;
            at.x += self.paper.text(&name, at, style) + 1.6 * em;
        }
        at.y + 0.9 * em
    }

    fn time_axes(&mut self, panel: Rect, frames: Axis, fps: f64) {
        let (em, style) = (self.em, self.faint().aligned(Align::Center));
        let (x_of, thin) =
            (|frame: f64| (panel.x + frames.share(frame) * panel.width).round(), (em / 15.0).round());
        for (frame, label) in frames.ticks(panel.width / (5.0 * em), 1.0) {
            self.paper.rect(Rect::new(x_of(frame), panel.y, thin, panel.height), theme::GRID);
            self.paper.rect(Rect::new(x_of(frame), panel.bottom(), thin, 0.35 * em), theme::AXIS);
            self.paper.text(&label, vec2(x_of(frame), panel.bottom() + 1.2 * em), style);
        }
        self.paper.text("frame", vec2(panel.middle().x, panel.bottom() + 2.7 * em), style);
        let seconds = Axis { low: frames.low / fps, high: frames.high / fps };
        for (time, label) in seconds.ticks(panel.width / (6.0 * em), 0.0) {
            self.paper.rect(Rect::new(x_of(time * fps), panel.y - 0.35 * em, thin, 0.35 * em), theme::AXIS);
            self.paper.text(&format!("{label} s"), vec2(x_of(time * fps), panel.y - 1.1 * em), style);
        }
    }

    fn value_axis(&mut self, panel: Rect, values: Axis, ticks: &[(f64, String)]) {
        for (value, label) in ticks {
            let y = (panel.bottom() - values.share(*value) * panel.height).round();
            let color = if *value == 0.0 { theme::AXIS } else { theme::GRID };
            self.paper.rect(Rect::new(panel.x, y, panel.width, (self.em / 15.0).round()), color);
            self.paper.text(label, vec2(panel.x - 0.8 * self.em, y), self.faint().aligned(Align::Right));
        }
    }

    fn curve(&mut self, points: &[Vec2], color: Color) {
        self.paper.polyline(points, 0.16 * self.em, color);
        for stretch in points.split(|point| !point.is_finite()) {
            if let [alone] = stretch {
                self.paper.disc(*alone, 0.16 * self.em, color);
            }
        }
    }

    fn key(&mut self, at: Vec2, color: Color) {
        self.paper.diamond(at, 0.62 * self.em, theme::PANEL);
        self.paper.diamond(at, 0.48 * self.em, color);
        self.paper.diamond(at, 0.22 * self.em, theme::TEXT);
    }
}

//! Paints what can be clicked: the bar with the timeline, and the sliders.

use glam::{Vec2, vec2};

use super::{ACCENT, CONTROLS_BACKGROUND, CORNER, GROOVE, HIGHLIGHT, TEXT_BACKGROUND};
use crate::app::player::clock::Clock;
use crate::app::player::keys::Action;
use crate::app::player::layout::{Layout, Part, track};
use crate::app::player::slider::Slider;
use crate::app::player::state::Player;
use crate::io::export::paper::{Color, Paper, Rect, TextStyle};
use crate::io::export::theme::{AXIS, CURVES, FAINT_TEXT, TEXT};
use crate::ir::show_number;
use crate::typeset::text::Align;

const SIZE: f32 = 12.5;

pub(super) fn paint(paper: &mut Paper, layout: &Layout, player: &Player) {
    let (clock, hovered) = (&player.clock, player.hovered());
    for &(part, area) in &layout.parts {
        let is_hovered = hovered == Some(part);
        match part {
            Part::Panel => paper.rounded_rect(area, CORNER, CONTROLS_BACKGROUND),
            Part::Button(action) => button(paper, area, action, clock, is_hovered),
            Part::Timeline => timeline(paper, area, clock, is_hovered),
            Part::Slider(index) => slider(paper, area, &player.sliders[index], is_hovered),
            Part::Scrollbar => {
                let bar = |area: Rect| Rect { x: area.x + 2.0, width: 4.0, ..area };
                paper.rounded_rect(bar(area), 2.0, GROOVE);
                let color = if is_hovered { TEXT } else { FAINT_TEXT };
                paper.rounded_rect(bar(layout.thumb().unwrap_or(area)), 2.0, color);
            }
            Part::Frame => {
                let number = show_number((clock.frame() * 100.0).round() / 100.0);
                let (left, style) = (vec2(area.x + 4.0, area.middle().y), TextStyle::new(SIZE, TEXT));
                let word = paper.text("frame ", left, TextStyle { color: FAINT_TEXT, ..style });
                paper.text(&style.fit(&number, area.width - word + 8.0), left + vec2(word, 0.0), style);
            }
            Part::Time => {
                let seconds = clock.frame() / clock.fps;
                let decimals = if seconds.abs() < 1000.0 { 2 } else { 0 };
                measure(paper, area, &format!("{seconds:.decimals$}"), TEXT, " s");
            }
            Part::Rate => match player.rate {
                Some(rate) => {
                    let color = if rate < 0.9 * clock.fps { CURVES[3] } else { TEXT };
                    let decimals = usize::from(rate < 9.95);
                    measure(paper, area, &format!("{rate:.decimals$}"), color, " fps");
                }
                None => measure(paper, area, "–", FAINT_TEXT, " fps"),
            },
        }
    }
    if let (Some(Part::Timeline), Some(at), false) = (hovered, player.pointer.at, player.is_scrubbing())
        && let Some(along) = layout.fraction_along(Part::Timeline, at)
    {
        let (text, style) = (show_number(clock.frame_at(along)), TextStyle::new(SIZE, TEXT));
        let width = style.width(&text) + 16.0;
        let tip = Rect::new(at.x / layout.scale - width / 2.0, layout.floor() - 16.0, width, 22.0);
        paper.rounded_rect(tip, 6.0, TEXT_BACKGROUND);
        paper.text(&text, tip.middle(), style.aligned(Align::Center));
    }
}

/// A number and its unit, set to the right so that the unit holds still.
fn measure(paper: &mut Paper, area: Rect, number: &str, color: Color, unit: &str) {
    let right = vec2(area.right() - 12.0, area.middle().y);
    let style = TextStyle::new(SIZE, color).aligned(Align::Right);
    let unit = paper.text(unit, right, TextStyle { color: FAINT_TEXT, ..style });
    paper.text(&style.fit(number, area.width - unit - 6.0), right - vec2(unit, 0.0), style);
}

fn button(paper: &mut Paper, area: Rect, action: Action, clock: &Clock, is_hovered: bool) {
    let at = area.middle();
    if action == Action::ScriptCamera {
        paper.rounded_rect(area, 8.0, CONTROLS_BACKGROUND);
    }
    if is_hovered {
        paper.rounded_rect(Rect { y: at.y - 14.0, height: 28.0, ..area }, 8.0, HIGHLIGHT);
    }
    let color = |is_on: bool| match (is_on, is_hovered) {
        (true, _) => ACCENT,
        (false, true) => TEXT,
        (false, false) => FAINT_TEXT,
    };
    let mut label = |text: &str, size: f32, color: Color| {
        paper.text(text, at, TextStyle::new(size, color).aligned(Align::Center));
    };
    match action {
        Action::Help => label("?", 15.0, color(false)),
        Action::ScriptCamera => label("Back to the script's camera", SIZE, TEXT),
        Action::NormalSpeed => label(&clock.speed_text(), SIZE, color(clock.speed() != 1.0)),
        Action::PlayOrPause if clock.is_playing() => {
            for x in [-6.0, 2.0] {
                paper.rounded_rect(Rect::new(at.x + x, at.y - 7.0, 4.0, 14.0), 1.0, TEXT);
            }
        }
        // An outline, and a smaller and wider one that fills it.
        Action::PlayOrPause => {
            let corners = [(-4.0, 6.0), (-4.0, -6.0), (6.0, 0.0), (-4.0, 6.0)];
            stroke(paper, at, &corners, 2.5, TEXT);
            stroke(paper, at, &corners.map(|(x, y)| (x * 0.45 - 0.4, y * 0.45)), 4.0, TEXT);
        }
        Action::Loop => {
            for turn in [1.0, -1.0] {
                let turned = |(x, y): (f32, f32)| (x * turn, y * turn);
                let bend = [(-7.0, 0.5), (-7.0, -1.5), (-6.2, -3.2), (-4.5, -4.0), (6.0, -4.0)];
                let head = [(3.5, -6.8), (6.3, -4.0), (3.5, -1.2)];
                stroke(paper, at, &bend.map(turned), 1.5, color(clock.is_looping()));
                stroke(paper, at, &head.map(turned), 1.5, color(clock.is_looping()));
            }
        }
        _ => {
            let way = if action == Action::StepOn { 1.0 } else { -1.0 };
            stroke(paper, at, &[(-2.0 * way, -4.5), (2.5 * way, 0.0), (-2.0 * way, 4.5)], 1.75, color(false));
        }
    }
}

/// A line through points that are given about `origin`.
fn stroke(paper: &mut Paper, origin: Vec2, points: &[(f32, f32)], width: f32, color: Color) {
    paper.polyline(&points.iter().map(|point| origin + Vec2::from(*point)).collect::<Vec<_>>(), width, color);
}

/// The place on an area's track.
fn along(area: Rect, fraction: f64) -> f32 {
    let (start, end) = track(area);
    start + (end - start) * fraction as f32
}

fn groove(paper: &mut Paper, area: Rect, y: f32, fraction: f64, is_hovered: bool) {
    let ((start, end), knob) = (track(area), along(area, fraction));
    paper.rounded_rect(Rect::new(start, y - 2.0, end - start, 4.0), 2.0, GROOVE);
    paper.rounded_rect(Rect::new(start, y - 2.0, knob - start, 4.0), 2.0, ACCENT);
    paper.disc(Vec2::new(knob, y), if is_hovered { 7.0 } else { 5.5 }, TEXT);
}

fn tick(paper: &mut Paper, x: f32, y: f32) {
    paper.rect(Rect::new(x.round(), y + 5.0, 1.0, 4.0), AXIS);
}

fn timeline(paper: &mut Paper, area: Rect, clock: &Clock, is_hovered: bool) {
    const CLOSEST_TICKS: f32 = 24.0;
    let (y, frames) = (area.middle().y, clock.last() - clock.first());
    let most = f64::from(area.width / CLOSEST_TICKS);
    let periods = [1.0, 5.0, 10.0, 60.0, 600.0, 3600.0].map(|seconds| seconds * clock.fps);
    if let Some(period) = periods.into_iter().find(|period| frames / period <= most) {
        let ticks =
            (0..=most as usize).map(|count| ((clock.first() / period).ceil() + count as f64) * period);
        for frame in ticks.take_while(|frame| *frame <= clock.last()) {
            tick(paper, along(area, clock.fraction_of(frame)), y);
        }
    }
    groove(paper, area, y, clock.fraction_of(clock.frame()), is_hovered);
}

fn slider(paper: &mut Paper, area: Rect, slider: &Slider, is_hovered: bool) {
    let ((start, end), style) = (track(area), TextStyle::new(SIZE, FAINT_TEXT));
    let color = if slider.is_moved() { ACCENT } else { TEXT };
    let value = TextStyle { color, ..style }.aligned(Align::Right);
    let taken = paper.text(&show_number(slider.value), vec2(end, area.y + 12.0), value);
    paper.text(&style.fit(&slider.name, end - start - taken - 8.0), vec2(start, area.y + 12.0), style);
    let y = area.y + 29.0;
    if slider.is_moved() {
        tick(paper, along(area, slider.fraction_of(slider.default)), y);
    }
    groove(paper, area, y, slider.fraction_of(slider.value), is_hovered);
}

//! Paints what is only read: errors, progress, notices and the list of keys.

use glam::{Vec2, vec2};

use super::{ACCENT, CORNER, GROOVE, HIGHLIGHT, TEXT_BACKGROUND};
use crate::app::player::keys::HELP;
use crate::app::player::layout::{Layout, MARGIN};
use crate::app::player::state::Player;
use crate::base::Style;
use crate::base::diagnostic::for_terminal;
use crate::io::export::paper::{Color, Paper, Rect, TextStyle};
use crate::io::export::theme::{CURVES, FAINT_TEXT, TEXT};
use crate::ir::show_number;
use crate::runtime::script::Error;
use crate::typeset::text::Align;

pub(super) fn paint(paper: &mut Paper, layout: &Layout, player: &Player) {
    if let Some(error) = player.error() {
        error_panel(paper, layout, error);
    }
    if let Some(busy) = player.slow_work() {
        let frame = show_number(busy.frame.floor());
        match busy.seek {
            Some((share, _)) => {
                notice(paper, layout, &format!("Simulating to frame {frame}. Space stops."), Some(share));
            }
            None => notice(paper, layout, &format!("Working on frame {frame}…"), None),
        }
    } else if let Some((text, _)) = &player.notice {
        notice(paper, layout, text, None);
    }
    if player.is_help_shown {
        help(paper, layout);
    }
}

fn notice(paper: &mut Paper, layout: &Layout, text: &str, progress: Option<f64>) {
    let style = TextStyle::new(13.0, TEXT).aligned(Align::Center);
    let (width, height) = (style.width(text) + 32.0, if progress.is_some() { 46.0 } else { 32.0 });
    let area = Rect::new(((layout.size.x - width) / 2.0).round(), layout.floor() - height, width, height);
    paper.rounded_rect(area, CORNER, TEXT_BACKGROUND);
    paper.text(text, vec2(area.middle().x, area.y + 16.0), style);
    if let Some(share) = progress {
        let bar = Rect::new(area.x + 16.0, area.y + 31.0, width - 32.0, 4.0);
        paper.rounded_rect(bar, 2.0, GROOVE);
        paper.rounded_rect(Rect { width: bar.width * share as f32, ..bar }, 2.0, ACCENT);
    }
}

/// The runs of a line of terminal text, each with the colour that the escape before it asks for.
fn runs(line: &str) -> impl Iterator<Item = (&str, Color)> {
    let mut pieces = line.split("\x1b[");
    let first = pieces.next().map(|text| (text, TEXT));
    first.into_iter().chain(pieces.filter_map(|piece| piece.split_once('m')).map(|(codes, text)| {
        let color = codes.split(';').find_map(|code| match code {
            "2" => Some(FAINT_TEXT),
            "31" => Some(CURVES[0]),
            "33" => Some(CURVES[3]),
            "34" | "35" | "36" => Some(ACCENT),
            _ => None,
        });
        (text, color.unwrap_or(TEXT))
    }))
}

/// The message as the terminal shows it, as far as there is room.
fn error_panel(paper: &mut Paper, layout: &Layout, error: &Error) {
    const PADDING: Vec2 = Vec2::new(20.0, 14.0);
    // At this size and spacing the lines drawn round a piece of source join up.
    let (style, line_height) = (TextStyle::new(14.0, TEXT).monospace(), 16.0);
    let room = vec2(layout.size.x - 2.0 * MARGIN, layout.floor() - MARGIN) - 2.0 * PADDING;
    let (advance, rows) = (style.width("m"), ((room.y / line_height) as usize).max(2));
    let columns = ((room.x / advance) as usize).min(Style::PLAIN.width);
    // Warnings would push the errors out of sight.
    let errors = error.diagnostics.iter().filter(|it| it.is_error()).take(rows);
    let each: Vec<_> =
        errors.map(|it| it.render(&error.sources, Style { color: true, width: columns })).collect();
    let text = for_terminal(&each.join("\n"));
    let mut lines: Vec<&str> = text.lines().collect();
    if lines.len() > rows {
        lines.truncate(rows - 1);
        lines.push("\x1b[2m… the rest is in the terminal");
    }
    let length = |line: &&str| runs(line).map(|(text, _)| text.chars().count()).sum::<usize>();
    let longest = lines.iter().map(length).max().unwrap_or(0).min(columns);
    let size = vec2(longest as f32 * advance, lines.len() as f32 * line_height) + 2.0 * PADDING;
    let area = Rect::new(MARGIN, MARGIN, size.x.round(), size.y);
    paper.rounded_rect(area, CORNER, TEXT_BACKGROUND);
    paper.rounded_rect(Rect::new(area.x + 7.0, area.y + 12.0, 3.0, area.height - 24.0), 1.5, CURVES[0]);
    for (row, line) in lines.iter().enumerate() {
        let mut at = MARGIN + PADDING + vec2(0.0, (row as f32 + 0.5) * line_height);
        for (text, color) in runs(line) {
            let left = area.right() - PADDING.x / 2.0 - at.x;
            if left > advance {
                at.x += paper.text(&style.fit(text, left), at, TextStyle { color, ..style });
            }
        }
    }
}

fn help(paper: &mut Paper, layout: &Layout) {
    const COLUMN: f32 = 310.0;
    const KEYS: f32 = 110.0;
    const ROW: f32 = 27.0;
    const PADDING: Vec2 = Vec2::new(26.0, 16.0);
    let size = vec2(2.0 * COLUMN - 20.0, HELP[0].len() as f32 * ROW) + 2.0 * PADDING;
    // It shrinks as a whole to fit a small window.
    let shrink = (layout.size / (size + MARGIN)).min_element().min(1.0);
    paper.scale *= shrink;
    let corner = ((layout.size / shrink - size) / 2.0).round();
    paper.rounded_rect(Rect::new(corner.x, corner.y, size.x, size.y), CORNER, TEXT_BACKGROUND);
    for (column, rows) in HELP.iter().enumerate() {
        for (row, (keys, meaning)) in rows.iter().enumerate() {
            let start = corner + PADDING + vec2(column as f32 * COLUMN, (row as f32 + 0.5) * ROW);
            if keys.is_empty() {
                paper.text(&meaning.to_uppercase(), start + vec2(0.0, 2.0), TextStyle::new(11.0, ACCENT));
                continue;
            }
            let (style, mut x) = (TextStyle::new(11.5, TEXT).aligned(Align::Center), start.x);
            for key in *keys {
                let cap = Rect::new(x, start.y - 10.5, (style.width(key) + 14.0).max(22.0).round(), 21.0);
                paper.rounded_rect(cap, 5.0, HIGHLIGHT);
                paper.text(key, cap.middle(), style);
                x = cap.right() + 4.0;
            }
            paper.text(meaning, start + vec2(KEYS, 0.0), TextStyle::new(13.0, FAINT_TEXT));
        }
    }
}

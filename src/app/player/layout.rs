//! Where the picture and the controls are in a window of any size, and what is under the pointer.
//!
//! Controls are laid out in points, which are pixels except in a very large window, or one too small for a slider.

use std::ops::Range;

use glam::Vec2;

use super::keys::Action;
use crate::base::limits;
use crate::io::export::paper::Rect;

pub(super) const MARGIN: f32 = 12.0;
const BAR_HEIGHT: f32 = 40.0;
const SHORTEST_TIMELINE: f32 = 240.0;
const SLIDER_SIZE: Vec2 = Vec2::new(220.0, 42.0);
const NARROWEST_SLIDER: f32 = 110.0;
const SCROLLBAR_WIDTH: f32 = 14.0;
const SHORTEST_THUMB: f32 = 16.0;
/// In points, the least room that holds the bar and one slider.
const ROOM_FOR_A_SLIDER: Vec2 = Vec2::new(140.0, 132.0);
/// Controls that are any smaller cannot be made out.
const LEAST_SCALE: f32 = 0.25;
/// Between the ends of a track and those of the area that takes its clicks.
const TRACK_INSET: f32 = 14.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Part {
    Button(Action),
    Timeline,
    Frame,
    Time,
    Rate,
    Slider(usize),
    /// Beside the sliders, if there is no room for all.
    Scrollbar,
    /// The background of the controls, which keeps clicks from the scene.
    Panel,
}

/// From left to right: each part, its width, and its turn to be given room in a narrow window.
const BAR: [(Part, f32, u8); 10] = [
    (Part::Button(Action::StepBack), 28.0, 5),
    (Part::Button(Action::PlayOrPause), 32.0, 0),
    (Part::Button(Action::StepOn), 28.0, 5),
    (Part::Timeline, 0.0, 0),
    (Part::Frame, 100.0, 1),
    (Part::Time, 76.0, 2),
    (Part::Rate, 68.0, 2),
    (Part::Button(Action::NormalSpeed), 44.0, 4),
    (Part::Button(Action::Loop), 32.0, 4),
    (Part::Button(Action::Help), 30.0, 3),
];

pub(super) struct Layout {
    /// Pixels to a point.
    pub scale: f32,
    /// Of the window, in points.
    pub size: Vec2,
    /// Each lies over those before it.
    pub parts: Vec<(Part, Rect)>,
    /// Those that are in sight.
    pub sliders: Range<usize>,
    slider_count: usize,
}

pub(super) fn scale_for(height: usize) -> f32 {
    (height as f32 / 900.0 * 4.0).floor().max(4.0) / 4.0
}

/// The largest size with the shape of `picture` that fits in `room`.
pub(super) fn fitted(picture: (usize, usize), room: (usize, usize)) -> (usize, usize) {
    let room = (room.0.clamp(1, limits::PICTURE_SIDE), room.1.clamp(1, limits::PICTURE_SIDE));
    let factor = (room.0 as f64 / picture.0 as f64).min(room.1 as f64 / picture.1 as f64);
    let side = |length: usize| ((length as f64 * factor).round() as usize).max(1);
    (side(picture.0), side(picture.1))
}

/// The two ends of the track in a timeline's or a slider's area.
pub(super) fn track(area: Rect) -> (f32, f32) {
    (area.x + TRACK_INSET, area.right() - TRACK_INSET)
}

impl Layout {
    /// What there is no room for is left out, but sliders scroll: those in sight start as near `first` as they can.
    pub fn new(window: (usize, usize), sliders: usize, first: usize, has_own_camera: bool) -> Layout {
        let pixels = Vec2::new(window.0 as f32, window.1 as f32);
        let most = if sliders > 0 { (pixels / ROOM_FOR_A_SLIDER).min_element() } else { f32::INFINITY };
        let scale = scale_for(window.1).min(most).max(LEAST_SCALE);
        let size = pixels / scale;
        let mut layout = Layout { scale, size, parts: Vec::new(), sliders: 0..0, slider_count: sliders };
        if size.x >= 120.0 && size.y >= 90.0 {
            layout.add_bar();
            let left = layout.add_sliders(first);
            let button = Rect::new(MARGIN, layout.floor() - 24.0, 190.0, 28.0);
            if has_own_camera && button.right() < left {
                layout.parts.push((Part::Button(Action::ScriptCamera), button));
            }
        }
        layout
    }

    /// The lowest that anything above the bar may reach.
    pub fn floor(&self) -> f32 {
        self.size.y - BAR_HEIGHT - 2.0 * MARGIN
    }

    fn add_bar(&mut self) {
        const PADDING: f32 = 8.0;
        let bar = Rect::new(MARGIN, self.floor() + MARGIN, self.size.x - 2.0 * MARGIN, BAR_HEIGHT);
        let up_to = |turn: u8| BAR.into_iter().filter(move |part| part.2 <= turn);
        let left_over = |turn: u8| bar.width - 2.0 * PADDING - up_to(turn).map(|part| part.1).sum::<f32>();
        let turn = (0..=5).rfind(|turn| left_over(*turn) >= SHORTEST_TIMELINE).unwrap_or(0);
        self.parts.push((Part::Panel, bar));
        let mut x = bar.x + PADDING;
        for (part, width, _) in up_to(turn) {
            let width = if part == Part::Timeline { left_over(turn) } else { width };
            self.parts.push((part, Rect { x, width, ..bar }));
            x += width;
        }
    }

    /// In one column at the top right, so that the picture stays in sight. Returns how far left it reaches.
    fn add_sliders(&mut self, first: usize) -> f32 {
        const PADDING: f32 = 6.0;
        let rows = self.slider_count.min(((self.floor() - MARGIN - 2.0 * PADDING) / SLIDER_SIZE.y) as usize);
        if rows == 0 {
            return self.size.x;
        }
        let first = first.min(self.slider_count - rows);
        self.sliders = first..first + rows;
        let width = (self.size.x / 2.0 - MARGIN).floor().clamp(NARROWEST_SLIDER, SLIDER_SIZE.x);
        let (left, top) = ((self.size.x - MARGIN - width).max(0.0), MARGIN + PADDING);
        let height = rows as f32 * SLIDER_SIZE.y;
        self.parts.push((Part::Panel, Rect::new(left, MARGIN, width, height + 2.0 * PADDING)));
        let beside = if rows < self.slider_count { SCROLLBAR_WIDTH } else { 0.0 };
        for (row, slider) in self.sliders.clone().enumerate() {
            let area = Rect::new(left, top + row as f32 * SLIDER_SIZE.y, width - beside, SLIDER_SIZE.y);
            self.parts.push((Part::Slider(slider), area));
        }
        if rows < self.slider_count {
            self.parts.push((Part::Scrollbar, Rect::new(left + width - beside, top, beside, height)));
        }
        left
    }

    /// The part of the scrollbar that stands for the sliders in sight.
    pub fn thumb(&self) -> Option<Rect> {
        let (area, rows) = (self.area_of(Part::Scrollbar)?, self.sliders.len());
        let height = (area.height * rows as f32 / self.slider_count as f32).max(SHORTEST_THUMB);
        let along = self.sliders.start as f32 / (self.slider_count - rows) as f32;
        Some(Rect { y: area.y + along * (area.height - height), height, ..area })
    }

    /// The first slider in sight when the thumb's middle is at the pointer.
    pub fn scrolled_to(&self, pixel: Vec2) -> Option<usize> {
        let (area, thumb) = (self.area_of(Part::Scrollbar)?, self.thumb()?);
        let along = (pixel.y / self.scale - area.y - thumb.height / 2.0) / (area.height - thumb.height);
        Some((along.clamp(0.0, 1.0) * (self.slider_count - self.sliders.len()) as f32).round() as usize)
    }

    pub fn part_at(&self, pixel: Vec2) -> Option<Part> {
        let Vec2 { x, y } = pixel / self.scale;
        let is_hit =
            |area: &Rect| (area.x..area.right()).contains(&x) && (area.y..area.bottom()).contains(&y);
        self.parts.iter().rfind(|(_, area)| is_hit(area)).map(|(part, _)| *part)
    }

    pub fn area_of(&self, part: Part) -> Option<Rect> {
        self.parts.iter().find(|(it, _)| *it == part).map(|(_, area)| *area)
    }

    /// How far along a part's track the pointer is: under 0 or over 1 when past an end.
    pub fn fraction_along(&self, part: Part, pixel: Vec2) -> Option<f64> {
        let (start, end) = track(self.area_of(part)?);
        Some(((pixel.x / self.scale - start) / (end - start)).into())
    }
}

#[cfg(test)]
mod tests {
    use glam::vec2;

    use super::*;

    #[test]
    fn the_picture_keeps_its_shape() {
        assert_eq!(fitted((1280, 720), (640, 640)), (640, 360));
        assert_eq!(fitted((100, 200), (1000, 500)), (250, 500));
        assert_eq!(fitted((8192, 1), (1, 1)), (1, 1));
        assert_eq!(fitted((2, 1), (20_000, 20_000)), (8192, 4096));
        assert_eq!(fitted((2, 1), (0, 0)), (1, 1));
    }

    #[test]
    fn at_any_size_each_control_is_in_the_window_and_can_be_hit() {
        let sides = [0, 1, 89, 90, 119, 120, 250, 333, 480, 720, 1280, 2160, 3840];
        for window in sides.into_iter().flat_map(|width| sides.map(|height| (width, height))) {
            let layout = Layout::new(window, 30, 7, true);
            for (part, area) in layout.parts.iter().filter(|(part, _)| *part != Part::Panel) {
                assert!(area.x >= 0.0 && area.right() <= layout.size.x, "{part:?} in {window:?}");
                assert!(area.y >= 0.0 && area.bottom() <= layout.size.y, "{part:?} in {window:?}");
                assert_eq!(layout.part_at(area.middle() * layout.scale), Some(*part), "in {window:?}");
            }
            assert!(layout.area_of(Part::Timeline).is_none_or(|area| track(area).0 < track(area).1));
        }
    }

    #[test]
    fn every_slider_comes_into_sight_and_half_of_the_window_stays_clear() {
        for window in [(40, 40), (100, 60), (60, 700), (320, 180), (640, 360), (3840, 2160)] {
            for slider in 0..500 {
                let layout = Layout::new(window, 500, slider, false);
                let area = layout.area_of(Part::Slider(slider)).unwrap_or_else(|| panic!("{window:?}"));
                assert!(window.0 < 320 || area.x >= layout.size.x / 2.0, "{window:?}");
            }
        }
    }

    #[test]
    fn a_narrow_window_keeps_the_timeline_and_a_wide_one_has_everything() {
        let narrow = Layout::new((160, 120), 0, 0, false);
        assert!(narrow.area_of(Part::Timeline).is_some() && narrow.area_of(Part::Rate).is_none());
        let wide = Layout::new((1280, 720), 30, 99, false);
        assert!(BAR.iter().all(|(part, ..)| wide.area_of(*part).is_some()));
        assert!(wide.area_of(Part::Slider(29)).is_some());
        assert_eq!(wide.part_at(vec2(200.0, 300.0)), None);
    }
}

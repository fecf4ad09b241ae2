//! Which frame is due. It is told how much time has passed, and never reads a clock itself.

use std::ops::Range;
use std::time::Duration;

use super::Playback;
use crate::exec::Settings;

const SLOWEST: f64 = 0.125;
const FASTEST: f64 = 8.0;

pub(super) struct Clock {
    pub fps: f64,
    /// What the timeline covers. The end is left out.
    span: Range<f64>,
    /// The span was asked for, so the script's length does not change it.
    is_span_given: bool,
    /// The span grows as it is played through.
    is_endless: bool,
    pub is_once: bool,
    /// The user's choice. Without one, whatever has an end loops.
    wants_loop: Option<bool>,
    is_playing: bool,
    /// It has played to the end and stopped there.
    pub has_ended: bool,
    speed: f64,
    /// In frames. A seek may put it outside the span.
    position: f64,
}

impl Clock {
    pub fn new(settings: &Settings, playback: &Playback) -> Clock {
        let span = playback.frames.clone().unwrap_or(0.0..1.0);
        let mut clock = Clock {
            fps: settings.fps,
            position: playback.frame.unwrap_or(span.start),
            span,
            is_span_given: playback.frames.is_some(),
            is_endless: false,
            is_once: playback.once,
            wants_loop: None,
            is_playing: playback.frame.is_none() || playback.once,
            has_ended: false,
            speed: 1.0,
        };
        clock.adopt(settings);
        clock
    }

    /// Takes a new script's rate and length, and stays on the same frame.
    pub fn adopt(&mut self, settings: &Settings) {
        self.fps = settings.fps;
        if !self.is_span_given {
            self.span = 0.0..settings.frames as f64;
            self.is_endless = !settings.has_length && !self.is_once;
            self.grow();
        }
    }

    pub fn speed(&self) -> f64 {
        self.speed
    }

    pub fn speed_text(&self) -> String {
        if self.speed < 1.0 { format!("1/{}×", 1.0 / self.speed) } else { format!("{}×", self.speed) }
    }

    pub fn is_playing(&self) -> bool {
        self.is_playing
    }

    pub fn is_looping(&self) -> bool {
        self.wants_loop.unwrap_or(!self.is_endless && !self.is_once)
    }

    pub fn first(&self) -> f64 {
        self.span.start
    }

    pub fn last(&self) -> f64 {
        self.span.start + ((self.span.end - self.span.start).ceil() - 1.0).max(0.0)
    }

    /// The frame to show. At any speed it changes `fps` times a second, so slow motion is smooth.
    pub fn frame(&self) -> f64 {
        if self.is_playing { self.position - self.past_frame() } else { self.position }
    }

    fn past_frame(&self) -> f64 {
        (self.position - self.span.start).rem_euclid(self.speed)
    }

    /// How long until another frame is due.
    pub fn until_next_frame(&self) -> Option<Duration> {
        let seconds = (1.0 - self.past_frame() / self.speed) / self.fps;
        self.is_playing.then(|| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
    }

    pub fn advance(&mut self, elapsed: Duration) {
        if !self.is_playing {
            return;
        }
        self.position += elapsed.as_secs_f64() * self.fps * self.speed;
        let Range { start, end } = self.span;
        if self.position < end {
            return;
        }
        if self.is_looping() && end > start {
            self.position = start + (self.position - start) % (end - start);
        } else if self.is_endless {
            self.grow();
        } else {
            (self.position, self.is_playing, self.has_ended) = (self.last(), false, true);
        }
    }

    fn grow(&mut self) {
        while self.is_endless && self.span.end <= self.position {
            self.span.end *= 2.0;
        }
    }

    /// From the start again, if it stands on the last frame.
    pub fn play(&mut self) {
        if !self.is_playing && !self.is_endless && self.position >= self.last() {
            self.seek(self.first());
        }
        self.is_playing = true;
    }

    pub fn pause(&mut self) {
        (self.position, self.is_playing) = (self.frame(), false);
    }

    pub fn seek(&mut self, frame: f64) {
        (self.position, self.has_ended) = (frame, false);
        self.grow();
    }

    /// Moves by whole frames, as far as the ends. From between two frames, one step reaches the nearer that way.
    pub fn skip(&mut self, frames: f64) {
        let from = if frames > 0.0 { self.frame().floor() } else { self.frame().ceil() };
        let last = if self.is_endless { f64::INFINITY } else { self.last() };
        self.seek((from + frames).clamp(self.first(), last));
    }

    /// Where a frame lies on the timeline, in 0..1.
    pub fn fraction_of(&self, frame: f64) -> f64 {
        ((frame - self.first()) / (self.last() - self.first()).max(1.0)).clamp(0.0, 1.0)
    }

    pub fn frame_at(&self, fraction: f64) -> f64 {
        self.first() + (fraction.clamp(0.0, 1.0) * (self.last() - self.first())).round()
    }

    pub fn set_speed(&mut self, speed: f64) {
        self.speed = speed.clamp(SLOWEST, FASTEST);
    }

    pub fn toggle_loop(&mut self) {
        self.wants_loop = Some(!self.is_looping());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::script::Script;

    fn clock(scene: &str, playback: Playback) -> Clock {
        Clock::new(Script::from_source(scene).unwrap().settings(), &playback)
    }

    fn after(clock: &mut Clock, milliseconds: u64) -> f64 {
        clock.advance(Duration::from_millis(milliseconds));
        clock.frame()
    }

    #[test]
    fn late_frames_are_skipped_and_time_is_kept() {
        let mut clock = clock("scene(fps: 50)", Playback::default());
        assert_eq!([5, 20, 500, 10].map(|time| after(&mut clock, time)), [0.0, 1.0, 26.0, 26.0]);
        assert!((clock.until_next_frame().unwrap().as_secs_f64() - 0.005).abs() < 1e-6);
    }

    #[test]
    fn a_script_with_no_length_plays_on_and_its_timeline_grows() {
        let mut clock = clock("cube()", Playback::default());
        assert_eq!(after(&mut clock, 11_000), 660.0);
        assert_eq!(clock.last(), 1199.0);
        clock.seek(clock.frame_at(1.0));
        assert_eq!(clock.last(), 1199.0);
    }

    #[test]
    fn a_length_loops_or_stops_on_the_last_frame() {
        let mut clock = clock("scene(fps: 10, frames: 20)", Playback::default());
        assert_eq!(after(&mut clock, 4550), 5.0);
        clock.toggle_loop();
        assert_eq!(after(&mut clock, 9000), 19.0);
        assert!(!clock.is_playing());
        clock.play();
        assert_eq!(after(&mut clock, 150), 1.0);
    }

    #[test]
    fn once_ends_after_the_last_frame_has_had_its_time() {
        let playback = Playback { frames: Some(10.0..20.0), once: true, ..Playback::default() };
        let mut clock = clock("scene(fps: 10)", playback);
        assert_eq!((after(&mut clock, 950), clock.has_ended), (19.0, false));
        assert_eq!((after(&mut clock, 100), clock.has_ended), (19.0, true));
    }

    #[test]
    fn slow_motion_shows_the_moments_between_frames() {
        let mut clock = clock("scene(fps: 10)", Playback::default());
        clock.set_speed(0.25);
        assert_eq!(after(&mut clock, 750), 1.75);
        clock.pause();
        assert_eq!((after(&mut clock, 750), clock.until_next_frame()), (1.75, None));
        clock.skip(-1.0);
        assert_eq!(clock.frame(), 1.0);
        clock.skip(-10.0);
        assert_eq!(clock.frame(), 0.0);
    }

    #[test]
    fn a_new_script_keeps_the_frame() {
        let mut clock = clock("scene(frames: 300)", Playback { frame: Some(200.5), ..Playback::default() });
        clock.adopt(Script::from_source("scene(fps: 24, frames: 1)").unwrap().settings());
        assert_eq!((after(&mut clock, 100), clock.fraction_of(200.5)), (200.5, 1.0));
    }
}

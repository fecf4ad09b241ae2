//! Fits a film to GIF's clock, which counts hundredths of a second.

use crate::io::export::film::Film;

/// Browsers show a frame with a shorter delay for a tenth of a second.
const SHORTEST_DELAY: u64 = 2;

#[derive(Clone, Copy, Debug)]
pub(in crate::io::export) struct Timing {
    fps: f64,
    frames: u64,
}

impl Timing {
    pub fn of(film: &Film) -> Timing {
        Timing { fps: film.fps, frames: film.length() }
    }

    pub fn pictures(self) -> u64 {
        (self.ticks_before(self.frames) / SHORTEST_DELAY).clamp(1, self.frames)
    }

    /// The frame that a picture shows, counting both from 0. The last picture is always the last frame.
    pub fn frame(self, picture: u64) -> u64 {
        if self.pictures() == self.frames {
            picture
        } else if picture + 1 == self.pictures() {
            self.frames - 1
        } else {
            (self.start(picture) as f64 * self.fps / 100.0).round() as u64
        }
    }

    /// Each delay runs to the next picture's true start, so that rounding never adds up.
    pub fn delay(self, picture: u64) -> u16 {
        let end = if picture + 1 == self.pictures() {
            self.ticks_before(self.frames)
        } else {
            self.start(picture + 1)
        };
        end.saturating_sub(self.start(picture)).clamp(SHORTEST_DELAY, u16::MAX.into()) as u16
    }

    fn start(self, picture: u64) -> u64 {
        self.ticks_before(picture).max(picture * SHORTEST_DELAY)
    }

    fn ticks_before(self, frame: u64) -> u64 {
        (frame as f64 * 100.0 / self.fps).round() as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rate_keeps_its_duration_and_its_last_frame() {
        for fps in [0.5, 7.0, 24.0, 29.97, 30.0, 49.0, 50.0, 50.5, 51.0, 60.0, 144.0, 1000.0] {
            for frames in 1..200 {
                let timing = Timing { fps, frames };
                let delays: Vec<_> = (0..timing.pictures()).map(|picture| timing.delay(picture)).collect();
                let shown: Vec<_> = (0..timing.pictures()).map(|picture| timing.frame(picture)).collect();
                let seconds = delays.iter().map(|&delay| f64::from(delay)).sum::<f64>() / 100.0;
                let case = format!("{frames} frames at {fps} fps: {shown:?} {delays:?}");
                assert!((seconds - (frames as f64 / fps).max(0.02)).abs() < 0.00501, "{case}");
                assert!(delays.iter().all(|&delay| delay >= 2), "{case}");
                assert!(shown.is_sorted_by(|a, b| a < b) && shown.last() == Some(&(frames - 1)), "{case}");
                assert!(fps > 50.0 || shown.len() as u64 == frames, "{case}");
            }
        }
    }
}

//! Lets another thread watch and stop a long evaluation.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::{Fault, Outcome};

#[derive(Debug, Default)]
pub(crate) struct Control {
    is_cancelled: AtomicBool,
    /// Steps done and steps wanted, while simulating towards a frame.
    seek: [AtomicU64; 2],
}

impl Control {
    /// Makes evaluation end with an interruption, until [`Control::resume`].
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    pub fn resume(&self) {
        self.is_cancelled.store(false, Ordering::Relaxed);
    }

    pub fn check(&self) -> Outcome<()> {
        if self.is_cancelled.load(Ordering::Relaxed) { Err(Fault::interruption()) } else { Ok(()) }
    }

    pub fn report_seek(&self, done: u64, wanted: u64) {
        self.seek[0].store(done, Ordering::Relaxed);
        self.seek[1].store(wanted, Ordering::Relaxed);
    }

    /// How far a simulation has got towards the frame asked for, in 0..1, while one is running.
    pub fn seek_progress(&self) -> Option<f64> {
        let [done, wanted] = [0, 1].map(|at| self.seek[at].load(Ordering::Relaxed));
        (done < wanted).then(|| done as f64 / wanted as f64)
    }

    /// The steps that a running simulation has still to take.
    pub fn steps_left(&self) -> u64 {
        self.seek[1].load(Ordering::Relaxed).saturating_sub(self.seek[0].load(Ordering::Relaxed))
    }
}

//! One run of a program: what its machines share, besides the code.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::compiled::Routines;
use super::state::input::Recording;
use super::warnings::Warnings;
use super::{Compiling, Execution, Fonts, Program};
use crate::geometry::color::Color;
use crate::ir::Value;

pub(crate) struct Run {
    pub program: Arc<Program>,
    /// By global; filled for the constant ones as they are first read.
    pub(super) constants: Vec<OnceLock<Value>>,
    pub(super) routines: Routines,
    /// Settled while loading: first the seed, which the other settings may need.
    pub seed: OnceLock<u64>,
    pub settings: OnceLock<Settings>,
    pub execution: OnceLock<Execution>,
    /// Whether the columns have ever given up, and left a chunk to the bytecode.
    has_fallen_back: AtomicBool,
    recording: RwLock<Recording>,
    pub warnings: Warnings,
    pub fonts: Fonts,
    /// Settled before the other settings, as the constants that those need may need it.
    pub stage: OnceLock<Stage>,
}

/// What shapes and graphs are laid out on.
#[derive(Clone, Copy)]
pub(crate) struct Stage {
    /// The picture's width over its height.
    pub aspect: f64,
    pub background: Color,
}

/// What `scene(...)` says, or its defaults.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Settings {
    pub fps: f64,
    /// How many frames an export has.
    pub frames: usize,
    /// Whether the script gave the length. If not, a window plays on without end.
    pub has_length: bool,
    pub size: (usize, usize),
    pub background: Color,
    pub samples: u32,
    pub shadows: bool,
    pub tone: crate::scene::Tone,
    pub substeps: usize,
    pub gravity: glam::DVec3,
    pub is_flat: bool,
}

impl Settings {
    pub fn pen(&self) -> crate::scene::Pen {
        crate::scene::Pen::fresh(self.is_flat, self.background)
    }
}

impl Run {
    pub fn new(program: Arc<Program>, compiling: Compiling) -> Run {
        let routines = Routines::new(compiling, program.code.len());
        let constants = program.module.globals.iter().map(|_| OnceLock::new()).collect();
        let (seed, settings, execution, has_fallen_back, recording, warnings, fonts) = Default::default();
        Run {
            program,
            constants,
            routines,
            seed,
            settings,
            execution,
            has_fallen_back,
            recording,
            warnings,
            fonts,
            stage: OnceLock::new(),
        }
    }

    pub(super) fn note_fallback(&self) {
        self.has_fallen_back.store(true, Ordering::Relaxed);
    }

    /// Whether every function that was run for a population had a plan, and was run by it.
    #[cfg(test)]
    pub fn is_all_in_columns(&self) -> bool {
        self.program.plans.iter().filter_map(OnceLock::get).all(Option::is_some)
            && !self.has_fallen_back.load(Ordering::Relaxed)
    }

    #[cfg(test)]
    pub fn compiled_functions(&self) -> usize {
        self.routines.count()
    }

    pub fn recording(&self) -> RwLockReadGuard<'_, Recording> {
        self.recording.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// What has been simulated from the old input is for the caller to discard.
    pub fn recording_mut(&self) -> RwLockWriteGuard<'_, Recording> {
        self.recording.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn settings(&self) -> &Settings {
        self.settings.get().expect("settings are settled while loading, from constants alone")
    }
}

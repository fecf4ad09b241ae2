//! A compiled script: its program, its settings, and what has been simulated of it.

mod compile;
mod error;
mod input;
mod settings;
#[cfg(test)]
mod snapshots;
mod viewer;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use error::Error;
pub(crate) use viewer::source_of;

use super::timeline::Timeline;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::source::{SourceFile, Sources, Span};
use crate::compiler::check::Definition;
use crate::exec::state::input::Recording;
use crate::exec::{Fault, Program, Settings};
use crate::ir::value::{Measure, Type, Typed};
use crate::ir::{Effects, FunctionId, GlobalId};

/// What the command line can change about a script.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Options {
    /// Names of params, and their values as written.
    pub params: Vec<(String, String)>,
    pub size: Option<(usize, usize)>,
    pub samples: Option<u32>,
    /// The most bytes that checkpoints may take.
    pub checkpoint_bytes: usize,
    /// A recording for `pressed` and `mouse` to read, until there is new input.
    pub input: Option<PathBuf>,
    /// Whether `looks_like` rewrites its picture instead of comparing with it.
    pub updates_references: bool,
    /// Whether it is wanted only for its errors. Then no code is made for what it draws, and it draws nothing.
    pub is_only_checked: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            params: Vec::new(),
            size: None,
            samples: None,
            checkpoint_bytes: limits::CHECKPOINTS.get(),
            input: None,
            updates_references: false,
            is_only_checked: false,
        }
    }
}

/// A checked and compiled script. Clones are cheap, and share what has been simulated.
#[derive(Clone)]
pub struct Script(Arc<Compiled>);

pub(crate) struct Compiled {
    main: SourceFile,
    pub options: Options,
    /// What the file of `Options::input` held.
    pub given_input: Recording,
    pub sources: Arc<Sources>,
    pub warnings: Vec<Diagnostic>,
    /// The script's own file and all that it reads.
    pub files: Vec<PathBuf>,
    pub params: Vec<Param>,
    pub tests: Vec<Test>,
    pub queries: Vec<Query>,
    pub definitions: Vec<Definition>,
    /// Keys, a shot or a clip that the length does not wait for, as when a simulation drives them.
    pub unfollowed_clock: Option<Span>,
    /// The effects of all the statements that draw.
    pub drawing: Effects,
    pub program: Arc<Program>,
    pub timeline: Arc<Timeline>,
}

#[derive(Clone, Debug)]
pub(crate) struct Param {
    pub name: String,
    pub value: Typed,
    /// Both ends are allowed.
    pub range: Option<Range<f64>>,
}

impl Param {
    pub fn is_in_seconds(&self) -> bool {
        matches!(self.value.ty, Type::Number(unit) if unit.measure == Measure::Seconds)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Test {
    pub title: String,
    pub span: Span,
    pub function: FunctionId,
    pub stream: u64,
    /// It runs at `start`, and at each whole frame after it that is before `end`.
    pub frames: Range<f64>,
}

/// An expression that was compiled with the script.
#[derive(Clone, Debug)]
pub(crate) struct Query {
    pub text: String,
    /// `Nothing` if it is a statement, such as a call that draws.
    pub ty: Type,
    /// Whether it uses the pen or the camera.
    pub draws: bool,
    pub global: GlobalId,
    /// What may follow a dot after it.
    pub fields: Vec<String>,
    /// The frames of the constant keys that it depends on, in order.
    pub key_frames: Vec<f64>,
}

impl Script {
    /// Reads and compiles a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Script, Error> {
        Script::open(path.as_ref(), &Options::default(), &[])
    }

    /// Compiles a script that has no file. The paths in it are relative to the current folder.
    pub fn from_source(text: &str) -> Result<Script, Error> {
        Script::compile(
            SourceFile { name: "script".into(), path: None, text: text.into() },
            &Options::default(),
            &[],
        )
    }

    /// Frames per second.
    pub fn fps(&self) -> f64 {
        self.settings().fps
    }

    /// How many frames an export has.
    pub fn frames(&self) -> usize {
        self.settings().frames
    }

    /// Reads and compiles a file, together with some expressions to ask about.
    pub(crate) fn open(path: &Path, options: &Options, queries: &[String]) -> Result<Script, Error> {
        let file =
            source_of(path).map_err(|error| Error::new(vec![error], Arc::default(), vec![path.into()]))?;
        Script::compile(file, options, queries)
    }

    /// The same script with other expressions to ask about. What has been simulated is kept where it can be.
    pub(crate) fn with_queries(&self, queries: &[String]) -> Result<Script, Error> {
        let script = Script::compile(self.0.main.clone(), &self.0.options, queries)?;
        *script.0.program.recording_mut() = self.recording();
        script.0.timeline.adopt(&self.0.timeline);
        Ok(script)
    }

    /// The same text with other options, started afresh.
    pub(crate) fn with_options(&self, options: &Options) -> Result<Script, Error> {
        Script::compile(self.0.main.clone(), options, &[])
    }

    /// What messages call its file.
    pub(crate) fn name(&self) -> &str {
        &self.0.main.name
    }

    pub(crate) fn parts(&self) -> &Compiled {
        &self.0
    }

    pub(crate) fn settings(&self) -> &Settings {
        self.0.program.settings()
    }

    /// A run-time error of this script, ready to show.
    pub(crate) fn error(&self, fault: Fault) -> Error {
        Error::new(vec![fault.into()], self.0.sources.clone(), self.0.files.clone())
    }
}

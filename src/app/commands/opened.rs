//! A script as the commands use it: its warnings and what it prints are shown, and its faults become failures.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::app::args::{Overrides, Span};
use crate::app::failure::Failure;
use crate::app::terminal::counted;
use crate::app::values::FrameRange;
use crate::app::{terminal, warnings};
use crate::exec::{Outcome, Settings};
use crate::io::export::file::find_among;
use crate::ir::{Typed, show_number};
use crate::render;
use crate::runtime::script::{Options, Script};
use crate::runtime::world::World;
use crate::scene::Picture;

pub(in crate::app) struct Opened(pub World);

impl Opened {
    pub fn new(path: &Path, overrides: &Overrides) -> Result<Opened, Failure> {
        Opened::with_options(path, &overrides.options(), &[])
    }

    pub fn with_options(path: &Path, options: &Options, expressions: &[String]) -> Result<Opened, Failure> {
        let script = Script::open(path, options, expressions)?;
        script.parts().warnings.iter().for_each(|warning| terminal::report(warning, &script.parts().sources));
        let control = Default::default();
        terminal::show_long_seeks(&control);
        Ok(Opened(World::with_control(&script, control)))
    }

    pub fn script(&self) -> &Script {
        self.0.script()
    }

    pub fn settings(&self) -> &Settings {
        self.script().settings()
    }

    pub fn look(&self) -> render::Settings {
        self.0.render_settings()
    }

    /// Those of `--frames`, or else the whole film. Never empty.
    pub fn frames(&self, span: Span) -> Result<Range<i64>, Failure> {
        let length = self.settings().frames as i64;
        let FrameRange { start, end } = span.frames.unwrap_or(FrameRange { start: 0, end: None });
        if end.is_none() && start >= length {
            let frames = counted(length as u64, "frame");
            let message = format!("`--frames {start}..` holds no frame: the script has {frames}");
            let hint = format!("to go further, give the end: `{start}..{}`", start + length);
            return Err(Failure::usage(message, hint));
        }
        let parts = self.script().parts();
        if let Some(clock) = parts.unfollowed_clock.filter(|_| end.is_none()) {
            terminal::note(&format!(
                "the film ends after {} s, and does not wait for what plays at {}, whose end is not known in advance; \
                 `scene(duration: ...)` sets the length",
                show_number(length as f64 / self.settings().fps),
                parts.sources.place(clock)
            ));
        }
        Ok(start..end.unwrap_or(length))
    }

    pub fn ask<T>(&mut self, question: impl FnOnce(&mut World) -> Outcome<T>) -> Result<T, Failure> {
        let answer = question(&mut self.0);
        self.0.take_printed().iter().for_each(|line| terminal::say(line));
        warnings::unseen(self.script()).iter().for_each(|warning| terminal::say(warning));
        answer.map_err(|fault| self.script().error(fault).into())
    }

    pub fn draw(&mut self, frame: f64, look: &render::Settings, out: &mut Picture) -> Result<(), Failure> {
        self.ask(|world| world.picture_with(frame, look, out))
    }

    /// One for each expression.
    pub fn values(&mut self, frame: f64) -> Result<Vec<Typed>, Failure> {
        let count = self.script().parts().queries.len();
        self.ask(|world| (0..count).map(|query| world.value(query, frame)).collect())
    }

    /// Fails if one of `outputs` is the script, or a file that it reads.
    pub fn protect_inputs(&self, outputs: impl IntoIterator<Item = PathBuf>) -> Result<(), Failure> {
        let Some(input) = find_among(outputs, &self.script().parts().files) else { return Ok(()) };
        let message = format!("the script reads `{}`, so it will not be overwritten", input.display());
        Err(Failure::fault(message, "give the output another name"))
    }
}

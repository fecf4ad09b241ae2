//! The input that a script has been given.

use std::path::Path;
use std::sync::Arc;

use super::{Error, Script};
use crate::base::{Diagnostic, Files, Sources, Span, text_file};
use crate::exec::state::input::{Input, Recording};

impl Script {
    /// Whether it uses `pressed` or `mouse` anywhere.
    pub(crate) fn reads_input(&self) -> bool {
        self.0.run.program.reads_input
    }

    /// Makes `input` hold from `frame` on. What was recorded or simulated after that frame is discarded.
    pub(crate) fn hold_input(&self, frame: usize, input: Input) {
        self.0.timeline.hold_input(frame, input);
    }

    /// Replaces all the input, and so all that was simulated from it.
    pub(crate) fn set_input(&self, recording: Recording) {
        self.0.timeline.set_input(recording);
    }

    /// All the input so far: to save, or to give to the script's next version.
    pub(crate) fn recording(&self) -> Recording {
        self.0.run.recording().clone()
    }
}

impl Recording {
    pub(crate) fn read(files: &dyn Files, path: &Path) -> Result<Recording, Error> {
        let mut sources = Sources::default();
        let outcome = text_file::read(files, path).and_then(|file| {
            let file = sources.add(file);
            Recording::parse(&sources.file(file).text).map_err(|mistake| {
                let span = Span::new(file, mistake.bytes.start, mistake.bytes.end);
                if sources.text(span).contains(text_file::UNDECODED) {
                    return text_file::not_utf8(span);
                }
                Diagnostic::error(mistake.message).at(span).hint(mistake.hint)
            })
        });
        outcome.map_err(|error| Error::new(vec![error], Arc::new(sources), vec![path.into()]))
    }
}

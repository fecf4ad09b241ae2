//! Why a script could not be compiled or run.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::base::{Diagnostic, Sources, Style};

/// Displays as the `anim` command shows it: each mistake with its file, line, column and a hint.
#[derive(Clone)]
pub struct Error {
    /// Warnings too, in the order of their places.
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) sources: Arc<Sources>,
    /// The files that were read or tried, any of which may hold the fix.
    pub(crate) files: Vec<PathBuf>,
}

impl Error {
    pub(crate) fn new(diagnostics: Vec<Diagnostic>, sources: Arc<Sources>, files: Vec<PathBuf>) -> Error {
        Error { diagnostics: crate::compiler::check::tidy(diagnostics), sources, files }
    }

    /// Ends with a line end.
    pub(crate) fn render(&self, style: Style) -> String {
        let each: Vec<String> = self.diagnostics.iter().map(|it| it.render(&self.sources, style)).collect();
        each.join("\n")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.render(Style::PLAIN).trim_end())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}

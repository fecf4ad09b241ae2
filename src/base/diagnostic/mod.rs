//! Errors and warnings, as data. Only `app` prints them.

mod flaw;
mod nearest;
mod render;
mod style;

pub(crate) use flaw::Flaw;
pub(crate) use nearest::{listing, nearest, suggest};
pub(crate) use render::wrap;
pub(crate) use style::{Style, for_terminal, is_command, printable};

use super::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Label {
    pub span: Span,
    /// May be empty.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Diagnostic {
    severity: Severity,
    pub message: String,
    /// The first is the place at fault. They may lie in different files.
    pub labels: Vec<Label>,
    /// The calls that led to the place, innermost first.
    pub calls: Vec<Label>,
    /// The fix, with the right spelling where there is one.
    pub hint: Option<String>,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Diagnostic {
        let message = message.into();
        Diagnostic { severity: Severity::Error, message, labels: Vec::new(), calls: Vec::new(), hint: None }
    }

    pub fn warning(message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(message) }
    }

    pub fn at(self, span: Span) -> Diagnostic {
        self.label(span, "")
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Diagnostic {
        self.labels.push(Label { span, text: text.into() });
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Diagnostic {
        self.hint = Some(hint.into());
        self
    }

    pub fn hint_if(self, hint: Option<String>) -> Diagnostic {
        Diagnostic { hint: hint.or(self.hint), ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

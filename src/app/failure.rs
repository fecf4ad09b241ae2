//! The ways a command can end badly, and the exit status of each.

use std::fmt::Display;
use std::io;
use std::path::Path;

use super::terminal;
use crate::base::{Diagnostic, Sources};
use crate::runtime::script;

#[derive(Debug)]
pub(crate) enum Failure {
    /// The command line is wrong.
    Usage(Box<Diagnostic>),
    /// A file or another program is at fault.
    Fault(Box<Diagnostic>),
    Script(script::Error),
    /// Something failed, and that has been said.
    Reported,
    /// Whoever was reading the output has seen enough.
    PipeClosed,
}

impl Failure {
    pub fn usage(message: impl Into<String>, hint: impl Into<String>) -> Failure {
        Failure::Usage(Box::new(Diagnostic::error(message).hint(hint)))
    }

    pub fn fault(message: impl Into<String>, hint: impl Into<String>) -> Failure {
        Diagnostic::error(message).hint(hint).into()
    }

    pub fn writing_file(path: &Path, error: io::Error) -> Failure {
        Failure::writing(format!("`{}`", path.display()), &error)
    }

    pub fn writing(what: impl Display, error: &io::Error) -> Failure {
        if error.kind() == io::ErrorKind::BrokenPipe {
            return Failure::PipeClosed;
        }
        let text = error.to_string();
        let reason = text.rsplit_once(" (os error").map_or(text.clone(), |(reason, _)| reason.to_lowercase());
        Diagnostic::error(format!("cannot write {what}: {reason}")).into()
    }

    /// Says what has not been said yet, and returns the exit status.
    pub fn report(&self) -> u8 {
        match self {
            Failure::Usage(diagnostic) | Failure::Fault(diagnostic) => {
                terminal::report(diagnostic, &Sources::default())
            }
            Failure::Script(error) => terminal::say(error.render(terminal::message_style()).trim_end()),
            Failure::Reported | Failure::PipeClosed => {}
        }
        match self {
            Failure::PipeClosed => 0,
            Failure::Fault(_) | Failure::Script(_) | Failure::Reported => 1,
            Failure::Usage(_) => 2,
        }
    }
}

impl From<script::Error> for Failure {
    fn from(error: script::Error) -> Failure {
        Failure::Script(error)
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Failure {
        Failure::Fault(Box::new(diagnostic))
    }
}

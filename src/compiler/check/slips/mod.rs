//! Warnings for what runs, but is hardly what was meant.

mod lost_changes;
mod origins;
mod scales;
mod sources;
mod strings;

use std::collections::BTreeSet;

use origins::Origins;

use super::Checker;
use super::table::{Builtin, Scale, Sense};
use super::tree::{CodeId, Expr};
use crate::base::{Diagnostic, PRELUDE, Span};

impl Checker {
    /// Has the argument at `span` looked at once all of the script is checked.
    pub(super) fn note_scale(&mut self, span: Span, scale: Scale) {
        if span.file != PRELUDE {
            self.scope.findings.scales.push((span, scale));
        }
    }

    /// The same for those of a built-in's arguments that have a scale. A default has the place of the whole `call`.
    pub(super) fn note_scales(&mut self, builtin: &Builtin, args: &[Expr], call: Span) {
        for (sense, names) in &builtin.senses {
            if let Sense::On(scale) = *sense {
                let given = builtin.arguments(names, args).filter(|arg| arg.span != call);
                given.for_each(|arg| self.note_scale(arg.span, scale));
            }
        }
    }

    /// Some of these are errors.
    pub(super) fn mistakes_in_strings(&self, bodies: &BTreeSet<CodeId>) -> Vec<Diagnostic> {
        sources::slips(self, bodies)
    }

    pub(super) fn slips(&self, bodies: &BTreeSet<CodeId>) -> Vec<Diagnostic> {
        let has_scales = bodies.iter().any(|body| !self.entries[body.0].findings.scales.is_empty());
        if !has_scales && self.actors.is_empty() {
            return lost_changes::slips(self, bodies);
        }
        let origins = Origins::of(self, bodies);
        [scales::slips(&origins, bodies), strings::slips(&origins), lost_changes::slips(self, bodies)]
            .concat()
    }
}

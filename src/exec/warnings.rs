//! Warnings at run time. Each place in a script gives at most one, however many frames and threads reach it.

use std::collections::HashSet;
use std::sync::Mutex;

use super::Machine;
use crate::base::threads::lock;
use crate::base::{Diagnostic, PRELUDE, Span, limits};
use crate::ir::SiteId;

#[derive(Default)]
pub(crate) struct Warnings(Mutex<Given>);

#[derive(Default)]
struct Given {
    places: HashSet<Span>,
    unread: Vec<Diagnostic>,
}

impl Warnings {
    /// Those given since the last call, in the order of their places.
    pub fn take(&self) -> Vec<Diagnostic> {
        let mut unread = std::mem::take(&mut lock(&self.0).unread);
        unread.sort_by_key(|warning| warning.labels.first().map(|label| label.span));
        unread
    }

    /// The places of these, which the checker found, give no more.
    pub fn count_as_given(&self, warnings: &[Diagnostic]) {
        lock(&self.0).places.extend(warnings.iter().filter_map(|it| Some(it.labels.first()?.span)));
    }

    fn give(&self, warning: Diagnostic, place: Span) {
        let mut given = lock(&self.0);
        if given.unread.len() < limits::MESSAGES && given.places.insert(place) {
            given.unread.push(warning.at(place));
        }
    }
}

impl Machine {
    /// Runs a native's `call`, and puts what it warns of at `site`.
    #[inline(always)]
    pub(super) fn at_site<T>(&mut self, site: SiteId, call: impl FnOnce(&mut Machine) -> T) -> T {
        // Those are of a native that called back into the script.
        let earlier = self.outbox.warnings.len();
        let result = call(self);
        if self.outbox.warnings.len() > earlier {
            self.place_warnings(earlier, site);
        }
        result
    }

    #[cold]
    fn place_warnings(&mut self, first: usize, site: SiteId) {
        let sites = &self.run.program.module.sites;
        let own = &sites[site.0 as usize];
        let mut calls = std::iter::successors(Some(own), |site| Some(&sites[site.caller?.0 as usize]));
        let place = calls.find(|site| site.span.file != PRELUDE).unwrap_or(own).span;
        self.outbox.warnings.drain(first..).for_each(|warning| self.run.warnings.give(warning, place));
    }
}

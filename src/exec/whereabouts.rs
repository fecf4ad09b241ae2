//! The place in a script that this thread is working on. Running out of memory cannot be returned as an error from
//! inside the allocator, so its message finds the place here.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use crate::base::{Sources, Span};

thread_local! {
    static SOURCES: RefCell<Option<Arc<Sources>>> = const { RefCell::new(None) };
    static PLACE: Cell<Option<Span>> = const { Cell::new(None) };
}

/// Starts on a script's code, at no place yet.
pub(super) fn enter(sources: &Arc<Sources>) {
    SOURCES.with_borrow_mut(|own| {
        if !own.as_ref().is_some_and(|own| Arc::ptr_eq(own, sources)) {
            *own = Some(sources.clone());
        }
    });
    PLACE.set(None);
}

#[inline(always)]
pub(super) fn note(span: Span) {
    PLACE.set(Some(span));
}

pub(super) fn leave() {
    PLACE.set(None);
}

/// As `file:line:column`, if a script's code is running.
pub(crate) fn place() -> Option<String> {
    let span = PLACE.get().filter(|span| span.file != crate::base::PRELUDE)?;
    SOURCES.try_with(|sources| Some(sources.try_borrow().ok()?.as_ref()?.place(span))).ok()?
}

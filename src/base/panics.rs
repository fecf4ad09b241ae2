//! Panics of other crates that Anim reports as errors.

use std::cell::Cell;

thread_local! {
    /// A panic now is one that [`expecting_panic`] will turn into an error.
    static IS_PANIC_EXPECTED: Cell<bool> = const { Cell::new(false) };
}

/// Runs a library that is known to panic at some input. `None` if it did.
pub(crate) fn expecting_panic<T>(work: impl FnOnce() -> T) -> Option<T> {
    let outer = IS_PANIC_EXPECTED.replace(true);
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    IS_PANIC_EXPECTED.set(outer);
    outcome.ok()
}

/// From now on those print nothing. The hook is the whole process's, so only the program does this.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn hush_expected_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !IS_PANIC_EXPECTED.get() {
            report(panic);
        }
    }));
}

//! Ctrl-C, and all else that ends the program from outside. A process can have one handler, so every command goes
//! through this one.

use std::cell::Cell;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, Once, PoisonError};

use super::terminal;
use crate::limits::MEMORY;
use crate::limits::memory::{self, Shortage};

/// What shells report for a program that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

type Handler = Box<dyn Fn() + Send>;

static DIVERTED: Mutex<Option<Handler>> = Mutex::new(None);

/// From now on Ctrl-C removes unfinished files before it ends the program.
pub(crate) fn install() {
    static INSTALLED: Once = Once::new();
    // If the system refuses, Ctrl-C still ends the program, which is no reason not to start.
    INSTALLED.call_once(|| {
        let _ = ctrlc::set_handler(interrupted);
        memory::set_last_resort(out_of_memory);
        #[cfg(unix)]
        tidy_up_when_terminated();
    });
}

/// `kill`, `timeout` and a closed terminal cannot be diverted, and end the program as they would any other.
#[cfg(unix)]
fn tidy_up_when_terminated() {
    use signal_hook::consts::{SIGHUP, SIGQUIT, SIGTERM, SIGXFSZ};
    use signal_hook::{iterator::Signals, low_level::emulate_default_handler};
    let caught = [SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ].into_iter().filter(|signal| !is_ignored(*signal));
    let Ok(mut signals) = Signals::new(caught) else { return };
    std::thread::spawn(move || {
        // Once it is caught, a file that grows past its quota is an ordinary error in writing.
        for signal in signals.forever().filter(|signal| *signal != SIGXFSZ) {
            crate::export::abandon_then(|| _ = emulate_default_handler(signal));
        }
    });
}

/// As `nohup` leaves the hang-up signal.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only reads the present one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Ends the program with an error, where it would otherwise abort. It runs inside the allocator, on any thread.
fn out_of_memory(shortage: Shortage) {
    static IS_ENDING: AtomicBool = AtomicBool::new(false);
    thread_local!(static IS_MY_TASK: Cell<bool> = const { Cell::new(false) });
    if IS_ENDING.swap(true, Ordering::SeqCst) {
        if !IS_MY_TASK.get() {
            // This thread may hold a lock that the one that tidies up is waiting for.
            std::thread::sleep(std::time::Duration::from_secs(2));
            std::process::exit(1);
        }
        return;
    }
    IS_MY_TASK.set(true);
    let place = crate::vm::whereabouts::place().map(|place| format!(" at {place}")).unwrap_or_default();
    let hint = match shortage {
        Shortage::FarPastLimit => {
            MEMORY.or_raise(&format!("this needs far more than {MEMORY}; ask for less"))
        }
        Shortage::SystemRefused => {
            "the system has no more to give; a lower `--limit memory=SIZE` may show what takes it".into()
        }
    };
    crate::export::abandon_then(|| {
        // The usual way of reporting takes locks that this thread may hold.
        _ = writeln!(std::io::stderr(), "error: out of memory{place}\n  hint: {hint}");
        std::process::exit(1);
    });
}

/// From now on Ctrl-C only calls `handler`, on another thread.
pub(crate) fn divert(handler: impl Fn() + Send + 'static) {
    *DIVERTED.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(handler));
    install();
}

fn interrupted() {
    if let Some(handler) = &*DIVERTED.lock().unwrap_or_else(PoisonError::into_inner) {
        return handler();
    }
    crate::export::abandon_then(|| {
        terminal::clear_progress();
        std::process::exit(INTERRUPTED);
    });
}

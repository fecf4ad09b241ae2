//! Ctrl-C, and all else that ends the program from outside. A process can have one handler, so every command goes
//! through this one.

use std::cell::Cell;
use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, Once};

use super::terminal;
use crate::base::limits::memory::Shortage;
use crate::base::limits::{MEMORY, memory};
use crate::base::threads::lock;

/// The number of Ctrl-C's signal.
const CTRL_C: i32 = 2;

type OnSignal = Box<dyn Fn() + Send>;

static DIVERTED: Mutex<Option<OnSignal>> = Mutex::new(None);
static WINDING_UP: Mutex<Option<OnSignal>> = Mutex::new(None);
/// The last signal that has asked for the end, or 0. The signal itself sets it, before any thread has woken.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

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
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
    use signal_hook::iterator::Signals;
    _ = signal_hook::flag::register_usize(SIGINT, SIGNAL.clone(), SIGINT as usize);
    let caught = [SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ].into_iter().filter(|signal| !is_ignored(*signal));
    let Ok(mut signals) = Signals::new(caught) else { return };
    std::thread::spawn(move || {
        // Once it is caught, a file that grows past its quota is an ordinary error in writing.
        for signal in signals.forever().filter(|signal| *signal != SIGXFSZ) {
            wind_up(signal);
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
    let place = crate::exec::whereabouts::place().map(|place| format!(" at {place}")).unwrap_or_default();
    let hint = match shortage {
        Shortage::FarPastLimit => {
            MEMORY.or_raise(&format!("this needs far more than {MEMORY}; ask for less"))
        }
        Shortage::SystemRefused => {
            "the system has no more to give; a lower `--limit memory=SIZE` may show what takes it".into()
        }
    };
    crate::io::export::abandon_then(|| {
        // The usual way of reporting takes locks that this thread may hold.
        _ = writeln!(std::io::stderr(), "error: out of memory{place}\n  hint: {hint}");
        std::process::exit(1);
    });
}

/// From now on Ctrl-C only calls `handler`, on another thread.
pub(crate) fn divert(handler: impl Fn() + Send + 'static) {
    *lock(&DIVERTED) = Some(Box::new(handler));
    install();
}

/// The next signal to end the program only calls `handler`, which must make the command save its work and return.
pub(crate) fn wind_up_by(handler: impl Fn() + Send + 'static) {
    *lock(&WINDING_UP) = Some(Box::new(handler));
    install();
}

/// For when a command has returned: if that was because of a signal, or in spite of one, the signal has the last word.
pub(crate) fn end_if_signalled() {
    match SIGNAL.load(Ordering::SeqCst) as i32 {
        0 => {}
        CTRL_C if lock(&DIVERTED).is_some() => {}
        signal => end_by(signal),
    }
}

fn interrupted() {
    if let Some(handler) = &*lock(&DIVERTED) {
        return handler();
    }
    wind_up(CTRL_C);
}

fn wind_up(signal: i32) {
    SIGNAL.store(signal as usize, Ordering::SeqCst);
    let handler = lock(&WINDING_UP).take();
    handler.map_or_else(|| end_by(signal), |handler| handler());
}

/// A shell goes on with its loop after a program that exits, with whatever status, and stops after one that is killed.
fn end_by(signal: i32) {
    crate::io::export::abandon_then(|| {
        // After the others, the terminal may be gone or stuck.
        if signal == CTRL_C {
            terminal::clear_progress();
        }
        #[cfg(unix)]
        super::terminal_modes::restore();
        #[cfg(unix)]
        let _ = signal_hook::low_level::emulate_default_handler(signal);
        std::process::exit(128 + signal);
    });
}

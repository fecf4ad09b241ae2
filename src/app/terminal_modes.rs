//! Puts back the terminal's modes where the line editor cannot: when the program is killed, and round Ctrl-Z.

use std::sync::OnceLock;
use std::time::Duration;

use libc::{STDIN_FILENO, termios};

static ORIGINAL: OnceLock<termios> = OnceLock::new();

fn current() -> Option<termios> {
    // SAFETY: all zeros is a valid `termios`, and the call only fills it in.
    unsafe {
        let mut modes: termios = std::mem::zeroed();
        (libc::tcgetattr(STDIN_FILENO, &mut modes) == 0).then_some(modes)
    }
}

fn set(modes: &termios, marks_pastes: bool) {
    let code: &[u8] = if marks_pastes { b"\x1b[?2004h" } else { b"\x1b[?2004l" };
    // SAFETY: the calls only read what they are given. The terminal is written to by way of its input, which needs no lock.
    unsafe {
        libc::tcsetattr(STDIN_FILENO, libc::TCSANOW, modes);
        libc::write(STDIN_FILENO, code.as_ptr().cast(), code.len());
    }
}

/// Before the editor changes them.
pub(super) fn remember() {
    _ = current().map(|modes| ORIGINAL.set(modes));
}

pub(super) fn restore() {
    // SAFETY: neither takes a pointer. In the background, the terminal is another program's.
    let is_in_front = unsafe { libc::tcgetpgrp(STDIN_FILENO) == libc::getpgrp() };
    if let Some(modes) = ORIGINAL.get().filter(|_| is_in_front) {
        set(modes, false);
    }
}

/// Stops the program until `fg`. rustyline's own way takes the stop to come at once, which holds only for one thread.
pub(super) fn suspend() {
    let Some(editing) = current() else { return };
    restore();
    // SAFETY: it takes no pointer.
    unsafe { libc::kill(0, libc::SIGTSTP) };
    std::thread::sleep(Duration::from_millis(100));
    set(&editing, true);
}

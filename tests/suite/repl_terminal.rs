//! The REPL in a pseudo-terminal: keys go in, and a terminal emulator says what is on the screen.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use nix::libc;
use nix::pty::{Winsize, openpty};
use nix::sys::termios::{LocalFlags, tcgetattr};

use crate::folder::Folder;
use crate::screen::{SIZE, Screen};

const UP: &str = "\x1b[A";
const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";
/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

struct Terminal {
    child: Child,
    keyboard: File,
    output: Receiver<Vec<u8>>,
    emulator: vt100::Parser,
}

impl Terminal {
    fn open(folder: &Folder, adjust: impl FnOnce(&mut Command) -> &mut Command) -> Terminal {
        let size = Winsize { ws_row: 50, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 };
        let pty = openpty(&size, None).unwrap();
        let mut command = folder.command("");
        let end = || pty.slave.try_clone().unwrap();
        command.stdin(end()).stdout(end()).stderr(end());
        command.env("TERM", "xterm").env_remove("NO_COLOR").env("XDG_STATE_HOME", folder.path("state"));
        // SAFETY: both calls are allowed between fork and exec. They make Ctrl-C on this terminal a signal.
        unsafe {
            command.pre_exec(|| {
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY as _, 0);
                Ok(())
            });
        }
        let child = adjust(&mut command).spawn().unwrap();
        let keyboard = File::from(pty.master);
        let (mut reader, (sender, output)) = (keyboard.try_clone().unwrap(), channel());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut bytes) {
                let _ = sender.send(bytes[..length].to_vec());
            }
        });
        let mut terminal =
            Terminal { child, keyboard, output, emulator: vt100::Parser::new(size.ws_row, size.ws_col, 0) };
        terminal.press("", "\n>");
        terminal
    }

    fn screen(&self) -> String {
        let rows: Vec<String> =
            self.emulator.screen().rows(0, 100).map(|row| row.trim_end().to_owned()).collect();
        rows.join("\n").trim_end().to_owned()
    }

    /// Presses keys, and waits until the screen has changed and ends with `ending`.
    #[track_caller]
    fn press(&mut self, keys: &str, ending: &str) {
        let before = self.screen();
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        while self.screen() == before || !self.screen().ends_with(ending) {
            let Ok(bytes) = self.output.recv_timeout(PATIENCE) else {
                panic!("waited for {ending:?} after {keys:?}, and saw:\n{}", self.screen())
            };
            self.emulator.process(&bytes);
        }
    }

    /// Leaves by Ctrl-D, which must succeed and leave the terminal as it was.
    fn close(mut self) {
        let attributes = self.keyboard.try_clone().unwrap();
        self.keyboard.write_all(CTRL_D.as_bytes()).unwrap();
        while self.output.recv_timeout(PATIENCE).is_ok() {}
        assert!(self.child.wait().unwrap().success());
        assert!(tcgetattr(&attributes).unwrap().local_flags.contains(LocalFlags::ECHO | LocalFlags::ICANON));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn completion_hints_and_colours() {
    let folder = Folder::with("");
    let mut terminal = Terminal::open(&folder, |command| command);
    terminal.press("stance = (lean: 2, lift: 3)\r", "3)\n>");
    terminal.press("smooths\t", ")");
    assert!(terminal.screen().contains("> smoothstep(\n  smoothstep("), "{}", terminal.screen());
    terminal.press("0, 4, stan\t.le\t)\r", "> smoothstep(0, 4, stance.lean)\n0.5\n>");
    terminal.press("sphere(seg\t8)\r", "> sphere(segments: 8)\n>");
    terminal.press(":lo\ta.\t", "> :load a.anim");
    let color = |column| terminal.emulator.screen().cell(2, column).unwrap().fgcolor();
    assert!(color(2) != color(13) && color(13) != color(21), "a function, a number and a name look alike");
}

#[test]
fn blocks_are_indented_and_kept_in_the_history_whole() {
    let folder = Folder::with("");
    let mut terminal = Terminal::open(&folder, |command| command);
    let block = "> define f(x) {\n    x * 7\n  }";
    terminal.press("define f(x) {\rx * 7\r}\r", &format!("{block}\n>"));
    terminal.press("if f(1) > 9 { 1 }\r", "`else`, or Enter to finish");
    terminal.press("else { 2 }\r", "\n2\n>");
    terminal.close();

    let mut terminal = Terminal::open(&folder, |command| command);
    terminal.press(&UP.repeat(3), block);
    terminal.press("\r", "}\n>");
    terminal.press("f(6)\r", "\n42\n>");
    terminal.close();
}

#[test]
fn completions_and_hints_hold_no_control_codes() {
    let folder = Folder::with("define greet(name = \"\x1b[2J\") = name");
    for name in ["b\x1b[2J.anim", "b1.anim", "b2.anim"] {
        folder.write(name, "");
    }
    let mut terminal = Terminal::open(&folder, |command| command);
    terminal.press(":load a.anim\r", "a.anim\n>");
    terminal.press(":load b\t", "b2.anim\n> :load b");
    terminal.press(CTRL_C, "\n>");
    terminal.press("greet(", "\")");
    assert!(terminal.screen().starts_with("Anim "), "the screen was wiped");
}

#[test]
fn a_paste_is_one_entry_in_any_order() {
    let folder = Folder::with("");
    let mut terminal = Terminal::open(&folder, |command| command);
    terminal.press("\x1b[200~scale(a)\na = b + 1\nb = 2\na\x1b[201~\r", "\n3\n>");
}

#[test]
fn ctrl_c_stops_an_evaluation_and_loses_nothing() {
    let folder = Folder::with("");
    let mut terminal = Terminal::open(&folder, |command| command);
    terminal.press("kept = 42; actor a(count: 10_000) { rules { accelerate(gravity) } }\r", "}\n>");
    terminal.press("at(a[0].position, frame: 9_000_000)\r", " left");
    assert!(terminal.screen().contains("simulating"));
    terminal.press(CTRL_C, "stopped\n>");
    terminal.press("node unfinished {\rcube()", "cube()");
    terminal.press(CTRL_C, "\n>");
    terminal.press("kept + count(a)\r", "\n10042\n>");
    terminal.close();
}

#[test]
#[ignore = "needs Xvfb"]
fn the_window_follows_the_prompt() {
    let (folder, screen) = (Folder::with(""), Screen::start());
    let mut terminal = Terminal::open(&folder, |command| command.env("DISPLAY", &screen.name));
    let middle = (SIZE.0 / 2, SIZE.1 / 2);
    terminal.press("scene(size: (640, 360)); tint = #f00\r", "#f00\n>");
    terminal.press("color(tint); material(unlit: true); sphere()\r", "sphere()\n>");
    terminal.press(":show\r", ":show\n>");
    screen.shows(middle, [255, 0, 0]);
    terminal.press("tint = if frame == 7000 { #00f } else { #0f0 }\r", "}\n>");
    screen.shows(middle, [0, 255, 0]);
    terminal.press(":frame 7000\r", "7000\n>");
    screen.shows(middle, [0, 0, 255]);
    terminal.press("frame + 1\r", "\n7001\n>");
    terminal.press(":play\r", ":play\n>");
    screen.shows(middle, [0, 255, 0]);
    terminal.close();
}

#[test]
fn ctrl_c_stops_a_render_and_leaves_no_file() {
    let folder = Folder::with("");
    let mut terminal = Terminal::open(&folder, |command| command);
    terminal.press("scene(frames: 9_000_000, size: (32, 32)); cube()\r", "cube()\n>");
    terminal.press(":render long.apng\r", " left");
    terminal.press(CTRL_C, "stopped\n>");
    assert_eq!(folder.list(""), ["a.anim", "state"]);
    terminal.close();
}

#[test]
fn a_killed_prompt_leaves_the_terminal_as_it_found_it() {
    let folder = Folder::with("");
    let mut terminal = Terminal::open(&folder, |command| command);
    let echoes =
        |terminal: &Terminal| tcgetattr(&terminal.keyboard).unwrap().local_flags.contains(LocalFlags::ECHO);
    assert!(!echoes(&terminal));
    // SAFETY: it takes no pointer.
    unsafe { libc::kill(terminal.child.id() as i32, libc::SIGTERM) };
    terminal.child.wait().unwrap();
    assert!(echoes(&terminal));
}

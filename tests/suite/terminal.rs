//! What reaches a terminal, and how Ctrl-C ends the program.

use std::fs::File;
use std::io::Read;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};

use nix::libc;

use crate::folder::Folder;
use crate::screen::eventually;

/// Colour, a title, a bell, a backspace, DEL, the one-byte form of an escape, and an order to write backwards.
const HOSTILE: &str = "Canary\x1b[35m\x1b]2;x\x07\x08\x7f\u{9b}2J\u{202e}";

/// All that a command writes to a terminal that takes colour.
fn on_terminal(mut command: Command) -> String {
    let pty = nix::pty::openpty(None, None).unwrap();
    command
        .stdout(pty.slave.try_clone().unwrap())
        .stderr(pty.slave)
        .env("TERM", "xterm")
        .env_remove("NO_COLOR");
    let mut child = command.spawn().unwrap();
    drop(command);
    let mut shown = Vec::new();
    // It ends with an error, when the other side is closed.
    _ = File::from(pty.master).read_to_end(&mut shown);
    child.wait().unwrap();
    String::from_utf8_lossy(&shown).into_owned()
}

#[track_caller]
fn is_harmless(shown: &str) {
    let has_code = shown.contains(['\x07', '\x08', '\x7f', '\u{9b}', '\u{202e}']) || shown.contains("\x1b]");
    assert!(shown.contains("Canary") && !shown.contains("Canary\x1b[35m") && !has_code, "{shown:?}");
}

#[test]
fn no_command_passes_control_codes_to_a_terminal() {
    let folder = Folder::with(&format!(
        "s = \"{HOSTILE}\"\nprint(s)\ncube()\ntest \"{HOSTILE}\" {{ expect s == \"\" }}\n"
    ));
    folder.write("broken.anim", format!("cube(\"{HOSTILE}\") // {HOSTILE}"));
    folder.write(&format!("odd/{HOSTILE}.anim"), "cube( )\ntest \"t\" { expect true }");
    folder.write("lines", ":load a.anim\ns\n:list\n");
    for words in [
        "eval a.anim s",
        "eval a.anim s --format csv",
        "eval a.anim s --format json",
        "render a.anim -o a.png --size 8x8",
        "test a.anim",
        "check broken.anim",
        "test odd",
        "fmt --check odd",
        "fmt odd",
        &format!("render a.anim -o {HOSTILE}.png --size 8x8"),
        &format!("check --{HOSTILE}"),
        &format!("doc {HOSTILE}"),
    ] {
        is_harmless(&on_terminal(folder.command(words)));
    }
    for (words, input) in [("repl", "lines"), ("fmt -", "a.anim")] {
        let mut command = folder.command(words);
        command.stdin(File::open(folder.path(input)).unwrap());
        is_harmless(&on_terminal(command));
    }
    assert!(on_terminal(folder.command("check broken.anim")).starts_with("\x1b[1;31merror\x1b[0m"));
}

#[test]
fn piped_data_is_exact_and_piped_messages_are_harmless() {
    let script = format!("s = \"{HOSTILE}\"\ntest \"{HOSTILE}\" {{ print(s); expect false }}\n");
    let folder = Folder::with(&script);
    assert!(folder.anim("eval a.anim s --format csv").succeeds().out.contains(HOSTILE));
    let json: serde_json::Value =
        serde_json::from_str(&folder.anim("eval a.anim s --format json").succeeds().out).unwrap();
    assert_eq!(json["values"][0], HOSTILE);
    let formatted =
        folder.command("fmt -").stdin(File::open(folder.path("a.anim")).unwrap()).output().unwrap();
    assert_eq!(formatted.stdout, script.as_bytes());
    let tested = folder.anim("test a.anim");
    is_harmless(&tested.out);
    is_harmless(&tested.err);
}

#[test]
fn ctrl_c_stops_a_shell_s_loop_round_any_command() {
    let slow = "actor a(count: 9000) { rules { accelerate(gravity) } }\nx = a[0].position\nprint(x)\ncamera((0, 0, 9))";
    for words in ["test b.anim", "eval a.anim x --frames 0..9000000", "bench a.anim --frames 0..9000000"] {
        let folder = Folder::with(slow);
        folder.write("b.anim", "test \"quick\" { print(1); expect true }\ntest \"slow\" (frames: 0..9e6) { expect sum([i * frame for i in 0..1e5]) >= 0 }");
        let mut shell = Command::new("bash");
        let script = format!("for turn in 1 2; do \"$0\" {words} >>said 2>&1; touch went_on; done");
        shell
            .args(["-c", &script, env!("CARGO_BIN_EXE_anim")])
            .current_dir(folder.path(""))
            .stdin(Stdio::null());
        // SAFETY: the call is allowed between fork and exec. It undoes the deafness of a job in the background.
        unsafe {
            shell.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            });
        }
        let mut shell = shell.process_group(0).spawn().unwrap();
        eventually("it to start", || folder.path("said").metadata().ok().filter(|file| file.len() > 0));
        let group = shell.id() as i32;
        // SAFETY: it only sends a signal, to the group that was made above.
        let signal_all = |signal| unsafe { libc::kill(-group, signal) };
        signal_all(libc::SIGINT);
        let ended = eventually("it to end", || {
            if folder.path("went_on").exists() {
                signal_all(libc::SIGKILL);
            }
            shell.try_wait().unwrap()
        });
        assert_eq!(ended.signal(), Some(libc::SIGINT), "{words}");
    }
}

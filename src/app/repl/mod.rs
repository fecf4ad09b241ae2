//! The REPL. Its entries add up to one script, which is compiled afresh after each, so whatever depends on a
//! redefined name follows it, and what `:save` writes is exactly what has been running.

mod assist;
mod chart;
mod commands;
mod editor;
mod entry;
mod files;
mod highlight;
mod relocate;
mod shown;
mod transcript;
mod tree;
mod workbench;

use std::io::{self, IsTerminal};

use editor::{Editor, Typing};
use entry::Gatherer;
use workbench::Workbench;

use super::args::Repl;
use super::failure::Failure;
use super::{interrupt, player, terminal};
use crate::base::{Diagnostic, text_file};

/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

pub(super) fn run(args: &Repl) -> Result<(), Failure> {
    // Some systems let only the main thread have a window, so the prompt moves to another.
    let (remote, host) = player::remote();
    std::thread::scope(|scope| {
        let prompt = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
            let workbench = Workbench::open(args, remote)?;
            if io::stdin().is_terminal() { converse(workbench) } else { read_pipe(workbench) }
        });
        let prompt =
            prompt.map_err(|error| Diagnostic::error(format!("cannot start the prompt: {error}")))?;
        host.serve();
        prompt.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn converse(mut workbench: Workbench) -> Result<(), Failure> {
    let control = workbench.control.clone();
    terminal::show_long_seeks(&control);
    interrupt::divert(move || control.cancel());
    let mut editor = Editor::new(&workbench.script)?;
    let greeting = format!("Anim {}. Try `sphere()` and `:show`, or `:help`.", env!("CARGO_PKG_VERSION"));
    terminal::say(&terminal::message_style().paint("2", &greeting));
    let mut gatherer = Gatherer::default();
    while !workbench.has_quit {
        workbench.follow_window();
        let prompt = if gatherer.is_waiting() { "  ".to_owned() } else { workbench.prompt() };
        match editor.read(&prompt, &workbench.script)? {
            Typing::Lines(lines) => submit(&mut workbench, gatherer.add(&lines))?,
            Typing::Cancel => drop(gatherer.finish()),
            Typing::End => break,
        }
    }
    Ok(())
}

/// Goes on after an error, as the prompt does, and fails at the end.
fn read_pipe(mut workbench: Workbench) -> Result<(), Failure> {
    let mut gatherer = Gatherer::default();
    let mut lines = text_file::lines(io::stdin().lock());
    while !workbench.has_quit {
        let Some(line) = lines.next() else {
            submit(&mut workbench, gatherer.finish())?;
            break;
        };
        submit(&mut workbench, gatherer.add(&line?))?;
    }
    if workbench.has_failed { Err(Failure::Reported) } else { Ok(()) }
}

/// Reports an entry that fails, and goes on. Its own error is a closed pipe.
fn submit(workbench: &mut Workbench, entries: impl IntoIterator<Item = String>) -> Result<(), Failure> {
    workbench.control.resume();
    for entry in entries {
        workbench.follow_window();
        let outcome = if entry::is_command(&entry) {
            commands::run(workbench, entry.trim())
        } else {
            workbench.enter(&entry)
        };
        match outcome {
            Ok(()) if workbench.has_quit => break,
            Ok(()) => {}
            Err(Failure::PipeClosed) => return outcome,
            // Ctrl-C also drops whatever was pasted after this entry.
            Err(_) if workbench.control.check().is_err() => {
                terminal::say(" stopped");
                break;
            }
            Err(failure) => {
                failure.report();
                workbench.has_failed = true;
            }
        }
    }
    Ok(())
}

//! The `anim` program: its command line, window and REPL. The only code that prints or exits.

mod args;
mod commands;
mod failure;
#[cfg(test)]
mod ide_tests;
mod interrupt;
mod player;
mod repl;
mod shorthand;
mod terminal;
#[cfg(unix)]
mod terminal_modes;
mod values;
mod warnings;

use std::ffi::OsString;
use std::process::ExitCode;

use args::CommandLine;
use clap::{CommandFactory, Parser};
use failure::Failure;

use crate::base::Diagnostic;
use crate::base::diagnostic::is_command;

/// Runs the `anim` command.
pub fn main() -> ExitCode {
    crate::base::panics::hush_expected_panics();
    let status = run().map_or_else(|failure| failure.report().into(), |()| ExitCode::SUCCESS);
    interrupt::end_if_signalled();
    status
}

fn run() -> Result<(), Failure> {
    let words = shorthand::spell_out(std::env::args_os().skip(1).collect(), &CommandLine::command())?;
    let CommandLine { command, threads, limit } = parse(&words)?;
    limit.iter().for_each(|(limit, value)| limit.set(*value));
    if let Some(threads) = threads {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.into());
        pool.build_global()
            .map_err(|error| Diagnostic::error(format!("cannot start {threads} threads: {error}")))?;
    }
    commands::run(&command)
}

fn parse(words: &[OsString]) -> Result<CommandLine, Failure> {
    CommandLine::try_parse_from([&"anim".into()].into_iter().chain(words)).map_err(|error| {
        // clap quotes words as they are, and a file's name may hold anything.
        if !error.use_stderr() || !words.iter().any(|word| word.to_string_lossy().contains(is_command)) {
            error.exit();
        }
        let text = error.to_string();
        let message = text.lines().next().unwrap_or_default().trim_start_matches("error: ");
        Failure::usage(message, "`anim --help` lists the commands and their options")
    })
}

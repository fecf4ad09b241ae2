//! The commands, a file for each, and what several of them share.

mod bake;
mod bench;
mod demo;
pub(super) mod doc;
mod eval;
mod fmt;
pub(super) mod opened;
mod optimize;
mod paths;
mod play;
pub(super) mod plot;
pub(super) mod render;
mod resume;
mod sheet;
mod svg;
mod test;
mod test_report;

use std::path::{Path, PathBuf};

use clap::CommandFactory;
use opened::Opened;

use super::args::{Check, Command, CommandLine};
use super::failure::Failure;
use super::{interrupt, terminal};
use crate::io::export::{Format, Target, png};
use crate::runtime::script::Options;
use crate::scene::Picture;

pub(super) fn run(command: &Command) -> Result<(), Failure> {
    interrupt::install();
    match command {
        Command::Run(args) => play::run(&args.file, &args.play),
        Command::Repl(args) => super::repl::run(args),
        Command::Demo(args) => demo::run(args),
        Command::Render(args) => render::run(args),
        Command::Eval(args) => eval::run(args),
        Command::Test(args) => test::run(args),
        Command::Check(args) => check(args),
        Command::Plot(args) => plot::run(args),
        Command::Sheet(args) => sheet::run(args),
        Command::Optimize(args) => optimize::run(args),
        Command::Bench(args) => bench::run(args),
        Command::Fmt(args) => fmt::run(args),
        Command::Doc(args) => doc::run(args),
        Command::Completions { shell } => completions(*shell),
    }
}

fn check(args: &Check) -> Result<(), Failure> {
    let options = Options { is_only_checked: true, ..args.overrides.options() };
    on_each(&paths::scripts(&args.paths)?, |path| Opened::with_options(path, &options, &[]).map(drop))
}

fn completions(shell: clap_complete::Shell) -> Result<(), Failure> {
    // Given standard output itself, it would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut CommandLine::command(), "anim", &mut script);
    terminal::print(&String::from_utf8_lossy(&script))
}

/// Goes on after a script that fails, so that one run shows every fault.
fn on_each(scripts: &[PathBuf], act: impl Fn(&Path) -> Result<(), Failure>) -> Result<(), Failure> {
    let failures = scripts.iter().filter_map(|path| act(path).err()).filter(|failure| failure.report() != 0);
    if failures.count() == 0 { Ok(()) } else { Err(Failure::Reported) }
}

fn expect_png(output: &Path, what: &str) -> Result<(), Failure> {
    if matches!(Target::named(output), Some(Target::File(Format::Png, _))) {
        return Ok(());
    }
    let hint = "give a name that ends in .png, as in `-o motion.png`";
    Err(Failure::usage(format!("{what} is written as one PNG"), hint))
}

fn write_png(path: &Path, picture: &Picture) -> Result<(), Failure> {
    png::write(path, picture).map_err(|error| Failure::writing_file(path, error))?;
    terminal::wrote(path, &format!("{}x{}", picture.width, picture.height));
    Ok(())
}

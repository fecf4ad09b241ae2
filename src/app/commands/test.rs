//! `anim test`

use std::path::Path;

use super::opened::Opened;
use super::paths;
use crate::app::args::Test;
use crate::app::failure::Failure;
use crate::app::terminal;
use crate::app::terminal::counted;
use crate::base::{Disk, FileId, text_file};
use crate::compiler::syntax::ast::StmtKind;
use crate::runtime::script::Options;

#[derive(Default)]
struct Tally {
    passed: u64,
    failed: u64,
}

pub(super) fn run(args: &Test) -> Result<(), Failure> {
    let options = Options { updates_references: args.update, ..args.overrides.options() };
    let mut tally = Tally::default();
    for path in paths::scripts(&args.paths)? {
        test_script(&path, &options, &mut tally)?;
    }
    let Tally { passed, failed } = tally;
    let color = if failed == 0 && passed > 0 { "1;32" } else { "1;31" };
    print(&terminal::result_style().paint(color, &format!("{passed} passed, {failed} failed")))?;
    match tally {
        Tally { passed: 0, failed: 0 } => {
            let hint = "write one in the script: `test \"starts at rest\" { expect height == 0 }`";
            Err(Failure::fault("there is no test to run", hint))
        }
        Tally { failed: 0, .. } => Ok(()),
        _ => Err(Failure::Reported),
    }
}

/// A run that a closed pipe cuts short has not passed.
fn print(line: &str) -> Result<(), Failure> {
    terminal::print_prose(&format!("{line}\n")).map_err(|failure| match failure {
        Failure::PipeClosed => Failure::Reported,
        other => other,
    })
}

fn test_script(path: &Path, options: &Options, tally: &mut Tally) -> Result<(), Failure> {
    let (style, name) = (terminal::result_style(), path.display());
    let mut fail = |what: &str, failure: Failure, count: u64| {
        print(&format!("{} {name}: {what}", style.paint("1;31", "FAIL")))?;
        failure.report();
        tally.failed += count;
        Ok(())
    };
    let mut script = match Opened::with_options(path, options, &[]) {
        Ok(script) => script,
        Err(failure) => return fail("does not compile", failure, tests_written_in(path).max(1)),
    };
    let tests = script.script().parts().tests.clone();
    let mut passed = 0;
    for test in &tests {
        match script.ask(|world| world.run_test(test)) {
            Ok(()) => passed += 1,
            Err(failure) => fail(&test.title, failure, 1)?,
        }
    }
    tally.passed += passed;
    if passed > 0 && passed == tests.len() as u64 {
        print(&format!("{}   {name}: {}", style.paint("32", "ok"), counted(passed, "test")))?;
    }
    Ok(())
}

fn tests_written_in(path: &Path) -> u64 {
    let Ok(file) = text_file::read(&Disk, path) else { return 0 };
    let (script, _) = crate::compiler::syntax::parse(FileId::default(), &file.text);
    let is_test = |kind: &StmtKind| matches!(kind, StmtKind::Declare(declare) if declare.kind.text == "test");
    script.statements.iter().filter(|statement| is_test(&statement.kind)).count() as u64
}

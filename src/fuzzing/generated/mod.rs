//! Writes well-typed scripts from a seed, and checks that what passes the checker never panics, and gives the same
//! as machine code.
//!
//! Each script is about one entry of the table of built-ins, in turn, so an entry is covered as soon as it is added.

mod catalogue;
mod forms;
mod writer;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use writer::ScriptWriter;

use super::trial;
use crate::base::{Disk, random};
use crate::compiler::check::Checked;
use crate::exec::Compiling;
use crate::library::LANGUAGE;
use crate::runtime::script::Error;

/// How many scripts about each built-in an ordinary run tries.
const ROUNDS: u64 = 3;
/// A script that takes this long is taken to hang.
const PATIENCE: Duration = Duration::from_secs(60);

struct Generated {
    text: String,
    /// The names of its top-level values.
    queries: Vec<String>,
}

impl Generated {
    fn check(&self) -> Result<Checked, Error> {
        let report = trial::check(self.text.clone(), &self.queries);
        report.checked.ok_or_else(|| Error::new(report.diagnostics, report.sources.into(), Vec::new()))
    }
}

enum Verdict {
    Ran,
    /// It passed the checker, and then got an error.
    Stopped(Error),
    Refused(Error),
    Panicked,
}

fn judge(script: &Generated) -> Verdict {
    let run = |compiling| {
        let (file, mut seen) = (trial::among_samples(script.text.clone()), Vec::new());
        let outcome = trial::watch(Arc::new(Disk), file, &script.queries, compiling, &mut seen);
        // Laying the message out may panic too.
        seen.extend(outcome.as_ref().err().map(Error::to_string));
        (outcome, seen)
    };
    let attempt = || {
        let (outcome, seen) = run(Compiling::Never);
        assert_eq!(run(Compiling::Every(0)).1, seen, "machine code differs");
        match outcome {
            Ok(()) => Verdict::Ran,
            Err(error) => script.check().map_or_else(Verdict::Refused, |_| Verdict::Stopped(error)),
        }
    };
    catch_unwind(AssertUnwindSafe(attempt)).unwrap_or(Verdict::Panicked)
}

/// A hang would say nothing of its cause, so it ends the process with the script shown.
fn judge_with_care(script: &Generated, seed: u64) -> Verdict {
    let ((running, ended), text) = (channel::<()>(), script.text.clone());
    std::thread::spawn(move || {
        if ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            eprintln!("seed {seed} does not finish\n{text}");
            std::process::exit(1);
        }
    });
    let verdict = judge(script);
    drop(running);
    verdict
}

/// Tries the seeds of `ANIM_SEEDS=first..end`; `ANIM_SHOW=1` shows each script. Without that it tries the first few in
/// a process of its own, since it lowers the limits.
#[test]
fn what_passes_the_checker_never_panics() {
    if let Some(seeds) = random::asked_seeds() {
        return try_seeds(seeds);
    }
    let mut alone = Command::new(std::env::current_exe().unwrap());
    alone.args(["what_passes_the_checker_never_panics", "--nocapture"]);
    let seeds = format!("0..{}", ROUNDS * LANGUAGE.table.all().len() as u64);
    let output = alone.env("ANIM_SEEDS", seeds).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && said.contains("scripts ran"), "{said}");
}

fn try_seeds(seeds: Range<u64>) {
    trial::lower_limits();
    let builtins = LANGUAGE.table.all();
    let is_verbose = std::env::var_os("ANIM_SHOW").is_some();
    let (mut ran, mut stopped, mut refused, mut panicked) = (0, 0, 0, Vec::new());
    let mut is_covered = vec![false; builtins.len()];
    for seed in seeds.clone() {
        let (round, subject) = (seed / builtins.len() as u64, seed as usize % builtins.len());
        let script = ScriptWriter::about(&builtins[subject], round);
        if is_verbose {
            eprintln!("seed {seed}\n{}", script.text);
        }
        let verdict = judge_with_care(&script, seed);
        let (count, words) = match &verdict {
            Verdict::Ran => (&mut ran, "ran".into()),
            Verdict::Stopped(error) => (&mut stopped, format!("stopped\n{error}")),
            Verdict::Refused(error) => (&mut refused, format!("was refused\n{error}")),
            Verdict::Panicked => {
                eprintln!("seed {seed} panicked\n{}\n", script.text);
                panicked.push(seed);
                continue;
            }
        };
        *count += 1;
        is_covered[subject] |= !matches!(verdict, Verdict::Refused(_));
        if is_verbose {
            eprintln!("seed {seed} {words}\n");
        }
    }
    let tally = format!("{ran} scripts ran, {stopped} stopped with an error and {refused} were refused");
    eprintln!("{tally}");
    assert!(panicked.is_empty(), "these seeds panicked: {panicked:?}");
    // Without the first round, which is shallow, about half stop.
    if seeds == (0..ROUNDS * builtins.len() as u64) {
        assert!(ran + stopped > 9 * refused && ran > stopped + refused, "{tally}");
        let missed = builtins.iter().zip(is_covered).filter(|(_, is_covered)| !is_covered);
        let missed: Vec<&str> = missed.map(|(builtin, _)| builtin.signature).collect();
        assert!(missed.is_empty(), "no script about these passed the checker: {missed:?}");
    }
}

//! Runs the example of every built-in.

use super::World;
use crate::base::source::FileId;
use crate::compiler::syntax::ast::{BinaryOp, ExprKind, StmtKind};
use crate::library::TABLE;
use crate::runtime::script::Script;

/// The example as a script, with a last line that is a comparison made into a test.
fn as_script(example: &str) -> String {
    let (block, _) = crate::compiler::syntax::parse(FileId(0), example);
    let claim = block.statements.last().filter(|last| match &last.kind {
        StmtKind::Expr(expr) => match &expr.kind {
            ExprKind::Binary(op, ..) => {
                ["==", "!=", "<", "<=", ">", ">="].contains(&op.symbol()) || *op == BinaryOp::And
            }
            kind => matches!(kind, ExprKind::Near { .. }),
        },
        _ => false,
    });
    match claim.map(|claim| example.split_at(claim.span.start as usize)) {
        Some((setup, claim)) => format!("{setup}test \"the example\" {{ expect {claim} }}"),
        None => example.into(),
    }
}

fn run(example: &str) -> Result<(), String> {
    let script = Script::from_source(&as_script(example)).map_err(|error| error.to_string())?;
    if let Some(warning) = script.parts().warnings.first() {
        return Err(warning.message.clone());
    }
    let mut world = World::new(&script);
    let drawn = [0.0, 10.0].into_iter().try_for_each(|frame| world.with_frame(frame, 1.0, |_, _| ()));
    let tested = drawn.and_then(|()| script.parts().tests.iter().try_for_each(|test| world.run_test(test)));
    tested.map_err(|fault| script.error(fault).to_string())
}

#[test]
fn every_example_runs_and_holds() {
    // Those that read a file are run from the reference page, by the tests of the manual.
    let examples = TABLE.all().iter().filter(|builtin| {
        !["load(", "looks_like(", "use \""].iter().any(|call| builtin.example.contains(call))
    });
    let failed =
        examples.filter_map(|it| run(it.example).err().map(|error| format!("{}\n{error}", it.signature)));
    let failed: Vec<String> = failed.collect();
    assert!(failed.is_empty(), "{}", failed.join("\n\n"));
}

#[test]
fn a_false_example_fails() {
    assert!(run("x = 2\nx == 3").is_err());
}

//! Help with the entry that is being typed: completions, and the signature of the open call.

use crate::base::{SourceFile, Style};
use crate::ide;
use crate::ide::{Document, OpenCall, Overload};
use crate::runtime::script::Script;

const MOST_SIGNATURES: usize = 3;

pub(super) fn parameter(name: &str, default: Option<&str>) -> String {
    default.map_or(name.to_owned(), |default| format!("{name} = {default}"))
}

/// On one line. If it is too long, the parameters around the current one are kept.
fn shown(overload: &Overload, call: &OpenCall, style: Style) -> String {
    let params: Vec<String> =
        overload.params.iter().map(|(name, default, _)| parameter(name, default.as_deref())).collect();
    let current = overload.current(call);
    let (mut first, mut end) = (0, params.len());
    let room = style.width.saturating_sub(call.name.len() + 12);
    while end - first > 1 && params[first..end].iter().map(|param| param.len() + 2).sum::<usize>() > room {
        if end - 1 > current.unwrap_or(call.position) + 1 { end -= 1 } else { first += 1 }
    }
    let dim = |text: &str| style.paint("2", text);
    let param = |index| style.paint(if current == Some(index) { "1" } else { "2" }, &params[index]);
    let mut parts = Vec::from_iter((first > 0).then(|| dim("…")));
    parts.extend((first..end).map(param).chain((end < params.len()).then(|| dim("…"))));
    dim(&format!("{}(", call.name)) + &parts.join(&dim(", ")) + &dim(")")
}

/// A line for each way to make the call that is open at the end of `code`.
pub(super) fn signature_lines(code: &str, script: &Script, style: Style) -> Vec<String> {
    let parts = script.parts();
    let found = ide::call_at_end(code, &parts.options.language.table, &parts.definitions);
    let Some((call, overloads)) = found else { return Vec::new() };
    let mut lines: Vec<String> = overloads.iter().map(|overload| shown(overload, &call, style)).collect();
    lines.dedup();
    lines.truncate(MOST_SIGNATURES);
    lines
}

/// Where the last word of `code` starts, and what could stand in its place, in order.
pub(super) fn completions(code: &str, script: &Script) -> (usize, Vec<String>) {
    let (options, before) = (&script.parts().options, format!("{}\n", script.source().text));
    let source = SourceFile { text: before.clone() + code, ..script.source().clone() };
    let document = Document { table: &options.language.table, assets: options.assets.clone(), source };
    let (start, found) = ide::completions(&document, before.len() + code.len());
    (start - before.len(), found)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn script() -> Script {
        let text = "rotAngle = 1\npose = (lean: 1, lift: (0, 1, 0))\ndefine bob(height, period = 40) = 1";
        Script::from_source(text).unwrap()
    }

    #[test]
    fn completes_names_fields_arguments_and_words() {
        for (code, expected) in [
            ("2 * rotA", &["rotAngle"][..]),
            ("smooths", &["smoothstep("]),
            ("define f(reach_x) = reach_", &["reach_x"]),
            ("1 + pose.l", &["lean", "lift"]),
            ("f([pose][0].lift.", &["x", "y", "z"]),
            ("actor b {\n  state mood = 1\n  rules { self.mo", &["mood"]),
            ("bob(", &["height: ", "period: "]),
            ("bob(1, ", &["period: "]),
            ("bob(period: bob(1, 2),\n", &["height: "]),
            ("node car(pi", &["pivot: "]),
            ("euler(1, order: xyz, intr", &["intrinsic: "]),
            ("to_euler(r, order: zy", &["zyx", "zyz"]),
            ("// rotA", &[]),
            ("define f() { v = (1, 2); line(v.", &["x", "y", "z"]),
            ("if pose.le", &["lean"]),
        ] {
            assert_eq!(completions(code, &script()).1, expected, "{code}");
        }
    }

    #[test]
    fn hints_at_the_innermost_open_call() {
        let hint = |code| signature_lines(code, &script(), Style::PLAIN);
        assert_eq!(hint("sin(bob((1, 2"), ["bob(height, period = 40)"]);
        assert_eq!(hint("bob(1)"), [""; 0]);
        assert_eq!(hint("bob(if a { b"), [""; 0]);
        let narrow = signature_lines("scene(seed: ", &script(), Style { color: false, width: 50 });
        assert!(narrow[0].contains("seed = 0") && narrow[0].chars().count() < 50, "{narrow:?}");
    }
}

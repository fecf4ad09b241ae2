//! Where one entry ends. Typed and piped lines go by the same rule.

use crate::compiler::syntax::token::{Kind, Token};
use crate::compiler::syntax::tokens;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Readiness {
    Finished,
    /// It ends with an `if` that is whole, but the next line may start with `else`.
    AwaitsElse,
    /// A bracket, a comment, a `push` or an operator is open. The next line is indented this many steps.
    Open(usize),
    /// A string between backticks is open, and takes the next line as it is typed.
    InString,
}

pub(super) fn is_command(line: &str) -> bool {
    line.trim_start().starts_with(':')
}

fn is_open_raw_string(token: Token, text: &str) -> bool {
    let rest = &text[token.start as usize..];
    let (fence, after) = rest.split_at(rest.len() - rest.trim_start_matches('`').len());
    !fence.is_empty() && !after.contains(fence)
}

pub(super) fn progress(text: &str) -> Readiness {
    // The kind of each open bracket, and whether it is the block of an `if`.
    let mut open: Vec<(Kind, bool)> = Vec::new();
    let (mut pushes, mut last) = (0usize, Kind::LineEnd);
    let (mut in_condition, mut ends_with_if) = (false, false);
    for token in tokens(text) {
        let is_outermost = open.is_empty() && last != Kind::Dot;
        ends_with_if &= matches!(token.kind, Kind::Comment | Kind::LineEnd);
        match token.kind {
            Kind::Comment | Kind::LineEnd => continue,
            Kind::Unreadable if token.start == token.end => return Readiness::Open(open.len()),
            Kind::Unreadable if is_open_raw_string(token, text) => return Readiness::InString,
            // No later line can end a string, so the brackets around it are not worth waiting for.
            Kind::Unreadable
                if token.text(text).strip_prefix('"').is_some_and(|rest| !rest.ends_with('"')) =>
            {
                while open.pop_if(|(kind, _)| *kind != Kind::OpenCurly).is_some() {}
            }
            Kind::If if is_outermost => in_condition = true,
            Kind::Push if is_outermost => pushes += 1,
            Kind::Pop if is_outermost => pushes = pushes.saturating_sub(1),
            Kind::OpenCurly if is_outermost => open.push((token.kind, std::mem::take(&mut in_condition))),
            kind if kind.opens() => open.push((kind, false)),
            kind if kind.closes() => ends_with_if = open.pop().is_some_and(|(_, is_if)| is_if),
            _ => {}
        }
        last = if last == Kind::Dot { Kind::Name } else { token.kind };
    }
    let ends_with_blank_line = text.rsplit('\n').next().is_some_and(|line| line.trim().is_empty());
    match () {
        _ if !open.is_empty() || pushes > 0 => Readiness::Open(open.len()),
        _ if last.continues_line() && last != Kind::Colon => Readiness::Open(1),
        _ if ends_with_if && !ends_with_blank_line => Readiness::AwaitsElse,
        _ => Readiness::Finished,
    }
}

/// Gathers lines into entries. A command is an entry of its own, and ends any before it.
#[derive(Default)]
pub(super) struct Gatherer {
    pending: Option<(String, Readiness)>,
}

impl Gatherer {
    pub fn is_waiting(&self) -> bool {
        self.pending.is_some()
    }

    /// The entries that `lines` completes. Lines that came together, as in a paste, stay together.
    pub fn add(&mut self, lines: &str) -> Vec<String> {
        let mut entries = Vec::new();
        let lines: Vec<&str> = lines.split('\n').collect();
        for run in lines.chunk_by(|a, b| !is_command(a) && !is_command(b)).map(|run| run.join("\n")) {
            let starts_anew = || {
                tokens(&run).first().is_some_and(|first| !matches!(first.kind, Kind::Else | Kind::Comment))
            };
            if is_command(&run) && !matches!(self.pending, Some((_, Readiness::InString))) {
                entries.extend(self.finish().into_iter().chain([run]));
                continue;
            } else if matches!(self.pending, Some((_, Readiness::AwaitsElse))) && starts_anew() {
                entries.extend(self.finish());
            }
            let text = self.finish().map_or(run.clone(), |earlier| earlier + "\n" + &run);
            match progress(&text) {
                Readiness::Finished => entries.push(text),
                progress => self.pending = Some((text, progress)),
            }
        }
        entries
    }

    /// What is left when no more lines will come.
    pub fn finish(&mut self) -> Option<String> {
        self.pending.take().map(|(text, _)| text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_waits_only_for_what_can_still_come() {
        for (text, expected) in [
            ("cube()", Readiness::Finished),
            ("node a { f(1,", Readiness::Open(2)),
            ("a = 1 + // more", Readiness::Open(1)),
            ("/* a", Readiness::Open(0)),
            ("push; cube()", Readiness::Open(0)),
            ("push\ncube()\npop", Readiness::Finished),
            ("a.push + a.in", Readiness::Finished),
            ("print(\"{(\")", Readiness::Finished),
            ("print(\"open", Readiness::Finished),
            ("print(`open {", Readiness::InString),
            ("print(```a `\n", Readiness::InString),
            ("print(`a {\n\nb`)", Readiness::Finished),
            ("a = if b { 1 }", Readiness::AwaitsElse),
            ("if a { } else if b { }", Readiness::AwaitsElse),
            ("if a { } else { }", Readiness::Finished),
            ("if a { }\n  ", Readiness::Finished),
            ("define f() { if a { } }", Readiness::Finished),
        ] {
            assert_eq!(progress(text), expected, "{text}");
        }
    }

    #[test]
    fn lines_are_gathered_into_entries() {
        let mut gatherer = Gatherer::default();
        let lines = ["if a { }", "else if b { }", "c", "f(", ":list", "d\ne\n:undo"];
        let entries: Vec<String> = lines.into_iter().flat_map(|line| gatherer.add(line)).collect();
        assert_eq!(entries, ["if a { }\nelse if b { }", "c", "f(", ":list", "d\ne", ":undo"]);
    }
}

//! Mistakes in how blocks and keys are laid out.

use super::{Finding, Rule, Stuck};
use crate::base::nearest;
use crate::compiler::syntax::brackets::partner;
use crate::compiler::syntax::token::{Kind, Token};

pub(super) const RULES: &[Rule] =
    &[brace_on_its_own_line, block_in_shape, block_without_braces, stray_else, keyframes_head, key];

fn block_opener(stuck: &Stuck) -> Kind {
    if stuck.expects("{ of keys") { Kind::OpenKeys } else { Kind::OpenCurly }
}

fn brace_on_its_own_line(stuck: &Stuck) -> Option<Finding> {
    let brace = match [stuck.kind(-2), stuck.kind(-1), stuck.kind(0), stuck.kind(1)] {
        [_, _, Kind::LineEnd, Kind::OpenCurly] if stuck.expects("{") || stuck.expects("{ of keys") => 1,
        [Kind::Name | Kind::CloseRound | Kind::CloseQuote, Kind::LineEnd, Kind::OpenCurly, _] => 0,
        _ => return None,
    };
    let index = stuck.at + brace as usize;
    let finding = stuck.error_at(brace, "a block's `{` cannot start a line of its own");
    let opener = Token { kind: block_opener(stuck), ..stuck.token(brace) };
    Some(finding.hint("move it up to the end of the line above").mend(index - 1..index + 1, [opener]))
}

/// As in `shape(graph(x: 0..9) { ... })`.
fn block_in_shape(stuck: &Stuck) -> Option<Finding> {
    let bracket = stuck.open_bracket().filter(|_| stuck.kind(0) == Kind::OpenCurly && stuck.expects(")"))?;
    let offset = bracket as isize - stuck.at as isize;
    if stuck.text(offset - 1) != "shape" || stuck.kind(offset + 1) != Kind::Name {
        return None;
    }
    let head = stuck.quote(bracket + 1..stuck.at, stuck.text(offset + 1));
    let hint = format!(
        "put it in a function, `define drawing() {{ {head} {{ … }} }}`, and write `shape(drawing())`"
    );
    Some(stuck.error("`shape` takes a call, and not a statement with a block").hint(hint))
}

/// Python's colon, Lua's `then` and `do`, and C's lone statement.
fn block_without_braces(stuck: &Stuck) -> Option<Finding> {
    if !stuck.expects("{") && !stuck.expects("{ of keys") {
        return None;
    }
    let has_marker = stuck.kind(0) == Kind::Colon || matches!(stuck.text(0), "then" | "do");
    let start = stuck.at + usize::from(has_marker);
    let is_on_next_line =
        stuck.tokens[start].kind == Kind::LineEnd || stuck.report.starts_line(stuck.tokens[start]);
    // A declaration is whole without its block, so only a marker at the end of the line asks for one.
    if stuck.expects("line end") && !(has_marker && is_on_next_line) {
        return None;
    }
    let message = match has_marker {
        true => format!("a block goes in `{{ }}`, with no `{}`", stuck.text(0)),
        false => "a block in `{ }` must follow".to_owned(),
    };
    let starts_line = |&index: &usize| {
        let token = stuck.tokens[index];
        stuck.report.starts_line(token) && (token.kind != Kind::If || stuck.report.spelling(token) == "if")
    };
    let line = (stuck.statement.start..stuck.at).rfind(starts_line);
    let line = line.unwrap_or(0).max(stuck.statement.start);
    // The head may start with `def` or `elif`, which have been reported.
    let head = match [stuck.tokens[line].kind, stuck.tokens[line + 1].kind] {
        [Kind::Define, _] => format!("define {}", stuck.quote(line + 1..stuck.at, "…")),
        [Kind::Else, Kind::If] => format!("else if {}", stuck.quote(line + 2..stuck.at, "…")),
        _ => stuck.quote(line..stuck.at, "…").to_owned(),
    };
    let finding = stuck.error(message).hint(format!("write `{head} {{ … }}`"));
    if stuck.tokens[start].kind == Kind::OpenCurly {
        let opener = Token { kind: block_opener(stuck), ..stuck.tokens[start] };
        return Some(finding.mend(stuck.at..start + 1, [opener]));
    }
    let has_brace = || stuck.brace_in(start..stuck.statement.end).is_some();
    let is_statement =
        stuck.kind(0) == Kind::Name || stuck.kind(0).is_reserved() || stuck.kind(0) == Kind::LineEnd;
    if !has_marker && (!is_statement || has_brace() || stuck.expects("{ of keys")) {
        return None;
    }

    let indent = stuck.report.indent(stuck.tokens[line]);
    let is_in_block = |index: &usize| match stuck.tokens[*index] {
        Token { kind: Kind::LineEnd, .. } => is_on_next_line,
        Token { kind: Kind::Else | Kind::Comma, .. } if !is_on_next_line => false,
        token => !stuck.report.starts_line(token) || stuck.report.indent(token) > indent,
    };
    let inside = stuck.outermost(start..stuck.tokens.len()).take_while(is_in_block);
    let last = inside.filter(|index| stuck.tokens[*index].kind != Kind::LineEnd).last();
    let end = last.map_or(start, |last| stuck.past(last));
    let mut block = vec![Token::missing(block_opener(stuck), stuck.token(0).start)];
    block.extend(&stuck.tokens[start..end]);
    block.push(Token::missing(Kind::CloseCurly, stuck.tokens[end - 1].end.max(stuck.token(0).start)));
    let has_end_word = stuck.tokens.get(end + 1).is_some_and(|token| stuck.report.spelling(*token) == "end");
    Some(finding.mend(stuck.at..end + if has_end_word { 2 } else { 0 }, block))
}

fn stray_else(stuck: &Stuck) -> Option<Finding> {
    if stuck.kind(-1) == Kind::Else {
        let Some(brace) = stuck.brace_in(stuck.at..stuck.statement.end) else {
            return Some(stuck.error("a block in `{ }` must follow").hint("write `else { … }`"));
        };
        let hint = format!("write `else if {} {{ … }}`", stuck.quote(stuck.at..brace, "condition"));
        return Some(stuck.error("`else` takes no condition").hint(hint));
    }
    if stuck.kind(0) != Kind::Else {
        return None;
    }
    if stuck.kind(-1) == Kind::Semicolon && stuck.kind(-2) == Kind::CloseCurly {
        let finding = stuck.error_at(-1, "this `;` ends the `if` before its `else`");
        return Some(finding.hint("remove it").mend(stuck.at - 1..stuck.at, []));
    }
    Some(stuck.error("this `else` follows no `if`").hint("`else` comes straight after the `}` of an `if`"))
}

const KEYFRAMES_EXAMPLE: &str = "write `height = keyframes { 0: 3, 20: 0 }`";

fn keyframes_head(stuck: &Stuck) -> Option<Finding> {
    if stuck.expects("{ of keys") {
        return Some(stuck.error("`keyframes` needs its keys in `{ }`").hint(KEYFRAMES_EXAMPLE));
    }
    if stuck.kind(0) == Kind::Keyframes && stuck.first() == -1 && stuck.kind(-1) == Kind::Name {
        let finding =
            stuck.error("`=` is missing").hint(format!("write `{} = keyframes {{ … }}`", stuck.text(-1)));
        return Some(finding.mend(stuck.at..stuck.at, [Token::missing(Kind::Assign, stuck.token(0).start)]));
    }
    if stuck.kind(0) != Kind::OpenCurly {
        return None;
    }
    let head =
        if stuck.kind(-1) == Kind::CloseRound { partner(stuck.tokens, stuck.at - 1) } else { stuck.at };
    let word = stuck.report.spelling(*stuck.tokens.get(head.checked_sub(1)?)?);
    (word == "keys" || nearest(word, ["keyframes"]).is_some()).then(|| {
        stuck.error_over(head - 1..head, format!("`{word}` takes no block")).hint("did you mean `keyframes`?")
    })
}

fn key(stuck: &Stuck) -> Option<Finding> {
    if !stuck.is_key || stuck.open_bracket().is_some() {
        return None;
    }
    let has_value = stuck.expects("line end") && stuck.first() != 0;
    Some(match stuck.kind(0) {
        Kind::Semicolon => stuck.meant(Kind::Comma, "keys are split by commas or line ends").hint("write `,`"),
        Kind::Via if stuck.first() == 0 && stuck.kind(-1) != Kind::OpenKeys => stuck
            .error("`via` belongs to the key before it")
            .hint("put it straight after the value: `20: 0 via ease_in`")
            .mend(stuck.at - 1..stuck.at, []),
        Kind::Assign if stuck.expects(":") => stuck
            .meant(Kind::Colon, "a key takes `:`, not `=`")
            .hint(format!("write `{}: …`", stuck.quote(stuck.statement.start..stuck.at, "10"))),
        Kind::Name if has_value && stuck.expects("via") && !matches!(stuck.text(0), "s" | "ms" | "deg") => {
            stuck.error(format!("`{}` stands loose after the key's value", stuck.text(0))).hint(format!("to ease into this key, write `via {}`", stuck.text(0)))
        }
        Kind::Number if has_value && stuck.kind(1) == Kind::Colon => {
            stuck.error("two keys on one line need a comma between them").hint("write `0: 1, 10: 2`")
        }
        Kind::Name if matches!(stuck.text(0), "s" | "ms" | "deg") => return None,
        _ if stuck.expects(":") && !has_value => stuck
            .error_over(stuck.statement.clone(), "a key is a time, a colon and a value")
            .hint("write `10: value` for frame 10 or `2s: value` for two seconds; a vector goes in brackets: `10: (1, 2, 3)`"),
        _ => return None,
    })
}

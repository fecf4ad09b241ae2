//! Mistakes inside expressions.

use super::{Finding, Rule, Stuck};
use crate::compiler::syntax::token::{Kind, Token};

pub(super) const RULES: &[Rule] =
    &[chained_comparison, missing_value, misplaced_sign, misplaced_word, two_values];

fn chained_comparison(stuck: &Stuck) -> Option<Finding> {
    if !stuck.kind(0).is_comparison() || !stuck.expects("and") || stuck.expects("==") {
        return None;
    }
    let start = stuck.open_bracket().map_or(stuck.statement.start, |bracket| bracket + 1);
    let is_looser = |index: &usize| {
        let kind = stuck.tokens[*index].kind;
        kind.is_comparison()
            || kind.is_assignment()
            || kind.is_reserved() && !kind.ends_value()
            || matches!(kind, Kind::Comma | Kind::Colon | Kind::OpenCurly)
    };
    let earlier: Vec<usize> = stuck.outermost(start..stuck.at).filter(is_looser).collect();
    let (&operator, earlier) = earlier.split_last()?;
    let left = earlier.last().map_or(start, |index| index + 1);
    let mut end = stuck.at + 1;
    while end < stuck.statement.end && !is_looser(&end) && !stuck.tokens[end].kind.closes() {
        end = stuck.past(end);
    }
    let (first, second) = (stuck.quote(left..stuck.at, "a < b"), stuck.quote(operator + 1..end, "b < c"));
    Some(stuck.error("comparisons do not chain").hint(format!("write `{first} and {second}`")))
}

fn missing_value(stuck: &Stuck) -> Option<Finding> {
    if !stuck.expects("number") {
        return None;
    }
    let last = stuck.text(-1);
    Some(match (stuck.kind(-1), stuck.kind(0)) {
        (Kind::If | Kind::While, Kind::OpenCurly) => {
            stuck.error(format!("`{last}` needs a condition before its block"))
        }
        (_, Kind::OpenCurly) if stuck.first() == 0 => stuck
            .error("a block cannot stand alone")
            .hint("to group drawing, write `node name { … }`, or put it between `push` and `pop`"),
        (_, Kind::OpenCurly) if stuck.kind(2) == Kind::Colon || stuck.kind(3) == Kind::Colon => stuck
            .error("`{ }` is not a value")
            .hint("a record is `(lean: 1, lift: 2)`, and keys are `keyframes { 0: 1, 10: 2 }`"),
        (_, Kind::OpenCurly) if matches!(stuck.kind(1), Kind::OpenQuote | Kind::CloseCurly) => stuck
            .error("`{ }` is not a value")
            .hint("a list is `[1, 2]`, and a map `map()` or `map([\"a\", \"b\"], [1, 2])`"),
        (_, Kind::OpenCurly) => {
            stuck.error("`{ }` is not a value").hint("a list is `[1, 2, 3]`, and a vector `(1, 2, 3)`")
        }
        (Kind::OpenHole, Kind::CloseHole) => stuck
            .error_over(stuck.last_two(), "`{}` in a string needs a value inside")
            .hint("write `\"lap {n}\"`, or `\\{}` for the brackets themselves"),
        (Kind::Assign, Kind::Plus) if stuck.touches_next(-1) => stuck
            .error_over(stuck.last_two(), "`=+` is not part of Anim")
            .hint("to add to a name, write `+=`"),
        (_, Kind::Plus) if stuck.touches_next(0) => stuck
            .error("a positive value takes no sign")
            .hint("remove the `+`")
            .mend(stuck.at..stuck.at + 1, []),
        (_, Kind::Not) => stuck.error(format!("`not` needs brackets after `{last}`")).hint("write `(not x)`"),
        (Kind::Percent, _) if stuck.kind(-2) == Kind::Number => stuck
            .error_at(-1, "`%` is the remainder of a division, not per cent")
            .hint("write a half as `0.5`"),
        (Kind::Assign | Kind::Less | Kind::Greater, Kind::Assign) => stuck
            .error_over(stuck.last_two(), "an operator has no space in it")
            .hint(format!("write `{last}=`")),

        (_, Kind::Arrow) => {
            stuck.error("`=>` needs its parameters before it").hint("for a function of none, write `() => …`")
        }
        (Kind::Comma, Kind::Comma) => {
            stuck.error("there is no value between these commas").hint("remove one")
        }
        (Kind::Assign | Kind::Colon, Kind::Less) => {
            stuck.error("a vector goes in round brackets").hint("write `(1, 2, 3)`")
        }
        _ => return None,
    })
}

fn misplaced_sign(stuck: &Stuck) -> Option<Finding> {
    let bracket = stuck.open_bracket().map(|index| stuck.tokens[index].kind);
    Some(match stuck.kind(0) {
        _ if stuck.expects("number") => return None,
        Kind::Arrow => stuck
            .error("only a name, or names in brackets, can come before `=>`")
            .hint("a function is `x => 2 * x` or `(a, b) => a + b`; \"at least\" is `>=`"),
        Kind::Number if stuck.text(0).starts_with('.') && stuck.touches_next(-1) => match stuck.kind(-1) {
            Kind::Number => stuck.error_over(stuck.last_two(), "a number has only one decimal point"),
            _ => stuck
                .error("a field has a name, not a number")
                .hint("read a vector with `.x`, `.y` or `.z`, and a list with `[0]`"),
        },
        Kind::DotDot if stuck.expects("and") => stuck
            .error("a range has a start and an end, and no step")
            .hint("count in ones and scale: `for i in 0..5 { x = 2 * i }`"),
        Kind::Colon if bracket == Some(Kind::OpenSquare) => stuck
            .error("`:` does not belong in square brackets")
            .hint("for part of a list, write `slice(xs, 1, 3)`; a record is `(lean: 1, lift: 2)`"),
        Kind::Colon if bracket == Some(Kind::OpenHole) => stuck
            .error("a value in a string takes no format")
            .hint("to set the decimals, write `{fixed(x, 2)}`"),
        Kind::Colon if bracket.is_none() && !stuck.is_key && stuck.first() == -1 => match stuck.kind(-1) {
            Kind::Name if stuck.kind(2) == Kind::Assign => stuck
                .error_over(stuck.at..stuck.at + 2, "types are worked out, and never written")
                .hint(format!("write `{} = …`", stuck.text(-1)))
                .mend(stuck.at..stuck.at + 2, []),
            Kind::Name => stuck
                .meant(Kind::Assign, "`name: value` belongs inside the round brackets of a call")
                .hint(format!("to name a value, write `{} = …`", stuck.text(-1))),
            _ => stuck
                .error("this key is not in a `keyframes` block")
                .hint("write `height = keyframes { 0: 3, 20: 0 }`"),
        },
        Kind::Semicolon if bracket.is_some() => {
            stuck.error("values in brackets are split by commas").hint("write `,`")
        }
        Kind::Comma if bracket == Some(Kind::OpenSquare) && !stuck.expects("for") && !stuck.expects("if") => {
            stuck.error("an index is one value").hint("for a matrix or a list of lists, write `xs[i][j]`")
        }
        Kind::Comma if bracket.is_none() && !stuck.is_key && stuck.expects("line end") => stuck
            .error("a comma cannot stand outside brackets")
            .hint("a vector is `(1, 2, 3)`; statements are split by line ends or `;`"),
        _ => return None,
    })
}

fn misplaced_word(stuck: &Stuck) -> Option<Finding> {
    let is_declaration = stuck.first() == -2 && stuck.kind(-2) == Kind::Name && stuck.kind(-1) == Kind::Name;
    Some(match (stuck.kind(0), stuck.text(0)) {
        _ if stuck.expects("number") => return None,
        (Kind::In | Kind::Number | Kind::Colon, _) if is_declaration && matches!(stuck.text(-2), "param" | "state") => {
            let (kind, name) = (stuck.text(-2), stuck.text(-1));
            let range = if stuck.kind(0) == Kind::In { " in 0..10" } else { "" };
            stuck.error(format!("`{name}` needs `=` and a value")).hint(format!("write `{kind} {name} = 1{range}`"))
        }
        (Kind::In | Kind::Not, _) if stuck.kind(0) == Kind::In || stuck.kind(1) == Kind::In => stuck
            .error("`in` belongs to `for` and to `param`")
            .hint("to test a range, write `x >= 0 and x < 10`; to search a list, `contains(xs, x)`; a map, `has(m, x)`"),
        (Kind::Name | Kind::Minus, next) if is_declaration && stuck.expects("=") => {
let (kind, name, rest) = (stuck.text(-2), stuck.text(-1), if next == "-" { stuck.text(1) } else { next });
            let hint = format!("a name is one word: write `{name}_{rest}`");
            stuck.error(format!("expected `=`, `(` or `{{` after `{kind} {name}`")).hint(hint)
        }
        (Kind::Name | Kind::Colon, _) if stuck.text(-1) == "lambda" => stuck.error_at(-1, "a function value is written with `=>`").hint("write `x => 2 * x`, or `(a, b) => a + b`"),
        (Kind::Within, _) => stuck.error("`within` belongs to `~=`").hint("write `a ~= b within 0.01`"),
        (Kind::Via, _) => stuck.error("`via` belongs after a key's value").hint("write `keyframes { 0: 3, 20: 0 via ease_in }`"),
        (Kind::If, _) if stuck.brace_in(stuck.at..stuck.statement.end).is_none() => {
            stuck.error("`if` comes before the values it chooses between").hint("write `if condition { a } else { b }`")
        }
        (Kind::Name, word @ ("mod" | "is" | "AND" | "OR" | "And" | "Or")) => {
            let (kind, ours) = match word {
                "mod" => (Kind::Percent, "%"),
                "is" => (Kind::Equal, "=="),
                "AND" | "And" => (Kind::And, "and"),
                _ => (Kind::Or, "or"),
            };
            stuck.meant(kind, format!("`{word}` is not an operator")).hint(format!("write `{ours}`"))
        }
        _ => return None,
    })
}

/// One value follows another, with nothing to join them.
fn two_values(stuck: &Stuck) -> Option<Finding> {
    use Kind::*;
    let starts_value =
        matches!(stuck.kind(0), Name | Number | Color | OpenQuote | OpenRound | SelfValue | True | False);
    let starts_statement = stuck.kind(0) == Name || stuck.kind(0).is_reserved();
    let could_go_on = stuck.expects("or") || stuck.expects(";");
    if !stuck.kind(-1).ends_value() || !starts_value && !starts_statement || !could_go_on {
        return None;
    }
    let (last, next) = (stuck.text(-1), stuck.text(0));
    if stuck.kind(-1) == Number
        && let Some(unit) = unit_meant_by(next)
    {
        let number = Token { kind: Unreadable, end: stuck.token(0).end, ..stuck.token(-1) };
        let finding = stuck.error_over(stuck.last_two(), "a unit follows its number with no space");
        return Some(finding.hint(format!("write `{last}{unit}`")).mend(stuck.last_two(), [number]));
    }
    let is_factor = matches!(stuck.kind(-1), Number | CloseRound) && stuck.touches_next(-1);
    Some(match () {
        _ if is_factor && starts_value => {
            stuck.error("an operator is missing before this").hint("to multiply, write `*`")
        }
        _ if stuck.kind(-1) == CloseQuote && stuck.touches_next(-1) => {
            let hint = match stuck.text(-1) {
                "\"" => "write `\\\"` for a quote inside a string",
                _ => "to hold backticks, start and end the string with three, or with more than it holds",
            };
            stuck.error_at(-1, "this quote ends the string").hint(hint)
        }
        _ if stuck.expects(",") && starts_value => stuck
            .error_over(stuck.last_two(), "a comma or an operator is missing between these")
            .hint(if stuck.expects(":") {
                format!("write `{last}, …`, or for a named argument, `{last}: …`")
            } else {
                "split values with commas: `(1, 2, 3)`".to_owned()
            }),
        _ if stuck.first() == -1 && stuck.kind(-1) == Name && starts_value && !stuck.is_key => {
            let arguments = stuck.quote(stuck.at..stuck.statement.end, "…");
            let mut hint = format!("to call it, write `{last}({arguments})`");
            if !arguments.contains(',') {
                hint += &format!("; to name a value, `{last} = {arguments}`");
            }
            stuck.error(format!("`( )` or `=` is missing after `{last}`")).hint(hint)
        }
        _ if starts_statement && stuck.expects(";") && matches!(stuck.kind(-1), CloseRound | CloseCurly) => {
            let hint = "add `;`, or start a new line";
            stuck.error("two statements on one line need a `;` between them").hint(hint)
        }
        _ if stuck.kind(0) == Kind::OpenQuote && stuck.expects(", of a reason") => {
            stuck.error("a comma is missing before this reason").hint("write `expect condition, \"reason\"`")
        }
        _ if starts_value && stuck.expects("or") => stuck
            .error("an operator is missing before this")
            .hint("to multiply, write `*`; to start a new statement, `;`"),
        _ => return None,
    })
}

fn unit_meant_by(word: &str) -> Option<&'static str> {
    match word {
        "deg" | "degrees" => Some("deg"),
        "s" | "sec" | "seconds" => Some("s"),
        "ms" => Some("ms"),
        _ => None,
    }
}

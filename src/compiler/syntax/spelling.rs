//! Messages for signs and literals that are spelt as in some other language, or as in print.

use super::literal;
use super::token::Kind;
use crate::base::{Diagnostic, Span};

/// Their spelling, ours, and our token.
const RESPELLINGS: &[(&[&str], &str, Kind)] = &[
    (&["&&", "&", "∧"], "and", Kind::And),
    (&["||", "∨"], "or", Kind::Or),
    (&["!", "¬"], "not", Kind::Not),
    (&["**"], "^", Kind::Caret),
    (&["==="], "==", Kind::Equal),
    (&["!==", "<>", "≠"], "!=", Kind::NotEqual),
    (&["=<", "≤"], "<=", Kind::LessEqual),
    (&["≥"], ">=", Kind::GreaterEqual),
    (&["≈"], "~=", Kind::Near),
    (&[":=", "←", "＝"], "=", Kind::Assign),
    (&["−", "–", "—", "‐", "‑"], "-", Kind::Minus),
    (&["×", "·", "⋅", "∗", "•"], "*", Kind::Star),
    (&["÷", "∕", "⁄"], "/", Kind::Slash),
    (&["⇒", "↦"], "=>", Kind::Arrow),
    (&["…"], "..", Kind::DotDot),
    (&["（"], "(", Kind::OpenRound),
    (&["）"], ")", Kind::CloseRound),
    (&["，"], ",", Kind::Comma),
    (&["："], ":", Kind::Colon),
    (&["；", "\u{37e}"], ";", Kind::Semicolon),
];

/// The error for a sign that is not ours, and the token to read in its place.
pub(super) fn foreign(sign: &str, span: Span) -> (Option<Kind>, Diagnostic) {
    let error = Diagnostic::error(format!("`{sign}` is not part of Anim"));
    if let Some((_, ours, kind)) = RESPELLINGS.iter().find(|(theirs, ..)| theirs.contains(&sign)) {
        let error = match sign.chars().next().filter(|first| !first.is_ascii()) {
            Some(first) => error.label(span, format!("this is U+{:04X}, not `{ours}`", first as u32)),
            None => error.at(span),
        };
        return (Some(*kind), error.hint(format!("write `{ours}`")));
    }
    let hint = match sign {
        "++" => "count up with `n += 1`; `+` joins lists",
        "--" => "count down with `n -= 1`",
        "%=" => "write it out: `x = x % y`",
        "^=" => "write it out: `x = x ^ y`",
        "..." | "..=" => "a range is `0..5`, and leaves out its end; write `0..0.5` for a half",
        "->" => "a function is `x => 2 * x`, and a key `10: value`",
        "?" => "choose between values with `if condition { a } else { b }`",
        "|" => "write `a or b` for either, and `abs(x)` or `length(v)` for a size",
        "²" => "write `^2`",
        "³" => "write `^3`",
        "√" => "write `sqrt(x)`",
        "°" => "write `90deg`, or `angle * 1deg`",
        "~" => "\"about equal\" is `~=`, and the opposite of a bool is `not`",
        "$" => "names need no `$`; put a value in a string as `\"lap {n}\"`",
        "\\" => "a line goes on by itself after an operator, and inside `( )` or `[ ]`",
        "'" | "‘" | "’" | "“" | "”" | "„" => "strings take straight double quotes: `\"text\"`",
        _ if sign.chars().all(|sign| sign.escape_debug().len() > 1) => {
            let code = sign.chars().next().map_or(0, u32::from);
            let error = Diagnostic::error(format!("there is an invisible character here, U+{code:04X}"));
            return (None, error.at(span).hint("delete it, or type the line again"));
        }
        _ => "outside strings and comments, use letters, digits, `_` and the operators",
    };
    let kind = match sign {
        "%=" | "^=" => Kind::StarAssign,
        "..." | "..=" => Kind::DotDot,
        _ => Kind::Unreadable,
    };
    (Some(kind), error.at(span).hint(hint))
}

/// What could end a string that was opened with `opener` by mistake.
pub(super) fn closing_quotes(opener: char) -> &'static [char] {
    match opener {
        '\'' | '‘' | '’' => &['\'', '’'],
        '“' | '”' | '„' => &['”', '“', '"'],
        '«' => &['»'],
        _ => &[],
    }
}

pub(super) fn wrong_quotes(opener: char, content: &str, span: Span) -> Diagnostic {
    let message = match opener {
        '\'' => "strings take double quotes",
        _ => "strings take straight quotes, and these are curly",
    };
    let content = if content.len() > 60 || content.contains('"') { "text" } else { content };
    Diagnostic::error(message).at(span).hint(format!("write `\"{content}\"`"))
}

pub(super) fn hash_comment(span: Span) -> Diagnostic {
    Diagnostic::error("`#` starts a colour, not a comment").at(span).hint("start a comment with `//`")
}

pub(super) fn bad_color(text: &str, span: Span) -> Diagnostic {
    let digits = &text[1..];
    let error = Diagnostic::error(format!("`{text}` is not a colour"));
    let error = match digits.chars().find(|digit| !digit.is_ascii_hexdigit()) {
        Some(letter) => error.label(span, format!("`{letter}` is not a hexadecimal digit")),
        None => error.label(span, format!("it needs 3, 4, 6 or 8 digits, and has {}", digits.len())),
    };
    error.hint("write a colour as `#f80` or `#ff8800`, or by its name with no `#`: `tomato`")
}

pub(super) fn bad_escape(character: char, span: Span) -> Diagnostic {
    Diagnostic::error(format!("`\\{}` means nothing in a string", character.escape_debug())).at(span).hint(
        "the escapes are `\\n`, `\\\"`, `\\\\`, `\\{` and `\\u{e9}`; in a path, write `/` between folders",
    )
}

/// The error for a string in quotes whose backslashes start LaTeX's commands, not escapes or the folders of a path.
pub(super) fn wants_backticks(contents: &str, span: Span) -> Option<Diagnostic> {
    let ending = contents.rsplit_once('.').map_or("", |(_, ending)| ending);
    let names_file = (2..=5).contains(&ending.len()) && ending.chars().all(char::is_alphanumeric);
    if contents.get(1..3) == Some(":\\") || names_file && ending.contains(char::is_alphabetic) {
        return None;
    }
    let mut characters = contents.char_indices();
    let (at, first) = loop {
        let (at, _) = characters.find(|(_, character)| *character == '\\')?;
        let (_, next) = characters.next()?;
        if literal::escape(next).is_none() && literal::code_point(&contents[at + 1..]).is_none() {
            break (at, next);
        }
    };
    let letters = contents[at + 1..].bytes().take_while(u8::is_ascii_alphabetic).count();
    let command = &contents[at..=at + letters.max(first.len_utf8())];
    let start = span.start as usize + at;
    let error = Diagnostic::error(format!("`{command}` means nothing between double quotes"));
    let shown = if contents.len() > 60 || contents.contains('`') { command } else { contents };
    Some(error.at(Span::new(span.file, start, start + command.len())).hint(format!(
        "write LaTeX between backticks, which keep every character: `{shown}`\n\
         between quotes, the escapes are `\\n`, `\\\"`, `\\\\` and `\\{{`"
    )))
}

pub(super) fn endless_raw_string(fence: usize, span: Span) -> Diagnostic {
    Diagnostic::error("this string never ends").label(span, "it starts here").hint(match fence {
        1 => "end it with a backtick; to hold a backtick, start and end it with three".to_owned(),
        _ => format!("end it with {fence} backticks, as it starts"),
    })
}

pub(super) fn bare_point(digits: &str, span: Span) -> Diagnostic {
    Diagnostic::error("a digit must follow the decimal point")
        .at(span)
        .hint(format!("write `{digits}` or `{digits}.0`"))
}

pub(super) fn bad_number(text: &str, span: Span) -> Diagnostic {
    let (digits, unit) = literal::split_unit(text);
    if literal::number(digits).is_none() {
        return Diagnostic::error("this number is too large").at(span).hint("the largest is about `1.8e308`");
    }
    let hint = match unit.to_lowercase().as_str() {
        "°" | "º" | "d" | "deg" | "degs" | "degree" | "degrees" => format!("write `{digits}deg`"),
        "s" | "sec" | "secs" | "second" | "seconds" => format!("write `{digits}s`"),
        "ms" | "msec" | "millis" | "milliseconds" => format!("write `{digits}ms`"),
        "min" | "mins" | "minutes" => format!("write `{digits} * 60s`"),
        "rad" | "rads" | "radians" => format!("angles are in radians already: write `{digits}`"),
        "f" | "frames" | "fps" | "px" | "m" | "cm" | "mm" | "kg" | "hz" => {
            format!("write plain `{digits}`; the only units are `deg`, `s` and `ms`")
        }
        hex if digits == "0" && hex.starts_with('x') => {
            let error = Diagnostic::error("numbers are written in decimal").at(span);
            return error.hint(format!("if this is a colour, write `#{}`", &hex[1..]));
        }
        _ => format!("to multiply, write `{digits} * {unit}`; the units are `deg`, `s` and `ms`"),
    };
    Diagnostic::error(format!("`{unit}` is not a unit")).at(span).hint(hint)
}

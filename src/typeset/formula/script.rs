//! The tokens that RaTeX's parser is given.
//!
//! It keeps a place only for symbols. So each command is given a *flag*: a symbol of its own in front, which shows in the
//! tree where the command was written, and which `tree` takes out again.

use std::collections::HashMap;
use std::ops::Range;

use ratex_lexer::token::SourceLocation;
use ratex_parser::Parser;
use ratex_parser::environments::ENVIRONMENTS;

use super::mistakes;
use super::tokens::{
    Argument, Awaited, Token, arguments, end_of_item, has_bare_dollar, tokens, unwrapped, word,
};
use crate::base::Flaw;

pub(super) const FLAG: &str = "\u{f8ff}";
/// Ends a line of prose, as RaTeX has no `\\` in text.
pub(super) const LINE_END: &str = "\u{f8fe}";
/// A token's place is this and its index. RaTeX's own macros give smaller ones, which mean nothing.
const FIRST_PLACE: usize = 1 << 24;

/// Commands that must come straight after what they follow, or first in their row.
#[rustfmt::skip]
const UNFLAGGED: &[&str] = &[
    r"\\", r"\cr", r"\end", r"\right", r"\limits", r"\nolimits", r"\hline", r"\hdashline", r"\nonumber", r"\notag", r"\endgroup",
    r"\egroup", r"\bgroup", r"\relax", r"\global", r"\expandafter", r"\noexpand", r"\)", r"\]", "^", "_", "'", "&",
];

pub(super) struct Entry<'a> {
    pub token: Token<'a>,
    /// It is part of a macro's definition, so what it draws belongs to the place where the macro is used.
    pub is_defining: bool,
}

pub(super) struct Script<'a> {
    pub source: &'a str,
    pub entries: Vec<Entry<'a>>,
    pub is_prose: bool,
}

/// What `#1` and the rest stand for.
#[derive(Clone, Copy)]
pub(super) enum Values<'a> {
    Given(&'a [String]),
    /// The script is only being checked.
    Unknown,
}

struct Group {
    opener: usize,
    closer: &'static str,
    awaited: Awaited,
    is_setting: bool,
}

struct Writer<'a> {
    script: Script<'a>,
    open: Vec<Group>,
    awaited: Awaited,
    /// The source's own macros: how many arguments each takes, and whether it may have a flag.
    macros: HashMap<&'a str, (usize, bool)>,
    parser: Parser<'static>,
    /// Outside all groups and environments.
    has_columns: bool,
    has_rows: bool,
    environments: usize,
}

impl<'a> Script<'a> {
    pub fn new(source: &'a str, values: Values<'a>, is_prose: bool) -> Result<Script<'a>, Flaw> {
        let all = tokens(source, is_prose);
        let written = if is_prose { super::prose::respelt(source, &all) } else { unwrapped(&all).to_vec() };
        if !is_prose && has_bare_dollar(&written) {
            return Err(mistakes::bare_dollar(&written));
        }
        let tokens = with_values(&written, values)?;
        let (open, awaited, macros, has_columns, has_rows, environments) = Default::default();
        let (script, parser) = (Script { source, entries: Vec::new(), is_prose }, Parser::new(""));
        let mut writer =
            Writer { script, open, awaited, macros, parser, has_columns, has_rows, environments };
        let mut at = 0;
        while at < tokens.len() {
            at = writer.write(&tokens, at)?;
        }
        writer.finish()
    }

    /// Last first, as RaTeX stacks them.
    pub fn stack(&self) -> Vec<ratex_lexer::token::Token> {
        let placed =
            self.entries.iter().enumerate().rev().map(|(at, entry)| (FIRST_PLACE + at, entry.token.text));
        placed.map(|(place, text)| ratex_lexer::token::Token::new(text, place, place)).collect()
    }

    pub fn index(&self, place: &SourceLocation) -> Option<usize> {
        place.start.checked_sub(FIRST_PLACE)
    }

    pub fn text(&self, index: usize) -> &'a str {
        self.entries.get(index).map_or("", |entry| entry.token.text)
    }

    pub fn range(&self, index: usize) -> Range<usize> {
        self.entries.get(index).map_or(0..self.source.len(), |entry| entry.token.range.clone())
    }

    /// The index of the `closer` that matches the `opener` at `index`.
    pub fn partner(&self, index: usize, opener: &str, closer: &str) -> Option<usize> {
        let mut depth = 0;
        (index..self.entries.len()).filter(|_| self.text(index) == opener).find(|&at| {
            depth += i32::from(self.text(at) == opener) - i32::from(self.text(at) == closer);
            depth == 0
        })
    }
}

/// The end of the definition of a macro that starts at `at`, if one does.
fn end_of_definition(tokens: &[Token], at: usize) -> Option<usize> {
    let next = |at: usize| {
        tokens[at..].iter().position(|token| !token.is_space()).map_or(tokens.len(), |by| at + by)
    };
    let is = |at: usize, text: &str| tokens.get(next(at)).is_some_and(|token| token.text == text);
    let past = |at: usize, text: &str| if is(at, text) { next(at) + 1 } else { at };
    let position = |at: usize, text: &str| (at..tokens.len()).find(|&at| tokens[at].text == text);
    match tokens[at].text {
        r"\def" | r"\gdef" | r"\edef" | r"\xdef" => Some(end_of_item(tokens, position(at, "{")?)),
        r"\let" => Some(end_of_item(tokens, past(end_of_item(tokens, at + 1), "="))),
        r"\newcommand" | r"\renewcommand" | r"\providecommand" | r"\DeclareMathOperator" => {
            let mut at = end_of_item(tokens, past(at + 1, "*"));
            while is(at, "[") {
                at = position(at, "]")? + 1;
            }
            Some(end_of_item(tokens, at))
        }
        _ => None,
    }
}

/// Whether it is a number with a minus sign or a power of ten.
fn is_signed_or_scaled(value: &str) -> bool {
    let value = value.trim_start_matches(r"\ensuremath{");
    let is_digit = |first: char| first.is_ascii_digit();
    value.strip_prefix(['-', '−']).is_some_and(|rest| rest.starts_with(is_digit))
        || value.starts_with(is_digit) && value.contains(r"\times10^")
}

/// Puts each value in the place of its `#1`, which is then its source.
fn with_values<'a>(written: &[Token<'a>], values: Values<'a>) -> Result<Vec<Token<'a>>, Flaw> {
    let (mut filled, mut at) = (Vec::new(), 0);
    // Where the colour or the length that was begun last ends.
    let (parser, mut setting_end) = (Parser::new(""), 0);
    while let Some(token) = written.get(at) {
        let settings = arguments(token.text, &parser).iter().filter(|it| **it == Argument::Setting).count();
        if settings > 0 {
            setting_end = (0..settings).fold(at + 1, |at, _| end_of_item(written, at));
        }
        let digit = written.get(at + 1).and_then(|next| next.text.parse::<usize>().ok());
        let is_hexadecimal = |token: &Token| token.text.starts_with(|digit: char| digit.is_ascii_hexdigit());
        let is_color =
            at < setting_end && written.get(at + 1..at + 4).is_some_and(|it| it.iter().all(is_hexadecimal));
        let Some(number) = digit.filter(|_| token.text == "#" && !is_color) else {
            let end = end_of_definition(written, at).unwrap_or(at + 1);
            filled.extend_from_slice(&written[at..end]);
            at = end;
            continue;
        };
        let range = token.range.start..written[at + 1].range.end;
        let value = match values {
            Values::Given(values) => values.get(number.wrapping_sub(1)).map(String::as_str),
            // It cannot be checked without its values.
            Values::Unknown if at < setting_end => return Ok(Vec::new()),
            Values::Unknown => Some("0"),
        };
        let value = value.ok_or_else(|| mistakes::no_value(number, range.clone()))?;
        // Without brackets, the square of -3 would read as -9.
        let is_raised = written[at + 2..].iter().find(|it| !it.is_space()).is_some_and(|it| it.text == "^");
        let is_bracketed = is_raised && is_signed_or_scaled(value);
        let mut value = tokens(value, false);
        if is_bracketed {
            value.insert(0, Token { text: "(", range: 0..0 });
            value.push(Token { text: ")", range: 0..0 });
        }
        let braces = if value.len() == 1 || at < setting_end { [None, None] } else { [Some("{"), Some("}")] };
        let texts = braces[0].into_iter().chain(value.iter().map(|token| token.text)).chain(braces[1]);
        filled.extend(texts.map(|text| Token { text, range: range.clone() }));
        at += 2;
        if filled.len() > super::MOST_CHARACTERS {
            return Err(mistakes::too_long(range));
        }
    }
    Ok(filled)
}

impl<'a> Writer<'a> {
    fn push(&mut self, text: &'a str, range: &Range<usize>) {
        self.script.entries.push(Entry { token: Token { text, range: range.clone() }, is_defining: false });
    }

    /// Writes the token at `at` and any that go with it, and gives the index of the next.
    fn write(&mut self, tokens: &[Token<'a>], at: usize) -> Result<usize, Flaw> {
        let Token { text, ref range } = tokens[at];
        if let Some(end) = end_of_definition(tokens, at) {
            self.define(&tokens[at..end])?;
            return Ok(end);
        }
        match text {
            // TeX drops the space after a command's name.
            " " if at > 0
                && tokens[at - 1].is_command()
                && tokens[at - 1].text.ends_with(char::is_alphabetic) => {}
            " " => self.push(text, range),
            r"\label" => return Ok(end_of_item(tokens, at + 1)),
            r"\begin" | r"\end" => return self.environment(tokens, at),
            _ if text.starts_with(FLAG) => return Err(mistakes::unusable(&tokens[at])),
            _ if let Some(group) = self.open.pop_if(|group| group.closer == text) => {
                self.awaited = group.awaited;
                self.push(text, range);
            }
            "}" => return Err(mistakes::unopened(&tokens[at])),
            _ => self.item(&tokens[at]),
        }
        Ok(at + 1)
    }

    fn item(&mut self, token: &Token<'a>) {
        let argument = self.awaited.take(token.text);
        let is_setting =
            argument == Some(Argument::Setting) || self.open.last().is_some_and(|it| it.is_setting);
        if token.text == "{" || argument == Some(Argument::Optional) {
            let (opener, closer) = (self.script.entries.len(), if token.text == "{" { "}" } else { "]" });
            self.open.push(Group { opener, closer, awaited: std::mem::take(&mut self.awaited), is_setting });
            return self.push(token.text, &token.range);
        }
        if self.open.is_empty() && self.environments == 0 {
            self.has_columns |= token.text == "&";
            self.has_rows |= matches!(token.text, r"\\" | r"\newline");
        }
        let (takes, wants_flag) = match self.macros.get(token.text) {
            Some(&(count, wants_flag)) => (vec![Argument::Math; count], wants_flag),
            None => {
                let is_symbol = ratex_font::get_symbol(token.text, ratex_font::Mode::Math).is_some();
                let is_command = self.parser.gullet.get_macro(token.text).is_some()
                    || ratex_parser::functions::FUNCTIONS.contains_key(token.text)
                    || token.is_command() && !is_symbol;
                (arguments(token.text, &self.parser), is_command && !UNFLAGGED.contains(&token.text))
            }
        };
        if wants_flag && argument.is_none() && !is_setting {
            self.push(FLAG, &token.range);
        }
        self.awaited.expect(takes);
        self.push(token.text, &token.range);
    }

    fn define(&mut self, definition: &[Token<'a>]) -> Result<(), Flaw> {
        let mut kept: Vec<Token> = Vec::new();
        for token in definition {
            let follows_name =
                kept.last().is_some_and(|last| last.is_command() && last.text.ends_with(char::is_alphabetic));
            let is_starred = token.text == "*" && kept.len() == 1;
            if is_starred && kept[0].text == r"\DeclareMathOperator" {
                kept[0].text = r"\DeclareMathOperatorWithLimits";
            } else if !(is_starred || token.is_space() && follows_name) {
                kept.push(token.clone());
            }
        }
        // RaTeX defines names such as `\R` that LaTeX leaves free, and only this form of its replaces one.
        if kept[0].text.ends_with("newcommand") {
            kept[0].text = r"\providecommand";
        }
        let name_end = end_of_item(&kept, 1);
        let body = (name_end..kept.len()).find(|&at| kept[at].text == "{").unwrap_or(kept.len());
        let head = word(&kept[name_end..body]);
        if head.contains("][") {
            return Err(mistakes::optional_argument(&kept[0]));
        }
        if let Some(name) = kept[1..name_end].iter().find(|token| token.is_command()) {
            let count =
                head.bytes().filter(u8::is_ascii_digit).max().map_or(0, |digit| usize::from(digit - b'0'));
            let first =
                kept[name_end..].iter().skip(body - name_end).find(|it| !matches!(it.text, "{" | " "));
            self.macros
                .insert(name.text, (count, first.is_none_or(|first| !UNFLAGGED.contains(&first.text))));
        }
        self.script.entries.extend(kept.into_iter().map(|token| Entry { token, is_defining: true }));
        Ok(())
    }

    /// Writes `\begin{name}` or `\end{name}`, as an environment that numbers no line.
    fn environment(&mut self, tokens: &[Token<'a>], at: usize) -> Result<usize, Flaw> {
        let end = end_of_item(tokens, at + 1);
        let (name, range) = (word(&tokens[at + 1..end]), tokens[at].range.start..tokens[end - 1].range.end);
        let name = match name.trim_end_matches('*') {
            "align" | "flalign" | "eqnarray" => "align*",
            "alignat" => "alignat*",
            "gather" | "multline" => "gather*",
            "equation" | "displaymath" => "equation*",
            _ => &name,
        };
        let Some((name, _)) = ENVIRONMENTS.get_key_value(name) else {
            return Err(mistakes::no_environment(name, range));
        };
        let begins = tokens[at].text == r"\begin";
        if begins && self.awaited.take("").is_none() {
            self.push(FLAG, &range);
        }
        self.environments = if begins { self.environments + 1 } else { self.environments.saturating_sub(1) };
        self.named(tokens[at].text, name, &range);
        // Where an environment sits in its line, as in `\begin{array}[t]`, is not kept.
        let is_placed = matches!(*name, "array" | "aligned" | "gathered")
            && tokens.get(end..end + 3).is_some_and(|next| matches!(&*word(next), "[t]" | "[b]" | "[c]"));
        Ok(if begins && is_placed { end + 3 } else { end })
    }

    fn named(&mut self, command: &'a str, name: &'static str, range: &Range<usize>) {
        let letters = (0..name.len()).map(|at| &name[at..=at]);
        [command, "{"].into_iter().chain(letters).chain(["}"]).for_each(|text| self.push(text, range));
    }

    fn finish(mut self) -> Result<Script<'a>, Flaw> {
        if let Some(group) = self.open.last() {
            return Err(mistakes::unclosed(&self.script.entries[group.opener].token));
        }
        if (self.has_columns || self.has_rows) && !self.script.is_prose {
            // Each cell is a group, so the macros that are defined first stay outside.
            let entries = &mut self.script.entries;
            let rows = entries
                .split_off(entries.iter().take_while(|it| it.is_defining || it.token.is_space()).count());
            let (name, end) = (if self.has_columns { "align*" } else { "gather*" }, self.script.source.len());
            self.named(r"\begin", name, &(0..0));
            self.script.entries.extend(rows);
            self.named(r"\end", name, &(end..end));
        }
        Ok(self.script)
    }
}

//! Words with mathematics among them, in lines.

use ratex_layout::LayoutBox;
use ratex_layout::layout_box::{BoxContent, PlacedBox};
use ratex_parser::ParseNode;

use super::script::LINE_END;
use super::spacing::{Item, Role};
use super::tokens::Token;
use crate::typeset::text::Align;

/// From one baseline to the next, and the least room between the ink of two lines, in ems.
const LINE_HEIGHT: f64 = 1.25;
const LINE_GAP: f64 = 0.25;
/// Of the roman capitals. A sentence is centred on them, as text is, so it does not jump as its letters change.
const CAP_HEIGHT: f64 = 0.683;

/// In TeX's terms: a line break ends a line, `$$` makes a line of display mathematics, and `&` and `#` are signs.
pub(super) fn respelt<'a>(source: &str, tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut written: Vec<Token> = Vec::new();
    let (mut is_math, mut at, is_leftward) = (false, 0, runs_leftwards(source));
    let ends_line =
        |at: usize| tokens.get(at + 1).is_none_or(|next| source[next.range.clone()].contains('\n'));
    while let Some(token) = tokens.get(at) {
        let next = tokens.get(at + 1).map_or("", |next| next.text);
        let is_double = token.text == "$" && next == "$" && (!is_math || is_display(&written));
        let breaks = source[token.range.clone()].matches('\n').count();
        let starts_line = written.last().is_none_or(|last| last.text == LINE_END);
        let texts = match token.text {
            " " if breaks > 0 && !is_math => vec![LINE_END; breaks],
            r"\\" | r"\newline" | r"\par" if !is_math => {
                // A line break in the source straight after it is the same one.
                vec![LINE_END; usize::from(!ends_line(at))]
            }
            "$" if !is_math && is_price(&source[token.range.end..]) => vec![r"\$"],
            // They are put in the other order, and so must face the other way.
            "(" | ")" | "[" | "]" if !is_math && is_leftward => vec![mirrored(token.text)],
            "&" if !is_math => vec![r"\&"],
            "#" if !is_math && !next.starts_with(|first: char| first.is_ascii_hexdigit()) => vec![r"\#"],
            text if is_double || matches!(text, r"\[" | r"\]") => {
                (is_math, at) = (!is_math, at + usize::from(is_double));

                match is_math {
                    true => [LINE_END, "$", r"\displaystyle", r"\vphantom", "{", r"\bigg", "|", "}"]
                        [usize::from(starts_line)..]
                        .to_vec(),
                    false => ["$", LINE_END][..2 - usize::from(ends_line(at))].to_vec(),
                }
            }
            text => {
                is_math ^= matches!(text, "$" | r"\(" | r"\)");
                vec![text]
            }
        };
        written.extend(texts.into_iter().map(|text| Token { text, range: token.range.clone() }));
        at += 1;
    }
    written
}

/// Whether a `$` that this follows is that of a price: the next one would not close mathematics.
fn is_price(after: &str) -> bool {
    let is_digit = |first: char| first.is_ascii_digit();
    let opens = |(inside, rest): (&str, &str)| {
        rest.starts_with(is_digit)
            || inside.ends_with(' ')
                && rest.starts_with(|it: char| !it.is_whitespace() && !".,;:!?)".contains(it))
    };
    after.starts_with(is_digit) && after.split_once('$').is_none_or(opens)
}

pub(super) fn is_leftward_letter(character: char) -> bool {
    matches!(character, '\u{590}'..='\u{8ff}')
}

/// Whether its first letter outside mathematics and commands is Hebrew, Arabic or the like.
pub(super) fn runs_leftwards(source: &str) -> bool {
    let words = source
        .split('$')
        .step_by(2)
        .flat_map(|text| text.split([' ', '{']))
        .filter(|it| !it.starts_with('\\'));
    words.flat_map(str::chars).find(|it| it.is_alphabetic()).is_some_and(is_leftward_letter)
}

fn mirrored(bracket: &str) -> &'static str {
    match bracket {
        "(" => ")",
        ")" => "(",
        "[" => "]",
        _ => "[",
    }
}

/// Which way a piece of a line runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    Rightward,
    Leftward,
    /// As its neighbours, if both run rightwards.
    Neither,
}

/// A line that runs leftwards, as it is seen: backwards, but for its stretches of mathematics and Latin.
fn turned_round(mut line: Vec<(Way, LayoutBox)>) -> Vec<(Way, LayoutBox)> {
    line.reverse();
    for stretch in line.split_mut(|(way, _)| *way == Way::Leftward) {
        let is_rightward = |(way, _): &(Way, LayoutBox)| *way == Way::Rightward;
        if let Some((first, last)) =
            stretch.iter().position(is_rightward).zip(stretch.iter().rposition(is_rightward))
        {
            stretch[first..=last].reverse();
        }
    }
    line
}

/// Whether the mathematics that is open began with `$$`, whose tokens have one place.
fn is_display(written: &[Token]) -> bool {
    let opener = written.iter().rposition(|token| token.text == "$");
    opener.is_some_and(|at| written.get(at + 1).is_some_and(|next| next.range == written[at].range))
}

/// Lays out `items` in lines no wider than `width`, but for a word that is. The box's baseline is the first line's, and the
/// number is how far above that its middle is. `way_of` is given for lines that run leftwards.
pub(super) fn lines(
    items: Vec<Item>,
    width: Option<f64>,
    align: Align,
    way_of: Option<&dyn Fn(&Item) -> Way>,
    lay_out: &dyn Fn(&[ParseNode]) -> LayoutBox,
) -> (LayoutBox, f64) {
    let mut lines: Vec<Vec<(Way, LayoutBox)>> = vec![Vec::new()];
    let (mut items, mut gap, mut filled) = (items.into_iter().peekable(), 0.0, 0.0);
    let is_in_word = |item: &Item| !matches!(item.role, Role::Gap | Role::LineEnd);
    while let Some(first) = items.next() {
        let role = first.role;
        let rest = std::iter::from_fn(|| {
            items.next_if(|next| !matches!(role, Role::Gap | Role::LineEnd) && is_in_word(next))
        });
        let own = [first].into_iter().chain(rest);
        let word: Vec<(Way, LayoutBox)> = match way_of {
            Some(way_of) => own.map(|item| (way_of(&item), lay_out(&[item.into_node()]))).collect(),
            None => vec![(Way::Rightward, lay_out(&own.map(Item::into_node).collect::<Vec<_>>()))],
        };
        let length: f64 = word.iter().map(|(_, piece)| piece.width).sum();
        if role == Role::Gap {
            gap += length;
            continue;
        }
        if role == Role::LineEnd || filled > 0.0 && width.is_some_and(|width| filled + gap + length > width) {
            lines.push(Vec::new());
            filled = 0.0;
        }
        let space = if filled > 0.0 { gap } else { 0.0 };
        if let Some(line) = lines.last_mut().filter(|_| role != Role::LineEnd) {
            filled += space + length;
            line.push((Way::Neither, LayoutBox::new_kern(space)));
            line.extend(word);
        }
        gap = 0.0;
    }
    let lines = lines.into_iter().map(|line| if way_of.is_some() { turned_round(line) } else { line });
    let boxed = |line: Vec<(Way, LayoutBox)>| {
        ratex_layout::hbox::make_hbox(line.into_iter().map(|it| it.1).collect())
    };
    let lines: Vec<LayoutBox> = lines.map(boxed).collect();
    let width = lines.iter().map(|line| line.width).fold(0.0, f64::max);
    let (mut children, mut baseline_y, mut last_depth) = (Vec::new(), 0.0, None);
    for line in lines {
        baseline_y += last_depth.map_or(0.0, |depth: f64| LINE_HEIGHT.max(depth + LINE_GAP + line.height));
        last_depth = Some(line.depth);
        children.push(PlacedBox { x: align.left(line.width) - align.left(width), baseline_y, box_: line });
    }
    // RaTeX's box for proofs is the one whose children are placed freely.
    let content = BoxContent::ProofTree { children, rules: Vec::new() };
    (LayoutBox { width, content, ..LayoutBox::new_empty() }, (CAP_HEIGHT - baseline_y) / 2.0)
}

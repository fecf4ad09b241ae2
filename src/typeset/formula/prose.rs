//! Words with mathematics among them, in lines.

use ratex_layout::LayoutBox;
use ratex_layout::layout_box::{BoxContent, PlacedBox};
use ratex_parser::ParseNode;
use unicode_bidi::Level;

use super::directions::in_seen_order;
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
    let (mut is_math, mut at) = (false, 0);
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

/// Whether the mathematics that is open began with `$$`, whose tokens have one place.
fn is_display(written: &[Token]) -> bool {
    let opener = written.iter().rposition(|token| token.text == "$");
    opener.is_some_and(|at| written.get(at + 1).is_some_and(|next| next.range == written[at].range))
}

/// Lays out `items` in lines no wider than `width`, but for a word that is. The box's baseline is the first line's, and the
/// number is how far above that its middle is. `levels` are given for lines that run leftwards.
pub(super) fn lines(
    items: Vec<Item>,
    width: Option<f64>,
    align: Align,
    levels: Option<Vec<Level>>,
    lay_out: &dyn Fn(&[ParseNode]) -> LayoutBox,
) -> (LayoutBox, f64) {
    let mut lines: Vec<Vec<(Level, LayoutBox)>> = vec![Vec::new()];
    let (is_leftward, levels) =
        (levels.is_some(), levels.into_iter().flatten().chain(std::iter::repeat(Level::ltr())));
    let (mut items, mut gap, mut filled) =
        (items.into_iter().zip(levels).peekable(), (Level::rtl(), 0.0), 0.0);
    let is_in_word = |(item, _): &(Item, Level)| !matches!(item.role, Role::Gap | Role::LineEnd);
    while let Some(first) = items.next() {
        let role = first.0.role;
        let rest = std::iter::from_fn(|| {
            items.next_if(|next| !matches!(role, Role::Gap | Role::LineEnd) && is_in_word(next))
        });
        let own = [first].into_iter().chain(rest);
        let word: Vec<(Level, LayoutBox)> = match is_leftward {
            true => own.map(|(item, level)| (level, lay_out(&[item.into_node()]))).collect(),
            false => {
                vec![(Level::ltr(), lay_out(&own.map(|(item, _)| item.into_node()).collect::<Vec<_>>()))]
            }
        };
        let length: f64 = word.iter().map(|(_, piece)| piece.width).sum();
        if role == Role::Gap {
            gap = (word[0].0, gap.1 + length);
            continue;
        }
        if role == Role::LineEnd || filled > 0.0 && width.is_some_and(|width| filled + gap.1 + length > width)
        {
            lines.push(Vec::new());
            filled = 0.0;
        }
        let space = if filled > 0.0 { gap.1 } else { 0.0 };
        if let Some(line) = lines.last_mut().filter(|_| role != Role::LineEnd) {
            filled += space + length;
            line.extend((space != 0.0).then(|| (gap.0, LayoutBox::new_kern(space))));
            line.extend(word);
        }
        gap.1 = 0.0;
    }
    let lines = lines.into_iter().map(|line| if is_leftward { in_seen_order(line) } else { line });
    let boxed = |line: Vec<(Level, LayoutBox)>| {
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

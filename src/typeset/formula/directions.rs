//! The order of the pieces of a sentence that runs from right to left, by Unicode's bidirectional algorithm.

use ratex_parser::ParseNode;
use unicode_bidi::{BidiInfo, Level};

use super::marks::{Kind, Mark};
use super::spacing::{Item, Role};

/// Mathematics is one thing with no direction, as a picture is, so a list of formulas is read in the sentence's own.
const OBJECT: char = '\u{fffc}';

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

/// Gives the level of each item, and turns round the brackets among those that run leftwards.
pub(super) fn resolve(items: &mut [Item], marks: &mut [Mark]) -> Vec<Level> {
    let character = |item: &Item| match item.role {
        Role::Gap | Role::Space => ' ',
        Role::LineEnd => '\n',
        _ => item.mark.and_then(|mark| marks[mark].character).unwrap_or(OBJECT),
    };
    let string: String = items.iter().map(character).collect();
    let by_byte = BidiInfo::new(&string, Some(Level::rtl())).levels;
    let levels: Vec<Level> = string.char_indices().map(|(at, _)| by_byte[at]).collect();
    for (item, _) in items.iter_mut().zip(&levels).filter(|(_, level)| level.is_rtl()) {
        let Some(mark) = item.mark.map(|mark| &mut marks[mark]) else { continue };
        match (mark.character.and_then(mirrored), &mut mark.kind) {
            (None, _) => {}
            (Some(other), Kind::Glyph(_, own)) => *own = other,
            (Some(other), _) => respell(&mut item.node, other),
        }
    }
    levels
}

fn mirrored(bracket: char) -> Option<char> {
    let pair = [['(', ')'], ['[', ']'], ['<', '>']].into_iter().find(|pair| pair.contains(&bracket))?;
    pair.into_iter().find(|other| *other != bracket)
}

fn respell(node: &mut ParseNode, character: char) {
    match node {
        ParseNode::TextOrd { text, .. } => *text = character.into(),
        ParseNode::Font { body, .. } => respell(body, character),
        _ => {}
    }
}

/// The pieces of one line, from left to right.
pub(super) fn in_seen_order<T>(line: Vec<(Level, T)>) -> Vec<(Level, T)> {
    let order = BidiInfo::reorder_visual(&line.iter().map(|(level, _)| *level).collect::<Vec<_>>());
    let mut line: Vec<_> = line.into_iter().map(Some).collect();
    order.into_iter().filter_map(|at| line[at].take()).collect()
}

//! Colours code by its tokens.

use crate::base::Style;
use crate::compiler::syntax::{Role, role, tokens};

const KEYWORD: &str = "35";
const FUNCTION: &str = "34";
const LITERAL: &str = "33";
const STRING: &str = "32";
const COMMENT: &str = "2";
const MISTAKE: &str = "31";
const PARTNER: &str = "1;4";

/// With a `cursor` just after a closing bracket, the bracket that it closes stands out.
pub(super) fn highlighted(code: &str, cursor: Option<usize>, style: Style) -> String {
    let tokens = tokens(code);
    let mut open = Vec::new();
    let mut partner = None;
    for (index, token) in tokens.iter().enumerate() {
        open.extend(token.kind.opens().then_some(index));
        if token.kind.closes() {
            partner = partner.or(open.pop().filter(|_| cursor == Some(token.end as usize)));
        }
    }
    let (mut painted, mut end) = (String::new(), 0);
    for (index, token) in tokens.iter().enumerate() {
        let text = token.text(code);
        let color = match role(code, &tokens, index) {
            Role::String => STRING,
            _ if partner == Some(index) => PARTNER,
            Role::Comment => COMMENT,
            Role::Mistake => MISTAKE,
            Role::Literal => LITERAL,
            Role::Keyword => KEYWORD,
            Role::Function => FUNCTION,
            Role::Plain => "",
        };
        painted += &code[end..token.start as usize];
        // Line by line, so that a listing can put numbers between the lines of a comment.
        let paint = |line: &str| if color.is_empty() { line.to_owned() } else { style.paint(color, line) };
        painted += &text.split('\n').map(paint).collect::<Vec<_>>().join("\n");
        end = token.end as usize;
    }
    painted + &code[end..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_coloured_and_no_text_is_lost() {
        let painted = highlighted("node a { f(if: 1) } // θ", Some(17), Style { color: true, width: 80 });
        let expected = "<35>node<0> a { <34>f<0><1;4>(<0>if: <33>1<0>) } <2>// θ<0>";
        let shown = crate::base::diagnostic::for_terminal(&painted);
        assert_eq!(shown.replace("\x1b[", "<").replace('m', ">"), expected);
        let unfinished = " x = “a” && \"b {c \u{7} /* d";
        assert_eq!(highlighted(unfinished, None, Style::PLAIN), unfinished);
    }
}

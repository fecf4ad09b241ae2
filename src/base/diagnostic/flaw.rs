//! A mistake inside a string, found by something that knows nothing of scripts.

use std::ops::Range;

#[derive(Clone, Debug)]
pub(crate) struct Flaw {
    /// In bytes of the string.
    pub range: Range<usize>,
    pub message: String,
    pub hint: String,
}

impl Flaw {
    pub fn new(range: Range<usize>, message: impl Into<String>, hint: impl Into<String>) -> Flaw {
        Flaw { range, message: message.into(), hint: hint.into() }
    }

    /// Two lines, for a string that is written nowhere: the stretch of it round the mistake, and carets under that.
    pub fn excerpt(&self, string: &str) -> String {
        const SHOWN: usize = 22;
        let shown = |text: &str, skipped: usize| -> String {
            text.chars().skip(skipped).take(SHOWN).map(|it| if it.is_control() { ' ' } else { it }).collect()
        };
        let dots = |text: &str| if text.chars().count() > SHOWN { "…" } else { "" };
        let (before, guilty) = (&string[..self.range.start], &string[self.range.clone()]);
        let before = dots(before).to_owned() + &shown(before, before.chars().count().saturating_sub(SHOWN));
        let after = Some(&string[self.range.end..]).filter(|_| dots(guilty).is_empty());
        let after = after.map_or("…".to_owned(), |after| shown(after, 0) + dots(after));
        let (guilty, margin) = (shown(guilty, 0), before.chars().count());
        format!("{before}{guilty}{after}\n{:margin$}{}", "", "^".repeat(guilty.chars().count().max(1)))
    }
}

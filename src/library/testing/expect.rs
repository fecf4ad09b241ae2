//! `expect`, and what it says when it fails.

use std::sync::LazyLock;

use crate::exec::native::Rest;
use crate::exec::{Fault, Machine, Native};
use crate::ir::Effects;
use crate::ir::value::{Notation, Typed, show_number};

/// Of one value in a failure's message.
const MOST_LETTERS: usize = 400;

/// Takes whether it held, then for a comparison both sides, then for `~=` how far apart they are and may be.
pub(crate) static EXPECT: LazyLock<Native> = LazyLock::new(|| {
    let expect = |machine: &mut Machine, holds: bool, Rest(details): Rest| {
        machine.expectations += 1;
        match machine.why_false.take() {
            _ if holds => Ok(()),
            Some(explain) => Err(failure(&[]).hint(explain())),
            None => Err(failure(&details)),
        }
    };
    Native::new(expect).with(Effects::EXPECTS)
});

fn failure(details: &[Typed]) -> Fault {
    let fault = Fault::new("this expectation does not hold");
    let [left, right, rest @ ..] = details else { return fault.hint("it is false") };
    // Six digits are easier to read, unless they hide the difference.
    let is_hidden = left.show(Notation::Short) == right.show(Notation::Short);
    let shown = |side: &Typed| {
        let text = side.show(if is_hidden { Notation::Exact } else { Notation::Short });
        text.char_indices().nth(MOST_LETTERS).map_or(text.clone(), |(end, _)| format!("{}…", &text[..end]))
    };
    let mut hint = format!("left:  {}\nright: {}", shown(left), shown(right));
    if let [apart, allowed] = rest
        && apart.value.nums[0].is_finite()
    {
        let (apart, allowed) = (show_number(apart.value.nums[0]), show_number(allowed.value.nums[0]));
        hint += &format!("\nthey are {apart} apart, and {allowed} is allowed");
    }
    fault.hint(hint)
}

//! Adding to the end of a list or a string, in place unless something else holds it.

use std::sync::Arc;

use super::budget::BYTES_PER_STEP;
use super::{Fault, Outcome};
use crate::base::limits;
use crate::ir::{Ref, View};

/// With `is_splice`, `more` is another list or string. Returns the steps of work that copying took.
pub(super) fn append(to: &mut Ref, more: View, is_splice: bool) -> Outcome<usize> {
    match more.refs.first().filter(|_| is_splice) {
        None => add_items(to, more, 1),
        Some(Ref::List(list)) => Ok(add_items(to, list.items.view(), list.len)? + list.len / 4),
        Some(Ref::Empty) => Ok(0),
        Some(text) => add_text(to, text.text()),
    }
}

fn add_items(to: &mut Ref, items: View, count: usize) -> Outcome<usize> {
    let len = to.list().len;
    if len + count > limits::LIST.get() {
        return Err(Fault::list_too_long());
    }
    let is_shared = matches!(to, Ref::List(shared) if Arc::strong_count(shared) > 1);
    let list = to.list_mut();
    list.items.push(items);
    list.len += count;
    Ok(if is_shared { len } else { 0 })
}

fn add_text(to: &mut Ref, more: &str) -> Outcome<usize> {
    let len = to.text().len();
    if len + more.len() > limits::STRING.get() {
        return Err(Fault::string_too_long());
    }
    let is_own = matches!(to, Ref::Grown(grown) if Arc::strong_count(grown) == 1);
    to.push_text(more);
    Ok((more.len() + if is_own { 0 } else { len }) / BYTES_PER_STEP)
}

//! Picking out parts of a shape: by index, by id, or by a piece of their source.

use std::collections::BTreeMap;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use super::common::copy;
use crate::base::listing;
use crate::library::prelude::*;
use crate::vector::{Shape, Source, SourceKind};

/// The letters of a source that an error quotes.
const MOST_QUOTED: usize = 200;

pub(super) fn declare(library: &mut Library) {
    library.provide(Core::PartCount, Native::new(|shape: Arc<Shape>| shape.parts.len()));
    library.heading("Parts of shapes");
    library
        .add(
            "part(shape, which, index)",
            "Some of its parts, where they are. `which` is an index, a range, an SVG's id or a piece of the source of a \
             text or a formula; or a list of those. A piece that occurs several times means all, unless `index` picks one.",
            "count(part(shape(text(\"banana\")), \"an\", index: 1)) == 2",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>, which: Typed, index: Option<f64>| {
            subset(context, &shape, &which, index, true)
        });
    library
        .add(
            "without(shape, which, index)",
            "All the other parts.",
            "count(without(shape(text(\"banana\")), \"a\")) == 3",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>, which: Typed, index: Option<f64>| {
            subset(context, &shape, &which, index, false)
        });
    library
        .add(
            "has_part(shape, piece)",
            "Whether it has an id or a piece of source that `part` would find.",
            "has_part(shape(formula(`x^2`)), `y`) == false",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>, piece: Arc<str>| {
            occurrences(context, &shape, &piece).map(|found| !found.is_empty())
        });
    library.add("[](shape, index)", "One part of a shape.", "shape(text(\"a b\"))[1].area == 0").pure(
        |context: &mut CallContext, shape: Arc<Shape>, index: f64| {
            let at = part_at(index, shape.parts.len(), "index")?;
            copy(context, &shape.subset(&[at])).map(Arc::new)
        },
    );
    library
        .add(
            "parts(shape)",
            "A list of its parts, each a shape.",
            "for letter in parts(shape(text(\"wave\"))) { translate(y: 0.1); fill(letter) }",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>| -> Outcome<Vec<Arc<Shape>>> {
            context.spend(40 * shape.parts.len())?;
            let one = |index| copy(context, &shape.subset(&[index])).map(Arc::new);
            (0..shape.parts.len()).map(one).collect()
        });
}

fn subset(
    context: &mut CallContext,
    shape: &Shape,
    which: &Typed,
    index: Option<f64>,
    kept: bool,
) -> Outcome<Arc<Shape>> {
    let chosen = chosen(context, shape, which, index)?;
    let indices: Vec<usize> = (0..chosen.len()).filter(|&at| chosen[at] == kept).collect();
    context.spend(20 * indices.len())?;
    Ok(Arc::new(shape.subset(&indices)))
}

/// Whether each part is meant by the arguments `which` and `index`.
pub(super) fn chosen(
    context: &mut CallContext,
    shape: &Shape,
    which: &Typed,
    index: Option<f64>,
) -> Outcome<Vec<bool>> {
    /// One, or a list of them.
    fn each<T: Data>(which: &Typed) -> Option<Vec<T>> {
        match &which.ty {
            ty if ty.plain().fits(&T::ty()) => Some(vec![T::take(&mut which.value.view())]),
            ty @ Type::List(_) if ty.plain().fits(&<Vec<T>>::ty()) => {
                Some(Data::take(&mut which.value.view()))
            }
            _ => None,
        }
    }
    let count = shape.parts.len();
    context.spend(count)?;
    let mut chosen = vec![false; count];
    if let Some(pieces) = each::<Arc<str>>(which) {
        for piece in pieces {
            let mut found = occurrences(context, shape, &piece)?;
            if found.is_empty() {
                return Err(absent(shape, &passages(shape), &piece));
            }
            if let Some(index) = index {
                let missing = || {
                    let times =
                        if found.len() == 1 { "once".into() } else { format!("{} times", found.len()) };
                    format!("`{piece}` occurs {times}, so none has the index {}", show_number(index))
                };
                found = vec![found[place(index, found.len(), "index", missing)?].clone()];
            }
            found.into_iter().flatten().for_each(|at| chosen[at] = true);
        }
        return Ok(chosen);
    }
    if index.is_some() {
        let fault =
            Fault::new("`index` picks one of the places where a string occurs, and `which` is no string");
        return Err(fault.arg("index").hint("for several parts, give a list or a range: `[0, 2]` or `0..3`"));
    }
    if let Some(indices) = each::<f64>(which) {
        context.spend(indices.len())?;
        for index in indices {
            chosen[part_at(index, count, "which")?] = true;
        }
    } else if let Some(ranges) = each::<Range<f64>>(which) {
        context.spend(ranges.len() * (1 + count / 16))?;
        for range in ranges {
            finite(!range.start.is_nan() && !range.end.is_nan(), "which")?;
            let [start, end] = [range.start, range.end].map(|at| {
                (if at < 0.0 { at + count as f64 } else { at }).ceil().clamp(0.0, count as f64) as usize
            });
            chosen[start..end.max(start)].fill(true);
        }
    } else {
        let fault = Fault::new(format!(
            "`which` must be a number, a range or a string, but is {}",
            which.ty.described()
        ));
        return Err(fault.arg("which").hint("write `2`, `0..3` or `\"x\"`, or a list of one of those kinds"));
    }
    Ok(chosen)
}

fn part_at(index: f64, count: usize, name: &'static str) -> Outcome<usize> {
    place(index, count, name, || format!("there is no part {} in a shape of {count}", show_number(index)))
}

/// Where an index is among `count` things. A negative one counts from the end.
fn place(index: f64, count: usize, name: &'static str, missing: impl Fn() -> String) -> Outcome<usize> {
    if index.fract() != 0.0 {
        let fault = Fault::new(format!("an index must be a whole number, and this is {index}"));
        return Err(fault.arg(name).hint("use `floor` or `round`"));
    }
    let at = if index < 0.0 { index + count as f64 } else { index };
    if (0.0..count as f64).contains(&at) {
        return Ok(at as usize);
    }
    Err(Fault::new(missing()).arg(name).hint(match count {
        0 => "check `count(...) > 0` first".into(),
        _ => format!("they are numbered from 0 to {}, or back from the end as -1, -2 and so on", count - 1),
    }))
}

/// The parts that were set from one string, each with its stretch of it.
struct Passage<'a> {
    source: &'a Source,
    parts: Vec<(usize, Range<usize>)>,
}

fn passages(shape: &Shape) -> Vec<Passage<'_>> {
    let (mut passages, mut places) = (Vec::<Passage>::new(), BTreeMap::new());
    let parts = shape.parts.iter().enumerate();
    let sources =
        parts.flat_map(|(at, part)| part.source.iter().chain(&part.other_source).map(move |it| (at, it)));
    for (index, source) in sources {
        let place = *places.entry(Arc::as_ptr(&source.whole).addr()).or_insert(passages.len());
        if place == passages.len() {
            passages.push(Passage { source, parts: Vec::new() });
        }
        passages[place].parts.push((index, source.range.clone()));
    }
    passages
}

/// The parts of each place where a string occurs.
fn occurrences(context: &mut CallContext, shape: &Shape, piece: &str) -> Outcome<Vec<Vec<usize>>> {
    context.spend(4 * shape.parts.len())?;
    let is_named = |&at: &usize| shape.parts[at].names.iter().any(|name| **name == *piece);
    let named: Vec<usize> = (0..shape.parts.len()).filter(is_named).collect();
    if !named.is_empty() {
        return Ok(vec![named]);
    }
    let passages = passages(shape);
    // Those that are made of whole parts; and failing any, those that only reach into some, as into a comment.
    let (mut whole, mut partial) = (Vec::new(), Vec::new());
    for Passage { source, parts } in passages.iter().filter(|_| !piece.is_empty()) {
        context.spend(4 * source.whole.len())?;
        let ranges: Vec<Range<usize>> = match source.kind {
            SourceKind::Formula => crate::typeset::formula::find(&source.whole, piece),
            _ => find(&source.whole, piece),
        };
        context.spend(ranges.len() * (1 + parts.len() / 4))?;
        for range in ranges {
            let touched = parts.iter().filter(|(_, own)| own.start < range.end && range.start < own.end);
            let (inside, across): (Vec<_>, Vec<_>) =
                touched.partition(|(_, own)| range.start <= own.start && own.end <= range.end);
            let indices =
                |parts: &[&(usize, Range<usize>)]| parts.iter().map(|(at, _)| *at).collect::<Vec<_>>();
            // A fraction's bar is set from the whole fraction, and is no reason to pass over its numerator.
            if !inside.is_empty() && (across.is_empty() || source.kind == SourceKind::Formula) {
                whole.push(indices(&inside));
            } else if !across.is_empty() && source.kind != SourceKind::Formula {
                partial.push([indices(&inside), indices(&across)].concat());
            }
        }
    }
    Ok(if whole.is_empty() { partial } else { whole })
}

/// Where a piece is in a string, whether either writes an accented letter as one character or as several.
fn find(whole: &str, piece: &str) -> Vec<Range<usize>> {
    if whole.is_ascii() && piece.is_ascii() {
        return whole.match_indices(piece).map(|(at, _)| at..at + piece.len()).collect();
    }
    // For each byte of the composed string, one of the same grapheme of `whole`.
    let (mut composed, mut origins) = (String::new(), Vec::new());
    for (start, grapheme) in whole.grapheme_indices(true) {
        composed.extend(grapheme.nfc());
        origins.extend((0..composed.len() - origins.len()).map(|byte| start + byte.min(grapheme.len() - 1)));
    }
    origins.push(whole.len());
    let piece: String = piece.nfc().collect();
    composed.match_indices(&piece).map(|(at, _)| origins[at]..origins[at + piece.len()]).collect()
}

fn absent(shape: &Shape, passages: &[Passage], piece: &str) -> Fault {
    let mut names: Vec<&str> = shape.parts.iter().flat_map(|part| &part.names).map(|name| &**name).collect();
    names.sort_unstable();
    names.dedup();
    let quote = |passage: &Passage| {
        let whole = &passage.source.whole;
        let start = passage.parts.iter().map(|(_, range)| range.start).min().unwrap_or(0);
        let end = passage.parts.iter().map(|(_, range)| range.end).max().unwrap_or(0);
        // Of a formula, the first and last symbols may be inside braces.
        let text =
            whole.get(start..end).filter(|_| passage.source.kind != SourceKind::Formula).unwrap_or(whole);
        let more = if text.chars().count() > MOST_QUOTED { "..." } else { "" };
        text.chars().take(MOST_QUOTED).collect::<String>().replace('\n', " ") + more
    };
    let quotes: Vec<String> = passages.iter().take(10).map(quote).collect();
    let quotes: Vec<&str> = quotes.iter().map(String::as_str).collect();
    let hints = [suggest(piece, names, "its ids are"), listing(&quotes, "it was set from")];
    let hint = hints.into_iter().flatten().reduce(|first, second| format!("{first}; {second}"));
    let by_index = || format!("it has no ids and no writing, so give an index below {}", shape.parts.len());
    Fault::new(format!("this shape has no part `{piece}`")).arg("which").hint(hint.unwrap_or_else(by_index))
}

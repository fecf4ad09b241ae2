//! Which part becomes which. Each stage pairs some of what those before it left; what is left at the end fades.

use std::collections::BTreeMap;

use kurbo::Rect;

use super::looks::{Look, Paths};
use super::sequence::{cheapest, common};
use crate::base::random::{combine, hash_text};
use crate::vector::{Part, Shape, SourceKind, stretch_of};

/// Figures of one family whose sizes differ by more than this are left to be paired by place.
const MOST_GROWTH: f64 = 3.0;

/// Words go letter by letter only if this share of their letters can keep their order.
const LEAST_IN_ORDER: f64 = 0.7;

/// Indices of parts, or of pieces, at each end.
pub(crate) type Groups = [Vec<usize>; 2];

pub(super) struct Matching<'a> {
    shapes: [&'a Shape; 2],
    /// `None` for a part that draws nothing.
    pub bounds: [Vec<Option<Rect>>; 2],
    /// For each part, its partner at the other end.
    pub partners: [Vec<Option<usize>>; 2],
    /// For each part, whether the script said what it becomes.
    pub is_told: [Vec<bool>; 2],
    pub work: usize,
}

pub(super) fn is_writing(part: &Part) -> bool {
    part.likeness.is_some() || part.source.is_some()
}

fn is_code(part: &Part) -> bool {
    part.source.as_ref().is_some_and(|source| source.kind == SourceKind::Code)
}

/// Whether it is anything but the punctuation of code.
pub(super) fn is_wordy(part: &Part) -> bool {
    let text = || part.source.as_ref().and_then(|source| source.whole.get(source.range.clone()));
    !is_code(part) || text().is_some_and(|text| text.chars().any(char::is_alphanumeric))
}

/// Whether it is a formula's bar or root sign, which takes the place of no symbol.
pub(super) fn is_scaffold(part: &Part) -> bool {
    let Some(source) = part.source.as_ref().filter(|source| source.kind == SourceKind::Formula) else {
        return false;
    };
    part.pieces.iter().all(|piece| piece.path.elements().len() <= 6)
        || source.whole.get(source.range.clone()).is_some_and(|text| text.starts_with("\\sqrt"))
}

/// For each part, whether it is set smaller than the largest of its formula.
fn scripts(shape: &Shape) -> Vec<bool> {
    fn size(part: &Part) -> Option<(&str, f64)> {
        let source = part.source.as_ref().filter(|source| source.kind == SourceKind::Formula)?;
        Some((&*source.whole, stretch_of(part.pieces.first()?.transform)))
    }
    let mut largest: BTreeMap<&str, f64> = BTreeMap::new();
    for (formula, size) in shape.parts.iter().filter_map(size) {
        largest.entry(formula).and_modify(|most| *most = most.max(size)).or_insert(size);
    }
    shape
        .parts
        .iter()
        .map(|part| size(part).is_some_and(|(formula, size)| size < 0.85 * largest[formula]))
        .collect()
}

/// Whether they are letters that follow one another in one word.
pub(super) fn are_joined(first: &Part, second: &Part) -> bool {
    let letter = |part: &Part| {
        let source = part.source.as_ref().filter(|source| source.kind != SourceKind::Code)?;
        source.whole.get(source.range.clone())?.starts_with(char::is_alphabetic).then(|| source.range.clone())
    };
    letter(first).zip(letter(second)).is_some_and(|(first, second)| first.end == second.start)
}

impl<'a> Matching<'a> {
    pub fn between(shapes: [&'a Shape; 2], told: &[Groups], paths: &mut Paths) -> Matching<'a> {
        let mut matching = Matching {
            shapes,
            bounds: shapes.map(|shape| shape.parts.iter().map(|part| paths.bounds(&part.pieces)).collect()),
            partners: shapes.map(|shape| vec![None; shape.parts.len()]),
            is_told: shapes.map(|shape| vec![false; shape.parts.len()]),
            work: shapes.iter().map(|shape| 200 * shape.parts.len()).sum(),
        };
        told.iter().for_each(|groups| matching.as_told(groups));
        matching.by_name();
        let anchors = matching.by_likeness();
        matching.by_geometry();
        matching.between_anchors(&anchors);
        let figures = matching.free(&|end, at| matching.is_figure(end, at));
        matching.by_place(&figures);
        let is_paired = |at: usize| matching.partners[0][at].is_some() && matching.bounds[0][at].is_some();
        if !(0..shapes[0].parts.len()).any(is_paired) {
            let all = matching.free(&|end, at| matching.may_turn(end, at));
            matching.by_place(&all);
        }
        matching
    }

    fn part(&self, end: usize, at: usize) -> &'a Part {
        &self.shapes[end].parts[at]
    }

    fn is_figure(&self, end: usize, at: usize) -> bool {
        self.bounds[end][at].is_some() && !is_writing(self.part(end, at))
    }

    /// A token is a word, and one word does not turn into another well.
    fn may_turn(&self, end: usize, at: usize) -> bool {
        self.bounds[end][at].is_some() && !is_code(self.part(end, at))
    }

    fn is_free(&self, end: usize, at: usize) -> bool {
        self.partners[end][at].is_none() && !self.is_told[end][at]
    }

    fn free(&self, is_wanted: &dyn Fn(usize, usize) -> bool) -> Groups {
        [0, 1].map(|end| {
            (0..self.partners[end].len()).filter(|&at| self.is_free(end, at) && is_wanted(end, at)).collect()
        })
    }

    fn still_free(&self, groups: &Groups) -> Groups {
        [0, 1].map(|end| groups[end].iter().copied().filter(|&at| self.is_free(end, at)).collect())
    }

    fn pair(&mut self, [i, j]: [usize; 2]) {
        (self.partners[0][i], self.partners[1][j]) = (Some(j), Some(i));
    }

    fn in_turn(&mut self, [a, b]: &Groups) {
        a.iter().zip(b).for_each(|(&i, &j)| self.pair([i, j]));
    }

    /// If a piece of the source occurs as often at both ends, each occurrence goes to its own.
    fn as_told(&mut self, groups: &Groups) {
        let runs = groups.each_ref().map(|all| all.chunk_by(|a, b| a + 1 == *b).collect::<Vec<_>>());
        let each: Vec<Groups> = match runs[0].len() == runs[1].len() {
            true => runs[0].iter().zip(&runs[1]).map(|(a, b)| [a.to_vec(), b.to_vec()]).collect(),
            false => vec![groups.clone()],
        };
        for run in each {
            let mut run = self.still_free(&run);
            (0..2).for_each(|end| run[end].retain(|&at| self.bounds[end][at].is_some()));
            self.by_place(&run);
            (0..2).for_each(|end| run[end].iter().for_each(|&at| self.is_told[end][at] = true));
        }
    }

    /// An element's own id comes before its group's, which more parts have.
    fn by_name(&mut self) {
        let mut named: BTreeMap<u64, Groups> = BTreeMap::new();
        for (end, all) in self.free(&|_, _| true).into_iter().enumerate() {
            for at in all {
                self.part(end, at)
                    .names
                    .iter()
                    .for_each(|name| named.entry(hash_text(name)).or_default()[end].push(at));
            }
        }
        let mut named: Vec<Groups> = named.into_values().collect();
        named.sort_by_key(|[a, b]| a.len() + b.len());
        for groups in named {
            let mut groups = self.still_free(&groups);
            groups.iter_mut().for_each(Vec::dedup);
            // A group that both have, such as a drawing's one layer, says little of what is in it.
            if groups[0].len() == groups[1].len() && groups[0].len() < self.partners[0].len().max(2) {
                self.in_turn(&groups);
            }
        }
    }

    /// Gives the pairs that keep their order.
    fn by_likeness(&mut self) -> Vec<[usize; 2]> {
        // An exponent stays one if it can.
        let scripts = self.shapes.map(scripts);
        let ranked = |matching: &Matching, end: usize, at: usize| {
            combine(matching.part(end, at).likeness.unwrap_or(0), scripts[end][at].into())
        };
        let in_order = |matching: &mut Matching| {
            let free = matching.free(&|end, at| matching.part(end, at).likeness.is_some());
            let [a, b] =
                [0, 1].map(|end| free[end].iter().map(|&at| ranked(matching, end, at)).collect::<Vec<_>>());
            let pairs = common(&a, &b, &mut matching.work);
            pairs.into_iter().map(|[i, j]| [free[0][i], free[1][j]]).collect::<Vec<_>>()
        };
        let anchors = in_order(self);
        if let Some(anchors) = self.by_words(&anchors) {
            return anchors;
        }
        anchors.iter().for_each(|&pair| self.pair(pair));
        // Lines of code that were moved go whole, and a stray bracket does not cross the page by itself.
        if self.shapes[0].parts.iter().any(is_code) {
            let moved = in_order(self);
            let runs = moved.chunk_by(|a, b| [a[0] + 1, a[1] + 1] == *b).filter(|run| run.len() > 2);
            runs.flatten().for_each(|&pair| self.pair(pair));
        }
        let left =
            self.free(&|end, at| self.part(end, at).likeness.is_some() && is_wordy(self.part(end, at)));
        sorted(&left, &|end, at| ranked(self, end, at)).iter().for_each(|groups| self.in_turn(groups));
        let alike = sorted(&self.still_free(&left), &|end, at| self.part(end, at).likeness.unwrap_or(0));
        alike.iter().for_each(|groups| self.in_turn(groups));
        anchors
    }

    /// Prose that has few letters `in_order` pairs by whole words, as stray letters would fly into heaps.
    /// Gives the pairs that keep their order, or `None` if letters are to pair after all.
    fn by_words(&mut self, in_order: &[[usize; 2]]) -> Option<Vec<[usize; 2]>> {
        let free = self.free(&|end, at| self.part(end, at).likeness.is_some());
        let words: [Vec<&[usize]>; 2] = [0, 1].map(|end| {
            free[end].chunk_by(|&a, &b| are_joined(self.part(end, a), self.part(end, b))).collect()
        });
        let is_prose = |end: usize| {
            2 * words[end].iter().map(|word| word.len()).filter(|&letters| letters > 2).sum::<usize>()
                > free[end].len()
        };
        if !is_prose(0)
            || !is_prose(1)
            || in_order.len() as f64 >= LEAST_IN_ORDER * free[0].len().max(free[1].len()) as f64
        {
            return None;
        }
        let likeness = |end: usize, at: usize| self.part(end, at).likeness.unwrap_or(0);
        let keys: [Vec<u64>; 2] = [0, 1].map(|end| {
            words[end]
                .iter()
                .map(|word| word.iter().fold(0, |key, &at| combine(key, likeness(end, at))))
                .collect()
        });
        let is_anagram = sorted(&free, &likeness).iter().all(|[a, b]| a.len() == b.len());
        let kept = common(&keys[0], &keys[1], &mut self.work);
        let stem = in_order.chunk_by(|a, b| [a[0] + 1, a[1] + 1] == *b).map(<[_]>::len).max().unwrap_or(0);
        let is_extended = stem as f64 >= LEAST_IN_ORDER * free[0].len().min(free[1].len()) as f64;
        if kept.is_empty() && (is_anagram || is_extended) {
            return None;
        }
        let letters = |[i, j]: [usize; 2]| words[0][i].iter().zip(words[1][j]).map(|(&a, &b)| [a, b]);
        let anchors: Vec<[usize; 2]> = kept.into_iter().flat_map(letters).collect();
        anchors.iter().for_each(|&pair| self.pair(pair));
        let left = [0, 1]
            .map(|end| (0..words[end].len()).filter(|&at| self.is_free(end, words[end][at][0])).collect());
        for [a, b] in sorted(&left, &|end, at| keys[end][at]) {
            a.into_iter().zip(b).flat_map(|(i, j)| letters([i, j])).for_each(|pair| self.pair(pair));
        }
        Some(anchors)
    }

    fn looks(&self, groups: &Groups) -> [BTreeMap<usize, Look>; 2] {
        let look = |end: usize, at: usize| {
            Look::of(&self.part(end, at).pieces, self.bounds[end][at].unwrap_or_default())
        };
        [0, 1].map(|end| groups[end].iter().map(|&at| (at, look(end, at))).collect())
    }

    fn by_geometry(&mut self) {
        let free =
            self.free(&|end, at| self.bounds[end][at].is_some() && self.part(end, at).likeness.is_none());
        let looks = self.looks(&free);
        let by = |groups: &Groups, key: fn(&Look) -> u64| sorted(groups, &|end, at| key(&looks[end][&at]));
        let is_even = |[a, b]: &Groups| a.len() == b.len();
        for family in by(&free, |look| look.family) {
            if is_even(&family) {
                // They fly only if they were shuffled. Bars whose heights change, or cells whose colours do, stay.
                let mut shuffles =
                    [by(&family, |look| look.colored), by(&family, |look| look.congruence)].into_iter();
                let is_near = |(&i, &j): (&usize, &usize)| {
                    let (a, b) = (looks[0][&i].size(), looks[1][&j].size());
                    a.max(b) <= MOST_GROWTH * a.min(b)
                };
                match shuffles.find(|all| all.iter().all(is_even)) {
                    Some(all) => all.iter().for_each(|groups| self.in_turn(groups)),
                    None if family[0].iter().zip(&family[1]).any(is_near) => self.in_turn(&family),
                    None => {}
                }
                continue;
            }
            let keys: [fn(&Look) -> u64; 3] = [Look::placed, |look| look.colored, |look| look.congruence];
            for key in keys {
                by(&self.still_free(&family), key).iter().for_each(|groups| self.in_turn(groups));
            }
        }
    }

    /// Symbols that stand where as many others did turn into them.
    fn between_anchors(&mut self, anchors: &[[usize; 2]]) {
        let mut from = [0, 0];
        for to in anchors.iter().copied().chain([self.shapes.map(|shape| shape.parts.len())]) {
            let is_wanted = |end, at| {
                self.is_free(end, at)
                    && self.may_turn(end, at)
                    && !self.is_figure(end, at)
                    && !is_scaffold(self.part(end, at))
            };
            let gap: Groups =
                [0, 1].map(|end| (from[end]..to[end]).filter(|&at| is_wanted(end, at)).collect());
            if gap[0].len() == gap[1].len() {
                self.in_turn(&gap);
            }
            from = to;
        }
    }

    fn by_place(&mut self, groups: &Groups) {
        let looks = self.looks(groups).map(|looks| looks.into_values().collect());
        for [i, j] in by_place(&looks, &mut self.work) {
            self.pair([groups[0][i], groups[1][j]]);
        }
    }
}

/// Pairs all of the fewer, in order, each with one that is like it in place and size.
pub(super) fn by_place(looks: &[Vec<Look>; 2], work: &mut usize) -> Vec<[usize; 2]> {
    let frames = looks
        .each_ref()
        .map(|all| all.iter().map(|it| it.bounds).reduce(|a, b| a.union(b)).unwrap_or_default());
    let cost = |[i, j]: [usize; 2]| Look::unlikeness([&looks[0][i], &looks[1][j]], frames);
    cheapest(looks.each_ref().map(Vec::len), &cost, work)
}

/// Into groups that have one key.
fn sorted(groups: &Groups, key: &dyn Fn(usize, usize) -> u64) -> Vec<Groups> {
    let mut sorted: BTreeMap<u64, Groups> = BTreeMap::new();
    for (end, all) in groups.iter().enumerate() {
        all.iter().for_each(|&at| sorted.entry(key(end, at)).or_default()[end].push(at));
    }
    sorted.into_values().collect()
}

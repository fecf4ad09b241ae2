//! Breaks a paragraph's clusters into lines, as many words to each as fit, and puts each line in order from left to right.

use super::shaping::{Cluster, Shaper};

/// Between tab stops, in ems, and for a monospace font in its characters.
const TAB_WIDTH: f64 = 2.0;
const TAB_CHARACTERS: f64 = 4.0;
const SOFT_HYPHEN: char = '\u{ad}';

/// A line may end with any number of these, and they then take no room.
fn is_blank(cluster: &Cluster) -> bool {
    cluster.first.is_whitespace() && !['\u{a0}', '\u{2007}', '\u{202f}'].contains(&cluster.first)
}

/// Each has its clusters from left to right. `level` is the paragraph's own, and `width` is in ems.
pub(super) fn of(
    mut clusters: Vec<Cluster>,
    level: u8,
    width: f64,
    shaper: &mut Shaper,
) -> Vec<Vec<Cluster>> {
    let has = |character: char| clusters.iter().any(|cluster| cluster.first == character);
    let space = (shaper.first_face().is_monospace && has('\t')).then(|| shaper.single(" ")).flatten();
    let tab = space.map(|space| TAB_CHARACTERS * space.advance).filter(|tab| *tab > 0.0).unwrap_or(TAB_WIDTH);
    let hyphen = has(SOFT_HYPHEN).then(|| shaper.single("-")).flatten();
    let (mut lengths, mut start) = (Vec::new(), 0);
    while start < clusters.len() || lengths.is_empty() {
        let length =
            fitting(&mut clusters[start..], width, tab, hyphen.as_ref().map_or(0.0, |it| it.advance));
        lengths.push(length);
        start += length;
    }
    let mut rest = clusters.into_iter();
    let line = |length: usize| {
        let mut line: Vec<Cluster> = rest.by_ref().take(length).collect();
        let is_wrapped = rest.len() > 0;
        for blank in line.iter_mut().rev().take_while(|it| is_blank(it)).filter(|_| width.is_finite()) {
            (blank.advance, blank.level) = (0.0, level);
        }
        if let (true, Some(last), Some(hyphen)) = (is_wrapped, line.last_mut(), &hyphen)
            && last.first == SOFT_HYPHEN
        {
            *last = Cluster { graphemes: last.graphemes.clone(), level: last.level, ..hyphen.clone() };
        }
        reorder(&mut line);
        line
    };
    lengths.into_iter().map(line).collect()
}

/// How many of `clusters` go on a line, whose tabs it gives their widths.
fn fitting(clusters: &mut [Cluster], width: f64, tab: f64, hyphen: f64) -> usize {
    // A width that was measured from the same words must hold them.
    let width = width * (1.0 + 1e-9);
    let (mut x, mut between_words, mut between_letters) = (0.0, None, None);
    for at in 0..clusters.len() {
        if at > 0 && clusters[at].graphemes.start >= clusters[at - 1].graphemes.end {
            let (before, own) = (&clusters[at - 1], &clusters[at]);
            if own.may_start_line && (before.first != SOFT_HYPHEN || x + hyphen <= width) {
                between_words = Some(at);
            }
            // Even a word that is longer than a line keeps its punctuation.
            if before.first.is_alphanumeric() && own.first.is_alphanumeric() {
                between_letters = Some(at);
            }
        }
        if clusters[at].first == '\t' {
            clusters[at].advance = ((x / tab + 1e-9).floor() + 1.0) * tab - x;
        }
        x += clusters[at].advance;
        if x > width
            && !is_blank(&clusters[at])
            && let Some(length) = between_words.or(between_letters)
        {
            return length;
        }
    }
    clusters.len()
}

/// Rule L2 of UAX 9.
fn reorder(line: &mut [Cluster]) {
    for level in (1..=line.iter().map(|cluster| cluster.level).max().unwrap_or(0)).rev() {
        line.split_mut(|cluster| cluster.level < level).for_each(<[Cluster]>::reverse);
    }
}

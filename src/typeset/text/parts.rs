//! Places the lines of a string, and gives each grapheme the curves of its glyphs.

use std::sync::Arc;

use kurbo::Affine;
use unicode_segmentation::UnicodeSegmentation;

use super::glyphs::{Glyph, glyph};
use super::shaping::{Cluster, Shaper};
use super::{Setting, TextStyle, ligatures, lines};
use crate::base::random::combine;
use crate::vector::{Brush, Part, Piece, Shape, Source, SourceKind};

pub(super) fn set(string: &str, style: &TextStyle) -> Setting {
    let (whole, graphemes): (Arc<str>, Vec<&str>) = (string.into(), string.graphemes(true).collect());
    let (mut shape, mut starts) = (Shape::default(), vec![0]);
    for grapheme in &graphemes {
        let start = starts[starts.len() - 1];
        let source =
            Source { whole: whole.clone(), range: start..start + grapheme.len(), kind: SourceKind::Text };
        starts.push(source.range.end);
        shape.parts.push(Part { source: Some(source), ..Part::default() });
    }
    let (mut shaper, mut rows, mut first) = (Shaper::new(style), Vec::new(), 0);
    for paragraph in graphemes.split(|it| ["\n", "\r\n", "\u{2028}", "\u{2029}"].contains(it)) {
        let text = &string[starts[first]..starts[first + paragraph.len()]];
        let (clusters, level) = shaper.paragraph(text, paragraph, first);
        rows.extend(lines::of(clusters, level, style.width, &mut shaper));
        first += paragraph.len() + 1;
    }
    let top = ((rows.len() - 1) as f64 * style.line_height - shaper.first_face().cap_height) / 2.0;
    let mut widest: f64 = 0.0;
    for (row, line) in rows.iter().enumerate() {
        let width = line.iter().map(|cluster| cluster.advance).sum();
        let mut x = style.align.left(width);
        for cluster in line {
            add(&mut shape, cluster, Affine::translate((x, top - row as f64 * style.line_height)));
            x += cluster.advance;
        }
        widest = widest.max(width);
    }
    shape.baseline = Some(top);
    Setting { shape: Arc::new(shape), width: widest, missing: shaper.missing }
}

/// The graphemes of a ligature each get an equal stretch of it.
fn add(shape: &mut Shape, cluster: &Cluster, place: Affine) {
    let (cut, count) = (&cluster.cut, cluster.graphemes.len());
    let owner = |stretch: usize| {
        cluster.graphemes.start + if cluster.level % 2 == 1 { count - 1 - stretch } else { stretch }
    };
    let stretch_at = |x: f64| ((x / cluster.advance * count as f64) as usize).min(count - 1);
    for placed in &cluster.glyphs {
        let x = placed.pen + placed.offset.0;
        let (offset, likeness) =
            (Affine::translate((x, placed.offset.1)), combine(cut.key, placed.id.into()));
        match &*glyph(cut, placed.id) {
            Glyph::Colored(drawn) => {
                let parts = shape.parts.len();
                shape.append(drawn.clone().transformed(place * offset), None);
                let pieces: Vec<Piece> = shape.parts.drain(parts..).flat_map(|part| part.pieces).collect();
                give(&mut shape.parts[cluster.graphemes.start], pieces, likeness);
            }
            Glyph::Plain(path) if path.is_empty() => {}
            Glyph::Plain(path) => {
                let transform = place * Affine::skew(cut.slant, 0.0) * offset;
                let piece = |path| vec![Piece { transform, ..Piece::filled(path, Brush::PEN) }];
                if count == 1 || placed.is_mark {
                    let stretch = if count == 1 { 0 } else { stretch_at(x + path.control_box().center().x) };
                    give(&mut shape.parts[owner(stretch)], piece(path.clone()), likeness);
                    continue;
                }
                let mut rest = (**path).clone();
                for stretch in 0..count {
                    let mut share = std::mem::take(&mut rest);
                    if stretch + 1 < count {
                        let edge = cluster.advance * (stretch + 1) as f64 / count as f64;
                        [share, rest] = ligatures::halves(&share, edge - x);
                    }
                    if !share.is_empty() {
                        let likeness = combine(likeness, (stretch * count + count) as u64);
                        give(&mut shape.parts[owner(stretch)], piece(Arc::new(share)), likeness);
                    }
                }
            }
        }
    }
}

fn give(part: &mut Part, pieces: Vec<Piece>, likeness: u64) {
    part.likeness = Some(part.likeness.map_or(likeness, |earlier| combine(earlier, likeness)));
    if part.pieces.is_empty() { part.pieces = pieces } else { part.pieces.extend(pieces) }
}

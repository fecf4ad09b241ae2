//! Finds the glyphs of a text that touch. Filled one by one, the halves of a ligature would show a seam, and joined letters
//! that are half transparent a dark patch.

use kurbo::{Affine, BezPath, ParamCurve, PathEl, PathSeg, Point, Rect};

use super::{Ink, Part, Piece, Rule, Shape, SourceKind};

impl Shape {
    /// Its pieces in order, in groups that are each to be filled as one path. Most groups are of one.
    pub fn joined_pieces(&self) -> Vec<Vec<&Piece>> {
        let mut groups: Vec<Vec<&Piece>> = Vec::new();
        let mut open: Option<(&Part, Rect)> = None;
        for (part, piece) in self.parts.iter().flat_map(|part| part.pieces.iter().map(move |it| (part, it))) {
            let own =
                is_glyph(part, piece).then(|| piece.transform.transform_rect_bbox(piece.path.control_box()));
            let (mut so_far, last) = (own, groups.last_mut());
            match (own, open, last) {
                (Some(own), Some((before, all)), Some(group))
                    if follows(before, part)
                        && is_alike(group[0], piece)
                        && own.inflate(1e-6 * own.width(), 1e-6 * own.height()).overlaps(all) =>
                {
                    so_far = Some(all.union(own));
                    group.push(piece);
                }
                _ => groups.push(vec![piece]),
            }
            open = so_far.map(|all| (part, all));
        }
        groups
    }

    /// The path of each piece in the shape's space, to be stroked: left open where a ligature was cut.
    pub fn seamless_paths(&self) -> Vec<BezPath> {
        let mut paths = Vec::new();
        for group in self.joined_pieces() {
            for (at, piece) in group.iter().enumerate() {
                // The shares of one glyph have one transform.
                let beside = [at.wrapping_sub(1), at + 1].into_iter().filter_map(|at| group.get(at));
                let beside = beside.filter(|other| other.transform == piece.transform);
                let cuts: Vec<PathSeg> =
                    beside.flat_map(|other| other.path.segments()).filter(is_upright).collect();
                let is_near = |a: Point, b: Point| (a - b).hypot2() < 1e-18;
                let is_cut = |own: &PathSeg| {
                    is_upright(own)
                        && cuts
                            .iter()
                            .any(|it| is_near(it.start(), own.end()) && is_near(it.end(), own.start()))
                };
                paths.push(if cuts.is_empty() {
                    piece.placed()
                } else {
                    piece.transform * without(&piece.path, is_cut)
                });
            }
        }
        paths
    }
}

fn is_upright(segment: &PathSeg) -> bool {
    matches!(segment, PathSeg::Line(line) if (line.p1.x - line.p0.x).abs() < 1e-9)
}

fn without(path: &BezPath, is_cut: impl Fn(&PathSeg) -> bool) -> BezPath {
    let mut kept = BezPath::new();
    for contour in path.elements().split_inclusive(|element| *element == PathEl::ClosePath) {
        let mut segments: Vec<PathSeg> = kurbo::segments(contour.iter().copied()).collect();
        match segments.iter().position(&is_cut) {
            Some(cut) => {
                segments.rotate_left(cut);
                kept.extend(BezPath::from_path_segments(segments.into_iter().filter(|it| !is_cut(it))));
            }
            None => kept.extend(contour.iter().copied()),
        }
    }
    kept
}

impl Piece {
    /// One of the groups of [`Shape::joined_pieces`], as a single piece.
    pub fn of_joined(group: &[&Piece]) -> Piece {
        let first = Piece::clone(group[0]);
        if group.len() == 1 {
            return first;
        }
        let path: BezPath = group.iter().flat_map(|piece| piece.placed()).collect();
        Piece { path: path.into(), transform: Affine::IDENTITY, ..first }
    }
}

/// The outlines of text all run one way round, so where they overlap they do not cancel. Those of emoji may not.
fn is_glyph(part: &Part, piece: &Piece) -> bool {
    let is_solid = |piece: &Piece| piece.fill.as_ref().is_some_and(|it| matches!(it.ink, Ink::Solid { .. }));
    part.source.as_ref().is_some_and(|source| source.kind != SourceKind::Formula)
        && (piece.line.is_none() && piece.rule == Rule::NonZero && is_solid(piece))
        && part.pieces.iter().all(|other| other.fill == piece.fill)
}

fn follows(before: &Part, part: &Part) -> bool {
    let (Some(earlier), Some(own)) = (&before.source, &part.source) else { return false };
    std::ptr::eq(before, part) || earlier.range.end <= own.range.start
}

fn is_alike(one: &Piece, other: &Piece) -> bool {
    (&one.fill, one.layer) == (&other.fill, other.layer)
        && one.transform.determinant() * other.transform.determinant() > 0.0
}

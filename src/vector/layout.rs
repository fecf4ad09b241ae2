//! Puts shapes beside one another, and in rows, columns and grids, by the boxes round their ink.

use kurbo::{Affine, Point, Rect, Vec2};

use super::shape::Item;
use super::{Part, Shape, norm};

/// The point of a box that is at `anchor`, whose x and y run from -1 to 1 across it.
pub(crate) fn anchor_of(bounds: Rect, anchor: Vec2) -> Point {
    let between = |low: f64, high: f64, at: f64| (low * (1.0 - at) + high * (1.0 + at)) / 2.0;
    Point::new(between(bounds.x0, bounds.x1, anchor.x), between(bounds.y0, bounds.y1, anchor.y))
}

/// How shapes that are side by side line up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Level {
    Top,
    Center,
    Bottom,
    /// Writing stands on one line, and the rest is centred on the writing.
    Baseline,
}

impl Shape {
    /// The box that it is laid out by. One that draws nothing is a point at the origin.
    pub fn room(&self) -> Rect {
        self.reach().into_iter().chain(self.kept).reduce(|all, one| all.union(one)).unwrap_or_default()
    }

    /// How far its ink goes along a unit vector.
    fn reach_along(&self, direction: Vec2) -> f64 {
        let onto_x = Affine::new([direction.x, -direction.y, direction.y, direction.x, 0.0, 0.0]);
        self.clone().transformed(onto_x).room().x1
    }

    /// The move that takes it out from the centre of `other`, or from a point, until a straight strip `gap` wide lies between them.
    pub fn way_beyond(&self, other: Option<&Shape>, center: Point, direction: Vec2, gap: f64) -> Vec2 {
        let (direction, own) = (direction / norm(direction), self.room().center());
        let ahead = other.map_or(0.0, |other| other.reach_along(direction) - center.to_vec2().dot(direction));
        let behind = self.reach_along(-direction) + own.to_vec2().dot(direction);
        center - own + direction * (ahead + gap + behind)
    }

    /// The shapes that it was laid out from, each where it was put. Empty if it was not made so.
    pub fn into_items(mut self) -> Vec<Shape> {
        let mut items: Vec<(Vec<usize>, Option<f64>)> = Vec::new();
        for (at, part) in self.parts.iter_mut().enumerate() {
            let Some(Item { index, baseline }) = part.items.pop() else { continue };
            items.resize_with(items.len().max(index + 1), Default::default);
            items[index].0.push(at);
            items[index].1 = baseline;
        }
        items.into_iter().map(|(parts, baseline)| Shape { baseline, ..self.subset(&parts) }).collect()
    }

    /// One shape, from which [`Shape::into_items`] gives these back.
    pub fn of_items(items: impl IntoIterator<Item = Shape>) -> Shape {
        let mut whole = Shape::default();
        for (index, mut shape) in items.into_iter().enumerate() {
            // An empty item must keep its place in the list.
            if shape.parts.is_empty() {
                shape.parts.push(Part::default());
            }
            let item = Item { index, baseline: shape.baseline.take() };
            shape.parts.iter_mut().for_each(|part| part.items.push(item));
            whole.append(shape, None);
        }
        whole
    }
}

/// A shape in a table.
pub(crate) struct Cell {
    pub shape: Shape,
    pub room: Rect,
    /// The x that lines up with those of the others in its column.
    pub x: f64,
}

/// How a table is spaced. A row is a table with one row, and a column one with one column.
pub(crate) struct Spacing {
    pub gap: Vec2,
    pub level: Level,
    /// Whether every column is as wide as the widest, and every row as high as the highest.
    pub is_even: bool,
}

/// The cells, moved to their places in a table that is centred on the origin. Rows may be of any lengths.
pub(crate) fn table(rows: Vec<Vec<Cell>>, spacing: &Spacing) -> Vec<Vec<Shape>> {
    let levels: Vec<Vec<f64>> = rows.iter().map(|row| levels(row, spacing.level)).collect();
    let mut columns = vec![Band::EMPTY; rows.iter().map(Vec::len).max().unwrap_or(0)];
    let mut lines = vec![Band::EMPTY; rows.len()];
    for ((row, levels), line) in rows.iter().zip(&levels).zip(&mut lines) {
        for ((cell, y), column) in row.iter().zip(levels).zip(&mut columns) {
            *column = column.with(Band { before: cell.x - cell.room.x0, after: cell.room.x1 - cell.x });
            *line = line.with(Band { before: cell.room.y1 - y, after: y - cell.room.y0 });
        }
    }
    let xs = spread(&columns, spacing.gap.x, spacing.is_even);
    let downs = spread(&lines, spacing.gap.y, spacing.is_even);
    let placed = |((row, levels), down): ((Vec<Cell>, &Vec<f64>), f64)| {
        let cells = row.into_iter().zip(levels).zip(&xs);
        cells
            .map(|((cell, y), x)| cell.shape.transformed(Affine::translate((x - cell.x, -down - y))))
            .collect()
    };
    rows.into_iter().zip(&levels).zip(downs).map(placed).collect()
}

/// For each cell of a row, the y that lines up with those of the others.
fn levels(row: &[Cell], level: Level) -> Vec<f64> {
    let standing = row.iter().filter_map(|cell| Some(cell.room - Vec2::new(0.0, cell.shape.baseline?)));
    let middle = standing.reduce(|all, one| all.union(one)).map_or(0.0, |all| all.center().y);
    let y = |cell: &Cell| match level {
        Level::Top => cell.room.y1,
        Level::Center => cell.room.center().y,
        Level::Bottom => cell.room.y0,
        Level::Baseline => cell.shape.baseline.unwrap_or(cell.room.center().y - middle),
    };
    row.iter().map(y).collect()
}

/// How far a row or a column reaches on each side of the line that it is lined up on.
#[derive(Clone, Copy)]
struct Band {
    before: f64,
    after: f64,
}

impl Band {
    const EMPTY: Band = Band { before: f64::NEG_INFINITY, after: f64::NEG_INFINITY };

    fn with(self, other: Band) -> Band {
        Band { before: self.before.max(other.before), after: self.after.max(other.after) }
    }

    fn or_line(self) -> Band {
        if self.before == f64::NEG_INFINITY { Band { before: 0.0, after: 0.0 } } else { self }
    }
}

/// Where each band's line is, when they follow one another and their ink is centred on 0.
fn spread(bands: &[Band], gap: f64, is_even: bool) -> Vec<f64> {
    let widest = bands.iter().fold(Band::EMPTY, |all, one| all.with(*one));
    let (mut next, mut ink) = (0.0, Band::EMPTY);
    let mut lines = Vec::with_capacity(bands.len());
    for band in bands {
        let (own, room) = (band.or_line(), if is_even { widest } else { *band }.or_line());
        let line = next + room.before;
        ink = ink.with(Band { before: own.before - line, after: line + own.after });
        next = line + room.after + gap;
        lines.push(line);
    }
    lines.into_iter().map(|line| line - (ink.after - ink.before) / 2.0).collect()
}

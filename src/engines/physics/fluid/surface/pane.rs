//! Where the fluid lies flat on a wall of its tank. A few large triangles there are far quicker to draw than two a cell.

use super::block::CELLS;

/// For each row of cells across a wall, a bit for each that is all wet.
pub(super) type WetCells = [u16; CELLS as usize];

/// A rectangle in a wall.
pub(super) struct Pane {
    pub wall: usize,
    /// Every vertex round it, anticlockwise from outside, and which four of those are its corners.
    pub outline: Vec<u32>,
    pub corners: [u32; 4],
}

impl Pane {
    /// Covers the wet cells. `vertex` gives the one at a column and a row.
    pub fn cover(
        wall: usize,
        mut wet: WetCells,
        vertex: impl Fn(usize, usize) -> u32,
        panes: &mut Vec<Pane>,
    ) {
        for top in 0..wet.len() {
            while wet[top] != 0 {
                let left = wet[top].trailing_zeros() as usize;
                let right = left + (wet[top] >> left).trailing_ones() as usize;
                let run = (1 << right) - (1 << left);
                let bottom = (top..wet.len()).find(|row| wet[*row] & run != run).unwrap_or(wet.len());
                wet[top..bottom].iter_mut().for_each(|row| *row &= !run);

                let mut outline = Vec::with_capacity(2 * (right - left + bottom - top));
                outline.extend((left..right).map(|column| vertex(column, top)));
                outline.extend((top..bottom).map(|row| vertex(right, row)));
                outline.extend((left..right).rev().map(|column| vertex(column + 1, bottom)));
                outline.extend((top..bottom).rev().map(|row| vertex(left, row + 1)));
                if wall.is_multiple_of(2) {
                    outline.reverse();
                }
                let corners =
                    [vertex(left, top), vertex(right, top), vertex(right, bottom), vertex(left, bottom)];
                panes.push(Pane { wall, outline, corners });
            }
        }
    }
}

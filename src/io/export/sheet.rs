//! A contact sheet: pictures in rows, each with a caption.

use glam::vec2;

use super::paper::{Paper, TextStyle};
use super::theme;
use crate::scene::Picture;
use crate::typeset::text::Align;

const GAP: usize = 12;
const CAPTION_HEIGHT: usize = 28;
/// However small the pictures, a caption has this much room.
const NARROWEST_CELL: usize = 130;

pub(crate) struct Cell {
    pub picture: Picture,
    pub caption: String,
    /// Set fainter, at the right.
    pub note: String,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub cells: usize,
    pub columns: usize,
    /// Of each picture.
    pub size: (usize, usize),
}

impl Layout {
    /// The number of columns that brings a sheet nearest to 16:9 while leaving few gaps in its last row.
    pub fn columns_for(cells: usize, size: (usize, usize)) -> usize {
        let cost = |&columns: &usize| {
            let rows = cells.div_ceil(columns);
            let shape = (columns * size.0) as f64 / (rows * size.1) as f64 / (16.0 / 9.0);
            // The last term breaks ties in favour of the wider sheet.
            shape.max(1.0 / shape) + 0.3 * (rows * columns - cells) as f64 - 0.02 * columns as f64
        };
        (1..=cells).min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(1)
    }

    fn step(self) -> (usize, usize) {
        (self.size.0.max(NARROWEST_CELL) + GAP, self.size.1 + CAPTION_HEIGHT + GAP / 2)
    }

    /// Of the whole sheet.
    pub fn extent(self) -> (usize, usize) {
        (GAP + self.columns * self.step().0, GAP + self.cells.div_ceil(self.columns) * self.step().1)
    }

    /// Takes one cell at a time, so that only the sheet is held in memory.
    pub fn draw<E>(self, cells: impl IntoIterator<Item = Result<Cell, E>>) -> Result<Picture, E> {
        let mut sheet = Picture::filled(self.extent().0, self.extent().1, theme::PAGE);
        let mut paper = Paper::new(&mut sheet);
        let (step, room) = (self.step(), (self.step().0 - GAP) as f32);
        let caption = TextStyle::new(14.0, theme::TEXT);
        let note = TextStyle::new(14.0, theme::FAINT_TEXT).aligned(Align::Right);
        for (index, cell) in cells.into_iter().enumerate() {
            let cell = cell?;
            let (x, y) = (GAP + index % self.columns * step.0, GAP + index / self.columns * step.1);
            paper.blit(&cell.picture, x as isize, y as isize);
            let at = vec2(x as f32, (y + self.size.1 + CAPTION_HEIGHT / 2) as f32);
            let used = paper.text(&caption.fit(&cell.caption, room), at, caption);
            if used + note.width(&cell.note) + 6.0 <= room {
                paper.text(&cell.note, at + vec2(room, 0.0), note);
            }
        }
        drop(paper);
        Ok(sheet)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grid_suits_the_pictures() {
        assert_eq!([12, 9, 2].map(|cells| Layout::columns_for(cells, (1280, 720))), [4, 3, 2]);
        assert_eq!(Layout::columns_for(12, (720, 1280)), 6);
        assert_eq!(Layout::columns_for(1, (5, 5)), 1);
    }
}

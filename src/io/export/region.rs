//! The part of a picture that a frame of a GIF or an APNG has to store.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Region {
    pub left: usize,
    pub top: usize,
    pub width: usize,
    pub height: usize,
}

impl Region {
    /// The box around the pixels that differ between two pictures `width` wide. Both formats need a frame to
    /// hold something, so with no difference it is the first pixel.
    pub fn changed(before: &[[u8; 4]], after: &[[u8; 4]], width: usize) -> Region {
        let (mut left, mut right, mut rows) = (width, 0, None);
        for (y, (before, after)) in before.chunks(width).zip(after.chunks(width)).enumerate() {
            if before != after {
                left = (0..left).find(|&x| before[x] != after[x]).unwrap_or(left);
                right = (right..width).rfind(|&x| before[x] != after[x]).unwrap_or(right);
                rows.get_or_insert((y, y)).1 = y;
            }
        }
        match rows {
            Some((top, bottom)) => Region { left, top, width: right + 1 - left, height: bottom + 1 - top },
            None => Region { left: 0, top: 0, width: 1, height: 1 },
        }
    }

    /// The indices of each of its rows, in a picture `width` wide.
    pub fn rows(self, width: usize) -> impl Iterator<Item = Range<usize>> + Clone {
        (self.top..self.top + self.height)
            .map(move |y| y * width + self.left..y * width + self.left + self.width)
    }
}

//! The lines along which a function of a point has some value, by marching squares.
//!
//! Coarse cells are quartered wherever the value is within their reach, and from each fine cell that it crosses the
//! line is followed both ways. So the function is called only near its lines, and they have no cracks.

use glam::{DVec2, DVec3, IVec2};

use super::Window;
use super::lines::{Runs, thinned};

/// Coarse cells along the window's longer side, and fine ones along a coarse one.
const COARSE: f64 = 32.0;
const FINE: i32 = 16;
/// The corners of a cell, anticlockwise. Its side k goes from corner k to the next.
const CORNERS: [IVec2; 4] = [IVec2::new(0, 0), IVec2::new(1, 0), IVec2::new(1, 1), IVec2::new(0, 1)];
const NEIGHBOURS: [IVec2; 4] = [IVec2::NEG_Y, IVec2::X, IVec2::Y, IVec2::NEG_X];
/// Past this many calls for one value, a change of sign is believed without a second look.
const MOST_CHECKS: usize = 100_000;

pub(crate) struct Contours<'a> {
    function: &'a mut dyn FnMut(DVec2) -> f64,
    window: Window,
    origin: DVec2,
    side: f64,
    cells: IVec2,
    /// For each corner, one more than its index in `values`, or 0 if the function has not been called there.
    slots: Vec<u32>,
    values: Vec<f64>,
    level: f64,
    checks: usize,
    /// For each cell, a bit for each side through which a line has been followed.
    passed: Vec<u8>,
}

impl<'a> Contours<'a> {
    pub fn new(function: &'a mut dyn FnMut(DVec2) -> f64, window: Window) -> Contours<'a> {
        let half = window.half.truncate();
        let side = 2.0 * half.max_element() / (COARSE * f64::from(FINE) - 1.0);
        let cells = ((2.0 * half / side + 0.9) / f64::from(FINE)).ceil().as_ivec2() * FINE;
        // Off any round number, where a corner would be just on a line or a pole.
        let origin = -half - side * DVec2::new(0.381_966, 0.577_216);
        let (slots, values, passed) =
            (vec![0; (cells + 1).element_product() as usize], Vec::new(), Vec::new());
        Contours { function, window, origin, side, cells, slots, values, level: 0.0, checks: 0, passed }
    }

    /// A line that is closed ends where it starts.
    pub fn at(&mut self, level: f64) -> Runs {
        (self.level, self.checks, self.passed) = (level, 0, vec![0; self.cells.element_product() as usize]);
        let (coarse, mut lines) = (self.cells / FINE, Vec::new());
        for index in 0..coarse.element_product() {
            self.search(FINE * IVec2::new(index / coarse.y, index % coarse.y), FINE, &mut lines);
        }
        let shown = lines.iter().flat_map(|line| self.window.line(line));
        shown.map(|run| thinned(&run, self.window.tolerance() / 2.0)).collect()
    }

    fn place(&self, corner: IVec2) -> DVec2 {
        self.origin + self.side * corner.as_dvec2()
    }

    fn value(&mut self, corner: IVec2) -> f64 {
        let (index, place) = ((corner.y * (self.cells.x + 1) + corner.x) as usize, self.place(corner));
        if self.slots[index] == 0 {
            self.values.push((self.function)(place));
            self.slots[index] = self.values.len() as u32;
        }
        (self.values[self.slots[index] as usize - 1] - self.level).clamp(-1e300, 1e300)
    }

    fn search(&mut self, cell: IVec2, size: i32, lines: &mut Runs) {
        let values = CORNERS.map(|corner| self.value(cell + size * corner));
        if size == 1 {
            for side in (0..4).filter(|side| values[*side] >= 0.0 && values[(side + 1) % 4] < 0.0) {
                lines.extend(self.line_through(cell, side));
            }
            return;
        }
        let ends = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
        let (low, high) = values.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), ends);
        // A loop may lie between corners that are no further from the level than from each other.
        let is_near = low.max(-high) < high - low;
        if is_near || low <= high && values.iter().any(|value| value.is_nan()) {
            CORNERS.iter().for_each(|corner| self.search(cell + size / 2 * corner, size / 2, lines));
        }
    }

    /// The line that crosses a side of a cell, unless it has been followed.
    fn line_through(&mut self, cell: IVec2, side: usize) -> Option<Vec<DVec3>> {
        if !self.pass(cell, side)? {
            return None;
        }
        let start = self.crossing(cell, side)?;
        let (mut line, is_closed) = self.follow(cell + NEIGHBOURS[side], (side + 2) % 4);
        line.reverse();
        line.push(start);
        line.extend(if is_closed { Vec::new() } else { self.follow(cell, side).0 });
        Some(line)
    }

    /// Notes a side as passed, and tells whether that is new. `None` outside the grid.
    fn pass(&mut self, cell: IVec2, side: usize) -> Option<bool> {
        let is_inside = cell.cmpge(IVec2::ZERO).all() && cell.cmplt(self.cells).all();
        let bits = is_inside.then(|| &mut self.passed[(cell.y * self.cells.x + cell.x) as usize])?;
        Some(std::mem::replace(bits, *bits | 1 << side) & 1 << side == 0)
    }

    /// The crossings after coming into a cell by a side, and whether they lead back to one that was passed.
    fn follow(&mut self, mut cell: IVec2, mut side: usize) -> (Vec<DVec3>, bool) {
        let mut line = Vec::new();
        while self.pass(cell, side).is_some() {
            let Some(exit) = self.exit(cell, side) else { break };
            let is_new = self.pass(cell, exit) == Some(true);
            let Some(point) = self.crossing(cell, exit) else { break };
            line.push(point);
            if !is_new {
                return (line, true);
            }
            (cell, side) = (cell + NEIGHBOURS[exit], (exit + 2) % 4);
        }
        (line, false)
    }

    fn exit(&mut self, cell: IVec2, entry: usize) -> Option<usize> {
        let values = CORNERS.map(|corner| self.value(cell + corner));
        if values.iter().any(|value| value.is_nan()) {
            return None;
        }
        let is_crossed = |side: &usize| (values[*side] < 0.0) != (values[(side + 1) % 4] < 0.0);
        let [next, across, last] = [1, 2, 3].map(|turn| (entry + turn) % 4);
        if !(0..4).all(|side| is_crossed(&side)) {
            return [next, across, last].into_iter().find(is_crossed);
        }
        // At a saddle, the line goes round the corner that differs from the middle.
        Some(if (values.iter().sum::<f64>() < 0.0) == (values[next] < 0.0) { last } else { next })
    }

    /// Where the level is along a side whose ends differ in sign. `None` if the function jumps over it.
    fn crossing(&mut self, cell: IVec2, side: usize) -> Option<DVec3> {
        // In one order from both cells, so that a closed line ends on the very point that it starts from.
        let mut corners = [side, (side + 1) % 4].map(|corner| cell + CORNERS[corner]);
        corners.sort_by_key(IVec2::to_array);
        let [mut a, mut b] = corners.map(|corner| (self.place(corner), self.value(corner)));
        let guess = |a: (DVec2, f64), b: (DVec2, f64)| a.0.lerp(b.0, a.1 / (a.1 - b.1));
        let first = guess(a, b);
        if self.checks >= MOST_CHECKS || self.check(first).abs() <= 0.25 * a.1.abs().min(b.1.abs()) {
            return Some(first.extend(0.0));
        }
        let mut spreads = [0.0; 2];
        for spread in &mut spreads {
            for _ in 0..8 {
                let middle = a.0.midpoint(b.0);
                let value = self.check(middle);
                *(if (value < 0.0) == (a.1 < 0.0) { &mut a } else { &mut b }) = (middle, value);
            }
            *spread = (a.1 - b.1).abs();
        }
        (spreads[1] < 0.5 * spreads[0]).then(|| guess(a, b).extend(0.0))
    }

    fn check(&mut self, place: DVec2) -> f64 {
        self.checks += 1;
        (self.function)(place) - self.level
    }
}

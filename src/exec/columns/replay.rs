//! Drawing in columns: the arguments are worked out for the whole chunk, and then each individual draws in turn.

use glam::DVec3;

use super::plan::Args;
use super::{Chunk, LANES, Mask, lanes};
use crate::base::limits;
use crate::exec::Machine;
use crate::exec::native::Shortcut;
use crate::ir::{Layout, Part, Value};
use crate::scene::{Canvas, Pen};

/// A chunk that draws more than this is left to the bytecode, which needs no log.
const MOST_LOGGED: usize = 1 << 22;

#[derive(Default)]
pub(super) struct Log {
    calls: Vec<Call>,
    args: Value,
}

struct Call {
    drawing: usize,
    mask: Mask,
    /// Where the arguments of the next lane to draw are.
    next: Layout,
    /// How far apart two lanes' arguments are.
    stride: Layout,
    /// The pen's material before and after the last lane made it, if all make it alike.
    materials: Option<(u32, u32)>,
}

impl Log {
    pub fn clear(&mut self) {
        self.calls.clear();
        self.args.clear();
    }
}

impl Chunk<'_> {
    pub(super) fn log(&mut self, drawing: usize, args: &Args, mask: Mask) -> Option<()> {
        let mut logged = std::mem::take(&mut self.registers.log.args);
        let next = Layout { nums: logged.nums.len(), refs: logged.refs.len() };
        let (is_same, layout) = (self.plan.drawings[drawing].is_same, self.plan.drawings[drawing].layout);
        if !is_same && args.refs.is_empty() && mask == Mask::MAX {
            logged.nums.resize(next.nums + LANES * layout.nums, 0.0);
            for (part, column) in args.nums.iter().enumerate() {
                let by_lane = logged.nums[next.nums..].chunks_exact_mut(layout.nums);
                by_lane
                    .zip(self.registers.nums[*column].iter())
                    .for_each(|(own, number)| own[part] = *number);
            }
        } else {
            lanes(if is_same { 1 } else { mask })
                .for_each(|lane| self.registers.gather(args, lane, &mut logged));
        }
        let log = &mut self.registers.log;
        log.args = logged;
        log.calls.push(Call {
            drawing,
            mask,
            next,
            stride: if is_same { Layout::default() } else { layout },
            materials: None,
        });
        (next.nums + next.refs + log.calls.len() < MOST_LOGGED).then_some(())
    }

    /// Makes the logged calls. Each individual starts with `pen`, at its place in `positions`. Returns whether all
    /// went well.
    pub fn replay(&mut self, pen: Pen, positions: [&[f64]; 3]) -> bool {
        let everyone = self.everyone();
        let (Log { calls, args }, machine) = (&mut self.registers.log, &mut *self.machine);
        let is_plain = pen.is_visible && args.view().is_finite() && !self.plan.has_nodes;
        let (allowed, most_shapes) = (limits::WORK.get() as i64, limits::SHAPES.get());
        let [xs, ys, zs] = positions.map(|column| &column[self.range.clone()]);
        let places = xs.iter().zip(ys).zip(zs).map(|((x, y), z)| DVec3::new(*x, *y, *z)).enumerate();
        let start = |canvas: &mut Canvas, place: DVec3| {
            canvas.pen = pen;
            canvas.pen.transform.translation = place;
        };
        // What a cloud of sprites does needs nothing but the canvas.
        let direct = |call: &Call| match self.plan.drawings[call.drawing].native.shortcut {
            Some(Shortcut::Direct(draw)) if is_plain && call.mask == everyone => {
                Some((draw, &args.nums[call.next.nums..], call.stride.nums))
            }
            _ => None,
        };
        if let Some(direct) = calls.iter().map(direct).collect::<Option<Vec<_>>>() {
            let canvas = &mut machine.drawing.canvas;
            for (lane, place) in places {
                start(canvas, place);
                direct.iter().for_each(|(draw, numbers, stride)| draw(canvas, &numbers[lane * stride..]));
            }
            return canvas.size() <= most_shapes;
        }
        for (lane, place) in places {
            start(&mut machine.drawing.canvas, place);
            machine.budget.work = allowed;
            for call in calls.iter_mut().filter(|call| call.mask >> lane & 1 == 1) {
                let (drawing, start, material) =
                    (&self.plan.drawings[call.drawing], call.next, machine.drawing.canvas.pen.material);
                call.next = start + call.stride;
                match (drawing.native.shortcut, call.materials) {
                    (Some(Shortcut::Direct(draw)), _) if is_plain => {
                        draw(&mut machine.drawing.canvas, &args.nums[start.nums..])
                    }
                    (_, Some((before, after))) if before == material => {
                        machine.drawing.canvas.pen.material = after
                    }
                    (shortcut, _) => {
                        machine.registers.args.clear();
                        machine.registers.args.push(args.view().part(&Part::new(start, drawing.layout)));
                        if drawing.places {
                            machine.drawing.canvas.settle_node();
                        }
                        let draw = |machine: &mut Machine| machine.run_native(drawing.native, &drawing.types);
                        if machine.at_site(drawing.site, draw).is_err() {
                            return false;
                        }
                        let is_alike = drawing.is_same && matches!(shortcut, Some(Shortcut::Material));
                        call.materials = is_alike.then_some((material, machine.drawing.canvas.pen.material));
                    }
                }
            }
            machine.budget.note_crowd_work(allowed);
            if machine.drawing.canvas.size() > most_shapes {
                return false;
            }
        }
        true
    }
}

//! Drawing in columns: the arguments are worked out for the whole chunk, and then each individual draws in turn.

use glam::DVec3;

use super::plan::Args;
use super::{Chunk, Mask, lanes};
use crate::base::limits;
use crate::exec::native::Shortcut;
use crate::ir::{Layout, Part, Value};
use crate::scene::Pen;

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
        lanes(if is_same { 1 } else { mask }).for_each(|lane| self.registers.gather(args, lane, &mut logged));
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
        let (Log { calls, args }, machine) = (&mut self.registers.log, &mut *self.machine);
        let is_plain = pen.is_visible && args.view().is_finite() && !self.plan.has_nodes;
        let (allowed, most_shapes) = (limits::WORK.get() as i64, limits::SHAPES.get());
        for (lane, row) in self.range.clone().enumerate() {
            machine.drawing.canvas.pen = pen;
            machine.drawing.canvas.pen.transform.translation =
                DVec3::from(positions.map(|column| column[row]));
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
                        if machine.run_native(drawing.native, &drawing.types).is_err() {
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

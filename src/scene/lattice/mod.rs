//! Free-form deformation. A block draws as usual, and when its lattice closes all that it drew is bent.

mod bend;
mod volume;

use glam::{DAffine3, DVec3, UVec3};

pub(crate) use self::bend::Bender;
pub(crate) use self::volume::Lattice;
use super::nodes::DrawCursor;
use super::{Canvas, Sprite, Stroke};
use crate::base::pass::Pass;

/// A warm yellow (#ffc46b) in linear light.
const CAGE_COLOR: [f32; 4] = [1.0, 0.552, 0.147, 1.0];
/// A line that reaches far outside the box is cut into no more pieces than this.
const MOST_PIECES: f64 = 256.0;

/// A lattice, and the canvas at the start of its block.
pub(crate) struct Opened {
    lattice: Lattice,
    has_cage: bool,
    drawn: DrawCursor,
    nodes: usize,
    labels: usize,
    lamps: usize,
}

/// Why a block could not be bent.
pub(crate) enum Unbendable {
    Text,
    TooFar,
}

impl Canvas {
    /// Saves the pen, and sets the lattice round it.
    pub fn open_lattice(&mut self, lattice: Lattice, has_cage: bool) {
        self.push();
        let (drawn, nodes) = (DrawCursor::of(self.list()), self.nodes.len());
        let (labels, lamps) = (self.scene.labels.len(), self.scene.lighting.lamps.len());
        self.lattices.push(Opened { lattice, has_cage, drawn, nodes, labels, lamps });
    }

    /// Restores the pen and bends what was drawn since. Gives the number of points that it moved.
    pub fn close_lattice(&mut self, bender: &mut Bender) -> Result<usize, Unbendable> {
        self.pop();
        let Some(Opened { lattice, has_cage, drawn, nodes, labels, lamps }) = self.lattices.pop() else {
            return Ok(0);
        };
        let (outward, inward, end) =
            (self.pen.transform, self.pen.transform.inverse(), DrawCursor::of(self.list()));
        if end.outlines > drawn.outlines {
            return Err(Unbendable::Text);
        }
        // A pen that is scaled flat has no box to measure in.
        if !inward.is_finite() {
            return Ok(0);
        }

        let (moves, mut work) = (lattice.fingerprint(), 0);
        for index in drawn.instances..end.instances {
            let instance = self.list().instances[index];
            let shape = &self.scene.meshes[instance.mesh as usize];
            let mesh = bender.bend(&lattice, moves, shape, inward * instance.transform);
            if mesh.positions.iter().any(|position| !position.is_finite()) {
                return Err(Unbendable::TooFar);
            }
            work += mesh.positions.len();
            if work > crate::base::limits::WORK.get() / Self::WORK_PER_POINT {
                return Ok(work);
            }
            let slot = self.scene.meshes.len() as u32;
            self.scene.meshes.push(mesh);
            self.list().instances[index] = super::Instance { mesh: slot, transform: outward, ..instance };
        }

        let carry = |point: DVec3| outward.transform_point3(lattice.map(inward.transform_point3(point)).0);
        let list = self.list();
        for stroke in list.strokes[drawn.strokes..].iter_mut().filter(|it| !it.is_trail) {
            divide(stroke, |along| (inward.transform_vector3(along) / lattice.slab()).abs().max_element());
            stroke.points.iter_mut().for_each(|point| *point = carry(*point));
            work += stroke.points.len();
            if work > crate::base::limits::WORK.get() / Self::WORK_PER_POINT {
                return Ok(work);
            }
        }
        list.sprites[drawn.sprites..]
            .iter_mut()
            .for_each(|it| it.position = carry(it.position.into()).as_vec3());
        self.scene.labels[labels..].iter_mut().for_each(|it| it.point = carry(it.point));
        self.scene.lighting.lamps[lamps..].iter_mut().for_each(|it| it.position = carry(it.position));
        for node in &mut self.nodes[nodes..] {
            node.transform = outward * lattice.carry(inward * node.transform);
        }
        // Only the last pass draws it, so that it is no part of a node's bounds.
        if has_cage && self.pass == Pass::Draw && self.pen.is_visible {
            self.cage(&lattice, outward);
        }
        Ok(work)
    }

    /// What moving a point counts for, against [`crate::base::limits::WORK`].
    pub const WORK_PER_POINT: usize = 8;

    fn cage(&mut self, lattice: &Lattice, outward: DAffine3) {
        let pen = self.pen;
        (self.pen.color, self.pen.material) = (Some(CAGE_COLOR), 0);
        let cell = lattice.size / lattice.cells.as_dvec3();
        let size =
            ((0.012 * lattice.size.length()).min(0.2 * cell.min_element()) * pen.magnification()) as f32;
        for corner in lattice.corners() {
            for axis in (0..3).filter(|&axis| corner[axis] == 0) {
                let row = (0..=lattice.cells[axis]).map(|at| lattice.moved(corner + UVec3::AXES[axis] * at));
                self.stroke(row, None, Vec::new());
            }
            let (position, paint) = (outward.transform_point3(lattice.moved(corner)), self.paint(CAGE_COLOR));
            self.list().sprites.push(Sprite { position: position.as_vec3(), size, paint });
        }
        self.pen = pen;
    }
}

/// Cuts each segment into as many pieces as `slabs` says that it crosses.
fn divide(stroke: &mut Stroke, slabs: impl Fn(DVec3) -> f64) {
    let (points, colors) = (std::mem::take(&mut stroke.points), std::mem::take(&mut stroke.colors));
    for (index, ends) in points.windows(2).enumerate() {
        let pieces = slabs(ends[1] - ends[0]).ceil().clamp(1.0, MOST_PIECES);
        for fraction in (0..pieces as u32).map(|piece| f64::from(piece) / pieces) {
            stroke.points.push(ends[0].lerp(ends[1], fraction));
            stroke
                .colors
                .extend(colors.get(index).map(|color| color.lerp(colors[index + 1], fraction as f32)));
        }
    }
    stroke.points.extend(points.last());
    stroke.colors.extend(colors.last());
}

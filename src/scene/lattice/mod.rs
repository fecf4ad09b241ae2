//! Free-form deformation. A block draws as usual, and when its lattice closes all that it drew is bent.

mod bend;
mod volume;

use std::sync::Arc;

use glam::{DAffine3, DVec3, UVec3};

pub(crate) use self::bend::Bender;
pub(crate) use self::volume::Lattice;
use super::{Canvas, Instance, Mark, Sprite, Stroke};
use crate::base::Pass;
use crate::geometry::Mesh;

/// A warm yellow (#ffc46b) in linear light.
const CAGE_COLOR: [f32; 4] = [1.0, 0.552, 0.147, 1.0];
/// A line that reaches far outside the box is cut into no more pieces than this.
const MOST_PIECES: f64 = 256.0;

/// A lattice, and the canvas at the start of its block.
pub(crate) struct Opened {
    lattice: Lattice,
    has_cage: bool,
    start: Mark,
}

/// Why a block could not be bent.
pub(crate) enum Unbendable {
    Text,
    Shape,
    Mask,
    Volume,
    TooFar,
}

/// A lattice at work on what its block drew.
pub(crate) struct Bending<'a> {
    lattice: &'a Lattice,
    /// Its fingerprint.
    moves: u64,
    inward: DAffine3,
    outward: DAffine3,
    bender: &'a mut Bender,
    meshes: &'a mut Vec<Arc<Mesh>>,
    /// The points that it has moved.
    work: usize,
}

impl Bending<'_> {
    /// A pen that is scaled flat has no box to measure in.
    fn has_stopped(&self) -> bool {
        !self.inward.is_finite() || self.work > crate::base::limits::WORK.get() / Canvas::WORK_PER_POINT
    }

    pub(super) fn point(&self, point: DVec3) -> DVec3 {
        if self.inward.is_finite() {
            self.outward.transform_point3(self.lattice.map(self.inward.transform_point3(point)).0)
        } else {
            point
        }
    }

    pub(super) fn shape(&mut self, instance: &mut Instance) -> Result<(), Unbendable> {
        if self.has_stopped() {
            return Ok(());
        }
        let shape = &self.meshes[instance.mesh as usize];
        let mesh = self.bender.bend(self.lattice, self.moves, shape, self.inward * instance.transform);
        if mesh.positions.iter().any(|position| !position.is_finite()) {
            return Err(Unbendable::TooFar);
        }
        self.work += mesh.positions.len();
        (instance.mesh, instance.transform) = (self.meshes.len() as u32, self.outward);
        self.meshes.push(mesh);
        Ok(())
    }

    pub(super) fn line(&mut self, stroke: &mut Stroke) -> Result<(), Unbendable> {
        if !self.has_stopped() {
            divide(stroke, |along| {
                (self.inward.transform_vector3(along) / self.lattice.slab()).abs().max_element()
            });
            stroke.points.iter_mut().for_each(|point| *point = self.point(*point));
            self.work += stroke.points.len();
        }
        Ok(())
    }
}

impl Canvas {
    /// Saves the pen, and sets the lattice round it.
    pub fn open_lattice(&mut self, lattice: Lattice, has_cage: bool) {
        self.push();
        let start = self.mark();
        self.lattices.push(Opened { lattice, has_cage, start });
    }

    /// Restores the pen and bends what was drawn since. Gives the number of points that it moved.
    pub fn close_lattice(&mut self, bender: &mut Bender) -> Result<usize, Unbendable> {
        self.pop();
        let Some(Opened { lattice, has_cage, start }) = self.lattices.pop() else { return Ok(0) };
        let (outward, inward, scene) = (self.pen_to_world(), self.pen_to_world().inverse(), &mut self.scene);
        let (moves, meshes) = (lattice.fingerprint(), &mut scene.meshes.0);
        let mut bending = Bending { lattice: &lattice, moves, inward, outward, bender, meshes, work: 0 };
        let list = if self.pen.is_on_overlay { &mut scene.overlay } else { &mut scene.world };
        list.since(start.drawn).try_for_each(|primitive| primitive.bend(&mut bending))?;
        if bending.has_stopped() {
            return Ok(bending.work);
        }
        scene.labels.0[start.labels..].iter_mut().for_each(|it| it.point = bending.point(it.point));
        let lamps = &mut scene.lighting.lamps.0[start.lamps..];
        lamps.iter_mut().for_each(|it| it.position = bending.point(it.position));
        let work = bending.work;
        for node in &mut self.nodes[start.nodes..] {
            node.transform = outward * lattice.carry(inward * node.transform);
        }
        // Only the last pass draws it, so that it is no part of a node's bounds.
        if has_cage && self.pass == Pass::Draw && self.pen.is_visible {
            self.cage(&lattice, self.pen.transform);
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
                self.stroke(row, None);
            }
            let (position, paint) = (outward.transform_point3(lattice.moved(corner)), self.paint(CAGE_COLOR));
            self.add(Sprite { position: position.as_vec3(), size, paint });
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
            let color = colors.get(index).map(|color| color.lerp(colors[index + 1], fraction as f32));
            stroke.colors.extend(color);
        }
    }
    stroke.points.extend(points.last());
    stroke.colors.extend(colors.last());
}

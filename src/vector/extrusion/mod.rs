//! A shape as one closed solid.
//!
//! All the outlines of its fills, lines, clips and masks cut the plane into faces, each of which has one look. The faces
//! that show are the solid's two caps, and walls stand where those end. So its colours lie side by side, with no wall
//! between them, and whatever crosses or overlaps, every edge has a triangle on each side.

mod looks;
mod outlines;
mod plan;
mod rim;
mod skin;

use std::collections::BTreeMap;

use glam::{DVec2, IVec2, Vec3};

use self::looks::Looks;
use self::outlines::{Grid, Traced};
use self::plan::{Edge, Plan};
use self::rim::Rim;
use super::Shape;
use crate::geometry::Mesh;
use crate::geometry::color::Color;

/// A gradient or an image is sampled at this many points across, unless those would be closer than the second share of
/// the whole shape.
const SAMPLES_ACROSS: (f64, f64) = (48.0, 1.0 / 256.0);
/// The rings on a bevel's quarter circle, each by how far in it lies: 1 - cos 30° and 1 - cos 60°.
const RINGS: [f64; 2] = [0.134, 0.5];

pub(crate) struct Extrusion {
    /// It has no colours.
    pub mesh: Mesh,
    /// One for each of its points.
    pub tints: Vec<Tint>,
}

/// A colour in sRGB that may depend on the pen's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tint {
    pub own: Vec3,
    /// Multiplies the pen's colour, which is then added.
    pub of_pen: Vec3,
    pub alpha: f32,
}

impl Tint {
    pub const PEN: Tint = Tint { own: Vec3::ZERO, of_pen: Vec3::ONE, alpha: 1.0 };

    pub fn under(self, pen: Color) -> Color {
        let color = self.own.as_dvec3() + self.of_pen.as_dvec3() * glam::DVec3::new(pen.r, pen.g, pen.b);
        Color { r: color.x, g: color.y, b: color.z, a: self.alpha.into() }
    }
}

/// What making a solid may take.
pub(crate) struct Allowance {
    pub points: usize,
    /// What is left of it.
    pub work: usize,
}

pub(crate) enum Unextrudable {
    TooManyPoints,
    TooMuchWork,
    OutOfRange,
}

impl Allowance {
    fn spend(&mut self, work: usize) -> Result<(), Unextrudable> {
        self.work = self.work.checked_sub(work).ok_or(Unextrudable::TooMuchWork)?;
        Ok(())
    }

    /// Of a plan with so many corners, each of which is on both caps and twice on a wall.
    fn allow(&self, corners: usize) -> Result<(), Unextrudable> {
        if corners > self.points / 4 { Err(Unextrudable::TooManyPoints) } else { Ok(()) }
    }
}

impl Shape {
    /// It is centred on z = 0. Its edges are rounded by `bevel`, which is at most half of `depth`, or by as much
    /// as its widest part has room for.
    pub fn extruded(
        &self,
        depth: f64,
        bevel: f64,
        allowance: &mut Allowance,
    ) -> Result<Extrusion, Unextrudable> {
        let traced = Traced::new(self, allowance)?;
        let (grid, mut looks) = (traced.grid, Looks::new(&traced));
        let rough = Plan::new(&traced.edges(), &[], &mut looks, allowance)?;

        // A second plan leaves out the edges that are hidden, and has what colours and bevels need.
        let spacings = spacings(&rough, &looks);
        let mut edges = rough.borders(&spacings);
        let (inside, mut reach) = ((bevel > 0.0).then(|| Rim::of(&rough).inside()), 0.0);
        if let Some(inside) = inside
            && let Some((deepest, ring)) = inside.deepest(bevel / grid.step, allowance)?
        {
            reach = deepest;
            edges.extend(ring);
            for share in RINGS {
                edges.extend(inside.inset(share * reach, allowance)?);
            }
        }
        let is_same = spacings.is_empty() && reach == 0.0 && edges.len() == rough.edge_count;
        let plan = if is_same {
            rough
        } else {
            Plan::new(&edges, &rough.lattice(&spacings), &mut looks, allowance)?
        };
        skin::solid(&plan, &looks, grid, depth, reach * grid.step, allowance)
    }
}

/// For each look whose colour varies, how far apart it is sampled.
fn spacings(plan: &Plan, looks: &Looks) -> BTreeMap<u32, f64> {
    let mut boxes: BTreeMap<u32, [IVec2; 2]> = BTreeMap::new();
    for (corners, look) in plan.triangles.iter().filter(|(_, look)| looks.varies(*look)) {
        for point in corners.map(|corner| plan.points[corner as usize]) {
            let [min, max] = boxes.entry(*look).or_insert([point; 2]);
            (*min, *max) = (point.min(*min), point.max(*max));
        }
    }
    let spacing = |size: DVec2| (size.max_element() / SAMPLES_ACROSS.0).max(Grid::SIDE * SAMPLES_ACROSS.1);
    boxes.into_iter().map(|(look, [min, max])| (look, spacing((max - min).as_dvec2()))).collect()
}

/// The sides of a closed outline.
fn sides(corners: &[IVec2]) -> impl Iterator<Item = Edge> {
    corners.iter().zip(corners.iter().cycle().skip(1)).map(|(&from, &to)| [from, to])
}

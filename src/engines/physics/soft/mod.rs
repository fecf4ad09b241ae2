//! Soft bodies: shapes are filled with tetrahedra, moved by finite elements, and drawn as the tetrahedra bend them.

mod body;
mod carve;
mod cells;
mod clumps;
mod contact;
mod elasticity;
mod embedding;
mod fit;
mod island;
mod matrix;
mod mover;
mod rigid_contacts;
mod samples;
mod soft_contacts;
mod solver;
mod surface;
mod tetrahedra;
mod tick;
mod whole;

pub(crate) use body::{SoftBody, Substance};
use embedding::{Binding, Locator};
use glam::{DVec3, Vec3};
pub(crate) use tetrahedra::{Tetrahedra, Unfillable};
pub(crate) use tick::{find_overcrowded, step_among_bodies};
pub(super) use whole::Whole;

use crate::geometry::Mesh;
use crate::geometry::shapes::sliced;
use crate::scene::Piece;

/// Shapes are cut until their edges are about this many cells long, so that they bend smoothly.
const DRAWN_EDGE: f32 = 0.25;

/// A solid at rest, and the shapes that ride in it.
#[derive(Debug)]
pub(crate) struct SoftMesh {
    pub solid: Tetrahedra,
    /// By point, its share of the mass.
    pub shares: Vec<f64>,
    /// By tetrahedron.
    volumes: Vec<f64>,
    cells: Vec<cells::Cell>,
    pattern: matrix::Pattern,
    clumps: clumps::Clumps,
    outline: surface::Outline,
    locator: Locator,
    skins: Vec<(Mesh, Vec<Binding>)>,
}

impl SoftMesh {
    /// `cells` lie along the longest side of the pieces' bounds.
    pub fn new(pieces: &[Piece], cells: Option<usize>) -> Result<SoftMesh, Unfillable> {
        let solid = Tetrahedra::fill(pieces, cells)?;
        let locator = Locator::new(&solid);
        let edge = Vec3::splat(DRAWN_EDGE * solid.cell().max_element() as f32);
        let skin = |piece: &Piece| {
            let mesh = sliced(&(*piece.mesh).clone().transformed(piece.transform), edge);
            let bindings =
                mesh.positions.iter().map(|point| locator.bind(&solid, point.as_dvec3())).collect();
            (mesh, bindings)
        };
        let skins = pieces.iter().map(skin).collect();
        let ((cells, shares), volumes) = (cells::cells(&solid), solid.volumes(&solid.points).collect());
        let pattern = matrix::Pattern::new(&cells, shares.len());
        let (clumps, outline) = (clumps::Clumps::new(&solid), surface::Outline::new(&solid));
        Ok(SoftMesh { solid, shares, volumes, cells, pattern, clumps, outline, locator, skins })
    }

    /// Each piece, measured from `origin`, when the solid's points are here.
    pub fn bent(&self, points: &[DVec3], origin: DVec3) -> Vec<Mesh> {
        let deformation = self.locator.deformation(&self.solid, points, origin);
        self.skins.iter().map(|(rest, bindings)| deformation.bend(rest, bindings)).collect()
    }
}

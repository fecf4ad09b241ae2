//! Casts rays at shapes as they are drawn. One tree of boxes finds the shapes, and each mesh has another, in its own
//! space, so that moving a mesh never builds that again.

mod faces;
mod round;
mod tree;

use std::ops::Range;
use std::sync::Arc;

use glam::{DAffine3, DVec3};

use crate::geometry::{Bounds, Mesh};
use crate::scene::Piece;
use faces::Faces;
use round::Round;
use tree::Tree;

/// A ray starts on a surface that is this near, as a share of its distance from the origin.
const TOUCHING: f64 = 1e-13;
/// A hit is this far in front of its surface, by the same measure, so that a ray from there starts on the right side.
const CLEARANCE: f64 = 1e-11;
/// A shape whose axes span less than this share of the most that they could is flat.
const FLAT: f64 = 1e-9;

/// The points `from + t * direction`.
#[derive(Clone, Copy)]
struct Line {
    from: DVec3,
    direction: DVec3,
}

/// A ray, and the nearest surface that it has met so far.
pub(crate) struct Ray {
    line: Line,
    touching: f64,
    /// The range, until something is met.
    pub distance: f64,
    /// The surface's, of any length and either way round.
    normal: Option<DVec3>,
    /// How many boxes and surfaces it has been tried against.
    pub tries: usize,
}

impl Ray {
    /// `direction` is a unit.
    pub fn new(from: DVec3, direction: DVec3, range: f64) -> Ray {
        let touching = TOUCHING * (1.0 + from.abs().max_element());
        Ray { line: Line { from, direction }, touching, distance: range, normal: None, tries: 0 }
    }

    /// The point that it has met, and the normal there that faces it.
    pub fn hit(&self) -> Option<(DVec3, DVec3)> {
        let Line { from, direction } = self.line;
        let normal = self.normal?.normalize_or(-direction);
        let normal = if normal.dot(direction) > 0.0 { -normal } else { normal } + DVec3::ZERO;
        let clearance = CLEARANCE * (1.0 + from.abs().max_element() + self.distance);
        Some((from + self.distance * direction + clearance * normal, normal))
    }

    /// Whether a crossing at `t` is nearer than any so far. A surface that it only leaves is not met.
    fn takes(&self, t: f64, is_entering: bool) -> bool {
        let is_nearer = t.max(0.0) < self.distance || t <= self.distance && self.normal.is_none();
        t.is_finite() && is_nearer && t > if is_entering { -self.touching } else { self.touching }
    }
}

/// Shapes that rays can be cast at, numbered in the order that they were drawn.
pub(crate) struct Shapes {
    shapes: Vec<Shape>,
    tree: Arc<Tree>,
}

struct Shape {
    piece: Piece,
    /// From the world to the space of `form`.
    inverse: DAffine3,
    form: Form,
}

#[derive(Clone)]
enum Form {
    Round(Round),
    Faces(Arc<Mesh>, Arc<Faces>),
}

impl Shapes {
    /// A round solid is exact, if its piece says what it is. Whatever is as it was in `earlier` is not built again.
    pub fn new(pieces: Vec<Piece>, earlier: Option<&Shapes>) -> Shapes {
        let known = earlier.map_or(&[][..], |earlier| &earlier.shapes);
        let shape = |(at, piece)| Shape::new(piece, known.get(at));
        let shapes: Vec<Shape> = pieces.into_iter().enumerate().map(shape).collect();
        let is_unmoved = |(a, b): (&Shape, &Shape)| {
            a.piece.transform == b.piece.transform && a.own_bounds() == b.own_bounds()
        };
        let tree = match earlier
            .filter(|_| known.len() == shapes.len() && shapes.iter().zip(known).all(is_unmoved))
        {
            Some(earlier) => earlier.tree.clone(),
            None => Arc::new(Tree::new(shapes.iter().map(Shape::bounds).collect())),
        };
        Shapes { shapes, tree }
    }

    /// Returns the shape that the ray meets, among those that `counts`, if that is the nearest so far.
    pub fn cast(&self, ray: &mut Ray, mut counts: impl FnMut(usize) -> bool) -> Option<usize> {
        let mut met = None;
        self.tree.search(ray.line, ray, |ray, shape| {
            if counts(shape) && self.shapes[shape].cast(ray) {
                met = Some(shape);
            }
        });
        met
    }

    /// Tries each of a few shapes in turn, and returns whether one is the nearest so far.
    pub fn cast_at_each(&self, ray: &mut Ray, shapes: Range<usize>) -> bool {
        self.shapes[shapes].iter().fold(false, |has_met, shape| shape.cast(ray) | has_met)
    }
}

impl Shape {
    fn new(piece: Piece, earlier: Option<&Shape>) -> Shape {
        let has_inverse = !is_flat(&piece);
        let is_unchanged = |earlier: &&Shape| {
            let (old, new) = (&earlier.piece, &piece);
            (old.transform == new.transform || has_inverse && !is_flat(old))
                && old.solid == new.solid
                && (Arc::ptr_eq(&old.mesh, &new.mesh)
                    || old.mesh.positions == new.mesh.positions && old.mesh.triangles == new.mesh.triangles)
        };
        let faces = |mesh: Arc<Mesh>| Form::Faces(mesh.clone(), Faces::of(&mesh));
        let form = match (earlier.filter(is_unchanged), piece.solid.and_then(Round::of)) {
            (Some(earlier), _) => earlier.form.clone(),
            _ if !has_inverse => faces(Arc::new(Mesh::clone(&piece.mesh).transformed(piece.transform))),
            (_, Some(round)) => Form::Round(round),
            _ => faces(piece.mesh.clone()),
        };
        Shape {
            inverse: if has_inverse { piece.transform.inverse() } else { DAffine3::IDENTITY },
            piece,
            form,
        }
    }

    fn own_bounds(&self) -> Bounds {
        match self.form {
            Form::Round(round) => round.bounds(),
            Form::Faces(..) => self.piece.mesh.bounds,
        }
    }

    fn bounds(&self) -> Bounds {
        let (own, transform) = (self.own_bounds(), self.piece.transform);
        let centre = transform.transform_point3(own.min.midpoint(own.max));
        let half = transform.matrix3.abs() * (own.size() / 2.0);
        Bounds { min: centre - half, max: centre + half }
    }

    fn cast(&self, ray: &mut Ray) -> bool {
        // The direction is left as long as it comes out, so that distances stay those of the world.
        let (from, direction) = (
            self.inverse.transform_point3(ray.line.from),
            self.inverse.transform_vector3(ray.line.direction),
        );
        let mut has_met = false;
        let mut cross = |ray: &mut Ray, t: f64, outward: DVec3| {
            if ray.takes(t, outward.dot(direction) < 0.0) {
                (ray.distance, ray.normal) = (t.max(0.0), Some(self.inverse.matrix3.transpose() * outward));
                has_met = true;
            }
        };
        let line = Line { from, direction };
        ray.tries += 1;
        match &self.form {
            Form::Round(round) => round.crossings(line, |t, outward| cross(ray, t, outward)),
            Form::Faces(mesh, faces) => faces.tree(mesh).search(line, ray, |ray, face| {
                faces::crossing(mesh, face, line).into_iter().for_each(|(t, outward)| cross(ray, t, outward))
            }),
        }
        has_met
    }
}

/// Such a piece has no space of its own, and its triangles are brought into the world's.
fn is_flat(piece: &Piece) -> bool {
    let axes = piece.transform.matrix3;
    axes.determinant().abs() <= FLAT * axes.x_axis.length() * axes.y_axis.length() * axes.z_axis.length()
}

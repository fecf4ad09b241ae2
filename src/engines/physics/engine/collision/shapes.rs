//! What was drawn, as shapes that can collide.

use std::f64::consts::TAU;
use std::sync::{Arc, Mutex};

use glam::{DMat3, DQuat, DVec3};
use parry3d_f64::mass_properties::MassProperties;
use parry3d_f64::math::Pose;
use parry3d_f64::shape::{Ball, SharedShape};
use parry3d_f64::transformation::vhacd::{VHACD, VHACDParameters};

use crate::base::threads::lock;
use crate::geometry::Mesh;
use crate::geometry::shapes::Solid;
use crate::scene::Piece;

const CAPSULES_IN_A_RING: usize = 24;
/// A mesh that fills this much of its hull collides as the hull.
const CONVEX_ENOUGH: f64 = 0.97;
/// The thickness that something flat is given, as a part of its width, and at most in metres.
const SHEET: f64 = 0.01;
/// A plane is mostly a floor, and goes on thickening up to this width, so that nothing thin slips through it.
const WIDEST_FLOOR: f64 = 25.0;
/// A piece that is smaller every way collides with nothing.
const SMALLEST: f64 = 1e-5;
const MOST_CACHED: usize = 64;

/// One piece of a body, about the piece's own origin.
#[derive(Clone)]
pub(in super::super) struct PieceShape {
    pub parts: Vec<(Pose, SharedShape)>,
    /// At a density of one.
    pub mass: MassProperties,
    pub curve: Option<Curve>,
}

/// Splitting a mesh is slow, and a population draws the same one again and again. Copies of an engine share this.
#[derive(Clone, Default)]
pub(in super::super) struct ShapeCache {
    known: Arc<Mutex<Vec<Cached>>>,
    /// The split meshes that this engine has asked for last, whether or not a copy had them already.
    asked: Vec<(Arc<Mesh>, DMat3)>,
    /// How many it would have split by itself.
    pub splits: usize,
}

/// The true form of parts that parry has no shape for. Bodies meet this, since facets would stop them rolling.
#[derive(Clone, Copy)]
pub(in super::super) enum Curve {
    /// In place of a capsule's segment, the arc through its ends about its origin.
    Arc,
    /// In place of a hull, with these radii.
    Ellipsoid(DVec3),
}

struct Cached {
    mesh: Arc<Mesh>,
    axes: DMat3,
    is_free: bool,
    shape: Option<PieceShape>,
}

impl ShapeCache {
    /// `None` if it has no size. Only what `is_free` to move needs an inside.
    pub fn get(&mut self, piece: &Piece, is_free: bool, metre: f64) -> Option<PieceShape> {
        let axes = piece.transform.matrix3;
        if let Some(shape) = piece.solid.and_then(|solid| primitive(solid, axes, metre)) {
            return Some(shape);
        }
        let shape = self.of_mesh(piece, axes, is_free, metre)?;
        let is_it =
            |(mesh, its_axes): &(Arc<Mesh>, DMat3)| Arc::ptr_eq(mesh, &piece.mesh) && *its_axes == axes;
        if shape.parts.len() > 1 && !self.asked.iter().any(is_it) {
            self.asked.truncate(MOST_CACHED);
            self.asked.insert(0, (piece.mesh.clone(), axes));
            self.splits += 1;
        }
        Some(shape)
    }

    fn of_mesh(&self, piece: &Piece, axes: DMat3, is_free: bool, metre: f64) -> Option<PieceShape> {
        let mut known = lock(&self.known);
        let is_it =
            |it: &&Cached| Arc::ptr_eq(&it.mesh, &piece.mesh) && (it.axes, it.is_free) == (axes, is_free);
        if let Some(cached) = known.iter().find(is_it) {
            return cached.shape.clone();
        }
        let shape = of_mesh(&piece.mesh, axes, is_free, metre);
        known.truncate(MOST_CACHED);
        known.insert(0, Cached { mesh: piece.mesh.clone(), axes, is_free, shape: shape.clone() });
        shape
    }
}

impl PieceShape {
    fn of(parts: Vec<(Pose, SharedShape)>) -> PieceShape {
        let masses = parts.iter().map(|(pose, shape)| shape.mass_properties(1.0).transform_by(pose));
        PieceShape { mass: super::total(masses.collect()), parts, curve: None }
    }
}

/// The exact shape of a standard solid, unless it is sheared or stretched out of round.
fn primitive(solid: Solid, axes: DMat3, metre: f64) -> Option<PieceShape> {
    let size = DVec3::new(axes.x_axis.length(), axes.y_axis.length(), axes.z_axis.length());
    let (x, y, z) = (axes.x_axis / size.x, axes.y_axis / size.y, axes.z_axis / size.z);
    let is_square = [x.dot(y), y.dot(z), z.dot(x)].iter().all(|cosine| cosine.abs() < 1e-4);
    if !is_square || size.min_element() < SMALLEST {
        return None;
    }
    // Each is its own mirror image in z, so a mirrored one is only turned.
    let turned =
        Pose::from_parts(DVec3::ZERO, DQuat::from_mat3(&DMat3::from_cols(x, y, x.cross(y))).normalize());
    let alike = |a: f64, b: f64| (a - b).abs() <= 1e-4 * a;
    let is_round = |segments: u32| segments >= Solid::FEWEST_ROUND_SEGMENTS && alike(size.x, size.z);
    let is_even = |segments: u32| is_round(segments) && alike(size.x, size.y);
    let shape = match solid {
        Solid::Cube => SharedShape::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0),
        Solid::Sphere { segments } if is_even(segments) => SharedShape::ball(size.x),
        Solid::Sphere { segments } if segments >= Solid::FEWEST_ROUND_SEGMENTS => {
            return ellipsoid(turned, size);
        }
        Solid::Cylinder { segments } if is_round(segments) => SharedShape::cylinder(size.y / 2.0, size.x),
        Solid::Cone { segments } if is_round(segments) => SharedShape::cone(size.y / 2.0, size.x),
        Solid::Capsule { segments, shaft } if is_even(segments) => {
            SharedShape::capsule_y(shaft.get() * size.x / 2.0, size.x)
        }
        Solid::Torus { segments, tube } if is_even(segments) => {
            return Some(ring(turned, size.x * (1.0 - tube.get()), size.x * tube.get()));
        }
        Solid::Plane => {
            // Its thickness is all underneath, so that things rest on what is seen.
            let half = SHEET * size.x.min(size.z).min(WIDEST_FLOOR * metre) / 2.0;
            let slab = SharedShape::cuboid(size.x / 2.0, half, size.z / 2.0);
            return Some(PieceShape::of(vec![(Pose::from_parts(-half * y, turned.rotation), slab)]));
        }
        _ => return None,
    };
    Some(PieceShape::of(vec![(turned, shape)]))
}

fn ellipsoid(turned: Pose, radii: DVec3) -> Option<PieceShape> {
    let points: Vec<DVec3> =
        Ball::new(1.0).to_trimesh(32, 16).0.into_iter().map(|point| point * radii).collect();
    let (volume, squares) = (2.0 * TAU / 3.0 * radii.element_product(), radii * radii);
    let mass = MassProperties::new(DVec3::ZERO, volume, volume / 5.0 * (squares.element_sum() - squares));
    let parts = vec![(turned, SharedShape::convex_hull(&points)?)];
    Some(PieceShape { parts, mass: mass.transform_by(&turned), curve: Some(Curve::Ellipsoid(radii)) })
}

fn ring(turned: Pose, radius: f64, thickness: f64) -> PieceShape {
    let point = |at: usize| {
        let angle = TAU * at as f64 / CAPSULES_IN_A_RING as f64;
        radius * DVec3::new(libm::cos(angle), 0.0, libm::sin(angle))
    };
    let capsule = |at: usize| (turned, SharedShape::capsule(point(at), point(at + 1), thickness));
    // The capsules overlap, so the mass is the true ring's.
    let (ring, tube) = (radius * radius, thickness * thickness);
    let volume = TAU * radius * TAU / 2.0 * tube;
    let (across, about) = (ring / 2.0 + tube * 5.0 / 8.0, ring + tube * 3.0 / 4.0);
    let mass = MassProperties::new(DVec3::ZERO, volume, volume * DVec3::new(across, about, across));
    PieceShape {
        parts: (0..CAPSULES_IN_A_RING).map(capsule).collect(),
        mass: mass.transform_by(&turned),
        curve: Some(Curve::Arc),
    }
}

fn of_mesh(mesh: &Mesh, axes: DMat3, is_free: bool, metre: f64) -> Option<PieceShape> {
    let points: Vec<DVec3> = mesh.positions.iter().map(|point| axes * point.as_dvec3()).collect();
    let hull_of =
        |points: &[DVec3]| Some(PieceShape::of(vec![(Pose::IDENTITY, SharedShape::convex_hull(points)?)]));
    if mesh.triangles.is_empty() && mesh.closed {
        return hull_of(&points);
    }
    let area = |&[a, b, c]: &[u32; 3]| {
        let corner = points[a as usize];
        (points[b as usize] - corner).cross(points[c as usize] - corner)
    };
    let is_mirrored = axes.determinant() < 0.0;
    let triangles = mesh.triangles.iter().map(|&[a, b, c]| if is_mirrored { [a, c, b] } else { [a, b, c] });
    let triangles: Vec<[u32; 3]> = triangles.filter(|it| area(it).length() > SMALLEST * SMALLEST).collect();
    let widest = triangles.iter().max_by(|a, b| area(a).length().total_cmp(&area(b).length()))?;
    let (normal, corner) = (area(widest).normalize(), points[widest[0] as usize]);
    let farthest =
        |measure: &dyn Fn(DVec3) -> f64| points.iter().map(|it| measure(*it - corner)).fold(0.0, f64::max);
    let (width, depth) = (farthest(&DVec3::length), farthest(&|offset| offset.dot(normal).abs()));
    let surface = || {
        let shape = SharedShape::trimesh(points.clone(), triangles.clone()).ok()?;
        Some(PieceShape {
            parts: vec![(Pose::IDENTITY, shape)],
            mass: MassProperties::default(),
            curve: None,
        })
    };

    if depth < 1e-4 * width {
        let lift = normal * SHEET * width.min(metre) / 2.0;
        let faces: Vec<DVec3> = points.iter().flat_map(|point| [*point + lift, *point - lift]).collect();
        return if is_free { hull_of(&faces) } else { surface() };
    }
    let hull = hull_of(&points);
    let is_closed = mesh.closed || crate::geometry::shapes::is_watertight(mesh);
    let inside = is_closed.then(|| MassProperties::from_trimesh(1.0, &points, &triangles));
    if let (Some(hull), Some(inside)) = (&hull, inside)
        && inside.mass() >= CONVEX_ENOUGH * hull.mass.mass()
    {
        return Some(hull.clone());
    }
    if !is_free {
        return surface();
    }
    let split = PieceShape::of(convex_parts(&points, &triangles));
    match inside.filter(|inside| inside.mass() > 0.0) {
        _ if split.parts.is_empty() => hull,
        inside => Some(PieceShape { mass: inside.unwrap_or(split.mass), ..split }),
    }
}

fn convex_parts(points: &[DVec3], triangles: &[[u32; 3]]) -> Vec<(Pose, SharedShape)> {
    // Coarser than the library's defaults, which take seconds for a mesh.
    let settings =
        VHACDParameters { resolution: 32, concavity: 0.02, max_convex_hulls: 32, ..Default::default() };
    let split = VHACD::decompose(&settings, points, triangles, true);
    let hulls = split.compute_exact_convex_hulls(points, triangles).into_iter();
    let shapes = hulls.filter_map(|(points, faces)| SharedShape::convex_mesh(points, &faces));
    let solid = shapes.filter(|shape| shape.mass_properties(1.0).mass() > 0.0);
    solid.map(|shape| (Pose::IDENTITY, shape)).collect()
}

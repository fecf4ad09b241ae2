//! Where two convex shapes meet: the direction that best parts them, and points across it that stand for the whole patch.
//!
//! parry finds the direction. Its own patches are not used: they cut a face down to four corners and a disc to a square,
//! and are kept through a degree of turning, which makes a wheel hop.

use glam::DVec3;
use parry3d_f64::math::Pose;
use parry3d_f64::query::details::{
    closest_points_segment_segment_with_locations, contact_support_map_support_map_with_params,
};
use parry3d_f64::query::gjk::{GJKResult, VoronoiSimplex};
use parry3d_f64::query::sat;
use parry3d_f64::shape::{Cuboid, Segment, SupportMap};

use super::convex::{Convex, Core, Feature};

/// As shares of the shapes' size: a face's own normal is taken if it parts them within this of the best, and goes on being
/// taken until they overlap by more than that.
const AS_GOOD: f64 = 2e-5;
const SHALLOW: f64 = 2e-3;
/// The smaller shape is shrunk by this share for the search, since shapes that just touch have no direction between them.
const SHRINKAGE: f64 = 2e-3;
/// The sine of the angle within which two edges lie along each other.
const PARALLEL: f64 = 0.05;
/// Shapes that are apart keep their direction while it parts them by this share of what it did.
const STILL_GOOD: f64 = 0.5;
const MOST_SPOTS: usize = 8;

/// From the first shape to the second.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Parting {
    pub normal: DVec3,
    /// Along the normal. It is never more than the true distance.
    pub separation: f64,
    /// If the normal is that of a face: whose, and the normal in that shape's space.
    face: Option<(usize, DVec3)>,
    /// If it is that of an edge within a mesh, the normal of the surface, along which the two press.
    pub surface: Option<DVec3>,
}

/// Midway between the surfaces.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub position: DVec3,
    pub gap: f64,
}

/// Holds buffers, and the spots last found.
#[derive(Default)]
pub(in super::super) struct Clipper {
    pub(super) spots: Vec<Spot>,
    features: [Feature; 2],
    spare: Vec<DVec3>,
}

impl Parting {
    fn along(shapes: &[Convex; 2], normal: DVec3) -> Parting {
        Parting {
            normal,
            separation: -shapes[1].height(-normal) - shapes[0].height(normal),
            ..Parting::default()
        }
    }

    fn of_face(shapes: &[Convex; 2], side: usize, normal: DVec3) -> Parting {
        Parting { face: Some((side, shapes[side].inward(normal))), ..Parting::along(shapes, normal) }
    }
}

impl Clipper {
    /// Leaves in `spots` those whose gap is within `reach`.
    pub(super) fn meet(&mut self, shapes: &[Convex; 2], last: Parting, size: f64, reach: f64) -> Parting {
        self.spots.clear();
        if let Some(side) = (0..2).find(|side| matches!(shapes[*side].core, Core::Point)) {
            return self.meet_ball(shapes, side, last, reach);
        }
        let tolerance = AS_GOOD * size;
        if last.face.is_none() && last.separation > reach {
            let parting = Parting::along(shapes, last.normal);
            if parting.separation > reach.max(STILL_GOOD * last.separation) {
                return parting;
            }
        }
        if let Some((side, own)) = last.face {
            let parting = Parting::of_face(shapes, side, shapes[side].axes * own);
            if parting.separation > reach {
                return parting;
            }
            if parting.separation > -SHALLOW * size && self.clip(shapes, parting, reach) < tolerance {
                return parting;
            }
        }
        let (parting, witness) = match (shapes[0].core, shapes[1].core) {
            (Core::Box(a), Core::Box(b)) => (part_boxes(shapes, [a, b], tolerance), None),
            _ => {
                let (parting, witness) = search(shapes, last.normal);
                (self.on_face(shapes, parting, tolerance), Some(witness))
            }
        };
        self.spots.clear();
        for (side, outwards) in [(0, 1.0), (1, -1.0)].into_iter().filter(|_| parting.separation <= reach) {
            if let Some(normal) = shapes[side].hidden_edge(parting.normal * outwards, shapes[1 - side].centre)
            {
                self.clip(shapes, Parting { normal: normal * outwards, ..parting }, reach);
                // What is far behind its plane is on the other side of the mesh.
                self.spots.retain(|spot| spot.gap > 4.0 * parting.separation.min(0.0) - SHALLOW * size);
                return Parting { face: None, surface: Some(normal * outwards), ..parting };
            }
        }
        if parting.separation <= reach
            && self.clip(shapes, parting, reach) > tolerance + 2.0 * SHRINKAGE * size
        {
            let inner = || shapes[smaller(shapes)].furthest(parting.normal * [1.0, -1.0][smaller(shapes)]);
            let is_lost = self.spots.is_empty() && parting.separation < -SHALLOW * size;
            let position = witness.or_else(|| is_lost.then(inner));
            self.spots.extend(position.map(|position| Spot { position, gap: parting.separation }));
        }
        parting
    }

    fn meet_ball(&mut self, shapes: &[Convex; 2], side: usize, last: Parting, reach: f64) -> Parting {
        let (ball, outwards) = (&shapes[side], [-1.0, 1.0][side]);
        let parting = match shapes[1 - side].way_to(ball.origin) {
            Some(way) => Parting::along(shapes, way * outwards),
            None => search(shapes, last.normal).0,
        };
        if parting.separation <= reach {
            let position =
                ball.origin - parting.normal * outwards * (ball.padding + parting.separation / 2.0);
            self.spots.push(Spot { position, gap: parting.separation });
        }
        parting
    }

    fn find_features(&mut self, shapes: &[Convex; 2], normal: DVec3) {
        shapes[0].feature(normal, &shapes[1], &mut self.features[0]);
        shapes[1].feature(-normal, &shapes[0], &mut self.features[1]);
    }

    /// A search's direction is only nearly that of the face that it found.
    fn on_face(&mut self, shapes: &[Convex; 2], found: Parting, tolerance: f64) -> Parting {
        self.find_features(shapes, found.normal);
        let normals = [self.features[0].normal, -self.features[1].normal];
        let faces = (0..2).filter(|side| normals[*side] != DVec3::ZERO);
        let best = faces.map(|side| Parting::of_face(shapes, side, normals[side]));
        let best = best.max_by(|a, b| a.separation.total_cmp(&b.separation));
        best.filter(|best| best.separation > found.separation - tolerance).unwrap_or(found)
    }

    /// Finds the spots where the two features overlap, as seen along the normal. Gives how much wider the least gap is than
    /// the separation.
    fn clip(&mut self, shapes: &[Convex; 2], Parting { normal, separation, .. }: Parting, reach: f64) -> f64 {
        self.find_features(shapes, normal);
        let (spots, padding) = (&mut self.spots, [shapes[0].padding, shapes[1].padding]);
        let mut add = |on_first: DVec3, apart: f64| {
            let gap = apart - padding[0] - padding[1];
            if gap <= reach {
                spots.push(Spot { position: on_first + normal * (padding[0] + gap / 2.0), gap });
            }
        };
        let [first, second] = &mut self.features;
        let facing = [first.normal.dot(normal), -second.normal.dot(normal)];
        if facing[0].max(facing[1]) < 0.1 {
            return match (&first.corners[..], &second.corners[..]) {
                (&[a, b], &[c, d]) => {
                    cross_edges([a, b], [c, d], normal, &mut add);
                    least_gap(&self.spots) - separation
                }
                _ => f64::INFINITY,
            };
        }
        // Of two faces that lie flat on each other, the smaller is cut to the larger.
        let is_level = (facing[0] - facing[1]).abs() < 1e-3;
        let side = if is_level { 1 - smaller(shapes) } else { usize::from(facing[1] > facing[0]) };
        let (face, cut) = if side == 0 { (first, second) } else { (second, first) };
        let outwards = normal * [1.0, -1.0][side];
        cut_to_face(&mut cut.corners, &face.corners, outwards, &mut self.spare);
        for &corner in &cut.corners {
            let apart = (corner - face.corners[0]).dot(face.normal) / facing[side];
            add(if side == 0 { corner - normal * apart } else { corner }, apart);
        }
        thin_out(&mut self.spots, 1e-3 * shapes[smaller(shapes)].radius);
        least_gap(&self.spots) - separation
    }
}

fn smaller(shapes: &[Convex; 2]) -> usize {
    usize::from(shapes[1].radius < shapes[0].radius)
}

fn least_gap(spots: &[Spot]) -> f64 {
    spots.iter().fold(f64::INFINITY, |least, spot| least.min(spot.gap))
}

/// By the separating axis theorem.
fn part_boxes(shapes: &[Convex; 2], [a, b]: [Cuboid; 2], tolerance: f64) -> Parting {
    let turn = glam::DQuat::from_mat3(&(shapes[0].axes.transpose() * shapes[1].axes));
    let between = Pose::from_parts(shapes[0].inward(shapes[1].origin - shapes[0].origin), turn);
    let first = sat::cuboid_cuboid_find_local_separating_normal_oneway(&a, &b, &between);
    let second = sat::cuboid_cuboid_find_local_separating_normal_oneway(&b, &a, &between.inverse());
    let edges = sat::cuboid_cuboid_find_local_separating_edge_twoway(&a, &b, &between);
    // The larger shape's face is the steadier.
    let bias = [-tolerance, tolerance][smaller(shapes)];
    if edges.0 > first.0.max(second.0) + tolerance {
        Parting { normal: shapes[0].axes * edges.1, separation: edges.0, ..Parting::default() }
    } else if first.0 + bias > second.0 {
        Parting {
            normal: shapes[0].axes * first.1,
            separation: first.0,
            face: Some((0, first.1)),
            surface: None,
        }
    } else {
        Parting {
            normal: shapes[1].axes * -second.1,
            separation: second.0,
            face: Some((1, -second.1)),
            surface: None,
        }
    }
}

/// A core as parry searches it: scaled about its centre, and measured from a point near by.
struct Searched<'a> {
    shape: &'a Convex<'a>,
    scale: f64,
    origin: DVec3,
}

impl SupportMap for Searched<'_> {
    fn local_support_point(&self, direction: DVec3) -> DVec3 {
        let Searched { shape, scale, origin } = *self;
        (shape.centre - origin) + (shape.furthest(direction) - shape.centre) * scale
    }
}

/// By GJK, or by EPA if the cores overlap. Also gives a point where they are nearest.
fn search(shapes: &[Convex; 2], guess: DVec3) -> (Parting, DVec3) {
    let (origin, is_padded) = (shapes[smaller(shapes)].centre, shapes[0].padding + shapes[1].padding > 0.0);
    // A triangle has no thickness to lose.
    let flat = shapes.iter().position(|shape| matches!(shape.core, Core::Triangle(_)));
    let shrunk = flat.map_or(smaller(shapes), |flat| 1 - flat);
    let [first, second] = [0, 1].map(|side| {
        let scale = if side == shrunk && !is_padded { 1.0 - SHRINKAGE } else { 1.0 };
        Searched { shape: &shapes[side], scale, origin }
    });
    let guess = guess.try_normalize().unwrap_or((shapes[1].centre - shapes[0].centre).normalize_or(DVec3::Y));
    let simplex = &mut VoronoiSimplex::new();
    match contact_support_map_support_map_with_params(
        &Pose::IDENTITY,
        &first,
        &second,
        f64::MAX,
        simplex,
        Some(guess),
    ) {
        GJKResult::ClosestPoints(on_first, on_second, normal) if normal.is_normalized() => {
            let padding = normal * (shapes[0].padding - shapes[1].padding);
            (Parting::along(shapes, normal.normalize()), origin + (on_first + on_second + padding) / 2.0)
        }
        _ => (Parting::along(shapes, guess), origin),
    }
}

/// `add` takes a point of the first edge, and how far on the second is.
fn cross_edges([a, b]: [DVec3; 2], [c, d]: [DVec3; 2], normal: DVec3, add: &mut impl FnMut(DVec3, f64)) {
    let (along, length) = (b - a).normalize_and_length();
    let ends = [c, d].map(|end| (end - a).dot(along));
    let (from, to) = (ends[0].min(ends[1]).max(0.0), ends[0].max(ends[1]).min(length));
    let (first, second) = (Segment::new(a, b), Segment::new(c, d));
    let (on_first, on_second) =
        closest_points_segment_segment_with_locations(&Pose::IDENTITY, &first, &second);
    let (nearest, other) = (first.point_at(&on_first), second.point_at(&on_second));
    if from < to && along.cross(d - c).length() < PARALLEL * c.distance(d) {
        for at in [from, to] {
            let (own, beside) = (a + along * at, c.lerp(d, (at - ends[0]) / (ends[1] - ends[0])));
            add(own, (beside - own).dot(normal));
        }
    } else {
        add(nearest, (other - nearest).dot(normal));
    }
}

/// Sutherland and Hodgman's clipping, of a polygon or an edge to the prism that stands on a face.
fn cut_to_face(corners: &mut Vec<DVec3>, face: &[DVec3], outwards: DVec3, spare: &mut Vec<DVec3>) {
    let mut from = face[face.len() - 1];
    for &to in face {
        let inwards = outwards.cross(to - from);
        let depth = |corner: &DVec3| (*corner - from).dot(inwards);
        if corners.iter().any(|corner| depth(corner) < 0.0) {
            spare.clear();
            let mut last = corners[corners.len() - 1];
            for (at, &corner) in corners.iter().enumerate() {
                let (before, now) = (depth(&last), depth(&corner));
                // An edge has no way back.
                if (before < 0.0) != (now < 0.0) && (at > 0 || corners.len() > 2) {
                    spare.push(last.lerp(corner, before / (before - now)));
                }
                spare.extend((now >= 0.0).then_some(corner));
                last = corner;
            }
            std::mem::swap(corners, spare);
        }
        from = to;
    }
}

/// Drops spots that coincide; and of too many, keeps the deepest and those most spread out from it.
fn thin_out(spots: &mut Vec<Spot>, least_distance: f64) {
    let coincide =
        |a: &Spot, b: &Spot| a.position.distance_squared(b.position) < least_distance * least_distance;
    spots.dedup_by(|a, b| coincide(a, b));
    if matches!(&spots[..], [first, .., last] if coincide(first, last)) {
        spots.pop();
    }
    if spots.len() <= MOST_SPOTS {
        return;
    }
    for kept in 0..MOST_SPOTS {
        let worth = |spot: &Spot| {
            let distances = spots[..kept].iter().map(|other| other.position.distance_squared(spot.position));
            distances.reduce(f64::min).unwrap_or(-spot.gap)
        };
        let best = (kept..spots.len()).max_by(|a, b| worth(&spots[*a]).total_cmp(&worth(&spots[*b])));
        spots.swap(kept, best.unwrap_or(kept));
    }
    spots.truncate(MOST_SPOTS);
}

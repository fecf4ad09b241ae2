//! Makes a cloth of any shapes, however they were cut into triangles.
//!
//! The shapes are sliced finely, and welded. Points are picked from that at an even spacing: corners first, then along
//! borders and creases, then the rest. Each claims what is nearest to it, and three whose claims meet make a triangle.

use std::f64::consts::TAU;

use glam::DVec3;

use super::links::Links;
use super::netting::{Netting, wings};
use super::pattern::Pattern;
use super::sheet::{Sheet, Weave};
use crate::base::limits;
use crate::engines::front::Front;
use crate::geometry::shapes::Planes;
use crate::geometry::{Bounds, Mesh};
use crate::scene::Piece;

/// Unless the script says: about as many cells as a square of cloth has, and no more than this along its length.
const USUAL_CELLS: (f64, f64) = (800.0, 150.0);
/// These are in cells: the width of a slice; how near vertices are welded; how near a corner, and any other point, may be
/// picked to one that is; and the height of the flattest triangle.
const SLICE: f64 = 0.5;
const SEAM: f64 = 2e-3;
const ROOM: (f64, f64) = (0.45, 0.85);
const FLATTEST: f64 = 0.05;
/// In radians: a sharper turn makes a crease or a corner.
const SHARP: f64 = 0.6;
/// Over the mean edge. It allows for the triangles that are larger than most.
const DIAGONAL: f64 = 1.5;

pub(crate) enum Uncuttable {
    NoArea,
    /// It would have about this many cells.
    TooFine(f64),
    /// Slicing it would make too many triangles.
    TooIntricate,
}

/// The shapes as one mesh.
struct Welded {
    points: Vec<DVec3>,
    triangles: Vec<[usize; 3]>,
    /// By vertex of the shapes, one after another, its point.
    of_vertices: Vec<usize>,
}

/// In the order that they are picked in.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Rank {
    Corner,
    Crease,
    Plain,
}

/// `cells` lie along the longest side of the pieces' bounds.
pub(crate) fn cut(pieces: &[Piece], cells: Option<f64>) -> Result<Sheet, Uncuttable> {
    let mut meshes: Vec<Mesh> =
        pieces.iter().map(|it| (*it.mesh).clone().transformed(it.transform)).collect();
    let area: f64 = corners(&meshes).map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum();
    let length = Bounds::of(corners(&meshes).flatten()).size().max_element();
    if !(area > 1e-8 * length * length && (1e-4..=1e6).contains(&length)) {
        return Err(Uncuttable::NoArea);
    }
    let usual = (area / USUAL_CELLS.0).sqrt().max(length / USUAL_CELLS.1);
    let spacing = cells.map_or(usual, |cells| length / cells);
    let count = (area / (spacing * spacing)).max(length / spacing).round();
    let cuts: f64 = corners(&meshes).map(|it| Bounds::of(it).size().element_sum() / (SLICE * spacing)).sum();
    if count > limits::CLOTH.get() as f64 {
        return Err(Uncuttable::TooFine(count));
    } else if 2.0 * cuts > limits::MESH.get() as f64 {
        return Err(Uncuttable::TooIntricate);
    }
    meshes.iter_mut().for_each(|mesh| slice(mesh, SLICE * spacing));
    let fine = weld(&meshes, SEAM * spacing);
    let wings: Vec<_> = wings(&fine.triangles).into_iter().collect();
    let (picked, claims) = pick(&fine, &wings, spacing);
    if picked.len() > 2 * limits::CLOTH.get() {
        return Err(Uncuttable::TooFine(picked.len() as f64));
    }

    let rest: Vec<DVec3> = picked.iter().map(|at| fine.points[*at]).collect();
    let edges = distinct(wings.iter().map(|(edge, _)| edge.map(|at| claims[at])));
    let mut triangles = distinct(fine.triangles.iter().map(|triangle| triangle.map(|at| claims[at])));
    triangles.retain(|triangle| {
        let [a, b, c] = triangle.map(|at| rest[at]);
        (b - a).cross(c - a).length()
            > FLATTEST * spacing * a.distance(b).max(b.distance(c)).max(c.distance(a))
    });
    if triangles.is_empty() {
        return Err(Uncuttable::NoArea);
    }
    let open = wings.iter().filter(|(_, wings)| wings.len() == 1).flat_map(|(edge, _)| *edge);
    let border = distinct(open.filter(|at| picked[claims[*at]] == *at).map(|at| [claims[at]]));
    let mut crosses: Vec<_> = (0..rest.len()).map(|at| [at; 4]).collect();
    for [a, b, c] in triangles.iter().flat_map(|&[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]]) {
        crosses[a] = [a, b, a, c];
    }
    let mean_edge = edges.iter().map(|&[a, b]| rest[a].distance(rest[b])).sum::<f64>() / edges.len() as f64;
    let nearest = fine.of_vertices.iter().map(|at| claims[*at]);
    let pattern = Pattern::new(meshes, nearest, &rest, &triangles);
    Ok(Sheet {
        area,
        spacing: ROOM.1 * mean_edge,
        border: border.into_flattened(),
        weave: Weave::Cut(Netting::new(&rest, &edges, &triangles, area), pattern),
        size: Bounds::of(rest.iter().copied()).size(),
        diagonal: DIAGONAL * mean_edge,
        cells: triangles.iter().map(|&[a, b, c]| [a, b, c, c]).collect(),
        triangles: triangles.iter().map(|triangle| triangle.map(|at| at as u32)).collect(),
        links: Links::new(&rest, edges.into_iter()),
        crosses,
        rest,
    })
}

fn corners(meshes: &[Mesh]) -> impl Iterator<Item = [DVec3; 3]> {
    meshes
        .iter()
        .flat_map(|mesh| mesh.triangles.iter().map(|it| it.map(|at| mesh.positions[at as usize].as_dvec3())))
}

/// At whole multiples of `width`, so that shapes that meet are cut at the same places.
fn slice(mesh: &mut Mesh, width: f64) {
    let bounds = Bounds::of(corners(std::slice::from_ref(mesh)).flatten());
    for axis in (0..3).filter(|axis| bounds.size()[*axis] > width) {
        let planes = (bounds.min[axis] / width).floor() as i64..=(bounds.max[axis] / width).ceil() as i64;
        let mut places: Vec<f32> = planes.map(|plane| (plane as f64 * width) as f32).collect();
        places.dedup();
        Planes { axis, places }.cut(mesh);
    }
}

fn weld(meshes: &[Mesh], tolerance: f64) -> Welded {
    let vertices: Vec<DVec3> =
        meshes.iter().flat_map(|mesh| &mesh.positions).map(|it| it.as_dvec3()).collect();
    // Sorted along a direction that no tidy shape lines up with, vertices that coincide are close.
    let height = |point: DVec3| point.dot(DVec3::new(0.548_813_5, 0.715_189_4, 0.432_763_4));
    let mut order: Vec<usize> = (0..vertices.len()).collect();
    order.sort_by(|&a, &b| height(vertices[a]).total_cmp(&height(vertices[b])));
    let (mut points, mut of_vertices) = (Vec::new(), vec![0; vertices.len()]);
    for at in order {
        let vertex = vertices[at];
        let mut close = (0..points.len()).rev().take_while(|it| height(vertex - points[*it]) <= tolerance);
        of_vertices[at] = close.find(|it| vertex.distance(points[*it]) <= tolerance).unwrap_or_else(|| {
            points.push(vertex);
            points.len() - 1
        });
    }
    let (mut triangles, mut first) = (Vec::new(), 0);
    for mesh in meshes {
        triangles.extend(mesh.triangles.iter().map(|it| it.map(|at| of_vertices[first + at as usize])));
        first += mesh.positions.len();
    }
    Welded { points, triangles: distinct(triangles.into_iter()), of_vertices }
}

/// Leaves out those that name a point twice, or the same points as another.
fn distinct<const N: usize>(all: impl Iterator<Item = [usize; N]>) -> Vec<[usize; N]> {
    let sorted = |mut points: [usize; N]| {
        points.sort_unstable();
        points
    };
    let mut all: Vec<_> =
        all.map(|it| (sorted(it), it)).filter(|(key, _)| key.is_sorted_by(|a, b| a < b)).collect();
    all.sort_unstable();
    all.dedup_by_key(|(key, _)| *key);
    all.into_iter().map(|(_, points)| points).collect()
}

/// By point; `None` for one that is in no triangle.
fn ranks(Welded { points, triangles, .. }: &Welded, wings: &[([usize; 2], Vec<usize>)]) -> Vec<Option<Rank>> {
    let is_straight =
        |back: DVec3, on: DVec3| back.dot(on) <= -libm::cos(SHARP) * back.length() * on.length();
    let (mut creases, mut angles) = (vec![Vec::new(); points.len()], vec![0.0; points.len()]);
    for &([a, b], ref wings) in wings {
        let edge = points[b] - points[a];
        let out = |wing: usize| (points[wing] - points[a]).reject_from(edge);
        if !matches!(wings[..], [c, d] if is_straight(out(c), out(d))) {
            creases[a].push(edge);
            creases[b].push(-edge);
        }
    }
    for [a, b, c] in triangles.iter().flat_map(|&[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]]) {
        angles[a] += (points[b] - points[a]).angle_between(points[c] - points[a]);
    }
    let rank = |(creases, angle): (Vec<DVec3>, f64)| match creases[..] {
        [] if angle == 0.0 => None,
        [] if angle > TAU - SHARP => Some(Rank::Plain),
        [back, on] if is_straight(back, on) => Some(Rank::Crease),
        _ => Some(Rank::Corner),
    };
    creases.into_iter().zip(angles).map(rank).collect()
}

/// The points that the cloth is to have; and by point of `fine`, which of those is nearest.
fn pick(fine: &Welded, wings: &[([usize; 2], Vec<usize>)], spacing: f64) -> (Vec<usize>, Vec<usize>) {
    let (links, ranks) = (Links::new(&fine.points, wings.iter().map(|(edge, _)| *edge)), ranks(fine, wings));
    let (mut picked, mut claims) = (Vec::new(), vec![0; ranks.len()]);
    let mut distances = vec![f64::INFINITY; ranks.len()];
    for (rank, room) in [(Rank::Corner, ROOM.0), (Rank::Crease, ROOM.1), (Rank::Plain, ROOM.1)] {
        // Always taking the nearest that has room packs them closely.
        let is_open = |at: usize, distance: f64| ranks[at] == Some(rank) && distance >= room * spacing;
        let mut front = Front::default();
        (0..ranks.len())
            .filter(|at| is_open(*at, distances[*at]))
            .for_each(|at| front.push(at, distances[at]));
        while let Some((next, distance)) = front.pop() {
            if distance == distances[next] {
                links.spread(&[next], 2.0 * spacing, &mut distances, |at, distance| {
                    claims[at] = picked.len();
                    if is_open(at, distance) {
                        front.push(at, distance);
                    }
                });
                picked.push(next);
            }
        }
    }
    (picked, claims)
}

//! Takes triangles out of a mesh, by moving one end of an edge onto the other wherever that shows least.
//!
//! The vertices at one position are a *place*. Seams move only along themselves, and borders stay as they are, since
//! another mesh may meet them.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use glam::{DVec3, Vec3};

use super::order::cluster;
use super::quadric::{Quadric, Traits};
use super::{Keeps, Level};
use crate::geometry::Mesh;

/// An error in a normal, a colour or texture coordinates counts as a share of the way that it shifts them along the
/// surface. Where they hardly change, an error of 1 counts as the second number, in the mesh's radii.
const SLIP: [(f64, f64); 3] = [(0.3, 0.12), (1.0, 0.5), (0.7, 1.0)];
/// The weight of a seam's edge, for each square of its length.
const SEAM: f64 = 0.12;
/// About a limb's radius, as a share of the whole figure's.
const LIMB: f64 = 0.04;
/// How much the cosine between a face and its corners' normals may fall, by what is kept.
const MOST_TILT: [f64; 3] = [0.6, 0.3, 0.3];
/// A fan of more triangles stays, as each collapse beside it would look through them all again.
const WIDEST_FAN: usize = 64;

#[derive(Default)]
struct Place {
    /// From the mesh's centre, in its radii.
    point: DVec3,
    /// The faces around it.
    fan: Vec<usize>,
    normal: DVec3,
    /// The least cosine between that and the mesh's own faces around it.
    flatness: f64,
    is_fixed: bool,
    /// Its vertices have more than one normal.
    is_sharp: bool,
    /// Counts the changes to its fan.
    version: u32,
}

#[derive(Clone, Copy)]
struct Face {
    vertices: [u32; 3],
    places: [usize; 3],
    /// The volume between it and the mesh.
    lost: f64,
    is_gone: bool,
}

pub(super) struct Collapsing<'a> {
    mesh: &'a Mesh,
    keeps: Keeps,
    radius: f64,
    places: Vec<Place>,
    faces: Vec<Face>,
    traits: Vec<Traits>,
    quadrics: Vec<Quadric>,
    /// The bits of a cost, a place, its version, and where it is to go.
    queue: BinaryHeap<Reverse<(u64, usize, u32, usize)>>,
    count: usize,
    worst: f64,
}

impl<'a> Collapsing<'a> {
    pub fn new(mesh: &'a Mesh, sway: &[Vec3], keeps: Keeps) -> Collapsing<'a> {
        let (center, radius) = (mesh.bounds.min.midpoint(mesh.bounds.max), mesh.bounds.size().length() / 2.0);
        let traits_of = |vertex: usize| {
            let all = [
                Some(mesh.normals[vertex]).filter(|_| keeps >= Keeps::Shading),
                mesh.colors.get(vertex).filter(|_| keeps >= Keeps::Shading).map(|color| color.truncate()),
                mesh.uvs.get(vertex).filter(|_| keeps == Keeps::Texture).map(|uv| uv.extend(0.0)),
                sway.get(vertex).copied(),
            ];
            all.map(Option::unwrap_or_default)
        };
        let bits = |vector: Vec3| (vector + 0.0).to_array().map(f32::to_bits);
        let (mut places, mut numbers, mut firsts) = (Vec::<Place>::new(), HashMap::new(), HashMap::new());
        let weld = |vertex: usize| {
            let (position, normal, traits) =
                (mesh.positions[vertex], mesh.normals[vertex], traits_of(vertex));
            let (place, first_normal) =
                *numbers.entry([position, traits[3]].map(bits)).or_insert_with(|| {
                    places.push(Place { point: (position.as_dvec3() - center) / radius, ..Place::default() });
                    (places.len() - 1, normal)
                });
            places[place].is_sharp |= normal != first_normal;
            (*firsts.entry((place, traits.map(bits))).or_insert(vertex as u32), place)
        };
        let welded: Vec<(u32, usize)> = (0..mesh.positions.len()).map(weld).collect();
        let face = |triangle: &[u32; 3]| {
            let corners = triangle.map(|vertex| welded[vertex as usize]);
            let (vertices, places @ [a, b, c]) = (corners.map(|it| it.0), corners.map(|it| it.1));
            (a != b && b != c && c != a).then_some(Face { vertices, places, lost: 0.0, is_gone: false })
        };
        let faces: Vec<Face> = mesh.triangles.iter().filter_map(face).collect();
        let traits = (0..welded.len()).map(|vertex| traits_of(vertex).map(|it| it.as_dvec3())).collect();
        let (quadrics, queue, count) = (vec![Quadric::ZERO; welded.len()], BinaryHeap::new(), faces.len());
        let mut collapsing =
            Collapsing { mesh, keeps, radius, places, faces, traits, quadrics, queue, count, worst: 0.0 };
        collapsing.survey();
        (0..collapsing.places.len()).for_each(|place| collapsing.plan(place));
        collapsing
    }

    /// Finds the fans, normals, quadrics, seams and borders.
    fn survey(&mut self) {
        let mut edges: HashMap<[usize; 2], Vec<[u32; 2]>> = HashMap::new();
        for (number, face) in self.faces.iter().enumerate() {
            let across = self.across(face.places);
            for (from, to) in [(0, 1), (1, 2), (2, 0)] {
                let place = &mut self.places[face.places[from]];
                (place.normal, place.flatness) = (place.normal + across, 1.0);
                place.fan.push(number);
                let edge = edges.entry([face.places[from], face.places[to]]).or_default();
                edge.push([face.vertices[from], face.vertices[to]]);
            }
        }
        self.places.iter_mut().for_each(|place| place.normal = place.normal.normalize_or_zero());
        let length = |number: usize, slope: f64| {
            SLIP.get(number).map_or(LIMB, |(slip, most)| (slip / slope).min(*most))
        };
        for &Face { vertices, places, .. } in &self.faces {
            let (points, normal) =
                (places.map(|at| self.places[at].point), self.across(places).try_normalize());
            let quadric = Quadric::of_triangle(points, vertices.map(|at| self.traits[at as usize]), length);
            for (from, to) in [(0, 1), (1, 2), (2, 0)] {
                self.quadrics[vertices[from] as usize].add(&quadric);
                let place = &mut self.places[places[from]];
                place.flatness = place.flatness.min(normal.map_or(1.0, |normal| normal.dot(place.normal)));
                let along = points[to] - points[from];
                match edges.get(&[places[to], places[from]]).map(Vec::as_slice) {
                    Some(&[twin]) if twin == [vertices[to], vertices[from]] => {}
                    Some([_]) => {
                        let side = along.cross(normal.unwrap_or_default()).normalize_or_zero();
                        for end in [from, to] {
                            let quadric = &mut self.quadrics[vertices[end] as usize];
                            quadric.add_plane(side, points[from], along.length_squared() * SEAM);
                        }
                    }
                    _ => [from, to].into_iter().for_each(|end| self.places[places[end]].is_fixed = true),
                }
            }
        }
    }

    /// A triangle's normal, as long as twice its area.
    fn across(&self, places: [usize; 3]) -> DVec3 {
        let [a, b, c] = places.map(|place| self.places[place].point);
        (b - a).cross(c - a)
    }

    fn fan(&self, place: usize) -> impl Iterator<Item = &Face> {
        self.places[place].fan.iter().map(|&face| &self.faces[face])
    }

    fn neighbours(&self, place: usize) -> impl Iterator<Item = usize> {
        self.fan(place).map(move |face| face.places[(face.corner(place) + 1) % 3])
    }

    /// On each side of an edge: its vertex at the place that goes, and the one that this becomes. `None` if a vertex
    /// would be left with nowhere to go, or with a choice.
    fn moves(&self, from: usize, to: usize) -> Option<[[u32; 2]; 2]> {
        let sides = self.fan(from).filter(|face| face.places.contains(&to));
        let mut moves = sides.map(|face| [from, to].map(|end| face.vertices[face.corner(end)]));
        let (one, other) = (moves.next()?, moves.next()?);
        let all_move =
            self.fan(from).all(|face| [one[0], other[0]].contains(&face.vertices[face.corner(from)]));
        (all_move && moves.next().is_none() && (one[0] != other[0] || one == other)).then_some([one, other])
    }

    /// The mean square distance.
    fn cost(&self, from: usize, to: usize) -> Option<f64> {
        let (moves, mut sum, mut area) = (self.moves(from, to)?, 0.0, 0.0);
        for [old, new] in moves.into_iter().skip(usize::from(moves[0] == moves[1])) {
            let quadric = &self.quadrics[old as usize];
            sum += quadric.at(self.places[to].point, &self.traits[new as usize]);
            area += quadric.area;
        }
        Some((sum / area).abs()).filter(|cost| cost.is_finite())
    }

    /// Whether a collapse would neither pinch the surface, nor fold or tilt a face.
    fn is_sound(&self, from: usize, to: usize) -> bool {
        let is_shared = |place: &usize| self.fan(*place).any(|face| face.places.contains(&to));
        let stays_true = |face: &Face| {
            let places = face.places.map(|place| if place == from { to } else { place });
            let (old, new) =
                (self.across(face.places).normalize_or_zero(), self.across(places).normalize_or_zero());
            let suits =
                |place: &Place| new.dot(place.normal) >= place.flatness - MOST_TILT[self.keeps as usize];
            new.dot(old) > 0.3 && places.iter().all(|&place| suits(&self.places[place]))
        };
        self.fan(from).filter(|face| !face.places.contains(&to)).all(stays_true)
            && self.neighbours(from).all(|place| self.places[place].fan.len() <= 16 * WIDEST_FAN)
            && self.neighbours(from).filter(|&place| place != to).filter(is_shared).count() == 2
            && self.places[from].fan.len() + self.places[to].fan.len() > 6
    }

    /// Queues the cheapest way to be rid of a place.
    fn plan(&mut self, from: usize) {
        self.places[from].version += 1;
        if self.places[from].is_fixed || self.places[from].fan.len() > WIDEST_FAN {
            return;
        }
        let mut ways: Vec<_> =
            self.neighbours(from).filter_map(|to| Some((self.cost(from, to)?.to_bits(), to))).collect();
        ways.sort_unstable();
        if let Some((cost, to)) = ways.into_iter().find(|&(_, to)| self.is_sound(from, to)) {
            self.queue.push(Reverse((cost, from, self.places[from].version, to)));
        }
    }

    fn collapse(&mut self, from: usize, to: usize, moves: [[u32; 2]; 2]) {
        for [old, new] in moves.into_iter().skip(usize::from(moves[0] == moves[1])) {
            let quadric = self.quadrics[old as usize];
            self.quadrics[new as usize].add(&quadric);
        }
        let (step, around) =
            (self.places[from].point - self.places[to].point, self.neighbours(from).collect::<Vec<_>>());
        let lost: f64 = self.fan(from).map(|face| face.lost + self.across(face.places).dot(step) / 6.0).sum();
        let mut fan = std::mem::take(&mut self.places[from].fan);
        for &number in &fan {
            let face = &mut self.faces[number];
            let corner = face.corner(from);
            (face.is_gone, face.places[corner]) = (face.places.contains(&to), to);
            face.vertices[corner] = moves[usize::from(face.vertices[corner] != moves[0][0])][1];
        }
        fan.retain(|&face| !self.faces[face].is_gone);
        let areas: Vec<f64> = fan.iter().map(|&face| self.across(self.faces[face].places).length()).collect();
        let whole: f64 = areas.iter().sum();
        fan.iter().zip(areas).for_each(|(&face, area)| self.faces[face].lost = lost * area / whole);
        self.places[to].fan.extend(fan);
        self.places[from].version += 1;
        self.count -= 2;
        around.iter().for_each(|&place| self.places[place].fan.retain(|&face| !self.faces[face].is_gone));
        around.into_iter().for_each(|place| self.plan(place));
    }

    /// Goes on until a `share` of its triangles is left. Returns whether it came at least half the way.
    pub fn reduce(&mut self, share: f32) -> bool {
        let before = self.count as f32;
        while self.count as f32 > before * share
            && let Some(Reverse((cost, from, version, to))) = self.queue.pop()
        {
            if version != self.places[from].version {
                continue;
            }
            // What is around the other end may have changed since.
            match self.moves(from, to).filter(|_| self.is_sound(from, to)) {
                Some(moves) => {
                    self.worst = self.worst.max(f64::from_bits(cost));
                    self.collapse(from, to, moves);
                }
                None => self.plan(from),
            }
        }
        (self.count as f32) < before * share.midpoint(1.0)
    }

    pub fn level(&self) -> Level {
        let error = self.worst.sqrt();
        let height = |(number, place): (usize, &Place)| {
            let lost: f64 = self.fan(number).map(|face| face.lost).sum();
            let area: f64 = self.fan(number).map(|face| self.across(face.places).length() / 2.0).sum();
            let is_free = !place.is_fixed && !place.is_sharp && area > 0.0;
            if is_free { (lost / area).min(error).max(-error) * self.radius } else { 0.0 }
        };
        let heights: Vec<f64> = self.places.iter().enumerate().map(height).collect();
        let item = |face: &Face| {
            let middle = face.places.iter().map(|&place| self.places[place].point).sum::<DVec3>() / 3.0;
            let facing = self.across(face.places).normalize_or_zero() * 0.2;
            ([middle.as_vec3(), facing.as_vec3()], *face)
        };
        let mut items: Vec<_> = self.faces.iter().filter(|face| !face.is_gone).map(item).collect();
        cluster(&mut items);
        let mut used: Vec<(u32, usize)> =
            items.iter().flat_map(|(_, face)| face.vertices.into_iter().zip(face.places)).collect();
        used.sort_unstable();
        used.dedup();
        let lift = |&(vertex, place): &(u32, usize)| {
            let normal = self.mesh.normals[vertex as usize].as_dvec3();
            (vertex, (heights[place] * self.places[place].normal.dot(normal)) as f32)
        };
        let among_used = |vertex: u32| used.partition_point(|&(other, _)| other < vertex) as u32;
        Level {
            triangles: items.iter().map(|(_, face)| face.vertices).collect(),
            lifts: used.iter().map(lift).collect(),
            lifted: items.iter().map(|(_, face)| face.vertices.map(among_used)).collect(),
            error: (error * self.radius) as f32,
        }
    }
}

impl Face {
    fn corner(&self, place: usize) -> usize {
        usize::from(self.places[1] == place) + 2 * usize::from(self.places[2] == place)
    }
}

//! Raises a plan into two caps and the walls between them.
//!
//! A bevel is a height over the plan, which depends on the distance from the rim. So it cannot fold over or cross
//! itself, and a part that is too narrow for it is only lower.

use std::collections::HashMap;

use glam::{DVec2, DVec3, Vec2, Vec3};

use super::looks::Looks;
use super::outlines::Grid;
use super::plan::Plan;
use super::rim::{Nearby, Rim};
use super::{Allowance, Extrusion, Tint, Unextrudable};
use crate::geometry::Mesh;

/// From this share of the bevel on, the cap is flat. The innermost ring is a polygon, and so a little short.
const FLAT: f64 = 0.98;

#[derive(Default)]
struct Skin {
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    uvs: Vec<Vec2>,
    tints: Vec<Tint>,
    triangles: Vec<[u32; 3]>,
    /// By the bits of a point's position, normal and uv, and its look.
    known: HashMap<([u32; 8], u32), u32>,
}

impl Skin {
    fn point(&mut self, position: DVec3, normal: DVec3, uv: DVec2, look: u32, looks: &Looks) -> u32 {
        let (p, n, uv) = (position.as_vec3() + 0.0, normal.as_vec3() + 0.0, uv.as_vec2());
        let key = ([p.x, p.y, p.z, n.x, n.y, n.z, uv.x, uv.y].map(f32::to_bits), look);
        *self.known.entry(key).or_insert_with(|| {
            self.positions.push(p);
            self.normals.push(n);
            self.uvs.push(uv);
            self.tints.push(looks.tint(look, position.truncate()));
            self.positions.len() as u32 - 1
        })
    }
}

pub(super) fn solid(
    plan: &Plan,
    looks: &Looks,
    grid: Grid,
    depth: f64,
    bevel: f64,
    allowance: &mut Allowance,
) -> Result<Extrusion, Unextrudable> {
    let (rim, mut skin, shoulder) = (Rim::of(plan), Skin::default(), depth / 2.0 - bevel);
    let place = |corner: u32| grid.place(plan.points[corner as usize]);
    let (mut min, mut max) = (DVec2::MAX, DVec2::MIN);
    for wall in rim.loops.iter().flatten() {
        let ends = wall.border.ends.map(place);
        (min, max) = (min.min(ends[0]), max.max(ends[0]));
        if shoulder > 0.0 {
            let [a, b, c, d] = [(0, 1.0), (0, -1.0), (1, -1.0), (1, 1.0)].map(|(end, side): (usize, f64)| {
                let (normal, uv) =
                    (wall.normals[end].extend(0.0), DVec2::new(wall.shares[end], 0.5 - side / 2.0));
                skin.point(ends[end].extend(side * shoulder), normal, uv, wall.border.look, looks)
            });
            skin.triangles.extend([[a, b, c], [a, c, d]]);
        }
    }

    let reach = bevel / grid.step;
    let nearby = (bevel > 0.0).then(|| Nearby::new(&rim, reach, allowance)).transpose()?;
    // For each point, the cosine of the way round the bevel: 1 at the rim, and 0 on the flat.
    let mut leans = vec![0.0; plan.points.len()];
    if let Some(nearby) = &nearby {
        for (lean, point) in leans.iter_mut().zip(plan.points.iter().map(|point| point.as_dvec2())) {
            // It is looked for again by each triangle round the point.
            allowance.spend(8 * nearby.walls(point).len())?;
            let share = nearby.wall(point).map_or(1.0, |wall| wall.nearest(point).1.distance(point) / reach);
            *lean = if share < FLAT { 1.0 - share } else { 0.0 };
        }
    }
    for &(corners, look) in &plan.triangles {
        let on_grid = |corner: u32| plan.points[corner as usize].as_dvec2();
        let middle = corners.map(on_grid).iter().sum::<DVec2>() / 3.0;
        let [[a, d], [b, e], [c, f]] = corners.map(|corner| {
            let (point, lean): (DVec2, f64) = (on_grid(corner), leans[corner as usize]);
            // On a crease, the wall that counts is the one on this triangle's side.
            let inside = point.move_towards(middle, 0.02 * reach);
            let wall = nearby.as_ref().filter(|_| lean > 0.0).and_then(|nearby| nearby.wall(inside));
            let (outwards, rise) =
                (wall.map_or(DVec2::ZERO, |it| it.outwards(point)), (1.0 - lean * lean).sqrt());
            let at = place(corner);
            let uv = DVec2::new(at.x - min.x, max.y - at.y) / (max - min);
            [1.0, -1.0].map(|side| {
                let normal = (outwards * lean).extend(side * rise).normalize_or(DVec3::Z * side);
                skin.point(at.extend(side * (shoulder + bevel * rise)), normal, uv, look, looks)
            })
        });
        skin.triangles.extend([[a, b, c], [d, f, e]]);
    }
    if skin.positions.len() > allowance.points {
        return Err(Unextrudable::TooManyPoints);
    }
    let Skin { positions, normals, uvs, tints, triangles, .. } = skin;
    Ok(Extrusion {
        mesh: Mesh { uvs: uvs.into(), closed: true, ..Mesh::new(positions, normals, triangles) },
        tints,
    })
}

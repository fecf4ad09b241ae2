//! What shading needs to know of each triangle that shows in a tile.
//!
//! A record is one cache line of planes across the screen. An attribute times depth is such a plane, and
//! a normal needs no dividing by depth afterwards, since it is normalised.

use glam::{DMat3, DVec3, Mat3, Vec3, Vec4};

use super::surface::Surface;
use crate::geometry::premultiplied;
use crate::render::camera::View;
use crate::render::lanes::*;
use crate::render::prepare::{Assets, Placement};
use crate::render::raster::{Setup, TileJob};
use crate::scene::{Instance, Paint};

/// The fields of a record, after the three planes of the normal.
const DEPTH: usize = 9;
const PAINT: usize = 12;
const TAG: usize = 15;

/// The flags of a tag. The bits above them number the material.
pub(super) const UNLIT: i32 = 1;
pub(super) const COLORED: i32 = 2;
pub(super) const TEXTURED: i32 = 4;
pub(super) const REPEATS: i32 = 8;
/// It has images other than that of its colour.
pub(super) const MAPPED: i32 = 16;
/// It is glass, a mirror, or coated.
pub(super) const SPECIAL: i32 = 32;
/// It is glass that bends or blurs what is behind it.
pub(super) const DEEP: i32 = 64;
/// Its sharp edges are shaded as a little rounded.
pub(super) const EASED: i32 = 128;
pub(super) const FLAG_BITS: u32 = 8;

/// How far after a triangle's record are those of the planes of its colours, its two sets of texture coordinates,
/// its tangent and sign, and its distances from sharp edges; and that of the normals beyond those edges.
pub(super) const COLORS: i32 = LANES as i32;
pub(super) const UVS: i32 = 2 * LANES as i32;
pub(super) const TANGENTS: i32 = 3 * LANES as i32;
const EDGES: i32 = 4 * LANES as i32;
const BEYOND_EDGES: i32 = 5 * LANES as i32;

/// How far from a sharp edge the normals bend, as a share of a solid's least size.
const EASING: f64 = 0.022;
/// It begins to show at the first of these widths in pixels, and is whole at the second.
const EASING_PIXELS: (f32, f32) = (1.0, 2.5);

#[derive(Default)]
pub(crate) struct Records {
    /// Sixteen for each packet, and then as many more sixteens as its tag calls for.
    rows: Vec<[LaneRow; LANES]>,
    /// How many of those are in use.
    count: usize,
}

/// Sixteen points, each on its own triangle.
#[derive(Clone, Copy)]
pub(super) struct Fragments<S: Simd> {
    fields: [Floats<S>; LANES],

    /// From the tile's corner.
    pub x: Floats<S>,
    pub y: Floats<S>,
}

macro_rules! sixteen {
    ($lane:ident => $value:expr) => { sixteen!($lane => $value; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15) };
    ($lane:ident => $value:expr; $($n:literal)*) => { [$({ let $lane = $n; $value }),*] };
}

impl Records {
    /// How many sixteens there are.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn truncate(&mut self, count: usize) {
        self.count = count;
    }

    #[inline(always)]
    fn row(&self, id: i32) -> &LaneRow {
        &self.rows.as_flattened()[id as usize]
    }

    /// How the depth of a triangle changes per pixel in x and y.
    #[inline(always)]
    pub fn depth_slope(&self, id: i32) -> [f32; 2] {
        [self.row(id).0[DEPTH], self.row(id).0[DEPTH + 1]]
    }

    /// Adds the records of the job's packet number `packet`, which is in `setup`.
    pub fn push<S: Simd>(
        &mut self,
        simd: S,
        setup: &Setup,
        packet: usize,
        job: &TileJob,
        style: &RecordStyle,
    ) {
        kernel!(simd, {
            let (zero, perspective) = (floats(simd, 0.0), job.view.perspective);
            let mut fields = [zero; LANES];
            if style.tag & UNLIT == 0 {
                let side = Mask::from_bitmask(simd, setup.backs.into()).select(zero - 1.0, zero + 1.0);
                let [a, b, c] = &job.shape.packets[packet].normals;
                let a = Vectors::load(simd, a).transformed(&style.normal_rows).scaled(side);
                let b = Vectors::load(simd, b).transformed(&style.normal_rows).scaled(side);
                let c = Vectors::load(simd, c).transformed(&style.normal_rows).scaled(side);
                [fields[0], fields[1], fields[2]] = plane(simd, setup, perspective, [a.x, b.x, c.x]);
                [fields[3], fields[4], fields[5]] = plane(simd, setup, perspective, [a.y, b.y, c.y]);
                [fields[6], fields[7], fields[8]] = plane(simd, setup, perspective, [a.z, b.z, c.z]);
            }
            for term in 0..3 {
                fields[DEPTH + term] = setup.depth[term].load(simd);
                fields[PAINT + term] = floats(simd, style.paint.color[term]);
            }
            fields[TAG] = ints(simd, style.tag).bitcast();
            self.push_fields(fields);
        });
        let first = self.count - 1;
        if style.tag & (COLORED | TEXTURED | MAPPED) != 0 {
            self.push_vertices(simd, setup, packet, job, style);
        }
        if style.tag & EASED != 0 {
            (self.count..first + EDGES as usize / LANES).for_each(|_| self.skip());
            self.push_edges(simd, setup, packet, job, style);
        }
    }

    fn push_edges<S: Simd>(
        &mut self,
        simd: S,
        setup: &Setup,
        packet: usize,
        job: &TileJob,
        style: &RecordStyle,
    ) {
        let (creases, corners) = (&job.shape.creases(job.mesh)[packet * LANES..], &job.shape.packets[packet]);
        let (width, strength) = style.easing;
        let to_widths = (job.instance.transform.matrix3 * f64::from(width).recip()).as_mat3();
        let mut distances = [[LaneRow([1.0; LANES]); 3]; 3];
        let mut beyond = [LaneRow::default(); LANES];
        for (lane, normals) in
            creases.iter().take(LANES).enumerate().filter(|(lane, _)| setup.backs >> lane & 1 == 0)
        {
            let points = [0, 1, 2].map(|corner| to_widths * corners.position(corner, lane));
            for (edge, normal) in normals.iter().enumerate().filter(|(_, normal)| **normal != Vec3::ZERO) {
                let [apex, from, to] = [0, 1, 2].map(|step| (edge + step) % 3);
                let height = (points[apex] - points[from]).reject_from(points[to] - points[from]).length();
                [distances[edge][apex].0[lane], distances[edge][from].0[lane], distances[edge][to].0[lane]] =
                    [height, 0.0, 0.0];
                let turned =
                    Vec3::from(style.normal_rows.map(|row| row.dot(*normal))).normalize_or_zero() * strength;
                turned.write_to_slice(&mut beyond[lane].0[3 * edge..]);
            }
        }
        self.push_attributes(simd, setup, job, &distances);
        self.skip();
        self.rows[self.count - 1] = beyond;
    }

    /// Bends the unit normals of fragments near sharp edges. `scale` undoes perspective.
    #[inline(never)]
    pub(super) fn ease<S: Simd>(
        &self,
        simd: S,
        ids: &[i32; LANES],
        [x, y]: [Floats<S>; 2],
        scale: Floats<S>,
        surface: &mut Surface,
    ) {
        kernel!(simd, {
            let (ids, lanes) = (Ints::load_array_ref(simd, ids), surface.has(simd, EASED));
            let (edges, mut bends) =
                (self.fetch(simd, lanes.select(ids + EDGES, ids).as_array(), x, y), [x; 3]);
            for (edge, bend) in bends.iter_mut().enumerate() {
                *bend = lanes
                    .select((floats(simd, 1.0) - edges.value(edge) * scale).saturate(), floats(simd, 0.0));
            }
            let near = (bends[0] + bends[1] + bends[2]).simd_gt(0.0);
            if near.any_true() {
                let beyond = self.fetch(simd, near.select(ids + BEYOND_EDGES, ids).as_array(), x, y).fields;
                let mut normal = Vectors::load(simd, &surface.normal);
                for (edge, bend) in bends.into_iter().enumerate() {
                    let other =
                        Vectors { x: beyond[3 * edge], y: beyond[3 * edge + 1], z: beyond[3 * edge + 2] };
                    normal = normal.plus(other.scaled(bend * (bend + 1.0) * 0.5));
                }
                normal.normalized().or(near, Vectors::load(simd, &surface.normal)).store(&mut surface.normal);
            }
        });
    }

    fn push_vertices<S: Simd>(
        &mut self,
        simd: S,
        setup: &Setup,
        packet: usize,
        job: &TileJob,
        style: &RecordStyle,
    ) {
        let (mesh, triangles) = (job.mesh, &job.mesh.triangles[packet * LANES..]);
        let at = |lane: usize, corner: usize| triangles[lane][corner] as usize;
        if style.tag & COLORED == 0 {
            self.skip();
        } else {
            let colors =
                at_corners(triangles.len(), |lane, corner| premultiplied(mesh.colors[at(lane, corner)]));
            self.push_attributes(simd, setup, job, &colors);
        }
        if style.tag & (TEXTURED | MAPPED) != 0 {
            let second = if mesh.second_uvs.is_empty() { &mesh.uvs } else { &mesh.second_uvs };
            let both = |vertex: usize| (mesh.uvs[vertex], second[vertex]).into();
            self.push_attributes(
                simd,
                setup,
                job,
                &at_corners(triangles.len(), |lane, corner| both(at(lane, corner))),
            );
        }
        if style.has_tangents {
            let (tangents, [x, y, z]) = (&job.shape.tangents(mesh)[packet * LANES..], job.placement.rows);
            let per_focal = job.view.focal.recip() as f32;
            let to_eye = Mat3::from_cols(x * per_focal, y * per_focal, z).transpose();
            // From behind, a bump is a dent: the whole frame is turned inside out.
            let tangent = |lane: usize, corner: usize| {
                let (own, side) =
                    (tangents[lane][corner], if setup.backs >> lane & 1 == 0 { 1.0 } else { -1.0 });
                let sign = if job.placement.mirrored { -own.w } else { own.w };
                (to_eye * own.truncate()).normalize_or_zero().extend(sign) * side
            };
            self.push_attributes(simd, setup, job, &at_corners(triangles.len(), tangent));
        }
    }

    fn push_attributes<S: Simd>(
        &mut self,
        simd: S,
        setup: &Setup,
        job: &TileJob,
        attributes: &[[LaneRow; 3]],
    ) {
        kernel!(simd, {
            let mut fields = [floats(simd, 0.0); LANES];
            for (planes, [a, b, c]) in fields.chunks_exact_mut(3).zip(attributes) {
                let corners = [a.load(simd), b.load(simd), c.load(simd)];
                planes.copy_from_slice(&plane(simd, setup, job.view.perspective, corners));
            }
            self.push_fields(fields);
        });
    }

    /// Passes over sixteen that nothing will use.
    fn skip(&mut self) {
        if self.count == self.rows.len() {
            self.rows.push(Default::default());
        }
        self.count += 1;
    }

    #[inline(always)]
    fn push_fields<S: Simd>(&mut self, fields: [Floats<S>; LANES]) {
        self.skip();
        store(&mut self.rows[self.count - 1], transpose(fields));
    }

    #[inline(always)]
    pub(super) fn fetch<S: Simd>(
        &self,
        simd: S,
        ids: &[i32; LANES],
        x: Floats<S>,
        y: Floats<S>,
    ) -> Fragments<S> {
        if are_alike(simd, ids) {
            self.fetch_one(simd, ids[0], x, y)
        } else {
            self.fetch_each(simd, ids, x, y)
        }
    }

    #[inline(always)]
    pub(super) fn fetch_one<S: Simd>(&self, simd: S, id: i32, x: Floats<S>, y: Floats<S>) -> Fragments<S> {
        let record = self.row(id);
        Fragments { fields: sixteen!(field => floats(simd, record.0[field])), x, y }
    }

    #[inline(always)]
    pub(super) fn fetch_each<S: Simd>(
        &self,
        simd: S,
        ids: &[i32; LANES],
        x: Floats<S>,
        y: Floats<S>,
    ) -> Fragments<S> {
        Fragments { fields: transpose(sixteen!(lane => self.row(ids[lane]).load(simd))), x, y }
    }
}

#[inline(always)]
pub(super) fn are_alike<S: Simd>(simd: S, ids: &[i32; LANES]) -> bool {
    // Reading each id on its own afterwards is faster than taking the vector apart, which the compiler would prefer.
    Ints::load_array_ref(simd, std::hint::black_box(ids)).simd_eq(ids[0]).all_true()
}

/// The plane of an attribute with these values at the corners.
#[inline(always)]
fn plane<S: Simd>(simd: S, setup: &Setup, perspective: bool, [a, b, c]: [Floats<S>; 3]) -> [Floats<S>; 3] {
    let ([second, third], to_b, to_c) = (&setup.weights, b - a, c - a);
    let mut plane = [a; 3];
    for (term, value) in plane.iter_mut().enumerate() {
        let base =
            if perspective { setup.depth[term].load(simd) } else { floats(simd, f32::from(term == 2)) };
        *value = a * base + to_b * second[term].load(simd) + to_c * third[term].load(simd);
    }
    plane
}

/// The values at the corners of a packet's triangles, of which there are at most `count`: by component and then corner.
fn at_corners(count: usize, value: impl Fn(usize, usize) -> Vec4) -> [[LaneRow; 3]; 4] {
    let mut rows = [[LaneRow::default(); 3]; 4];
    for lane in 0..count.min(LANES) {
        for corner in 0..3 {
            for (rows, part) in rows.iter_mut().zip(value(lane, corner).to_array()) {
                rows[corner].0[lane] = part;
            }
        }
    }
    rows
}

impl<S: Simd> Fragments<S> {
    /// The value of the record's plane number `plane`.
    #[inline(always)]
    pub fn value(&self, plane: usize) -> Floats<S> {
        self.fields[3 * plane] * self.x + self.fields[3 * plane + 1] * self.y + self.fields[3 * plane + 2]
    }

    #[inline(always)]
    pub fn slope(&self, plane: usize) -> [Floats<S>; 2] {
        [self.fields[3 * plane], self.fields[3 * plane + 1]]
    }

    #[inline(always)]
    pub fn normal(&self) -> Vectors<S> {
        Vectors { x: self.value(0), y: self.value(1), z: self.value(2) }
    }

    #[inline(always)]
    pub fn depth(&self) -> Floats<S> {
        self.value(DEPTH / 3)
    }

    #[inline(always)]
    pub fn depth_slope(&self) -> [Floats<S>; 2] {
        self.slope(DEPTH / 3)
    }

    #[inline(always)]
    pub fn paint(&self) -> [Floats<S>; 4] {
        [self.fields[PAINT], self.fields[PAINT + 1], self.fields[PAINT + 2], floats(self.x.simd, 1.0)]
    }

    #[inline(always)]
    pub fn tag(&self) -> Ints<S> {
        self.fields[TAG].bitcast()
    }
}

/// What the records of one instance share.
#[derive(Clone, Copy)]
pub(crate) struct RecordStyle {
    pub paint: Paint,
    tag: i32,
    has_tangents: bool,
    /// How far from a sharp edge the normals bend, in the world, and how much.
    easing: (f32, f32),
    /// Turns the mesh's normals into eye space.
    normal_rows: [Vec3; 3],
}

impl RecordStyle {
    pub fn new(assets: &Assets, instance: &Instance, view: &View, is_deep: bool) -> RecordStyle {
        let (shape, paint) = (assets.shape(instance), instance.paint);
        let material = assets.materials.get(paint.material);
        let flag = |flag: i32, set: bool| if set { flag } else { 0 };
        let tag = (paint.material << FLAG_BITS) as i32
            | flag(UNLIT, material.unlit)
            | flag(COLORED, shape.has_colors)
            | flag(TEXTURED, shape.has_uvs && material.texture.is_some())
            | flag(MAPPED, shape.has_uvs && !material.maps.is_empty())
            | flag(SPECIAL, material.is_special())
            | flag(DEEP, is_deep)
            | flag(REPEATS, shape.repeats);

        // Cofactors do the work of the inverse transpose, and exist for a flat shape scaled by zero in z.
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = instance.transform.matrix3;
        let cofactors = view.rotation * DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        let largest =
            cofactors.x_axis.abs().max(cofactors.y_axis.abs()).max(cofactors.z_axis.abs()).max_element();
        let matrix = (cofactors * (if x.dot(y.cross(z)) < 0.0 { -1.0 } else { 1.0 } / largest)).as_mat3();
        RecordStyle {
            paint,
            tag,
            easing: (0.0, 0.0),
            has_tangents: tag & MAPPED != 0 && material.has_normal_map(),
            normal_rows: [matrix.row(0), matrix.row(1), matrix.row(2)],
        }
    }

    /// With its sharp edges eased, if the light calls for that and it is large enough to show it.
    pub fn eased(
        mut self,
        assets: &Assets,
        instance: &Instance,
        view: &View,
        placement: &Placement,
    ) -> RecordStyle {
        if !assets.eases_edges
            || self.tag & (UNLIT | DEEP) != 0
            || (placement.pixels.max - placement.pixels.min).max_element() < 8
        {
            return self;
        }
        let (mesh, axes) = (assets.scene.mesh(instance), instance.transform.matrix3);
        let sizes =
            mesh.bounds.size() * DVec3::new(axes.x_axis.length(), axes.y_axis.length(), axes.z_axis.length());
        let width = sizes.min_element() * EASING;
        let pixels =
            (width * view.focal / view.unit) as f32 * if view.perspective { placement.nearest } else { 1.0 };
        if pixels > EASING_PIXELS.0 && !assets.shape(instance).creases(mesh).is_empty() {
            self.easing =
                (width as f32, ((pixels - EASING_PIXELS.0) / (EASING_PIXELS.1 - EASING_PIXELS.0)).min(1.0));
            self.tag |= EASED;
        }
        self
    }

    pub fn is_deep(&self) -> bool {
        self.tag & DEEP != 0
    }
}

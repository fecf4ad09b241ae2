//! What shading needs to know of each triangle that shows in a tile.
//!
//! A record is one cache line of planes across the screen. An attribute times depth is such a plane, and
//! a normal needs no dividing by depth afterwards, since it is normalised.

mod edges;
mod vertices;

use glam::{DMat3, Vec3};

use crate::render::camera::View;
use crate::render::lanes::*;
use crate::render::prepare::Assets;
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

    /// At a place in pixels from the tile's corner.
    #[inline(always)]
    pub fn depth_at(&self, id: i32, x: f32, y: f32) -> f32 {
        let row = &self.row(id).0;
        row[DEPTH] * x + row[DEPTH + 1] * y + row[DEPTH + 2]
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
                let [a, b, c] = &job.packets.looks[packet].normals.0;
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
        let tag = (paint.material.min(i32::MAX as u32 >> FLAG_BITS) << FLAG_BITS) as i32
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

    pub fn has_images(&self) -> bool {
        self.tag & (TEXTURED | MAPPED) != 0
    }

    /// Whether only light and shadow change its colour from place to place.
    pub fn is_plain(&self) -> bool {
        self.tag & (COLORED | TEXTURED | MAPPED | SPECIAL | EASED) == 0
    }

    pub fn is_eased(&self) -> bool {
        self.tag & EASED != 0
    }

    pub fn is_deep(&self) -> bool {
        self.tag & DEEP != 0
    }
}

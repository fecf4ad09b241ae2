//! Projects sprites, sixteen at a time.

use glam::{U16Vec2, Vec2, Vec3, Vec4};

use super::{Assets, Bins};
use crate::base::prefetch;
use crate::render::camera::View;
use crate::render::grid::GridRect;
use crate::render::lanes::*;
use crate::render::shade::{Haze, Materials};
use crate::scene::{DrawList, Paint, Sprite};

/// A smaller sprite would twinkle as it passed between pixels, so it is drawn this large and fainter.
const LEAST_RADIUS: f32 = 1.0;

/// A sprite on the screen.
#[derive(Clone, Copy)]
pub(crate) struct Disc {
    pub center: Vec2,
    pub radius: f32,
    pub depth: f32,
    /// Its colour is multiplied by its alpha, which is then zero if it is additive.
    pub paint: Paint,
    corners: [U16Vec2; 2],
}

impl Disc {
    const NONE: Disc = Disc {
        center: Vec2::ZERO,
        radius: 0.0,
        depth: 0.0,
        paint: Paint { color: [0.0; 4], material: 0, order: 0 },
        corners: [U16Vec2::ZERO; 2],
    };

    #[inline(always)]
    pub fn pixels(&self) -> GridRect {
        GridRect { min: self.corners[0].as_ivec2(), max: self.corners[1].as_ivec2() }
    }

    #[inline(always)]
    pub fn is_additive(&self) -> bool {
        self.paint.color[3] == 0.0
    }
}

/// How many sprites one kernel takes.
const RUN: usize = 1024;

pub(super) fn bin(bins: &mut Bins<Disc>, assets: &Assets, list: &DrawList, view: &View, haze: Option<Haze>) {
    let projector = Projector::new(view);
    bins.fill(view.size, list.sprites.len().div_ceil(RUN), 4, |run, batch| {
        let sprites = &list.sprites[run * RUN..list.sprites.len().min((run + 1) * RUN)];
        dispatch!(assets.instructions, simd => kernel!(simd, {
            let mut discs = [Disc::NONE; LANES];
            for sprites in sprites.chunks(LANES) {
                (0..LANES).for_each(|lane| prefetch(sprites.as_ptr().wrapping_add(4 * LANES + lane)));
                let lanes = projector.project(simd, sprites, &assets.materials, &mut discs);
                if let Some(haze) = &haze {
                    for Disc { center, depth, paint, .. } in &mut discs {
                        paint.color = haze.over_point(paint.color, *center - view.size.as_vec2() / 2.0, *depth);
                    }
                }
                // Copied whole, a disc takes two stores, and few stores can wait for memory at once.
                for lane in Ones(lanes) {
                    batch.push(&discs[lane], discs[lane].pixels());
                }
            }
        }));
    });
}

/// A view in 32 bits.
struct Projector<'a> {
    view: &'a View,
    /// The camera's position as the sum of two parts, which keeps all that a sprite's own position has.
    origin: [Vec3; 2],
    rows: [Vec3; 3],
    radius_per_size: f32,
}

impl<'a> Projector<'a> {
    fn new(view: &'a View) -> Projector<'a> {
        let (rough, matrix) = (view.origin.as_vec3(), view.clip_transform(&glam::DAffine3::IDENTITY).matrix3);
        Projector {
            view,
            origin: [rough, (view.origin - rough.as_dvec3()).as_vec3()],
            rows: [0, 1, 2].map(|row| matrix.row(row).as_vec3()),
            radius_per_size: (0.5 * view.focal / view.unit) as f32,
        }
    }

    /// Gives each sprite its disc. Returns a bit for each that shows.
    #[inline(always)]
    fn project<S: Simd>(
        &self,
        simd: S,
        sprites: &[Sprite],
        materials: &Materials,
        discs: &mut [Disc; LANES],
    ) -> u32 {
        let (view, mut places) = (self.view, [[0.0; 4]; LANES]);
        for (place, sprite) in places.iter_mut().zip(sprites) {
            *place = sprite.position.extend(sprite.size).to_array();
        }
        let [x, y, z, size] = unzip_fours(simd, places);
        let offset = Vectors { x, y, z }.minus(Vectors::splat(simd, self.origin[0]));
        let clip = offset.minus(Vectors::splat(simd, self.origin[1])).transformed(&self.rows);
        let scale = if view.perspective { clip.z.recip() } else { floats(simd, 1.0) };
        let (depth, exact) =
            (if view.perspective { scale } else { -clip.z }, size.abs() * self.radius_per_size * scale);
        let radius = exact.at_least(LEAST_RADIUS);
        let mut seen = clip.z.simd_ge(view.near as f32) & radius.simd_lt(1e9);
        if let Some((normal, offset)) = view.mirror {
            seen &= clip.along(normal.as_vec3()).simd_ge(-offset as f32);
        }
        let (mut centers, mut corners) = ([LaneRow::<f32>::default(); 2], [ints(simd, 0); 2]);
        for (axis, across) in [clip.x, clip.y].into_iter().enumerate() {
            let side = view.size[axis] as f32;
            let center = across * scale + side / 2.0;
            seen &= (center + radius).simd_ge(0.0) & (center - radius).simd_lt(side);
            for (corner, edge) in corners.iter_mut().zip([center - radius, center + radius]) {
                *corner |= edge.at_least(0.0).at_most(side - 1.0).to_int::<Ints<S>>() << (16 * axis as u32);
            }
            centers[axis].store(center);
        }
        let (shares, radii, depths) =
            ((exact / radius * (exact / radius)).to_array(), radius.to_array(), depth.to_array());
        let corners = [corners[0].to_array(), corners[1].to_array()];
        let (mut lanes, unpack) = (bits(seen), |both: i32| U16Vec2::new(both as u16, (both >> 16) as u16));
        for (lane, (disc, Sprite { paint, .. })) in discs.iter_mut().zip(sprites).enumerate() {
            let alpha = if paint.color[3] > 1.0 { 1.0 } else { paint.color[3] } * shares[lane];
            let hides = if materials.get(paint.material).additive { 0.0 } else { 1.0 };
            let color = (Vec4::from(paint.color).with_w(hides) * alpha).to_array();
            lanes &= if alpha > 0.0 { !0 } else { !(1 << lane) };
            *disc = Disc {
                center: Vec2::new(centers[0].0[lane], centers[1].0[lane]),
                radius: radii[lane],
                depth: depths[lane],
                paint: Paint { color, ..*paint },
                corners: [unpack(corners[0][lane]), unpack(corners[1][lane])],
            };
        }
        lanes & ((1 << sprites.len()) - 1)
    }
}

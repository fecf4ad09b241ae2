//! Equirectangular images of light.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::Vec3A;
use rayon::prelude::*;

use super::texel::{self, BRIGHTEST, Texel};
use crate::render::lanes::*;
use crate::scene::{HdrPicture, LIGHT_OF_LEVEL, Picture};

pub(super) struct Sheet {
    pub width: usize,
    pub height: usize,
    /// Each row ends with its first texel again. Above and below is a row for the pole, of one colour.
    texels: Vec<Texel>,
}

/// What a sheet can be made from.
pub(super) trait Rows: Sync {
    fn size(&self) -> (usize, usize);
    fn row(&self, y: usize) -> impl Iterator<Item = Vec3A>;
}

impl Rows for Picture {
    fn size(&self) -> (usize, usize) {
        (self.width, self.height)
    }

    /// What is clear gives no light.
    fn row(&self, y: usize) -> impl Iterator<Item = Vec3A> {
        let linear = &*LIGHT_OF_LEVEL;
        self.pixels[y * self.width..][..self.width].iter().map(|&[red, green, blue, alpha]| {
            let light = [red, green, blue].map(|level| linear[usize::from(level)] as f32);
            Vec3A::from_array(light) * (f32::from(alpha) * (1.0 / (255.0 * 65535.0)))
        })
    }
}

impl Rows for HdrPicture {
    fn size(&self) -> (usize, usize) {
        (self.width, self.height)
    }

    fn row(&self, y: usize) -> impl Iterator<Item = Vec3A> {
        let pixels = self.pixels[y * self.width..][..self.width].iter();
        pixels.map(|&pixel| HdrPicture::light(pixel).min(Vec3A::splat(BRIGHTEST)))
    }
}

impl Rows for Sheet {
    fn size(&self) -> (usize, usize) {
        (self.width, self.height)
    }

    fn row(&self, y: usize) -> impl Iterator<Item = Vec3A> {
        self.texels[(y + 1) * (self.width + 1)..][..self.width].iter().map(|&it| texel::unpack(it))
    }
}

impl Sheet {
    /// No larger than `most`: each texel is the mean of the area of `source` that it covers.
    pub fn of(source: &impl Rows, most: (usize, usize)) -> Sheet {
        let (across, down) = source.size();
        let (width, height) = (across.min(most.0), down.min(most.1));
        let columns: Vec<_> =
            (0..width).flat_map(|x| shares(x, width, across).map(move |it| (x, it))).collect();
        let mut texels = vec![[0; 2]; (width + 1) * (height + 2)];
        let rows = texels.par_chunks_mut(width + 1).skip(1).take(height).enumerate().with_min_len(16);
        rows.for_each_init(Default::default, |(line, sums): &mut (Vec<Vec3A>, Vec<Vec3A>), (y, row)| {
            if (width, height) == (across, down) {
                return row.iter_mut().zip(source.row(y)).for_each(|(to, light)| *to = texel::pack(light));
            }
            for (list, length) in [(&mut *line, across), (&mut *sums, width)] {
                list.clear();
                list.resize(length, Vec3A::ZERO);
            }
            for (from, share) in shares(y, height, down) {
                line.iter_mut().zip(source.row(from)).for_each(|(sum, light)| *sum += light * share);
            }
            columns.iter().for_each(|&(x, (from, share))| sums[x] += line[from] * share);
            row.iter_mut().zip(sums).for_each(|(to, light)| *to = texel::pack(*light));
        });
        let mut sheet = Sheet { width, height, texels };
        sheet.close();
        sheet
    }

    /// Fills in the border.
    pub fn close(&mut self) {
        let stride = self.width + 1;
        self.texels.chunks_mut(stride).for_each(|row| row[stride - 1] = row[0]);
        for (pole, y) in [(0, 0), (self.height + 1, self.height - 1)] {
            let mean = self.row(y).sum::<Vec3A>() / self.width as f32;
            self.texels[pole * stride..][..stride].fill(texel::pack(mean));
        }
    }

    /// [`Sheet::close`] must follow.
    pub fn set(&mut self, x: usize, y: usize, light: Vec3A) {
        self.texels[(y + 1) * (self.width + 1) + x] = texel::pack(light);
    }

    /// The light at a share of the way across and down.
    pub fn at(&self, u: f32, v: f32) -> Vec3A {
        let (x, y) = (u * self.width as f32 - 0.5, v * self.height as f32 - 0.5);
        let x = if x < 0.0 { x + self.width as f32 } else { x };
        let y = y + y.min(0.0) + (y - (self.height - 1) as f32).max(0.0) + 1.0;
        let (left, top, stride) =
            ((x as usize).min(self.width - 1), (y as usize).min(self.height), self.width + 1);
        let row = |y: usize| {
            let [a, b] = [left, left + 1].map(|x| texel::unpack(self.texels[y * stride + x]));
            a.lerp(b, x - left as f32)
        };
        row(top).lerp(row(top + 1), y - top as f32)
    }

    #[inline(always)]
    pub fn towards<S: Simd>(&self, simd: S, Vectors { x, y, z }: Vectors<S>) -> Vectors<S> {
        let (width, height) = (self.width as f32, self.height as f32);
        let across = (atan2(x, -z) * (1.0 / TAU) + 0.5).saturate() * width - 0.5;
        let across = across.simd_lt(0.0).select(across + width, across);
        let down = (atan2((x * x + z * z).sqrt(), y) * (1.0 / PI)).saturate() * height - 0.5;
        // A pole is only half a texel from the row beside it.
        let down = down + down.at_most(0.0) + (down - (height - 1.0)).at_least(0.0) + 1.0;
        let (left, top) = (across.floor().at_most(width - 1.0), down.floor().at_most(height));
        let stride = ints(simd, self.width as i32 + 1);
        let index = top.to_int::<Ints<S>>() * stride + left.to_int::<Ints<S>>();
        texel::bilinear(simd, &self.texels, index, stride, [across - left, down - top])
    }
}

/// Where the texels of an equirectangular image lie on the sphere.
pub(super) struct Graticule {
    /// The sine and cosine of each one's angle from -z, and of each row's from the top.
    columns: Vec<(f32, f32)>,
    rows: Vec<(f32, f32)>,
    /// The solid angle of a texel on the equator.
    area: f32,
}

impl Graticule {
    pub fn new(width: usize, height: usize) -> Graticule {
        let angles = |count: usize, start: f32, whole: f32| {
            (0..count).map(|n| libm::sincosf(start + (n as f32 + 0.5) / count as f32 * whole)).collect()
        };
        let area = TAU / width as f32 * 2.0 * libm::sinf(FRAC_PI_2 / height as f32);
        Graticule { columns: angles(width, -PI, TAU), rows: angles(height, 0.0, PI), area }
    }

    #[inline]
    pub fn direction(&self, x: usize, y: usize) -> Vec3A {
        let ((right, ahead), (out, up)) = (self.columns[x], self.rows[y]);
        Vec3A::new(right * out, up, -ahead * out)
    }

    #[inline]
    pub fn solid_angle(&self, y: usize) -> f32 {
        self.rows[y].0 * self.area
    }
}

/// Which of `many` cells lie under the `n`th of `few`, and what share of it each takes.
fn shares(n: usize, few: usize, many: usize) -> impl Iterator<Item = (usize, f32)> {
    let [n, few, many] = [n, few, many].map(|count| count as u64);
    let (start, end) = (n * many, (n + 1) * many);
    (start / few..end.div_ceil(few)).map(move |cell| {
        (cell as usize, (end.min((cell + 1) * few) - start.max(cell * few)) as f32 / many as f32)
    })
}

/// To within 1e-5, by Hastings's polynomial.
#[inline(always)]
fn atan2<S: Simd>(y: Floats<S>, x: Floats<S>) -> Floats<S> {
    let t = y.abs().at_most(x.abs()) / y.abs().at_least(x.abs()).at_least(1e-20);
    let s = t * t;
    let high = (s * -0.011_721_2 + 0.052_653_32) * s - 0.116_432_87;
    let angle = (((high * s + 0.193_543_46) * s - 0.332_623_47) * s + 0.999_977_26) * t;
    let angle = y.abs().simd_gt(x.abs()).select(-angle + FRAC_PI_2, angle);
    let angle = x.simd_lt(0.0).select(-angle + PI, angle);
    y.simd_lt(0.0).select(-angle, angle)
}

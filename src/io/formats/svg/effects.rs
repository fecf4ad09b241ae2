//! Runs a filter's primitives on pixels, by the formulas of the W3C's Filter Effects.
//!
//! A Gaussian blur is three passes of the extended box of Gwosdek, Grewenig, Bruhn and Weickert, which has the right
//! variance at any radius.

use kurbo::{Affine, Vec2};
use usvg::BlendMode;
use usvg::filter::{
    ColorInterpolation, ColorMatrixKind, CompositeOperator, Input, Kind, MorphologyOperator, Primitive,
    TransferFunction,
};

use super::inks;
use crate::geometry::color::Color;
use crate::scene::Picture;

/// With its colour multiplied by its alpha.
type Pixel = [f32; 4];

const CLEAR: Pixel = [0.0; 4];
const PASSES: usize = 3;
/// The pixels that `feMorphology` reaches to each side. Each is looked at.
pub(super) const MOST_SPREAD: f64 = 16.0;

#[derive(Clone)]
struct Sheet {
    pixels: Vec<Pixel>,
    is_linear: bool,
}

/// What a primitive reads, from the top down; or the name of its element, if it is left out.
pub(super) fn inputs(kind: &Kind) -> Result<Vec<&Input>, &'static str> {
    use BlendMode::{Darken, Lighten, Multiply, Normal, Screen};
    Ok(match kind {
        Kind::Flood(_) => Vec::new(),
        Kind::GaussianBlur(it) => vec![it.input()],
        Kind::DropShadow(it) => vec![it.input()],
        Kind::Offset(it) => vec![it.input()],
        Kind::ColorMatrix(it) => vec![it.input()],
        Kind::ComponentTransfer(it) => vec![it.input()],
        Kind::Morphology(it) => vec![it.input()],
        Kind::Composite(it) => vec![it.input1(), it.input2()],
        Kind::Merge(it) => it.inputs().iter().rev().collect(),
        Kind::Blend(it) if matches!(it.mode(), Normal | Multiply | Screen | Darken | Lighten) => {
            vec![it.input1(), it.input2()]
        }
        Kind::Blend(_) => return Err("this mode of `feBlend`"),
        Kind::ConvolveMatrix(_) => return Err("`feConvolveMatrix`"),
        Kind::DiffuseLighting(_) => return Err("`feDiffuseLighting`"),
        Kind::SpecularLighting(_) => return Err("`feSpecularLighting`"),
        Kind::DisplacementMap(_) => return Err("`feDisplacementMap`"),
        Kind::Image(_) => return Err("`feImage`"),
        Kind::Tile(_) => return Err("`feTile`"),
        Kind::Turbulence(_) => return Err("`feTurbulence`"),
    })
}

/// Which of the primitives `before` it gave an input.
pub(super) fn origin(input: &Input, before: &[Primitive]) -> Option<usize> {
    let Input::Reference(name) = input else { return None };
    before.iter().rposition(|primitive| primitive.result() == name)
}

/// How far a filter carries ink, and whether it draws only within that of its source.
pub(super) fn reach(primitives: &[Primitive]) -> (f64, bool) {
    let (mut distance, mut are_near) = (0.0, Vec::<bool>::new());
    for (index, primitive) in primitives.iter().enumerate() {
        let is_near = |input: &Input| origin(input, &primitives[..index]).is_none_or(|from| are_near[from]);
        let all_are_near = inputs(primitive.kind()).unwrap_or_default().into_iter().all(is_near);
        distance += f64::from(match primitive.kind() {
            Kind::GaussianBlur(it) => 3.0 * it.std_dev_x().get().max(it.std_dev_y().get()),
            Kind::DropShadow(it) => {
                3.0 * it.std_dev_x().get().max(it.std_dev_y().get()) + it.dx().abs().max(it.dy().abs())
            }
            Kind::Offset(it) => it.dx().abs().max(it.dy().abs()),
            Kind::Morphology(it) => it.radius_x().get().max(it.radius_y().get()),
            _ => 0.0,
        });
        let stays_near = match primitive.kind() {
            Kind::Flood(it) => it.opacity().get() == 0.0,
            Kind::ColorMatrix(it) => all_are_near && matrix(it.kind())[3][4] <= 0.0,
            Kind::ComponentTransfer(it) => all_are_near && transferred(it.func_a(), 0.0) <= 0.0,
            Kind::Composite(it) => match it.operator() {
                CompositeOperator::In => is_near(it.input1()) || is_near(it.input2()),
                CompositeOperator::Arithmetic { k4, .. } => all_are_near && k4 <= 0.0,
                _ => all_are_near,
            },
            _ => all_are_near,
        };
        are_near.push(stays_near);
    }
    (distance, are_near.last() == Some(&true))
}

/// `to_pixels` only scales and shifts. `is_backdrop` leaves out the source that the last primitive lays on top.
pub(super) fn run(
    primitives: &[Primitive],
    source: &Picture,
    to_pixels: Affine,
    is_backdrop: bool,
) -> Picture {
    let (width, height) = (source.width, source.height);
    let pixels = source.pixels.iter().map(|pixel| multiplied(pixel.map(|level| f32::from(level) / 255.0)));
    let source = Sheet { pixels: pixels.collect(), is_linear: false };
    let [x, _, _, y, ..] = to_pixels.as_coeffs();
    let mut results: Vec<Sheet> = Vec::new();
    for (index, primitive) in primitives.iter().enumerate() {
        let is_linear = primitive.color_interpolation() == ColorInterpolation::LinearRGB;
        let read = |input: &Input| match (input, origin(input, &primitives[..index])) {
            (Input::SourceAlpha, _) => source.pixels.iter().map(|it| [0.0, 0.0, 0.0, it[3]]).collect(),
            (_, from) => from.map_or(&source, |from| &results[from]).in_space(is_linear),
        };
        let stage = Stage { width, height, scale: Vec2::new(x, y), is_linear };
        let mut pixels = stage.apply(primitive.kind(), &read, is_backdrop && index + 1 == primitives.len());
        let region = to_pixels.transform_rect_bbox(inks::rect(primitive.rect().to_rect()));
        for (at, pixel) in pixels.iter_mut().enumerate() {
            if !region.contains(((at % width) as f64 + 0.5, (at / width) as f64 + 0.5)) {
                *pixel = CLEAR;
            }
        }
        results.push(Sheet { pixels, is_linear });
    }
    let last = results.last().unwrap_or(&source).in_space(false);
    let pixels = last.into_iter().map(|pixel| divided(pixel).map(|it| (it * 255.0 + 0.5) as u8));
    Picture { width, height, pixels: pixels.collect() }
}

impl Sheet {
    fn in_space(&self, is_linear: bool) -> Vec<Pixel> {
        let converted = |pixel: &Pixel| match (pixel[3] > 0.0 && self.is_linear != is_linear, is_linear) {
            (false, _) => *pixel,
            (true, true) => multiplied(Color::from_slice(&divided(*pixel).map(f64::from)).to_linear()),
            (true, false) => multiplied(Color::from_linear(divided(*pixel)).to_array().map(|it| it as f32)),
        };
        self.pixels.iter().map(converted).collect()
    }
}

fn multiplied(color: [f32; 4]) -> Pixel {
    let [r, g, b, a] = color.map(|it| if it > 0.0 { it.min(1.0) } else { 0.0 });
    [r * a, g * a, b * a, a]
}

fn divided([r, g, b, a]: Pixel) -> [f32; 4] {
    if a > 1e-6 { [r / a, g / a, b / a, a].map(|it| it.clamp(0.0, 1.0)) } else { CLEAR }
}

struct Stage {
    width: usize,
    height: usize,
    /// Pixels to a unit.
    scale: Vec2,
    is_linear: bool,
}

impl Stage {
    fn apply(&self, kind: &Kind, read: &dyn Fn(&Input) -> Vec<Pixel>, is_backdrop: bool) -> Vec<Pixel> {
        let inputs = inputs(kind).unwrap_or_default();
        let mut pixels = match inputs.first() {
            Some(input) if !is_backdrop || inputs.len() == 1 && matches!(kind, Kind::DropShadow(_)) => {
                read(input)
            }
            _ => vec![CLEAR; self.width * self.height],
        };
        match kind {
            Kind::Flood(it) => pixels.fill(self.pixel(it.color(), it.opacity().get())),
            Kind::GaussianBlur(it) => {
                self.sweep(&mut pixels, [it.std_dev_x().get(), it.std_dev_y().get()], &blur)
            }
            Kind::Offset(it) => self.sweep(&mut pixels, [it.dx(), it.dy()], &shift),
            Kind::Morphology(it) => {
                let pick = if it.operator() == MorphologyOperator::Dilate { f32::max } else { f32::min };
                let radii = [it.radius_x().get(), it.radius_y().get()];
                self.sweep(&mut pixels, radii, &|line, radius| spread(line, radius, pick));
            }
            Kind::DropShadow(it) => {
                let ink = self.pixel(it.color(), it.opacity().get());
                let mut shadow: Vec<Pixel> = pixels.iter().map(|pixel| ink.map(|it| it * pixel[3])).collect();
                self.sweep(&mut shadow, [it.std_dev_x().get(), it.std_dev_y().get()], &blur);
                self.sweep(&mut shadow, [it.dx(), it.dy()], &shift);
                if is_backdrop {
                    return shadow;
                }
                pixels.iter_mut().zip(shadow).for_each(|(top, under)| *top = laid(kind, *top, under));
            }
            Kind::ColorMatrix(it) => {
                let rows = matrix(it.kind());
                for pixel in &mut pixels {
                    let [r, g, b, a] = divided(*pixel);
                    *pixel = multiplied(
                        rows.map(|row| row[0] * r + row[1] * g + row[2] * b + row[3] * a + row[4]),
                    );
                }
            }
            Kind::ComponentTransfer(it) => {
                let functions = [it.func_r(), it.func_g(), it.func_b(), it.func_a()];
                for pixel in &mut pixels {
                    let color = divided(*pixel);
                    *pixel = multiplied([0, 1, 2, 3].map(|at| transferred(functions[at], color[at])));
                }
            }
            _ => {
                for input in inputs.iter().skip(1) {
                    pixels
                        .iter_mut()
                        .zip(read(input))
                        .for_each(|(top, under)| *top = laid(kind, *top, under));
                }
            }
        }
        pixels
    }

    fn pixel(&self, color: usvg::Color, opacity: f32) -> Pixel {
        let color = inks::color(color, opacity);
        multiplied(if self.is_linear { color.to_linear() } else { color.to_array().map(|it| it as f32) })
    }

    /// Changes every row and then every column, each by its length in `amounts`.
    fn sweep(&self, pixels: &mut [Pixel], amounts: [f32; 2], change: &dyn Fn(&[Pixel], f64) -> Vec<Pixel>) {
        for row in pixels.chunks_mut(self.width).filter(|_| amounts[0] != 0.0) {
            let changed = change(row, f64::from(amounts[0]) * self.scale.x);
            row.copy_from_slice(&changed);
        }
        for x in (0..self.width).filter(|_| amounts[1] != 0.0) {
            let column: Vec<Pixel> = pixels[x..].iter().step_by(self.width).copied().collect();
            let changed = change(&column, f64::from(amounts[1]) * self.scale.y);
            pixels[x..].iter_mut().step_by(self.width).zip(changed).for_each(|(pixel, new)| *pixel = new);
        }
    }
}

/// Clear past its ends.
fn pixel_at(line: &[Pixel], at: isize) -> Pixel {
    usize::try_from(at).ok().and_then(|at| line.get(at)).copied().unwrap_or(CLEAR)
}

fn blur(line: &[Pixel], sigma: f64) -> Vec<Pixel> {
    let sigma = sigma.min(line.len() as f64);
    let variance = sigma * sigma / PASSES as f64;
    let l = (((12.0 * variance + 1.0).sqrt() - 1.0) / 2.0).floor();
    let alpha =
        (2.0 * l + 1.0) * (l * (l + 1.0) - 3.0 * variance) / (6.0 * (variance - (l + 1.0) * (l + 1.0)));
    let (share, alpha, l) = ((1.0 / (2.0 * (l + alpha) + 1.0)) as f32, alpha as f32, l as isize);
    // What one pass spreads past the ends, the next brings back.
    let margin = vec![CLEAR; l as usize + 1];
    let mut long = [&margin[..], line, &margin[..]].concat();
    for _ in 0..PASSES {
        let mut sum = CLEAR;
        let step = |at: isize| {
            let (left, last, next) =
                (pixel_at(&long, at - l - 1), pixel_at(&long, at + l), pixel_at(&long, at + l + 1));
            sum = [0, 1, 2, 3].map(|it| sum[it] + last[it] - left[it]);
            [0, 1, 2, 3].map(|it| (sum[it] + alpha * (left[it] + next[it])) * share)
        };
        let next: Vec<Pixel> = (-l..long.len() as isize).map(step).collect();
        long = next[l as usize..].to_vec();
    }
    long[margin.len()..][..line.len()].to_vec()
}

fn shift(line: &[Pixel], by: f64) -> Vec<Pixel> {
    let by = by.clamp(-1e9, 1e9);
    let (whole, part) = (by.floor() as isize, (by - by.floor()) as f32);
    let moved = |at: isize| {
        let (near, far) = (pixel_at(line, at - whole), pixel_at(line, at - whole - 1));
        [0, 1, 2, 3].map(|it| near[it] + (far[it] - near[it]) * part)
    };
    (0..line.len() as isize).map(moved).collect()
}

fn spread(line: &[Pixel], radius: f64, pick: fn(f32, f32) -> f32) -> Vec<Pixel> {
    let radius = radius.round().min(MOST_SPREAD) as isize;
    let picked = |at: isize| {
        let near = (at - radius..=at + radius).map(|at| pixel_at(line, at));
        near.fold(pixel_at(line, at), |all, one| [0, 1, 2, 3].map(|it| pick(all[it], one[it])))
    };
    (0..line.len() as isize).map(picked).collect()
}

fn laid(kind: &Kind, top: Pixel, under: Pixel) -> Pixel {
    let (past_top, past_under) = (1.0 - top[3], 1.0 - under[3]);
    let channel = |a: f32, b: f32| match kind {
        Kind::Composite(it) => match it.operator() {
            CompositeOperator::In => a * under[3],
            CompositeOperator::Out => a * past_under,
            CompositeOperator::Atop => a * under[3] + b * past_top,
            CompositeOperator::Xor => a * past_under + b * past_top,
            CompositeOperator::Arithmetic { k1, k2, k3, k4 } => {
                (k1 * a * b + k2 * a + k3 * b + k4).clamp(0.0, 1.0)
            }
            _ => a + b * past_top,
        },
        Kind::Blend(it) => match it.mode() {
            BlendMode::Multiply => a * past_under + b * past_top + a * b,
            BlendMode::Screen => a + b - a * b,
            BlendMode::Darken => (a + b * past_top).min(b + a * past_under),
            BlendMode::Lighten => (a + b * past_top).max(b + a * past_under),
            _ => a + b * past_top,
        },
        _ => a + b * past_top,
    };
    let alpha = channel(top[3], under[3]);
    [0, 1, 2, 3].map(|it| channel(top[it], under[it]).min(alpha))
}

fn matrix(kind: &ColorMatrixKind) -> [[f32; 5]; 4] {
    const GREY: [f32; 3] = [0.213, 0.715, 0.072];
    const TURN: [[f32; 3]; 3] = [[-0.213, -0.715, 0.928], [0.143, 0.140, -0.283], [-0.787, 0.715, 0.072]];
    let (kept, turned) = match kind {
        ColorMatrixKind::Matrix(numbers) => {
            return [0, 1, 2, 3]
                .map(|row| [0, 1, 2, 3, 4].map(|at| numbers.get(5 * row + at).copied().unwrap_or(0.0)));
        }
        ColorMatrixKind::LuminanceToAlpha => {
            return [[0.0; 5], [0.0; 5], [0.0; 5], [GREY[0], GREY[1], GREY[2], 0.0, 0.0]];
        }
        ColorMatrixKind::Saturate(share) => (share.get(), 0.0),
        ColorMatrixKind::HueRotate(degrees) => {
            (libm::cosf(degrees.to_radians()), libm::sinf(degrees.to_radians()))
        }
    };
    let row = |row: usize| {
        let [r, g, b] =
            [0, 1, 2].map(|at| GREY[at] + kept * (f32::from(row == at) - GREY[at]) + turned * TURN[row][at]);
        [r, g, b, 0.0, 0.0]
    };
    [row(0), row(1), row(2), [0.0, 0.0, 0.0, 1.0, 0.0]]
}

fn transferred(function: &TransferFunction, level: f32) -> f32 {
    match function {
        TransferFunction::Table(levels) if !levels.is_empty() => {
            let (last, place) = (levels.len() - 1, level * (levels.len() - 1) as f32);
            let (low, high) = (levels[(place as usize).min(last)], levels[(place as usize + 1).min(last)]);
            low + (high - low) * place.fract()
        }
        TransferFunction::Discrete(levels) if !levels.is_empty() => {
            levels[((level * levels.len() as f32) as usize).min(levels.len() - 1)]
        }
        TransferFunction::Linear { slope, intercept } => slope * level + intercept,
        TransferFunction::Gamma { amplitude, exponent, offset } => {
            amplitude * libm::powf(level, *exponent) + offset
        }
        _ => level,
    }
}

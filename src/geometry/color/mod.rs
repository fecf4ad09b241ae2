//! Colours: written in sRGB, blended in Oklab, drawn in linear light.

mod names;

use std::f64::consts::TAU;
use std::sync::LazyLock;

use glam::{DMat3, DVec3, DVec4};
use names::NAMES;

/// sRGB components and alpha (not premultiplied), each in 0..1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Color {
    pub r: f64,
    pub g: f64,
    pub b: f64,
    pub a: f64,
}

/// Björn Ottosson's two matrices: linear sRGB to cone responses, and their cube roots to Oklab.
const RGB_TO_CONES: DMat3 = DMat3::from_cols(
    DVec3::new(0.4122214708, 0.2119034982, 0.0883024619),
    DVec3::new(0.5363325363, 0.6806995451, 0.2817188376),
    DVec3::new(0.0514459929, 0.1073969566, 0.6299787005),
);
const CONES_TO_LAB: DMat3 = DMat3::from_cols(
    DVec3::new(0.2104542553, 1.9779984951, 0.0259040371),
    DVec3::new(0.7936177850, -2.4285922050, 0.7827717662),
    DVec3::new(-0.0040720468, 0.4505937099, -0.8086757660),
);
/// Computed, because the published inverses are rounded and would shift a colour on its way back.
static LAB_TO_CONES_TO_RGB: LazyLock<(DMat3, DMat3)> =
    LazyLock::new(|| (CONES_TO_LAB.inverse(), RGB_TO_CONES.inverse()));

/// A multiple of 255, so that every 8-bit level has an entry of its own.
const DECODE_STEPS: usize = 4 * 255;
/// Adding this rounds a number to a whole one, which then stands in the lowest bits. A cast takes twice as long.
const ROUNDER: f32 = (3 << 22) as f32;

/// Entries past the end let 1.0 be interpolated like any other value, and an index need no check.
static DECODED: LazyLock<[f32; DECODE_STEPS.next_power_of_two() + 1]> =
    LazyLock::new(|| std::array::from_fn(|step| decode(step as f64 / DECODE_STEPS as f64) as f32));

impl Color {
    pub fn named(name: &str) -> Option<Color> {
        let index = NAMES.binary_search_by_key(&name, |entry| entry.0).ok()?;
        Some(Color::from_slice(&NAMES[index].1.to_be_bytes().map(|byte| f64::from(byte) / 255.0)))
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        NAMES.iter().map(|entry| entry.0)
    }

    /// The hue is in radians, and wraps.
    pub fn from_hsl(hue: f64, saturation: f64, lightness: f64, a: f64) -> Color {
        let lightness = lightness.clamp(0.0, 1.0);
        let reach = saturation.clamp(0.0, 1.0) * lightness.min(1.0 - lightness);
        let component = |own_hue: f64| {
            let turns = hue / TAU - own_hue;
            let distance = (turns - turns.round()).abs();
            lightness + reach * (3.0 - 12.0 * distance).clamp(-1.0, 1.0)
        };
        Color { r: component(0.0), g: component(1.0 / 3.0), b: component(2.0 / 3.0), a }
    }

    /// From the first four numbers: r, g, b, a.
    pub fn from_slice(rgba: &[f64]) -> Color {
        Color { r: rgba[0], g: rgba[1], b: rgba[2], a: rgba[3] }
    }

    pub fn to_array(self) -> [f64; 4] {
        [self.r, self.g, self.b, self.a]
    }

    /// Whether dark ink reads better on it than light. Nothing is known of what lies behind a clear one.
    pub fn is_light(self) -> bool {
        self.a > 0.0 && 0.2126 * self.r + 0.7152 * self.g + 0.0722 * self.b > 0.55
    }

    /// Linear light and alpha, clamped to 0..1. Read from a table, and within a millionth of the formula.
    #[inline(always)]
    pub fn to_linear(self) -> [f32; 4] {
        let table = &*DECODED;
        let look_up = |component: f64| {
            let position = component.clamp(0.0, 1.0) as f32 * DECODE_STEPS as f32;
            let rounded = position - 0.499 + ROUNDER;
            let step = rounded.to_bits() as usize % DECODE_STEPS.next_power_of_two();
            table[step] + (table[step + 1] - table[step]) * (position - (rounded - ROUNDER))
        };
        [look_up(self.r), look_up(self.g), look_up(self.b), self.a.clamp(0.0, 1.0) as f32]
    }

    pub fn from_linear(linear: [f32; 4]) -> Color {
        let [r, g, b, a] = linear.map(f64::from);
        Color { r: encode(r), g: encode(g), b: encode(b), a }
    }

    /// Blends in premultiplied Oklab, so that a fade to transparent keeps its hue.
    pub fn mix(self, other: Color, t: f64) -> Color {
        if t == 0.0 || self == other {
            self
        } else if t == 1.0 {
            other
        } else {
            Color::from_oklab(self.to_oklab().lerp(other.to_oklab(), t))
        }
    }

    /// L, a and b, each times alpha; then alpha.
    pub(super) fn to_oklab(self) -> DVec4 {
        let cones = RGB_TO_CONES * DVec3::new(self.r, self.g, self.b).map(decode);
        (CONES_TO_LAB * cones.map(libm::cbrt) * self.a).extend(self.a)
    }

    /// The inverse of [`Color::to_oklab`], clipped to what sRGB can show.
    pub(super) fn from_oklab(premultiplied: DVec4) -> Color {
        let alpha = premultiplied.w;
        if alpha <= 0.0 {
            return Color::from_slice(&[0.0; 4]);
        }
        let (lab_to_cones, cones_to_rgb) = &*LAB_TO_CONES_TO_RGB;
        let roots = *lab_to_cones * (premultiplied.truncate() / alpha);
        let rgb = (*cones_to_rgb * (roots * roots * roots)).map(encode);
        Color { r: rgb.x, g: rgb.y, b: rgb.z, a: alpha.clamp(0.0, 1.0) }
    }
}

fn decode(srgb: f64) -> f64 {
    if srgb <= 0.04045 { srgb / 12.92 } else { libm::pow((srgb + 0.055) / 1.055, 2.4) }
}

fn encode(linear: f64) -> f64 {
    if linear <= 0.0031308 {
        return 12.92 * linear.max(0.0);
    }
    // The power 1/2.4 is 1/3 + 1/12, and roots are much cheaper than `pow`.
    let cube_root = libm::cbrt(linear);
    (1.055 * cube_root * cube_root.sqrt().sqrt() - 0.055).clamp(0.0, 1.0)
}

/// How light beyond the screen's range is brought into it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tone {
    Neutral,
    /// Cut off at white.
    None,
    Filmic,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::testing::fractions;

    fn named(name: &str) -> Color {
        Color::named(name).unwrap()
    }

    #[track_caller]
    fn assert_near(found: [f64; 4], expected: [f64; 4], within: f64) {
        assert!(DVec4::from(found).abs_diff_eq(expected.into(), within), "{found:?} is not {expected:?}");
    }

    #[test]
    fn every_css_name_is_found() {
        assert_eq!(Color::names().filter_map(Color::named).count(), 148 + 1);
        assert_eq!(named("tomato").to_array(), [1.0, 99.0 / 255.0, 71.0 / 255.0, 1.0]);
        assert_eq!(named("transparent").a, 0.0);
        assert_eq!(Color::named("Tomato"), None);
    }

    #[test]
    fn hsl_goes_round_the_wheel() {
        let hsl = |degrees: f64, s, l| Color::from_hsl(degrees.to_radians(), s, l, 1.0).to_array();
        assert_near(hsl(30.0, 1.0, 0.5), [1.0, 0.5, 0.0, 1.0], 1e-12);
        assert_near(hsl(-120.0, 1.0, 0.5), [0.0, 0.0, 1.0, 1.0], 1e-12);
        assert_near(hsl(270.0, 0.5, 0.4), named("rebeccapurple").to_array(), 1e-12);
    }

    #[test]
    fn the_table_follows_the_formula_and_keeps_every_8_bit_level() {
        let linear = |r| f64::from(Color { r, g: 0.0, b: 0.0, a: 1.0 }.to_linear()[0]);
        for level in (0..=255).map(f64::from) {
            assert!((encode(linear(level / 255.0)) * 255.0 - level).abs() < 1e-3);
        }
        for value in fractions(7001) {
            assert!((linear(value) - decode(value)).abs() < 1e-6);
        }
        assert_eq!((linear(-1.0), linear(1.0), linear(7.0)), (0.0, 1.0, 1.0));
    }

    #[test]
    fn oklab_matches_the_css_specification_and_comes_back() {
        assert_near(named("red").to_oklab().into(), [0.62796, 0.22486, 0.12585, 1.0], 1e-5);
        for color in Color::names().map(named) {
            assert_near(Color::from_oklab(color.to_oklab()).to_array(), color.to_array(), 1e-12);
        }
    }

    #[test]
    fn mixing_is_perceptual_and_premultiplied() {
        // Half the lightness is an eighth of the light.
        let grey = 1.055 * libm::pow(0.125, 1.0 / 2.4) - 0.055;
        assert_near(named("black").mix(named("white"), 0.5).to_array(), [grey, grey, grey, 1.0], 1e-12);
        assert_near(named("yellow").mix(named("transparent"), 0.75).to_array(), [1.0, 1.0, 0.0, 0.25], 1e-12);
        assert_eq!(named("teal").mix(named("tan"), 1.0), named("tan"));
    }
}

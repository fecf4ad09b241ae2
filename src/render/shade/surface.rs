//! Sixteen fragments on their way through the steps of shading. Directions are in eye space.

use glam::{Vec2, Vec3};

use super::beyond::Sight;
use super::brdf::{COAT_F0, GRAZING, Lobe, schlick};
use super::records::{Fragments, UNLIT};
use crate::render::camera::View;
use crate::render::lanes::*;

#[derive(Default)]
pub(super) struct Surface {
    /// From the picture's centre.
    pub pixel: [LaneRow; 2],
    pub depth: LaneRow,
    /// How depth changes per pixel.
    pub slope: [LaneRow; 2],
    pub tag: LaneRow<i32>,
    /// Not multiplied by its alpha.
    pub albedo: [LaneRow; 3],
    /// Set only where some fragment of the batch has colours or a texture.
    pub alpha: LaneRow,
    pub normal: [LaneRow; 3],
    pub to_eye: [LaneRow; 3],
    /// The cosine between those two.
    pub facing: LaneRow,
    pub substance: Substance,
    /// The share of the light from all round that arrives. Set only if the batch has maps, coats or occlusion.
    pub openness: LaneRow,
    /// What the lobe reflects head-on and edge-on, and of even light. Not set if its substance is plain.
    pub f0: [LaneRow; 3],
    pub f90: LaneRow,
    pub reflects: [LaneRow; 3],
    /// The share of the light that gets under the lobe.
    pub enters: LaneRow,
    /// The cosine to the light that is being added, and how much of it arrives.
    pub cosine: LaneRow,
    pub arriving: LaneRow,
    /// If it is a lamp: the way to it, and a quarter of the angle across it.
    pub to_light: [LaneRow; 3],
    pub spread: LaneRow,
    /// The light that falls on the base, and that which the lobe sends to the eye.
    pub diffuse: [LaneRow; 3],
    pub highlight: [LaneRow; 3],
    /// These two are set only where some fragment of the batch has a coat.
    pub coat_normal: [LaneRow; 3],
    pub coat_highlight: [LaneRow; 3],
    /// Set only where some fragment of the batch is special.
    pub sight: Sight,
}

/// A material's numbers at each fragment. They are [`crate::scene::Finish`]'s.
#[derive(Default)]
pub(super) struct Substance {
    /// The material that all the lanes hold unchanged, so that it need not be read again.
    pub holds: Option<i32>,
    /// If that material only reflects and scatters, and is no metal: its grey f0, and its f90. Most are so, and take
    /// half the arithmetic.
    pub plain: Option<[f32; 2]>,
    pub lobe: Lobe,
    pub metal: LaneRow,
    /// What it would reflect head-on and edge-on, were it no metal.
    pub f0: [LaneRow; 3],
    pub f90: LaneRow,
    pub emit: [LaneRow; 3],
    pub glow: LaneRow,
    pub coat: LaneRow,
    pub coat_lobe: Lobe,
    pub glass: LaneRow,
}

impl Surface {
    #[inline(always)]
    pub fn read<S: Simd>(&mut self, fragments: &Fragments<S>, corner: Vec2) {
        let [red, green, blue, _] = fragments.paint();
        store(&mut self.pixel, [fragments.x + corner.x, fragments.y + corner.y]);
        self.depth.store(fragments.depth());
        store(&mut self.slope, fragments.depth_slope());
        self.tag.store(fragments.tag());
        store(&mut self.albedo, [red, green, blue]);
        fragments.normal().store(&mut self.normal);
    }

    #[inline(always)]
    pub fn has<S: Simd>(&self, simd: S, flags: i32) -> Mask<S> {
        (self.tag.load(simd) & flags).simd_ne(0)
    }

    #[inline(always)]
    pub fn is_lit<S: Simd>(&self, simd: S) -> Mask<S> {
        (self.tag.load(simd) & UNLIT).simd_eq(0)
    }

    /// Works out how the light will be shared between the lobe and the base. Gives what the lobe reflects of even light.
    #[inline(always)]
    pub fn weigh<S: Simd>(&mut self, simd: S) -> Vectors<S> {
        let (substance, one) = (&self.substance, floats(simd, 1.0));
        let n_v = Vectors::load(simd, &self.normal).dot(Vectors::load(simd, &self.to_eye)).at_least(GRAZING);
        let (head_on, grazing) = substance.lobe.albedo(simd, n_v);
        self.facing.store(n_v);
        if let Some([f0, f90]) = substance.plain {
            let reflects = head_on * f0 + grazing * f90;
            self.enters.store(one - reflects);
            return Vectors::of(reflects);
        }
        let (f0, f90, metal) =
            (Vectors::load(simd, &substance.f0), substance.f90.load(simd), substance.metal.load(simd));
        self.enters.store((one - f0.peak() * head_on - f90 * grazing) * (one - metal));
        let color = Vectors::load(simd, &self.albedo);
        let regained = color.times(color).scaled((one - grazing) / head_on - 1.0);
        let (f0, f90) = (f0.towards(color.plus(regained), metal), f90 + (one - f90) * metal);
        let reflects = f0.scaled(head_on).plus(Vectors::of(f90 * grazing));
        f0.store(&mut self.f0);
        self.f90.store(f90);
        reflects.store(&mut self.reflects);
        reflects
    }

    /// The share of the light from a direction that the coat reflects, and so keeps from what is under it.
    #[inline(always)]
    pub fn coat_reflects<S: Simd>(&self, simd: S) -> Floats<S> {
        let n_v =
            Vectors::load(simd, &self.coat_normal).dot(Vectors::load(simd, &self.to_eye)).at_least(GRAZING);
        let (head_on, grazing) = self.substance.coat_lobe.albedo(simd, n_v);
        (head_on * COAT_F0 + grazing) * self.substance.coat.load(simd)
    }

    /// Adds what arrives of a light of this colour and share of highlights, which has a `spread` if it has a size.
    #[inline(always)]
    pub fn add_light<S: Simd>(
        &mut self,
        simd: S,
        (color, specular): (Vec3, f32),
        to_light: Vectors<S>,
        spread: Option<Floats<S>>,
    ) {
        let (n_l, arriving, color) =
            (self.cosine.load(simd), self.arriving.load(simd), Vectors::splat(simd, color));
        Vectors::load(simd, &self.diffuse).plus(color.scaled(n_l * arriving)).store(&mut self.diffuse);
        let (lobe, to_eye) = (&self.substance.lobe, Vectors::load(simd, &self.to_eye));
        let (gleam, l_v) = match spread {
            Some(spread) => lobe.gleam_of_disc([Vectors::load(simd, &self.normal), to_eye, to_light], spread),
            None => (lobe.gleam(n_l, self.facing.load(simd), to_light.dot(to_eye)), to_light.dot(to_eye)),
        };
        let gleam = gleam * arriving * specular;
        let grazing = schlick((l_v * 0.5 + 0.5).at_least(0.0).sqrt());
        let reflected = match self.substance.plain {
            Some([f0, f90]) => Vectors::of((grazing * (f90 - f0) + f0) * gleam),
            None => {
                Vectors::load(simd, &self.f0).towards(Vectors::of(self.f90.load(simd)), grazing).scaled(gleam)
            }
        };
        Vectors::load(simd, &self.highlight).plus(color.times(reflected)).store(&mut self.highlight);
    }

    #[inline(always)]
    pub fn add_light_to_coat<S: Simd>(
        &mut self,
        simd: S,
        color: Vec3,
        l: Vectors<S>,
        spread: Option<Floats<S>>,
    ) {
        let n = Vectors::load(simd, &self.coat_normal);
        let (v, coat) = (Vectors::load(simd, &self.to_eye), self.substance.coat.load(simd));
        let (gleam, l_v) =
            self.substance.coat_lobe.gleam_of_disc([n, v, l], spread.unwrap_or(floats(simd, 0.0)));
        let fresnel = schlick((l_v * 0.5 + 0.5).at_least(0.0).sqrt()) * (1.0 - COAT_F0) + COAT_F0;
        let light = Vectors::splat(simd, color).scaled(self.arriving.load(simd) * gleam * fresnel * coat);
        Vectors::load(simd, &self.coat_highlight).plus(light).store(&mut self.coat_highlight);
    }

    #[inline(always)]
    pub fn emitted<S: Simd>(&self, simd: S) -> Vectors<S> {
        let glow = Vectors::load(simd, &self.albedo).scaled(self.substance.glow.load(simd));
        glow.plus(Vectors::load(simd, &self.substance.emit))
    }

    /// All the light that leaves for the eye, but for what comes through glass.
    #[inline(always)]
    pub fn leaving<S: Simd>(&self, simd: S, has_coat: bool) -> Vectors<S> {
        let (one, enters) = (floats(simd, 1.0), self.enters.load(simd));
        if self.substance.plain.is_some() {
            let scattered =
                Vectors::load(simd, &self.albedo).times(Vectors::load(simd, &self.diffuse)).scaled(enters);
            return scattered.plus(Vectors::load(simd, &self.highlight)).bounded();
        }
        let scattered =
            Vectors::load(simd, &self.diffuse).scaled(enters - enters * self.substance.glass.load(simd));
        let mut light = Vectors::load(simd, &self.albedo)
            .times(scattered.plus(Vectors::of(self.substance.glow.load(simd))))
            .plus(Vectors::load(simd, &self.highlight))
            .plus(Vectors::load(simd, &self.substance.emit));
        if has_coat {
            light =
                light.scaled(one - self.coat_reflects(simd)).plus(Vectors::load(simd, &self.coat_highlight));
        }
        light.bounded()
    }
}

/// Takes fragments back from the screen to eye space.
#[derive(Clone, Copy)]
pub(super) struct Eye {
    /// In pixels. `None` without perspective.
    pub focal: Option<f32>,
}

impl Eye {
    pub fn new(view: &View) -> Eye {
        Eye { focal: view.perspective.then_some(view.focal as f32) }
    }

    /// Of what a pixel, from the picture's centre, sees at a depth.
    #[inline(always)]
    pub fn point<S: Simd>(self, [x, y]: [Floats<S>; 2], depth: Floats<S>) -> Vectors<S> {
        match self.focal {
            Some(focal) => Vectors { x, y, z: floats(x.simd, focal) }.scaled((depth * focal).recip()),
            None => Vectors { x, y, z: -depth },
        }
    }

    #[inline(always)]
    pub fn position<S: Simd>(self, simd: S, surface: &Surface) -> Vectors<S> {
        self.point(load(simd, &surface.pixel), surface.depth.load(simd))
    }

    #[inline(always)]
    pub fn to_eye<S: Simd>(self, simd: S, surface: &Surface) -> Vectors<S> {
        let [x, y] = load(simd, &surface.pixel);
        match self.focal {
            Some(focal) => Vectors { x: -x, y: -y, z: floats(simd, -focal) }.normalized(),
            None => Vectors::splat(simd, Vec3::NEG_Z),
        }
    }

    /// The normal of the triangle itself on the side that is seen, of any length.
    #[inline(always)]
    pub fn facet<S: Simd>(self, simd: S, surface: &Surface) -> Vectors<S> {
        let ([x, y], [dx, dy]) = (load(simd, &surface.pixel), load(simd, &surface.slope));
        match self.focal {
            Some(focal) => {
                Vectors { x: dx * -focal, y: dy * -focal, z: dx * x + dy * y - surface.depth.load(simd) }
            }
            None => Vectors { x: -dx, y: -dy, z: floats(simd, -1.0) },
        }
    }
}

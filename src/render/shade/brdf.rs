//! How much light a surface sends to the eye: glTF 2.0's model (appendix B), with its symbols.
//!
//! A GGX lobe lies over a Lambert base, which gets what the lobe does not reflect. A metal also gets back the light
//! that bounces more than once between its facets (Turquin 2019). So white neither gains nor loses in even light.
//! Light is in units in which π is already divided out.

use crate::render::lanes::*;

/// A narrower highlight of a point would fall between pixels.
const LEAST_ALPHA: f32 = 0.02;
/// The least cosine between the normal and the eye.
pub(super) const GRAZING: f32 = 1e-3;
/// What a clear coat reflects head-on.
pub(super) const COAT_F0: f32 = 0.04;

/// What follows from a roughness alone.
#[derive(Default)]
pub(super) struct Lobe {
    pub roughness: LaneRow,
    pub alpha: LaneRow,
    /// How sharp an edge in the surroundings stays, per unit of cosine.
    pub sharpness: LaneRow,
    /// Of the two polynomials in [`Lobe::albedo`].
    terms: [LaneRow; 5],
}

impl Lobe {
    /// The terms are a least-squares fit to the integral of the lobe, within 0.03 up to 78° from the normal.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, r: Floats<S>) {
        let alpha = r * r;
        let fade = (alpha * (alpha * 166.507 + 11.552) + 1.0).recip();
        self.roughness.store(r);
        self.alpha.store(alpha);
        self.sharpness.store((alpha * 1.4 + 0.08).recip());
        let terms = [
            floats(r.simd, 1.0) - alpha * (r * -5.3247 + alpha * 3.0711 + 2.4483),
            alpha * (r * -18.3198 + alpha * 11.2192 + 6.2219),
            alpha * (r * 9.6095 - alpha * 6.344 - 2.8841),
            fade,
            fade * alpha,
        ];
        store(&mut self.terms, terms);
    }

    /// Of even light, it reflects f0 times the first of these, and f90 times the second.
    #[inline(always)]
    pub fn albedo<S: Simd>(&self, simd: S, n_v: Floats<S>) -> (Floats<S>, Floats<S>) {
        let ([e0, e1, e2, b0, b1], x) = (load(simd, &self.terms), floats(simd, 1.0) - n_v);
        let (all, square) = ((e0 + n_v * (e1 + n_v * e2)).at_most(1.0), x * x);
        let grazing = square * (square * x * b0 + (x * 7.0291 + 0.5981) * b1);
        ((all - grazing).at_least(1e-3), grazing)
    }

    /// D × V × the cosine to a light. V is Hammon's form of Smith's.
    #[inline(always)]
    pub fn gleam<S: Simd>(&self, n_l: Floats<S>, n_v: Floats<S>, l_v: Floats<S>) -> Floats<S> {
        let alpha = self.alpha.load(n_l.simd).at_least(LEAST_ALPHA);
        // Both sides of D are multiplied by the square of the length of l + v, which saves a root.
        let (alpha2, sum, length2) = (alpha * alpha, n_l + n_v, l_v * 2.0 + 2.0);
        let d = (length2 - sum * sum).at_least(0.0) + sum * sum * alpha2;
        let smooth = n_l * n_v * 2.0;
        let v = smooth + (sum - smooth) * alpha;
        alpha2 * length2 * length2 * n_l * 0.5 / (d * d * v + 1e-20)
    }

    /// The same for a light with a size, and the cosine between the eye and its *representative point*: that of its
    /// disc which is nearest to the reflected ray (Karis 2013). `spread` is a quarter of the angle across it.
    #[inline(always)]
    pub fn gleam_of_disc<S: Simd>(
        &self,
        [n, v, l]: [Vectors<S>; 3],
        spread: Floats<S>,
    ) -> (Floats<S>, Floats<S>) {
        let (alpha, n_v) = (self.alpha.load(spread.simd).at_least(LEAST_ALPHA), n.dot(v).at_least(GRAZING));
        // A wide lobe gathers the whole disc wherever it points, and needs no such help.
        let kept = alpha * alpha / (alpha * alpha + spread * spread);
        let to_ray = n.scaled(n_v * 2.0).minus(v).minus(l);
        let reach = (spread * 2.0 * (-kept + 1.0) / to_ray.dot(to_ray).sqrt()).saturate();
        let l = l.plus(to_ray.scaled(reach)).normalized();
        (self.gleam(n.dot(l).at_least(0.0), n_v, l.dot(v)) * kept, l.dot(v))
    }
}

/// How far Schlick's reflectance has gone from f0 to f90, at this cosine.
#[inline(always)]
pub(super) fn schlick<S: Simd>(cosine: Floats<S>) -> Floats<S> {
    let x = floats(cosine.simd, 1.0) - cosine;
    let square = x * x;
    square * square * x
}

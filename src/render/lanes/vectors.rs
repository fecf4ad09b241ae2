//! Three vectors of lanes that go together: points, directions or colours.

use glam::Vec3;

use super::*;

/// Sixteen points or directions.
#[derive(Clone, Copy)]
pub(in crate::render) struct Vectors<S: Simd> {
    pub x: Floats<S>,
    pub y: Floats<S>,
    pub z: Floats<S>,
}

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    pub fn splat(simd: S, vector: Vec3) -> Self {
        Vectors { x: floats(simd, vector.x), y: floats(simd, vector.y), z: floats(simd, vector.z) }
    }

    #[inline(always)]
    pub fn load(simd: S, rows: &[LaneRow; 3]) -> Self {
        Vectors { x: rows[0].load(simd), y: rows[1].load(simd), z: rows[2].load(simd) }
    }

    #[inline(always)]
    pub fn store(self, rows: &mut [LaneRow; 3]) {
        store(rows, [self.x, self.y, self.z]);
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Floats<S> {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    /// The dot product with one vector.
    #[inline(always)]
    pub fn along(self, other: Vec3) -> Floats<S> {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    /// The product with the matrix that has these rows.
    #[inline(always)]
    pub fn transformed(self, rows: &[Vec3; 3]) -> Self {
        Vectors { x: self.along(rows[0]), y: self.along(rows[1]), z: self.along(rows[2]) }
    }

    #[inline(always)]
    pub fn scaled(self, factor: Floats<S>) -> Self {
        Vectors { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Vectors { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }

    #[inline(always)]
    pub fn minus(self, other: Self) -> Self {
        Vectors { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }

    /// Part by part, as colours multiply.
    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        Vectors { x: self.x * other.x, y: self.y * other.y, z: self.z * other.z }
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Vectors {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    /// With three parts alike: a grey.
    #[inline(always)]
    pub fn of(part: Floats<S>) -> Self {
        Vectors { x: part, y: part, z: part }
    }

    /// The greatest part.
    #[inline(always)]
    pub fn peak(self) -> Floats<S> {
        self.x.at_least(self.y).at_least(self.z)
    }

    #[inline(always)]
    pub fn mean(self) -> Floats<S> {
        (self.x + self.y + self.z) * (1.0 / 3.0)
    }

    /// As light: not negative, and far from overflowing. NaN becomes 0.
    #[inline(always)]
    pub fn bounded(self) -> Self {
        Vectors {
            x: self.x.at_least(0.0).at_most(1e6),
            y: self.y.at_least(0.0).at_most(1e6),
            z: self.z.at_least(0.0).at_most(1e6),
        }
    }

    /// A `share` of the way to `other`.
    #[inline(always)]
    pub fn towards(self, other: Self, share: Floats<S>) -> Self {
        self.plus(other.minus(self).scaled(share))
    }

    /// Itself in some `lanes`, and `other` in the rest.
    #[inline(always)]
    pub fn or(self, lanes: Mask<S>, other: Self) -> Self {
        Vectors {
            x: lanes.select(self.x, other.x),
            y: lanes.select(self.y, other.y),
            z: lanes.select(self.z, other.z),
        }
    }

    /// Zero stays zero.
    #[inline(always)]
    pub fn normalized(self) -> Self {
        self.scaled(floats(self.x.simd, 1.0) / (self.dot(self) + f32::MIN_POSITIVE).sqrt())
    }
}

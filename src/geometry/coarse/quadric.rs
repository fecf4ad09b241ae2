//! How far a vertex is from the triangles that it stands for: Garland and Heckbert's quadrics (1997), with Hoppe's
//! terms for what the vertices carry (1999).

use glam::{DMat4, DVec3, DVec4};

/// A vertex's normal, colour, texture coordinates and sway.
pub(super) type Traits = [DVec3; 4];

#[derive(Clone, Copy)]
pub(super) struct Quadric {
    squares: DMat4,
    /// For each trait, the weighted sums of the linear functions of its parts, and the sum of the weights.
    traits: [([DVec4; 3], f64); 4],
    pub area: f64,
}

impl Quadric {
    pub const ZERO: Quadric =
        Quadric { squares: DMat4::ZERO, traits: [([DVec4::ZERO; 3], 0.0); 4], area: 0.0 };

    /// `length` is given a trait's number and its gradient, and gives the distance that an error of 1 in it is worth.
    pub fn of_triangle(
        [a, b, c]: [DVec3; 3],
        traits: [Traits; 3],
        length: impl Fn(usize, f64) -> f64,
    ) -> Quadric {
        let across = (b - a).cross(c - a);
        let Some(normal) = across.try_normalize() else { return Quadric::ZERO };
        let mut quadric = Quadric { area: across.length() / 2.0, ..Quadric::ZERO };
        quadric.add_plane(normal, a, quadric.area);
        let [to_b, to_c] = [(c - a).cross(normal), normal.cross(b - a)].map(|way| way / across.length());
        for number in 0..4 {
            let [at_a, at_b, at_c] = traits.map(|corner| corner[number]);
            let slopes = [0, 1, 2].map(|part| to_b * (at_b - at_a)[part] + to_c * (at_c - at_a)[part]);
            let length =
                length(number, slopes.iter().map(|slope| slope.length_squared()).sum::<f64>().sqrt());
            let weight = quadric.area * length * length;
            let functions = [0, 1, 2].map(|part| slopes[part].extend(at_a[part] - slopes[part].dot(a)));
            functions.iter().for_each(|&function| quadric.add_square(function, weight));
            quadric.traits[number] = (functions.map(|function| function * weight), weight);
        }
        quadric
    }

    pub fn add_plane(&mut self, normal: DVec3, through: DVec3, weight: f64) {
        self.add_square(normal.extend(-normal.dot(through)), weight);
    }

    fn add_square(&mut self, f: DVec4, weight: f64) {
        self.squares += DMat4::from_cols(f * f.x, f * f.y, f * f.z, f * f.w) * weight;
    }

    pub fn add(&mut self, other: &Quadric) {
        (self.squares, self.area) = (self.squares + other.squares, self.area + other.area);
        for ((functions, weight), (others, more)) in self.traits.iter_mut().zip(&other.traits) {
            (*functions, *weight) = ([0, 1, 2].map(|part| functions[part] + others[part]), *weight + more);
        }
    }

    /// The sum of squared distances, weighted by area.
    pub fn at(&self, point: DVec3, traits: &Traits) -> f64 {
        let point = point.extend(1.0);
        let term = |((functions, weight), own): (&([DVec4; 3], f64), &DVec3)| {
            own.dot(*own * *weight - 2.0 * DVec3::from(functions.map(|function| function.dot(point))))
        };
        point.dot(self.squares * point) + self.traits.iter().zip(traits).map(term).sum::<f64>()
    }
}

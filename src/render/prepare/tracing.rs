//! Turns paths on a plane into polygons on the screen.
//!
//! A curve is halved in clip space until each part is out of sight, or is all at about one distance. Wang's bound then
//! says how many chords that part needs, so a curve costs what it shows, however near the camera it passes.

use glam::{DAffine3, DMat3, DVec2, DVec3, Vec2};
use kurbo::{Affine, BezPath, PathEl, Point, Rect, Stroke};

use crate::render::camera::{Clipper, View};
use crate::render::grid::GridRect;
use crate::render::thin_width;
use crate::vector::{Rule, each_polyline, ribbon};

/// How far a chord may stray from its curve, in pixels.
const TOLERANCE: f64 = 0.02;
const MOST_CHORDS: f64 = 32.0;
const MOST_HALVINGS: u32 = 48;
/// The most that the distances of one part's control points may differ by.
const EVEN: f64 = 1.25;
/// A contour is in runs of this many edges, so that a tile can skip most of a long one.
pub(crate) const RUN: usize = 64;

/// A part of the screen.
pub(crate) struct Region {
    pub contours: Vec<Contour>,
    pub rule: Rule,
    pub pixels: GridRect,
}

pub(crate) struct Contour {
    /// The last is the first again.
    pub points: Vec<Vec2>,
    pub bounds: [Vec2; 2],
    /// Those of each run, if there are several.
    pub runs: Vec<[Vec2; 2]>,
}

impl Contour {
    fn new(points: impl ExactSizeIterator<Item = Vec2>) -> Option<Contour> {
        let mut all = Vec::with_capacity(points.len() + 1);
        all.extend(points);
        all.push(*all.first()?);
        let bounds_of = |points: &[Vec2]| {
            points.iter().fold([Vec2::MAX, Vec2::MIN], |[min, max], &point| [min.min(point), max.max(point)])
        };
        let starts = (0..all.len() - 1).step_by(RUN).filter(|_| all.len() > 2 * RUN);
        let runs = starts.map(|start| bounds_of(&all[start..all.len().min(start + RUN + 1)])).collect();
        let (bounds, is_finite) = (bounds_of(&all), all.iter().sum::<Vec2>().is_finite());
        is_finite.then_some(Contour { points: all, bounds, runs })
    }
}

impl Region {
    fn new(contours: Vec<Contour>, rule: Rule, view: &View) -> Option<Region> {
        let min = contours.iter().map(|contour| contour.bounds[0]).reduce(Vec2::min)?;
        let max = contours.iter().map(|contour| contour.bounds[1]).reduce(Vec2::max)?;
        Some(Region { contours, rule, pixels: GridRect::touching(min, max, view.size)? })
    }

    /// Takes in the next letter, and turns it to run the way that this does. Or they would cancel where they overlap.
    pub fn join(&mut self, is_clockwise: bool, mut other: Region) {
        if other.is_clockwise() != is_clockwise {
            let reversed = |contour: &Contour| Contour::new(contour.points[1..].iter().rev().copied());
            other.contours = other.contours.iter().filter_map(reversed).collect();
        }
        self.contours.append(&mut other.contours);
        self.pixels = self.pixels.union(other.pixels);
    }

    pub fn is_clockwise(&self) -> bool {
        let area = |Contour { points, .. }: &Contour| -> f32 {
            points.array_windows().map(|[from, to]| (*from - points[0]).perp_dot(*to - points[0])).sum()
        };
        self.contours.iter().map(area).sum::<f32>() < 0.0
    }
}

/// A plane as a view sees it.
#[derive(Clone, Copy)]
pub(super) struct Tracer<'a> {
    view: &'a View,
    clipper: &'a Clipper,
    /// From a point's (x, y, 1).
    to_clip: DMat3,
}

impl<'a> Tracer<'a> {
    /// `transform` is from the plane to the world.
    pub fn new(view: &'a View, clipper: &'a Clipper, transform: &DAffine3) -> Tracer<'a> {
        let DAffine3 { matrix3, translation } = view.clip_transform(transform);
        Tracer { view, clipper, to_clip: DMat3 { z_axis: translation, ..matrix3 } }
    }

    /// For what `transform` puts on its plane.
    pub fn after(self, transform: Affine) -> Tracer<'a> {
        Tracer { to_clip: self.to_clip * matrix_of(transform), ..self }
    }

    /// Depth is its dot product with a pixel's (x, y, 1). `None` if the plane is seen edge-on.
    pub fn plane(&self) -> Option<DVec3> {
        let normal = self.to_clip.x_axis.cross(self.to_clip.y_axis);
        let distance = normal.dot(self.to_clip.z_axis);
        let mut plane =
            if self.view.perspective { normal / distance } else { normal.with_z(-distance) / normal.z };
        plane.z -= plane.truncate().dot(self.view.size.as_dvec2() / 2.0);
        plane.is_finite().then_some(plane)
    }

    /// From a pixel's (x, y, 1) to the plane, in homogeneous coordinates.
    pub fn backwards(&self) -> Option<DMat3> {
        let mut forwards = self.to_clip;
        if !self.view.perspective {
            (forwards.x_axis.z, forwards.y_axis.z, forwards.z_axis.z) = (0.0, 0.0, 1.0);
        }
        let backwards = forwards.try_inverse()? * DMat3::from_translation(self.view.size.as_dvec2() / -2.0);
        backwards.is_finite().then_some(backwards)
    }

    #[inline]
    fn clip(&self, point: Point) -> DVec3 {
        self.to_clip.x_axis * point.x + self.to_clip.y_axis * point.y + self.to_clip.z_axis
    }

    fn corners(&self, Rect { x0, y0, x1, y1 }: Rect) -> [DVec3; 4] {
        [(x0, y0), (x1, y0), (x0, y1), (x1, y1)].map(|corner| self.clip(corner.into()))
    }

    /// Whether what lies between these points is wholly in sight. `None` if none of it is.
    #[inline]
    fn sees_all(&self, points: [DVec3; 4]) -> Option<bool> {
        let mut all = true;
        for (normal, offset) in self.clipper.0 {
            let inside = points.map(|point| normal.dot(point) + offset >= 0.0);
            if inside == [false; 4] {
                return None;
            }
            all &= inside == [true; 4];
        }
        Some(all)
    }

    pub fn filled(&self, path: &BezPath, rule: Rule) -> Option<Region> {
        let mut contours = Vec::new();
        self.each_line(path, |points, _, is_all_seen| {
            if !is_all_seen {
                self.clipper.cut(points);
            }
            contours
                .extend(Contour::new(points.iter().map(|&clip| self.view.screen(clip).truncate().as_vec2())));
        });
        Region::new(contours, rule, self.view)
    }

    pub fn stroked(&self, path: &BezPath, style: &Stroke) -> Option<Region> {
        if style.width <= 0.0 {
            return self.thin(path, style);
        }
        let reach = style.width * style.miter_limit.max(2.0) / 2.0;
        let corners = self.corners(path.control_box().inflate(reach, reach));
        self.sees_all(corners)?;
        // No point in sight is much nearer than the plane itself.
        let least = self
            .plane()
            .filter(|_| self.view.perspective)
            .map_or(0.0, |plane| (plane.abs().dot(self.view.size.as_dvec2().extend(1.0))).recip());
        let nearest =
            corners.iter().fold(f64::MAX, |nearest, &it| self.view.divisor(it).min(nearest)).max(least);
        let stretch = self.to_clip.x_axis.length().max(self.to_clip.y_axis.length());
        let slant = if self.view.perspective { self.to_clip.row(2).truncate().length() } else { 0.0 };
        let pixels = (stretch + slant * f64::from(self.view.size.max_element()) / 2.0) / nearest;
        self.filled(&ribbon(path, style, TOLERANCE / pixels), Rule::NonZero)
    }

    /// It is dashed on its plane, and given its width on the screen.
    fn thin(&self, path: &BezPath, style: &Stroke) -> Option<Region> {
        let mut lines = BezPath::new();
        let pixel = |clip: DVec3| Point::from(<(f64, f64)>::from(self.view.screen(clip).truncate()));
        self.each_line(&crate::vector::dashed(path, style), |points, is_closed, is_all_seen| {
            if is_all_seen {
                return lines.extend(crate::vector::polyline(points.iter().copied().map(pixel), is_closed));
            }
            points.extend(is_closed.then_some(points[0]));
            let mut last = None;
            for &[from, to] in points.array_windows() {
                let Some(kept) = self.clipper.kept(from, to) else { continue };
                if last != Some(from) || kept.x > 0.0 {
                    lines.move_to(pixel(from.lerp(to, kept.x)));
                }
                lines.line_to(pixel(from.lerp(to, kept.y)));
                last = (kept.y == 1.0).then_some(to);
            }
        });
        let style = Stroke {
            width: thin_width(self.view.size.y as usize),
            dash_pattern: Default::default(),
            ..style.clone()
        };
        let (mut contours, everywhere) = (Vec::new(), Rect::ZERO.inflate(1e9, 1e9));
        each_polyline(ribbon(&lines, &style, TOLERANCE), TOLERANCE, everywhere, |points, _| {
            contours.extend(Contour::new(points.iter().map(|it| DVec2::new(it.x, it.y).as_vec2())));
        });
        Region::new(contours, Rule::NonZero, self.view)
    }

    /// Gives `each` the points of every subpath in clip space, whether it is closed, and whether all of it is in sight.
    pub fn each_line(&self, path: &BezPath, mut each: impl FnMut(&mut Vec<DVec3>, bool, bool)) {
        let corners = self.corners(path.control_box());
        let Some(is_all_seen) = self.sees_all(corners).filter(|_| corners.iter().all(|it| it.is_finite()))
        else {
            return;
        };
        let even_stretch = self.even_stretch(corners).filter(|_| is_all_seen);
        let (mut points, mut start) = (Vec::with_capacity(4 * path.elements().len()), DVec3::ZERO);
        let mut finish = |points: &mut Vec<DVec3>, is_closed: bool| {
            if points.len() > 1 {
                each(points, is_closed, is_all_seen);
            }
            points.clear();
        };
        for element in path.elements() {
            if points.is_empty() {
                points.push(start);
            }
            let from = points[points.len() - 1];
            match *element {
                PathEl::MoveTo(to) => {
                    finish(&mut points, false);
                    start = self.clip(to);
                }
                PathEl::LineTo(to) => points.push(self.clip(to)),
                PathEl::QuadTo(control, to) => {
                    let (control, to) = (self.clip(control), self.clip(to));
                    let (first, second) = (2.0 * (control - from), from - 2.0 * control + to);
                    // The short way, for most of what letters are made of.
                    let bend = |(place, scale): (DVec2, f64)| {
                        (second.truncate() - place * second.z).length() * scale
                    };
                    match even_stretch.map(|it| (0.25 / TOLERANCE * bend(it)).sqrt()) {
                        Some(chords) if chords <= MOST_CHORDS => {
                            points.extend(steps(chords).map(|t| from + (first + second * t) * t));
                            points.push(to);
                        }
                        _ => {
                            let [b, c] = [from, to].map(|end| control.lerp(end, 1.0 / 3.0));
                            self.add([from, b, c, to], is_all_seen, 0, &mut points);
                        }
                    }
                }
                PathEl::CurveTo(a, b, to) => {
                    self.add([from, self.clip(a), self.clip(b), self.clip(to)], is_all_seen, 0, &mut points);
                }
                PathEl::ClosePath => finish(&mut points, true),
            }
        }
        finish(&mut points, false);
    }

    /// If a box is all at nearly one distance: how a step in z moves it on the screen, and its pixels to a unit of clip space.
    fn even_stretch(&self, corners: [DVec3; 4]) -> Option<(DVec2, f64)> {
        let divisors = glam::DVec4::from(corners.map(|point| self.view.divisor(point)));
        let scale = divisors.min_element().recip();
        let place = if self.view.perspective {
            corners[0].midpoint(corners[3]).truncate() * scale
        } else {
            DVec2::ZERO
        };
        (divisors.max_element() * scale <= 1.05).then_some((place, scale))
    }

    /// Adds all of a cubic but its start.
    fn add(&self, curve: [DVec3; 4], is_all_seen: bool, halvings: u32, points: &mut Vec<DVec3>) {
        let [a, b, c, d] = curve;
        let sight = if is_all_seen { Some(true) } else { self.sees_all(curve) };
        // A path's box passes over what is no number, and no halving would make that even.
        let may_halve = halvings < MOST_HALVINGS && (a + b + c + d).is_finite();
        let Some(is_all_seen) = sight.filter(|_| may_halve) else { return points.push(d) };
        let divisors = glam::DVec4::from(curve.map(|point| self.view.divisor(point)));
        let mut chords = f64::MAX;
        if divisors.max_element() <= EVEN * divisors.min_element() {
            let scales = divisors.recip();
            let [a, b, c, d] = std::array::from_fn(|at| curve[at].truncate() * scales[at]);
            let bend = (a - 2.0 * b + c).length_squared().max((b - 2.0 * c + d).length_squared()).sqrt();
            chords = (0.75 / TOLERANCE * bend).sqrt();
        }
        if chords.is_finite() && chords > MOST_CHORDS {
            let (ab, bc, cd) = (a.midpoint(b), b.midpoint(c), c.midpoint(d));
            let (abc, bcd) = (ab.midpoint(bc), bc.midpoint(cd));
            self.add([a, ab, abc, abc.midpoint(bcd)], is_all_seen, halvings + 1, points);
            return self.add([abc.midpoint(bcd), bcd, cd, d], is_all_seen, halvings + 1, points);
        }
        let (first, second, third) = (3.0 * (b - a), 3.0 * (a - 2.0 * b + c), d - a + 3.0 * (b - c));
        let chords = if chords.is_finite() { chords } else { 0.0 };
        points.extend(steps(chords).map(|t| a + (first + (second + third * t) * t) * t));
        points.push(d);
    }
}

/// Where a curve is cut, to make at least so many chords.
#[inline]
fn steps(chords: f64) -> impl Iterator<Item = f64> {
    let count = chords as u32 + 1;
    let step = f64::from(count).recip();
    (1..count).map(move |at| f64::from(at) * step)
}

fn matrix_of(transform: Affine) -> DMat3 {
    let [a, b, c, d, x, y] = transform.as_coeffs();
    DMat3::from_cols_array(&[a, b, 0.0, c, d, 0.0, x, y, 1.0])
}

//! Curves through space. Every kind is turned into a chain of rational Bézier spans when it is made, so one
//! piece of code reads them all. What measuring, drawing and following need is worked out on first use.

mod frames;
mod kinds;
mod length;
mod nurbs;
mod span;
#[cfg(test)]
mod tests;

use std::sync::OnceLock;

use glam::{DQuat, DVec3, DVec4};
use span::BezierSpan;

/// The index of the argument at fault, and what is wrong with it.
pub(crate) type PathError = (usize, String);

#[derive(Debug)]
pub(crate) struct Path {
    degree: usize,
    /// `degree + 1` for each span: a point times its weight, then the weight.
    weighted_points: Vec<DVec4>,
    /// The u at which each span starts, and then 1.
    breaks: Vec<f64>,
    /// What the user shaped it with, in order.
    controls: Vec<DVec3>,
    closed: bool,
    /// The spans that start afresh, and not where the last one ended. The hop to one has no length.
    hops: Vec<usize>,
    lengths: OnceLock<Vec<length::SpanPiece>>,
    stations: OnceLock<Vec<Station>>,
    carried_frames: OnceLock<frames::CarriedFrames>,
}

/// A place on a path: how far through which span. Ordered along the path.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
struct Spot {
    span: usize,
    t: f64,
}

/// One of a series of places so close together that the path is nearly straight between them.
#[derive(Clone, Copy, Debug)]
struct Station {
    spot: Spot,
    point: DVec3,
    direction: DVec3,
}

/// Whether two ends are one point, for a path of the size of these controls.
fn ends_meet([start, end]: [DVec3; 2], controls: &[DVec3]) -> bool {
    start.distance(end) <= 1e-9 * controls.iter().map(|point| point.distance(controls[0])).fold(0.0, f64::max)
}

impl Path {
    fn new(degree: usize, weighted_points: Vec<DVec4>, breaks: Vec<f64>, controls: Vec<DVec3>) -> Path {
        let ends = [weighted_points[0], weighted_points[weighted_points.len() - 1]].map(span::unweighted);
        let closed = ends_meet(ends, &controls);
        let (hops, lengths, stations, carried_frames) = Default::default();
        Path { degree, weighted_points, breaks, controls, closed, hops, lengths, stations, carried_frames }
    }

    /// The points that shape it, in order. The first comes again at the end if they form a ring.
    pub fn controls(&self) -> &[DVec3] {
        &self.controls
    }

    /// The points that blend: paths that differ only in these can be blended into one another.
    pub fn shape(&self) -> impl Iterator<Item = DVec3> {
        self.controls.iter().copied().chain(self.weighted_points.iter().map(|point| point.truncate()))
    }

    pub fn is_built_like(&self, other: &Path) -> bool {
        let mut pairs = self.weighted_points.iter().zip(&other.weighted_points);
        (self.degree, self.controls.len(), &self.breaks, &self.hops)
            == (other.degree, other.controls.len(), &other.breaks, &other.hops)
            && pairs.all(|(a, b)| (a.w / b.w - 1.0).abs() < 1e-12)
    }

    /// One built like this, with another [`Path::shape`].
    pub fn reshaped(&self, mut shape: impl Iterator<Item = DVec3>) -> Path {
        let controls = shape.by_ref().take(self.controls.len()).collect();
        let weighted = shape.zip(&self.weighted_points).map(|(point, old)| point.extend(old.w)).collect();
        Path { hops: self.hops.clone(), ..Path::new(self.degree, weighted, self.breaks.clone(), controls) }
    }

    /// The control points of each span, each times its weight and followed by it.
    pub fn spans(&self) -> impl Iterator<Item = &[DVec4]> {
        self.weighted_points.chunks_exact(self.degree + 1)
    }

    pub fn point_of_span(&self, span: usize, t: f64) -> DVec3 {
        self.point_at(Spot { span, t })
    }

    pub fn point(&self, u: f64) -> DVec3 {
        self.point_at(self.spot_at(u))
    }

    /// The unit direction of travel; at a corner, the one that leaves it. Zero only if the path goes nowhere.
    pub fn tangent(&self, u: f64) -> DVec3 {
        self.direction_at(self.spot_at(u))
    }

    /// The point that `fraction` of the length leads to.
    pub fn point_along(&self, fraction: f64) -> DVec3 {
        self.point_at(self.spot_along(self.in_range(fraction)))
    }

    /// The place `fraction` of the way along, and a rotation that faces +z along the path there.
    pub fn frame(&self, fraction: f64, upright: bool) -> (DVec3, DQuat) {
        let fraction = self.in_range(fraction);
        let station = self.station_at(self.spot_along(fraction));
        let rotation =
            if upright { self.upright_frame(station) } else { self.carried_frame(station, fraction) };
        (station.point, rotation)
    }

    /// Runs of points to join with straight lines, covering the first `upto` of the length. A hop starts a new run.
    pub fn traced(&self, upto: f64) -> Vec<Vec<DVec3>> {
        if upto <= 0.0 {
            return Vec::new();
        }
        let end = self.spot_along(upto.min(1.0));
        let passed = self.stations().iter().take_while(|station| station.spot < end);
        let mut runs = vec![Vec::new(); 1 + self.hops.len()];
        for (spot, point) in passed.map(|it| (it.spot, it.point)).chain([(end, self.point_at(end))]) {
            runs[self.hops.partition_point(|&hop| hop <= spot.span)].push(point);
        }
        runs.iter_mut().for_each(|run| run.dedup_by(|a, b| span::coincide(*a, *b)));
        runs
    }

    /// A path that ends where it starts goes round again; any other stops at its ends.
    fn in_range(&self, u: f64) -> f64 {
        if self.closed && u != 1.0 { u - u.floor() } else { u.clamp(0.0, 1.0) }
    }

    fn span_count(&self) -> usize {
        self.breaks.len() - 1
    }

    fn span(&self, index: usize) -> BezierSpan<'_> {
        BezierSpan(&self.weighted_points[index * (self.degree + 1)..][..=self.degree])
    }

    fn spot_at(&self, u: f64) -> Spot {
        let u = self.in_range(u);
        let span = self.breaks[1..self.span_count()].partition_point(|&start| start <= u);
        Spot { span, t: (u - self.breaks[span]) / (self.breaks[span + 1] - self.breaks[span]) }
    }

    fn point_at(&self, spot: Spot) -> DVec3 {
        self.span(spot.span).point_and_velocity(spot.t).0
    }

    /// A span between repeated points has no direction of its own, and takes a neighbour's.
    fn direction_at(&self, spot: Spot) -> DVec3 {
        let later = (spot.span + 1..self.span_count()).map(|span| Spot { span, t: 0.0 });
        let earlier = (0..spot.span).rev().map(|span| Spot { span, t: 1.0 });
        let mut spots = [spot].into_iter().chain(later).chain(earlier);
        spots.find_map(|spot| self.span(spot.span).direction(spot.t)).unwrap_or(DVec3::ZERO)
    }

    fn station_at(&self, spot: Spot) -> Station {
        Station { spot, point: self.point_at(spot), direction: self.direction_at(spot) }
    }

    /// Has both ends of every span that goes anywhere, so a corner is two stations at one point.
    fn stations(&self) -> &[Station] {
        self.stations.get_or_init(|| {
            let mut stations = Vec::new();
            for span in (0..self.span_count()).filter(|&span| self.span(span).direction(0.0).is_some()) {
                stations.push(self.station_at(Spot { span, t: 0.0 }));
                // A span can wiggle about as often as its degree, and halving alone could step over that.
                let parts = self.degree.min(256);
                for part in 1..=parts {
                    let end = self.station_at(Spot { span, t: part as f64 / parts as f64 });
                    self.add_stations_up_to(end, if self.degree == 1 { 0 } else { 10 }, &mut stations);
                }
            }
            stations
        })
    }

    fn add_stations_up_to(&self, end: Station, halvings_left: u32, stations: &mut Vec<Station>) {
        /// In radians. A circle as tall as a 4K picture is then true to a quarter of a pixel.
        const MOST_BEND: f64 = 0.04;
        let start = stations[stations.len() - 1];
        if halvings_left > 0 {
            let middle = self.station_at(Spot { t: (start.spot.t + end.spot.t) / 2.0, ..end.spot });
            let bend = middle.direction.distance(start.direction) + middle.direction.distance(end.direction);
            if bend > MOST_BEND {
                self.add_stations_up_to(middle, halvings_left - 1, stations);
                return self.add_stations_up_to(end, halvings_left - 1, stations);
            }
        }
        stations.push(end);
    }
}

//! The points of the grid at which curves are cut, found by place.

use i_overlay::i_float::int::point::IntPoint;

/// Points this many steps apart are one: about 1/250,000 of the shapes' size.
pub(super) const NEAR: i32 = 256;
/// A strip is 2^18 steps wide, so about 256 lie across the shapes.
const STRIP_BITS: u32 = 18;

/// In upright strips, and within each from the bottom up.
#[derive(Default)]
pub(super) struct Posts(Vec<IntPoint<i32>>);

fn order(post: &IntPoint<i32>) -> (i32, i32, i32) {
    (post.x >> STRIP_BITS, post.y, post.x)
}

impl Posts {
    pub fn new(points: Vec<IntPoint<i32>>) -> Posts {
        let sorted = |mut points: Vec<IntPoint<i32>>| {
            points.sort_unstable_by_key(order);
            points.dedup();
            Posts(points)
        };
        let all = sorted(points);
        sorted(all.0.iter().map(|&point| all.snapped(point)).collect())
    }

    /// The first that is near a point, or else the point.
    pub fn snapped(&self, point: IntPoint<i32>) -> IntPoint<i32> {
        self.round([point; 2], NEAR).next().unwrap_or(point)
    }

    /// Those within `margin` of the box that has these corners.
    pub fn round(&self, [a, b]: [IntPoint<i32>; 2], margin: i32) -> impl Iterator<Item = IntPoint<i32>> {
        let (left, right) = (a.x.min(b.x) - margin, a.x.max(b.x) + margin);
        let (bottom, top) = (a.y.min(b.y) - margin, a.y.max(b.y) + margin);
        let of_strip = move |strip: i32| {
            let first = self.0.partition_point(|post| order(post) < (strip, bottom, i32::MIN));
            self.0[first..].iter().copied().take_while(move |post| order(post) <= (strip, top, i32::MAX))
        };
        let strips = left >> STRIP_BITS..=right >> STRIP_BITS;
        strips.flat_map(of_strip).filter(move |post| (left..=right).contains(&post.x))
    }
}

//! Follows a moving point between the moments at which it is known: round its bends, and not across its jumps.

use glam::DVec3;

use super::Bounds;

/// A segment is halved if its middle strays by more than this share of its length, which is a bend of about 5 degrees.
const MOST_SAG: f64 = 0.012;
/// Nor is it halved for less than this share of the whole trace's size, which no picture would show.
const LEAST_SHOWN: f64 = 1e-4;
/// Past this many halvings, a segment is followed only while it looks like a jump.
const BEND_HALVINGS: u32 = 4;
const JUMP_HALVINGS: u32 = 12;
/// The share of a segment's way that one half has to take for that.
const LOPSIDED: f64 = 0.9;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fix {
    pub frame: f64,
    pub place: DVec3,
}

struct PointTracer<F> {
    place_on: F,
    least: f64,
    stretches: Vec<Vec<Fix>>,
}

/// The unbroken stretches of the way through `known`, which are in order. `place_on` gives the place on any frame, or
/// `None` where the point is absent.
pub(crate) fn trace<E>(
    known: &[Fix],
    place_on: impl FnMut(f64) -> Result<Option<DVec3>, E>,
) -> Result<Vec<Vec<Fix>>, E> {
    let [first, _, ..] = known else { return Ok(Vec::new()) };
    let Bounds { min, max } = Bounds::of(known.iter().map(|fix| fix.place));
    let least = LEAST_SHOWN * min.distance(max) + 1e-9 * min.abs().max(max.abs()).max_element();
    let mut tracer = PointTracer { place_on, least, stretches: vec![vec![*first]] };
    // The neighbours tell where it bends, unless it goes round a whole turn between them. One look in between shows that.
    let last = known.len() - 2;
    let is_hidden = tracer.middle(known[last], known[last + 1])?.is_some_and(|middle| {
        tracer.strays(known[last], middle, known[last + 1], 1.0) && !tracer.may_bend(known, last)
    });
    for (index, pair) in known.windows(2).enumerate() {
        if is_hidden || tracer.may_bend(known, index) {
            tracer.follow(pair[0], pair[1], 0)?;
        } else {
            tracer.go_to(pair[1]);
        }
    }
    Ok(tracer.stretches)
}

impl<E, F: FnMut(f64) -> Result<Option<DVec3>, E>> PointTracer<F> {
    fn middle(&mut self, from: Fix, to: Fix) -> Result<Option<Fix>, E> {
        let frame = from.frame.midpoint(to.frame);
        Ok((self.place_on)(frame)?.map(|place| Fix { frame, place }))
    }

    fn strays(&self, from: Fix, middle: Fix, to: Fix, share: f64) -> bool {
        let straight = from.place.lerp(to.place, (middle.frame - from.frame) / (to.frame - from.frame));
        share * middle.place.distance(straight)
            > self.least.max(share.sqrt() * MOST_SAG * from.place.distance(to.place))
    }

    /// Of the segment that starts at `index`. On a curve, one segment sags a quarter as far as two do.
    fn may_bend(&self, known: &[Fix], index: usize) -> bool {
        let near = &known[index.saturating_sub(1)..known.len().min(index + 3)];
        near.len() < 3 || near.windows(3).any(|three| self.strays(three[0], three[1], three[2], 0.25))
    }

    fn go_to(&mut self, fix: Fix) {
        self.stretches.last_mut().expect("there is one from the start").push(fix);
    }

    fn follow(&mut self, from: Fix, to: Fix, halvings: u32) -> Result<(), E> {
        let Some(middle) = self.middle(from, to)?.filter(|_| halvings < JUMP_HALVINGS) else {
            self.stretches.push(vec![to]);
            return Ok(());
        };
        let halves = [from, to].map(|end| end.place.distance(middle.place));
        let is_lopsided = halves[0].max(halves[1]) > LOPSIDED * (halves[0] + halves[1]);
        if self.strays(from, middle, to, 1.0) && (halvings < BEND_HALVINGS || is_lopsided) {
            self.follow(from, middle, halvings + 1)?;
            return self.follow(middle, to, halvings + 1);
        }
        self.go_to(middle);
        self.go_to(to);
        Ok(())
    }
}

//! Fits the default view to any number of scenes, keeping only how far they reach in a few directions.

use std::collections::BTreeMap;

use glam::DVec3;

use super::framing::{Caption, DefaultView, Framing, Reaches, with_room_for};
use super::things::{ground_of, reach_of, things};
use crate::geometry::Bounds;
use crate::scene::Scene;

/// From the subject to the camera: 30 degrees to the right of +z and 22 above the horizon.
const THREE_QUARTER: DVec3 = DVec3::new(0.4636, 0.3746, 0.803);
/// How much of the picture's width or height the subject may take.
const FILL: f64 = 0.84;
/// A ground up to this many times the size of what stands on it is shown whole.
const MODEST_GROUND: f64 = 2.0;
/// On a larger one, the subject takes this much instead, which leaves room for its shadow.
const FILL_ON_GROUND: f64 = 0.72;
/// In sizes of the subject: a fall up to this long is shown whole, and of a longer one this much, which also covers a
/// bounce between two frames.
const FALL_SHOWN: (f64, f64) = (3.0, 0.15);
/// The same, where nothing else would be left to look at.
const LONE_FALL_SHOWN: (f64, f64) = (25.0, 4.0);

/// Of the labels on all frames together.
const MOST_CAPTIONS: usize = 20_000;

/// Which view suits is known only at the end, so there is a row of directions for each, and one for the axes.
type ByDirection<T> = [[T; 6]; 5];
const HEAD_ON: usize = 0;
const ASLANT: usize = 1;
const ON_GROUND: usize = 2;
/// Those of `ON_GROUND`, for the spots under things.
const UNDERFOOT: usize = 3;
const AXES: usize = 4;

#[derive(Clone, Copy)]
struct Sweep {
    subject: ByDirection<f64>,
    ground: ByDirection<f64>,
}

impl Sweep {
    const EMPTY: Sweep = Sweep { subject: [[f64::NEG_INFINITY; 6]; 5], ground: [[f64::NEG_INFINITY; 6]; 5] };

    fn part(&mut self, is_ground: bool) -> &mut [f64] {
        if is_ground { self.ground.as_flattened_mut() } else { self.subject.as_flattened_mut() }
    }

    fn union(self, other: &Sweep) -> Sweep {
        Sweep { subject: greater(self.subject, other.subject), ground: greater(self.ground, other.ground) }
    }
}

fn greater(a: ByDirection<f64>, b: ByDirection<f64>) -> ByDirection<f64> {
    std::array::from_fn(|row| std::array::from_fn(|at| a[row][at].max(b[row][at])))
}

fn bounds(reaches: &ByDirection<f64>) -> Bounds {
    Bounds { max: DVec3::from_slice(&reaches[AXES]), min: -DVec3::from_slice(&reaches[AXES][3..]) }
}

fn size(bounds: Bounds) -> f64 {
    (bounds.max - bounds.min).max_element()
}

/// Numbers depths in order, with eight bands to each doubling.
fn band(depth: f64) -> u64 {
    depth.max(0.0).to_bits() >> (f64::MANTISSA_DIGITS - 1 - 3)
}

/// What has been seen of a film so far.
pub(crate) struct Survey {
    aspect: f64,
    framings: [Framing; 3],
    directions: ByDirection<DVec3>,
    /// The lowest point of the first scene that drew anything.
    start: Option<f64>,
    /// The lowest point of anything that was not falling.
    floor: f64,
    held: Sweep,
    /// Whether there was a scene of which everything had fallen below the floor.
    is_deserted: bool,
    /// What was falling below the floor, by its band of depth under `start`. It may yet land.
    falling: BTreeMap<u64, Sweep>,
    captions: Vec<Caption>,
}

impl Survey {
    /// For a picture `aspect` times as wide as it is high.
    pub fn new(aspect: f64) -> Survey {
        let aslant = THREE_QUARTER.normalize();
        let framings = [(DVec3::Z, FILL), (aslant, FILL), (aslant, FILL_ON_GROUND)]
            .map(|(back, fill)| Framing::new(back, aspect, fill));
        let [head_on, aslant, on_ground] = framings.map(|framing| framing.directions());
        let axes = [DVec3::X, DVec3::Y, DVec3::Z, DVec3::NEG_X, DVec3::NEG_Y, DVec3::NEG_Z];
        Survey {
            aspect,
            framings,
            directions: [head_on, aslant, on_ground, on_ground.map(|it| it.with_y(0.0)), axes],
            start: None,
            floor: f64::NEG_INFINITY,
            held: Sweep::EMPTY,
            is_deserted: false,
            falling: BTreeMap::new(),
            captions: Vec::new(),
        }
    }

    /// Only of things that are lower does [`Survey::add`] ask whether they are falling.
    pub fn floor(&self) -> f64 {
        self.floor
    }

    /// `is_falling` is given a thing's place among the scene's [`bottoms`](super::bottoms), and how far it is below
    /// the first scene. Returns the cost, in about hundredths of a microsecond.
    pub fn add(&mut self, scene: &Scene, is_falling: impl Fn(usize, f64) -> bool) -> usize {
        if self.start.is_none() {
            self.start = things(scene).map(|thing| thing.bounds.min.y).reduce(f64::min);
            self.floor = self.start.unwrap_or(self.floor);
        }
        let Some(start) = self.start else { return 0 };
        let (directions, is_ground, mut cost) = (self.directions.as_flattened(), ground_of(scene), 0);
        let mut top = None;
        for (index, thing) in things(scene).enumerate() {
            let (Bounds { min, max }, is_ground) = (thing.bounds, is_ground(&thing));
            top = Some(max.y.max(top.unwrap_or(max.y)));
            let extent = if min.y >= self.floor || !is_falling(index, start - min.y) {
                self.floor = self.floor.min(min.y);
                &mut self.held
            } else if band(start - min.y) <= band(start - max.y) + 1 {
                self.falling.entry(band(start - min.y)).or_insert(Sweep::EMPTY)
            } else {
                // Such as a stream that pours off a table, whose top must be kept.
                thing.each_piece(|piece| {
                    let extent = self.falling.entry(band(start - piece.min.y)).or_insert(Sweep::EMPTY);
                    for (reach, direction) in extent.part(is_ground).iter_mut().zip(directions) {
                        *reach = reach.max(reach_of(piece, *direction));
                    }
                    cost += 10;
                });
                continue;
            };
            cost += 15 + thing.stretch(directions, extent.part(is_ground)) / 5;
        }
        let room = MOST_CAPTIONS.saturating_sub(self.captions.len());
        self.captions.extend(scene.labels.iter().take(room).map(Caption::of));
        self.is_deserted |= top.is_some_and(|top| top < self.floor);
        cost
    }

    /// All that is no lower than `level`, and a little more.
    fn down_to(&self, level: f64) -> Sweep {
        let deepest = band(self.start.unwrap_or(0.0) - level) + 1;
        self.falling.range(..=deepest).fold(self.held, |all, (_, extent)| all.union(extent))
    }

    /// The height below which things have fallen away.
    fn lowest(&self) -> f64 {
        let Sweep { subject, ground } = self.down_to(self.floor);
        let size = size(bounds(if bounds(&subject).is_empty() { &ground } else { &subject })).max(0.0);
        let all = self.down_to(f64::NEG_INFINITY);
        let (whole, start) = if self.is_deserted { LONE_FALL_SHOWN } else { FALL_SHOWN };
        let deepest = bounds(&greater(all.subject, all.ground)).min.y;
        if deepest >= self.floor - whole * size {
            deepest.min(self.floor - FALL_SHOWN.1 * size)
        } else {
            self.floor - start * size
        }
    }

    /// With `can_fall`, the view never gives way to what is below it.
    pub fn view(&self, can_fall: bool) -> DefaultView {
        let lowest = if can_fall { self.lowest() } else { f64::NEG_INFINITY };
        let extent = self.down_to(lowest);
        let (subject, ground) = (bounds(&extent.subject), bounds(&extent.ground));
        let all = subject.union(ground);
        let is_flat = size(all) > 0.0 && all.max.z - all.min.z <= 0.02 * size(all);
        let crops_ground = !is_flat && dwarfs(ground, subject);
        let camera = if crops_ground {
            // Of the ground, only the spot under each thing is kept in view, unless that is far below.
            let level = ground.max.y.clamp(subject.min.y - size(subject), subject.max.y);
            let underfoot =
                |at: usize| extent.subject[UNDERFOOT][at] + level * self.directions[ON_GROUND][at].y;
            let reaches: Reaches = std::array::from_fn(|at| extent.subject[ON_GROUND][at].max(underfoot(at)));
            self.framings[ON_GROUND].camera(reaches)
        } else if size(all) > 0.0 {
            let row = if is_flat { HEAD_ON } else { ASLANT };
            self.framings[row].camera(greater(extent.subject, extent.ground)[row])
        } else {
            let around = Bounds::of([if all.is_empty() { DVec3::ZERO } else { all.min }]).grown(1.0);
            self.framings[ASLANT].camera(self.directions[ASLANT].map(|direction| reach_of(around, direction)))
        };
        let captions: Vec<Caption> =
            self.captions.iter().copied().filter(|it| it.point.y >= lowest).collect();
        let camera = with_room_for(&captions, camera, self.aspect);
        DefaultView { camera, aspect: self.aspect, gives_way: true, lowest, crops_ground }
    }
}

impl DefaultView {
    /// Fitted to one scene alone.
    pub fn of(scene: &Scene, aspect: f64) -> DefaultView {
        let mut survey = Survey::new(aspect);
        survey.add(scene, |_, _| false);
        survey.view(false)
    }
}

/// Whether showing all of the ground would make the subject too small.
fn dwarfs(ground: Bounds, subject: Bounds) -> bool {
    let (size, spread) = (size(subject), ground.max - ground.min);
    size > 0.0 && spread.x.min(spread.z) > size && spread.x.max(spread.z) > MODEST_GROUND * size
}

//! Chooses the colours of one GIF frame, and finds the nearest of them.
//!
//! The colours to be shown are split into groups, always cutting the group with the most error, and the
//! groups are then refined by a round of k-means.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use glam::{Vec3, vec3};

pub(super) type Rgb = [u8; 3];

/// Bounds the work on a frame. With three bits dropped from each channel there cannot be more.
const MOST_SHADES: usize = 1 << 15;

/// Scales the channels so that distance is nearer to what the eye sees.
const WEIGHTS: Vec3 = vec3(0.8, 1.0, 0.65);

fn place([r, g, b]: Rgb) -> Vec3 {
    vec3(r.into(), g.into(), b.into()) * WEIGHTS
}

fn color(place: Vec3) -> Rgb {
    (place / WEIGHTS + 0.5).to_array().map(|channel| channel as u8)
}

/// The square of how different two colours look.
pub(super) fn difference(a: Rgb, b: Rgb) -> f32 {
    place(a).distance_squared(place(b))
}

/// One colour of a picture, or a few that are nearly the same.
#[derive(Clone, Copy)]
pub(super) struct Shade {
    place: Vec3,
    weight: f32,
}

/// The standard hasher would take most of the export's time.
#[derive(Default)]
struct ColorHasher(u64);

impl Hasher for ColorHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u32(byte.into()));
    }

    fn write_u32(&mut self, key: u32) {
        self.0 = (self.0 ^ u64::from(key)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// The shades among `pixels`, and which of them each pixel is. A colour in `exact` is merged with no other.
pub(super) fn shades(pixels: &[Rgb], exact: &[Rgb]) -> (Vec<Shade>, Vec<u16>) {
    let key = |[r, g, b]: Rgb| u32::from_le_bytes([r, g, b, 0]);
    let mut mask = 0xff_u8;
    'coarser: loop {
        let mut index_of: HashMap<u32, u16, BuildHasherDefault<ColorHasher>> = HashMap::default();
        let mut sums: Vec<([u64; 3], u64)> = Vec::new();
        let mut indices = Vec::with_capacity(pixels.len());
        for run in pixels.chunk_by(|a, b| a == b) {
            let apart = mask == 0xff || exact.contains(&run[0]);
            let key = if apart { key(run[0]) | 1 << 24 } else { key(run[0].map(|channel| channel & mask)) };
            let index = *index_of.entry(key).or_insert(sums.len() as u16);
            if usize::from(index) == sums.len() {
                if sums.len() == MOST_SHADES + exact.len() {
                    mask <<= 1;
                    continue 'coarser;
                }
                sums.push(([0; 3], 0));
            }
            let (sum, count) = &mut sums[usize::from(index)];
            *sum = [0, 1, 2].map(|i| sum[i] + u64::from(run[0][i]) * run.len() as u64);
            *count += run.len() as u64;
            indices.resize(indices.len() + run.len(), index);
        }
        let shade = |&(sum, count): &([u64; 3], u64)| Shade {
            place: place(sum.map(|channel| ((channel + count / 2) / count) as u8)),
            // Less than the count, so that a small bright thing is not outvoted by a large dull one.
            weight: (count as f32 * (count as f32).sqrt()).sqrt(),
        };
        return (sums.iter().map(shade).collect(), indices);
    }
}

/// How a shade is shown: as `near`, with `far` mixed in on a `share` of its pixels.
#[derive(Clone, Copy)]
pub(super) struct Mix {
    pub near: u8,
    pub far: u8,
    pub share: f32,
}

pub(super) struct Palette {
    /// In order of green, which lets a search stop early.
    pub colors: Vec<Rgb>,
    places: Vec<Vec3>,
}

impl Palette {
    /// The `kept` colours, and up to `more` others that suit `shades`.
    pub fn choose(shades: &[Shade], kept: &[Rgb], more: usize) -> Palette {
        let with_kept = |others: Vec<Rgb>| Palette::of([kept, &others].concat());
        let mut rest = shades.to_vec();
        rest.retain(|shade| !kept.contains(&color(shade.place)));
        if rest.len() <= more {
            return with_kept(rest.iter().map(|shade| color(shade.place)).collect());
        }
        let first = with_kept(split(&mut rest, more));
        let mut groups = vec![Vec::new(); first.colors.len()];
        for shade in rest {
            groups[usize::from(first.nearest(shade.place))].push(shade);
        }
        let movable =
            groups.iter().zip(&first.colors).filter(|(group, old)| !group.is_empty() && !kept.contains(old));
        with_kept(movable.map(|(group, _)| representative(group)).collect())
    }

    fn of(mut colors: Vec<Rgb>) -> Palette {
        colors.sort_unstable_by_key(|&[r, g, b]| [g, r, b]);
        colors.dedup();
        Palette { places: colors.iter().map(|&color| place(color)).collect(), colors }
    }

    pub fn index_of(&self, color: Rgb) -> u8 {
        self.nearest(place(color))
    }

    pub fn mix(&self, shade: Shade) -> Mix {
        /// An error this small shows as no band, and dithering it would only make the file larger.
        const UNSEEN: f32 = 1.5;
        /// Dots of two colours farther apart than this look worse than the band that they hide.
        const GRAINY: f32 = 20.0;

        let near = self.nearest(shade.place);
        let error = shade.place - self.places[usize::from(near)];
        if error.length() < UNSEEN {
            return Mix { near, far: near, share: 0.0 };
        }
        let far = self.nearest(shade.place + 2.0 * error);
        let step = self.places[usize::from(far)] - self.places[usize::from(near)];
        let usable = far != near && step.length() < GRAINY;
        Mix { near, far, share: if usable { error.dot(step) / step.length_squared() } else { 0.0 } }
    }

    fn nearest(&self, to: Vec3) -> u8 {
        let start = self.places.partition_point(|place| place.y < to.y);
        let (mut best, mut least) = (0, f32::INFINITY);
        let mut may_improve = |index: usize| {
            let offset = self.places[index] - to;
            if offset.length_squared() < least {
                (best, least) = (index, offset.length_squared());
            }
            offset.y * offset.y < least
        };
        (start..self.places.len()).all(&mut may_improve);
        (0..start).rev().all(&mut may_improve);
        best as u8
    }
}

fn mean(group: &[Shade]) -> Vec3 {
    let weight: f32 = group.iter().map(|shade| shade.weight).sum();
    group.iter().map(|shade| shade.place * (shade.weight / weight)).sum()
}

/// A shade that outweighs the rest of its group is kept as it is, so that flat faces stay flat and steady.
fn representative(group: &[Shade]) -> Rgb {
    let weight: f32 = group.iter().map(|shade| shade.weight).sum();
    let dominant = group.iter().find(|shade| shade.weight > weight / 2.0);
    color(dominant.map_or_else(|| mean(group), |shade| shade.place))
}

/// Cuts `shades` into `count` groups and returns a colour for each.
fn split(shades: &mut [Shade], count: usize) -> Vec<Rgb> {
    fn with_error(group: &mut [Shade]) -> (&mut [Shade], Vec3) {
        let centre = mean(group);
        let error =
            group.iter().map(|shade| (shade.place - centre) * (shade.place - centre) * shade.weight).sum();
        (group, error)
    }
    let mut groups = vec![with_error(shades)];
    while groups.len() < count {
        let divisible = (0..groups.len()).filter(|&i| groups[i].0.len() > 1);
        let error_of = |index: usize| groups[index].1.element_sum();
        let Some(worst) = divisible.max_by(|&a, &b| error_of(a).total_cmp(&error_of(b))) else { break };
        let (group, error) = groups.swap_remove(worst);
        let axis = error.max_position();
        let middle = mean(group)[axis];
        let mut below = 0;
        for index in 0..group.len() {
            if group[index].place[axis] < middle {
                group.swap(index, below);
                below += 1;
            }
        }
        let (low, high) = group.split_at_mut(below.clamp(1, group.len() - 1));
        groups.extend([with_error(low), with_error(high)]);
    }
    groups.iter().map(|(group, _)| representative(group)).collect()
}

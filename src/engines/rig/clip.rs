//! Recorded motion: keys for some of a skeleton's joints and morphs, sampled into poses.

use std::sync::Arc;

use glam::{DQuat, DVec3, DVec4};

use super::Pose;
use crate::geometry::blend::lerp;
use crate::geometry::rotation::slerp;
use crate::geometry::track::{KeyPlace, Repeat};

/// What keys drive, with the index of the joint or the morph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Property {
    Offset(usize),
    /// x, y, z, w.
    Rotation(usize),
    Scale(usize),
    Weight(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interpolation {
    Step,
    Linear,
    /// Each key has three values: the slope into it per second, its own, and the slope out.
    Cubic,
}

#[derive(Clone, Debug)]
pub(crate) struct Keys {
    pub property: Property,
    pub interpolation: Interpolation,
    /// In seconds, never falling; at least one.
    pub times: Arc<[f64]>,
    /// Padded with zeros. Rotations are of unit length.
    pub values: Vec<DVec4>,
}

impl Keys {
    pub fn sample(&self, time: f64) -> DVec4 {
        let is_cubic = self.interpolation == Interpolation::Cubic;
        let value = |key: usize| self.values[if is_cubic { 3 * key + 1 } else { key }];
        // Files store times in single precision, which must not make a step a frame late.
        let slack = if self.interpolation == Interpolation::Step { 2e-7 * time.abs() } else { 0.0 };
        let next = self.times.partition_point(|&key| key <= time + slack);
        if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step {
            return value(next.saturating_sub(1));
        }
        let (from, to, span) = (value(next - 1), value(next), self.times[next] - self.times[next - 1]);
        let t = (time - self.times[next - 1]) / span;
        let is_rotation = matches!(self.property, Property::Rotation(_));
        if is_cubic {
            let (out_of, into) = (self.values[3 * next - 1] * span, self.values[3 * next] * span);
            let point = from
                + (to - from) * (t * t * (3.0 - 2.0 * t))
                + (out_of * (1.0 - t) - into * t) * (t * (1.0 - t));
            if is_rotation { point.normalize_or(from) } else { point }
        } else if is_rotation {
            slerp(DQuat::from_vec4(from), DQuat::from_vec4(to), t).into()
        } else {
            from + (to - from) * t
        }
    }
}

#[derive(Debug)]
pub(crate) struct Clip {
    /// May be empty.
    pub name: String,
    /// The time of the last key, unless its file says otherwise. A clip starts at 0, wherever its first key is.
    pub duration: f64,
    /// What has no keys stays as it is here.
    rest: Arc<Pose>,
    keys: Arc<[Keys]>,
    /// How far each of the topmost joints that move gets from the start to the end.
    gains: Vec<(usize, DVec3)>,
}

impl Clip {
    pub fn new(name: String, rest: Arc<Pose>, keys: Vec<Keys>) -> Clip {
        let duration = keys.iter().map(|keys| keys.times[keys.times.len() - 1]).fold(0.0, f64::max);
        let mut travels = vec![None; rest.locals().len()];
        for keys in &keys {
            if let Property::Offset(joint) = keys.property {
                let start = keys.sample(0.0);
                if keys.times.iter().any(|&time| keys.sample(time) != start) {
                    travels[joint] = Some((keys.sample(duration) - start).truncate());
                }
            }
        }
        let is_topmost =
            |&joint: &usize| rest.skeleton().ancestors(joint).all(|above| travels[above].is_none());
        let travellers = (0..travels.len()).filter_map(|joint| Some((joint, travels[joint]?)));
        let gains = travellers.filter(|(joint, _)| is_topmost(joint)).collect();
        Clip { name, duration, rest, keys: keys.into(), gains }
    }

    /// The same motion from a rest pose that differs only in its parts.
    pub fn on(&self, rest: Arc<Pose>) -> Clip {
        Clip { name: self.name.clone(), rest, keys: self.keys.clone(), gains: self.gains.clone(), ..*self }
    }

    pub fn rest(&self) -> &Arc<Pose> {
        &self.rest
    }

    /// The same motion from another rest pose, with its roots scaled, turned and shifted.
    pub fn with_roots_moved(&self, rest: Arc<Pose>, (scale, turn, shift): (f64, DQuat, DVec3)) -> Clip {
        let mut all = self.keys.to_vec();
        for keys in &mut all {
            let is_root = |joint: usize| rest.joint(joint).parent.is_none();
            for (at, value) in keys.values.iter_mut().enumerate() {
                let is_slope = keys.interpolation == Interpolation::Cubic && at % 3 != 1;
                *value = match keys.property {
                    Property::Offset(joint) if is_root(joint) => (turn * value.truncate() * scale
                        + if is_slope { DVec3::ZERO } else { shift })
                    .extend(0.0),
                    Property::Rotation(joint) if is_root(joint) => (turn * DQuat::from_vec4(*value)).into(),
                    Property::Scale(joint) if is_root(joint) => *value * scale,
                    _ => break,
                };
            }
        }
        Clip { duration: self.duration, ..Clip::new(self.name.clone(), rest, all) }
    }

    /// The same motion on a skeleton whose joints have moved to `places`.
    pub(super) fn renumbered(&self, rest: Arc<Pose>, places: &[usize]) -> Clip {
        let mut all = self.keys.to_vec();
        for keys in &mut all {
            if let Property::Offset(joint) | Property::Rotation(joint) | Property::Scale(joint) =
                &mut keys.property
            {
                *joint = places[*joint];
            }
        }
        Clip { duration: self.duration, ..Clip::new(self.name.clone(), rest, all) }
    }

    /// The number of keys of whatever has the most.
    pub fn most_keys(&self) -> usize {
        self.keys.iter().map(|keys| keys.times.len()).max().unwrap_or(0)
    }

    pub fn sample(&self, time: f64, repeat: Repeat) -> Pose {
        let (time, laps) = if (0.0..self.duration).contains(&time) || self.duration == 0.0 {
            (time, 0.0)
        } else {
            let place = KeyPlace::find(&[0.0, self.duration], repeat, time);
            (lerp(0.0, self.duration, place.fraction), place.laps)
        };
        self.rest.changed(|locals, weights| {
            for keys in self.keys.iter() {
                let value = keys.sample(time);
                match keys.property {
                    Property::Offset(joint) => locals[joint].offset = value.truncate(),
                    Property::Rotation(joint) => {
                        locals[joint].turn =
                            self.rest.joint(joint).socket.at_rotation(DQuat::from_vec4(value), 0.0);
                    }
                    Property::Scale(joint) => locals[joint].scale = value.truncate(),
                    Property::Weight(morph) => weights[morph] = value.x,
                }
            }
            for &(joint, gain) in &self.gains {
                locals[joint].offset += gain * laps;
            }
        })
    }
}

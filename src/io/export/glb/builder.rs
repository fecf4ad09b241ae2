//! Follows every thing of a scene from frame to frame.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use glam::Vec3;

use super::forms::{Costs, Forms, Look, MeshChange, bending, change, is_rigged};
use super::snapshot::{CHANNELS, Content, Id, NUMBERS, ROTATION, SCALE, Snapshot, TRANSLATION, Thing};
use super::track::{EDGE, GlbTrack, Sample, is_straight};

/// Writing takes about three times as much again.
const MOST_BYTES: usize = 400 << 20;
/// What an item takes besides its keys and forms, as JSON too.
const BYTES_PER_ITEM: usize = 1500;
/// Where else a frame is looked at, if its middle shows that something does not move steadily.
const CLOSER_LOOKS: [f64; 4] = [EDGE, 0.25, 0.75, 1.0 - EDGE];

/// A thing through the whole recording.
pub(super) struct Item {
    pub parent: Option<usize>,
    /// As it first appeared.
    pub content: Content,
    pub tracks: [GlbTrack; CHANNELS],
    pub forms: Option<Forms>,
    /// For a lamp that does not fade, the square of its distance from what it first shone on. For the rest, 1.
    pub squared_reach: f64,
}

#[derive(Default)]
pub(crate) struct GlbBuilder {
    /// Each after its parent.
    pub(super) items: Vec<Item>,
    pub(super) by_id: HashMap<Id, usize>,
    frames: usize,
    latest: Option<Snapshot>,
    costs: Costs,
    pub(super) lost: BTreeSet<&'static str>,
}

/// One thing at each of some moments, if it is drawn then.
type Sightings<'a> = [(f64, Option<&'a Thing>)];

impl GlbBuilder {
    /// Records the next frame. `snapshot` gives the scene at a time, in frames from the start of the recording.
    pub fn add<E>(&mut self, mut snapshot: impl FnMut(f64) -> Result<Snapshot, E>) -> Result<(), E> {
        let time = self.frames as f64;
        // In the order of time, which suits a simulation.
        let middle = self.latest.as_ref().and_then(|_| snapshot(time - 0.5).ok());
        let next = snapshot(time)?;
        self.lost.extend(&next.lost);
        self.advance(middle, next, |time| snapshot(time).ok(), false);
        self.frames += 1;
        Ok(())
    }

    /// Records the time for which the last frame lasts, which is what closes a loop. Without this, that frame holds.
    pub fn close(&mut self, mut snapshot: impl FnMut(f64) -> Option<Snapshot>) {
        let time = self.frames as f64;
        if self.frames > 1
            && let Some(middle) = snapshot(time - 0.5)
            && let Some(end) = snapshot(time).or_else(|| snapshot(time - EDGE))
        {
            self.advance(Some(middle), end, snapshot, true);
        }
    }

    pub fn frames(&self) -> usize {
        self.frames
    }

    /// Whether another frame would be too much for one file.
    pub fn is_full(&self) -> bool {
        self.costs.bytes > MOST_BYTES
    }

    fn advance(
        &mut self,
        middle: Option<Snapshot>,
        next: Snapshot,
        mut snapshot: impl FnMut(f64) -> Option<Snapshot>,
        is_closing: bool,
    ) {
        let (end, latest) = (self.frames as f64, self.latest.take());
        let mut between = Vec::new();
        if let (Some(latest), Some(middle)) = (&latest, middle) {
            if !is_steady([latest, &middle, &next]) {
                let times = CLOSER_LOOKS.map(|share| end - 1.0 + share);
                between.extend(times.into_iter().filter_map(|time| Some((time, snapshot(time)?))));
            }
            between.push((end - 0.5, middle));
            between.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        let moments = latest.iter().map(|latest| (end - 1.0, latest));
        let moments =
            moments.chain(between.iter().map(|(time, moment)| (*time, moment))).chain([(end, &next)]);
        let moments: Vec<(f64, &Snapshot)> = moments.collect();

        let old = latest.iter().flat_map(|latest| &latest.things);
        let is_new = |thing: &&Thing| latest.as_ref().is_none_or(|latest| latest.get(thing.id).is_none());
        // What appears only as the film ends is no part of it.
        let is_shown = |thing: &&Thing| !is_closing || moments[moments.len() - 2].1.get(thing.id).is_some();
        for thing in old.chain(next.things.iter().filter(is_new).filter(is_shown)) {
            let sightings: Vec<_> =
                moments.iter().map(|(time, moment)| (*time, moment.get(thing.id))).collect();
            let item = self.by_id.get(&thing.id).copied().unwrap_or_else(|| self.create(thing, &next));
            self.follow(item, &sightings);
        }
        self.latest = Some(next);
    }

    fn create(&mut self, thing: &Thing, snapshot: &Snapshot) -> usize {
        let mut tracks: [GlbTrack; CHANNELS] =
            std::array::from_fn(|channel| GlbTrack::new(thing.channel(channel)));
        if let Some(channel) = hiding_channel(&thing.content) {
            tracks[channel] = GlbTrack::new(&hidden(thing.channel(channel)));
        }
        let squared_reach = match thing.content {
            Content::Lamp(lamp) if !lamp.fades => {
                snapshot.squared_reach(Vec3::from_slice(thing.channel(TRANSLATION)).as_dvec3())
            }
            _ => 1.0,
        };
        let parent = thing.parent.and_then(|parent| self.by_id.get(&parent).copied());
        let forms = thing.look().map(|look| Forms::new(look, &mut self.costs));
        self.costs.bytes += BYTES_PER_ITEM;
        self.by_id.insert(thing.id, self.items.len());
        self.items.push(Item { parent, content: thing.content.clone(), tracks, forms, squared_reach });
        self.items.len() - 1
    }

    fn follow(&mut self, item: usize, sightings: &Sightings) {
        let item = &mut self.items[item];
        // A script that cannot be evaluated between its frames holds each. So does a mesh that is swapped, whole.
        let ends = [sightings[0], sightings[sightings.len() - 1]];
        let holds = sightings.len() == 2 || is_swapped(ends[0].1, ends[1].1);
        let sightings = if holds { &ends[..] } else { sightings };
        let stretches = || sightings.chunk_by(|a, b| !holds && a.1.is_some() == b.1.is_some());

        let hiding = hiding_channel(&item.content);
        for (channel, track) in item.tracks.iter_mut().enumerate() {
            let before = track.bytes();
            let is_still = |(_, thing): &(f64, Option<&Thing>)| {
                thing.is_some_and(|it| it.channel(channel) == track.last())
            };
            if sightings.iter().all(is_still) {
                continue;
            }
            for stretch in stretches() {
                if stretch[0].1.is_some() {
                    track.follow(&samples(stretch, channel, track.last()));
                } else if hiding == Some(channel) {
                    track.jump(stretch[0].0, &hidden(track.last()));
                }
            }
            self.costs.bytes += track.bytes() - before;
        }
        if let Some(forms) = &mut item.forms {
            let start = sightings.iter().rposition(|(_, thing)| thing.is_none()).map_or(0, |at| at + 1);
            self.lost.extend(forms.follow(&looks(&sightings[start..]), start == 0, &mut self.costs).err());
        }
    }
}

/// The channel that is zero while a thing is not drawn. A figure's own hides all its joints and parts.
fn hiding_channel(content: &Content) -> Option<usize> {
    match content {
        Content::Shape(look) if is_rigged(&look.part) => None,
        Content::Node(_) | Content::Figure(_) | Content::Shape(_) => Some(SCALE),
        Content::Sun(_) | Content::Lamp(_) => Some(NUMBERS),
        Content::Joint(..) | Content::Camera => None,
    }
}

/// With no scale, or no colour.
fn hidden(numbers: &[f32]) -> Vec<f32> {
    [&[0.0; 3], &numbers[3..]].concat()
}

fn is_swapped(before: Option<&Thing>, after: Option<&Thing>) -> bool {
    let looks = before.and_then(Thing::look).zip(after.and_then(Thing::look));
    looks.is_some_and(|(a, b)| {
        !is_rigged(&a.part) && change(&a.part.mesh, &b.part.mesh) == MeshChange::Replaced
    })
}

fn looks<'a>(sightings: &Sightings<'a>) -> Vec<(f64, &'a Arc<Look>)> {
    sightings.iter().filter_map(|&(time, thing)| Some((time, thing?.look()?))).collect()
}

/// A rotation has two quaternions, and each sample gets the one that is nearer to the one before.
fn samples(sightings: &Sightings, channel: usize, before: &[f32]) -> Vec<Sample> {
    let mut samples: Vec<Sample> = Vec::new();
    for (time, thing) in sightings {
        let Some(mut value) = thing.map(|thing| thing.channel(channel).to_vec()) else { continue };
        let before = samples.last().map_or(before, |(_, value)| value);
        if channel == ROTATION && value.iter().zip(before).map(|(a, b)| a * b).sum::<f32>() < 0.0 {
            value.iter_mut().for_each(|part| *part = -*part);
        }
        samples.push((*time, value));
    }
    samples
}

/// Whether the same things are drawn on two frames and half way between, and are then half way.
fn is_steady(moments: [&Snapshot; 3]) -> bool {
    let is_steady = |thing: &Thing| {
        let sightings = [0, 1, 2].map(|at| (at as f64, moments[at].get(thing.id)));
        let is_straight_in = |channel: usize| {
            let value = thing.channel(channel);
            sightings.iter().all(|(_, other)| other.is_some_and(|other| other.channel(channel) == value))
                || is_straight(&samples(&sightings, channel, value))
        };
        sightings.iter().all(|(_, thing)| thing.is_some())
            && (is_swapped(sightings[0].1, sightings[2].1)
                || (0..CHANNELS).all(is_straight_in)
                    && bending(&looks(&sightings)).is_none_or(|it| is_straight(&it)))
    };
    moments[0].things.len() == moments[2].things.len() && moments[0].things.iter().all(is_steady)
}

//! Finds the numbers that animations change through `KHR_animation_pointer`, and gives each a place in a pose.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::json::Json;
use crate::engines::rig::Setting;
use crate::io::formats::model::ReadResult;

pub(super) struct Dials<'a> {
    pointed_at: BTreeSet<&'a str>,
    /// Those of each pointer that has been read.
    places: BTreeMap<String, Range<usize>>,
    pub rests: Vec<f64>,
}

/// What an animation's channel points at. Empty for an ordinary channel.
pub(super) fn pointer<'a>(channel: &Json<'a>) -> &'a str {
    channel.get("target").get("extensions").get("KHR_animation_pointer").get("pointer").text()
}

impl<'a> Dials<'a> {
    pub fn new(root: &Json<'a>) -> ReadResult<Dials<'a>> {
        let mut pointed_at = BTreeSet::new();
        for animation in root.get("animations").items()? {
            pointed_at.extend(animation.get("channels").items()?.iter().map(pointer));
        }
        Ok(Dials { pointed_at, places: BTreeMap::new(), rests: Vec::new() })
    }

    /// The numbers at `place`, which are `rests` while no clip changes them.
    pub fn settings<const N: usize>(&mut self, place: &Json, rests: [f64; N]) -> [Setting; N] {
        let pointer = format!("/{}", place.place.replace(['.', '['], "/").replace(']', ""));
        if !self.pointed_at.contains(pointer.as_str()) {
            return rests.map(Setting::Fixed);
        }
        let own = self.places.entry(pointer).or_insert_with(|| {
            self.rests.extend(rests);
            self.rests.len() - N..self.rests.len()
        });
        std::array::from_fn(|at| Setting::Dial(own.start + at))
    }

    pub fn setting(&mut self, place: &Json, default: f64) -> ReadResult<Setting> {
        Ok(self.settings(place, [place.number_or(default)?])[0])
    }

    pub fn at(&self, pointer: &str) -> Option<Range<usize>> {
        self.places.get(pointer).cloned()
    }
}

//! Writes tracks as the channels of one animation.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::document::{Document, Usage};
use super::track::{GlbTrack, is_near};

pub(super) struct Animation {
    /// The film's length in frames. Every channel runs to it.
    end: f64,
    fps: f64,
    /// As JSON.
    samplers: Vec<String>,
    channels: Vec<String>,
    /// The accessor of each list of times.
    inputs: HashMap<Vec<u32>, usize>,
}

impl Animation {
    pub fn new(end: f64, fps: f64) -> Animation {
        Animation { end, fps, samplers: Vec::new(), channels: Vec::new(), inputs: HashMap::new() }
    }

    /// `None` if the track never leaves `rest`. Each element of the output has `width` numbers.
    pub fn sampler(
        &mut self,
        document: &mut Document,
        track: &GlbTrack,
        rest: &[f32],
        width: usize,
    ) -> Option<usize> {
        // What jumps as the film ends is the start of the next lap, or of what is not in the film.
        let keys: Vec<_> = track.keys().filter(|(key, _)| key.time < self.end || !key.is_jump).collect();
        if keys.iter().all(|(_, value)| is_near(rest, value)) {
            return None;
        }
        let only_jumps = keys[1..].iter().all(|(key, _)| key.is_jump);
        let seconds = |time: f64| (time / self.fps) as f32;
        let mut written: Vec<(f32, &[f32])> = Vec::new();
        for (at, &(key, value)) in keys.iter().enumerate() {
            // Rounding must not make a jump late. Among glides, it is one that is as short as can be written.
            let time = if key.is_jump { seconds(key.time).next_down() } else { seconds(key.time) };
            if key.is_jump && !only_jumps {
                written.push((time, keys[at - 1].1));
            }
            written.push((time, value));
        }
        let last = keys.last().filter(|(key, _)| key.time < self.end);
        written.extend(last.map(|(_, value)| (seconds(self.end), *value)));
        for at in (1..written.len()).rev() {
            written[at - 1].0 = written[at - 1].0.min(written[at].0.next_down());
        }

        let times: Vec<f32> = written.iter().map(|(time, _)| *time).collect();
        let input = self.inputs.entry(times.iter().map(|time| time.to_bits()).collect());
        let input = *input.or_insert_with(|| document.numbers(&times, 1, Usage::Times));
        let values: Vec<f32> = written.iter().flat_map(|(_, value)| *value).copied().collect();
        let output = document.numbers(&values, width, Usage::Other);
        let interpolation = if only_jumps { "STEP" } else { "LINEAR" };
        self.samplers
            .push(json!({"input": input, "output": output, "interpolation": interpolation}).to_string());
        Some(self.samplers.len() - 1)
    }

    pub fn drive(&mut self, sampler: Option<usize>, node: usize, path: &str) {
        self.channel(sampler, json!({"node": node, "path": path}));
    }

    /// Animates the property that `pointer` leads to, which is no node's.
    pub fn point(&mut self, document: &mut Document, track: &GlbTrack, pointer: String) {
        let sampler = self.sampler(document, track, track.first(), track.width());
        if sampler.is_some() {
            document.uses("KHR_animation_pointer");
        }
        let extensions = json!({"KHR_animation_pointer": {"pointer": pointer}});
        self.channel(sampler, json!({"path": "pointer", "extensions": extensions}));
    }

    fn channel(&mut self, sampler: Option<usize>, target: Value) {
        self.channels
            .extend(sampler.map(|sampler| json!({"sampler": sampler, "target": target}).to_string()));
    }

    pub fn finish(self, document: &mut Document) {
        if !self.channels.is_empty() {
            let (samplers, channels) = (self.samplers.join(","), self.channels.join(","));
            let json = format!(r#"{{"name":"Animation","samplers":[{samplers}],"channels":[{channels}]}}"#);
            document.add("animations", json);
        }
    }
}

//! Some numbers through time, as glides and jumps; and telling the two apart from a few samples.

/// A time in frames, and the numbers then.
pub(super) type Sample = (f64, Vec<f32>);

/// How far motion may stray from a straight line, as a share of its length, and still be keyed only at its ends.
const STRAY: f64 = 0.05;
/// A step between two samples is a jump if it is this many times as fast as those on both sides of it.
const SUDDEN: f64 = 3.0;
/// It must also be this share of the whole way.
const LEAST_JUMP: f64 = 0.02;
/// How near to a frame, in frames, the samples are that catch a jump on the frame itself.
pub(super) const EDGE: f64 = 1.0 / 64.0;

#[derive(Clone, Copy)]
pub(super) struct GlbKey {
    /// In frames.
    pub time: f64,
    /// The key before it holds until then.
    pub is_jump: bool,
}

/// Starts at time 0, and holds after its last key.
pub(super) struct GlbTrack {
    keys: Vec<GlbKey>,
    values: Vec<f32>,
}

/// Working a place out from two others leaves noise in the last digit, which is not motion.
fn noise(value: &[f32]) -> f32 {
    3e-7 * value.iter().fold(0.0, |size: f32, part| size.max(part.abs())) + 1e-12
}

pub(super) fn is_near(a: &[f32], b: &[f32]) -> bool {
    let noise = noise(a);
    a.iter().zip(b).all(|(a, b)| (a - b).abs() <= noise)
}

fn length(parts: impl Iterator<Item = f64>) -> f64 {
    parts.map(|part| part * part).sum::<f64>().sqrt()
}

fn distance(a: &[f32], b: &[f32]) -> f64 {
    length(a.iter().zip(b).map(|(a, b)| f64::from(*a) - f64::from(*b)))
}

/// Whether a steady glide from the first sample to the last passes near the others.
pub(super) fn is_straight(samples: &[Sample]) -> bool {
    let [(start, first), inner @ .., (end, last)] = samples else { return true };
    let allowed = STRAY * distance(first, last) + f64::from(noise(first)) * first.len() as f64;
    inner.iter().all(|(time, value)| {
        let t = (time - start) / (end - start);
        let glide = first.iter().zip(last).map(|(a, b)| f64::from(*a) * (1.0 - t) + f64::from(*b) * t);
        length(glide.zip(value).map(|(glide, part)| glide - f64::from(*part))) <= allowed
    })
}

/// For each sample but the first, whether it is reached by a jump.
pub(super) fn jumps(samples: &[Sample]) -> Vec<bool> {
    let steps: Vec<(f64, f64)> =
        samples.array_windows().map(|[a, b]| (distance(&a.1, &b.1), b.0 - a.0)).collect();
    let way: f64 = steps.iter().map(|(distance, _)| distance).sum();
    let speed = |at: usize| steps.get(at).map_or(0.0, |(distance, time)| distance / time);
    let is_jump = |at: usize| {
        steps[at].0 > LEAST_JUMP * way && speed(at) > SUDDEN * speed(at.wrapping_sub(1)).max(speed(at + 1))
    };
    (0..steps.len()).map(|at| steps.len() > 1 && is_jump(at)).collect()
}

impl GlbTrack {
    pub fn new(value: &[f32]) -> GlbTrack {
        GlbTrack { keys: vec![GlbKey { time: 0.0, is_jump: false }], values: value.to_vec() }
    }

    pub fn width(&self) -> usize {
        self.values.len() / self.keys.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.keys[..]) + size_of_val(&self.values[..])
    }

    pub fn keys(&self) -> impl Iterator<Item = (GlbKey, &[f32])> {
        (0..self.keys.len()).map(|at| (self.keys[at], self.value(at)))
    }

    pub fn is_still(&self) -> bool {
        self.keys.len() == 1
    }

    pub fn first(&self) -> &[f32] {
        self.value(0)
    }

    pub fn last(&self) -> &[f32] {
        self.value(self.keys.len() - 1)
    }

    /// That of the latest key.
    pub fn at(&self, time: f64) -> &[f32] {
        self.value(self.keys.partition_point(|key| key.time <= time).saturating_sub(1))
    }

    fn value(&self, key: usize) -> &[f32] {
        &self.values[key * self.width()..][..self.width()]
    }

    pub fn jump(&mut self, time: f64, value: &[f32]) {
        if time == 0.0 {
            *self = GlbTrack::new(value);
        } else if !is_near(self.last(), value) {
            if self.keys.pop_if(|last| last.is_jump && last.time == time).is_some() {
                self.values.truncate(self.keys.len() * value.len());
            }
            self.keys.push(GlbKey { time, is_jump: true });
            self.values.extend(value);
        }
    }

    /// Holds until `from`.
    pub fn glide(&mut self, from: f64, to: f64, value: &[f32]) {
        if is_near(self.last(), value) {
            return;
        }
        if self.keys.last().is_some_and(|last| last.time < from) {
            self.values.extend_from_within(self.values.len() - self.width()..);
            self.keys.push(GlbKey { time: from, is_jump: false });
        }
        self.keys.push(GlbKey { time: to, is_jump: false });
        self.values.extend(value);
    }

    /// Goes through some samples, with as few keys as will do.
    pub fn follow(&mut self, samples: &[Sample]) {
        let (Some((start, first)), Some((end, last))) = (samples.first(), samples.last()) else { return };
        self.jump(*start, first);
        if is_straight(samples) {
            return self.glide(*start, *end, last);
        }
        let (jumps, mut from) = (jumps(samples), *start);
        for (at, (time, value)) in samples[1..].iter().enumerate() {
            let is_edge = time - start <= EDGE || (time < end && end - time <= EDGE);
            if jumps[at] {
                self.jump(*time, value);
            } else if is_edge && jumps.get(at + 1) != Some(&true) {
                continue;
            } else {
                self.glide(from, *time, value);
            }
            from = *time;
        }
    }

    /// The track of something that follows from these numbers.
    pub fn map(&self, change: impl Fn(&[f32]) -> Vec<f32>) -> GlbTrack {
        let (mut track, mut from) = (GlbTrack::new(&change(self.first())), 0.0);
        for (GlbKey { time, is_jump }, value) in self.keys().skip(1) {
            if is_jump {
                track.jump(time, &change(value))
            } else {
                track.glide(from, time, &change(value))
            }
            from = time;
        }
        track
    }
}

//! Decides what each frame is predicted from, and how finely it is coded.
//!
//! The last frame of a group is predicted from that of the group before. The one halfway is predicted from both, and
//! so on by halves. The fewer frames depend on one, the coarser it is.

use fearless_simd::Level;

use super::frame::{Decoded, Source};
use super::headers::CodedFrame;
use super::planes::Planes;
use super::slice::{Reference, Task};
use crate::scene::Picture;

/// With more, a player would have to keep more frames than the headers say.
const GROUP: usize = 8;
const FRAMES_BETWEEN_KEYS: u32 = 30 * GROUP as u32 + 1;
/// Any coarser, and blocks show in smoke and flames at 60 frames a second, since no filter smooths them.
const KEY_QUANTISER: i32 = 16;
const LAST_QUANTISER: i32 = 19;
/// For a frame that is one, two and four from those it is predicted from.
const BETWEEN_QUANTISERS: [i32; 3] = [24, 22, 20];

pub(super) struct Stream {
    level: Level,
    /// Is taken from every quantiser. The longer a frame is shown, the more its errors do.
    finer: i32,
    /// That of the last frame so far.
    picture: Picture,
    /// That of the one before, which is needed no more.
    pub spare: Option<Picture>,
    /// The last frame of the last group, and those since.
    pub last: Option<(Source, Decoded)>,
    waiting: Vec<Source>,
    /// Those of `last`, of the frame that ends the next group, and of the three that are kept between them.
    planes: [Planes; 5],
}

impl Stream {
    pub fn new(level: Level, fps: f64) -> Stream {
        let finer = [50.0, 37.0, 27.0, 20.0].into_iter().filter(|rate| fps < *rate).count() as i32;
        Stream {
            level,
            finer,
            picture: Picture::default(),
            spare: None,
            last: None,
            waiting: Vec::new(),
            planes: Default::default(),
        }
    }

    /// Returns the frames that this lets it code, in the order in which they are decoded.
    pub fn add(&mut self, picture: Picture) -> Vec<CodedFrame> {
        let before = self.waiting.last().or(self.last.as_ref().map(|(source, _)| source));
        let source = Source::new(self.level, &picture, before.map(|source| (source, &self.picture)));
        self.spare = Some(std::mem::replace(&mut self.picture, picture));
        let is_key = source.number.is_multiple_of(FRAMES_BETWEEN_KEYS);
        self.waiting.push(source);
        if is_key {
            self.last = None;
        }
        if is_key || self.waiting.len() == GROUP { self.flush() } else { Vec::new() }
    }

    /// Codes all that wait.
    pub fn flush(&mut self) -> Vec<CodedFrame> {
        let Some(source) = self.waiting.pop() else { return Vec::new() };
        let mut all = std::mem::take(&mut self.planes);
        let [of_earlier, of_later, others @ ..] = &mut all;
        let earlier =
            self.last.as_ref().map(|(source, decoded)| Reference { source, decoded, planes: of_earlier });
        let quantiser = if earlier.is_some() { LAST_QUANTISER } else { KEY_QUANTISER };
        let (frame, decoded) = self.code(&source, [earlier, None], true, quantiser);
        of_later.hold(self.level, &decoded);
        let later = Some(Reference { source: &source, decoded: &decoded, planes: of_later });
        let frames =
            [frame].into_iter().chain(self.between(&self.waiting, [earlier, later], others)).collect();
        all.swap(0, 1);
        self.waiting.clear();
        (self.last, self.planes) = (Some((source, decoded)), all);
        frames
    }

    /// `planes` are for those of them that are kept.
    fn between(
        &self,
        sources: &[Source],
        [earlier, later]: [Option<Reference>; 2],
        planes: &mut [Planes],
    ) -> Vec<CodedFrame> {
        let (before, [source, after @ ..]) = sources.split_at(sources.len() / 2) else { return Vec::new() };
        let quantiser = BETWEEN_QUANTISERS[sources.len().ilog2() as usize];
        let (frame, decoded) = self.code(source, [earlier, later], sources.len() > 1, quantiser);
        let (of_before, [planes, of_after @ ..]) = planes.split_at_mut(planes.len() / 2) else {
            return vec![frame];
        };
        if frame.is_kept {
            planes.hold(self.level, &decoded);
        }
        let middle = Some(Reference { source, decoded: &decoded, planes });
        let (before, after) = rayon::join(
            || self.between(before, [earlier, middle], of_before),
            || self.between(after, [middle, later], of_after),
        );
        [frame].into_iter().chain(before).chain(after).collect()
    }

    fn code(
        &self,
        source: &Source,
        sides: [Option<Reference>; 2],
        is_kept: bool,
        quantiser: i32,
    ) -> (CodedFrame, Decoded) {
        let quantiser = quantiser - self.finer;
        let task = Task { source, sides, is_kept, quantiser, columns: self.picture.width.div_ceil(16) };
        let ((slices, decoded), sides) = (task.run(self.level), sides.map(|side| Some(side?.source.number)));
        (CodedFrame { number: source.number, sides, is_kept, quantiser, slices }, decoded)
    }
}

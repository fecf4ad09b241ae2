//! Finds what a sequence's folder holds already, and which film each frame is of.

use std::fs::File;
use std::io::BufReader;
use std::ops::Range;
use std::path::Path;

use super::numbering::Numbering;

/// The keyword of the text in a PNG that holds its [`Stamp`].
pub(super) const KEYWORD: &str = "Anim film";

/// A hash of all that decides a film's pictures. Each frame of a sequence carries it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp(pub u128);

impl Stamp {
    /// With the frame's number, so that a file which has been renamed is not taken for another frame.
    pub(super) fn text(self, frame: i64) -> String {
        format!("{:032x} {frame}", self.0)
    }
}

/// The frames in a folder, each list in order.
pub(crate) struct Survey {
    /// Those of the film that was asked about.
    pub own: Vec<i64>,
    /// Those of another, with its stamp if they have one.
    pub foreign: Vec<(i64, Option<Stamp>)>,
}

impl Survey {
    /// Looks at the frames that are `wanted`. A file that does not begin as a PNG is no frame.
    pub fn of(sequence: &Numbering, film: Stamp, wanted: impl Fn(i64) -> bool) -> Survey {
        let mut survey = Survey { own: Vec::new(), foreign: Vec::new() };
        for frame in sequence.frames_present().into_iter().filter(|frame| wanted(*frame)) {
            let Some(reader) = open(&sequence.file(frame)) else { continue };
            let text = reader.info().uncompressed_latin1_text.iter().find(|text| text.keyword == KEYWORD);
            let text = text.map_or("", |text| &text.text);
            match text.split(' ').next().and_then(|hash| u128::from_str_radix(hash, 16).ok()).map(Stamp) {
                Some(stamp) if stamp == film => {
                    survey.own.extend((text == film.text(frame)).then_some(frame))
                }
                other => survey.foreign.push((frame, other)),
            }
        }
        survey
    }

    /// The runs of `frames` that have no whole file of this film, in order.
    pub fn gaps(&self, sequence: &Numbering, frames: Range<i64>) -> Vec<Range<i64>> {
        let (mut gaps, mut next) = (Vec::new(), frames.start);
        let kept =
            self.own.iter().filter(|frame| frames.contains(frame) && is_whole(&sequence.file(**frame)));
        for &frame in kept.chain([&frames.end]) {
            gaps.extend((next < frame).then_some(next..frame));
            next = frame + 1;
        }
        gaps
    }
}

fn open(path: &Path) -> Option<png::Reader<BufReader<File>>> {
    // Opening a named pipe would wait for ever.
    let file = path.is_file().then(|| File::open(path).ok())??;
    png::Decoder::new(BufReader::new(file)).read_info().ok()
}

/// We never leave half a file, but a power cut or a broken copy can. This checks every checksum.
fn is_whole(path: &Path) -> bool {
    open(path).is_some_and(|mut reader| reader.finish().is_ok())
}

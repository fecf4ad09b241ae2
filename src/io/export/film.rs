//! Runs an export: asks for each picture in turn and hands it to an encoder on a second thread.
//!
//! The queue between the two is short, so memory stays flat however long the film.

use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::mpsc::sync_channel;

use super::file::{Draft, Extent};
use super::resume::Stamp;
use super::target::{Format, Target};
use super::{apng, gif, png, video};
use crate::base::threads::lock;
use crate::scene::Picture;

/// Pictures that may wait for the encoder.
const QUEUE: usize = 3;

/// What is exported.
#[derive(Clone, Debug)]
pub(crate) struct Film {
    pub size: (usize, usize),
    pub fps: f64,
    /// Not empty.
    pub frames: Range<i64>,
    /// Whether the pictures' alpha is to be kept.
    pub transparent: bool,
    /// For the files of a sequence to carry.
    pub stamp: Option<Stamp>,
}

impl Film {
    pub fn length(&self) -> u64 {
        self.frames.end.abs_diff(self.frames.start)
    }

    /// How many pictures go into `target`. Only a GIF takes fewer than there are frames.
    pub fn pictures(&self, target: &Target) -> u64 {
        if target.format() == Format::Gif { gif::Timing::of(self).pictures() } else { self.length() }
    }

    /// The frame rate as the nearest simple fraction whose terms are at most `limit`.
    pub(super) fn rate(&self, limit: u32) -> (u32, u32) {
        let limit = f64::from(limit);
        let fps = self.fps.clamp(1.0 / limit, limit);
        // The convergents of its continued fraction.
        let (mut before, mut best, mut rest) = ((0.0, 1.0), (1.0, 0.0), fps);
        while (best.0 / best.1 - fps).abs() > fps * 1e-12 {
            let whole = rest.floor();
            let next = (whole * best.0 + before.0, whole * best.1 + before.1);
            if next.0 > limit || next.1 > limit {
                break;
            }
            (before, best, rest) = (best, next, 1.0 / (rest - whole));
        }
        (best.0.max(1.0) as u32, best.1.max(1.0) as u32)
    }
}

/// Takes the pictures of one film. Dropped unfinished, it leaves its target as it was.
pub(super) trait Encoder {
    fn add(&mut self, picture: Picture) -> io::Result<()>;

    /// A picture that it has done with. To draw over one is quicker than to make another.
    fn spare(&mut self) -> Option<Picture> {
        None
    }

    /// Makes a playable film of the pictures so far, at least one, and returns its draft if it is one file.
    fn finish(self: Box<Self>) -> io::Result<Option<Draft>> {
        Ok(None)
    }
}

/// Why an export stopped.
#[derive(Debug)]
pub(crate) enum Stopped<E> {
    /// With what became of the frames before it: the file that keeps them, if one does.
    Drawing(E, io::Result<Option<PathBuf>>),
    Writing(io::Error),
}

/// Writes `film` to `target`. `draw` is called on this thread, with rising frame numbers and a picture to
/// draw over. If it fails with an error that is `worth_keeping` the earlier frames for, they go to a partial file.
pub(crate) fn write<E>(
    film: &Film,
    target: &Target,
    mut draw: impl FnMut(i64, Picture) -> Result<Picture, E>,
    worth_keeping: impl FnOnce(&E) -> bool,
) -> Result<(), Stopped<E>> {
    let timing = (target.format() == Format::Gif).then(|| gif::Timing::of(film));
    let offsets = (0..film.pictures(target)).map(|picture| timing.map_or(picture, |gif| gif.frame(picture)));
    let frames = offsets.map(|offset| film.frames.start + offset as i64);
    let spare: Mutex<Vec<Picture>> = Mutex::default();
    let pictures = frames.map(|frame| {
        let picture = lock(&spare).pop().unwrap_or_default();
        draw(frame, picture)
    });
    overlap(|| encoder(film, target), pictures, &spare, worth_keeping)
}

fn encoder(film: &Film, target: &Target) -> io::Result<Box<dyn Encoder>> {
    Ok(match target {
        Target::Sequence(numbering) => Box::new(png::Sequence(film.clone(), numbering.clone())),
        Target::StandardOutput => Box::new(video::Y4m::create(film, None)?),
        Target::File(Format::Png, path) => Box::new(png::Still(path.clone())),
        Target::File(Format::Gif, path) => Box::new(gif::Gif::create(film, path)?),
        Target::File(Format::Apng, path) => Box::new(apng::Apng::create(film, path)?),
        Target::File(Format::Y4m, path) => Box::new(video::Y4m::create(film, Some(path))?),
        Target::File(Format::Mp4, path) => video::mp4(film, path)?,
        Target::File(Format::WebM, path) => video::webm(film, path)?,
    })
}

/// A queue that closes with no `End` leaves no file.
enum Queued {
    Picture(Picture),
    End(Extent),
}

fn overlap<E>(
    open: impl FnOnce() -> io::Result<Box<dyn Encoder>> + Send,
    pictures: impl Iterator<Item = Result<Picture, E>>,
    spare: &Mutex<Vec<Picture>>,
    worth_keeping: impl FnOnce(&E) -> bool,
) -> Result<(), Stopped<E>> {
    let (queue, queued) = sync_channel(QUEUE);
    std::thread::scope(|scope| {
        let encoding = scope.spawn(move || {
            let mut encoder = open()?;
            let extent = loop {
                match queued.recv() {
                    Ok(Queued::Picture(picture)) => encoder.add(picture)?,
                    Ok(Queued::End(extent)) => break extent,
                    Err(_) => return Ok(None),
                }
                lock(spare).extend(encoder.spare());
            };
            encoder.finish()?.map_or(Ok(None), |draft| draft.finish_as(extent))
        });
        let (mut sent, mut failure) = (0_u64, None);
        for picture in pictures {
            match picture.map(|picture| queue.send(Queued::Picture(picture)).is_ok()) {
                Ok(true) => sent += 1,
                Ok(false) => break,
                Err(error) => {
                    failure = Some(error);
                    break;
                }
            }
        }
        // If nobody receives it, the encoder has failed, and says so below.
        match &failure {
            None => _ = queue.send(Queued::End(Extent::Whole)),
            Some(error) if sent > 0 && worth_keeping(error) => _ = queue.send(Queued::End(Extent::Partial)),
            Some(_) => {}
        }
        drop(queue);
        let written = encoding.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        match failure {
            Some(error) => Err(Stopped::Drawing(error, if sent > 0 { written } else { Ok(None) })),
            None => written.map(drop).map_err(Stopped::Writing),
        }
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::SeqCst;

    use super::*;

    #[test]
    fn frame_rates_become_their_usual_fractions() {
        for (fps, fraction) in [
            (60.0, (60, 1)),
            (12.5, (25, 2)),
            (29.97, (2997, 100)),
            (30000.0 / 1001.0, (30000, 1001)),
            (0.1, (1, 10)),
            (1e9, (65535, 1)),
            (1e-9, (1, 65535)),
        ] {
            let film = Film { size: (1, 1), fps, frames: 0..1, transparent: false, stamp: None };
            assert_eq!(film.rate(65535), fraction);
        }
    }

    /// Counts what it is given, and fails on the hundredth picture.
    struct Counter(Arc<AtomicUsize>);

    impl Encoder for Counter {
        fn add(&mut self, _: Picture) -> io::Result<()> {
            if self.0.fetch_add(1, SeqCst) == 99 { Err(io::Error::other("disk full")) } else { Ok(()) }
        }

        fn finish(self: Box<Self>) -> io::Result<Option<Draft>> {
            unreachable!("the film has no end")
        }
    }

    #[test]
    fn drawing_stays_just_ahead_of_encoding_and_stops_when_it_fails() {
        let encoded = Arc::new(AtomicUsize::new(0));
        let pictures = (0..).map(|drawn: usize| {
            assert!(drawn <= encoded.load(SeqCst) + QUEUE + 1);
            Ok::<_, ()>(Picture::default())
        });
        let stopped =
            overlap(|| Ok(Box::new(Counter(encoded.clone()))), pictures, &Mutex::default(), |()| true);
        assert!(matches!(stopped, Err(Stopped::Writing(error)) if error.to_string() == "disk full"));
    }
}

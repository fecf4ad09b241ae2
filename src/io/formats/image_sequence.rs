//! An image as a script holds it: one picture, or numbered files that are decoded when they are shown.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{Arc, Mutex};

use xxhash_rust::xxh3::xxh3_128;

use super::{file, hdr, image};
use crate::base::threads::lock;
use crate::base::{Files, Recent};
use crate::scene::{HdrPicture, Picture};

/// Enough to scrub through a second or two of full HD without decoding again.
const CACHE_BYTES: usize = 256 << 20;

/// What one file holds.
#[derive(Clone)]
pub(crate) struct Still {
    pub picture: Arc<Picture>,
    /// The same with its light beyond white, if the file has that.
    pub hdr: Option<Arc<HdrPicture>>,
}

impl Still {
    fn decode(bytes: &[u8]) -> Result<Still, String> {
        if !hdr::is_hdr(bytes) {
            return Ok(Still { picture: Arc::new(image::decode(bytes)?), hdr: None });
        }
        let hdr = hdr::decode(bytes)?;
        Ok(Still { picture: Arc::new(hdr.clipped()), hdr: Some(Arc::new(hdr)) })
    }

    fn bytes(&self) -> usize {
        size_of_val(self.picture.pixels()) + self.hdr.as_ref().map_or(0, |hdr| size_of_val(&hdr.pixels[..]))
    }
}

pub(crate) struct ImageSequence {
    /// Where the later pictures are read from, if it is of files.
    source: Option<Arc<dyn Files>>,
    /// Each file with its number less the first one's, in order.
    files: Vec<(u64, PathBuf)>,
    /// A still has no other, and a sequence takes its size from it.
    first: Still,
    /// By the hash of a file's bytes.
    decoded: Mutex<Recent<u128, Still>>,
    /// By index, of the files that have been read since [`ImageSequence::look_again`].
    hashes: Mutex<HashMap<usize, u128>>,
}

impl ImageSequence {
    /// Opens one image, or all that match a name with `%d` or `%04d` in it, whatever number they start at.
    pub fn open(now: &dyn Files, later: Arc<dyn Files>, path: &Path) -> Result<ImageSequence, String> {
        let files = match Pattern::of(path) {
            Some(pattern) if !now.is_file(path) => pattern.files(now, path)?,
            _ => vec![(0, path.to_owned())],
        };
        let first = file::read(now, &files[0].1).and_then(|bytes| Still::decode(&bytes));
        let first = first.map_err(|reason| image::unread(&files[0].1, reason))?;
        let decoded = Mutex::new(Recent::new(CACHE_BYTES));
        Ok(ImageSequence { source: Some(later), files, first, decoded, hashes: Mutex::default() })
    }

    /// One picture that no file holds.
    pub fn still(picture: Arc<Picture>) -> ImageSequence {
        let (first, decoded) = (Still { picture, hdr: None }, Mutex::new(Recent::new(0)));
        ImageSequence { source: None, files: Vec::new(), first, decoded, hashes: Mutex::default() }
    }

    /// Has each later file read again when it is next shown, as it may have changed and kept its size and date.
    pub fn look_again(&self) {
        lock(&self.hashes).clear();
    }

    pub fn first(&self) -> &Picture {
        &self.first.picture
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|(_, path)| path.as_path())
    }

    /// How many frames it lasts, missing numbers included.
    pub fn frames(&self) -> u64 {
        self.files.last().map_or(1, |(frame, _)| frame.saturating_add(1))
    }

    pub fn picture(&self, frame: f64) -> Result<Arc<Picture>, String> {
        Ok(self.still_at(frame)?.picture)
    }

    /// The first file shows on frame 0 and before. A picture holds over missing numbers, and the last for ever.
    pub fn still_at(&self, frame: f64) -> Result<Still, String> {
        // Retiming can land a hair below a whole frame.
        let frame = (frame + 1e-9) as u64;
        let index = self.files.partition_point(|&(start, _)| start <= frame).saturating_sub(1);
        let Some(source) = self.source.as_ref().filter(|_| index > 0) else { return Ok(self.first.clone()) };
        let known = lock(&self.hashes).get(&index).copied();
        if let Some(picture) = known.and_then(|hash| lock(&self.decoded).get(&hash)) {
            return Ok(picture);
        }
        let path = &self.files[index].1;
        let bytes = file::read(&**source, path).map_err(|reason| image::unread(path, reason))?;
        let hash = xxh3_128(&bytes);
        let known = lock(&self.decoded).get(&hash);
        let picture =
            known.map_or_else(|| Still::decode(&bytes), Ok).map_err(|reason| image::unread(path, reason))?;
        lock(&self.decoded).insert(hash, picture.clone(), picture.bytes());
        lock(&self.hashes).insert(index, hash);
        Ok(picture)
    }
}

/// A file name with a place for a number: `%d`, or `%04d` for at least four digits.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pattern {
    before: String,
    digits: usize,
    after: String,
}

impl Pattern {
    /// A `%` in a folder's name is only a character, and so is one before a word, as in `100%done.png` or
    /// `my%20dog.png`.
    pub fn of(path: &Path) -> Option<Pattern> {
        let name = path.file_name()?.to_str()?;
        name.rmatch_indices('%').find_map(|(at, _)| {
            let rest = name[at + 1..].trim_start_matches(|it: char| it.is_ascii_digit());
            let (width, after) = (&name[at + 1..name.len() - rest.len()], rest.strip_prefix('d')?);
            if !width.starts_with('0') && after.starts_with(char::is_alphabetic) {
                return None;
            }
            let digits = if width.is_empty() { 1 } else { width.parse::<u8>().ok()?.into() };
            Some(Pattern { before: name[..at].into(), digits, after: after.into() })
        })
    }

    pub fn name(&self, number: impl Display) -> String {
        let Pattern { before, digits, after } = self;
        format!("{before}{number:0digits$}{after}")
    }

    /// The number that has exactly this name.
    pub fn number<N: FromStr + Display>(&self, name: &str) -> Option<N> {
        let written = name.strip_prefix(&self.before)?.strip_suffix(&self.after)?;
        written.parse().ok().filter(|number| self.name(number) == name)
    }

    /// `path` is the one that the pattern came from.
    fn files(&self, source: &dyn Files, path: &Path) -> Result<Vec<(u64, PathBuf)>, String> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let shown = folder.display();
        let entries =
            source.list(folder).map_err(|error| format!("cannot read the folder {shown}: {error}"))?;
        let numbered =
            entries.iter().filter_map(|name| Some((self.number(name.to_str()?)?, folder.join(name))));
        let mut files: Vec<(u64, PathBuf)> = numbered.collect();
        files.sort();
        // Asking after each also lets a cache see when one is saved again.
        files.retain(|(_, path)| source.exists(path));
        let Some(&(start, _)) = files.first() else {
            return Err(format!("the folder `{shown}` has no file with a name like {}", self.name(1)));
        };
        Ok(files.into_iter().map(|(number, path)| (number - start, path)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Disk;

    fn open(path: &Path) -> Result<ImageSequence, String> {
        ImageSequence::open(&Disk, Arc::new(Disk), path)
    }

    fn folder_of_greys(files: &[(&str, u8)]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        for &(name, grey) in files {
            let file = std::fs::File::create(folder.path().join(name)).unwrap();
            png::Encoder::new(file, 1, 1).write_header().unwrap().write_image_data(&[grey]).unwrap();
        }
        folder
    }

    #[test]
    fn a_sequence_starts_at_any_number_and_holds_over_gaps_and_ends() {
        let files = [("f098.png", 1), ("f099.png", 2), ("f101.png", 3), ("f7.png", 9), ("g100.png", 9)];
        let folder = folder_of_greys(&files);
        let sequence = open(&folder.path().join("f%03d.png")).unwrap();
        let greys =
            [-5.0, 0.0, 0.9, 1.0, 2.0, 3.0, 1e30].map(|frame| sequence.picture(frame).unwrap().pixels[0][0]);
        assert_eq!((greys, sequence.frames()), ([1, 1, 1, 2, 2, 3, 3], 4));
    }

    #[test]
    fn unpadded_numbers_go_by_value() {
        let folder = folder_of_greys(&[("9.png", 1), ("10.png", 2)]);
        assert_eq!(open(&folder.path().join("%d.png")).unwrap().first().pixels[0][0], 1);
    }

    #[test]
    fn a_file_is_read_only_when_it_is_shown() {
        let folder = folder_of_greys(&[("1.png", 1)]);
        std::fs::write(folder.path().join("2.png"), "text").unwrap();
        let sequence = open(&folder.path().join("%d.png")).unwrap();
        assert!(
            sequence
                .picture(1.0)
                .err()
                .unwrap()
                .ends_with("2.png: it is not PNG, JPEG or WebP; convert it to PNG")
        );
    }

    #[test]
    fn a_pattern_that_matches_nothing_shows_the_name_it_looked_for() {
        let folder = folder_of_greys(&[("1.png", 1), ("100%d.png", 2)]);
        assert!(open(&folder.path().join("%04d.png")).err().unwrap().ends_with("like 0001.png"));
        assert_eq!(open(&folder.path().join("100%d.png")).unwrap().frames(), 1);
    }
}

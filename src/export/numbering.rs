//! The names of a sequence's files.

use std::path::{Path, PathBuf};

/// A file's name with a place for the number of a frame.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Numbering {
    path: PathBuf,
    before: String,
    digits: usize,
    after: String,
}

impl Numbering {
    /// The place is `%d`, or `%04d` for at least four digits. A `%` in a folder's name is only a character, and so
    /// is one before a word, as in `100%done.png` or `my%20dog.png`.
    pub fn of(path: &Path) -> Option<Numbering> {
        let name = path.file_name()?.to_str()?;
        name.rmatch_indices('%').find_map(|(at, _)| {
            let rest = name[at + 1..].trim_start_matches(|it: char| it.is_ascii_digit());
            let (width, after) = (&name[at + 1..name.len() - rest.len()], rest.strip_prefix('d')?);
            if !width.starts_with('0') && after.starts_with(char::is_alphabetic) {
                return None;
            }
            let digits = if width.is_empty() { 1 } else { width.parse::<u8>().ok()?.into() };
            Some(Numbering { path: path.to_owned(), before: name[..at].into(), digits, after: after.into() })
        })
    }

    /// As it was written.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file(&self, frame: i64) -> PathBuf {
        self.path.with_file_name(self.name(frame))
    }

    /// The frames whose names are in the folder, in order.
    pub fn frames_present(&self) -> Vec<i64> {
        let entries = self.path.with_file_name(".").read_dir().into_iter().flatten().flatten();
        let mut frames: Vec<i64> =
            entries.filter_map(|entry| self.frame(entry.file_name().to_str()?)).collect();
        frames.sort_unstable();
        frames
    }

    fn name(&self, frame: i64) -> String {
        let Numbering { before, digits, after, .. } = self;
        format!("{before}{frame:0digits$}{after}")
    }

    fn frame(&self, name: &str) -> Option<i64> {
        let written = name.strip_prefix(&self.before)?.strip_suffix(&self.after)?;
        written.parse().ok().filter(|frame| self.name(*frame) == name)
    }
}

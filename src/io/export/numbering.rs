//! The names of a sequence's files.

use std::path::{Path, PathBuf};

use crate::io::formats::image_sequence::Pattern;

/// A file's name with a place for the number of a frame.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Numbering {
    path: PathBuf,
    pattern: Pattern,
}

impl Numbering {
    pub fn of(path: &Path) -> Option<Numbering> {
        Some(Numbering { pattern: Pattern::of(path)?, path: path.to_owned() })
    }

    /// As it was written.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file(&self, frame: i64) -> PathBuf {
        self.path.with_file_name(self.pattern.name(frame))
    }

    /// The frames whose names are in the folder, in order.
    pub fn frames_present(&self) -> Vec<i64> {
        let entries = self.path.with_file_name(".").read_dir().into_iter().flatten().flatten();
        let mut frames: Vec<i64> =
            entries.filter_map(|entry| self.pattern.number(entry.file_name().to_str()?)).collect();
        frames.sort_unstable();
        frames
    }
}

//! What the readers of models and markers share: finding files, and saying what is wrong with them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::kind::Kind;
use super::{acclaim, bvh, file, gltf, kind, obj};
use crate::base::Files;
use crate::base::text_file::{is_decoded, spelled};
use crate::engines::rig::Model;

pub(super) const MOST_WARNINGS: usize = 20;

/// An error or a warning about a file.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ReadError {
    pub file: PathBuf,
    /// Such as "line 3, column 8" or "nodes[2].mesh". Empty for the file as a whole.
    pub place: String,
    pub message: String,
}

pub(crate) type ReadResult<T> = Result<T, ReadError>;

impl ReadError {
    pub fn new(file: &Path, place: impl Into<String>, message: impl Into<String>) -> ReadError {
        let mut message = message.into();
        if !is_decoded(&message) {
            message = spelled(&message) + " (the file is not UTF-8)";
        }
        ReadError { file: file.to_owned(), place: place.into(), message }
    }

    /// At the same place, with a message that is made from this one's.
    pub(super) fn reworded(self, reword: impl FnOnce(&str) -> String) -> ReadError {
        ReadError { message: reword(&self.message), ..self }
    }
}

impl std::fmt::Display for ReadError {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let comma = if self.place.is_empty() { "" } else { ", " };
        write!(out, "{}{comma}{}: {}", self.file.display(), self.place, self.message)
    }
}

/// Where a reader gets its files, and what it has to tell besides the model, whether or not it succeeds.
pub(crate) struct Report<'a> {
    pub files: &'a dyn Files,
    /// The skeleton that was named for a motion whose file has none.
    pub skeleton: Option<PathBuf>,
    /// Every file that it read or looked for: a change to any of them calls for a reload.
    pub paths: Vec<PathBuf>,
    pub warnings: Vec<ReadError>,
}

impl Report<'_> {
    pub fn new(files: &dyn Files) -> Report<'_> {
        Report { files, skeleton: None, paths: Vec::new(), warnings: Vec::new() }
    }

    /// The error is a clause about the file.
    pub(super) fn read(&mut self, path: &Path) -> Result<Vec<u8>, String> {
        if !self.paths.iter().any(|file| file == path) {
            self.paths.push(path.to_owned());
        }
        file::read(self.files, path)
    }

    /// Each message is given once for a file, at the first place that it applies to.
    pub(super) fn warn(&mut self, warning: ReadError) {
        let is_same = |other: &ReadError| other.file == warning.file && other.message == warning.message;
        if !self.warnings.iter().any(is_same) && self.warnings.len() < MOST_WARNINGS {
            self.warnings.push(warning);
        }
    }

    /// A name as a script sees it. If it did not decode, `here` puts a warning at its place.
    pub(super) fn name(&mut self, name: &str, here: impl FnOnce(String) -> ReadError) -> String {
        if !is_decoded(name) {
            self.warn_of_encoding("a name", here(String::new()));
        }
        spelled(name)
    }

    /// The same for any other text.
    pub(super) fn string(&mut self, text: &str, here: impl FnOnce(String) -> ReadError) -> Arc<str> {
        if is_decoded(text) {
            return text.into();
        }
        self.warn_of_encoding("text", here(String::new()));
        spelled(text).into()
    }

    fn warn_of_encoding(&mut self, what: &str, place: ReadError) {
        let fix = file::to_utf8(&place.file, "windows-1252");
        self.warn(place.reworded(|_| format!("this file has {what} that is not UTF-8; {fix}")));
    }
}

pub(crate) fn load(path: &Path, report: &mut Report) -> ReadResult<Model> {
    let fault = |message: String| ReadError::new(path, "", message);
    let read = match Kind::of(report.files, path) {
        Some(Kind::Asf) => acclaim::read_skeleton,
        Some(Kind::Amc) => acclaim::read_motion,
        Some(Kind::Bvh) => bvh::read,
        #[cfg(not(target_family = "wasm"))]
        Some(Kind::Fbx) => super::fbx::read,
        #[cfg(target_family = "wasm")]
        Some(Kind::Fbx) => return Err(fault("FBX is not read on the web; export the model as .glb".into())),
        Some(Kind::Gltf) => gltf::read,
        Some(Kind::Obj) => obj::read,
        Some(Kind::Markers | Kind::Image | Kind::Json | Kind::Svg | Kind::Font) => {
            return Err(fault("it is not a model".to_owned()));
        }
        None => return Err(fault(kind::why_unknown(report.files, path))),
    };
    let bytes = report.read(path).map_err(fault)?;
    if bytes.is_empty() {
        return Err(fault("it is empty".to_owned()));
    }
    read(path, &bytes, report).map(Model::completed)
}

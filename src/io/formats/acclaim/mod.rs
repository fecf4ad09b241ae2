//! Reads Acclaim's pair of files: a skeleton (ASF), and a motion (AMC) that means nothing without it.

mod motion;
mod pairing;
mod skeleton;

use std::path::Path;

pub(crate) use pairing::namesake;
use skeleton::Asf;

use super::file;
use super::model::{ReadError, ReadResult, Report};
use super::words::{self, Word};
use crate::engines::rig::Model;

pub(super) fn read_skeleton(path: &Path, bytes: &[u8], report: &mut Report) -> ReadResult<Model> {
    let asf = Asf::read(path, bytes, report)?;
    Ok(Model { rest: asf.rest, clips: Vec::new(), unit: asf.unit, up: None })
}

pub(super) fn read_motion(path: &Path, bytes: &[u8], report: &mut Report) -> ReadResult<Model> {
    let skeleton = report.skeleton.clone().map_or_else(|| pairing::only_skeleton(path, report), Ok)?;
    let own = report.read(&skeleton).map_err(|reason| ReadError::new(&skeleton, "", reason))?;
    let asf = Asf::read(&skeleton, &own, report)?;
    let text = file::text(path, bytes)?;
    let clip = motion::read(path, &text, &asf, report).map_err(|fault| words::blame_cut(fault, &text))?;
    Ok(Model { rest: asf.rest, clips: vec![clip.into()], unit: asf.unit, up: None })
}

/// The keyword that a file starts with, after its comments, in lower case.
pub(super) fn first_keyword(text: &str) -> Option<String> {
    statements(Path::new(""), text).next()?.0.text.strip_prefix(':').map(str::to_ascii_lowercase)
}

/// The first word of each line and the rest, without comments. Commas and brackets count as white space.
fn statements<'a>(file: &'a Path, text: &'a str) -> impl Iterator<Item = (Word<'a>, Vec<Word<'a>>)> {
    words::lines(file, text).filter_map(|line| {
        let pieces = line.text.split([',', '(', ')']).flat_map(|piece| line.part(piece).words());
        let mut words = pieces.take_while(|word| !word.text.starts_with('#'));
        Some((words.next()?, words.collect()))
    })
}

/// The word at `index` of those after `first`, or else the empty one that ends the line.
fn value<'a>(first: Word<'a>, values: &[Word<'a>], index: usize) -> Word<'a> {
    values.get(index).copied().unwrap_or(values.last().unwrap_or(&first).end())
}

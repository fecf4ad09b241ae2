//! Reads the bytes or the text of a file that a script or a model names.

use std::borrow::Cow;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::kind;
use super::model::{ReadError, ReadResult};
use crate::base::limits::{FILE, memory};
use crate::base::{Files, Info, text_file};

fn reason(files: &dyn Files, path: &Path, error: &std::io::Error) -> String {
    match error.kind() {
        ErrorKind::NotFound => match text_file::what_was_meant(files, path) {
            Some(hint) => format!("there is no such file; {hint}"),
            None => "there is no such file".to_owned(),
        },
        kind => format!("it cannot be read ({kind})"),
    }
}

/// The error is a clause about the file. A pipe or a device is refused, since it may never end.
pub(super) fn size(files: &dyn Files, path: &Path) -> Result<u64, String> {
    match files.info(path).map_err(|error| reason(files, path, &error))? {
        Info::File { size, .. } => Ok(size),
        _ => Err("it is not a file".to_owned()),
    }
}

/// The error is a clause about the file.
pub(super) fn read(files: &dyn Files, path: &Path) -> Result<Vec<u8>, String> {
    let size = size(files, path)?;
    if size > FILE.get() as u64 {
        return Err(format!("it is larger than {FILE}; {}", FILE.or_raise("use a smaller one")));
    }
    room_for(size as usize)?;
    let bytes = files.read(path, u64::MAX).map_err(|error| reason(files, path, &error))?;
    if bytes.starts_with(b"version https://git-lfs") {
        return Err("it is only a Git LFS pointer; fetch the file itself with `git lfs pull`".to_owned());
    }
    Ok(bytes)
}

/// The file that `model` means by `name`. Those written elsewhere have backslashes, folders that are not here, and
/// letters in the wrong case.
pub(super) fn beside(files: &dyn Files, model: &Path, name: &str) -> PathBuf {
    let folder = model.parent().unwrap_or(Path::new(""));
    let name = name.trim_matches('"').replace('\\', "/");
    let last_part = name.rsplit('/').next().unwrap_or_default();
    // Windows would ask the network for `//server/file`.
    let is_remote = name.starts_with("//") || name.contains("://");
    let name = if is_remote { last_part } else { name.trim_start_matches("./") };
    let as_written = folder.join(name);
    let step = |folder: PathBuf, part: &str| {
        let like = || files.list(&folder).ok()?.into_iter().find(|entry| entry.eq_ignore_ascii_case(part));
        Some(folder.join(part)).filter(|path| files.exists(path)).or_else(|| Some(folder.join(like()?)))
    };
    if files.exists(&as_written) {
        return as_written;
    }
    let top = if name.starts_with('/') { Path::new("/") } else { folder };
    name.split('/')
        .try_fold(top.into(), step)
        .or_else(|| step(folder.into(), last_part))
        .unwrap_or(as_written)
}

/// The file that a URI in `from` names. `None` if it has a scheme or a host.
pub(super) fn linked(from: &Path, uri: &str) -> Option<PathBuf> {
    let name = String::from_utf8_lossy(&unescaped(uri)).replace('\\', "/");
    let has_scheme = uri.split_once(':').is_some_and(|(scheme, _)| scheme.len() > 1 && !scheme.contains('/'));
    (!has_scheme && !name.starts_with("//")).then(|| from.parent().unwrap_or(Path::new("")).join(&name))
}

/// `%20` is a space.
fn unescaped(text: &str) -> Vec<u8> {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([&[byte], &piece.as_bytes()[2..]].concat()),
            None => bytes.extend([b"%", piece.as_bytes()].concat()),
        }
    }
    bytes
}

/// Fails for what is not text from its very start. That is how UTF-16 looks without its mark.
pub(super) fn text<'a>(file: &Path, bytes: &'a [u8]) -> ReadResult<Cow<'a, str>> {
    let text = text_file::data_text(bytes);
    if text.chars().take(2).any(|letter| letter == '\0') {
        return Err(ReadError::new(file, "", format!("it is not UTF-8 text; {}", to_utf8(file, "utf-16le"))));
    }
    Ok(text)
}

/// How to mend a file that may be in `encoding`.
pub(super) fn to_utf8(file: &Path, encoding: &str) -> String {
    if ["glb", "vrm"].contains(&kind::ending(file).as_str()) {
        return "export it again, with its names in UTF-8".to_owned();
    }
    let command = format!("anim fmt --from {encoding} {}", file.display());
    format!("save it as UTF-8, or run `{command}`, naming the encoding that it is in")
}

/// Allows a reader to take this many more bytes. The error is a clause about the file.
pub(super) fn room_for(bytes: usize) -> Result<(), String> {
    if memory::has_room(bytes) {
        return Ok(());
    }
    let (clause, hint) = memory::complaint();
    Err(format!("it {clause}; {hint}"))
}

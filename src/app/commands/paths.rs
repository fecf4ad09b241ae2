//! Turns the files and folders on a command line into a list of scripts.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::base::Diagnostic;

/// A file stands for itself, whether or not it exists, and a folder for the `.anim` files under it, in order
/// of name. Each script comes once.
pub(super) fn scripts(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Diagnostic> {
    let mut found = Vec::new();
    for path in paths {
        let before = found.len();
        if path.is_dir() {
            search(path, &mut found)?
        } else {
            found.push(path.clone())
        }
        if found.len() == before {
            return Err(Diagnostic::error(format!("the folder `{}` holds no `.anim` file", path.display())));
        }
    }
    let mut seen = BTreeSet::new();
    found.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    Ok(found)
}

/// Passes over what is hidden, and over links to folders, which could lead in a circle.
fn search(folder: &Path, found: &mut Vec<PathBuf>) -> Result<(), Diagnostic> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let unreadable =
        |error: std::io::Error| format!("cannot read the folder `{}`: {}", folder.display(), error.kind());
    let mut entries = entries.map_err(|error| Diagnostic::error(unreadable(error)))?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            search(&path, found)?;
        } else if path.extension().is_some_and(|ending| ending == "anim") {
            found.push(path.strip_prefix(".").unwrap_or(&path).to_owned());
        }
    }
    Ok(())
}

//! Reads text as editors save it: with or without a byte-order mark, and with any line ends.

mod convert;
mod decode;

use std::io::{BufRead, ErrorKind, Read};
use std::path::Path;

pub(crate) use convert::{NamedEncoding, Obstacle};
pub(crate) use decode::{
    UNDECODED, data_text, is_decoded, not_utf8, script_text, spelled, with_plain_line_ends,
};
use encoding_rs::Encoding;

use super::limits::SCRIPT;
use super::{Diagnostic, Files, Info, SourceFile, nearest};

/// The text has no byte-order mark, and its lines end in `\n`.
pub(crate) fn read(files: &dyn Files, path: &Path) -> Result<SourceFile, Diagnostic> {
    let text = script_text(&bytes(files, path)?);
    Ok(SourceFile { name: path.display().to_string(), path: Some(path.to_owned()), text })
}

/// The text of a script with its own line ends.
pub(crate) fn text_as_saved(bytes: &[u8]) -> String {
    decode::decode(bytes, |_| UNDECODED).into_owned()
}

/// The lines of a pipe, each as soon as it has come.
pub(crate) fn lines(mut pipe: impl BufRead) -> impl Iterator<Item = Result<String, Diagnostic>> {
    let mut next = move || {
        let mut bytes = Vec::new();
        pipe.read_until(b'\n', &mut bytes)?;
        // In UTF-16 that byte is not always the end of a line.
        if Encoding::for_bom(&bytes).is_some_and(|(encoding, _)| !encoding.is_ascii_compatible()) {
            pipe.read_to_end(&mut bytes)?;
        }
        Ok(script_text(&bytes).lines().map(|line| Ok(line.to_owned())).collect::<Vec<_>>())
    };
    let lines = move || next().unwrap_or_else(|error| vec![Err(unreadable("<input>", &error))]);
    std::iter::repeat_with(lines).take_while(|lines| !lines.is_empty()).flatten()
}

pub(crate) fn bytes(files: &dyn Files, path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let name = path.display().to_string();
    if matches!(files.info(path), Ok(Info::Folder)) {
        let hint = match entries(files, path).iter().find(|entry| entry.ends_with(".anim")) {
            Some(script) => format!("name a script in it, such as `{}`", path.join(script).display()),
            None => "name a `.anim` file".to_owned(),
        };
        return Err(Diagnostic::error(format!("`{name}` is a folder, not a script")).hint(hint));
    }
    match files.read(path, SCRIPT.get() as u64 + 1) {
        Ok(bytes) => within_limit(bytes, &name),
        Err(error) if error.kind() == ErrorKind::NotFound => Err(missing(files, path)),
        Err(error) => Err(unreadable(&name, &error)),
    }
}

/// The same from an open file or a pipe, which messages call `name`.
pub(crate) fn bytes_from(source: impl Read, name: &str) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = Vec::new();
    source.take(SCRIPT.get() as u64 + 1).read_to_end(&mut bytes).map_err(|error| unreadable(name, &error))?;
    within_limit(bytes, name)
}

fn within_limit(bytes: Vec<u8>, name: &str) -> Result<Vec<u8>, Diagnostic> {
    if bytes.len() > SCRIPT.get() {
        let error = Diagnostic::error(format!("`{name}` is larger than {SCRIPT}"));
        return Err(error.hint(SCRIPT.or_raise("keep data in a file that `load` reads")));
    }
    Ok(bytes)
}

fn unreadable(name: &str, error: &std::io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot read `{name}`: {}", error.kind()))
}

fn entries(files: &dyn Files, folder: &Path) -> Vec<String> {
    files.list(folder).into_iter().flatten().filter_map(|name| name.into_string().ok()).collect()
}

fn missing(files: &dyn Files, path: &Path) -> Diagnostic {
    let error = Diagnostic::error(format!("there is no file `{}`", path.display()));
    let as_script = path.with_extension("anim");
    let with_ending =
        || files.is_file(&as_script).then(|| format!("did you mean `{}`?", as_script.display()));
    error.hint_if(what_was_meant(files, path).or_else(with_ending))
}

/// A hint about a path that leads nowhere: the file of that kind that is nearest to it in name, if one is.
pub(crate) fn what_was_meant(files: &dyn Files, path: &Path) -> Option<String> {
    if path.to_string_lossy().contains("://") {
        return Some("only local files are read, so download it first".into());
    }
    let (folder, wanted) = (path.parent()?, path.file_name()?.to_str()?);
    let (entries, lower) = (entries(files, folder), wanted.to_lowercase());
    let (stem, ending) = wanted.rsplit_once('.').unwrap_or((wanted, "anim"));
    // Editors on Windows add `.txt` and then hide it.
    let spellings = ["", ".anim", ".txt"].map(|ending| format!("{lower}{ending}"));
    let stems = entries.iter().filter_map(|entry| entry.strip_suffix(ending)?.strip_suffix('.'));
    let meant =
        (entries.iter().find(|entry| *entry != wanted && spellings.contains(&entry.to_lowercase())).cloned())
            .or_else(|| nearest(stem, stems).map(|stem| format!("{stem}.{ending}")));
    if let Some(twin) = entries.iter().find(|entry| *entry != wanted && differ_in_accents(entry, wanted)) {
        return Some(format!("`{twin}` is there, but its accents are encoded in another way; rename it"));
    }
    Some(format!("did you mean `{}`?", folder.join(meant?).display()))
}

/// macOS stores `é` as `e` and an accent, so two names can look the same and differ.
fn differ_in_accents(one: &str, other: &str) -> bool {
    let is_accent = |letter| ('\u{300}'..='\u{36f}').contains(&letter);
    let outline = |name: &str| {
        name.chars().fold(String::new(), |mut outline, letter| {
            if is_accent(letter) {
                outline.pop();
            }
            outline.push(if letter.is_ascii() { letter } else { '?' });
            outline
        })
    };
    one.contains(is_accent) != other.contains(is_accent) && outline(one) == outline(other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let saved = "\u{feff}θ = 1\r\ncube()\r";
        let little: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = saved.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [saved.as_bytes(), &little, &big] {
            assert_eq!(script_text(bytes), "θ = 1\ncube()\n");
        }
    }

    #[test]
    fn each_byte_that_does_not_decode_is_marked() {
        let long = "é".repeat(500);
        let bytes = [long.as_bytes(), b"\xe9 \xef\xbf\xbd \xe2\x82"].concat();
        assert_eq!(script_text(&bytes), format!("{long}\0 \u{fffd} \0\0"));
        assert_eq!(spelled(&data_text(&bytes)), format!("{long}\\xE9 \u{fffd} \\xE2\\x82"));
        assert_eq!(spelled(&data_text(b"\xff\xfe\x00\xd8a\x00b")), "\\x00\\xD8a\\x62");
        assert_eq!(spelled(&data_text(b"\xef\xbba")), "\\xEF\\xBBa");
    }

    #[test]
    fn a_wrong_path_suggests_the_script_that_is_there() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("bounce.anim"), "cube()").unwrap();
        for wrong in ["bounce", "bonuce.anim", "Bounce.anim", "bounce.anm", ""] {
            let hint = read(&crate::base::Disk, &folder.path().join(wrong)).unwrap_err().hint.unwrap();
            assert!(hint.contains("bounce.anim`"), "{wrong}: {hint}");
        }
        assert_eq!(read(&crate::base::Disk, &folder.path().join("car.anim")).unwrap_err().hint, None);
    }
}

//! Finds a glTF file's JSON and its bytes: in the chunks of a GLB, in data URIs, or in files beside it.

use std::path::Path;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use serde_json::Value;

use super::json::Json;
use super::meshopt;
use crate::base::text_file::is_decoded;
use crate::io::formats::file;
use crate::io::formats::file::room_for;
use crate::io::formats::model::{ReadError, ReadResult, Report};

/// About what a value of JSON takes once it is parsed.
const BYTES_PER_VALUE: usize = 128;

/// The document, and the binary chunk if there is one.
pub(super) fn open<'a>(
    file: &Path,
    bytes: &'a [u8],
    report: &mut Report,
) -> ReadResult<(Value, Option<&'a [u8]>)> {
    let (text, binary) = if bytes.starts_with(b"glTF") { chunks(file, bytes)? } else { (bytes, None) };
    let values = text.iter().filter(|byte| b",[{".contains(byte)).count();
    room_for(text.len() + values * BYTES_PER_VALUE).map_err(|message| ReadError::new(file, "", message))?;
    let text = file::text(file, text)?;
    let mut document = serde_json::from_str(text.trim_end_matches('\0')).map_err(|error| {
        let (line, column, message) = (error.line(), error.column(), error.to_string());
        let reason = message.split(" at line ").next().unwrap_or_default();
        let broken = format!("this is not glTF's JSON ({reason})");
        let message = if error.is_eof() { "the file is cut short" } else { &broken };
        ReadError::new(file, format!("line {line}, column {column}"), message)
    })?;
    if !is_decoded(&text) {
        spell_names(&mut document, "", false, file, report);
    }
    Ok((document, binary))
}

/// Warns of the names in `value` that did not decode, and spells them as a script will see them.
fn spell_names(value: &mut Value, place: &str, is_name: bool, file: &Path, report: &mut Report) {
    match value {
        Value::String(name) if is_name => *name = report.name(name, |it| ReadError::new(file, place, it)),
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                spell_names(item, &format!("{place}[{index}]"), is_name, file, report);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                let (place, is_name) =
                    (format!("{place}.{key:.40}"), ["name", "targetNames"].contains(&key.as_str()));
                spell_names(field, place.trim_start_matches('.'), is_name, file, report);
            }
        }
        _ => {}
    }
}

fn chunks<'a>(file: &Path, bytes: &'a [u8]) -> ReadResult<(&'a [u8], Option<&'a [u8]>)> {
    let fault = |at: usize, message: &str| ReadError::new(file, format!("byte {at}"), message);
    let cut_short = || fault(bytes.len(), "the file is cut short");
    let word = |at: usize| {
        bytes.get(at..).and_then(<[u8]>::first_chunk).map(|&word| u32::from_le_bytes(word) as usize)
    };
    let version = word(4).ok_or_else(cut_short)?;
    if version != 2 {
        return Err(fault(4, &format!("it is version {version} of glTF; export it as 2.0")));
    }
    let (mut text, mut binary, mut at) = (None, None, 12);
    while at < word(8).ok_or_else(cut_short)? {
        let length = word(at).ok_or_else(cut_short)?;
        let chunk = bytes.get(at + 8..at + 8 + length).ok_or_else(cut_short)?;
        match &bytes[at + 4..at + 8] {
            b"JSON" => text = text.or(Some(chunk)),
            b"BIN\0" => binary = binary.or(Some(chunk)),
            _ => {}
        }
        at += 8 + length;
    }
    Ok((text.ok_or_else(|| fault(12, "it has no JSON chunk"))?, binary))
}

pub(super) fn buffers(root: &Json, binary: Option<&[u8]>, report: &mut Report) -> ReadResult<Vec<Vec<u8>>> {
    let read = |(index, buffer): (usize, &Json)| {
        let bytes = match (buffer.find("uri"), binary) {
            // It is only for programs that cannot unpack the others.
            _ if meshopt::packing(buffer).is_some_and(|it| it.get("fallback").value == true) => {
                return Ok(Vec::new());
            }
            (Some(uri), _) => fetch(&uri, report)?,
            (None, Some(binary)) if index == 0 => binary.to_vec(),
            (None, _) => return Ok(Vec::new()),
        };
        // What is missing may be no more than padding or a texture. Whatever else needs it is an error.
        let (length, stated) = (bytes.len(), buffer.get("byteLength").whole().unwrap_or(0));
        if length < stated {
            let name =
                Some(buffer.get("uri").text()).filter(|uri| !uri.is_empty() && !uri.starts_with("data:"));
            let name = name.unwrap_or("this buffer");
            report.warn(buffer.fault(format!("{name} is cut short: it has {length} of its {stated} bytes")));
        }
        Ok(bytes)
    };
    root.get("buffers").items()?.iter().enumerate().map(read).collect()
}

pub(super) fn fetch(uri: &Json, report: &mut Report) -> ReadResult<Vec<u8>> {
    let text = uri.value.as_str().ok_or_else(|| uri.expected("a file's name"))?;
    if let Some(data) = text.strip_prefix("data:") {
        let lenient = GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
        let engine =
            GeneralPurpose::new(&base64::alphabet::STANDARD, lenient.with_decode_allow_trailing_bits(true));
        let bytes = data.split_once(";base64,").and_then(|(_, digits)| engine.decode(digits).ok());
        return bytes.ok_or_else(|| uri.fault("this data URI is not valid base64"));
    }
    let path = file::linked(uri.file, text).ok_or_else(|| {
        uri.fault(format!(
            "only local files and data URIs are read, and not {text}; put the file beside the model"
        ))
    })?;
    report.read(&path).map_err(|reason| uri.fault(format!("cannot read {}: {reason}", path.display())))
}

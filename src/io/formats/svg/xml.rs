//! From a file's bytes to its XML, refusing what would take the parser too long or too deep.

use std::io::Read;
use std::path::Path;

use usvg::roxmltree::{Document, Error, ParsingOptions};

use super::Flaw;
use crate::base::limits::{FILE, NESTING};
use crate::base::text_file::{is_decoded, with_plain_line_ends};
use crate::io::formats::file;
use crate::io::formats::model::{ReadError, ReadResult};

/// What gzip may unpack to, and what entities may add.
const MOST_BYTES: usize = 128 << 20;
/// On one element. The parser compares each with all before it.
const MOST_ATTRIBUTES: usize = 500;
/// The parser refuses an entity that draws on more than so many others.
const ENTITIES_IN_ONE: usize = 255;
/// About what a tag takes, in all the trees that are made of it.
const BYTES_PER_TAG: usize = 600;

pub(super) fn text(file: &Path, bytes: &[u8]) -> ReadResult<String> {
    let fault = |message: String| ReadError::new(file, "", message);
    let unpacked = bytes.starts_with(&[0x1f, 0x8b]).then(|| unpacked(bytes)).transpose().map_err(fault)?;
    let bytes = unpacked.as_deref().unwrap_or(bytes);
    let mut text = file::text(file, bytes)?;
    if !is_decoded(&text) {
        text = match declared_encoding(&text) {
            Some(encoding) => with_plain_line_ends(encoding.decode(bytes).0),
            None => {
                let at = text.find(|letter: char| !is_decoded(letter.encode_utf8(&mut [0; 4])));
                let message = format!("this is not UTF-8; {}", file::to_utf8(file, "windows-1252"));
                return Err(Flaw { at, message }.placed(file, &text));
            }
        };
    }
    let mut text = text.trim_end_matches(['\0', '\x1a']).to_owned();
    if text.trim().is_empty() {
        return Err(fault("it is empty".to_owned()));
    }
    // The declaration has done its work, and the parser allows nothing before it, not even a line end.
    if let Some(start) = text.find("<?xml ")
        && let Some(length) = text[start..].find("?>")
    {
        let declaration = start..start + length + 2;
        let blank = text[declaration.clone()].replace(|letter| letter != '\n', " ");
        text.replace_range(declaration, &blank);
    }
    // What is copied from a web page uses this prefix without declaring it.
    if text.contains("xlink:href") && !text.contains("xmlns:xlink") {
        text = text.replace("xlink:href", "      href");
    }
    Ok(text)
}

fn unpacked(bytes: &[u8]) -> Result<Vec<u8>, String> {
    let most = MOST_BYTES.min(FILE.get());
    let (mut packed, mut out) = (flate2::read::GzDecoder::new(bytes), Vec::new());
    loop {
        file::room_for(2 * out.len())?;
        match packed.by_ref().take(1 << 20).read_to_end(&mut out) {
            Err(_) => return Err("it is a gzip file that is broken or cut short".to_owned()),
            Ok(_) if out.len() > most => {
                return Err(format!("it unpacks to more than {most} bytes; unpack it, or use a smaller one"));
            }
            Ok(0) => return Ok(out),
            Ok(_) => {}
        }
    }
}

/// What the `<?xml` at the top names, unless it is a kind of Unicode, which has been tried.
fn declared_encoding(text: &str) -> Option<&'static encoding_rs::Encoding> {
    let (declaration, _) = text.trim_start().strip_prefix("<?xml")?.split_once("?>")?;
    let label = declaration.split_once("encoding")?.1.split(['"', '\'']).nth(1)?;
    let encoding = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())?;
    (encoding.output_encoding() != encoding_rs::UTF_8).then_some(encoding)
}

pub(super) fn place(text: &str, at: usize) -> String {
    let before = &text[..text.floor_char_boundary(at)];
    let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
    format!("line {}, column {column}", before.matches('\n').count() + 1)
}

pub(super) fn parse(text: &str) -> Result<Document<'_>, Flaw> {
    look_over(text)?;
    Document::parse_with_options(text, ParsingOptions { allow_dtd: true, ..Default::default() }).map_err(
        |error| {
            let place = error.pos();
            let line: usize = text.split_inclusive('\n').take(place.row as usize - 1).map(str::len).sum();
            let column = text[line..].char_indices().nth(place.col as usize - 1);
            let at = column.map_or(text.len(), |(offset, _)| line + offset);
            let message = match &error {
                Error::UnclosedRootNode | Error::UnexpectedEndOfStream => {
                    return Flaw::at(text.trim_end().len(), "the file is cut short");
                }
                Error::NoRootNode => return "it has no `<svg>` element".to_owned().into(),
                Error::UnexpectedCloseTag(open, closed, _) => {
                    format!("expected `</{open:.40}>`, but found `</{closed:.40}>`")
                }
                Error::UnknownEntityReference(name, _) => {
                    format!(
                        "XML has no `&{name:.40};`; write the character itself, or its number, as in `&#160;`"
                    )
                }
                Error::MalformedEntityReference(_) => "a plain `&` must be written `&amp;`".to_owned(),
                Error::EntityReferenceLoop(_) => "its entities expand too far".to_owned(),
                Error::UnknownNamespace(prefix, _) => {
                    format!(
                        "the prefix `{prefix:.40}` is not declared; add its `xmlns:{prefix:.40}` to `<svg>`"
                    )
                }
                _ => format!(
                    "this is not well-formed XML ({:.200})",
                    error.to_string().replace(&format!(" at {place}"), "")
                ),
            };
            Flaw::at(at, message)
        },
    )
}

/// Goes through the markup with no recursion, erring on the side of depth.
fn look_over(text: &str) -> Result<(), Flaw> {
    let (mut at, mut depth, mut tags) = (0, 0_usize, 0);
    let mut entities = Entities::default();
    while let Some(start) = text[at..].find('<').map(|offset| at + offset) {
        let rest = &text[start..];
        let past =
            |from: usize, end: &str| rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len());
        let length = if rest.starts_with("<!--") {
            past(4, "-->")
        } else if rest.starts_with("<![CDATA[") {
            past(9, "]]>")
        } else if rest.starts_with("<?") {
            past(2, "?>")
        } else if rest.starts_with("<!DOCTYPE") || rest.starts_with("<!ENTITY") {
            let (length, _) = tag_end(rest);
            entities.note(&rest[1..length]);
            length
        } else if rest.starts_with("<!") || rest.starts_with("</") {
            depth = depth.saturating_sub(usize::from(rest.starts_with("</")));
            past(2, ">")
        } else {
            let (length, attributes) = tag_end(rest);
            if attributes > MOST_ATTRIBUTES {
                return Err(Flaw::at(
                    start,
                    format!("this element has more than {MOST_ATTRIBUTES} attributes"),
                ));
            }
            depth += usize::from(!rest[..length].ends_with("/>"));
            tags += 1;
            length
        };
        if depth + entities.tags > NESTING.get() {
            return Err(too_deep(start));
        }
        at = start + length;
    }
    let added = entities.most_added(text);
    if added > MOST_BYTES {
        return Err("its entities expand too far".to_owned().into());
    }
    let tags = tags + if entities.tags > 0 { added / 4 } else { 0 };
    Ok(file::room_for(3 * (text.len() + added) + tags * BYTES_PER_TAG)?)
}

pub(super) fn too_deep(at: usize) -> Flaw {
    let fix = NESTING.or_raise("ungroup some");
    Flaw::at(
        at,
        format!("more than {NESTING} elements are inside one another here, or refer to one another; {fix}"),
    )
}

/// The length of the tag that `text` starts with, and how many quoted values it has. A DOCTYPE ends at its `[`.
fn tag_end(text: &str) -> (usize, usize) {
    let (mut at, mut values) = (0, 0);
    while let Some(offset) = text[at..].find(['>', '[', '"', '\'']) {
        let found = char::from(text.as_bytes()[at + offset]);
        at += offset + 1;
        if matches!(found, '>' | '[') {
            return (at, values);
        }
        at = text[at..].find(found).map_or(text.len(), |length| at + length + 1);
        values += 1;
    }
    (text.len(), values)
}

#[derive(Default)]
struct Entities {
    count: usize,
    longest: usize,
    tags: usize,
    are_nested: bool,
}

impl Entities {
    fn note(&mut self, declaration: &str) {
        self.count += 1;
        self.longest = self.longest.max(declaration.len());
        self.tags += declaration.matches('<').count();
        self.are_nested |= references(declaration) > 0;
    }

    /// In bytes, with one for each entity that the parser passes to find another.
    fn most_added(&self, text: &str) -> usize {
        let each =
            (self.longest + self.count).saturating_mul(if self.are_nested { ENTITIES_IN_ONE } else { 1 });
        references(text).saturating_mul(each)
    }
}

fn references(text: &str) -> usize {
    let is_built_in =
        |rest: &str| ["#", "amp;", "lt;", "gt;", "quot;", "apos;"].iter().any(|it| rest.starts_with(it));
    text.split('&').skip(1).filter(|rest| !is_built_in(rest)).count()
}

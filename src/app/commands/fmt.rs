//! `anim fmt`

use std::path::Path;
use std::sync::Arc;

use super::paths;
use crate::app::args::Fmt;
use crate::app::failure::Failure;
use crate::app::terminal;
use crate::diagnostic::Diagnostic;
use crate::export::file::write_whole;
use crate::formats::kind;
use crate::script;
use crate::sim::input::Recording;
use crate::source::{SourceFile, Sources};
use crate::syntax;
use crate::text_file::{self, Converted, NamedEncoding};

pub(super) fn run(args: &Fmt) -> Result<(), Failure> {
    super::on_each(&paths::scripts(&args.paths)?, |path| format(path, args))
}

fn format(path: &Path, args: &Fmt) -> Result<(), Failure> {
    let is_piped = path == Path::new("-");
    let name = if is_piped { "<input>".to_owned() } else { path.display().to_string() };
    let bytes =
        if is_piped { text_file::bytes_from(std::io::stdin(), &name)? } else { text_file::bytes(path)? };
    let saved = match args.from {
        Some(encoding) => converted(&bytes, encoding, &name)?,
        None => text_file::text_as_saved(&bytes),
    };
    let text = text_file::with_plain_line_ends(saved.as_str().into());

    let is_data = || kind::is_data(path) || Recording::parse(&text).is_ok();
    let result = if args.from.is_some() && is_data() {
        saved.clone()
    } else {
        let mut sources = Sources::default();
        let id = sources.add(SourceFile { name: name.clone(), path: None, text: text.to_string() });
        match syntax::format(id, &text) {
            Err(errors) => return Err(script::Error::new(errors, Arc::new(sources), Vec::new()).into()),
            Ok(formatted) if is_piped && !args.check => formatted,
            Ok(formatted) if formatted == text => saved.clone(),
            Ok(formatted) if saved.contains("\r\n") => formatted.replace('\n', "\r\n"),
            Ok(formatted) => formatted,
        }
    };

    if is_piped && !args.check {
        terminal::print(&result)
    } else if result == text_file::text_as_saved(&bytes) {
        Ok(())
    } else if args.check {
        // The verdict stands even if nobody reads the name.
        let _ = terminal::print(&format!("{name}\n"));
        Err(Failure::Reported)
    } else {
        write_whole(path, result.as_bytes())
            .map_err(|error| Failure::writing(format!("`{name}`"), &error))?;
        terminal::say(&format!("{} {name}", if result == saved { "converted" } else { "formatted" }));
        Ok(())
    }
}

fn converted(bytes: &[u8], encoding: NamedEncoding, name: &str) -> Result<String, Diagnostic> {
    let Converted { text, kept } = encoding.convert(bytes).map_err(|line| {
        let hint = if bytes.contains(&0) {
            "it has zero bytes, as text does only in `utf-16le`, `utf-16be` and `utf-32`"
        } else {
            "name the encoding that it was saved in, or save it as UTF-8 from an editor that shows it rightly"
        };
        let message =
            format!("line {line} of `{name}` is not {}, so the file is left as it is", encoding.name());
        Diagnostic::error(message).hint(hint)
    })?;
    if let [first, others @ ..] = &kept[..] {
        let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        terminal::note(&format!(
            "`{name}` has UTF-8 already on line {first}{more}; that is not converted, so check that it reads rightly"
        ));
    }
    Ok(text)
}

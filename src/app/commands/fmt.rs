//! `anim fmt`

use std::path::Path;
use std::sync::Arc;

use super::paths;
use crate::app::args::Fmt;
use crate::app::failure::Failure;
use crate::app::terminal;
use crate::base::text_file::{NamedEncoding, Obstacle};
use crate::base::{Disk, SourceFile, Sources, text_file};
use crate::compiler::syntax;
use crate::exec::state::input::Recording;
use crate::io::export::file::write_whole;
use crate::io::formats::kind;
use crate::runtime::script;

pub(super) fn run(args: &Fmt) -> Result<(), Failure> {
    super::on_each(&paths::scripts(&args.paths)?, |path| format(path, args))
}

fn format(path: &Path, args: &Fmt) -> Result<(), Failure> {
    let is_piped = path == Path::new("-");
    let name = if is_piped { "<input>".to_owned() } else { path.display().to_string() };
    let bytes = if is_piped {
        text_file::bytes_from(std::io::stdin(), &name)?
    } else {
        text_file::bytes(&Disk, path)?
    };
    let unconverted = text_file::text_as_saved(&bytes);
    let saved = match args.from {
        Some(encoding) => converted(&bytes, encoding, &name)?,
        None => unconverted.clone(),
    };
    let text = text_file::with_plain_line_ends(saved.as_str().into());

    let is_data = || kind::is_data(&Disk, path) || Recording::parse(&text).is_ok();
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
    } else if result == unconverted {
        Ok(())
    } else if args.check {
        // The verdict stands even if nobody reads the name.
        let _ = terminal::print(&format!("{name}\n"));
        Err(Failure::Reported)
    } else {
        write_whole(path, result.as_bytes()).map_err(|error| Failure::writing_file(path, error))?;
        terminal::say(&format!("{} {name}", if result == saved { "converted" } else { "formatted" }));
        Ok(())
    }
}

fn converted(bytes: &[u8], encoding: NamedEncoding, name: &str) -> Result<String, Failure> {
    let refusal = |obstacle: Obstacle| {
        let named = encoding.name();
        let (line, problem) = match obstacle {
            Obstacle::LooksLikeUtf8(line) => (line, "looks like UTF-8, while other text in it is not".into()),
            Obstacle::OtherEncoding(line) => (line, format!("is not {named}")),
        };
        let hint = if matches!(obstacle, Obstacle::LooksLikeUtf8(_)) {
            &format!(
                "open it as {named} in an editor, mend that line if it shows wrongly, and save it as UTF-8"
            )
        } else if bytes.contains(&0) {
            "it has zero bytes, as text does only in `utf-16le`, `utf-16be` and `utf-32`"
        } else {
            "name the encoding that it was saved in, or save it as UTF-8 from an editor that shows it rightly"
        };
        Failure::fault(format!("line {line} of `{name}` {problem}, so the file is left as it is"), hint)
    };
    let text = encoding.convert(bytes).map_err(refusal)?;
    if !text.is_ascii() && text.as_bytes() == bytes {
        terminal::note(&format!("`{name}` is UTF-8 already, so it is not converted"));
    }
    Ok(text)
}

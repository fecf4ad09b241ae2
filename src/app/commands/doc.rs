//! `anim doc`, and the reference page. Both are read from the table of built-ins.

use std::collections::BTreeSet;

use crate::app::args::Doc;
use crate::app::failure::Failure;
use crate::app::terminal;
use crate::base::diagnostic::wrap;
use crate::base::{Diagnostic, Style, nearest};
use crate::compiler::check::table::{Builtin, How};
use crate::geometry::color::Color;
use crate::ir::value::show;
use crate::ir::{Notation, Type, View};
use crate::library::LANGUAGE;

/// Prose is hard to read when it is wider, however wide the terminal.
const WIDEST: usize = 100;
const MOST_SUGGESTIONS: usize = 8;

pub(super) fn run(args: &Doc) -> Result<(), Failure> {
    let style = terminal::result_style();
    terminal::print(&args.name.as_ref().map_or_else(|| Ok(index(style)), |name| page(name, style))?)
}

/// The entries under each heading, in the table's order.
fn topics() -> Vec<(&'static str, Vec<&'static Builtin>)> {
    let mut topics: Vec<(&str, Vec<&Builtin>)> = Vec::new();
    for entry in LANGUAGE.table.all() {
        match topics.iter_mut().find(|(topic, _)| *topic == entry.heading) {
            Some((_, entries)) => entries.push(entry),
            None => topics.push((entry.heading, vec![entry])),
        }
    }
    topics
}

fn indented(text: &str, style: Style) -> String {
    format!("  {}\n", wrap(text, 2, style.width.clamp(40, WIDEST)))
}

/// Every name, by topic.
pub(crate) fn index(style: Style) -> String {
    let section = |(topic, entries): (&str, Vec<&Builtin>)| {
        let mut seen = BTreeSet::new();
        let names: Vec<&str> =
            entries.iter().map(|entry| entry.name).filter(|name| seen.insert(*name)).collect();
        format!("{}\n{}\n", style.paint("1", topic), indented(&names.join("  "), style))
    };
    topics().into_iter().map(section).collect::<String>() + "`anim doc NAME` explains one.\n"
}

/// Every built-in and field of this name; failing that, a colour.
pub(crate) fn page(name: &str, style: Style) -> Result<String, Diagnostic> {
    let name = name.trim().trim_end_matches("()");
    let field = format!(".{name}");
    let entries = LANGUAGE.table.named(name).chain(LANGUAGE.table.named(&field));
    let entries: Vec<String> = entries.map(|entry| describe(entry, style)).collect();
    if !entries.is_empty() {
        return Ok(entries.join("\n"));
    }
    if let Some(color) = Color::named(name) {
        let value = show(&Type::Color, View { nums: &color.to_array(), refs: &[] }, Notation::Exact);
        return Ok(format!("{}\n  The colour {value}, as in CSS.\n", style.paint("1", name)));
    }
    Err(Diagnostic::error(format!("there is no built-in `{name}`")).hint(suggestion(name)))
}

/// Names that contain `wanted`; failing that, entries that mention it; failing that, the nearest name.
fn suggestion(wanted: &str) -> String {
    let wanted = wanted.to_lowercase();
    let listed = |test: &dyn Fn(&Builtin) -> bool| {
        let mut names: Vec<&str> =
            LANGUAGE.table.all().iter().filter(|entry| test(entry)).map(|entry| entry.name).collect();
        names.dedup();
        names.truncate(MOST_SUGGESTIONS);
        (wanted.len() > 1 && !names.is_empty()).then(|| format!("`{}`", names.join("`, `")))
    };
    let has_word = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word.eq_ignore_ascii_case(&wanted))
    };
    let near = || nearest(&wanted, LANGUAGE.table.all().iter().map(|entry| entry.name).chain(Color::names()));
    let containing = listed(&|entry| entry.name.to_lowercase().contains(&wanted));
    let mentioning = || listed(&|entry| has_word(entry.signature) || has_word(entry.doc));
    (containing.map(|names| format!("did you mean {names}?")))
        .or_else(|| mentioning().map(|names| format!("see {names}")))
        .or_else(|| near().map(|name| format!("did you mean `{name}`?")))
        .unwrap_or_else(|| "`anim doc` lists them all".to_owned())
}

fn describe(entry: &Builtin, style: Style) -> String {
    let example: String =
        entry.example.lines().map(|line| format!("    {}\n", style.paint("36", line))).collect();
    let types = types(entry).map(|types| indented(&types, style)).unwrap_or_default();
    // A line may break between parameters, but not around a default's `=`.
    let unbreakable = entry.signature.replace(" = ", "~=~");
    let signature = wrap(&unbreakable, 4, style.width.clamp(40, WIDEST)).replace("~=~", " = ");
    format!("{}\n{}{types}\n{example}", style.paint("1", &signature), indented(entry.doc, style))
}

/// What it takes and gives, as far as that is fixed.
fn types(entry: &Builtin) -> Option<String> {
    let typed = if matches!(entry.how, How::Construct(_) | How::Raw(_)) { &[] } else { &entry.params[..] };
    let alike = typed.chunk_by(|a, b| a.accepts.to_string() == b.accepts.to_string()).map(|params| {
        let names: Vec<String> = params.iter().map(|param| format!("`{}`", param.name)).collect();
        format!("{}: {}", names.join(", "), params[0].accepts)
    });
    let takes = (!typed.is_empty()).then(|| format!("Takes {}.", alike.collect::<Vec<_>>().join("; ")));
    let is_known = !matches!(entry.result, Type::Unknown | Type::Never | Type::Nothing);
    let gives = is_known.then(|| format!("Gives {}.", entry.result.described()));
    [takes, gives].into_iter().flatten().reduce(|takes, gives| format!("{takes} {gives}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reference() -> String {
        let mut page = "# Reference\n\nEvery built-in, as `anim doc NAME` shows it. An example that ends in a comparison \
                        is true.\nThis page is generated: `UPDATE_REFERENCE=1 cargo test --lib reference` rewrites it.\n\n"
            .to_owned();
        for (topic, _) in topics() {
            let anchor = topic.to_lowercase().replace(' ', "-").replace([',', ':'], "");
            page += &format!("- [{topic}](#{anchor})\n");
        }
        for (topic, entries) in topics() {
            page += &format!("\n## {topic}\n");
            for entry in entries {
                let types = types(entry).map(|types| format!("\n{types}")).unwrap_or_default();
                let Builtin { signature, doc, example, .. } = entry;
                page += &format!("\n### `{signature}`\n\n{doc}{types}\n\n```\n{example}\n```\n");
            }
        }
        page
    }

    #[test]
    fn the_reference_page_is_up_to_date() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference.md");
        if std::env::var_os("UPDATE_REFERENCE").is_some() {
            std::fs::write(path, reference()).unwrap();
        }
        let written = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        assert!(written == reference(), "run `UPDATE_REFERENCE=1 cargo test --lib reference`");
    }
}

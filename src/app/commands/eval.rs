//! `anim eval`

use super::opened::Opened;
use crate::app::args::{Eval, TextFormat};
use crate::app::failure::Failure;
use crate::app::terminal;
use crate::ir::value::show;
use crate::ir::{Notation, Type, Typed, View};

pub(super) fn run(args: &Eval) -> Result<(), Failure> {
    let mut script = Opened::with_options(&args.file, &args.overrides.options(), &args.expressions)?;
    let frames: Box<dyn Iterator<Item = f64>> = match args.when.span.frames {
        Some(_) => Box::new(script.frames(args.when.span)?.map(|frame| frame as f64)),
        None => Box::new([args.when.frame.unwrap_or(0.0) + 0.0].into_iter()),
    };
    for (row, frame) in frames.enumerate() {
        let values = script.values(frame)?;
        let shown = |notation| values.iter().map(|value| value.show(notation)).collect::<Vec<_>>();
        let line = match args.format {
            TextFormat::Text if args.when.span.frames.is_none() => shown(Notation::Exact).join("\n"),
            TextFormat::Text => format!("{frame}\t{}", shown(Notation::Exact).join("\t")),
            TextFormat::Json => {
                format!("{{\"frame\": {frame}, \"values\": [{}]}}", shown(Notation::Json).join(", "))
            }
            TextFormat::Csv => csv(frame, &columns(&args.expressions, &values), row == 0),
        };
        terminal::print(&(line + "\n"))?;
    }
    Ok(())
}

/// A part of a value that has no named parts of its own.
pub(super) struct ValueColumn<'a> {
    /// As a script would ask for it: `ball.position.x`.
    pub name: String,
    /// Which expression it is from.
    pub expression: usize,
    pub ty: Type,
    pub value: View<'a>,
}

pub(super) fn columns<'a>(expressions: &[String], values: &'a [Typed]) -> Vec<ValueColumn<'a>> {
    fn split<'a>(whole: ValueColumn<'a>, columns: &mut Vec<ValueColumn<'a>>) {
        let mut parts = whole.ty.parts();
        if whole.ty == Type::Rotation {
            // Stored with w last, but written with it first.
            parts.rotate_right(1);
        }
        if parts.is_empty() {
            return columns.push(whole);
        }
        for (name, ty, part) in parts {
            let name = format!("{}.{name}", whole.name);
            split(ValueColumn { name, ty, value: whole.value.part(&part), ..whole }, columns);
        }
    }
    let mut columns = Vec::new();
    for (expression, (name, Typed { ty, value })) in expressions.iter().zip(values).enumerate() {
        let whole = ValueColumn { name: name.clone(), expression, ty: ty.clone(), value: value.view() };
        split(whole, &mut columns);
    }
    columns
}

fn csv(frame: f64, columns: &[ValueColumn], with_header: bool) -> String {
    let cell = |ValueColumn { ty, value, .. }: &ValueColumn| match ty {
        Type::Number(_) | Type::Bool => show(ty, *value, Notation::Exact),
        Type::Text => csv_text(&show(ty, *value, Notation::Prose)),
        _ => csv_text(&show(ty, *value, Notation::Json)),
    };
    let row = |first: String, rest: &dyn Fn(&ValueColumn) -> String| {
        [first].into_iter().chain(columns.iter().map(rest)).collect::<Vec<_>>().join(",")
    };
    let header =
        if with_header { row("frame".into(), &|it| csv_text(&it.name)) + "\n" } else { String::new() };
    header + &row(frame.to_string(), &cell)
}

/// Quoted as RFC 4180 asks, and with an apostrophe before what a spreadsheet would run as a formula.
fn csv_text(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    let text = if is_formula { format!("'{text}") } else { text.to_owned() };
    let needs_quotes = text.contains([',', ';', '"', '\t', '\r', '\n']);
    if needs_quotes { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}

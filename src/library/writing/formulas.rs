//! `formula` and `sentence`.

use crate::base::Flaw;
use crate::ir::Sublanguage;
use crate::library::prelude::*;
use crate::typeset::formula::{self, Style};
use crate::typeset::text::{self, Align, Setting};

/// About what laying one out takes.
const WORK_PER_CHARACTER: usize = 256;

const FORMULA: Sublanguage =
    Sublanguage { argument: 0, check: |source, is_quoted| formula::check(source, is_quoted, false) };
const SENTENCE: Sublanguage =
    Sublanguage { argument: 0, check: |source, is_quoted| formula::check(source, is_quoted, true) };

pub(super) fn declare(library: &mut Library) {
    library
        .add(
            "formula(source, size, align = center, values)",
            "LaTeX's mathematics, drawn as `text` draws words. `\\\\` starts a line, and lines meet at their `&`. \
             `#1`, `#2` and so on stand for the numbers in the list `values`.",
            "formula(`\\int_0^{#1} x \\, dx = \\frac{#2}{2}`, values: [3, 9])",
        )
        .reading(FORMULA)
        .mark(|context: &mut CallContext, source: Arc<str>, size: Option<f64>, align: Word<Align>, values: Option<Vec<f64>>| {
            draw(context, &source, size, numbers(values), style(align.0, false))
        });
    library
        .add(
            "formula(source, size, align = center, values)",
            "The same with strings for values, each a piece of a formula.",
            "formula(`t = #1 \\, #2`, values: [fixed(time, 2), `\\mathrm{s}`])",
        )
        .reading(FORMULA)
        .mark(
            |context: &mut CallContext,
             source: Arc<str>,
             size: Option<f64>,
             align: Word<Align>,
             values: Vec<Arc<str>>| {
                draw(context, &source, size, strings(&values), style(align.0, false))
            },
        );
    library
        .add(
            "sentence(source, size, align = center, values, width)",
            "Words in the font of formulas, with mathematics between `$` signs, or between `$$` for a line of its own. \
             Lines wrap at `width`. `values` are as in `formula`.",
            "sentence(`If $a^2 + b^2 = c^2$, the angle is \\emph{right}.`, size: 0.4, width: 4)",
        )
        .reading(SENTENCE)
        .mark(|context: &mut CallContext, source: Arc<str>, size: Option<f64>, align: Word<Align>, values: Option<Vec<f64>>, width: Option<f64>| {
            sentence(context, &source, size, numbers(values), align.0, width)
        });
    library
        .add(
            "sentence(source, size, align = center, values, width)",
            "The same with strings for values.",
            "sentence(`After #1 seconds`, values: [fixed(time, 1)])",
        )
        .reading(SENTENCE)
        .mark(
            |context: &mut CallContext,
             source: Arc<str>,
             size: Option<f64>,
             align: Word<Align>,
             values: Vec<Arc<str>>,
             width: Option<f64>| {
                sentence(context, &source, size, strings(&values), align.0, width)
            },
        );
}

fn style(align: Align, is_prose: bool) -> Style {
    Style { align, is_prose, ..Style::default() }
}

/// With the digits that a string would show.
fn numbers(values: Option<Vec<f64>>) -> Vec<String> {
    let written = |number: f64| match show_number(number).split_once('e') {
        Some((digits, power)) => format!(r"\ensuremath{{{digits}\times10^{{{power}}}}}"),
        None if number < 0.0 => format!(r"\ensuremath{{{}}}", show_number(number)),
        None => show_number(number),
    };
    values.unwrap_or_default().into_iter().take(9).map(written).collect()
}

fn strings(values: &[Arc<str>]) -> Vec<String> {
    values.iter().take(9).map(|value| value.to_string()).collect()
}

fn sentence(
    context: &mut CallContext,
    source: &Arc<str>,
    size: Option<f64>,
    values: Vec<String>,
    align: Align,
    width: Option<f64>,
) -> Outcome<()> {
    let width = super::text::in_ems(width, size.unwrap_or(context.canvas().text_size()))?;
    draw(context, source, size, values, Style { width, ..style(align, true) })
}

fn draw(
    context: &mut CallContext,
    source: &Arc<str>,
    size: Option<f64>,
    values: Vec<String>,
    style: Style,
) -> Outcome<()> {
    let shape = set(context, source, values, style)?.shape.clone();
    context.canvas().lettering(shape, size);
    Ok(())
}

/// Prices and units are none: `$5 to $10`, `cost ($) less tax ($)`.
pub(super) fn has_mathematics(string: &str) -> bool {
    let is_formula = |[inside, after]: &[&str; 2]| {
        !inside.is_empty()
            && inside.trim() == *inside
            && !inside.starts_with([')', ']', '/'])
            && !after.starts_with(|first: char| first.is_ascii_digit())
    };
    string.split('$').skip(1).collect::<Vec<_>>().array_windows().any(is_formula)
}

/// A title or a name as a sentence, if it has mathematics between `$` signs. Otherwise any LaTeX in it gets a warning.
pub(in crate::library) fn mathematical(
    context: &mut CallContext,
    string: &str,
) -> Outcome<Option<Arc<Setting>>> {
    if has_mathematics(string) {
        return set(context, &string.into(), Vec::new(), style(Align::Center, true)).map(Some);
    }
    let is_command = |after: &str| after.bytes().take_while(u8::is_ascii_alphabetic).count() >= 2;
    if string.split('\\').skip(1).any(is_command) {
        let warning = Diagnostic::warning(format!("`{string}` is drawn as it is written, with its `\\`"));
        context.warn(warning.hint("put mathematics between `$` signs, as in `the angle $\\theta$`"));
    }
    Ok(None)
}

fn set(
    context: &mut CallContext,
    source: &Arc<str>,
    values: Vec<String>,
    style: Style,
) -> Outcome<Arc<Setting>> {
    let length = source.len() + values.iter().map(String::len).sum::<usize>();
    context.spend(WORK_PER_CHARACTER * length.min(1 << 16))?;
    let fault =
        |flaw: Flaw| Fault::new(&flaw.message).hint(format!("{}\n{}", flaw.excerpt(source), flaw.hint));
    let pen = context.canvas().pen.font;
    let style = Style { font: context.fonts().get(pen), ..style };
    let setting = formula::set(source, values, &style).map_err(|flaw| fault(flaw).arg("source"))?;
    context.spend(setting.shape.size())?;
    text::warning(&setting.missing).into_iter().for_each(|warning| context.warn(warning));
    Ok(setting)
}

//! `code`, and picking its lines.

use super::fonts::FontList;
use crate::base::Flaw;
use crate::compiler::syntax::{Role, role, tokens};
use crate::ir::Sublanguage;
use crate::library::prelude::*;
use crate::typeset::code::{self, Class, Classes, Grammar, Language, Style};
use crate::typeset::text::{self, Align, Font, MOST_CHARACTERS};
use crate::vector::Shape;

/// About what colouring one takes.
const WORK_PER_CHARACTER: usize = 256;

pub(super) fn declare(library: &mut Library) {
    let check = |name: &str, _| language_named(name).err();
    library
        .add(
            "code(source, language = \"text\", size, align = center, numbers = false, focus, font)",
            "A listing in colours, with a part for each token. `language` is a name or a file's ending, such as \"python\", \"js\" \
             or \"anim\". `align` says which side of the block is at the pen. `numbers` numbers the lines. `focus` is a range or a \
             list of lines, counted from 1, and dims the others.",
            "code(`print(6 * 7)  # the answer`, \"python\", size: 0.3)",
        )
        .reading(Sublanguage { argument: 1, check })
        .mark(listing);
    library
        .add(
            "on_lines(shape, lines)",
            "The indices of the parts on some lines of a listing's or a text's source, for `part` or `paint`. `lines` is a range \
             or a list, counted from 1.",
            "on_lines(shape(code(\"a = 1\\nb = 2\")), [2]) == [3, 4, 5]",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>, lines: Vec<f64>| on_lines(context, &shape, lines));
    library
        .add(
            "on_lines(shape, lines)",
            "The same for one line.",
            "on_lines(shape(code(\"a = 1\\nb = 2\")), 1) == [0, 1, 2]",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>, line: f64| {
            on_lines(context, &shape, vec![line])
        });
}

fn anim_classes(source: &str) -> Classes {
    let tokens = tokens(source);
    let class = |index| match role(source, &tokens, index) {
        Role::Plain | Role::Mistake => Class::Plain,
        Role::Keyword => Class::Keyword,
        Role::Function => Class::Function,
        Role::Literal => Class::Constant,
        Role::String => Class::String,
        Role::Comment => Class::Comment,
    };
    tokens
        .iter()
        .enumerate()
        .map(|(index, token)| (token.start as usize..token.end as usize, class(index)))
        .collect()
}

fn language_named(name: &str) -> Result<Language, Flaw> {
    if name.trim_start_matches('.').eq_ignore_ascii_case("anim") {
        return Ok(Language::Lexed("anim", anim_classes));
    }
    Grammar::named(name).map(Language::Bundled).ok_or_else(|| {
        let names = code::names();
        let names = ["anim"].into_iter().chain(names.iter().map(String::as_str));
        let shown: String = name.chars().take(40).collect();
        let hint = suggest(&shown, names, "give the nearest of").unwrap_or_default();
        Flaw::new(0..name.len(), format!("`{shown}` is not a language that `code` knows"), hint)
    })
}

/// In order, to be searched.
fn line_numbers(context: &mut CallContext, mut lines: Vec<f64>, name: &'static str) -> Outcome<Vec<f64>> {
    context.spend(4 * lines.len())?;
    require(lines.iter().all(|line| line.fract() == 0.0 && *line >= 1.0), name, "be whole numbers from 1 up")
        .map_err(|fault| {
            fault.hint("lines count from 1, and a range leaves out its end: `1..3` is the first two")
        })?;
    lines.sort_by(f64::total_cmp);
    Ok(lines)
}

fn has(lines: &[f64], line: usize) -> bool {
    lines.binary_search_by(|other| other.total_cmp(&(line as f64))).is_ok()
}

fn on_lines(context: &mut CallContext, shape: &Shape, lines: Vec<f64>) -> Outcome<Vec<f64>> {
    let lines = line_numbers(context, lines, "lines")?;
    context.spend(16 * shape.parts.len())?;
    let chosen =
        code::lines(shape).enumerate().filter(|(_, line)| line.is_some_and(|line| has(&lines, line)));
    Ok(chosen.map(|(index, _)| index as f64).collect())
}

#[allow(clippy::too_many_arguments)]
fn listing(
    context: &mut CallContext,
    source: Arc<str>,
    language: Arc<str>,
    size: Option<f64>,
    align: Word<Align>,
    has_numbers: bool,
    focus: Option<Vec<f64>>,
    font: Option<FontList>,
) -> Outcome<()> {
    if source.chars().nth(MOST_CHARACTERS).is_some() {
        let fault = Fault::new(format!("a listing cannot be longer than {MOST_CHARACTERS} characters"));
        return Err(fault.arg("source").hint("draw it a page at a time"));
    }
    let language =
        language_named(&language).map_err(|flaw| Fault::new(flaw.message).arg("language").hint(flaw.hint))?;
    context.spend(WORK_PER_CHARACTER * source.len())?;
    let pen = context.canvas().pen.font;
    let font = FontList::font(font)?.then(&Font::monospace()).then(&context.fonts().get(pen));
    let setting = code::set(&source, &Style { language, align: align.0, has_numbers, font });
    text::warning(&setting.missing).into_iter().for_each(|warning| context.warn(warning));
    let shape = match focus.map(|lines| line_numbers(context, lines, "focus")).transpose()? {
        Some(lines) => Arc::new(code::focused(&setting.shape, |line| has(&lines, line))),
        None => setting.shape.clone(),
    };
    context.canvas().lettering(shape, size);
    Ok(())
}

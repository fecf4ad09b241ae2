//! LaTeX's mathematics as shapes, laid out by RaTeX in KaTeX's fonts.
//!
//! ```text
//! source --script--> tokens --RaTeX--> tree --tree--> marked tree --RaTeX--> boxes --parts--> shape
//! ```

mod accents;
mod boxes;
mod brackets;
mod directions;
mod find;
mod fonts;
mod marks;
mod mistakes;
mod parse;
mod parts;
mod prose;
mod script;
mod spacing;
mod structures;
mod symbols;
mod tokens;
mod tree;

use std::sync::{Arc, LazyLock, Mutex};

pub(crate) use find::find;
use kurbo::Affine;

use ratex_parser::ParseNode;
use ratex_types::math_style::MathStyle;
use script::{Script, Values};
use tree::{Look, Rewriter};

use super::text::{Align, Font, MOST_CHARACTERS, Setting};
use crate::base::threads::lock;
use crate::base::{Flaw, Recent};
use crate::vector::Shape;

/// The most that the lengths in a formula may add up to.
const MOST_EMS: f64 = 2000.0;
/// Enough for RaTeX's recursion and ours at the deepest nesting, even unoptimised.
const STACK: usize = 8 << 20;

#[derive(Default)]
pub(crate) struct Style {
    pub align: Align,
    /// The source is words, with mathematics between `$` signs.
    pub is_prose: bool,
    /// What prose wraps to, in ems.
    pub width: Option<f64>,
    /// For the characters that KaTeX's fonts lack.
    pub font: Font,
}

/// In ems, and centred on y = 0. `values` are what `#1` and the rest stand for. Formulas in use are laid out once.
pub(crate) fn set(source: &Arc<str>, values: Vec<String>, style: &Style) -> Result<Arc<Setting>, Flaw> {
    type Key = (Arc<str>, Vec<String>, (Align, bool, Option<u64>, u64));
    static CACHE: LazyLock<Mutex<Recent<Key, Arc<Setting>>>> =
        LazyLock::new(|| Mutex::new(Recent::new(32 << 20)));

    let key = (
        source.clone(),
        values,
        (style.align, style.is_prose, style.width.map(f64::to_bits), style.font.key()),
    );
    if let Some(known) = lock(&CACHE).get(&key) {
        return Ok(known);
    }
    let made = Arc::new(build(source, Values::Given(&key.1), style)?);
    let bytes = source.len() + key.1.iter().map(String::len).sum::<usize>() + 56 * made.shape.size();
    lock(&CACHE).insert(key, made.clone(), bytes);
    Ok(made)
}

/// What is wrong with a source, whatever its values. `is_quoted` if it was written between double quotes.
pub(crate) fn check(source: &str, is_quoted: bool, is_prose: bool) -> Option<Flaw> {
    let style = Style { is_prose, ..Style::default() };
    let lost = is_quoted.then(|| mistakes::lost_backslash(source)).flatten();
    lost.or_else(|| build(&source.into(), Values::Unknown, &style).err())
}

fn build(source: &Arc<str>, values: Values, style: &Style) -> Result<Setting, Flaw> {
    if let Some((at, _)) = source.char_indices().nth(MOST_CHARACTERS) {
        return Err(mistakes::too_long(at..source.len()));
    }
    let script = Script::new(source, values, style.is_prose)?;
    stacker::grow(STACK, || lay_out(source, &script, style))
}

fn lay_out(source: &Arc<str>, script: &Script, style: &Style) -> Result<Setting, Flaw> {
    let (mut rewriter, align) = (Rewriter::new(script, style), style.align);
    let look = Look::new(if style.is_prose { MathStyle::Text } else { MathStyle::Display });
    let mut items = rewriter.items(parse::parse(script)?, look)?;
    let levels = rewriter.wraps_leftwards.then(|| directions::resolve(&mut items, &mut rewriter.marks));
    let boxed = |nodes: &[ParseNode]| rewriter.laid_out(nodes, look);
    let (laid, middle, baseline) = if style.is_prose {
        let (laid, middle) = prose::lines(items, style.width, align, levels, &boxed);
        (laid, middle, 0.0)
    } else {
        let is_lines =
            |item: &spacing::Item| matches!(item.node, ParseNode::Array { add_jot: Some(true), .. });
        let is_lines = items.len() == 1 && is_lines(&items[0]);
        let mut laid = boxed(&spacing::spaced(items));
        let baseline = is_lines.then(|| boxes::arrange_lines(&mut laid, align)).flatten();
        let middle = (laid.height - laid.depth) / 2.0;
        (laid, middle, baseline.unwrap_or(0.0))
    };
    ratex_layout::validate_layout(&laid).map_err(|_| mistakes::too_intricate(source))?;
    let to_pen = Affine::translate((align.left(laid.width), -middle));
    let width = laid.width;
    let shape =
        Shape { baseline: Some(baseline), ..parts::shape(laid, &rewriter.marks, source) }.transformed(to_pen);
    Ok(Setting { shape: Arc::new(shape), width, missing: rewriter.missing })
}

//! Finds, before the first frame, the characters written out in a call that none of a script's fonts has.

use crate::compiler::check::Review;
use crate::compiler::check::tree::CodeId;
use crate::library::prelude::*;
use crate::typeset::text::{self, Font, MOST_CHARACTERS, TextStyle};

pub(super) fn declare(library: &mut Library) {
    library.language.table.reviews.push(Box::new(missing_characters));
}

/// Which font a call gets is known only when it runs, so here all that the script names count.
fn missing_characters(script: &Review) -> Vec<(CodeId, Diagnostic)> {
    let (mut fonts, mut calls) = (Vec::<Font>::new(), Vec::new());
    let mut has_mistake = false;
    for (body, code) in script.all() {
        code.value.walk(&mut |expr| match &expr.kind {
            // It has been reported, and may be a font that did not load.
            Kind::Block(items) if items.is_empty() && expr.ty.is_unknown() => has_mistake = true,
            Kind::Literal(value) => {
                let items = value.refs.iter().flat_map(|it| std::iter::once(it).chain(&it.list().items.refs));
                fonts.extend(items.filter_map(Ref::borrowed::<Font>).cloned());
            }
            Kind::Native(native, args) => {
                let params = &script.signature(*native).params;
                if params.first() == Some(&"string") && params.contains(&"font") {
                    calls.extend(
                        args.first().and_then(|arg| written(script, arg)).map(|it| (body, it, expr.span)),
                    );
                }
            }
            _ => {}
        });
    }
    calls.retain(|(_, string, _)| !string.is_ascii() && string.chars().count() <= MOST_CHARACTERS);
    let Some(Ok(font)) = (!calls.is_empty() && !has_mistake).then(|| Font::joined(&fonts)) else {
        return Vec::new();
    };
    let style = TextStyle { font, ..TextStyle::default() };
    let warning =
        |(body, string, span)| Some((body, text::warning(&text::setting(string, &style).missing)?.at(span)));
    calls.into_iter().filter_map(warning).take(limits::MESSAGES).collect()
}

/// A string that is written out, there or as a top-level value.
fn written<'a>(script: &Review<'a>, arg: &'a Expr) -> Option<&'a str> {
    let expr = if let Kind::Global(body) = &arg.kind { &script.code(*body).value } else { arg };
    match &expr.kind {
        Kind::Literal(value) if expr.ty == Type::Text => Some(value.refs.first()?.text()),
        _ => None,
    }
}

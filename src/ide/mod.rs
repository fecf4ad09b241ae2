//! Answers about a script that is being typed, and so is mostly broken. Nothing of the script is run.

mod calls;
mod completion;

use std::sync::Arc;

pub(crate) use calls::{OpenCall, Overload, call_at_end};
pub(crate) use completion::completions;

use crate::base::{Assets, FileId, SourceFile, Span};
use crate::compiler::check::table::Table;
use crate::compiler::check::{DefinitionKind, Report, Request, check};
use crate::compiler::syntax::token::Kind;
use crate::compiler::syntax::tokens;
use crate::ir::Type;

pub(crate) struct Document {
    pub table: &'static Table,
    pub assets: Arc<Assets>,
    pub source: SourceFile,
}

/// What an editor shows of a name or an expression.
#[cfg_attr(not(test), expect(dead_code, reason = "the REPL needs only the fields"))]
pub(crate) struct Hover {
    /// `None` if a mistake hides it.
    pub ty: Option<Type>,
    /// Where the script defines it, with the file that that is in.
    pub definition: Option<(SourceFile, Span)>,
    /// What may follow a dot after it.
    pub fields: Vec<String>,
}

impl Document {
    /// Of the narrowest thing at this byte.
    pub fn hover(&self, offset: usize) -> Hover {
        let Report { sources, definitions, probed, .. } = self.check(Some(offset));
        let is_here =
            |span: Span| span.file == FileId(0) && (span.start..span.end).contains(&(offset as u32));
        let (ty, definition, fields) = match (probed, definitions.into_iter().find(|it| is_here(it.span))) {
            (Some(probed), _) => (Some(probed.ty), probed.definition, probed.fields),
            (_, Some(it)) => (
                if let DefinitionKind::Value(ty) = it.kind { Some(ty) } else { None },
                Some(it.span),
                Vec::new(),
            ),
            _ => Default::default(),
        };
        let definition = definition.map(|span| (sources.file(span.file).clone(), span));
        Hover { ty: ty.filter(|ty| !ty.is_unknown()), definition, fields }
    }

    fn with_text(&self, text: String) -> Document {
        Document { assets: self.assets.clone(), source: SourceFile { text, ..self.source.clone() }, ..*self }
    }

    fn check(&self, probe: Option<usize>) -> Report {
        let main = self.with_text(closed(&self.source.text)).source;
        let (table, assets) = (self.table, self.assets.clone());
        check(Request { table, assets, main, overrides: &[], queries: &[], probe })
    }
}

/// With the brackets that it leaves open closed at its end.
fn closed(text: &str) -> String {
    let mut open = Vec::new();
    for token in tokens(text) {
        match token.kind.closer() {
            Some(Kind::CloseRound) => open.push(")"),
            Some(Kind::CloseSquare) => open.push("]"),
            Some(Kind::CloseQuote) => open.push(token.text(text)),
            Some(_) => open.push("}"),
            None => _ = open.pop_if(|_| token.kind.closes()),
        }
    }
    [text].into_iter().chain(open.into_iter().rev()).collect()
}

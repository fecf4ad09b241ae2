//! Strings set as flat shapes: text, formulas and code.

pub(crate) mod code;
pub(crate) mod formula;
pub(crate) mod text;

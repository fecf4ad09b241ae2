//! Strings set as flat shapes: text, formulas and code.

pub(crate) mod text;

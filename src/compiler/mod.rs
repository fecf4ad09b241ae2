//! From the text of a script to its IR. Knows no topic of the language but through the table that it is handed.

pub(crate) mod check;
pub(crate) mod fingerprint;
pub(crate) mod lower;
pub(crate) mod syntax;

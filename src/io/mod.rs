//! File formats: what a script loads, and what is exported. Knows nothing of the language.

pub(crate) mod export;
pub(crate) mod formats;

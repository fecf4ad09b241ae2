//! The statements that the compiler handles itself.

#[cfg(test)]
mod editor_grammar;
pub(crate) mod statements;

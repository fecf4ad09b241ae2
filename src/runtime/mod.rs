//! A compiled script at work: its settings, what has been simulated of it, and its frames.

pub(crate) mod script;
pub(crate) mod timeline;
pub(crate) mod world;

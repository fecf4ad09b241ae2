//! A compiled script at work: its settings, what has been simulated of it, and its frames.

pub(crate) mod script;
pub(crate) mod simulated;
pub(crate) mod timeline;
pub(crate) mod world;

use simulated::SimulatedKind;

use crate::compiler::check::table::Table;
use crate::exec::Native;

/// All that the topics have declared.
#[derive(Default)]
pub(crate) struct Language {
    pub table: Table,
    /// By `NativeId`.
    pub natives: Vec<&'static Native>,
    /// By `KindId`.
    pub kinds: Vec<SimulatedKind>,
}

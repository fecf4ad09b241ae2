//! The passes in which a statement may be run, which the compiler and the canvas both know.

/// How much of the drawing is wanted. Reading a node runs its statement again for just enough.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Pass {
    /// Only where nodes are.
    Place,
    /// Their shapes too.
    Measure,
    /// Those of hidden nodes too.
    Reveal,
    /// The shapes that show, with style, camera and lights.
    #[default]
    Draw,
}

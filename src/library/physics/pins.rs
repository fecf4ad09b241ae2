//! The values that cloth and soft bodies keep in their fields.

use std::sync::{Arc, LazyLock};

use glam::DVec3;

use crate::base::diagnostic::suggest;
use crate::engines::physics::soft::SoftMesh;
use crate::exec::data::{Data, Named};
use crate::exec::{Fault, Native, Outcome};
use crate::ir::value::{Object, ObjectKind, Type, Value, View};

/// The words for a cloth's `pin`.
pub(crate) const EDGES: [&str; 5] = ["left", "right", "top", "bottom", "corners"];

/// Some of those, as [`Pins::Edges`] has them.
pub(crate) static EDGE_BITS: LazyLock<Native> = LazyLock::new(|| {
    Native::new(|words: Vec<Arc<str>>| -> Outcome<f64> {
        let bit = |word: &Arc<str>| {
            EDGES.iter().position(|edge| **edge == **word).map(|at| 1u32 << at).ok_or_else(|| {
                let hint = suggest(word, EDGES, "it is one of").unwrap_or_default();
                Fault::new(format!("`pin` cannot be `{word}`")).hint(hint)
            })
        };
        words.iter().try_fold(0, |bits, word| Ok(bits | bit(word)?)).map(f64::from)
    })
});

/// The words for a soft body's `pin`, and which way each side faces.
pub(crate) const SIDES: [(&str, DVec3); 6] = [
    ("left", DVec3::NEG_X),
    ("right", DVec3::X),
    ("top", DVec3::Y),
    ("bottom", DVec3::NEG_Y),
    ("front", DVec3::Z),
    ("back", DVec3::NEG_Z),
];

pub(crate) enum Pins {
    /// A bit for each of [`EDGES`].
    Edges(u32),
    /// Each a column and a row.
    Crossings(Vec<DVec3>),
}

impl Data for Pins {
    fn ty() -> Type {
        Type::record([("crossings".into(), Vec::<DVec3>::ty()), ("edges".into(), Type::NUMBER)])
    }

    fn take(from: &mut View) -> Pins {
        match (Vec::take(from), f64::take(from)) {
            (crossings, 0.0) => Pins::Crossings(crossings),
            (_, edges) => Pins::Edges(edges as u32),
        }
    }

    fn put(self, out: &mut Value) {
        let (crossings, edges) = match self {
            Pins::Edges(edges) => (Vec::new(), f64::from(edges)),
            Pins::Crossings(crossings) => (crossings, 0.0),
        };
        crossings.put(out);
        edges.put(out);
    }
}

impl Object for SoftMesh {
    fn describe(&self) -> String {
        format!("solid of {} elements", self.solid.corners.len())
    }
}

impl Named for SoftMesh {
    const KIND: ObjectKind = ObjectKind { name: "solid", blends: false };
}

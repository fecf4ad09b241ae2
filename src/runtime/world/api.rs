//! What users of the library can ask of a [`Script`].

use super::World;
use crate::ir::value::{Notation, Type, Typed};
use crate::runtime::script::{Error, Script};
use crate::scene::Picture;

/// The value of an expression at one frame. It displays as a script would write it.
#[derive(Clone, Debug)]
pub struct Value(Typed);

impl Script {
    /// The value of an expression, which may use the script's names, at a frame.
    pub fn value(&self, expression: &str, frame: f64) -> Result<Value, Error> {
        let script = self.with_queries(&[expression.into()])?;
        World::new(&script).value(0, frame).map(Value).map_err(|fault| script.error(fault))
    }

    /// The picture of a frame, at the script's own size.
    pub fn picture(&self, frame: f64) -> Result<Picture, Error> {
        let mut picture = Picture::default();
        World::new(self).picture(frame, &mut picture).map_err(|fault| self.error(fault))?;
        Ok(picture)
    }
}

impl Value {
    /// The number, if it is one.
    pub fn number(&self) -> Option<f64> {
        matches!(self.0.ty, Type::Number(_)).then(|| self.0.value.nums[0])
    }

    /// As JSON: a vector is `[x, y, z]`, a rotation `[w, x, y, z]`, a colour `[r, g, b, a]`, a record an object.
    pub fn to_json(&self) -> String {
        self.0.show(Notation::Json)
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.0.show(Notation::Exact))
    }
}

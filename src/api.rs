//! What users of the library can ask of a [`Script`], which is where the runtime is handed the language.

use std::path::Path;
use std::sync::Arc;

use crate::base::{SourceFile, limits};
use crate::ir::{Notation, Type, Typed};
use crate::library::LANGUAGE;
use crate::library::files::viewer::source_of;
use crate::runtime::script::{Error, Options, Script};
use crate::runtime::world::World;
use crate::scene::Picture;

/// The value of an expression at one frame. It displays as a script would write it.
#[derive(Clone, Debug)]
pub struct Value(Typed);

impl Default for Options {
    fn default() -> Options {
        Options {
            language: &LANGUAGE,
            assets: Arc::default(),
            params: Vec::new(),
            size: None,
            samples: None,
            checkpoint_bytes: limits::CHECKPOINTS.get(),
            input: None,
            updates_references: false,
            is_only_checked: false,
            compiling: Default::default(),
        }
    }
}

impl Script {
    /// Reads and compiles a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Script, Error> {
        Script::open(path.as_ref(), &Options::default(), &[])
    }

    /// Compiles a script that has no file. The paths in it are relative to the current folder.
    pub fn from_source(text: &str) -> Result<Script, Error> {
        Script::compile(
            SourceFile { name: "script".into(), path: None, text: text.into() },
            &Options::default(),
            &[],
        )
    }

    /// Reads and compiles a file, together with some expressions to ask about.
    pub(crate) fn open(path: &Path, options: &Options, queries: &[String]) -> Result<Script, Error> {
        let file = source_of(&*options.assets.files, path)
            .map_err(|error| Error::new(vec![error], Arc::default(), vec![path.into()]))?;
        Script::compile(file, options, queries)
    }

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

//! The topics of the language, a folder each, with their statements, built-ins and entries in the manual.
//!
//! The checker, the interpreters, `anim doc`, completion and the reference page all read what is declared here.

mod actors;
mod arrays;
mod characters;
mod declaring;
mod drawing;
pub(crate) mod files;
mod graphs;
mod keyframes;
mod language;
mod maths;
mod nodes;
mod optimising;
mod paths;
mod physics;
mod prelude;
mod requiring;
mod rotations;
mod shapes;
mod testing;
#[cfg(test)]
mod tests;
mod time;
mod values;
mod writing;

use std::sync::LazyLock;

use declaring::Library;

use crate::runtime::Language;

pub(crate) static LANGUAGE: LazyLock<Language> = LazyLock::new(|| declared().language);

macro_rules! topics {
    ($($topic:ident)+) => {
        fn declared() -> Library {
            let mut library = Library::default();
            $($topic::declare(&mut library);)+
            library
        }

        #[cfg(test)]
        mod topic {
            $(#[test]
            fn $topic() {
                crate::library::tests::test_topic(stringify!($topic), crate::library::$topic::declare);
            })+
        }
    };
}

// In the order of the manual. Of built-ins that share a name, a call takes the first that fits.
topics!(language time maths values keyframes rotations arrays optimising paths drawing writing nodes files actors physics characters shapes graphs testing);

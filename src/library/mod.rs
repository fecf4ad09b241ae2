//! The one table of built-ins, where the language meets the libraries below it. The
//! checker, the interpreters, `anim doc`, completion and the reference page all read this table, and a test
//! runs every example in it.
//!
//! Each topic's file has a `declare` function. An entry gives a signature, a sentence of manual, an example,
//! and how it runs; parameter and result types are those of the Rust closure:
//!
//! ```text
//! table.add("hsl(hue, saturation, lightness, alpha = 1)", "A colour by its hue.", "hsl(0, 1, 0.5) ~= red")
//!     .pure(|hue: f64, saturation: f64, lightness: f64, alpha: f64| Color::from_hsl(...));
//! ```

pub(crate) mod actors;
pub(crate) mod characters;
pub(crate) mod drawing;
pub(crate) mod files;
pub(crate) mod keyframes;
pub(crate) mod language;
pub(crate) mod maths;
pub(crate) mod nodes;
mod paths;
pub(crate) mod physics;
pub(crate) mod rotations;
pub(crate) mod testing;
pub(crate) mod time;
pub(crate) mod values;

use std::sync::LazyLock;

use crate::compiler::check::table::Table;

pub(crate) static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    language::statements::declare(&mut table);
    time::clock::declare(&mut table);
    maths::numbers::declare(&mut table);
    maths::random::declare(&mut table);
    values::lists::declare(&mut table);
    values::rearranging::declare(&mut table);
    values::strings::declare(&mut table);
    values::colors::declare(&mut table);
    keyframes::manual::declare(&mut table);
    keyframes::easing::declare(&mut table);
    rotations::functions::declare(&mut table);
    paths::declare(&mut table);
    drawing::pen::declare(&mut table);
    drawing::images::declare(&mut table);
    drawing::solids::declare(&mut table);
    drawing::meshes::declare(&mut table);
    drawing::flat::declare(&mut table);
    drawing::marks::declare(&mut table);
    drawing::trails::declare(&mut table);
    drawing::l_systems::declare(&mut table);
    drawing::view::declare(&mut table);
    nodes::reading::declare(&mut table);
    files::load::declare(&mut table);
    actors::rules::declare(&mut table);
    actors::near::declare(&mut table);
    actors::neighbourhood::declare(&mut table);
    actors::steering::declare(&mut table);
    actors::goal_fields::declare(&mut table);
    actors::memory::declare(&mut table);
    actors::input::declare(&mut table);
    physics::rigid::declare(&mut table);
    characters::manual::declare(&mut table);
    characters::poses::declare(&mut table);
    characters::figures::declare(&mut table);
    characters::models::declare(&mut table);
    characters::clip_editing::declare(&mut table);
    characters::clip_fitting::declare(&mut table);
    testing::pixels::declare(&mut table);
    testing::looks_like::declare(&mut table);
    table
});

//! The one integration test binary, with a module for each topic.

mod actors;
mod as_saved;
mod broken_files;
mod capture_files;
mod characters;
mod command_line;
mod confinement;
mod data_files;
mod default_view;
mod drawing;
mod encodings;
mod export;
mod farming;
mod folder;
mod fonts;
mod glb;
mod length;
mod limits;
mod manual;
mod marker_files;
mod marking;
mod mistakes;
mod motion;
mod motion_editing;
mod optimizing;
mod physics;
mod reference;
mod repl;
#[cfg(unix)]
mod repl_terminal;
mod repl_window;
mod screen;
mod scripts;
mod seeing_motion;
mod svg;
#[cfg(unix)]
mod terminal;
mod warnings;
mod window;

//! The mathematics of graphs: scales and their ticks, and the lines and surfaces of functions.
//!
//! Lines are in a graph's *box*: its centre is the origin, and its units are those outside the graph.

pub(crate) mod contour;
pub(crate) mod lines;
pub(crate) mod sampling;
mod scale;
pub(crate) mod sheet;
pub(crate) mod ticks;
mod window;

pub(crate) use scale::Scale;
pub(crate) use window::Window;

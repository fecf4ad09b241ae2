//! The numerical work of crowds: steering, and routes over a floor.

pub(crate) mod goal_field;
pub(crate) mod steering;

//! Loading files.

pub(crate) mod load;

//! The operators of rotations.

use std::sync::LazyLock;

use glam::{DQuat, DVec3};

use crate::exec::Native;
use crate::geometry::rotation;

/// `a * b`. Renormalised, so that a rotation built up over many steps stays one.
pub(crate) static COMPOSE: LazyLock<Native> =
    LazyLock::new(|| Native::new(|a: DQuat, b: DQuat| (a * b).normalize()));

/// `r * v`
pub(crate) static TURN: LazyLock<Native> = LazyLock::new(|| Native::new(|r: DQuat, v: DVec3| r * v));

/// The turn from one rotation to another, as an axis in the world times an angle.
pub(crate) static CHANGE: LazyLock<Native> =
    LazyLock::new(|| Native::new(|from: DQuat, to: DQuat| from * rotation::turn_between(from, to)));

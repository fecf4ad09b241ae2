//! What rides on a joint and is not a mesh.

use crate::scene::{Label, Lamp, Outline, Sprite, Stroke};

/// In its joint's space.
#[derive(Clone, Debug)]
pub(crate) enum Mark {
    Stroke(Stroke),
    Sprite(Sprite),
    Outline(Outline),
    Label(Label),
    Lamp(Lamp),
}

//! The two methods that go along the chain a joint at a time. Each function is one iteration.

use glam::{DQuat, DVec3};

use super::chain::{Chain, across, angle_about};

/// Cyclic coordinate descent: from the tip to the root, each joint points the end at the target.
pub(super) fn ccd(chain: &mut Chain, target: DVec3) {
    let (mut end, bones) = (chain.end(), chain.bones());
    for link in chain.links[..bones].iter_mut().rev() {
        let arm = end - link.position;
        end = link.position + link.aim(arm, target - link.position, across(arm)) * arm;
    }
    chain.place();
}

/// Forward and backward reaching: the bones are dragged to the target by the end, then back by the root.
pub(super) fn fabrik(chain: &mut Chain, target: DVec3) {
    let bones = chain.bones();
    let mut dragged = vec![target; bones + 1];
    for index in (1..bones).rev() {
        let back = (chain.links[index].position - dragged[index + 1]).normalize_or_zero();
        dragged[index] = dragged[index + 1] + back * chain.links[index + 1].offset.length();
    }

    let (mut position, mut parent) = (chain.root(), DQuat::IDENTITY);
    for index in 0..bones {
        let offset = chain.links[index + 1].offset;
        let link = &mut chain.links[index];
        link.facing = parent * link.turn.rotation;
        let bone = link.facing * offset;
        link.aim(bone, dragged[index + 1] - position, across(bone));
        parent = link.facing;
        position += parent * offset;
    }
    chain.place();

    // Points say nothing of roll, which decides the plane that a hinge below can bend in.
    if chain.links[..bones].iter().any(|link| !link.socket.freedom.is_free()) {
        roll(chain, target);
    }
}

/// Turns each joint, from the tip up, about the one axis that dragging cannot use well: a hinge's own, or a ball joint's bone.
fn roll(chain: &mut Chain, target: DVec3) {
    let mut end = chain.end();
    for index in (0..chain.bones()).rev() {
        let bone = (chain.links[index + 1].position - chain.links[index].position).try_normalize();
        let link = &mut chain.links[index];
        let Some(axis) = link.hinge_axis().or(bone) else { continue };
        let arm = end - link.position;
        let angle = angle_about(axis, arm, target - link.position, chain.length);
        end = link.position + link.spin(DQuat::from_axis_angle(axis, angle)) * arm;
    }
    chain.place();
}

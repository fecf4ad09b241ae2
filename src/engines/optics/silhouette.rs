//! What a body hides from a camera. The body is a rod round each bone.

use glam::DVec3;

use crate::engines::rig::Pose;

struct Rod {
    from: DVec3,
    along: DVec3,
    radius: f64,
}

pub(crate) struct Silhouette(Vec<Rod>);

impl Rod {
    /// The point of its axis that is nearest to `point`, once `flattened` has been applied to both.
    fn nearest(&self, point: DVec3, flattened: impl Fn(DVec3) -> DVec3) -> DVec3 {
        let along = flattened(self.along);
        let share = flattened(point - self.from).dot(along) / along.length_squared().max(f64::MIN_POSITIVE);
        self.from + self.along * share.clamp(0.0, 1.0)
    }
}

impl Silhouette {
    /// No rod is thicker than it is long, so fingers stay thin.
    pub fn of(pose: &Pose, thickness: f64) -> Silhouette {
        let rod = |joint: usize| {
            let from = pose.position(pose.joint(joint).parent?);
            let along = pose.position(joint) - from;
            Some(Rod { from, along, radius: thickness.min(along.length()) / 2.0 })
        };
        Silhouette((0..pose.locals().len()).filter_map(rod).collect())
    }

    /// A rod does not hide what is inside it, such as the markers at its own joints.
    pub fn hides(&self, point: DVec3, eye: DVec3) -> bool {
        let (direction, distance) = (eye - point).normalize_and_length();
        let across = |offset: DVec3| offset.reject_from_normalized(direction);
        self.0.iter().any(|rod| {
            let passed = rod.nearest(point, across) - point;
            across(passed).length() < rod.radius
                && (0.0..distance).contains(&passed.dot(direction))
                && rod.nearest(point, |offset| offset).distance(point) > rod.radius
        })
    }
}

//! Places a camera that looks one way so that all it must hold is in the picture.

use glam::{DMat3, DVec2, DVec3};

use super::things::{ground_of, reach_of, things};
use crate::geometry::Bounds;
use crate::scene::{Camera, Focus, Label, Projection, Scene};

/// A little narrower than the default of `camera`, which flatters a subject that fills the picture.
const FOV: f64 = 35f64.to_radians();
/// How much of the picture's width or height a frame may take before the view backs away from it.
const MOST_FILL: f64 = 0.97;
const LABEL_FILL: f64 = 0.94;

/// How far things go in each of [`Framing::directions`].
pub(super) type Reaches = [f64; 6];

#[derive(Clone, Copy, Debug)]
pub(super) struct Framing {
    /// Right, up and towards the camera.
    axes: DMat3,
    /// How fast the sides open, across and upwards.
    spread: DVec2,
}

impl Framing {
    /// `back` leads from the subject to the camera. The subject takes `fill` of the picture's width or height.
    pub fn new(back: DVec3, aspect: f64, fill: f64) -> Framing {
        let right = DVec3::Y.cross(back).normalize();
        Framing {
            axes: DMat3::from_cols(right, back.cross(right), back),
            spread: DVec2::new(aspect, 1.0) * libm::tan(FOV / 2.0) * fill,
        }
    }

    /// Out through the right, top, left and bottom of the view; towards the camera; and away from it.
    pub fn directions(&self) -> [DVec3; 6] {
        let DVec2 { x, y } = self.spread;
        [[1.0, 0.0, x], [0.0, 1.0, y], [-1.0, 0.0, x], [0.0, -1.0, y], [0.0, 0.0, 1.0], [0.0, 0.0, -1.0]]
            .map(|direction| self.axes * DVec3::from(direction))
    }

    /// Those that give this camera, if it looks this way.
    fn reaches_of(&self, camera: &Camera) -> Reaches {
        let directions = self.directions();
        std::array::from_fn(|at| directions[at].dot(if at < 4 { camera.position } else { camera.target }))
    }

    /// It stands where the opposite sides meet.
    pub fn camera(&self, [right, top, left, bottom, nearest, behind]: Reaches) -> Camera {
        let (high, low, farthest) = (DVec2::new(right, top), -DVec2::new(left, bottom), -behind);
        let middle = high.midpoint(low);
        let meeting = ((high - low) / (2.0 * self.spread)).max_element();
        let distance = meeting.max(nearest + 0.05 * (nearest - farthest));
        Camera {
            position: self.axes * middle.extend(distance),
            target: self.axes * middle.extend(nearest.midpoint(farthest)),
            up: DVec3::Y,
            projection: Projection::Perspective { fov: FOV },
            focus: Focus::default(),
        }
    }
}

/// The room that a label takes, which is the same on the screen however far away the camera is.
#[derive(Clone, Copy)]
pub(super) struct Caption {
    pub point: DVec3,
    /// About the point, in halves of the picture's height.
    bounds: Bounds,
}

impl Caption {
    pub fn of(label: &Label) -> Caption {
        let own = Some(crate::scene::bounds_of(&label.shape)).filter(|it| !it.is_empty());
        let corners = own.into_iter().flat_map(|it| [it.min, it.max]).map(|it| it * f64::from(label.size));
        Caption { point: label.point, bounds: Bounds::of(corners) }
    }
}

/// `camera`, backed away until these labels are whole. One that is nearly as large as the picture cannot be.
pub(super) fn with_room_for(captions: &[Caption], mut camera: Camera, aspect: f64) -> Camera {
    let Some(back) = (camera.position - camera.target).try_normalize() else { return camera };
    let (framing, most) = (Framing::new(back, aspect, LABEL_FILL), DVec2::new(aspect, 1.0) * 1.5);
    let directions = framing.directions();
    let fits = |it: &&Caption| {
        (it.bounds.max - it.bounds.min).truncate().abs().cmplt(most).all() && it.point.is_finite()
    };
    // Each move makes the labels larger in the world, by less than the move before.
    for _ in 0..16 {
        let own = framing.reaches_of(&camera);
        let mut reaches = own;
        for Caption { point, bounds } in captions.iter().filter(fits) {
            let unit = (camera.position - *point).dot(back) * libm::tan(FOV / 2.0);
            for corner in [bounds.min, bounds.max].map(|corner| *point + framing.axes * corner * unit) {
                (0..4).for_each(|side| reaches[side] = reaches[side].max(directions[side].dot(corner)));
            }
        }
        if reaches == own {
            break;
        }
        camera = framing.camera(reaches);
    }
    camera
}

/// The view of a script that sets no camera.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DefaultView {
    pub camera: Camera,
    /// The picture's width over its height.
    pub aspect: f64,
    /// Whether it backs away from a frame that would not be whole in it.
    pub gives_way: bool,
    /// What lies lower has fallen away.
    pub(super) lowest: f64,
    /// Whether the ground may run out of the picture.
    pub(super) crops_ground: bool,
}

impl DefaultView {
    /// It backs away no further than it must, so it moves as smoothly as the scene does.
    pub fn camera_for(&self, scene: &Scene) -> Camera {
        let Camera { position, target, .. } = self.camera;
        let Some(back) = (position - target).try_normalize().filter(|_| self.gives_way) else {
            return self.camera;
        };
        let framing = Framing::new(back, self.aspect, MOST_FILL);
        let (directions, is_ground) = (framing.directions(), self.crops_ground.then(|| ground_of(scene)));
        let sides = &directions[..4];
        let own = framing.reaches_of(&self.camera);
        let mut reaches = own;
        for thing in things(scene).filter(|thing| !is_ground.as_ref().is_some_and(|it| it(thing))) {
            if thing.bounds.min.y >= self.lowest {
                thing.stretch(sides, &mut reaches);
            } else if thing.bounds.max.y >= self.lowest {
                thing.each_piece(|piece| {
                    for (reach, side) in reaches.iter_mut().zip(sides).filter(|_| piece.min.y >= self.lowest)
                    {
                        *reach = reach.max(reach_of(piece, *side));
                    }
                });
            }
        }
        if reaches == own { self.camera } else { framing.camera(reaches) }
    }
}

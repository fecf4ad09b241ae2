//! The camera and the lights, in world space.

use glam::{DAffine3, DVec3, Vec3};

use super::Environment;
use super::draw_list::Items;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Camera {
    pub position: DVec3,
    pub target: DVec3,
    /// Roughly up; it may be parallel to the line of sight.
    pub up: DVec3,
    pub projection: Projection,
    pub focus: Focus,
}

impl Camera {
    /// A flat scene's: it shows this height round `center`.
    pub fn over(center: DVec3, height: f64, up: DVec3) -> Camera {
        let (position, target) = (center.with_z(height), center.with_z(0.0));
        Camera {
            position,
            target,
            up,
            projection: Projection::Orthographic { height },
            focus: Focus::default(),
        }
    }
}

/// A thin lens. By default it is a pinhole, through which all is sharp.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Focus {
    /// Along the line of sight to what is sharp. `None` is that of the target.
    pub distance: Option<f64>,
    /// The lens's diameter.
    pub aperture: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Projection {
    /// `fov` is vertical.
    Perspective {
        fov: f64,
    },
    Orthographic {
        height: f64,
    },
}

impl Projection {
    /// How much of the world the picture's height takes in, at a distance from the camera.
    pub fn height_at(self, distance: f64) -> f64 {
        match self {
            Projection::Perspective { fov } => 2.0 * distance * libm::tan(fov / 2.0),
            Projection::Orthographic { height } => height,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Lighting {
    pub suns: Items<Sun>,
    pub lamps: Items<Lamp>,
    /// `None` leaves it to the renderer.
    pub ambient: Option<f32>,
    /// Multiplies all the light of lit surfaces.
    pub exposure: Option<f32>,
    pub fog: Option<Fog>,
    pub environment: Option<Environment>,
    pub bloom: Option<Bloom>,
    pub occlusion: Option<Occlusion>,
}

impl Lighting {
    /// Whether the renderer is to supply the light.
    pub fn is_default(&self) -> bool {
        self.suns.is_empty() && self.lamps.is_empty() && self.environment.is_none()
    }

    /// Whether it has anything that belongs to a whole frame, as lamps do not.
    pub fn has_more_than_lamps(&self) -> bool {
        !self.suns.is_empty()
            || self.ambient.is_some()
            || self.exposure.is_some()
            || self.fog.is_some()
            || self.environment.is_some()
            || self.bloom.is_some()
            || self.occlusion.is_some()
    }

    pub(super) fn add_sun(&mut self, sun: Sun) {
        if sun.owner.is_none() || self.suns.iter().all(|other| other.owner != sun.owner) {
            self.suns.0.push(sun);
        }
    }

    /// Takes in what was drawn after it, and leaves that without suns or lamps.
    pub(super) fn absorb(&mut self, later: &mut Lighting) {
        later.suns.0.drain(..).for_each(|sun| self.add_sun(sun));
        self.lamps.0.append(&mut later.lamps.0);
        self.ambient = later.ambient.or(self.ambient);
        self.exposure = later.exposure.or(self.exposure);
        self.fog = later.fog.or(self.fog);
        self.environment = later.environment.clone().or(self.environment.take());
        self.bloom = later.bloom.or(self.bloom);
        self.occlusion = later.occlusion.or(self.occlusion);
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fog {
    /// Linear light.
    pub color: Vec3,
    /// What leaves 1/e of a thing's own colour.
    pub distance: f64,
    /// The air is clear up to this far from the camera.
    pub start: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bloom {
    pub strength: f32,
    /// About how far the glow reaches, as a share of the picture's height.
    pub size: f32,
}

/// Ambient occlusion.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Occlusion {
    /// The power to which the open share of the sky is raised.
    pub strength: f32,
    /// `None` leaves it to the renderer.
    pub radius: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sun {
    /// The way the light travels, of unit length.
    pub direction: DVec3,
    /// Linear light. At 1, a white matte surface that faces it is white.
    pub color: Vec3,
    /// The angle across its disc, which softens shadows.
    pub size: f32,
    /// `None` casts them only if it is the first sun.
    pub shadows: Option<bool>,
    /// Names a model's sun, which shines only once however many copies of the model are drawn.
    pub owner: Option<usize>,
}

impl Sun {
    pub const fn new(direction: DVec3, color: Vec3) -> Sun {
        Sun { direction, color, size: 0.0, shadows: None, owner: None }
    }
}

/// Light from a point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lamp {
    pub position: DVec3,
    /// Linear light, as for a sun: at a distance of 1, if it fades.
    pub color: Vec3,
    /// With the square of the distance.
    pub fades: bool,
    pub shadows: bool,
    /// Multiplies its highlights.
    pub specular: f32,
    /// Across its bulb, which softens shadows.
    pub size: f64,
    /// glTF's: it fades to nothing there. May be infinite.
    pub range: f64,
    pub cone: Option<Cone>,
}

/// What a spot lights. Between the two angles from its axis, it fades as glTF's does.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cone {
    /// Of unit length.
    pub axis: DVec3,
    pub inner: f64,
    pub outer: f64,
}

impl Lamp {
    /// One that shines all round, fades and casts shadows.
    pub fn new(position: DVec3, color: Vec3) -> Lamp {
        Lamp {
            position,
            color,
            fades: true,
            shadows: true,
            specular: 1.0,
            size: 0.0,
            range: f64::INFINITY,
            cone: None,
        }
    }

    /// As a part of a figure, which is lit alike at any size: `transform` multiplies lengths by `scale`.
    pub fn transformed(&self, transform: DAffine3, scale: f64) -> Lamp {
        let turn = |cone: Cone| Cone {
            axis: transform.transform_vector3(cone.axis).normalize_or(cone.axis),
            ..cone
        };
        Lamp {
            position: transform.transform_point3(self.position),
            color: if self.fades { self.color * (scale * scale) as f32 } else { self.color },
            size: self.size * scale,
            range: self.range * scale,
            cone: self.cone.map(turn),
            ..*self
        }
    }
}

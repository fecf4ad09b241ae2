//! What a loaded model's joints carry besides surfaces: lights, cameras, points and lines.

use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::{Part, Pose};
use crate::scene::{Cone, Lamp, Projection, Sun};

#[derive(Clone, Debug)]
pub(crate) struct Fittings {
    pub lights: Vec<Light>,
    pub cameras: Vec<Viewpoint>,
    pub sketches: Vec<Sketch>,
    /// Each hides a joint's whole branch while it is under a half.
    pub switches: Vec<(usize, Setting)>,
    /// The values at rest of the settings that clips change. A pose has them among its weights, after its morphs'.
    pub dials: Vec<f64>,
    /// How long a unit of the file is in the figure's space. Lamps and glass go by it, to look alike at any size.
    pub scale: f64,
}

/// A number of the file.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Setting {
    Fixed(f64),
    /// An index into [`Fittings::dials`].
    Dial(usize),
}

/// It shines along its joint's -z.
#[derive(Clone, Debug)]
pub(crate) struct Light {
    /// Its address tells a light from all but its own copies.
    pub name: Arc<str>,
    pub joint: usize,
    pub kind: LightKind,
    /// Linear light.
    pub color: [Setting; 3],
    pub intensity: Setting,
    /// The strength that an intensity of 1 stands for.
    pub gain: f64,
    /// `None` is as for a script's light.
    pub shadows: Option<bool>,
    pub is_hidden: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum LightKind {
    Sun,
    /// A spot has an inner and an outer angle from its axis.
    Lamp {
        range: f64,
        angles: Option<[Setting; 2]>,
    },
}

/// A light in the figure's space.
pub(crate) enum Shining {
    Sun(Sun),
    Lamp(Lamp),
}

/// A camera that looks along its joint's -z, with y up.
#[derive(Clone, Debug)]
pub(crate) struct Viewpoint {
    pub name: String,
    pub joint: usize,
    pub is_orthographic: bool,
    /// Its vertical field of view, or else half its height.
    pub opening: Setting,
}

/// Points or lines. They are the vertices of a part with no triangles, so that they bend as a surface would.
#[derive(Clone, Debug)]
pub(crate) struct Sketch {
    pub part: Part,
    pub marks: Marks,
}

#[derive(Clone, Debug)]
pub(crate) enum Marks {
    /// Every vertex is a dot of this width.
    Points(f64),
    /// The vertices of each unbroken line.
    Lines(Arc<[Vec<u32>]>),
}

impl Default for Fittings {
    fn default() -> Fittings {
        let (lights, cameras, sketches, switches, dials) = Default::default();
        Fittings { lights, cameras, sketches, switches, dials, scale: 1.0 }
    }
}

impl Fittings {
    /// The same on a skeleton whose joints have moved to `places`.
    pub(super) fn renumbered(&self, places: &[usize]) -> Fittings {
        let mut all = self.clone();
        let lights = all.lights.iter_mut().map(|light| &mut light.joint);
        let cameras = all.cameras.iter_mut().map(|camera| &mut camera.joint);
        let switches = all.switches.iter_mut().map(|(joint, _)| joint);
        lights.chain(cameras).chain(switches).for_each(|joint| *joint = places[*joint]);
        all.sketches.iter_mut().for_each(|sketch| sketch.part.renumber(places));
        all
    }
}

impl Setting {
    pub fn at(self, pose: &Pose) -> f64 {
        match self {
            Setting::Fixed(value) => value,
            Setting::Dial(dial) => pose.weights()[pose.skeleton().morphs.len() + dial],
        }
    }
}

impl Pose {
    /// Whether each joint is switched off, or hangs from one that is. Empty if none is.
    pub fn switched_off(&self) -> Vec<bool> {
        let mut is_off = Vec::new();
        for (joint, _) in self.skeleton().fittings.switches.iter().filter(|(_, it)| it.at(self) < 0.5) {
            is_off.resize(self.locals().len(), false);
            if !is_off[*joint] {
                is_off[self.skeleton().branch(*joint)].fill(true);
            }
        }
        is_off
    }

    /// Where one of a joint's axes points, even if the joint is scaled to nothing.
    pub fn pointing(&self, joint: usize, axis: DVec3) -> DVec3 {
        let placed = self.placed()[joint];
        placed.transform.transform_vector3(axis).normalize_or(placed.rotation * axis)
    }
}

impl Light {
    /// As in glTF, the scale of its joint changes neither its strength nor its range.
    pub fn shining(&self, pose: &Pose) -> Shining {
        let (axis, scale) = (pose.pointing(self.joint, DVec3::NEG_Z), pose.skeleton().fittings.scale);
        let color = DVec3::from(self.color.map(|part| part.at(pose))) * self.intensity.at(pose) * self.gain;
        let single = |color: DVec3| color.as_vec3().max(Vec3::ZERO).min(Vec3::splat(1e12));
        match self.kind {
            LightKind::Sun => Shining::Sun(Sun {
                shadows: self.shadows,
                owner: Some(self.name.as_ptr().addr()),
                ..Sun::new(axis, single(color))
            }),
            LightKind::Lamp { range, angles } => {
                let cone = angles.map(|[inner, outer]| {
                    let outer = outer.at(pose).clamp(0.0, std::f64::consts::FRAC_PI_2);
                    Cone { axis, inner: inner.at(pose).clamp(0.0, outer), outer }
                });
                let plain = Lamp::new(pose.position(self.joint), single(color * scale * scale));
                Shining::Lamp(Lamp {
                    range: range * scale,
                    cone,
                    shadows: self.shadows != Some(false),
                    ..plain
                })
            }
        }
    }
}

impl Viewpoint {
    pub fn projection(&self, pose: &Pose) -> Projection {
        let opening = self.opening.at(pose).abs();
        match self.is_orthographic {
            true => {
                Projection::Orthographic { height: 2.0 * opening.max(1e-12) * pose.skeleton().fittings.scale }
            }
            false => Projection::Perspective { fov: opening.clamp(1e-6, 179_f64.to_radians()) },
        }
    }
}

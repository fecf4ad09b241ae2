//! One moment of a scene, as the tree of things that glTF would have.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::forms::{Finish, Look, is_rigged};
use super::materials::loses_glow;
use crate::base::random::{combine, hash_text};
use crate::engines::rig::{Figure, Part, Skeleton, Skinning};
use crate::geometry::rotation::look_rotation;
use crate::scene::nodes::scale_and_rotation;
use crate::scene::{Canvas, DrawList, Instance, Lamp, Nesting, Origins, Projection, Scene, Sun};
use crate::vector::Blend;

/// The same for one thing at every moment.
pub(super) type Id = u64;

/// What changes about a thing: its translation, rotation and scale, and the numbers that its [`Content`] names.
pub(super) const CHANNELS: usize = 4;
pub(super) const TRANSLATION: usize = 0;
pub(super) const ROTATION: usize = 1;
pub(super) const SCALE: usize = 2;
pub(super) const NUMBERS: usize = 3;

#[derive(Clone)]
pub(super) enum Content {
    Node(Arc<str>),
    /// Its joints come straight after it.
    Figure(Arc<Skeleton>),
    Joint(Arc<Skeleton>, usize),
    /// Its numbers are the weights of its blend shapes if it is rigged, and otherwise its [`shear`].
    Shape(Arc<Look>),
    /// Its numbers are its field of view or 0, its height or 0, and its distance from what it looks at.
    Camera,
    /// A light's numbers are its colour times its strength, and then a spot's inner and outer angles.
    Sun(Sun),
    Lamp(Lamp),
}

pub(super) struct Thing {
    pub id: Id,
    pub parent: Option<Id>,
    pub content: Content,
    placement: [f32; 10],
    numbers: Vec<f32>,
}

impl Thing {
    pub fn channel(&self, channel: usize) -> &[f32] {
        match channel {
            TRANSLATION => &self.placement[..3],
            ROTATION => &self.placement[3..7],
            SCALE => &self.placement[7..],
            _ => &self.numbers,
        }
    }

    pub fn look(&self) -> Option<&Arc<Look>> {
        if let Content::Shape(look) = &self.content { Some(look) } else { None }
    }
}

#[derive(Default)]
pub(crate) struct Snapshot {
    /// Each after its parent.
    pub(super) things: Vec<Thing>,
    /// What glTF cannot hold of it.
    pub(super) lost: BTreeSet<&'static str>,
    by_id: HashMap<Id, usize>,
    /// The middle of each shape, in the world.
    centres: Vec<DVec3>,
    /// How many things of each origin there have been.
    namesakes: HashMap<Id, u64>,
}

/// A parent, and where it is in the world as the file has it.
type Anchor = (Option<Id>, DAffine3);
const TOP: Anchor = (None, DAffine3::IDENTITY);

type Decomposed = (DVec3, DQuat, DVec3);

/// JSON has no infinity.
fn single(number: f64) -> f32 {
    if number.is_nan() { 0.0 } else { number.clamp(-1e30, 1e30) as f32 }
}

impl Snapshot {
    pub fn of(canvas: &Canvas, origins: &Origins, figures: &[Figure]) -> Snapshot {
        let (mut snapshot, scene) = (Snapshot::default(), &canvas.scene);
        let (instances, nesting) = (&scene.world.instances, Nesting::of(scene));
        let (mut anchors, mut owners) = (Vec::<Anchor>::new(), vec![Some(TOP); instances.len()]);
        for (node, &origin) in canvas.nodes.iter().zip(&origins.nodes) {
            let parent = node.parent.map_or(TOP, |parent| anchors[parent]);
            let id = snapshot.identify(parent.0, combine(origin, hash_text(&node.name)));
            let (translation, rotation, mut scale) = nearest(&local(parent, node.transform));
            // Under a node that is flat, its children could not be placed, so they are flattened instead.
            if scale != DVec3::ZERO {
                scale = DVec3::select(scale.cmpeq(DVec3::ZERO), DVec3::ONE, scale);
            }
            let content = Content::Node(node.name.clone());
            snapshot.push(id, parent.0, content, (translation, rotation, scale), &[]);
            let placed = DAffine3::from_scale_rotation_translation(scale, rotation, translation);
            let anchor = (Some(id), parent.1 * placed);
            let drawn = node.drawn.start.instances..node.drawn.end.instances;
            owners.iter_mut().take(drawn.end).skip(drawn.start).for_each(|owner| *owner = Some(anchor));
            anchors.push(anchor);
        }
        for figure in figures.iter().filter(|figure| !figure.parts.is_empty()) {
            let drawn = figure.first_instance..figure.first_instance + figure.parts.len();
            // The pieces of a body that has broken are drawn in place of its figure.
            let is_erased = |it: &Instance| scene.mesh(it).positions.is_empty();
            if let Some([Some(owner), ..]) = owners.get(drawn.clone())
                && !instances[drawn.clone()].iter().all(is_erased)
            {
                snapshot.figure(figure, *owner, (scene, &nesting), &origins.instances[drawn.clone()]);
                owners[drawn].fill(None);
            }
        }
        for ((instance, owner), &origin) in instances.iter().zip(owners).zip(&origins.instances) {
            let mesh = scene.mesh(instance);
            let middle = mesh.bounds.min.midpoint(mesh.bounds.max);
            snapshot.centres.push(instance.transform.transform_point3(middle));
            if let Some(owner) = owner {
                let (part, finish) = (Part::plain(mesh.clone(), 0), finish(scene, &nesting, instance));
                let look = Look { part, finish, skinning: Skinning::Linear, figure: None };
                let id = snapshot.identify(owner.0, origin);
                snapshot.shape(id, owner.0, local(owner, instance.transform), look, Vec::new());
            }
        }
        snapshot.camera_and_lights(scene, origins);
        let DrawList { instances: _, strokes, sprites, arts, groupings: _, volumes } = &scene.world;
        snapshot.lose(!strokes.is_empty(), "lines");
        snapshot.lose(!sprites.is_empty(), "sprites");
        snapshot.lose(!volumes.is_empty(), "smoke and volumes");
        snapshot.lose(arts.iter().any(|art| art.is_text) || !scene.labels.is_empty(), "text");
        snapshot.lose(arts.iter().any(|art| !art.is_text), "shapes that are not extruded");
        for group in nesting.groups.iter().filter(|group| group.is_in_world) {
            snapshot.lose(group.opacity > 0.0 && group.opacity < 1.0, "the fading of a group as one");
            snapshot
                .lose(group.layer.mask.is_some() || group.layer.blend != Blend::Normal, "masks and blends");
        }
        snapshot.lose(!scene.overlay.is_empty(), "the overlay");
        snapshot.lose(scene.lighting.ambient.is_some(), "ambient light");
        snapshot.lose(scene.lighting.environment.is_some(), "an environment or a sky");
        let lighting = &scene.lighting;
        snapshot.lose(lighting.fog.is_some(), "fog");
        snapshot.lose(lighting.exposure.is_some_and(|exposure| exposure != 1.0), "the exposure");
        snapshot.lose(lighting.bloom.is_some(), "bloom");
        snapshot.lose(lighting.occlusion.is_some(), "ambient occlusion");
        snapshot.lose(scene.camera.is_some_and(|camera| camera.focus.aperture > 0.0), "depth of field");
        let is_soft =
            lighting.suns.iter().any(|sun| sun.size > 0.0) || lighting.lamps.iter().any(|it| it.size > 0.0);
        snapshot.lose(is_soft, "the softness of shadows");
        snapshot.lose(lighting.lamps.iter().any(|lamp| !lamp.fades), "the even strength of a `light`");
        snapshot
    }

    pub(super) fn get(&self, id: Id) -> Option<&Thing> {
        self.by_id.get(&id).map(|&at| &self.things[at])
    }

    /// The square of the distance from a point to the shapes, by their median.
    pub(super) fn squared_reach(&self, from: DVec3) -> f64 {
        let squares = self.centres.iter().map(|centre| centre.distance_squared(from));
        let mut squares: Vec<f64> = squares.filter(|square| (1e-12..1e30).contains(square)).collect();
        let middle = squares.len() / 2;
        if squares.is_empty() { 1.0 } else { *squares.select_nth_unstable_by(middle, f64::total_cmp).1 }
    }

    fn lose(&mut self, is_lost: bool, what: &'static str) {
        self.lost.extend(is_lost.then_some(what));
    }

    /// Things of one origin go by their order.
    fn identify(&mut self, parent: Option<Id>, origin: u64) -> Id {
        let name = combine(parent.unwrap_or(0), origin);
        let count = self.namesakes.entry(name).or_default();
        *count += 1;
        combine(name, *count)
    }

    fn push(&mut self, id: Id, parent: Option<Id>, content: Content, placement: Decomposed, numbers: &[f64]) {
        let (t, r, s) = (placement.0, placement.1.normalize(), placement.2);
        let placement = [t.x, t.y, t.z, r.x, r.y, r.z, r.w, s.x, s.y, s.z].map(single);
        self.by_id.insert(id, self.things.len());
        let numbers = numbers.iter().copied().map(single).collect();
        self.things.push(Thing { id, parent, content, placement, numbers });
    }

    fn shape(&mut self, id: Id, parent: Option<Id>, local: DAffine3, look: Look, weights: Vec<f64>) {
        if look.part.mesh.triangles.is_empty() {
            return;
        }
        self.lose(look.finish.material.wire, "wireframes");
        self.lose(look.finish.material.additive, "additive blending");
        self.lose(look.finish.material.finish.mirror > 0.0, "mirrors");
        self.lose(loses_glow(&look.finish.material, &look.part.mesh), "the pattern of a glow");
        let is_dual = look.part.skin.is_some() && look.skinning == Skinning::DualQuaternion;
        self.lose(is_dual, "dual-quaternion skinning");
        let (placement, numbers) =
            if is_rigged(&look.part) { (self.unsheared(&local), weights) } else { shear(&local) };
        self.push(id, parent, Content::Shape(Arc::new(look)), placement, &numbers);
    }

    fn unsheared(&mut self, local: &DAffine3) -> Decomposed {
        let (translation, rotation, scale) = nearest(local);
        let kept = DMat3::from_quat(rotation) * DMat3::from_diagonal(scale);
        let is_kept = kept.abs_diff_eq(local.matrix3, 1e-3 * scale.abs().max_element());
        self.lose(!is_kept, "the shear of a figure");
        (translation, rotation, scale)
    }

    fn figure(
        &mut self,
        figure: &Figure,
        owner: Anchor,
        (scene, nesting): (&Scene, &Nesting),
        origins: &[u64],
    ) {
        // A skin cannot be hidden without its joints, so a figure with other parts is another figure.
        let skeleton = figure.pose.skeleton();
        let joints = skeleton.joints().iter();
        let joints =
            joints.flat_map(|joint| [hash_text(&joint.name), joint.parent.map_or(u64::MAX, |it| it as u64)]);
        let parts = figure.parts.iter().flat_map(|part| {
            let triangles = if is_rigged(part) { part.mesh.triangles.len() } else { 0 };
            [part.joint, part.targets.len(), part.skin.is_some().into(), triangles].map(|it| it as u64)
        });
        let id = self.identify(owner.0, joints.chain(parts).chain(origins.iter().copied()).fold(0, combine));
        let placement = self.unsheared(&local(owner, figure.transform));
        self.push(id, owner.0, Content::Figure(skeleton.clone()), placement, &[]);

        let member = |index: usize| combine(id, index as u64);
        for (index, (joint, local)) in skeleton.joints().iter().zip(figure.pose.locals()).enumerate() {
            let (parent, content) =
                (joint.parent.map_or(id, member), Content::Joint(skeleton.clone(), index));
            let placement = (local.offset, local.turn.rotation, local.scale);
            self.push(member(index), Some(parent), content, placement, &[]);
        }
        for (index, part) in figure.parts.iter().enumerate() {
            let finish = finish(scene, nesting, &scene.world.instances[figure.first_instance + index]);
            let look = Look { part: part.clone(), finish, skinning: figure.skinning, figure: Some(id) };
            let weights = part.targets.iter().map(|target| target.amount(figure.pose.weights())).collect();
            let own = member(skeleton.joints().len() + index);
            self.shape(own, Some(member(part.joint)), part.transform, look, weights);
        }
    }

    /// A camera, a sun and a spot point along their -z.
    fn camera_and_lights(&mut self, scene: &Scene, origins: &Origins) {
        if let Some(camera) = scene.camera {
            let back = camera.position - camera.target;
            let numbers = match camera.projection {
                Projection::Perspective { fov } => [fov, 0.0, back.length()],
                Projection::Orthographic { height } => [0.0, height, back.length()],
            };
            let (id, rotation) = (self.identify(None, hash_text("camera")), look_rotation(back, camera.up));
            self.push(id, None, Content::Camera, (camera.position, rotation, DVec3::ONE), &numbers);
        }
        for (sun, &origin) in scene.lighting.suns.iter().zip(&origins.suns) {
            let id = self.identify(None, combine(origin, hash_text("sun")));
            let placement = (DVec3::ZERO, look_rotation(-sun.direction, DVec3::Y), DVec3::ONE);
            self.push(id, None, Content::Sun(*sun), placement, &sun.color.as_dvec3().to_array());
        }
        for (lamp, &origin) in scene.lighting.lamps.iter().zip(&origins.lamps) {
            let id = self.identify(None, combine(origin, hash_text(lamp_name(lamp))));
            let rotation = lamp.cone.map_or(DQuat::IDENTITY, |cone| look_rotation(-cone.axis, DVec3::Y));
            let angles = lamp.cone.into_iter().flat_map(|cone| [cone.inner, cone.outer]);
            let numbers: Vec<f64> = lamp.color.as_dvec3().to_array().into_iter().chain(angles).collect();
            self.push(id, None, Content::Lamp(*lamp), (lamp.position, rotation, DVec3::ONE), &numbers);
        }
    }
}

/// What a script calls it.
pub(super) fn lamp_name(lamp: &Lamp) -> &'static str {
    match lamp.cone {
        Some(_) => "spot",
        None if lamp.fades => "lamp",
        None => "light",
    }
}

fn finish(scene: &Scene, nesting: &Nesting, instance: &Instance) -> Finish {
    let material = scene.materials[instance.paint.material as usize].clone();
    Finish { color: nesting.faded(instance.paint).color, material }
}

fn local((_, parent): Anchor, world: DAffine3) -> DAffine3 {
    Some(parent.inverse() * world).filter(DAffine3::is_finite).unwrap_or(DAffine3::IDENTITY)
}

fn nearest(local: &DAffine3) -> Decomposed {
    let (scale, rotation) = scale_and_rotation(local);
    (local.translation, rotation, scale)
}

/// Splits a transform into a placement, and before it a shear that adds `a` x to y, and `b` x + `c` y to z. The
/// numbers are a, b, c and the a c that normals need.
fn shear(local: &DAffine3) -> (Decomposed, Vec<f64>) {
    let (translation, rotation, lengths) = nearest(local);
    let DMat3 { x_axis, y_axis, z_axis } = DMat3::from_quat(rotation).transpose() * local.matrix3;
    let scale = DVec3::new(x_axis.x, y_axis.y, z_axis.z);
    // The rest is rounding.
    let slope = |part: f64, length: f64, own: f64| {
        Some(part / own).filter(|slope| part.abs() > 1e-7 * length.abs() && slope.is_finite()).unwrap_or(0.0)
    };
    let (a, b) = (slope(x_axis.y, lengths.x, scale.y), slope(x_axis.z, lengths.x, scale.z));
    let c = slope(y_axis.z, lengths.y, scale.z);
    ((translation, rotation, scale), vec![a, b, c, a * c])
}

//! Makes joints of nodes, at rest and in each take, with their pivots and fixed rotations folded in.
//!
//! A node may refuse its parent's scale, as Maya's joints do, or take it along its own axes. A joint can do neither, so
//! its scale is divided by its parent's. That fails where the parent's is uneven or zero: then the parent's joint stays
//! unscaled, and a nameless child of it carries the scale, the meshes and the ordinary children.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, DVec4};
use ufbx::{ElementType, InheritMode, Node};

use super::curves::{Animated, Quantity, Take, rotation};
use super::{Reading, property, vector};
use crate::base::text_file::spelled;
use crate::engines::rig::{Interpolation, Joint, Keys, Property};
use crate::geometry::rotation::EulerOrder;
use crate::io::formats::model::{ReadError, ReadResult};

/// Scales that differ by less than this part are even; exporters' rounding leaves about a hundredth of it.
const UNEVEN: f64 = 2e-4;

pub(super) struct Tree<'a> {
    /// Parents first. The scene's own root is among them only if a skin needs it.
    pub nodes: Vec<&'a Node>,
    /// By a node's number in the file.
    places: Vec<Place>,
    /// For each joint.
    parents: Vec<Option<usize>>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    joint: usize,
    /// The joint that has its scale.
    body: usize,
    is_shown: bool,
}

fn number(node: &Node) -> usize {
    node.element.typed_id as usize
}

fn parent(node: &Node) -> Option<&Node> {
    node.parent.as_deref().filter(|parent| !parent.is_root)
}

/// The node's parent, if it does not take that one's scale in the ordinary way.
fn refused(node: &Node) -> Option<&Node> {
    parent(node).filter(|_| node.inherit_mode != InheritMode::Normal)
}

/// The node whose scale multiplies this one's, axis by axis.
fn lender(node: &Node) -> Option<&Node> {
    refused(node).and(node.inherit_scale_node.as_deref()).filter(|lender| !lender.is_root)
}

fn xyz() -> EulerOrder {
    EulerOrder::from_index(0)
}

/// From a mesh's space to its node's. Children do not inherit it.
pub(super) fn geometric_transform(node: &Node) -> DAffine3 {
    let given = |name| property(&node.element.props, name);
    DAffine3::from_scale_rotation_translation(
        given("GeometricScaling").unwrap_or(DVec3::ONE),
        rotation(given("GeometricRotation").unwrap_or_default(), xyz()),
        given("GeometricTranslation").unwrap_or_default(),
    )
}

/// Whether each node has a scale of its own that cannot be divided out, at rest or at any key.
fn uneven_scales(reading: &Reading) -> ReadResult<Vec<bool>> {
    let is_uneven = |scale: DVec3| {
        scale.max_element() - scale.min_element() > UNEVEN * scale.abs().max_element() || scale.x.abs() < 1e-9
    };
    let scene = reading.scene;
    let mut found: Vec<bool> =
        scene.nodes.iter().map(|it| is_uneven(vector(it.local_transform.scale))).collect();
    for prop in scene.anim_layers.iter().flat_map(|layer| &layer.anim_props) {
        if prop.element.type_ == ElementType::Node && prop.prop_name == "Lcl Scaling" {
            for curve in prop.anim_value.curves.iter().flatten() {
                reading.spend(&prop.element, curve.keyframes.len())?;
                let scale = |time| vector(ufbx::evaluate_anim_value_vec3(&prop.anim_value, time));
                found[prop.element.typed_id as usize] |=
                    curve.keyframes.iter().any(|key| is_uneven(scale(key.time)));
            }
        }
    }
    Ok(found)
}

impl<'a> Tree<'a> {
    pub fn of(reading: &Reading<'a>) -> ReadResult<Tree<'a>> {
        let (scene, mut is_uneven) = (reading.scene, uneven_scales(reading)?);
        let places = vec![Place::default(); scene.nodes.len()];
        let mut tree = Tree { nodes: Vec::new(), places, parents: Vec::new() };
        let mut waiting: Vec<&Node> = scene.root_node.children.iter().rev().map(|it| &**it).collect();
        if waiting.is_empty() {
            return Err(ReadError::new(reading.file, "", "it has no meshes or bones"));
        }
        while let Some(node) = waiting.pop() {
            is_uneven[number(node)] |= lender(node).is_some_and(|lender| is_uneven[number(lender)]);
            let is_split =
                is_uneven[number(node)] && node.children.iter().any(|child| refused(child).is_some());
            tree.add(node, is_split);
            let mut children: Vec<&Node> = node.children.iter().map(|it| &**it).collect();
            // What hangs from the nameless child must come straight after it.
            children.sort_by_key(|child| is_split && refused(child).is_some());
            waiting.extend(children.into_iter().rev());
        }
        if scene.skin_clusters.iter().any(|it| it.bone_node.as_ref().is_some_and(|bone| bone.is_root)) {
            tree.add(&scene.root_node, false);
        }
        Ok(tree)
    }

    fn add(&mut self, node: &'a Node, is_split: bool) {
        let (joint, above) = (self.parents.len(), parent(node).map(|parent| self.places[number(parent)]));
        self.parents.push(above.map(|above| if refused(node).is_some() { above.joint } else { above.body }));
        self.parents.extend(is_split.then_some(Some(joint)));
        // Hiding bones only clears the view of them. Of several levels of detail, the first is the finest.
        let is_in_view = parent(node).is_none_or(|parent| {
            let is_coarse =
                parent.attrib_type == ElementType::LodGroup && number(&parent.children[0]) != number(node);
            !is_coarse && self.is_shown(parent)
        });
        let is_blinking = |it: &ufbx::Prop| it.flags.has_any(ufbx::PropFlags::ANIMATED);
        let is_visible = node.visible
            || node.bone.is_some()
            || node.element.props.find_prop("Visibility").is_some_and(is_blinking);
        self.places[number(node)] =
            Place { joint, body: self.parents.len() - 1, is_shown: is_in_view && is_visible };
        self.nodes.push(node);
    }

    /// The joint that moves as the node does.
    pub fn body(&self, node: &Node) -> usize {
        self.places[number(node)].body
    }

    pub fn is_shown(&self, node: &Node) -> bool {
        self.places[number(node)].is_shown
    }

    pub fn joints(&self, reading: &Reading) -> ReadResult<Vec<Joint>> {
        let mut joints: Vec<Joint> =
            self.parents.iter().map(|&parent| Joint::free("", parent, DVec3::ZERO)).collect();
        for node in &self.nodes {
            joints[self.places[number(node)].joint].name = spelled(&node.element.name);
        }
        for Keys { property, values, .. } in self.keys(reading, &Take::default())? {
            match property {
                Property::Offset(joint) => joints[joint].offset = values[0].truncate(),
                Property::Rotation(joint) => joints[joint].socket.rest = DQuat::from_vec4(values[0]),
                Property::Scale(joint) => joints[joint].scale = values[0].truncate(),
                Property::Weight(_) => {}
            }
        }
        Ok(joints)
    }

    /// The offset, rotation and scale of every node.
    pub fn keys(&self, reading: &Reading, take: &Take) -> ReadResult<Vec<Keys>> {
        // Each node's scale with what it is lent, at the file's own times.
        let (mut keys, mut scales) = (Vec::new(), vec![None::<Keys>; self.places.len()]);
        for &node in &self.nodes {
            let (Place { joint, body, .. }, motion) = (self.places[number(node)], Motion::of(node, take));
            let [above, lent] = [refused(node), lender(node)].map(|it| scales[number(it?)].as_ref());
            let is_above_split = self.parents[joint] != parent(node).map(|parent| self.body(parent));
            let others = above.iter().chain(&lent).flat_map(|scale| scale.times.iter().copied()).collect();
            let times = take.times(reading, &node.element, &motion.properties, others)?;

            let mut tracks = [const { Vec::new() }; 4];
            for &time in &times {
                let [above, lent] =
                    [above, lent].map(|it| it.map_or(DVec3::ONE, |it| it.sample(time).truncate()));
                let (offset, rotation, scale) = motion.at(time);
                let (offset, divisor) =
                    if is_above_split { (offset * above, DVec3::ONE) } else { (offset, above) };
                // Even scales pass through zero only for a moment.
                let shrink = DVec3::select(divisor.cmpeq(DVec3::ZERO), DVec3::ONE, divisor.recip());
                let own = if joint == body { scale * lent * shrink } else { shrink };
                let values =
                    [offset.extend(0.0), rotation.into(), own.extend(0.0), (scale * lent).extend(0.0)];
                if !values.iter().all(|value| value.as_vec4().is_finite()) {
                    return Err(reading.fault(&node.element, "its position, rotation or scale is not finite"));
                }
                tracks.iter_mut().zip(values).for_each(|(track, value)| track.push(value));
            }
            let [offsets, rotations, own, whole] = tracks;
            let from_start: Arc<[f64]> = times.iter().map(|time| time - take.begin).collect();
            keys.push(sampled(Property::Offset(joint), &from_start, offsets));
            keys.push(sampled(Property::Rotation(joint), &from_start, rotations));
            keys.push(sampled(Property::Scale(joint), &from_start, own));
            keys.extend((joint != body).then(|| sampled(Property::Scale(body), &from_start, whole.clone())));
            scales[number(node)] = Some(sampled(Property::Scale(body), &times.into(), whole));
        }
        Ok(keys)
    }
}

/// One key is enough for what does not change.
pub(super) fn sampled(property: Property, times: &Arc<[f64]>, values: Vec<DVec4>) -> Keys {
    let is_still = values.iter().all(|value| *value == values[0]);
    let (times, values) =
        if is_still { (times[..1].into(), vec![values[0]]) } else { (times.clone(), values) };
    Keys { property, interpolation: Interpolation::Linear, times, values }
}

/// What places a node in its parent.
struct Motion<'a> {
    properties: [Animated<'a>; 9],
    /// `None` if the node has its order and its fixed rotations switched off.
    order: Option<EulerOrder>,
}

impl<'a> Motion<'a> {
    fn of(node: &'a Node, take: &'a Take) -> Motion<'a> {
        // FBX lists yzx before yxz, and its last order is xyz again.
        let order = EulerOrder::from_index([0, 1, 3, 2, 4, 5, 0][node.rotation_order as usize]);
        let properties = [
            ("Lcl Translation", Quantity::Plain),
            ("RotationOffset", Quantity::Plain),
            ("RotationPivot", Quantity::Plain),
            ("PreRotation", Quantity::Plain),
            ("Lcl Rotation", Quantity::Degrees(order)),
            ("PostRotation", Quantity::Plain),
            ("ScalingOffset", Quantity::Plain),
            ("ScalingPivot", Quantity::Plain),
            ("Lcl Scaling", Quantity::Scale),
        ];
        let properties = properties.map(|(name, quantity)| take.animated(&node.element, name, quantity));
        Motion { properties, order: node.use_rotation_space.then_some(order) }
    }

    /// The offset, rotation and scale of T Roff Rp Rpre R Rpost⁻¹ Rp⁻¹ Soff Sp S Sp⁻¹.
    fn at(&self, time: f64) -> (DVec3, DQuat, DVec3) {
        let [t, r_off, rp, r_pre, r, r_post, s_off, sp, s] = self.properties.each_ref().map(|it| it.at(time));
        let turn = match self.order {
            Some(order) => rotation(r_pre, xyz()) * rotation(r, order) * rotation(r_post, xyz()).conjugate(),
            None => rotation(r, xyz()),
        };
        (t + r_off + rp + turn * (s_off + sp - s * sp - rp), turn, s)
    }
}

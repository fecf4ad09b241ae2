//! Poses and their joints as values: finding a joint by its name, and turning it.

use std::ops::Range;

use crate::base::listing;
use crate::engines::rig::{Pose, Skeleton, Turn};
use crate::geometry::blend::Channel;
use crate::library::prelude::*;

impl Object for Pose {
    fn describe(&self) -> String {
        format!("pose of {}", listed("joint", joint_names(self.skeleton())))
    }

    fn work(&self) -> usize {
        8 * self.locals().len()
    }

    fn flatten(&self, channels: &mut Vec<Channel>, nums: &mut Vec<f64>) {
        self.channels(channels);
        Pose::flatten(self, nums);
    }

    fn rebuild(&self, mut nums: &[f64]) -> Option<Arc<dyn Object>> {
        Some(Arc::new(Pose::rebuild(self, &mut nums)))
    }

    fn mismatch(&self, other: &dyn Object) -> Option<String> {
        let other = (other as &dyn std::any::Any).downcast_ref::<Pose>()?;
        (!self.skeleton().matches(other.skeleton()))
            .then(|| "poses of different skeletons cannot be blended".into())
    }
}

impl Named for Pose {
    const KIND: ObjectKind = ObjectKind { blends: true, ..ObjectKind::named("pose") };
}

/// One joint of a pose.
pub(crate) struct Joint {
    pub pose: Arc<Pose>,
    pub index: usize,
    /// Where it was looked for, which is where `[n]` finds its namesakes.
    among: Range<usize>,
}

impl Object for Joint {
    fn describe(&self) -> String {
        let [x, y, z] = self.pose.position(self.index).to_array().map(show_number);
        format!("joint {} at ({x}, {y}, {z})", self.name())
    }
}

named!(Joint: "joint");

pub(crate) fn joint_names(skeleton: &Skeleton) -> Vec<Arc<str>> {
    skeleton.joints().iter().map(|joint| joint.name.as_str().into()).collect()
}

/// "3 joints (hip, knee, foot)".
pub(crate) fn listed(noun: &str, names: Vec<Arc<str>>) -> String {
    let count = format!("{} {noun}{}", names.len(), if names.len() == 1 { "" } else { "s" });
    let mut seen = std::collections::BTreeSet::new();
    let names: Vec<Arc<str>> =
        names.into_iter().filter(|name| !name.is_empty() && seen.insert(name.clone())).collect();
    if names.is_empty() { count } else { format!("{count} ({})", names.join(", ")) }
}

/// `fields` may have been meant too.
pub(crate) fn unknown_joint(name: &str, known: &[&str], fields: &[&str]) -> (String, String) {
    // Models put the rig's name before each joint's: `mixamorig:Head`, `b_Head_05`.
    let longer = known.iter().filter(|known| known.to_lowercase().contains(&name.to_lowercase()));
    let hint = (nearest(name, known.iter().chain(fields).copied())
        .map(|meant| format!("did you mean `{meant}`?")))
    .or(longer.min_by_key(|known| known.len()).map(|longer| format!("did you mean `[{longer:?}]`?")))
    .or(listing(known, "the joints are"));
    (format!("there is no joint `{name}`"), hint.unwrap_or_else(|| "`joints(pose)` lists their names".into()))
}

/// A name that leads to each joint: the third `link` is `link[2]`.
pub(crate) fn distinct_names(skeleton: &Skeleton) -> Vec<Arc<str>> {
    let name = |(index, joint): (usize, &crate::engines::rig::Joint)| match skeleton
        .named(&joint.name)
        .partition_point(|namesake| *namesake < index)
    {
        0 => joint.name.as_str().into(),
        which => format!("{}[{which}]", joint.name).into(),
    };
    skeleton.joints().iter().enumerate().map(name).collect()
}

/// The two parts of a name such as `link[2]`.
pub(crate) fn numbered(name: &str) -> Option<(&str, usize)> {
    let (shared, which) = name.strip_suffix(']')?.rsplit_once('[')?;
    Some((shared, which.parse().ok()?))
}

/// The joints of that name among these: at least one.
pub(crate) fn find(skeleton: &Skeleton, name: &str, among: &Range<usize>) -> Outcome<Vec<usize>> {
    let named = match (skeleton.named(name), numbered(name)) {
        ([], Some((shared, which))) => skeleton.named(shared).get(which..=which).unwrap_or_default(),
        (all, _) => all,
    };
    let found: Vec<usize> = named.iter().copied().filter(|joint| among.contains(joint)).collect();
    if !found.is_empty() {
        return Ok(found);
    }
    if !named.is_empty() {
        let message = format!("`{name}` does not hang from this joint");
        return Err(Fault::new(message).hint("read it from the pose itself"));
    }
    let (message, hint) = unknown_joint(name, &skeleton.names().collect::<Vec<_>>(), &[]);
    Err(Fault::new(message).hint(hint))
}

/// Every joint that has one of these names.
pub(crate) fn joints_called(pose: &Pose, names: &[Arc<str>], arg: &'static str) -> Outcome<Vec<usize>> {
    let found = names
        .iter()
        .map(|name| find(pose.skeleton(), name, &everywhere(pose)).map_err(|fault| fault.arg(arg)));
    Ok(found.collect::<Outcome<Vec<_>>>()?.concat())
}

/// By joint, whether it is one of these or hangs from one. With no names, all are.
pub(super) fn limb_mask(pose: &Pose, joints: Option<&[Arc<str>]>) -> Outcome<Vec<bool>> {
    let mut mask = vec![joints.is_none(); pose.locals().len()];
    for joint in joints_called(pose, joints.unwrap_or_default(), "joints")? {
        mask[pose.skeleton().branch(joint)].fill(true);
    }
    Ok(mask)
}

pub(crate) fn everywhere(pose: &Pose) -> Range<usize> {
    0..pose.locals().len()
}

/// Which of `count` things a script means by `index`: a negative one counts from the last.
pub(crate) fn position_among(index: f64, count: usize) -> Option<usize> {
    let position = if index < 0.0 { index + count as f64 } else { index };
    (position.fract() == 0.0 && (0.0..count as f64).contains(&position)).then_some(position as usize)
}

impl Joint {
    pub fn first(pose: Arc<Pose>, name: &str, among: Range<usize>) -> Outcome<Arc<Joint>> {
        let index = find(pose.skeleton(), name, &among).map_err(|fault| fault.arg("name"))?[0];
        Ok(Arc::new(Joint { pose, index, among }))
    }

    pub fn name(&self) -> &str {
        &self.pose.skeleton().joints()[self.index].name
    }

    pub fn branch(&self) -> Range<usize> {
        self.pose.skeleton().branch(self.index)
    }

    pub fn turn(&self) -> Turn {
        self.pose.locals()[self.index].turn
    }

    pub fn namesake(&self, which: f64) -> Outcome<Arc<Joint>> {
        let (name, among) = (self.name(), self.among.clone());
        let all = find(self.pose.skeleton(), name, &among)?;
        let missing = || {
            Fault::new(format!("there is no `{name}[{}]`", show_number(which)))
                .arg("index")
                .hint(format!("there are {} of that name, numbered from 0", all.len()))
        };
        let index = all[position_among(which, all.len()).ok_or_else(missing)?];
        Ok(Arc::new(Joint { pose: self.pose.clone(), index, among }))
    }

    pub fn bones_up_to(&self, top: &Joint) -> Outcome<usize> {
        let skeleton = self.pose.skeleton();
        let above = skeleton.ancestors(self.index).position(|joint| joint == top.index);
        above.filter(|_| skeleton.matches(top.pose.skeleton())).map(|above| above + 1).ok_or_else(|| {
            Fault::new(format!("`{}` does not hang from this `{}`", self.name(), top.name())).arg("chain")
        })
    }

    pub fn angle(&self) -> Outcome<f64> {
        if self.pose.skeleton().joints()[self.index].socket.freedom.is_hinge() {
            return Ok(self.turn().angle);
        }
        Err(Fault::new(format!("`{}` is not a hinge, so it has no angle", self.name()))
            .hint("read its `.local_rotation`"))
    }

    /// `value` is an angle or a rotation.
    pub fn turned_to(&self, value: &[f64]) -> Outcome<Arc<Pose>> {
        let turn = turn_of(self.pose.skeleton(), self.index, value)?;
        Ok(Arc::new(self.pose.changed(|locals, _| locals[self.index].turn = turn)))
    }
}

/// `value` is an angle or a rotation, and must be the one that the joint takes.
fn turn_of(skeleton: &Skeleton, joint: usize, value: &[f64]) -> Outcome<Turn> {
    let crate::engines::rig::Joint { name, socket, .. } = &skeleton.joints()[joint];
    if !value.iter().all(|number| number.is_finite()) {
        return Err(Fault::new(format!("the turn given to `{name}` is not finite"))
            .hint("look for a division by zero"));
    }
    match (value, socket.freedom.is_hinge()) {
        (&[angle], true) => Ok(socket.at_angle(angle)),
        ([_], false) => Err(Fault::new(format!(
            "`{name}` is a ball joint, so it takes a rotation and not an angle"
        ))
        .hint("say which axis it turns about, as in `euler(x: 30deg)`; a joint with an `axis` is a hinge")),
        (_, true) => Err(Fault::new(format!("`{name}` is a hinge, so it takes an angle and not a rotation"))
            .hint("write one number, such as `30deg`")),
        (_, false) => Ok(socket.at_rotation(DQuat::from_slice(value), 0.0)),
    }
}

/// Takes a pose or a joint, then a name and a value for each change. The empty name is that joint's own.
pub(super) fn posed(Rest(args): Rest) -> Outcome<Arc<Pose>> {
    let first = &args[0].value.refs[0];
    let joint = first.object::<Joint>();
    let pose =
        joint.as_ref().map_or_else(|| Data::take(&mut args[0].value.view()), |joint| joint.pose.clone());
    let among = joint.as_ref().map_or(everywhere(&pose), |joint| joint.branch());
    let mut turns = Vec::new();
    for (pair, [name, Typed { ty, value }]) in args[1..].as_chunks().0.iter().enumerate() {
        let (name, blame) = (name.value.refs[0].text(), |fault: Fault| fault.arg_at(2 * pair + 2));
        let joints = match name {
            "" => vec![among.start],
            _ => find(pose.skeleton(), name, &among).map_err(|fault| fault.arg_at(2 * pair + 1))?,
        };
        let values: Vec<&[f64]> = match ty {
            Type::List(item) => value.refs[0].list().iter(item.layout()).map(|view| view.nums).collect(),
            _ => vec![&value.nums; joints.len()],
        };
        if values.len() != joints.len() {
            let message = format!(
                "this list has {} items, but {} joints are called `{name}`",
                values.len(),
                joints.len()
            );
            return Err(blame(Fault::new(message).hint("give one for each, or one value for them all")));
        }
        for (joint, value) in joints.into_iter().zip(values) {
            turns.push((joint, turn_of(pose.skeleton(), joint, value).map_err(blame)?));
        }
    }
    Ok(Arc::new(
        pose.changed(|locals, _| turns.into_iter().for_each(|(joint, turn)| locals[joint].turn = turn)),
    ))
}

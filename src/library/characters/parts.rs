//! Hiding, showing and painting the parts of a model or a pose by name.

use std::collections::BTreeSet;

use crate::engines::rig::{Model, Part, Pose, Skeleton};
use crate::library::prelude::*;

/// What has parts.
trait Owner: Named + Sized {
    fn skeleton(&self) -> &Skeleton;
    /// The same on a skeleton that differs only in its parts.
    fn on(&self, skeleton: Arc<Skeleton>) -> Self;
    /// What it takes to copy it.
    fn size(&self) -> usize;
}

impl Owner for Pose {
    fn skeleton(&self) -> &Skeleton {
        Pose::skeleton(self)
    }

    fn on(&self, skeleton: Arc<Skeleton>) -> Pose {
        Pose::on(self, skeleton)
    }

    fn size(&self) -> usize {
        self.locals().len() + self.weights().len()
    }
}

impl Owner for Model {
    fn skeleton(&self) -> &Skeleton {
        self.rest.skeleton()
    }

    fn on(&self, skeleton: Arc<Skeleton>) -> Model {
        let rest = Arc::new(self.rest.on(skeleton));
        let clips = self.clips.iter().map(|clip| Arc::new(clip.on(rest.clone()))).collect();
        Model { rest, clips, ..*self }
    }

    fn size(&self) -> usize {
        self.rest.size() + self.clips.len()
    }
}

fn labels(part: &Part) -> impl Iterator<Item = &str> {
    part.label.iter().flat_map(|label| &label.names).map(String::as_str)
}

/// Those of the joints that carry parts, and then those of the meshes and materials.
fn part_names(skeleton: &Skeleton) -> Vec<&str> {
    let joints = skeleton.parts.iter().map(|part| skeleton.joints()[part.joint].name.as_str());
    let mut seen = BTreeSet::from([""]);
    joints.chain(skeleton.parts.iter().flat_map(labels)).filter(|name| seen.insert(name)).collect()
}

fn no_part(skeleton: &Skeleton, name: &str) -> Fault {
    let hint = suggest(name, part_names(skeleton), "its parts are");
    let message = match skeleton.named(name) {
        [] => format!("there is no part `{name}`"),
        _ => format!("no part hangs from the joint `{name}`"),
    };
    Fault::new(message).arg("names").hint(hint.unwrap_or("this has no parts with names".into()))
}

/// Changes the parts of those names, and all that hang from joints of those names.
fn changed<T: Owner>(
    context: &mut CallContext,
    owner: &T,
    names: Typed,
    change: impl Fn(&mut Part),
) -> Outcome<Arc<T>> {
    let names: Vec<Arc<str>> = match &names.ty {
        Type::Text => vec![Data::take(&mut names.value.view())],
        ty if ty.fits(&<Vec<Arc<str>>>::ty()) => Data::take(&mut names.value.view()),
        ty => {
            let fault = Fault::new(format!("`names` must be a string or a list of strings, but is {ty}"));
            return Err(fault.arg("names").hint("`parts(model)` lists them"));
        }
    };
    let skeleton = owner.skeleton();
    context.spend(owner.size() + skeleton.parts.len() * (1 + names.len()))?;
    let mut parts = skeleton.parts.to_vec();
    for name in &names {
        let branches: Vec<_> = skeleton.named(name).iter().map(|&joint| skeleton.branch(joint)).collect();
        let is_meant = |part: &&mut Part| {
            labels(part).any(|own| own == &**name)
                || branches.iter().any(|branch| branch.contains(&part.joint))
        };
        let mut meant = parts.iter_mut().filter(is_meant).peekable();
        meant.peek().ok_or_else(|| no_part(skeleton, name))?;
        meant.for_each(&change);
    }
    Ok(Arc::new(owner.on(Arc::new(skeleton.with_parts(parts)))))
}

fn hide<T: Owner>(context: &mut CallContext, owner: Arc<T>, names: Typed) -> Outcome<Arc<T>> {
    changed(context, &*owner, names, |part| part.is_hidden = true)
}

fn show<T: Owner>(context: &mut CallContext, owner: Arc<T>, names: Typed) -> Outcome<Arc<T>> {
    changed(context, &*owner, names, |part| part.is_hidden = false)
}

fn paint<T: Owner>(context: &mut CallContext, owner: Arc<T>, names: Typed, color: Color) -> Outcome<Arc<T>> {
    finite(color.to_array().iter().all(|part| part.is_finite()), "color")?;
    changed(context, &*owner, names, |part| part.paint(color.to_linear()))
}

fn parts<T: Owner>(owner: Arc<T>) -> Vec<Arc<str>> {
    part_names(owner.skeleton()).into_iter().map(Arc::from).collect()
}

/// An example with a skeleton of two parts.
macro_rules! with_hat {
    ($lines:literal) => {
        concat!("skeleton man { joint head { sphere(); joint hat { cone() } } }\n", $lines)
    };
}

pub(super) fn declare(library: &mut Library) {
    library.heading("Parts");
    library
        .add(
            "parts(model)",
            "The names of a model's parts: of the joints that carry meshes, and then of the meshes and materials.",
            "names = parts(load(\"robot.glb\"))",
        )
        .pure(parts::<Model>);
    library
        .add("parts(pose)", "The same for a pose.", with_hat!("parts(man) == [\"head\", \"hat\"]"))
        .pure(parts::<Pose>);
    library
        .add(
            "hide(model, names)",
            "The model without a part, or a list of parts. A joint's name stands for all that hangs from it.",
            "bare = hide(load(\"robot.glb\"), \"knee\")",
        )
        .pure(hide::<Model>);
    library
        .add(
            "hide(pose, names)",
            "The same for a pose.",
            with_hat!("figure(if time < 1s { man } else { hide(man, \"hat\") })"),
        )
        .pure(hide::<Pose>);
    library
        .add(
            "show(model, names)",
            "The model with parts shown that `hide`, or its file, has hidden.",
            "mesh(show(load(\"robot.glb\"), \"knee\"))",
        )
        .pure(show::<Model>);
    library
        .add(
            "show(pose, names)",
            "The same for a pose.",
            with_hat!("figure(show(hide(man, \"head\"), \"hat\"))"),
        )
        .pure(show::<Pose>);
    library
        .add(
            "paint(model, names, color)",
            "The model with parts in another colour. A texture loses its hues, and keeps its shading.",
            "mesh(paint(load(\"robot.glb\"), \"knee\", white))",
        )
        .pure(paint::<Model>);
    library
        .add(
            "paint(pose, names, color)",
            "The same for a pose.",
            with_hat!("figure(paint(man, \"hat\", red))"),
        )
        .pure(paint::<Pose>);
}

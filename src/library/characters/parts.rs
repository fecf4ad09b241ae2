//! Hiding, showing and painting the parts of a model or a pose by name.

use std::collections::BTreeSet;

use crate::engines::rig::{Fittings, Light, Model, Part, Pose, Skeleton};
use crate::library::prelude::*;

/// What has parts.
pub(super) trait Owner: Named + Sized {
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

/// Those of the joints that carry parts, and then those of the meshes, materials and lights.
fn part_names(skeleton: &Skeleton) -> Vec<&str> {
    let parts = || skeleton.parts.iter().chain(skeleton.fittings.sketches.iter().map(|sketch| &sketch.part));
    let joints = parts().map(|part| skeleton.joints()[part.joint].name.as_str());
    let lights = skeleton.fittings.lights.iter().map(|light| &*light.name);
    let mut seen = BTreeSet::from([""]);
    joints.chain(parts().flat_map(labels)).chain(lights).filter(|name| seen.insert(name)).collect()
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
    change_light: impl Fn(&mut Light),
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
    let (mut parts, mut fittings) = (skeleton.parts.to_vec(), Fittings::clone(&skeleton.fittings));
    let count = parts.len() + fittings.sketches.len() + fittings.lights.len();
    context.spend(owner.size() + count * (1 + names.len()))?;
    for name in &names {
        let branches: Vec<_> = skeleton.named(name).iter().map(|&joint| skeleton.branch(joint)).collect();
        let hangs = |joint: usize| branches.iter().any(|branch| branch.contains(&joint));
        let all = parts.iter_mut().chain(fittings.sketches.iter_mut().map(|sketch| &mut sketch.part));
        let mut meant = all.filter(|it| labels(it).any(|own| own == &**name) || hangs(it.joint)).peekable();
        let mut lights =
            fittings.lights.iter_mut().filter(|it| it.name == *name || hangs(it.joint)).peekable();
        if meant.peek().is_none() && lights.peek().is_none() {
            return Err(no_part(skeleton, name));
        }
        meant.for_each(&change);
        lights.for_each(&change_light);
    }
    let mut skeleton = skeleton.with_parts(parts);
    skeleton.fittings = Arc::new(fittings);
    Ok(Arc::new(owner.on(Arc::new(skeleton))))
}

fn hide<T: Owner>(context: &mut CallContext, owner: Arc<T>, names: Typed) -> Outcome<Arc<T>> {
    changed(context, &*owner, names, |part| part.is_hidden = true, |light| light.is_hidden = true)
}

fn show<T: Owner>(context: &mut CallContext, owner: Arc<T>, names: Typed) -> Outcome<Arc<T>> {
    changed(context, &*owner, names, |part| part.is_hidden = false, |light| light.is_hidden = false)
}

fn paint<T: Owner>(context: &mut CallContext, owner: Arc<T>, names: Typed, color: Color) -> Outcome<Arc<T>> {
    finite(color.to_array().iter().all(|part| part.is_finite()), "color")?;
    changed(context, &*owner, names, |part| part.paint(color.to_linear()), |_| {})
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
            "The names of a model's parts: of the joints that carry meshes, and then of the meshes, materials and lights.",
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

//! Finds misspelt joints before the first frame.
//!
//! A pose's type does not say which skeleton it is of. So each name that is written out is checked against every
//! skeleton and model that the pose can have come from: all of the script's, where it came through a parameter.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::joints;
use crate::compiler::check::Review;
use crate::compiler::check::tree::{CodeId, LocalId};
use crate::engines::rig::{Clip, Model, Pose};
use crate::library::prelude::*;

fn holds_joints(ty: &Type) -> bool {
    let kinds = [Pose::KIND, joints::Joint::KIND, Model::KIND, Clip::KIND];
    ty.any(&|ty| matches!(ty, Type::Object(kind) if kinds.contains(kind)))
}

/// The strings written out in an argument, or in a list that is one.
fn written(arg: &Expr) -> Vec<(Arc<str>, Span)> {
    match &arg.kind {
        Kind::List(items) => items.iter().flat_map(written).collect(),
        Kind::Literal(value) => {
            let items =
                value.refs.iter().flat_map(|item| std::iter::once(item).chain(&item.list().items.refs));
            items.filter(|item| matches!(item, Ref::Text(_))).map(|it| (it.text().into(), arg.span)).collect()
        }
        _ => Vec::new(),
    }
}

struct Tracer<'a> {
    script: &'a Review<'a>,
    /// What makes a joint of a `skeleton`.
    link: Helper,
    /// Everything that each local is given.
    assigned: HashMap<LocalId, Vec<&'a Expr>>,
}

pub(super) fn declare(library: &mut Library, link: Helper) {
    library.language.table.reviews.push(Box::new(move |script| misspelt_joints(script, link)));
}

fn misspelt_joints(script: &Review, link: Helper) -> Vec<(CodeId, Diagnostic)> {
    let (mut tracer, mut uses) = (Tracer { script, link, assigned: HashMap::new() }, Vec::new());
    for (body, code) in script.all() {
        code.value.walk(&mut |expr| match &expr.kind {
            Kind::Let(local, value)
            | Kind::Assign(local, _, value)
            | Kind::Append(local, _, value)
            | Kind::For { variable: local, over: value, .. } => {
                tracer.assigned.entry(*local).or_default().push(value);
            }
            Kind::Native(native, args)
                if script.signature(*native).traits.contains(Traits::TAKES_NAMES)
                    && holds_joints(&args[0].ty) =>
            {
                uses.push((body, args));
            }
            _ => {}
        });
    }
    if uses.is_empty() {
        return Vec::new();
    }
    let everything = tracer.names(script.all().map(|(_, code)| &code.value).collect(), true);
    let mut errors = Vec::new();
    for (body, args) in uses {
        let traced = tracer.names(vec![&args[0]], false);
        let Some(known) = traced.as_ref().or(everything.as_ref()).filter(|known| !known.is_empty()) else {
            continue;
        };
        for (name, span) in args[1..]
            .iter()
            .flat_map(written)
            .filter(|(name, _)| !name.is_empty() && !known.contains(name))
            .filter(|(name, _)| joints::numbered(name).is_none_or(|(shared, _)| !known.contains(shared)))
            .take(crate::base::limits::MESSAGES.saturating_sub(errors.len()))
        {
            // After a joint, one of its own fields may have been meant.
            let fields = script.field_names(&args[0].ty);
            let fields: Vec<&str> = fields.iter().map(String::as_str).collect();
            let known: Vec<&str> = known.iter().map(|name| &**name).collect();
            let (message, hint) = joints::unknown_joint(&name, &known, &fields);
            errors.push((body, Diagnostic::error(message).at(span).hint(hint)));
        }
    }
    errors
}

impl<'a> Tracer<'a> {
    /// The joints of all that `waiting` may have come from, or `None` if that cannot be told. With `is_everything`
    /// there is no need to follow anything, as all the script's bodies are given.
    fn names(&self, mut waiting: Vec<&'a Expr>, is_everything: bool) -> Option<BTreeSet<Arc<str>>> {
        let (mut names, mut bodies, mut locals) = (BTreeSet::new(), HashSet::<CodeId>::new(), HashSet::new());
        while let Some(expr) = waiting.pop() {
            match &expr.kind {
                Kind::Native(native, args) if *native == self.link.id => {
                    names.extend(written(&args[0]).into_iter().map(|(name, _)| name));
                }
                Kind::Literal(value) => {
                    for model in value.refs.iter().filter_map(Ref::object::<Model>) {
                        names.extend(model.rest.skeleton().names().map(Arc::from));
                    }
                }
                _ if is_everything => {}
                // A mistake there has been reported, and may hide joints.
                _ if expr.ty.is_unknown() => return None,
                Kind::Global(_) | Kind::Local(_)
                    if !holds_joints(&expr.ty) && !matches!(expr.ty, Type::Object(_)) => {}
                Kind::Global(body) | Kind::Call(body, _) | Kind::Function(body) => {
                    waiting.extend(bodies.insert(*body).then(|| &self.script.code(*body).value));
                }
                Kind::Local(local) if self.script.is_parameter(*local) => return None,
                Kind::Local(local) if locals.insert(*local) => waiting.extend(self.assigned.get(local)?),
                Kind::Own(..) | Kind::Other { .. } if holds_joints(&expr.ty) => return None,
                _ => {}
            }
            expr.kind.each_child(|child| waiting.push(child));
        }
        Some(names)
    }
}

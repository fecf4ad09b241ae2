//! Blending the objects that cannot be flattened to numbers, as shapes cannot. They are held while the rest of a
//! value is blended, and then each is replaced by what it makes of itself and its partner.

use crate::ir::{List, Ref, Type, Value, View};

/// Counts work, and says whether there is any left.
pub(crate) type Spend<'a> = &'a mut dyn FnMut(usize) -> bool;

/// Whether such a value has objects that morph, by themselves or in lists and records.
pub(crate) fn has_morphs(ty: &Type) -> bool {
    match ty {
        Type::Object(kind) => kind.morphs,
        Type::List(item) => has_morphs(item),
        Type::Record(fields) => fields.iter().any(|field| has_morphs(&field.ty)),
        _ => false,
    }
}

/// Appends `value` to `out`, with its objects `t` of the way between those of `ends`, whose lists are as long as
/// its own. Gives `None` if the work runs out.
pub(crate) fn morph(
    ty: &Type,
    mut value: View,
    mut ends: [View; 2],
    t: f64,
    spend: Spend,
    out: &mut Value,
) -> Option<()> {
    match ty {
        _ if !has_morphs(ty) => out.push(value),
        Type::List(item) => {
            let (list, layout) = (value.refs[0].list(), item.layout());
            let mut items = Value::default();
            for (at, own) in list.iter(layout).enumerate() {
                morph(item, own, ends.map(|end| end.refs[0].list().item(at, layout)), t, spend, &mut items)?;
            }
            out.refs.push(List::new(list.len, items).into());
        }
        Type::Record(fields) => {
            for field in fields.iter() {
                let layout = field.ty.layout();
                morph(
                    &field.ty,
                    value.take(layout),
                    ends.each_mut().map(|end| end.take(layout)),
                    t,
                    spend,
                    out,
                )?;
            }
        }
        _ => {
            let mut work = 0;
            let morphed = match ends.map(|end| &end.refs[0]) {
                ends if t == 0.0 || t == 1.0 => Some(ends[t as usize].clone()),
                [Ref::Object(a), Ref::Object(b)] if !std::sync::Arc::ptr_eq(a, b) => {
                    a.morphed(&**b, t, &mut work).map(Ref::Object)
                }
                _ => None,
            };
            out.refs.push(morphed.unwrap_or_else(|| value.refs[0].clone()));
            spend(work).then_some(())?;
        }
    }
    Some(())
}

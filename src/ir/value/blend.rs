//! Blending values of any type. What blends is flattened to numbers for `geometry`; the rest (strings, bools,
//! the lengths of lists) is taken from one of the values when the result is rebuilt.

use crate::geometry::blend;
use crate::geometry::blend::{Channel, blend};
use crate::ir::{List, Ref, Type, Value, View};

#[derive(Clone, Debug, Default)]
pub(crate) struct Flat {
    pub channels: Vec<Channel>,
    pub nums: Vec<f64>,
}

impl Flat {
    pub fn of(ty: &Type, value: View) -> Flat {
        let mut flat = Flat::default();
        flat.push(ty, value);
        flat
    }

    pub fn push(&mut self, ty: &Type, value: View) {
        match ty {
            Type::Number(_) | Type::Vector | Type::Range(_) | Type::Color | Type::Rotation => {
                self.nums.extend_from_slice(value.nums);
                match ty {
                    Type::Color => self.channels.push(Channel::Color),
                    Type::Rotation => self.channels.push(Channel::Rotation),
                    _ => self.channels.extend(value.nums.iter().map(|_| Channel::Number)),
                }
            }
            Type::Array(_) => self.push(&ty.as_list(), value),
            Type::List(item) => {
                value.refs[0].list().iter(item.layout()).for_each(|view| self.push(item, view))
            }
            Type::Record(fields) => {
                let mut rest = value;
                fields.iter().for_each(|field| self.push(&field.ty, rest.take(field.ty.layout())));
            }
            Type::Object(_) => {
                if let Ref::Object(object) = &value.refs[0] {
                    object.flatten(&mut self.channels, &mut self.nums);
                }
            }
            _ => {}
        }
    }

    /// Why two values of one type cannot be blended, if they cannot.
    pub fn mismatch(ty: &Type, a: View, b: View) -> Option<String> {
        match ty {
            Type::List(item) if Flat::has_channels(item) || super::has_morphs(item) => {
                let (a, b, layout) = (a.refs[0].list(), b.refs[0].list(), item.layout());
                if a.len != b.len {
                    return Some(format!("a list of {} cannot be blended with a list of {}", a.len, b.len));
                }
                a.iter(layout).zip(b.iter(layout)).find_map(|(a, b)| Flat::mismatch(item, a, b))
            }
            Type::Array(_) => Flat::mismatch(&ty.as_list(), a, b).map(|_| {
                let [a, b] = [a, b].map(|array| array.refs[0].list().shape());
                format!("an array that is {a} cannot be blended with one that is {b}")
            }),
            Type::Record(_) if !a.refs.is_empty() => {
                ty.parts().iter().find_map(|(_, ty, part)| Flat::mismatch(ty, a.part(part), b.part(part)))
            }
            Type::Object(_) => match (&a.refs[0], &b.refs[0]) {
                (Ref::Object(a), Ref::Object(b)) => a.mismatch(&**b),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether any part of such a value blends rather than steps.
    pub fn has_channels(ty: &Type) -> bool {
        match ty {
            Type::Number(_)
            | Type::Vector
            | Type::Range(_)
            | Type::Color
            | Type::Rotation
            | Type::Array(_) => true,
            Type::List(item) => Flat::has_channels(item),
            Type::Record(fields) => fields.iter().any(|field| Flat::has_channels(&field.ty)),
            Type::Object(kind) => kind.blends,
            _ => false,
        }
    }

    /// Appends to `out` a value like `held` whose blending parts are taken from the front of `nums`.
    pub fn rebuild(ty: &Type, held: View, nums: &mut &[f64], out: &mut Value) {
        let mut take = |count: usize| nums.split_off(..count).unwrap_or_default();
        match ty {
            Type::Number(_) | Type::Vector | Type::Range(_) | Type::Color | Type::Rotation => {
                out.nums.extend_from_slice(take(held.nums.len()));
            }
            Type::List(item) if Flat::has_channels(item) => {
                let held = held.refs[0].list();
                let mut items = Value::default();
                held.iter(item.layout()).for_each(|view| Flat::rebuild(item, view, nums, &mut items));
                out.refs.push(List::new(held.len, items).into());
            }
            Type::Record(fields) => {
                let mut rest = held;
                fields
                    .iter()
                    .for_each(|field| Flat::rebuild(&field.ty, rest.take(field.ty.layout()), nums, out));
            }
            Type::Array(_) => Flat::rebuild(&ty.as_list(), held, nums, out),
            Type::Object(kind) if kind.blends => {
                let own = take(Flat::of(ty, held).nums.len());
                let rebuilt =
                    if let Ref::Object(object) = &held.refs[0] { object.rebuild(own) } else { None };
                out.refs.push(rebuilt.map_or_else(|| held.refs[0].clone(), Ref::Object));
            }
            _ => out.push(held),
        }
    }
}

/// `a` at 0 and `b` at 1. What does not blend stays as in `a` until `t` reaches 1.
pub(crate) fn mix(ty: &Type, a: View, b: View, t: f64, out: &mut Value) -> Result<(), String> {
    if let Some(reason) = Flat::mismatch(ty, a, b) {
        return Err(reason);
    }
    let (from, to) = (Flat::of(ty, a), Flat::of(ty, b));
    let mut nums = vec![0.0; from.nums.len()];
    blend(&from.channels, &from.nums, &to.nums, t, &mut nums);
    Flat::rebuild(ty, if t < 1.0 { a } else { b }, &mut &nums[..], out);
    Ok(())
}

/// `value`, moved by a share of the way between two others. What does not blend stays as in `value`.
pub(crate) fn shift(
    ty: &Type,
    value: View,
    way: [View; 2],
    share: f64,
    out: &mut Value,
) -> Result<(), String> {
    if let Some(reason) = way.iter().find_map(|end| Flat::mismatch(ty, value, *end)) {
        return Err(reason);
    }
    let ([from, to], mut flat) = (way.map(|end| Flat::of(ty, end).nums), Flat::of(ty, value));
    blend::shift(&flat.channels, &mut flat.nums, [&from, &to], share);
    Flat::rebuild(ty, value, &mut &flat.nums[..], out);
    Ok(())
}

//! The Rust types that stand for the language's types in built-ins.

use std::ops::Range;
use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::NodeRef;
use crate::engines::physics::RigidTransform;
use crate::engines::physics::engine::Owner;
use crate::geometry::Bounds;
use crate::geometry::color::Color;
use crate::geometry::extent::Extent;
use crate::ir::value::{Layout, List, Object, ObjectKind, Ref, Type, Unit, Value, View};

/// The arguments of a call that are still to be read.
pub(crate) struct Reader<'a> {
    pub rest: View<'a>,
    pub types: &'a [Type],
}

pub(crate) trait Data: Sized {
    fn ty() -> Type;

    /// Reads one from the front of `from`.
    fn take(from: &mut View) -> Self;

    fn put(self, out: &mut Value);
}

/// An [`Object`] that is a type of the language. Built-ins take and give it as an `Arc`.
pub(crate) trait Named: Object {
    const KIND: ObjectKind;
}

/// A number that refuses a count of frames.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seconds(pub f64);

/// A number that refuses seconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frames(pub f64);

/// Implements [`Data`] for a type that is a fixed count of numbers.
macro_rules! numbers {
    ($rust:ty, $ty:expr, $count:literal, |$nums:ident| $take:expr, |$value:ident| $put:expr) => {
        impl Data for $rust {
            fn ty() -> Type {
                $ty
            }

            #[inline(always)]
            fn take(from: &mut View) -> Self {
                let $nums = from.take(Layout { nums: $count, refs: 0 }).nums;
                $take
            }

            #[inline(always)]
            fn put(self, out: &mut Value) {
                let $value = self;
                let nums: [f64; $count] = $put;
                out.nums.extend_from_slice(&nums);
            }
        }
    };
}

numbers!(f64, Type::NUMBER, 1, |nums| nums[0], |number| [number]);
numbers!(Seconds, Type::SECONDS, 1, |nums| Seconds(nums[0]), |seconds| [seconds.0]);
numbers!(Frames, Type::Number(Unit::FRAMES), 1, |nums| Frames(nums[0]), |frames| [frames.0]);
numbers!(bool, Type::Bool, 1, |nums| nums[0] != 0.0, |truth| [f64::from(u8::from(truth))]);
numbers!(DVec3, Type::Vector, 3, |nums| DVec3::from_slice(nums), |vector| vector.to_array());
numbers!(DQuat, Type::Rotation, 4, |nums| DQuat::from_slice(nums), |rotation| rotation.to_array());
numbers!(Color, Type::Color, 4, |nums| Color::from_slice(nums), |color| color.to_array());
numbers!(Range<f64>, Type::Range(Unit::PLAIN), 2, |nums| nums[0]..nums[1], |range| [range.start, range.end]);
numbers!(
    NodeRef,
    Type::Node,
    3,
    |nums| NodeRef { statement: nums[0] as usize, index: nums[1] as usize, frame: nums[2] },
    |node| [node.statement as f64, node.index as f64, node.frame]
);
// A record's fields are stored in the order of their names.
numbers!(
    Bounds,
    Type::record([("min".into(), Type::Vector), ("max".into(), Type::Vector)]),
    6,
    |nums| Bounds { max: DVec3::from_slice(nums), min: DVec3::from_slice(&nums[3..]) },
    |bounds| [bounds.max.x, bounds.max.y, bounds.max.z, bounds.min.x, bounds.min.y, bounds.min.z]
);

numbers!(
    RigidTransform,
    Type::record([("position".into(), Type::Vector), ("rotation".into(), Type::Rotation)]),
    7,
    |nums| RigidTransform { position: DVec3::from_slice(nums), rotation: DQuat::from_slice(&nums[3..]) },
    |place| {
        let RigidTransform { position: at, rotation: turn } = place;
        [at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w]
    }
);
numbers!(
    Extent,
    Type::record([
        ("first".into(), Type::NUMBER),
        ("is_end_shown".into(), Type::Bool),
        ("last".into(), Type::NUMBER)
    ]),
    3,
    |nums| Extent { first: nums[0], is_end_shown: nums[1] != 0.0, last: nums[2] },
    |extent| [extent.first, f64::from(extent.is_end_shown), extent.last]
);
numbers!(
    Owner,
    Type::record([("actor".into(), Type::NUMBER), ("id".into(), Type::NUMBER)]),
    2,
    |nums| Owner { actor: nums[0] as usize, id: nums[1] as usize },
    |owner| [owner.actor as f64, owner.id as f64]
);

fn take_ref<'a>(from: &mut View<'a>) -> &'a Ref {
    &from.take(Layout { nums: 0, refs: 1 }).refs[0]
}

impl Data for () {
    fn ty() -> Type {
        Type::Nothing
    }

    fn take(_: &mut View) {}

    fn put(self, _: &mut Value) {}
}

impl Data for Arc<str> {
    fn ty() -> Type {
        Type::Text
    }

    fn take(from: &mut View) -> Self {
        match take_ref(from) {
            Ref::Text(text) => text.clone(),
            other => other.text().into(),
        }
    }

    fn put(self, out: &mut Value) {
        out.refs.push(Ref::Text(self));
    }
}

impl<T: Data> Data for Vec<T> {
    fn ty() -> Type {
        Type::list(T::ty())
    }

    fn take(from: &mut View) -> Self {
        let list = take_ref(from).list();
        let mut items = list.items.view();
        (0..list.len).map(|_| T::take(&mut items)).collect()
    }

    fn put(self, out: &mut Value) {
        let mut list = List { len: self.len(), items: Value::default() };
        self.into_iter().for_each(|item| item.put(&mut list.items));
        out.refs.push(list.into());
    }
}

impl<T: Named> Data for Arc<T> {
    fn ty() -> Type {
        Type::Object(T::KIND)
    }

    fn take(from: &mut View) -> Self {
        take_ref(from).object().expect("the checker saw an object of this kind")
    }

    fn put(self, out: &mut Value) {
        out.refs.push(Ref::Object(self));
    }
}

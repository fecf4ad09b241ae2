//! Values at run time. They carry no types: a value is some bare numbers and some shared references, and the
//! [`Type`] that the checker worked out says what they mean.

mod blend;
mod captured;
mod compare;
mod list;
pub(crate) mod map;
mod morph;
mod show;
mod types;
mod unit;

use std::any::Any;
use std::fmt;
use std::sync::Arc;

pub(crate) use blend::{Flat, mix, shift};
pub(crate) use captured::Captured;
pub(crate) use compare::{difference, equal};
pub(crate) use list::{List, SharedList};
pub(crate) use morph::{has_morphs, morph};
pub(crate) use show::{Notation, show, show_number};
pub(crate) use types::{ActorId, ClosureId, Layout, ObjectKind, Part, Type};
pub(crate) use unit::{Measure, Unit};

use crate::base::{Diagnostic, Span};
use crate::geometry::blend::Channel;

/// A value that a library made and that scripts pass around whole, such as a path.
pub(crate) trait Object: Any + Send + Sync {
    /// One line, for printing: "path of 6 points".
    fn describe(&self) -> String;

    /// About how many steps of work it takes to make one.
    fn work(&self) -> usize {
        0
    }

    /// What it takes to keep it in a checkpoint, if a step can make a large one.
    fn kept_bytes(&self) -> usize {
        0
    }

    /// For a constant that is made, at this place, while the script loads.
    fn warnings(&self, _: Span) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// The same: the frames of the keys that it holds, for a plot to mark.
    fn key_frames(&self) -> &[f64] {
        &[]
    }

    /// A hash of what it holds, for one that each compilation makes anew. Any other is equal only to itself.
    fn fingerprint(&self) -> Option<u64> {
        None
    }

    /// A list of the script's that it holds, which counts towards its size.
    fn list(&self) -> Option<&Ref> {
        None
    }

    /// Appends what blends. Only kinds that blend need it.
    fn flatten(&self, _channels: &mut Vec<Channel>, _nums: &mut Vec<f64>) {}

    /// One like this with other numbers, as many as `flatten` gives.
    fn rebuild(&self, _nums: &[f64]) -> Option<Arc<dyn Object>> {
        None
    }

    /// What lies `t` of the way to `other`, for a kind that morphs. It adds the steps that it takes to `work`.
    fn morphed(&self, _other: &dyn Object, _t: f64, _work: &mut usize) -> Option<Arc<dyn Object>> {
        None
    }

    /// Why this cannot be blended with `other`, which is of the same kind, if it cannot.
    fn mismatch(&self, _other: &dyn Object) -> Option<String> {
        None
    }
}

impl fmt::Debug for dyn Object {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.describe())
    }
}

/// Machine code reads the tag in its first byte, and a list in the word after.
#[derive(Clone, Debug, Default)]
#[repr(u8)]
pub(crate) enum Ref {
    /// A register not yet written. It reads as an empty string or list.
    #[default]
    Empty = Ref::TAG_OF_EMPTY,
    Text(Arc<str>),
    /// A string that has been added to, and has room for more.
    Grown(Arc<Grown>),
    List(SharedList) = Ref::TAG_OF_LIST,
    Object(Arc<dyn Object>),
}

#[derive(Clone, Debug)]
pub(crate) struct Grown {
    text: String,
    letters: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Value {
    pub nums: Vec<f64>,
    pub refs: Vec<Ref>,
}

/// A borrowed value.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct View<'a> {
    pub nums: &'a [f64],
    pub refs: &'a [Ref],
}

/// A value that knows its type, for code that works on any.
#[derive(Clone, Debug)]
pub(crate) struct Typed {
    pub ty: Type,
    pub value: Value,
}

impl Ref {
    pub const TAG_OF_EMPTY: u8 = 0;
    pub const TAG_OF_LIST: u8 = 3;

    pub fn text(&self) -> &str {
        match self {
            Ref::Text(text) => text,
            Ref::Grown(grown) => &grown.text,
            _ => "",
        }
    }

    /// Whether they are one string in memory.
    pub fn is_same_text(&self, other: &Ref) -> bool {
        matches!((self, other), (Ref::Text(own), Ref::Text(other)) if Arc::ptr_eq(own, other))
    }

    pub fn letters(&self) -> usize {
        if let Ref::Grown(grown) = self { grown.letters } else { self.text().chars().count() }
    }

    /// The string is copied only if something else holds it.
    pub fn push_text(&mut self, more: &str) {
        if !matches!(self, Ref::Grown(_)) {
            *self = Ref::Grown(Arc::new(Grown { text: self.text().into(), letters: self.letters() }));
        }
        let Ref::Grown(grown) = self else { unreachable!("it was just made one") };
        let grown = Arc::make_mut(grown);
        grown.text.push_str(more);
        grown.letters += more.chars().count();
    }

    pub fn kept_bytes(&self) -> usize {
        if let Ref::Object(object) = self { object.kept_bytes() } else { 0 }
    }

    pub fn object<T: Object>(&self) -> Option<Arc<T>> {
        let Ref::Object(object) = self else { return None };
        (object.clone() as Arc<dyn Any + Send + Sync>).downcast().ok()
    }

    pub fn borrowed<T: Object>(&self) -> Option<&T> {
        let Ref::Object(object) = self else { return None };
        (&**object as &dyn Any).downcast_ref()
    }
}

impl Value {
    pub fn of_numbers(nums: &[f64]) -> Value {
        Value { nums: nums.to_vec(), refs: Vec::new() }
    }

    pub fn of_ref(reference: Ref) -> Value {
        Value { nums: Vec::new(), refs: vec![reference] }
    }

    pub fn zeroed(layout: Layout) -> Value {
        Value { nums: vec![0.0; layout.nums], refs: vec![Ref::Empty; layout.refs] }
    }

    pub fn view(&self) -> View<'_> {
        View { nums: &self.nums, refs: &self.refs }
    }

    pub fn push(&mut self, more: View) {
        self.nums.extend_from_slice(more.nums);
        self.refs.extend_from_slice(more.refs);
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.nums.clear();
        // Most values have no references, and dropping none would still be a call.
        if !self.refs.is_empty() {
            self.refs.clear();
        }
    }
}

impl<'a> View<'a> {
    pub fn layout(self) -> Layout {
        Layout { nums: self.nums.len(), refs: self.refs.len() }
    }

    pub fn part(self, part: &Part) -> View<'a> {
        View { nums: &self.nums[part.nums.clone()], refs: &self.refs[part.refs.clone()] }
    }

    /// Splits off the first value, of this layout.
    pub fn take(&mut self, layout: Layout) -> View<'a> {
        let (nums, other_nums) = self.nums.split_at(layout.nums);
        let (refs, other_refs) = self.refs.split_at(layout.refs);
        *self = View { nums: other_nums, refs: other_refs };
        View { nums, refs }
    }

    pub fn to_value(self) -> Value {
        Value { nums: self.nums.to_vec(), refs: self.refs.to_vec() }
    }

    /// How many bytes its strings and lists would take if none were shared. The count stops once it is past `most`.
    pub fn bulk(self, most: usize) -> usize {
        let mut bytes = 0;
        for reference in self.refs {
            bytes += match reference {
                _ if bytes > most => break,
                Ref::Text(_) | Ref::Grown(_) => reference.text().len(),
                Ref::List(list) => {
                    let items = list.items.view();
                    size_of_val(items.nums) + size_of_val(items.refs) + items.bulk(most - bytes)
                }
                Ref::Object(object) => {
                    View { nums: &[], refs: object.list().map_or(&[], std::slice::from_ref) }
                        .bulk(most - bytes)
                }
                Ref::Empty => 0,
            };
        }
        bytes
    }

    pub fn is_finite(self) -> bool {
        // With no early way out, it is vector code.
        self.nums.iter().fold(true, |all, number| all & number.is_finite())
            && self.refs.iter().all(|it| it.list().is_finite())
    }
}

impl Typed {
    pub fn joined_type(&self, other: &Typed) -> Type {
        self.ty.join(&other.ty).expect("the checker saw that they have one type")
    }

    pub fn show(&self, notation: Notation) -> String {
        show(&self.ty, self.value.view(), notation)
    }
}

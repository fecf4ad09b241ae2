//! Lists. One is shared by all that hold it, and is copied when one of those changes it.

use std::sync::atomic::{AtomicBool, Ordering};

use super::{Layout, Part, Ref, Value, View};

/// Unlike the standard one it has no weak count, so whether it is shared takes one plain read.
pub(crate) type SharedList = triomphe::Arc<List>;

#[derive(Debug, Default)]
pub(crate) struct List {
    pub len: usize,
    /// Item after item.
    pub items: Value,
    /// Set once every number in it has been seen to be finite, so that a state need not be searched on each step.
    is_known_finite: AtomicBool,
}

static EMPTY_LIST: List = List::new(0, Value { nums: Vec::new(), refs: Vec::new() });

/// How many of a list's references stand for the rest in [`List::estimated_bytes`].
const SAMPLES: usize = 4;

impl Clone for List {
    fn clone(&self) -> List {
        List::new(self.len, self.items.clone())
    }
}

impl From<List> for Ref {
    fn from(list: List) -> Ref {
        Ref::List(SharedList::new(list))
    }
}

impl Ref {
    #[inline(always)]
    pub fn list(&self) -> &List {
        if let Ref::List(list) = self { list } else { &EMPTY_LIST }
    }

    /// The bytes that changing this list would have to copy, if something else holds it.
    pub fn shared_bytes(&self) -> Option<usize> {
        matches!(self, Ref::List(list) if !list.is_unique()).then(|| self.list().bytes())
    }

    /// The list, to change: it is copied only if something else holds it.
    pub fn list_mut(&mut self) -> &mut List {
        self.list_to_take(false)
    }

    /// The same, for a change that adds only finite numbers if `is_finite`.
    pub fn list_to_take(&mut self, is_finite: bool) -> &mut List {
        if !matches!(self, Ref::List(_)) {
            *self = List::default().into();
        }
        let Ref::List(list) = self else { unreachable!("it was just made a list") };
        SharedList::make_mut(list).taking(is_finite)
    }

    /// The same, but only if it needs no copy.
    #[inline(always)]
    pub fn unshared_list(&mut self, is_finite: bool) -> Option<&mut List> {
        let Ref::List(list) = self else { return None };
        Some(SharedList::get_mut(list)?.taking(is_finite))
    }
}

impl List {
    /// For machine code.
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    pub const OFFSET_OF_KNOWN_FINITE: usize = std::mem::offset_of!(List, is_known_finite);

    pub const fn new(len: usize, items: Value) -> List {
        List { len, items, is_known_finite: AtomicBool::new(false) }
    }

    pub fn of_numbers(nums: Vec<f64>) -> List {
        List::new(nums.len(), Value { nums, refs: Vec::new() })
    }

    pub fn item(&self, index: usize, layout: Layout) -> View<'_> {
        let start = Layout { nums: index * layout.nums, refs: index * layout.refs };
        self.items.view().part(&Part::new(start, layout))
    }

    pub fn iter(&self, layout: Layout) -> impl Iterator<Item = View<'_>> {
        (0..self.len).map(move |index| self.item(index, layout))
    }

    /// Of an array, as a message wants it: "3 long", or "2 by 3" for two rows of three.
    pub fn shape(&self) -> String {
        match self.items.refs.first() {
            Some(row) => format!("{} by {}", self.len, row.list().len),
            None => format!("{} long", self.len),
        }
    }

    pub fn push(&mut self, item: View) {
        self.items.push(item);
        self.len += 1;
    }

    pub fn set(&mut self, index: usize, layout: Layout, item: View) {
        self.items.nums[index * layout.nums..][..layout.nums].copy_from_slice(item.nums);
        self.items.refs[index * layout.refs..][..layout.refs].clone_from_slice(item.refs);
    }

    /// Keeps the first `len` items. Memory is given back once most of it is unused.
    pub fn truncate(&mut self, len: usize, layout: Layout) {
        fn cut<T>(all: &mut Vec<T>, len: usize) {
            all.truncate(len);
            if all.capacity() > 4 * len + 64 {
                all.shrink_to(2 * len);
            }
        }
        self.len = len;
        cut(&mut self.items.nums, len * layout.nums);
        cut(&mut self.items.refs, len * layout.refs);
    }

    /// Without what its references lead to.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.items.nums[..]) + size_of_val(&self.items.refs[..])
    }

    /// With the lists inside it, judging by a few of them.
    pub fn estimated_bytes(&self) -> usize {
        self.bytes_by_samples(SAMPLES)
    }

    /// Halving the samples at each level bounds the time, however deep the lists go.
    fn bytes_by_samples(&self, samples: usize) -> usize {
        let refs = &self.items.refs;
        let stride = refs.len().div_ceil(samples).max(1);
        let held =
            |it: &Ref| it.list().bytes_by_samples(samples.div_ceil(2)) + it.text().len() + it.kept_bytes();
        let sampled = refs.iter().step_by(stride).map(held).fold(0, usize::saturating_add);
        self.bytes().saturating_add(sampled.saturating_mul(stride))
    }

    pub fn is_finite(&self) -> bool {
        if !self.is_known_finite() && self.items.view().is_finite() {
            self.is_known_finite.store(true, Ordering::Relaxed);
        }
        self.is_known_finite()
    }

    pub fn is_known_finite(&self) -> bool {
        self.is_known_finite.load(Ordering::Relaxed)
    }

    #[inline(always)]
    fn taking(&mut self, is_finite: bool) -> &mut List {
        *self.is_known_finite.get_mut() &= is_finite;
        self
    }
}

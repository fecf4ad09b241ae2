//! Everything a frame draws, flat and in world space: the renderer's input.

use std::ops::{Deref, Range};
use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::primitives::{Instance, Primitive, Sprite, Stroke};
use super::{Art, Camera, Grouping, Lighting, Material, Volume};
use crate::geometry::{Bounds, Mesh};
use crate::vector::Shape;

#[derive(Clone, Debug, Default)]
pub(crate) struct Scene {
    pub world: DrawList,
    /// Drawn over the world, unlit: the origin is the picture's centre and y runs from -1 to 1. At equal z,
    /// what is drawn later lies on top.
    pub overlay: DrawList,
    pub labels: Items<Label>,
    pub camera: Option<Camera>,
    pub lighting: Lighting,
    /// What [`Instance::mesh`] indexes.
    pub meshes: Items<Arc<Mesh>>,
    /// What [`Paint::material`] indexes.
    pub materials: Items<Material>,
}

impl Scene {
    pub fn mesh(&self, instance: &Instance) -> &Arc<Mesh> {
        &self.meshes[instance.mesh as usize]
    }
}

/// A list that only this folder can change.
#[derive(Clone, Debug)]
pub(crate) struct Items<T>(pub(super) Vec<T>);

impl<T> Items<T> {
    /// The index of the same item among the last `look_back`, or else of this one, which is added.
    pub(super) fn find_or_push(&mut self, item: T, look_back: usize, same: impl Fn(&T, &T) -> bool) -> u32 {
        let known = (0..self.len()).rev().take(look_back).find(|&at| same(&self[at], &item));
        known.unwrap_or_else(|| {
            self.0.push(item);
            self.len() - 1
        }) as u32
    }
}

impl<T> Default for Items<T> {
    fn default() -> Items<T> {
        Items(Vec::new())
    }
}

impl<T> Deref for Items<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

/// The renderer's tests build their scenes by hand.
#[cfg(test)]
impl<T> std::ops::DerefMut for Items<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

#[cfg(test)]
impl<T> From<Vec<T>> for Items<T> {
    fn from(items: Vec<T>) -> Items<T> {
        Items(items)
    }
}

impl<'a, T> IntoIterator for &'a Items<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

/// A primitive that has a list in [`DrawList`].
pub(crate) trait Listed: Primitive + Sized {
    fn items(list: &mut DrawList) -> &mut Items<Self>;
}

/// Declares all that goes through every kind of primitive.
macro_rules! draw_list {
    ($($list:ident: $kind:ty),+) => {
        #[derive(Clone, Debug, Default)]
        pub(crate) struct DrawList {
            $(pub $list: Items<$kind>),+
        }

        /// How much of each kind a draw list holds.
        #[derive(Clone, Copy, Debug, Default)]
        pub(crate) struct DrawCursor {
            $(pub $list: usize),+
        }

        $(impl Listed for $kind {
            fn items(list: &mut DrawList) -> &mut Items<$kind> {
                &mut list.$list
            }
        })+

        impl DrawCursor {
            pub fn total(self) -> usize {
                0 $(+ self.$list)+
            }

            pub(super) fn plus(self, more: DrawCursor) -> DrawCursor {
                DrawCursor { $($list: self.$list + more.$list),+ }
            }
        }

        impl DrawList {
            pub fn cursor(&self) -> DrawCursor {
                DrawCursor { $($list: self.$list.len()),+ }
            }

            pub fn paints(&self) -> impl Iterator<Item = Paint> {
                std::iter::empty()$(.chain(self.$list.iter().map(|it| it.paint)))+
            }

            /// A copy of the things whose paints it is to `keep`.
            pub fn filtered(&self, keep: &dyn Fn(Paint) -> bool) -> DrawList {
                DrawList { $($list: Items(self.$list.iter().filter(|it| keep(it.paint)).cloned().collect())),+ }
            }

            pub(super) fn clear(&mut self) {
                $(self.$list.0.clear();)+
            }

            pub(super) fn split_off(&mut self, from: DrawCursor) -> DrawList {
                DrawList { $($list: Items(self.$list.0.split_off(from.$list))),+ }
            }

            /// Adds each of `other` as `change` leaves it.
            #[inline]
            pub(super) fn add_all(&mut self, other: &DrawList, mut change: impl FnMut(&mut dyn Primitive)) {
                $(self.$list.0.extend(other.$list.iter().cloned().map(|mut it| {
                    change(&mut it);
                    it
                }));)+
            }

            /// The same, and leaves `other` empty.
            #[inline]
            pub(super) fn move_all(&mut self, other: &mut DrawList, change: impl Fn(&mut dyn Primitive)) {
                $(self.$list.0.extend(other.$list.0.drain(..).map(|mut it| {
                    change(&mut it);
                    it
                }));)+
            }

            pub(super) fn since(&mut self, from: DrawCursor) -> impl Iterator<Item = &mut dyn Primitive> {
                std::iter::empty()$(.chain(self.$list.0[from.$list..].iter_mut().map(|it| it as _)))+
            }

            pub(super) fn bounds(&self, Range { start, end }: Range<DrawCursor>, scene: &Scene) -> Bounds {
                let all = std::iter::empty()$(.chain(self.$list[start.$list..end.$list].iter().flat_map(|it| it.points(scene))))+;
                Bounds::of(all)
            }
        }
    };
}

draw_list!(instances: Instance, strokes: Stroke, sprites: Sprite, arts: Art, groupings: Grouping, volumes: Volume);

impl DrawList {
    /// For the renderer's own copy of a list.
    pub fn move_instance(&mut self, index: usize, transform: DAffine3) {
        self.instances.0[index].transform = transform;
    }

    /// The same, and multiplies its opacity.
    pub fn move_art(&mut self, index: usize, transform: DAffine3, opacity: f32) {
        let art = &mut self.arts.0[index];
        (art.transform, art.paint.color[3]) = (transform, art.paint.color[3] * opacity);
    }

    pub fn is_empty(&self) -> bool {
        self.cursor().total() == 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Paint {
    /// Linear light, and alpha (not premultiplied).
    pub color: [f32; 4],
    pub material: u32,
    /// Counts up through the frame. Of two things in one plane, the later lies on top.
    pub order: u32,
}

impl Paint {
    /// No colour has negative parts, so this one marks what is left for a later pen to colour.
    pub const UNSET: [f32; 4] = [-1.0, -1.0, -1.0, 1.0];

    pub fn own_color(self) -> Option<[f32; 4]> {
        (self.color[0] >= 0.0).then_some(self.color)
    }
}

/// Text pinned to a point of the world: upright, of one size on screen, and never hidden.
#[derive(Clone, Debug)]
pub(crate) struct Label {
    /// In ems with y up, about the point.
    pub shape: Arc<Shape>,
    pub point: DVec3,
    /// The height of an em, in overlay units.
    pub size: f32,
    pub paint: Paint,
}

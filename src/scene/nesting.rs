//! Which group each thing of a frame is in, found by its place in the order of drawing.

use std::sync::Arc;

use glam::DAffine3;

use super::{Canvas, Instance, Material, Paint, Scene};
use crate::vector::{Blend, Layer};

/// The groups that change anything. One of the world may hold labels and overlays too.
#[derive(Default)]
pub(crate) struct Nesting {
    /// In the order of their starts.
    pub groups: Vec<Group>,
    /// From each order on, the innermost group that is open.
    changes: Vec<(u32, Option<usize>)>,
}

pub(crate) struct Group {
    pub layer: Arc<Layer>,
    /// Of its mask's plane.
    pub transform: DAffine3,
    pub is_in_world: bool,
    /// Comes before all that is in it.
    pub order: u32,
    pub parent: Option<usize>,
    /// Itself, if it has no parent.
    pub outermost: usize,
    pub opacity: f32,
    /// The same, times that of all the groups round it.
    pub net_opacity: f32,
}

impl Nesting {
    pub fn of(scene: &Scene) -> Nesting {
        let in_world = scene.world.groupings.iter().map(|it| (it, true));
        let mut ends: Vec<_> = in_world.chain(scene.overlay.groupings.iter().map(|it| (it, false))).collect();
        ends.sort_by_key(|(it, _)| it.paint.order);

        // A plain group still keeps the blending of those in it to itself.
        let (mut holds_blend, mut open) = (vec![false; ends.len()], Vec::new());
        for (at, (grouping, _)) in ends.iter().enumerate() {
            match &grouping.layer {
                Some(layer) => {
                    open.last()
                        .into_iter()
                        .for_each(|&outer: &usize| holds_blend[outer] |= layer.blend != Blend::Normal);
                    open.push(at);
                }
                None => _ = open.pop(),
            }
        }

        let (mut nesting, mut innermost, mut outer) = (Nesting::default(), None::<usize>, Vec::new());
        for ((grouping, is_in_world), holds_blend) in ends.into_iter().zip(holds_blend) {
            let (order, before) = (grouping.paint.order, innermost);
            if let Some(layer) = grouping.layer.clone() {
                outer.push(innermost);
                let opacity = (layer.opacity as f32 * grouping.paint.color[3]).clamp(0.0, 1.0);
                if opacity < 1.0 || layer.blend != Blend::Normal || layer.mask.is_some() || holds_blend {
                    let (number, round) = (nesting.groups.len(), innermost.map(|at| &nesting.groups[at]));
                    let (outermost, net_opacity) =
                        round.map_or((number, opacity), |it| (it.outermost, it.net_opacity * opacity));
                    let (transform, parent) = (grouping.transform, innermost.replace(number));
                    let group = Group {
                        layer,
                        transform,
                        is_in_world,
                        order,
                        parent,
                        outermost,
                        opacity,
                        net_opacity,
                    };
                    nesting.groups.push(group);
                }
            } else {
                innermost = outer.pop().flatten();
            }
            nesting.changes.extend((innermost != before).then_some((order, innermost)));
        }
        nesting
    }

    /// The innermost group of the thing with this order.
    #[inline]
    pub fn number_at(&self, order: u32) -> Option<usize> {
        self.changes[..self.changes.partition_point(|change| change.0 <= order)].last()?.1
    }

    #[inline]
    pub fn group_of(&self, paint: Paint) -> Option<&Group> {
        self.number_at(paint.order).map(|number| &self.groups[number])
    }

    /// How much a thing's groups leave of it.
    #[inline]
    pub fn opacity_of(&self, paint: Paint) -> f32 {
        self.group_of(paint).map_or(1.0, |group| group.net_opacity)
    }

    /// For what cannot be faded as one with the rest of its group.
    pub fn faded(&self, mut paint: Paint) -> Paint {
        paint.color[3] *= self.opacity_of(paint);
        paint
    }
}

/// What a scene with depth cannot do with a group.
pub(crate) enum Ungroupable {
    /// Its shadow would not be masked.
    MaskedLitSolid,
    /// Glass has no colour of its own to blend.
    BlendedGlass,
    /// All volumes are marched through together.
    MaskedOrBlendedVolume,
}

impl Canvas {
    /// Looks over what the group that is about to be closed has drawn.
    pub fn check_group(&mut self) -> Result<(), Ungroupable> {
        if self.pen.is_flat || self.pen.is_traced {
            return Ok(());
        }
        let mut depth = 1;
        let start = self.list().groupings.iter().rfind(|it| {
            depth += if it.layer.is_some() { -1 } else { 1 };
            depth == 0
        });
        let Some((layer, start)) = start.and_then(|it| Some((it.layer.as_ref()?, it.paint.order))) else {
            return Ok(());
        };
        let (is_masked, is_blended) = (layer.mask.is_some(), layer.blend != Blend::Normal);
        if !is_masked && !is_blended {
            return Ok(());
        }
        let Scene { world, overlay, materials, .. } = &self.scene;
        let solids = world.instances.iter().rev().take_while(|it| it.paint.order > start);
        let any = |is: fn(&Material) -> bool| {
            solids.clone().any(|it: &Instance| is(&materials[it.paint.material as usize]))
        };
        if [world, overlay].iter().any(|list| list.volumes.last().is_some_and(|it| it.paint.order > start)) {
            Err(Ungroupable::MaskedOrBlendedVolume)
        } else if is_masked && any(|it| !(it.unlit || it.wire || it.additive)) {
            Err(Ungroupable::MaskedLitSolid)
        } else if is_blended && any(Material::is_glass) {
            Err(Ungroupable::BlendedGlass)
        } else {
            Ok(())
        }
    }
}

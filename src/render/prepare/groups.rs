//! Parts a draw list into what is in no group, which is drawn as ever, and what is in one.

use std::borrow::Cow;

use super::{Assets, Pinned, ScreenFigure};
use crate::render::camera::View;
use crate::scene::{DrawList, Paint, Volume};

/// The world or the overlay.
pub(crate) struct Parted<'a> {
    pub list: Cow<'a, DrawList>,
    pub labels: Vec<Pinned<'a>>,
    /// All of them: a group only thins those in it.
    pub volumes: Vec<Volume>,
    pub members: Option<Members<'a>>,
}

/// What is in the groups that show.
pub(crate) struct Members<'a> {
    pub list: DrawList,
    pub labels: Vec<Pinned<'a>>,
    /// For the overlay's: what sees the masks of the world's groups.
    world_view: Option<View>,
}

/// A group's mask, as one view sees it.
pub(crate) enum Stencil {
    None,
    Figure(ScreenFigure),
    /// It, or that of a group round it, is out of sight.
    Shut,
}

impl<'a> Parted<'a> {
    pub fn new(
        assets: &Assets,
        list: &'a DrawList,
        labels: Vec<Pinned<'a>>,
        world_view: Option<View>,
    ) -> Parted<'a> {
        let nesting = &assets.nesting;
        let volumes =
            list.volumes.iter().map(|it| Volume { paint: nesting.faded(it.paint), ..it.clone() }).collect();
        let is_free = |paint: Paint| nesting.group_of(paint).is_none();
        if nesting.groups.is_empty() || list.paints().chain(labels.iter().map(|it| it.0.paint)).all(is_free) {
            return Parted { list: Cow::Borrowed(list), labels, volumes, members: None };
        }
        let shows = |paint: Paint| nesting.group_of(paint).is_some_and(|group| group.net_opacity > 0.0);
        let pinned = |keep: &dyn Fn(Paint) -> bool| -> Vec<Pinned<'a>> {
            labels.iter().copied().filter(|(label, _)| keep(label.paint)).collect()
        };
        let members = Members { list: list.filtered(&shows), labels: pinned(&shows), world_view };
        Parted {
            list: Cow::Owned(list.filtered(&is_free)),
            labels: pinned(&is_free),
            volumes,
            members: Some(members),
        }
    }
}

impl Members<'_> {
    /// One for each of the frame's groups.
    pub(super) fn stencils(&self, assets: &Assets, view: &View) -> Vec<Stencil> {
        let mut stencils = Vec::with_capacity(assets.nesting.groups.len());
        for group in &assets.nesting.groups {
            let view = self.world_view.as_ref().filter(|_| group.is_in_world).unwrap_or(view);
            let is_shut = group.parent.is_some_and(|parent| matches!(stencils[parent], Stencil::Shut));
            stencils.push(match &group.layer.mask {
                _ if is_shut || group.opacity <= 0.0 => Stencil::Shut,
                Some(mask) => ScreenFigure::of_mask(assets, &mask.shape, &group.transform, view)
                    .map_or(Stencil::Shut, Stencil::Figure),
                None => Stencil::None,
            });
        }
        stencils
    }
}

//! Holds what a scene's texts say while they move, as motion blur needs: a number that counts must stay readable.

use std::sync::Arc;

use super::Scene;
use super::text::Contours;

/// Those of the world, of the overlay and of the labels, from the first scene that it is given.
#[derive(Default)]
pub(crate) struct Lettering(Option<[Vec<Contours>; 3]>);

impl Lettering {
    pub fn is_held(&self) -> bool {
        self.0.is_some()
    }

    /// Texts are known by their order, so where one has come or gone, those of its kind are left as they are.
    pub fn hold(&mut self, scene: &mut Scene) {
        let [world, overlay] = [&mut scene.world, &mut scene.overlay].map(|list| {
            list.outlines.iter_mut().filter(|it| it.is_text).map(|it| &mut it.contours).collect()
        });
        let texts: [Vec<_>; 3] =
            [world, overlay, scene.labels.iter_mut().map(|it| &mut it.contours).collect()];
        let held = self
            .0
            .get_or_insert_with(|| texts.each_ref().map(|all| all.iter().map(|it| Arc::clone(it)).collect()));
        for (texts, held) in texts.into_iter().zip(held).filter(|(texts, held)| texts.len() == held.len()) {
            texts.into_iter().zip(held).for_each(|(text, held)| *text = held.clone());
        }
    }
}

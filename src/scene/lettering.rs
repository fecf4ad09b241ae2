//! Holds what a scene's texts say while they move, as motion blur needs: a number that counts must stay readable.

use std::sync::Arc;

use glam::DVec3;

use super::{Art, Label, Material, Paint, Scene};
use crate::vector::Shape;

/// A text that says something else is still the same one if it has moved no further than this many ems.
const REACH: f64 = 4.0;
/// Where texts have come or gone, one is looked for among this many before it and after it.
const NEIGHBOURS: usize = 32;

/// The texts of the first scene that it is given.
#[derive(Default)]
pub(crate) struct Lettering(Option<Held>);

struct Held {
    /// Of the world and of the overlay.
    texts: [Vec<Art>; 2],
    labels: Vec<Label>,
    materials: Vec<Material>,
}

trait Text: Clone {
    fn parts(&mut self) -> (&mut Arc<Shape>, &mut Paint);
    /// Its words, its place, and the size of an em there as seen from `eye`.
    fn look(&self, eye: DVec3) -> (&Arc<Shape>, DVec3, f64);
}

impl Text for Art {
    fn parts(&mut self) -> (&mut Arc<Shape>, &mut Paint) {
        (&mut self.shape, &mut self.paint)
    }

    fn look(&self, _: DVec3) -> (&Arc<Shape>, DVec3, f64) {
        (&self.shape, self.transform.translation, self.transform.matrix3.y_axis.length())
    }
}

impl Text for Label {
    fn parts(&mut self) -> (&mut Arc<Shape>, &mut Paint) {
        (&mut self.shape, &mut self.paint)
    }

    fn look(&self, eye: DVec3) -> (&Arc<Shape>, DVec3, f64) {
        // With a usual lens, half the picture's height is about 0.4 of the distance.
        (&self.shape, self.point, 0.4 * f64::from(self.size) * eye.distance(self.point))
    }
}

impl Lettering {
    pub fn is_held(&self) -> bool {
        self.0.is_some()
    }

    /// Leaves in the scene just the held texts, each where it has moved to if it is still there.
    pub fn hold(&mut self, scene: &mut Scene, eye: DVec3) {
        let now: [Vec<Art>; 2] = [&mut scene.world, &mut scene.overlay]
            .map(|list| list.arts.0.extract_if(.., |it| it.is_text).collect());
        let held = self.0.get_or_insert_with(|| Held {
            texts: now.clone(),
            labels: scene.labels.to_vec(),
            materials: scene.materials.to_vec(),
        });
        let first_material = scene.materials.len() as u32;
        scene.materials.0.extend_from_slice(&held.materials);
        let lists = [&mut scene.world, &mut scene.overlay];
        for ((list, held), now) in lists.into_iter().zip(&held.texts).zip(now) {
            list.arts.0.extend(followed(held, now, eye, first_material));
            list.arts.0.sort_by_key(|it| it.paint.order);
        }
        scene.labels.0 = followed(&held.labels, std::mem::take(&mut scene.labels.0), eye, first_material);
    }
}

/// The materials of the held texts are numbered from `first_material` now.
fn followed<T: Text>(held: &[T], now: Vec<T>, eye: DVec3, first_material: u32) -> Vec<T> {
    let mut now: Vec<Option<T>> = now.into_iter().map(Some).collect();
    let follow = |(index, old): (usize, &T)| {
        let (words, place, em) = old.look(eye);
        let candidate = |at: usize| {
            let (new_words, new_place, _) = now[at].as_ref()?.look(eye);
            let ems = new_place.distance(place) / em;
            (new_words == words || ems <= REACH).then_some((at, ems))
        };
        let near = index.saturating_sub(NEIGHBOURS)..now.len().min(index + NEIGHBOURS);
        let in_order = (now.len() == held.len()).then(|| candidate(index)).flatten();
        let found = in_order.or_else(|| near.filter_map(candidate).min_by(|a, b| a.1.total_cmp(&b.1)));
        match found.and_then(|(at, _)| now[at].take()) {
            Some(mut moved) => {
                *moved.parts().0 = words.clone();
                moved
            }
            None => {
                let mut still = old.clone();
                still.parts().1.material += first_material;
                still
            }
        }
    };
    held.iter().enumerate().map(follow).collect()
}

//! What a loaded part is called, and what it takes to give it another colour.

use std::sync::{Arc, OnceLock};

use glam::{Vec2, Vec4};

use super::Part;
use crate::base::text_file::spelled;
use crate::geometry::Mesh;
use crate::scene::{Map, Picture, Slot, Wrap};

/// Nine tenths of a part are no brighter than the colour that it is given; the rest are highlights, and are cut off.
const TOP_OF_TEN: usize = 9;
/// Added to every level before they are compared, so that the noise in a black texture does not become its pattern.
const LIFT: u32 = 32;

/// Shared by all the copies of a part.
#[derive(Debug)]
pub(crate) struct Label {
    /// Those of its mesh and its material.
    pub names: Vec<String>,
    /// Its mesh and texture without their own colours.
    bleached: OnceLock<(Arc<Mesh>, Option<Arc<Picture>>)>,
}

impl Label {
    pub fn of<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<Arc<Label>> {
        let names = names.into_iter().filter(|name| !name.is_empty()).map(spelled).collect();
        Some(Arc::new(Label { names, bleached: OnceLock::new() }))
    }
}

impl Part {
    /// Gives it a colour in linear light. Its texture keeps its shading and its holes.
    pub fn paint(&mut self, [r, g, b, alpha]: [f32; 4]) {
        self.color = Some([r, g, b, alpha * self.color.map_or(1.0, |own| own[3])]);
        let Some(label) = &self.label else { return };
        let (mesh, texture) = label.bleached.get_or_init(|| {
            let white = |color: &Vec4| Vec4::ONE.with_w(color.w);
            let mesh = match self.mesh.colors.is_empty() {
                true => self.mesh.clone(),
                false => Arc::new(Mesh {
                    colors: self.mesh.colors.iter().map(white).collect(),
                    ..Mesh::clone(&self.mesh)
                }),
            };
            let texture = self.material.as_ref().and_then(|material| material.map(Slot::Color));
            (mesh, texture.map(|texture| Arc::new(grey(texture, &self.mesh))))
        });
        self.mesh = mesh.clone();
        let maps = self.material.iter_mut().flat_map(|material| &mut material.maps);
        for (map, texture) in maps.filter(|map| map.slot == Slot::Color).zip(texture) {
            map.picture = texture.clone();
        }
    }
}

/// The texture in greys, with white for the brightest of what `mesh` uses.
fn grey(map: &Map, mesh: &Mesh) -> Picture {
    let texture = &*map.picture;
    let level = |[r, g, b, _]: [u8; 4]| u32::from(r.max(g).max(b)) + LIFT;
    let at_middle = |triangle: &[u32; 3]| {
        let uv = triangle.iter().filter_map(|&vertex| mesh.uvs.get(vertex as usize)).sum::<Vec2>() / 3.0;
        let uv = map.transform.transform_point2(uv);
        let place = |axis: usize, size: usize| {
            let part = match map.wraps[axis] {
                Wrap::Clamp => uv[axis],
                Wrap::Mirror => 1.0 - (uv[axis].rem_euclid(2.0) - 1.0).abs(),
                Wrap::AsNeeded | Wrap::Repeat => uv[axis].rem_euclid(1.0),
            };
            ((part * size as f32) as usize).min(size - 1)
        };
        level(texture.pixels[place(1, texture.height) * texture.width + place(0, texture.width)])
    };
    let mut levels: Vec<u32> = mesh.triangles.iter().map(at_middle).collect();
    levels.sort_unstable();
    let top = levels.get(levels.len() * TOP_OF_TEN / 10).map_or(255, |&top| top);
    let pixel = |&pixel: &[u8; 4]| {
        let grey = (255 * level(pixel) / top).min(255) as u8;
        [grey, grey, grey, pixel[3]]
    };
    Picture { pixels: texture.pixels.iter().map(pixel).collect(), ..*texture }
}

//! A draw list as one flat shape: seen along z, unlit, and in the order drawn.

mod marks;
mod meshes;

use super::art::head_on;
use super::{Art, DrawList, Grouping, Paint, Scene};
use crate::geometry::color::Color;
use crate::vector::{Blend, Brush, Layer, Shape};

/// One of a draw list's things, by its index there.
#[derive(Clone, Copy)]
enum Thing {
    Instance(usize),
    Stroke(usize),
    Sprite(usize),
    Art(usize),
    Grouping(usize),
}

impl Scene {
    /// Each drawing call is a part, or as many as its shape has. `thin` is the width of a thin trail. Volumes are left out.
    pub fn flattened(&self, list: &DrawList, thin: f64) -> Shape {
        self.flattened_with(list, &[], thin)
    }

    /// The same, with `more` in their places in the order.
    pub fn flattened_with(&self, list: &DrawList, more: &[Art], thin: f64) -> Shape {
        let DrawList { instances, strokes, sprites, arts, groupings, volumes: _ } = list;
        let mut things: Vec<(Paint, Thing)> = Vec::with_capacity(list.cursor().total());
        things.extend(instances.iter().enumerate().map(|(at, it)| (it.paint, Thing::Instance(at))));
        things.extend(strokes.iter().enumerate().map(|(at, it)| (it.paint, Thing::Stroke(at))));
        things.extend(sprites.iter().enumerate().map(|(at, it)| (it.paint, Thing::Sprite(at))));
        things.extend(arts.iter().chain(more).enumerate().map(|(at, it)| (it.paint, Thing::Art(at))));
        things.extend(groupings.iter().enumerate().map(|(at, it)| (it.paint, Thing::Grouping(at))));
        things.sort_by_key(|(paint, _)| paint.order);

        let (mut whole, mut open) = (Shape::default(), None);
        for (paint, thing) in things {
            let material = &self.materials[paint.material as usize];
            let shape = match thing {
                Thing::Instance(at) => {
                    meshes::silhouette(self.mesh(&instances[at]), &instances[at], material)
                }
                Thing::Stroke(at) => marks::line(&strokes[at], thin),
                Thing::Sprite(at) => marks::dot(&sprites[at], material),
                Thing::Art(at) => arts.get(at).unwrap_or_else(|| &more[at - arts.len()]).head_on(),
                Thing::Grouping(at) => {
                    open = regroup(&mut whole.layers, open, &groupings[at]);
                    continue;
                }
            };
            if material.additive {
                whole.layers.push(Layer { parent: open, blend: Blend::Add, ..Layer::default() });
            }
            whole.append(shape, if material.additive { Some(whole.layers.len() - 1) } else { open });
        }
        whole
    }
}

/// The layer that is open after this start or end.
fn regroup(layers: &mut Vec<Layer>, open: Option<usize>, grouping: &Grouping) -> Option<usize> {
    let Some(layer) = &grouping.layer else { return layers[open?].parent };
    let opacity = layer.opacity * f64::from(grouping.paint.color[3]);
    let transform = head_on(&grouping.transform) * layer.transform;
    layers.push(Layer { parent: open, opacity, transform, ..Layer::clone(layer) });
    Some(layers.len() - 1)
}

impl Paint {
    /// If it has no colour, nor has the brush.
    pub fn brush(self) -> Brush {
        match self.own_color() {
            Some(color) => Brush::solid(Color::from_linear(color)),
            None => Brush { opacity: self.color[3].into(), ..Brush::PEN },
        }
    }
}

impl Art {
    /// Its shape in its place and its paint, as it is seen along z.
    pub fn head_on(&self) -> Shape {
        let mut shape = Shape::clone(&self.shape).transformed(head_on(&self.transform));
        let pen = self.paint.own_color().map(|color| Color { a: 1.0, ..Color::from_linear(color) });
        for brush in shape.pieces_mut().flat_map(|piece| piece.brushes_mut()) {
            if let Some(color) = pen.and_then(|pen| brush.color(pen)) {
                *brush = Brush::solid(color);
            }
            brush.opacity *= f64::from(self.paint.color[3]);
        }
        shape
    }
}

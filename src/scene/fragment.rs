//! Taking what has been drawn off a canvas, and drawing it again elsewhere.

use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::nodes::Node;
use super::primitives::Primitive;
use super::{Canvas, DrawCursor, DrawList, Label, Lamp, Material, Paint};
use crate::geometry::Mesh;

/// A canvas at some moment of its drawing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mark {
    pub pen: DAffine3,
    /// Of the list that was being drawn in.
    pub drawn: DrawCursor,
    pub nodes: usize,
    pub(super) labels: usize,
    pub(super) lamps: usize,
    order: u32,
}

/// A part of a drawing, with the meshes and materials that it uses.
#[derive(Clone, Debug)]
pub(crate) struct Fragment {
    list: DrawList,
    labels: Vec<Label>,
    lamps: Vec<Lamp>,
    meshes: Vec<Arc<Mesh>>,
    /// The first is the default.
    materials: Vec<Material>,
    /// How many places it takes in the order of drawing.
    orders: u32,
}

/// A mesh as it was drawn.
pub(crate) struct Shape {
    pub mesh: Arc<Mesh>,
    pub transform: DAffine3,
    pub paint: Paint,
    /// `None` for the default.
    pub material: Option<Material>,
}

/// The numbers that another drawing's meshes and materials have on a canvas.
struct Renumbering {
    meshes: Vec<u32>,
    materials: Vec<u32>,
}

impl Renumbering {
    #[inline(always)]
    fn repaint(&self, paint: &mut Paint, first_order: u32) {
        (paint.material, paint.order) = (self.materials[paint.material as usize], first_order + paint.order);
    }

    #[inline(always)]
    fn apply(&self, primitive: &mut dyn Primitive, first_order: u32) {
        primitive.mesh().into_iter().for_each(|mesh| *mesh = self.meshes[*mesh as usize]);
        self.repaint(primitive.paint(), first_order);
    }
}

impl Mark {
    /// A mark that leaves all labels and lamps where they are.
    pub fn of_list(self) -> Mark {
        Mark { labels: usize::MAX, lamps: usize::MAX, ..self }
    }
}

impl Fragment {
    pub fn is_empty(&self) -> bool {
        self.is_unseen() && self.labels.is_empty() && self.lamps.is_empty()
    }

    /// Whether it has at most labels and lamps.
    pub fn is_unseen(&self) -> bool {
        self.list.is_empty()
    }

    pub fn take_shapes(&mut self) -> Vec<Shape> {
        let shapes = self.list.instances.0.drain(..).map(|it| Shape {
            mesh: self.meshes[it.mesh as usize].clone(),
            transform: it.transform,
            paint: it.paint,
            material: (it.paint.material != 0).then(|| self.materials[it.paint.material as usize].clone()),
        });
        let shapes = shapes.collect();
        self.meshes.clear();
        shapes
    }
}

impl Canvas {
    pub fn mark(&mut self) -> Mark {
        let (labels, lamps) = (self.scene.labels.len(), self.scene.lighting.lamps.len());
        let drawn = self.list().cursor();
        Mark { pen: self.pen.transform, drawn, nodes: self.nodes.len(), labels, lamps, order: self.order }
    }

    /// Without labels and lamps.
    pub fn count_since(&mut self, mark: Mark) -> usize {
        self.list().cursor().total() - mark.drawn.total()
    }

    pub fn take_since(&mut self, mark: Mark) -> Fragment {
        let (mut list, scene) = (self.list().split_off(mark.drawn), &mut self.scene);
        let mut labels = scene.labels.0.split_off(mark.labels.min(scene.labels.len()));
        let lamps = scene.lighting.lamps.0.split_off(mark.lamps.min(scene.lighting.lamps.len()));
        let (mut meshes, mut used) = (Vec::new(), vec![0]);
        let mut repaint = |paint: &mut Paint| {
            if paint.material != 0 {
                used.extend(Some(paint.material).filter(|own| used.last() != Some(own)));
                paint.material = used.len() as u32 - 1;
            }
            paint.order -= mark.order;
        };
        for primitive in list.since(DrawCursor::default()) {
            repaint(primitive.paint());
            if let Some(mesh) = primitive.mesh() {
                meshes.push(scene.meshes[*mesh as usize].clone());
                *mesh = meshes.len() as u32 - 1;
            }
        }
        labels.iter_mut().for_each(|label| repaint(&mut label.paint));
        let materials = used.into_iter().map(|material| scene.materials[material as usize].clone()).collect();
        Fragment { list, labels, lamps, meshes, materials, orders: self.order - mark.order }
    }

    /// Draws a fragment with the pen's material and opacity, and in its colour where the fragment's is unset.
    pub fn place(&mut self, fragment: &Fragment, transform: DAffine3) {
        const GREY: [f32; 4] = [0.8, 0.8, 0.8, 1.0];
        let scale = libm::cbrt(transform.matrix3.determinant().abs());
        let meshes = self.renumbering(&fragment.meshes, &[]).meshes;
        let (mut list, first_order) = (std::mem::take(self.list()), self.order);
        let opacity = self.pen.opacity;
        let mut repaint = |paint: &mut Paint| {
            // A group takes the pen's opacity for all that is in it.
            let earlier = fragment.list.groupings.iter().filter(|it| it.paint.order < paint.order);
            let depth: i32 = earlier.map(|it| if it.layer.is_some() { 1 } else { -1 }).sum();
            self.pen.opacity = if depth > 0 { 1.0 } else { opacity };
            let mut fresh = self.paint(GREY);
            match paint.own_color() {
                Some([r, g, b, a]) => fresh.color = [r, g, b, a * self.pen.opacity],
                None => fresh.color[3] *= paint.color[3],
            }
            *paint = Paint { order: first_order + paint.order, ..fresh };
        };
        list.add_all(&fragment.list, |primitive| {
            primitive.mesh().into_iter().for_each(|mesh| *mesh = meshes[*mesh as usize]);
            primitive.transform(transform, scale);
            repaint(primitive.paint());
        });
        let mut labels = fragment.labels.clone();
        for label in &mut labels {
            label.point = transform.transform_point3(label.point);
            repaint(&mut label.paint);
        }
        (*self.list(), self.order) = (list, first_order + fragment.orders);
        self.pen.opacity = opacity;
        self.scene.labels.0.extend(labels);
        self.scene
            .lighting
            .lamps
            .0
            .extend(fragment.lamps.iter().map(|lamp| lamp.transformed(transform, scale)));
    }

    /// Draws the list of a fragment in its own paints, once for each of these shifts.
    pub fn repeat(&mut self, fragment: &Fragment, shifts: &[DVec3]) {
        let numbers = self.renumbering(&fragment.meshes, &fragment.materials);
        for shift in shifts {
            let first_order = self.order;
            self.order += fragment.orders;
            self.list().add_all(&fragment.list, |primitive| {
                primitive.transform(DAffine3::from_translation(*shift), 1.0);
                numbers.apply(primitive, first_order);
            });
        }
    }

    /// Takes in all that `other` has drawn, as if it had been drawn here.
    pub fn absorb(&mut self, other: &mut Canvas) {
        let Canvas { scene, nodes, order, .. } = other;
        let (numbers, first_order) = (self.renumbering(&scene.meshes, &scene.materials), self.order);
        self.order += *order;

        let (first_node, drawn) = (self.nodes.len(), self.scene.world.cursor());
        self.nodes.extend(nodes.drain(..).map(|node| Node {
            parent: node.parent.map(|parent| first_node + parent),
            end: node.end.map(|end| first_node + end),
            drawn: drawn.plus(node.drawn.start)..drawn.plus(node.drawn.end),
            ..node
        }));
        let renumber = |primitive: &mut dyn Primitive| numbers.apply(primitive, first_order);
        self.scene.world.move_all(&mut scene.world, renumber);
        self.scene.overlay.move_all(&mut scene.overlay, renumber);
        scene.labels.0.iter_mut().for_each(|label| numbers.repaint(&mut label.paint, first_order));
        self.scene.labels.0.append(&mut scene.labels.0);
        self.scene.camera = scene.camera.or(self.scene.camera);
        self.scene.lighting.absorb(&mut scene.lighting);
    }

    fn renumbering(&mut self, meshes: &[Arc<Mesh>], materials: &[Material]) -> Renumbering {
        let meshes = meshes.iter().map(|mesh| self.add_mesh(mesh.clone())).collect();
        let materials = materials.iter().map(|material| self.add_material(material.clone())).collect();
        Renumbering { meshes, materials }
    }
}

//! A frame being drawn: the pen, its saved copies, the open nodes and the scene so far.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec4};

use super::lattice::Opened;
use super::nodes::{DrawCursor, Node};
use super::{DrawList, Instance, Label, Material, Outline, Paint, Scene, Sprite, Stroke};
use crate::base::pass::Pass;
use crate::geometry::Mesh;
use crate::geometry::shapes::{MeshCache, Solid};

/// A soft blue (#8fb4ec) in linear light: shading shows well on it against the default background.
const SHAPE_COLOR: [f32; 4] = [0.2747, 0.4564, 0.8388, 1.0];

/// A near white (#e8ecf4) in linear light, for lines and text.
pub(crate) const INK: [f32; 4] = [0.8070, 0.8388, 0.9047, 1.0];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pen {
    pub transform: DAffine3,
    /// Linear light and alpha. Until it is set, each kind of thing has its own default.
    pub color: Option<[f32; 4]>,
    pub opacity: f32,
    pub material: u32,
    pub is_visible: bool,
    pub is_on_overlay: bool,
}

impl Default for Pen {
    fn default() -> Pen {
        let transform = DAffine3::IDENTITY;
        Pen { transform, color: None, opacity: 1.0, material: 0, is_visible: true, is_on_overlay: false }
    }
}

impl Pen {
    /// What it multiplies widths by: the middle of its three scales, so stretching one axis thickens nothing.
    pub fn magnification(&self) -> f64 {
        let axes = self.transform.matrix3;
        let (x, y, z) =
            (axes.x_axis.length_squared(), axes.y_axis.length_squared(), axes.z_axis.length_squared());
        z.max(x.min(y)).min(x.max(y)).sqrt()
    }
}

/// A mesh as it was drawn, for physics to give it a shape.
#[derive(Clone)]
pub(crate) struct Piece {
    pub mesh: Arc<Mesh>,
    pub transform: DAffine3,
    /// What the mesh stands for, if it is a standard one.
    pub solid: Option<Solid>,
}

#[derive(Default)]
pub(crate) struct Canvas {
    pub pass: Pass,
    pub pen: Pen,
    pub scene: Scene,
    pub nodes: Vec<Node>,
    /// The lattices whose blocks are being drawn, outermost first.
    pub lattices: Vec<Opened>,
    saved: Vec<Pen>,
    open: Option<usize>,
    /// The open node has not yet drawn, pushed or opened a child, so transforms still move it.
    is_unplaced: bool,
    order: u32,
    mark: (u32, DrawCursor),
    solids: MeshCache,
    /// The solids drawn, with their indices in the scene. One may be here more than once.
    drawn_solids: Vec<(Solid, u32)>,
}

impl Canvas {
    /// Starts afresh, keeping the memory and the meshes.
    pub fn begin(&mut self, pass: Pass, pen: Pen) {
        let Scene { mut world, mut meshes, .. } = std::mem::take(&mut self.scene);
        world.instances.clear();
        world.strokes.clear();
        world.sprites.clear();
        world.outlines.clear();
        meshes.clear();
        let scene = Scene { world, meshes, materials: vec![Material::default()], ..Scene::default() };
        *self = Canvas { pass, pen, scene, solids: std::mem::take(&mut self.solids), ..Canvas::default() };
    }

    /// Takes over all that `other` has drawn, as if it had been drawn here.
    pub fn absorb(&mut self, other: &mut Canvas) {
        let Canvas { scene, nodes, order, .. } = other;
        let meshes: Vec<u32> = scene.meshes.drain(..).map(|mesh| self.add_mesh(mesh)).collect();
        let (pen, first_order) = (self.pen, self.order);
        let materials = scene.materials.drain(..).map(|material| {
            self.set_material(material);
            self.pen.material
        });
        let materials: Vec<u32> = materials.collect();
        (self.pen, self.order) = (pen, self.order + *order);
        let paint = |paint: Paint| Paint {
            material: materials[paint.material as usize],
            order: first_order + paint.order,
            ..paint
        };

        let (first_node, marks) = (self.nodes.len(), DrawCursor::of(&self.scene.world));
        self.nodes.extend(nodes.drain(..).map(|node| Node {
            parent: node.parent.map(|parent| first_node + parent),
            end: node.end.map(|end| first_node + end),
            drawn: marks + node.drawn.start..marks + node.drawn.end,
            ..node
        }));
        for (own, theirs) in
            [(&mut self.scene.world, &mut scene.world), (&mut self.scene.overlay, &mut scene.overlay)]
        {
            own.instances.extend(theirs.instances.drain(..).map(|it| Instance {
                mesh: meshes[it.mesh as usize],
                paint: paint(it.paint),
                ..it
            }));
            own.strokes.extend(theirs.strokes.drain(..).map(|it| Stroke { paint: paint(it.paint), ..it }));
            own.sprites.extend(theirs.sprites.drain(..).map(|it| Sprite { paint: paint(it.paint), ..it }));
            own.outlines.extend(theirs.outlines.drain(..).map(|it| Outline { paint: paint(it.paint), ..it }));
        }
        self.scene.labels.extend(scene.labels.drain(..).map(|it| Label { paint: paint(it.paint), ..it }));
        self.scene.camera = scene.camera.or(self.scene.camera);
        let lighting = &mut self.scene.lighting;
        lighting.suns.append(&mut scene.lighting.suns);
        lighting.lamps.append(&mut scene.lighting.lamps);
        lighting.ambient = scene.lighting.ambient.or(lighting.ambient);
    }

    /// Moves the pen by a transform in its own space.
    pub fn transform(&mut self, by: DAffine3) {
        self.pen.transform *= by;
    }

    pub fn push(&mut self) {
        self.place();
        self.saved.push(self.pen);
    }

    pub fn pop(&mut self) {
        self.pen = self.saved.pop().unwrap_or_default();
    }

    pub fn open_node(&mut self, name: Arc<str>, is_hidden: bool) {
        self.push();
        self.pen.is_visible &= !is_hidden || self.pass == Pass::Reveal;
        let marks = DrawCursor::of(&self.scene.world);
        let transform = self.pen.transform;
        self.nodes.push(Node {
            name,
            parent: self.open,
            transform,
            is_hidden,
            end: None,
            drawn: marks..marks,
            origin: None,
        });
        (self.open, self.is_unplaced) = (Some(self.nodes.len() - 1), true);
    }

    pub fn close_node(&mut self) {
        self.place();
        if let Some(open) = self.open {
            let end = self.nodes.len();
            let node = &mut self.nodes[open];
            (node.end, node.drawn.end) = (Some(end), DrawCursor::of(&self.scene.world));
            self.open = node.parent;
        }
        self.pop();
    }

    /// Fixes the open node where the pen is, unless it has its place already.
    pub fn place(&mut self) {
        if let (true, Some(open)) = (std::mem::take(&mut self.is_unplaced), self.open) {
            self.nodes[open].transform = self.pen.transform;
        }
    }

    pub fn is_placed(&self, node: usize) -> bool {
        !(self.is_unplaced && self.open == Some(node))
    }

    /// How many shapes and nodes the frame holds, with a sprite as a quarter of one.
    pub fn size(&self) -> usize {
        self.order as usize + self.nodes.len() - self.scene.world.sprites.len() * 3 / 4
    }

    /// Starts the time that [`Canvas::drawn_since_mark`] asks about.
    pub fn mark(&mut self) {
        self.mark = (self.order, DrawCursor::of(&self.scene.world));
    }

    /// In the world, and so without labels and overlays.
    pub fn drawn_since_mark(&self) -> usize {
        let total = |marks: DrawCursor| marks.instances + marks.strokes + marks.sprites + marks.outlines;
        total(DrawCursor::of(&self.scene.world)) - total(self.mark.1)
    }

    /// Puts a copy of what has been drawn in the world since the mark at each of these offsets, in place of it.
    pub fn repeat_since_mark(&mut self, shifts: &[DVec3]) {
        let ((first_order, marks), world) = (self.mark, &mut self.scene.world);
        let (instances, strokes) =
            (world.instances.split_off(marks.instances), world.strokes.split_off(marks.strokes));
        let (sprites, outlines) =
            (world.sprites.split_off(marks.sprites), world.outlines.split_off(marks.outlines));
        let each = self.order - first_order;
        for (copy, &shift) in (0..).zip(shifts) {
            let moved = DAffine3::from_translation(shift);
            let later = |paint: Paint| Paint { order: paint.order + copy * each, ..paint };
            let instance =
                |it: &Instance| Instance { transform: moved * it.transform, paint: later(it.paint), ..*it };
            let sprite = |it: &Sprite| Sprite {
                position: it.position + shift.as_vec3(),
                paint: later(it.paint),
                ..*it
            };
            let outline = |it: &Outline| Outline {
                transform: moved * it.transform,
                paint: later(it.paint),
                ..it.clone()
            };
            let stroke = |it: &Stroke| {
                let points = it.points.iter().map(|point| *point + shift).collect();
                Stroke { points, colors: it.colors.clone(), paint: later(it.paint), ..*it }
            };
            world.instances.extend(instances.iter().map(instance));
            world.strokes.extend(strokes.iter().map(stroke));
            world.sprites.extend(sprites.iter().map(sprite));
            world.outlines.extend(outlines.iter().map(outline));
        }
        self.order = first_order + each * shifts.len().max(1) as u32;
    }

    /// How much the world held at the mark.
    pub fn marked(&self) -> DrawCursor {
        self.mark.1
    }

    /// The meshes drawn in the world so far, in order.
    pub fn pieces(&self) -> Vec<Piece> {
        let mut solids = vec![None; self.scene.meshes.len()];
        self.drawn_solids.iter().for_each(|(solid, mesh)| solids[*mesh as usize] = Some(*solid));
        let piece = |instance: &Instance| Piece {
            mesh: self.scene.meshes[instance.mesh as usize].clone(),
            transform: instance.transform,
            solid: solids[instance.mesh as usize],
        };
        self.scene.world.instances.iter().map(piece).collect()
    }

    pub fn material(&self) -> &Material {
        &self.scene.materials[self.pen.material as usize]
    }

    pub fn set_material(&mut self, material: Material) {
        let materials = &mut self.scene.materials;
        let mut latest = materials.iter().enumerate().rev().take(4);
        self.pen.material =
            latest.find(|(_, known)| known.same_as(&material)).map_or(materials.len(), |(at, _)| at) as u32;
        if self.pen.material as usize == materials.len() {
            materials.push(material);
        }
    }

    /// The pen's style for the next thing drawn, which is `default` in colour unless the script chose one.
    pub fn paint(&mut self, default: [f32; 4]) -> Paint {
        let mut color = self.pen.color.unwrap_or(default);
        color[3] *= self.pen.opacity;
        self.order += 1;
        Paint { color, material: self.pen.material, order: self.order }
    }

    /// Where things drawn now go: the world or the overlay.
    pub fn list(&mut self) -> &mut DrawList {
        if self.pen.is_on_overlay { &mut self.scene.overlay } else { &mut self.scene.world }
    }

    /// Draws a standard shape, brought to size by `local`.
    pub fn solid(&mut self, solid: Solid, local: DAffine3) {
        let known = self.drawn_solids.iter().rev().take(16).find(|(known, _)| *known == solid);
        let mesh = known.map(|(_, mesh)| *mesh).unwrap_or_else(|| {
            let mesh = self.solids.get(solid);
            let mesh = self.add_mesh(mesh);
            self.drawn_solids.push((solid, mesh));
            mesh
        });
        self.instance(mesh, local);
    }

    pub fn mesh(&mut self, mesh: Arc<Mesh>, local: DAffine3) {
        let mesh = self.add_mesh(mesh);
        self.instance(mesh, local);
    }

    /// Draws a line through points of the pen's space. With no `width` it is thin at any distance.
    pub fn stroke(&mut self, points: impl IntoIterator<Item = DVec3>, width: Option<f64>, colors: Vec<Vec4>) {
        let (pen, scale) = (self.pen.transform, self.pen.magnification());
        if width.unwrap_or(1.0) * scale > 0.0 {
            let points = points.into_iter().map(|point| pen.transform_point3(point)).collect();
            let stroke = Stroke {
                points,
                width: width.map(|width| width * scale),
                colors,
                paint: self.paint(INK),
                is_trail: false,
            };
            self.list().strokes.push(stroke);
        }
    }

    fn add_mesh(&mut self, mesh: Arc<Mesh>) -> u32 {
        let meshes = &mut self.scene.meshes;
        let known = meshes.iter().enumerate().rev().take(32).find(|(_, known)| Arc::ptr_eq(known, &mesh));
        known.map(|(at, _)| at).unwrap_or_else(|| {
            meshes.push(mesh);
            meshes.len() - 1
        }) as u32
    }

    fn instance(&mut self, mesh: u32, local: DAffine3) {
        // Colours that a texture or the vertices bring are not tinted unless the script asks.
        let is_colored =
            self.material().texture.is_some() || !self.scene.meshes[mesh as usize].colors.is_empty();
        let paint = self.paint(if is_colored { [1.0; 4] } else { SHAPE_COLOR });
        let transform = self.pen.transform * local;
        self.list().instances.push(Instance { mesh, transform, paint });
    }
}

impl Material {
    fn same_as(&self, other: &Material) -> bool {
        let key = |it: &Material| {
            (
                it.shine,
                it.specular,
                it.is_given,
                it.is_line,
                it.glow,
                it.unlit,
                it.wire,
                it.additive,
                it.texture.as_ref().map(Arc::as_ptr),
            )
        };
        key(self) == key(other)
    }
}

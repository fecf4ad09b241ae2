//! A frame being drawn: the pen, its saved copies, the open nodes and the scene so far.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3, Vec4};
use rayon::prelude::*;

use super::draw_list::{Items, Listed};
use super::lattice::Opened;
use super::nodes::Node;
use super::{Camera, DrawList, Fog, Instance, Label, Lamp, Mark, Material, Paint, Scene, Stroke, Sun};
use crate::base::Pass;
use crate::geometry::Mesh;
use crate::geometry::color::Color;
use crate::geometry::shapes::{MeshCache, Solid};

/// A soft blue (#8fb4ec) in linear light: shading shows well on it against the default background.
pub(crate) const SHAPE_COLOR: [f32; 4] = [0.2747, 0.4564, 0.8388, 1.0];

/// A near white (#e8ecf4) in linear light, for lines and text.
pub(crate) const INK: [f32; 4] = [0.8070, 0.8388, 0.9047, 1.0];

/// What takes its place on a light background (#1d2029).
const DARK_INK: [f32; 4] = [0.0123, 0.0144, 0.0222, 1.0];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pen {
    pub transform: DAffine3,
    /// Linear light and alpha. Until it is set, each kind of thing has its own default.
    pub color: Option<[f32; 4]>,
    pub opacity: f32,
    pub material: u32,
    /// Its number in the run, or 0 for the scene's own.
    pub font: u32,
    pub is_visible: bool,
    pub is_on_overlay: bool,
    /// The scene is a flat one.
    pub is_flat: bool,
    /// The scene is flat and its background is light, so what has no colour is dark.
    pub is_on_light: bool,
    /// What it draws becomes the value of a `shape(...)`.
    pub is_traced: bool,
    /// Its transform leads to the units of the canvas's last graph, and not to the world.
    pub is_in_graph: bool,
    /// How many groups it is in.
    pub groups: u8,
}

impl Default for Pen {
    fn default() -> Pen {
        Pen {
            transform: DAffine3::IDENTITY,
            color: None,
            opacity: 1.0,
            material: 0,
            font: 0,
            is_visible: true,
            is_on_overlay: false,
            is_flat: false,
            is_on_light: false,
            is_traced: false,
            is_in_graph: false,
            groups: 0,
        }
    }
}

impl Pen {
    /// As a scene with these settings starts.
    pub fn fresh(is_flat: bool, background: Color) -> Pen {
        Pen { is_flat, is_on_light: is_flat && background.is_light(), ..Pen::default() }
    }

    /// Whether what it draws is seen along z alone.
    pub fn is_head_on(&self) -> bool {
        self.is_flat || self.is_on_overlay || self.is_traced
    }

    /// The colour of lines and text, in linear light.
    pub fn ink(&self) -> [f32; 4] {
        self.color.unwrap_or(if self.is_on_light { DARK_INK } else { INK })
    }

    /// What it multiplies widths by: the middle of its three scales, so stretching one axis thickens nothing.
    pub fn magnification(&self) -> f64 {
        let axes = self.transform.matrix3;
        // As it is for most of a crowd, whose every sprite would wait for the root.
        if axes == DMat3::IDENTITY {
            return 1.0;
        }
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

type MakeMesh = Box<dyn FnOnce() -> Arc<Mesh> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Canvas {
    pub pass: Pass,
    pub pen: Pen,
    pub scene: Scene,
    pub nodes: Vec<Node>,
    /// The lattices whose blocks are being drawn, outermost first.
    pub lattices: Vec<Opened>,
    /// The same for graphs.
    pub(super) graphs: Vec<super::graph::Opened>,
    /// See [`Canvas::borrow_graph`].
    pub borrowed_graph: Option<Arc<super::graph::Graph>>,
    /// The starts of the other blocks whose shapes are to be changed when they end.
    pub blocks: Vec<Mark>,
    /// Set before the block of a simulated kind, for the drawing that follows it.
    pub bookmark: Mark,
    /// Whether it is for collisions with what moves, so that a skin is better drawn as a hull for each bone.
    pub wants_hulls: bool,
    saved: Vec<Pen>,
    open: Option<usize>,
    /// The open node has not yet drawn, pushed or opened a child, so transforms still move it.
    is_unplaced: bool,
    pub(super) order: u32,
    /// By their places among the scene's meshes. Only a frame has any.
    late_meshes: Option<Vec<(usize, MakeMesh)>>,
    solids: MeshCache,
    /// The solids drawn, with their indices in the scene. One may be here more than once.
    drawn_solids: Vec<(Solid, u32)>,
}

impl Canvas {
    /// Starts afresh, keeping the memory and the meshes.
    pub fn begin(&mut self, pass: Pass, pen: Pen) {
        let Scene { mut world, mut meshes, .. } = std::mem::take(&mut self.scene);
        world.clear();
        meshes.0.clear();
        let scene = Scene { world, meshes, materials: Items(vec![Material::default()]), ..Scene::default() };
        *self = Canvas { pass, pen, scene, solids: std::mem::take(&mut self.solids), ..Canvas::default() };
    }

    /// Starts on a whole frame, which [`Canvas::finish_frame`] ends.
    pub fn begin_frame(&mut self, pen: Pen) {
        self.begin(Pass::Draw, pen);
        self.late_meshes = Some(Vec::new());
    }

    /// Makes the meshes that have waited, on all cores.
    pub fn finish_frame(&mut self) {
        let late = self.late_meshes.take().unwrap_or_default();
        for (slot, mesh) in late.into_par_iter().map(|(slot, make)| (slot, make())).collect::<Vec<_>>() {
            self.scene.meshes.0[slot] = mesh;
        }
    }

    /// Not, say, the canvas on which a node is placed or a skeleton is built.
    pub fn is_frame(&self) -> bool {
        self.late_meshes.is_some()
    }

    /// Whether what is drawn now goes into the frame as it is, with nothing left to measure or bend it.
    pub fn draws_finally(&self) -> bool {
        self.is_frame() && self.blocks.is_empty() && self.lattices.is_empty()
    }

    /// Moves the pen by a transform in its own space.
    pub fn transform(&mut self, by: DAffine3) {
        self.pen.transform *= by;
    }

    pub fn push(&mut self) {
        self.settle_node();
        self.saved.push(self.pen);
    }

    pub fn pop(&mut self) {
        self.pen = self.saved.pop().unwrap_or_default();
    }

    pub fn open_node(&mut self, name: Arc<str>, is_hidden: bool) {
        self.push();
        self.pen.is_visible &= !is_hidden || self.pass == Pass::Reveal;
        let cursor = self.scene.world.cursor();
        let (parent, transform, drawn) = (self.open, self.pen.transform, cursor..cursor);
        self.nodes.push(Node {
            name,
            parent,
            transform,
            is_hidden,
            end: None,
            drawn,
            origin: None,
            space: None,
        });
        (self.open, self.is_unplaced) = (Some(self.nodes.len() - 1), true);
    }

    pub fn close_node(&mut self) {
        self.settle_node();
        if let Some(open) = self.open {
            let end = self.nodes.len();
            let node = &mut self.nodes[open];
            (node.end, node.drawn.end) = (Some(end), self.scene.world.cursor());
            self.open = node.parent;
        }
        self.pop();
    }

    /// Fixes the open node where the pen is, unless it has its place already.
    pub fn settle_node(&mut self) {
        if let (true, Some(open)) = (std::mem::take(&mut self.is_unplaced), self.open) {
            (self.nodes[open].transform, self.nodes[open].space) =
                (self.pen_outside().transform, self.graph_space());
        }
    }

    pub fn is_placed(&self, node: usize) -> bool {
        !(self.is_unplaced && self.open == Some(node))
    }

    /// How many shapes and nodes the frame holds, with a sprite as a quarter of one.
    pub fn size(&self) -> usize {
        self.order as usize + self.nodes.len() - self.scene.world.sprites.len() * 3 / 4
    }

    /// The meshes drawn in the world so far, in order.
    pub fn pieces(&self) -> Vec<Piece> {
        let mut solids = vec![None; self.scene.meshes.len()];
        self.drawn_solids.iter().for_each(|(solid, mesh)| solids[*mesh as usize] = Some(*solid));
        let piece = |instance: &Instance| Piece {
            mesh: self.scene.mesh(instance).clone(),
            transform: instance.transform,
            solid: solids[instance.mesh as usize],
        };
        self.scene.world.instances.iter().map(piece).collect()
    }

    pub fn material(&self) -> &Material {
        &self.scene.materials[self.pen.material as usize]
    }

    pub fn set_material(&mut self, material: Material) {
        self.pen.material = self.add_material(material);
    }

    pub(super) fn add_material(&mut self, material: Material) -> u32 {
        self.scene.materials.find_or_push(material, 4, Material::eq)
    }

    /// The pen's style for the next thing drawn, which is `default` in colour unless the script chose one.
    pub fn paint(&mut self, default: [f32; 4]) -> Paint {
        let mut color =
            self.pen.color.unwrap_or_else(|| if default == INK { self.pen.ink() } else { default });
        color[3] *= self.pen.opacity;
        self.order += 1;
        Paint { color, material: self.pen.material, order: self.order }
    }

    /// Where things drawn now go: the world or the overlay.
    pub(super) fn list(&mut self) -> &mut DrawList {
        if self.pen.is_on_overlay { &mut self.scene.overlay } else { &mut self.scene.world }
    }

    /// Draws something that has the place that the pen gives it, and its paint from [`Canvas::paint`].
    #[inline]
    pub fn add<T: Listed>(&mut self, mut primitive: T) {
        if self.pen.is_in_graph {
            self.carry(&mut primitive);
        }
        T::items(self.list()).0.push(primitive);
    }

    pub fn add_label(&mut self, mut label: Label) {
        label.point = self.graph().map_or(label.point, |graph| graph.world(label.point));
        self.scene.labels.0.push(label);
    }

    pub fn add_sun(&mut self, sun: Sun) {
        self.scene.lighting.add_sun(sun);
    }

    pub fn add_lamp(&mut self, lamp: Lamp) {
        self.scene.lighting.lamps.0.push(lamp);
    }

    pub fn set_ambient(&mut self, ambient: f32) {
        self.scene.lighting.ambient = Some(ambient);
    }

    pub fn set_environment(&mut self, environment: super::Environment) {
        self.scene.lighting.environment = Some(environment);
    }

    pub fn set_fog(&mut self, fog: Fog) {
        self.scene.lighting.fog = Some(fog);
    }

    pub fn set_exposure(&mut self, exposure: f32) {
        self.scene.lighting.exposure = Some(exposure);
    }

    pub fn set_camera(&mut self, camera: Camera) {
        self.scene.camera = Some(camera);
    }

    /// The shape of this index in the list that is being drawn in, and its transform.
    pub fn shape(&mut self, index: usize) -> (Arc<Mesh>, DAffine3) {
        let Instance { mesh, transform, .. } = self.list().instances[index];
        (self.scene.meshes[mesh as usize].clone(), transform)
    }

    /// Gives that shape another form. If nothing will look at it before the frame is finished, it is made then.
    pub fn reshape(
        &mut self,
        index: usize,
        transform: DAffine3,
        make: impl FnOnce() -> Arc<Mesh> + Send + Sync + 'static,
    ) {
        let (slot, can_wait) = (self.scene.meshes.len(), self.draws_finally());
        let mesh = match self.late_meshes.as_mut().filter(|_| can_wait) {
            Some(late) => {
                late.push((slot, Box::new(make)));
                Arc::new(Mesh::new(Vec::new(), Vec::new(), Vec::new()))
            }
            None => make(),
        };
        self.scene.meshes.0.push(mesh);
        let instance = &mut self.list().instances.0[index];
        (instance.mesh, instance.transform) = (slot as u32, transform);
    }

    /// Leaves nothing to see of the shape of this index, and gives the paint that it had.
    pub fn erase(&mut self, index: usize, nothing: &Arc<Mesh>) -> Paint {
        let mesh = self.add_mesh(nothing.clone());
        let instance = &mut self.list().instances.0[index];
        instance.mesh = mesh;
        instance.paint
    }

    /// Draws a mesh at a place in the world, in a paint that is not the pen's.
    pub fn painted_mesh(&mut self, mesh: Arc<Mesh>, transform: DAffine3, paint: Paint) {
        let (mesh, order) = (self.add_mesh(mesh), self.paint(paint.color).order);
        self.add(Instance { mesh, transform, paint: Paint { order, ..paint } });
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
    pub fn stroke(&mut self, points: impl IntoIterator<Item = DVec3>, width: Option<f64>) {
        self.trail(points, width, Vec::new());
    }

    /// The same, but given a colour for each point, it is a trail.
    pub fn trail(&mut self, points: impl IntoIterator<Item = DVec3>, width: Option<f64>, colors: Vec<Vec4>) {
        let (pen, scale) = (self.pen.transform, self.pen.magnification());
        if width.unwrap_or(1.0) * scale > 0.0 {
            let points = points.into_iter().map(|point| pen.transform_point3(point)).collect();
            let (width, paint) = (width.map(|width| width * scale), self.paint(INK));
            self.add(Stroke { points, width, is_trail: !colors.is_empty(), colors, paint });
        }
    }

    pub(super) fn add_mesh(&mut self, mesh: Arc<Mesh>) -> u32 {
        self.scene.meshes.find_or_push(mesh, 32, Arc::ptr_eq)
    }

    fn instance(&mut self, mesh: u32, local: DAffine3) {
        // Colours that a texture or the vertices bring are not tinted unless the script asks.
        let is_colored =
            self.material().texture().is_some() || !self.scene.meshes[mesh as usize].colors.is_empty();
        let paint = self.paint(if is_colored { [1.0; 4] } else { SHAPE_COLOR });
        let transform = self.pen.transform * local;
        self.add(Instance { mesh, transform, paint });
    }
}

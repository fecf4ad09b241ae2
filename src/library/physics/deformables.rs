//! Cloth, soft bodies and fluids: their entries in the manual, and how they are drawn.

use std::sync::Arc;

use glam::{DAffine3, DVec3};

use crate::base::limits;
use crate::compiler::check::table::Table;
use crate::engines::physics::cloth::smooth_mesh;
use crate::engines::physics::fluid::Fluid;
use crate::engines::physics::soft::SoftMesh;
use crate::exec::{Fault, Outcome};
use crate::scene::Canvas;

pub(crate) fn declare(table: &mut Table) {
    let mut add = |signature, doc, example| table.add(signature, doc, example).construct();
    add(
        "cloth name(position, size = (2, 2), cells, pin, ride, wind, gusts = 0.5, stretch = 0, shear = 0.5, bend = 0.7, \
         friction = 0.5, self_collision = false, rotation, velocity, mass, life, count, rate) { }",
        "A sheet that starts flat in xy, and drapes over bodies. `pin` is `left`, `right`, `top`, `bottom`, `corners` or \
         a list of `(column, row)`, and `ride: node` carries the pins. It has `.points` and `.bounds`.",
        "cloth banner(position: (0, 2, 0), cells: (8, 8), pin: top) { color(red) }\n\
         at(banner.bounds.min.y, time: 0.5s) ~= 1 within 0.02",
    );
    add(
        "soft name(position, stiffness = 1e5, poisson = 0.4, damping = 1, cells, pin, ride, rotation, velocity, spin, mass, \
         density = 1000, friction = 0.5, life, count, rate) { }",
        "Fills the shapes that it draws with an elastic solid, whose `stiffness` is Young's modulus. `pin` holds one side. \
         It has `.points`, `.bounds` and `.volume`.",
        "body ground(fixed: true) { plane(10) }\nsoft jelly(position: (0, 0.6, 0), cells: 2) { cube() }\n\
         at(jelly.volume, time: 0.5s) ~= 1 within 0.05",
    );
    add(
        "fluid name(position, size = (1, 1, 1), tank, spacing = 0.05, viscosity = 0.001, density = 1000, rate, velocity, \
         life, count) { }",
        "A liquid that starts as a block of this `size`, or is poured at `rate` points a second. It is drawn as a surface, \
         unless its block draws a shape for each point. It has `.points`, `.bounds` and `.volume`.",
        "fluid water(position: (0, 0.5, 0), size: (0.5, 0.5, 0.5), tank: (1, 1, 1), spacing: 0.1) { color(#39f) }\n\
         at(count(water.points), time: 0.5s) == 125",
    );
    table.private("draw_cloth(points, cells)").shape(draw_cloth);
    table.private("bend_drawing(soft_mesh, points)").shape(bend_drawing);
    table.private("draw_fluid(points, spacing, tank)").shape(draw_fluid);
}

fn draw_cloth(canvas: &mut Canvas, points: Vec<DVec3>, cells: DVec3) {
    // From one of its own points, so that a mesh's single precision does not show far from the origin.
    let Some(&origin) = points.first() else { return };
    let points = points.into_iter().map(|point| point - origin).collect();
    canvas.pen.transform = DAffine3::from_translation(origin);
    canvas.mesh(Arc::new(smooth_mesh(points, cells.truncate().as_usizevec2())), DAffine3::IDENTITY);
}

/// Gives the shapes that the block drew the forms that those of its birth have now.
fn bend_drawing(canvas: &mut Canvas, soft_mesh: Arc<SoftMesh>, points: Vec<DVec3>) {
    let (origin, first) = (points[0], canvas.marked().instances);
    let scene = &mut canvas.scene;
    for (instance, mesh) in scene.world.instances[first..].iter_mut().zip(soft_mesh.bent(&points, origin)) {
        (instance.mesh, instance.transform) = (scene.meshes.len() as u32, DAffine3::from_translation(origin));
        scene.meshes.push(Arc::new(mesh));
    }
}

/// What the block drew at the origin goes to every point. A `tank` of no size is none.
fn draw_fluid(canvas: &mut Canvas, points: Vec<DVec3>, spacing: f64, tank: DVec3) -> Outcome<()> {
    if canvas.drawn_since_mark() == 0 {
        let fluid =
            Fluid { spacing, tank: (tank != DVec3::ZERO).then_some(tank), density: 1.0, viscosity: 0.0 };
        let (origin, mesh) = fluid.surface(&points);
        canvas.pen.transform = DAffine3::from_translation(origin);
        if !mesh.triangles.is_empty() {
            canvas.mesh(Arc::new(mesh), DAffine3::IDENTITY);
        }
        return Ok(());
    }
    if points.len() * canvas.drawn_since_mark() > limits::SHAPES.get() {
        return Err(Fault::too_many_shapes());
    }
    canvas.repeat_since_mark(&points);
    Ok(())
}

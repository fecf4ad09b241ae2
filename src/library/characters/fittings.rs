//! A model's own lights, cameras, points and lines.

use glam::Vec4;

use super::building::is_building;
use super::joints::position_among;
use super::parts::Owner;
use crate::engines::rig::{Marks, Model, Pose, Shining, Sketch, Skinning, Viewpoint};
use crate::library::drawing::lights::check_lights;
use crate::library::drawing::view::lens;
use crate::library::prelude::*;
use crate::scene::{Camera, Lamp, Projection, Sprite, Stroke, Sun};

/// Draws the lights, points and lines of a pose, but for those on joints that are `off`.
pub(super) fn draw(context: &mut CallContext, pose: &Pose, skinning: Skinning, off: &[bool]) -> Outcome<()> {
    let (fittings, is_on) = (&pose.skeleton().fittings, |joint: usize| off.get(joint) != Some(&true));
    for sketch in fittings.sketches.iter().filter(|it| !it.part.is_hidden && is_on(it.part.joint)) {
        context.spend(sketch.part.mesh.positions.len())?;
        draw_sketch(context.canvas(), sketch, pose, skinning);
        Fault::unless_shapes_fit(context.canvas().size())?;
    }
    let pen = context.canvas().pen;
    if fittings.lights.is_empty() || pen.is_on_overlay {
        return Ok(());
    }
    // A skeleton cannot hold a sun, and one that a prop brings with it is no reason to refuse the prop.
    let (takes_suns, canvas) = (!is_building(context), context.canvas());
    for light in fittings.lights.iter().filter(|it| !it.is_hidden && it.gain > 0.0 && is_on(it.joint)) {
        match light.shining(pose) {
            Shining::Lamp(lamp) => {
                canvas.add_lamp(Lamp::transformed(&lamp, pen.transform, pen.magnification()))
            }
            Shining::Sun(sun) => {
                let direction = pen.transform.transform_vector3(sun.direction).try_normalize();
                if let Some(direction) = direction.filter(|_| takes_suns) {
                    canvas.add_sun(Sun { direction, ..sun });
                }
            }
        }
    }
    check_lights(canvas).map_err(|fault| fault.hint("`relight(model, 0)` leaves a model's own lights out"))
}

fn draw_sketch(canvas: &mut Canvas, sketch: &Sketch, pose: &Pose, skinning: Skinning) {
    let (pen, (mesh, placing)) = (canvas.pen, sketch.part.posed(pose, skinning));
    let tint = Vec4::from(pen.color.filter(|tint| tint[0] >= 0.0).unwrap_or([1.0; 4]));
    canvas.pen.color = Some((tint * Vec4::from(sketch.part.color.unwrap_or([1.0; 4]))).into());
    canvas.transform(placing);
    let transform = canvas.pen.transform;
    let place = |vertex: usize| transform.transform_point3(mesh.positions[vertex].as_dvec3());
    match &sketch.marks {
        _ if canvas.pen.magnification() == 0.0 => {}
        Marks::Points(width) => {
            let size = (width * canvas.pen.magnification()) as f32;
            for vertex in 0..mesh.positions.len() {
                let mut paint = canvas.paint([1.0; 4]);
                paint.color =
                    (Vec4::from(paint.color) * *mesh.colors.get(vertex).unwrap_or(&Vec4::ONE)).into();
                canvas.add(Sprite { position: place(vertex).as_vec3(), size, paint });
            }
        }
        Marks::Lines(lines) => {
            for line in lines.iter() {
                let points = line.iter().map(|&vertex| place(vertex as usize)).collect();
                let colors =
                    line.iter().filter_map(|&vertex| mesh.colors.get(vertex as usize)).copied().collect();
                let paint = canvas.paint([1.0; 4]);
                canvas.add(Stroke { points, width: None, colors, paint, is_trail: false });
            }
        }
    }
    canvas.pen = pen;
}

fn relight<T: Owner>(
    context: &mut CallContext,
    owner: Arc<T>,
    strength: f64,
    shadows: Option<bool>,
) -> Outcome<Arc<T>> {
    not_negative(strength, "strength")?;
    finite(strength.is_finite(), "strength")?;
    let mut skeleton = owner.skeleton().clone();
    let fittings = Arc::make_mut(&mut skeleton.fittings);
    context.spend(owner.size() + fittings.lights.len() + fittings.sketches.len())?;
    for light in &mut fittings.lights {
        (light.gain, light.shadows) = (light.gain * strength, shadows.or(light.shadows));
    }
    Ok(Arc::new(owner.on(Arc::new(skeleton))))
}

fn camera_names(pose: &Pose) -> Vec<Arc<str>> {
    pose.skeleton().fittings.cameras.iter().map(|camera| camera.name.as_str().into()).collect()
}

/// `which` is a camera's name or its number.
fn chosen(pose: &Pose, which: Option<Typed>) -> Outcome<&Viewpoint> {
    let cameras = &pose.skeleton().fittings.cameras;
    let Some(first) = cameras.first() else {
        let fault = Fault::new("this model has no cameras").arg_at(0);
        return Err(fault.hint("place one yourself, as in `camera((0, 2, 6), target: (0, 0, 0))`"));
    };
    let Some(which) = which else { return Ok(first) };
    let (found, name) = match &which.ty {
        Type::Text => {
            let name: Arc<str> = Data::take(&mut which.value.view());
            (cameras.iter().position(|camera| *camera.name == *name), format!("`{name}`"))
        }
        Type::Number(_) => {
            let index: f64 = Data::take(&mut which.value.view());
            (position_among(index, cameras.len()), show_number(index))
        }
        ty => return Err(Fault::new(format!("`name` must be a string or a number, but is {ty}")).arg("name")),
    };
    found.map(|index| &cameras[index]).ok_or_else(|| {
        let names = cameras.iter().map(|camera| camera.name.as_str()).filter(|name| !name.is_empty());
        let hint = suggest(name.trim_matches('`'), names, "its cameras are")
            .unwrap_or(format!("it has {}, numbered from 0", cameras.len()));
        Fault::new(format!("this model has no camera {name}")).arg("name").hint(hint)
    })
}

fn look_through(
    canvas: &mut Canvas,
    pose: &Pose,
    which: Option<Typed>,
    focus: Option<f64>,
    aperture: f64,
) -> Outcome<()> {
    let focus = lens(canvas, focus, aperture)?;
    let (viewpoint, pen) = (chosen(pose, which)?, canvas.pen.transform);
    if !pose.is_finite() {
        return Err(Fault::new("this pose is not finite").arg_at(0));
    }
    let (eye, ahead) = (pose.position(viewpoint.joint), pose.pointing(viewpoint.joint, DVec3::NEG_Z));
    // A file's camera has no target, so it is given one as far off as the parts that it faces are on average.
    let middles = pose.skeleton().drawn_parts().map(|part| {
        let middle = part.mesh.bounds.min.midpoint(part.mesh.bounds.max);
        (pose.placed()[part.joint].transform * part.transform).transform_point3(middle)
    });
    let depths: Vec<f64> =
        middles.map(|middle| (middle - eye).dot(ahead)).filter(|&depth| depth > 1e-6).collect();
    let distance = match depths.len() {
        0 => pose.skeleton().fittings.scale,
        count => depths.iter().sum::<f64>() / count as f64,
    };
    let up = pen.transform_vector3(pose.pointing(viewpoint.joint, DVec3::Y));
    let projection = match viewpoint.projection(pose) {
        Projection::Orthographic { height } => Projection::Orthographic { height: height * up.length() },
        perspective => perspective,
    };
    let (position, target) = (pen.transform_point3(eye), pen.transform_point3(eye + ahead * distance));
    canvas.set_camera(Camera { position, target, up, projection, focus });
    Ok(())
}

pub(super) fn declare(library: &mut Library) {
    library.heading("Lights and cameras of models");
    library
        .add(
            "relight(model, strength = 1, shadows)",
            "The model with its file's lights made that many times as strong; 0 leaves them out. `shadows` says whether \
             they cast any.",
            "mesh(relight(load(\"stage.gltf\"), 0.5))",
        )
        .pure(relight::<Model>);
    library
        .add(
            "relight(pose, strength = 1, shadows)",
            "The same for a pose.",
            "figure(relight(play(load(\"stage.gltf\")), 1 + sin(time)))",
        )
        .pure(relight::<Pose>);
    library
        .add(
            "cameras(model)",
            "The name of every camera of a model.",
            "names = cameras(load(\"stage.gltf\"))",
        )
        .pure(|model: Arc<Model>| camera_names(&model.rest));
    library
        .add(
            "camera(pose, name, focus, aperture = 0)",
            "Looks through one of a model's cameras, as if its figure were drawn where the pen is. `name` may be its \
             number from 0; with none, it is the first.",
            "posed = play(load(\"stage.gltf\"))\nfigure(posed); camera(posed, \"Front\")",
        )
        .style(|canvas: &mut Canvas, pose: Arc<Pose>, name: Option<Typed>, focus: Option<f64>, aperture: f64| look_through(canvas, &pose, name, focus, aperture));
    library
        .add(
            "camera(model, name, focus, aperture = 0)",
            "The same at rest.",
            "stage = load(\"stage.gltf\")\nmesh(stage); camera(stage)",
        )
        .style(
            |canvas: &mut Canvas,
             model: Arc<Model>,
             name: Option<Typed>,
             focus: Option<f64>,
             aperture: f64| { look_through(canvas, &model.rest, name, focus, aperture) },
        );
}

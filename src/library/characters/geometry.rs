//! `geometry` of a model or a pose, with all that a script needs to skin it, and drawing the outcome.

use glam::{Vec3, Vec4};

use super::figures::dress;
use crate::engines::rig::{Model, Part, Pose, Skinning};
use crate::geometry::shapes::reshaped;
use crate::io::formats::image_sequence::ImageSequence;
use crate::library::drawing::geometry::{Gathered, Triangle, normals_under};
use crate::library::drawing::meshes::{finished, one_for_each};
use crate::library::prelude::*;
use crate::scene::{Map, Picture, Slot, Wrap};

type Lists<T> = Vec<Vec<T>>;

/// About what it takes to make the four lists that each point has.
const WORK_PER_BINDING: usize = 100;
const BYTES_PER_BINDING: usize = 768;

#[derive(Default)]
struct Geometry {
    colors: Vec<Color>,
    faces: Vec<Triangle>,
    joints: Lists<f64>,
    local_normals: Lists<DVec3>,
    local_points: Lists<DVec3>,
    normals: Vec<DVec3>,
    points: Vec<DVec3>,
    textures: Vec<Arc<ImageSequence>>,
    uvs: Vec<DVec3>,
    weights: Lists<f64>,
}

record!(Geometry {
    colors: Vec<Color>,
    faces: Vec<Triangle>,
    joints: Lists<f64>,
    local_normals: Lists<DVec3>,
    local_points: Lists<DVec3>,
    normals: Vec<DVec3>,
    points: Vec<DVec3>,
    textures: Vec<Arc<ImageSequence>>,
    uvs: Vec<DVec3>,
    weights: Lists<f64>
});

impl Geometry {
    /// Adds the colours and the bindings of some of a part's vertices. What only rides on a joint is bound to that.
    fn bind(&mut self, part: &Part, pose: &Pose, vertices: impl Iterator<Item = usize>) {
        let (mesh, paint) = (part.morphed(pose.weights()), Vec4::from(part.color.unwrap_or([1.0; 4])));
        let binds: Vec<(usize, DAffine3)> = match &part.skin {
            Some(skin) => skin.bones.iter().map(|bone| (bone.joint, bone.inverse_bind)).collect(),
            None => vec![(part.joint, part.transform)],
        };
        let turns: Vec<_> = binds.iter().map(|(_, bind)| normals_under(bind)).collect();
        let paint = paint.with_w(paint.w * part.opacity);
        let (plain, mut shares) = (Color::from_linear(paint.into()), Vec::new());
        for vertex in vertices {
            shares.clear();
            match &part.skin {
                Some(skin) => {
                    shares.extend(skin.influences(vertex).map(|it| (it.bone as usize, f64::from(it.weight))))
                }
                None => shares.push((0, 1.0)),
            }
            // They sum to 1 only in single precision.
            let (point, total) =
                (mesh.positions[vertex].as_dvec3(), shares.iter().map(|it| it.1).sum::<f64>());
            let bones = || shares.iter().map(|it| it.0);
            self.joints.push(bones().map(|bone| binds[bone].0 as f64).collect());
            self.weights.push(shares.iter().map(|it| it.1 / total).collect());
            self.local_points.push(bones().map(|bone| binds[bone].1.transform_point3(point)).collect());
            self.local_normals.push(bones().map(|bone| turns[bone](&mesh.normals[vertex])).collect());
            self.colors
                .push(mesh.colors.get(vertex).map_or(plain, |own| Color::from_linear((paint * *own).into())));
        }
    }
}

/// The picture that gives a map's pattern by plain repetition, which is all that a script's textures do.
fn tile(map: &Map) -> Arc<Picture> {
    let mut picture = map.picture.clone();
    if map.wraps[0] == Wrap::Mirror {
        let rows = picture.pixels.chunks_exact(picture.width);
        let pixels = rows.flat_map(|row| row.iter().chain(row.iter().rev())).copied().collect();
        picture = Arc::new(Picture { width: 2 * picture.width, height: picture.height, pixels });
    }
    if map.wraps[1] == Wrap::Mirror {
        let rows = picture.pixels.chunks_exact(picture.width);
        let pixels = rows.clone().chain(rows.rev()).flatten().copied().collect();
        picture = Arc::new(Picture { width: picture.width, height: 2 * picture.height, pixels });
    }
    picture
}

/// Where a vertex is in the map's [`tile`].
fn place_in_tile(map: &Map, uv: DVec2) -> DVec2 {
    let mut uv = map.transform.transform_point2(uv.as_vec2());
    for (axis, pixels) in [map.picture.width, map.picture.height].into_iter().enumerate() {
        let margin = 0.5 / pixels as f32;
        match map.wraps[axis] {
            Wrap::Clamp => uv[axis] = uv[axis].clamp(margin, 1.0 - margin),
            Wrap::Mirror => uv[axis] /= 2.0,
            Wrap::AsNeeded | Wrap::Repeat => {}
        }
    }
    uv.as_dvec2()
}

fn gathered(context: &mut CallContext, pose: &Pose) -> Outcome<Gathered> {
    let shapes: Vec<_> =
        pose.skeleton().drawn_parts().map(|part| part.posed(pose, Skinning::Linear)).collect();
    Gathered::of(context, &shapes)
}

fn geometry(context: &mut CallContext, pose: &Pose, welded: bool) -> Outcome<Geometry> {
    let parts = || pose.skeleton().drawn_parts();
    let count: usize = parts().map(|part| part.mesh.positions.len()).sum();
    context.spend(WORK_PER_BINDING * count)?;
    context.budget().make_room(BYTES_PER_BINDING * count)?;
    let (mut all, mut geometry) = (gathered(context, pose)?, Geometry::default());
    // At rest, so that every pose has the same numbering, and a hand that touches a hip does not stick to it.
    let welding = if welded { Some(gathered(context, &pose.at_rest())?.welding(context)?) } else { None };
    let is_kept = |point: usize| {
        welding
            .as_ref()
            .is_none_or(|it| it.places[point].is_some_and(|place| it.sources[place as usize] == point))
    };
    let (mut first, mut textures) = (0, Vec::<Option<&Map>>::new());
    for part in parts() {
        let texture =
            part.material.as_ref().and_then(|it| it.map(Slot::Color)).filter(|_| !part.mesh.uvs.is_empty());
        let key = |map: &Map| (Arc::as_ptr(&map.picture), map.wraps.map(|wrap| wrap == Wrap::Mirror));
        let layer = textures.iter().position(|it| it.map(key) == texture.map(key));
        let layer = layer.unwrap_or_else(|| {
            textures.push(texture);
            textures.len() - 1
        });
        let count = part.mesh.positions.len();
        for uv in &mut all.uvs[first..][..count] {
            *uv = texture.map_or(uv.truncate(), |map| place_in_tile(map, uv.truncate())).extend(layer as f64);
        }
        geometry.bind(part, pose, (0..count).filter(|vertex| is_kept(first + vertex)));
        first += count;
    }
    let white = || Arc::new(Picture::filled(1, 1, [255; 4]));
    let image = |texture: Option<&Map>| Arc::new(ImageSequence::still(texture.map_or_else(white, tile)));
    let Gathered { faces, normals, points, uvs } = if let Some(it) = &welding { all.welded(it) } else { all };
    Ok(Geometry {
        faces,
        normals,
        points,
        uvs,
        textures: textures.into_iter().map(image).collect(),
        ..geometry
    })
}

/// Draws the parts of a pose with their vertices at `points`.
fn redraw(
    context: &mut CallContext,
    pose: &Pose,
    points: &[DVec3],
    normals: Option<&[DVec3]>,
) -> Outcome<()> {
    let (skeleton, pen) = (pose.skeleton(), context.canvas().pen);
    let count = skeleton.drawn_parts().map(|part| part.mesh.positions.len()).sum();
    normals.map_or(Ok(()), |normals| one_for_each("normals", normals.len(), points.len()))?;
    let welding = if points.len() < count { Some(gathered(context, pose)?.welding(context)?) } else { None };
    let places = welding.filter(|it| it.sources.len() == points.len()).map(|it| it.places);
    if places.is_none() {
        one_for_each("points", points.len(), count)
            .map_err(|fault| fault.hint("give one for each point of its `geometry`, `welded` or not"))?;
    }
    // A point that welding left out is in no face that has an area.
    let of_vertex = |all: &[DVec3], at: usize| {
        all.get(places.as_ref().map_or(at, |it| it[at].unwrap_or(0) as usize)).copied().unwrap_or_default()
    };
    let mut first = 0;
    for part in skeleton.drawn_parts() {
        let own = first..first + part.mesh.positions.len();
        first = own.end;
        let positions: Vec<Vec3> = own.clone().map(|at| of_vertex(points, at).as_vec3()).collect();
        let given =
            normals.map(|all| own.map(|at| of_vertex(all, at).normalize_or(DVec3::Y).as_vec3()).collect());
        let mut mesh = reshaped(&part.mesh, positions, Vec::new());
        if part.is_mirrored(pose) {
            mesh.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        mesh.normals = match given {
            Some(normals) => normals,
            None => context.spend(24 * mesh.positions.len()).map(|()| mesh.normals_like(&part.mesh))?,
        };
        let mesh = finished(context, mesh)?;
        let canvas = context.canvas();
        dress(canvas, part, skeleton);
        canvas.mesh(mesh, DAffine3::IDENTITY);
        canvas.pen = pen;
    }
    Fault::unless_shapes_fit(context.canvas().size())
}

pub(super) fn declare(library: &mut Library) {
    library
        .add(
            "geometry(model, welded = false)",
            "A model's surfaces at rest, as for a node, and each point's `colors`. For each point, `joints` lists indices \
             of `bones`, heaviest first, and `weights` their shares; `local_points` and `local_normals` have the point and \
             its normal in the space of each of those joints, as it was bound. The z of a uv picks one of `textures`.",
            "g = geometry(load(\"robot.glb\"))\nmesh(g.points, g.faces, g.colors, normals: g.normals, uvs: g.uvs, texture: g.textures)",
        )
        .pure(|context: &mut CallContext, model: Arc<Model>, welded: bool| geometry(context, &model.rest, welded));
    library
        .add(
            "geometry(pose, welded = false)",
            "The same in a pose, with linear skinning. Points have the same numbers in every pose.",
            "skeleton post { joint foot { cube() } }\nmin([p.y for p in geometry(moved(post, (0, 2, 0))).points]) == 1.5",
        )
        .pure(|context: &mut CallContext, pose: Arc<Pose>, welded: bool| geometry(context, &pose, welded));
    library
        .add(
            "mesh(model, points, normals)",
            "Draws a model in its own materials, with the points of its `geometry`, welded or not, in other places. With no \
             `normals`, they are worked out, and sharp edges stay sharp.",
            "robot = load(\"robot.glb\")\nmesh(robot, [p * (1, 1 + sin(time) / 2, 1) for p in geometry(robot).points])",
        )
        .shape(|context: &mut CallContext, model: Arc<Model>, points: Vec<DVec3>, normals: Option<Vec<DVec3>>| {
            redraw(context, &model.rest, &points, normals.as_deref())
        });
}

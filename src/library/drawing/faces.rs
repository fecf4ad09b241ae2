//! `mesh` of points and faces. Like any computed shape, it is built in one step and drawn in another.

use super::images::{Image, extent, texture};
use super::meshes::{allow, finished, linear, one_for_each};
use crate::geometry::shapes::{Shading, faceted};
use crate::ir::data::take_ref;
use crate::library::prelude::*;

/// Lists of indices, which are read where they lie: a copy of each would cost more than the mesh.
struct Faces(Ref);

impl Data for Faces {
    fn ty() -> Type {
        <Vec<Vec<f64>>>::ty()
    }

    fn take(from: &mut View) -> Faces {
        Faces(take_ref(from).clone())
    }

    fn put(self, out: &mut Value) {
        out.refs.push(self.0);
    }
}

impl Faces {
    fn each(&self) -> impl Iterator<Item = &[f64]> {
        self.0.list().items.refs.iter().map(|face| &face.list().items.nums[..])
    }

    /// The corners of them all, one face after another, if each is one of `count` points.
    fn corners(&self, count: usize) -> Outcome<Vec<u32>> {
        let mut corners = Vec::with_capacity(3 * self.0.list().len);
        for (number, face) in self.each().enumerate() {
            if face.len() < 3 {
                return Err(Fault::new(format!(
                    "a face needs at least 3 corners, and face {number} has {}",
                    face.len()
                )));
            }
            for &index in face {
                if f64::from(index as u32) != index || index as usize >= count {
                    let message =
                        format!("face {number} names point {}, which is not there", show_number(index));
                    return Err(
                        Fault::new(message).hint(format!("there are {count} points, numbered from 0"))
                    );
                }
                corners.push(index as u32);
            }
        }
        Ok(corners)
    }
}

type Vectors = Option<Vec<DVec3>>;
/// The parameters of `mesh`, with a `T` for its texture.
type Params<T> = (Vec<DVec3>, Faces, Option<Vec<Color>>, bool, Vectors, Vectors, T);

pub(super) fn declare(library: &mut Library) {
    let names = ["points", "faces", "colors", "smooth", "normals", "uvs", "texture"];
    let build = library.helper(Native::new(build).params(&names).marked(Traits::WANTS_FINITE));
    let draw = Native::new(draw).params(&["meshes", "image", "index"]);
    let draw = library.helper(draw.with(Effects::DRAWS).marked(Traits::SHAPE));
    let extent = library.helper(Native::new(extent));
    let call = move |context: &mut CheckContext, mut args: Vec<Expr>, span| {
        let texture = args.pop().expect("it is the last parameter");
        if texture.ty == Type::Nothing {
            args.push(texture.clone());
            let drawn = vec![Expr::native(build, args, span), texture.clone(), texture];
            return context.look(draw, Pass::Measure, drawn, span);
        }
        if args[5].ty == Type::Nothing {
            let error = Diagnostic::error("a `texture` needs `uvs`").at(texture.span);
            return context.fail(error.hint("give each point a place in the image, from (0, 0) to (1, 1)"));
        }
        context.with_shared(texture, span, |context, texture| {
            // A list is of still pictures. One image may be a sequence, which plays as it does for `texture`.
            let (images, count, index) = match texture.ty {
                Type::List(_) => {
                    (texture.clone(), context.apply_named("count", vec![texture], span), Expr::nothing(span))
                }
                _ => {
                    let index =
                        context.frame(span).playing(Expr::native(extent, vec![texture.clone()], span));
                    (context.list(vec![texture], "", span), Expr::nothing(span), index)
                }
            };
            args.push(count);
            context.look(draw, Pass::Measure, vec![Expr::native(build, args, span), images, index], span)
        })
    };
    library
        .add(
            "mesh(points, faces, colors, smooth = false, normals, uvs, texture)",
            "Faces between points. Each face lists three or more indices of `points`, from 0, and may be concave. \
             `colors`, `normals` and `uvs` have one for each point. With no `normals`, `smooth` shades across the edges. \
             `uvs` are places in `texture`, or else in the pen's, from (0, 0) at its top left to (1, 1).",
            "mesh([(0, 0, 1), (1, 0, -1), (-1, 0, -1), (0, 1.5, 0)], [[0, 1, 3], [1, 2, 3], [2, 0, 3], [2, 1, 0]])",
        )
        .generic::<Params<Option<Image>>>(call);
    library
        .add(
            "mesh(points, faces, colors, smooth = false, normals, uvs, texture)",
            "The same with a list of images. The z of the uv at a face's first corner is the index of its image.",
            "paints = [image(1, 1, (x, y) => c) for c in [red, blue]]\n\
             mesh([(0, 0), (1, 0), (0, 1)], [[0, 1, 2]], uvs: [(0, 0, 1), (1, 0, 1), (0, 1, 1)], texture: paints)",
        )
        .generic::<Params<Vec<Image>>>(call);
}

/// A mesh for each of `layers` textures, or just one.
#[expect(clippy::too_many_arguments, reason = "they are the built-in's")]
fn build(
    context: &mut CallContext,
    points: Vec<DVec3>,
    faces: Faces,
    colors: Option<Vec<Color>>,
    smooth: bool,
    normals: Vectors,
    uvs: Vectors,
    layers: Option<usize>,
) -> Outcome<Vec<Arc<Mesh>>> {
    let counts = [colors.as_ref().map(Vec::len), normals.as_ref().map(Vec::len), uvs.as_ref().map(Vec::len)];
    for (name, count) in ["colors", "normals", "uvs"].into_iter().zip(counts) {
        count.map_or(Ok(()), |count| one_for_each(name, count, points.len()))?;
    }
    allow(context, points.len()).map_err(|fault| fault.arg("points"))?;
    allow(context, faces.each().map(<[f64]>::len).sum()).map_err(|fault| fault.arg("faces"))?;
    let corners = faces.corners(points.len()).map_err(|fault| fault.arg("faces"))?;
    let (colors, uvs) = (linear(colors.iter().flatten()), uvs.unwrap_or_default());

    let (mut by_layer, mut rest) = (vec![Vec::new(); layers.unwrap_or(1)], &corners[..]);
    for length in faces.each().map(<[f64]>::len) {
        let face = rest.split_off(..length).expect("they are its corners");
        let layer = layers.map_or(0.0, |_| uvs[face[0] as usize].z.round());
        let Some(own) = by_layer.get_mut(layer as usize).filter(|_| layer >= 0.0) else {
            let message = format!(
                "the uv of point {} names texture {}, which is not there",
                face[0],
                show_number(layer)
            );
            let hint = format!("its z is an index into the list of {}", by_layer.len());
            return Err(Fault::new(message).arg("uvs").hint(hint));
        };
        own.push(face);
    }
    let shading =
        normals.as_deref().map_or(if smooth { Shading::Smooth } else { Shading::Flat }, Shading::Given);
    let mesh = |faces: Vec<&[u32]>| {
        context.spend(points.len() / 8)?;
        let (mesh, sources) = faceted(&points, faces.into_iter(), shading);
        let colors = sources.iter().filter_map(|&point| colors.get(point).copied()).collect();
        let uvs = sources.iter().filter_map(|&point| Some(uvs.get(point)?.truncate().as_vec2())).collect();
        finished(context, Mesh { colors, uvs, ..mesh })
    };
    by_layer.into_iter().map(mesh).collect()
}

fn draw(
    canvas: &mut Canvas,
    meshes: Vec<Arc<Mesh>>,
    images: Option<Vec<Image>>,
    index: Option<f64>,
) -> Outcome<()> {
    let (pen, mut images) = (canvas.pen, images.into_iter().flatten());
    for mesh in meshes {
        images.next().map_or(Ok(()), |image| texture(canvas, image, index.unwrap_or(0.0)))?;
        canvas.mesh(mesh, DAffine3::IDENTITY);
        canvas.pen = pen;
    }
    Ok(())
}

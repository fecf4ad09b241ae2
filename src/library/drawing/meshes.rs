//! Shapes that a script computes: meshes, surfaces and isosurfaces.
//!
//! Each call is two steps, one that builds the mesh and one that draws it, so that the first is done only once
//! when its arguments are constant.

use glam::Vec4;

use super::faces;
use crate::geometry::shapes;
use crate::geometry::shapes::Field;
use crate::library::prelude::*;

type Rows<T> = Vec<Vec<T>>;
type Function = Callback<DVec3, f64>;

/// About what a point or a corner takes while a mesh is built.
pub(crate) const BYTES_PER_POINT: usize = 64;

impl Object for Mesh {
    fn describe(&self) -> String {
        format!("mesh of {} triangles", self.triangles.len())
    }
}

named!(Mesh: "mesh");

/// How the call of a shape is built, from the native that makes its mesh and the parameters of that.
pub(super) fn built_and_drawn(
    library: &mut Library,
    build: Native,
    params: &[&'static str],
) -> impl Fn(&mut CheckContext, Vec<Expr>, Span) -> Expr + Copy + use<> {
    let draw = Native::new(|canvas: &mut Canvas, mesh: Arc<Mesh>| canvas.mesh(mesh, DAffine3::IDENTITY));
    let draw = library.helper(draw.with(Effects::DRAWS).marked(Traits::SHAPE));
    let build = library.helper(build.params(params).marked(Traits::WANTS_FINITE));
    move |context, args, span| context.look(draw, Pass::Measure, vec![Expr::native(build, args, span)], span)
}

/// Allows a mesh with this many points, or corners of faces, to be built.
pub(crate) fn allow(context: &mut CallContext, points: usize) -> Outcome<()> {
    if points > limits::MESH.get() {
        let fault = Fault::new(format!("a mesh cannot have more than {} points or corners", limits::MESH));
        return Err(fault.hint(limits::MESH.or_raise("make it coarser")));
    }
    context.spend(4 * points)?;
    context.budget().make_room(points * BYTES_PER_POINT)
}

/// Charges for a new mesh, and makes sure that its points fit the renderer's numbers.
pub(crate) fn finished(context: &mut CallContext, mesh: Mesh) -> Outcome<Arc<Mesh>> {
    context.spend(4 * mesh.positions.len())?;
    if mesh.positions.iter().any(|position| !position.is_finite()) {
        return Err(Fault::new("a point of this shape is too far from the pen")
            .hint("build it smaller, and use `scale`"));
    }
    Ok(Arc::new(mesh))
}

/// For a list `name`, of `given` items, that goes with `count` points.
pub(crate) fn one_for_each(name: &'static str, given: usize, count: usize) -> Outcome<()> {
    let message = || format!("`{name}` needs one for each of the {count} points, and has {given}");
    if given == count { Ok(()) } else { Err(Fault::new(message()).arg(name)) }
}

pub(super) fn declare(library: &mut Library) {
    let surface = built_and_drawn(library, Native::new(surface), &["rows_of_points", "colors"]);
    let isosurface = built_and_drawn(library, Native::new(isosurface), &["function", "size", "cells"]);
    library.heading("Computed shapes");
    faces::declare(library);
    library
        .add(
            "surface(rows_of_points, colors)",
            "A smooth sheet through rows of points, all of one length. `colors` is rows of colours, one for each \
             point. Where its edges meet, as on a tube, no seam shows.",
            "surface([[(x, sin(x + time) * cos(z), z) for x in -5..6] for z in -5..6])",
        )
        .generic::<(Rows<DVec3>, Option<Rows<Color>>)>(surface);
    library
        .add(
            "isosurface(function, size = 2, cells = 32)",
            "The surface on which a function of a point is 0, within a cube of this `size` around the pen. The \
             function is called at every corner of `cells` by `cells` by `cells` small cubes.",
            "define blob(p) = length(p) - 0.7 + 0.1 * noise(p, 0.5)\nisosurface(blob)",
        )
        .generic::<(Function, f64, f64)>(move |context, mut args, span| {
            let ones = crate::compiler::check::tree::literal(DVec3::ONE, args[1].span);
            args[1] = args[1].clone() * ones;
            isosurface(context, args, span)
        });
    library
        .add(
            "isosurface(function, size, cells = 32)",
            "The same within a box, with `cells` along its longest side.",
            "define ripple(p) = p.y - 0.2 * sin(3 * p.x)\nisosurface(ripple, (6, 1, 2))",
        )
        .generic::<(Function, DVec3, f64)>(isosurface);
}

pub(super) fn linear<'a>(colors: impl IntoIterator<Item = &'a Color>) -> Vec<Vec4> {
    colors.into_iter().map(|color| color.to_linear().into()).collect()
}

fn surface(context: &mut CallContext, rows: Rows<DVec3>, colors: Option<Rows<Color>>) -> Outcome<Arc<Mesh>> {
    let columns = rows.first().map_or(0, Vec::len);
    let problem = match rows.iter().position(|row| row.len() != columns) {
        Some(odd) => Some(format!(
            "rows must be of one length, but row 0 has {columns} points and row {odd} has {}",
            rows[odd].len()
        )),
        None if rows.len() < 2 || columns < 2 => Some(format!(
            "a surface needs at least 2 rows of 2 points, and this is {} of {columns}",
            rows.len()
        )),
        None => None,
    };
    if let Some(problem) = problem {
        return Err(Fault::new(problem).arg("rows_of_points"));
    }
    allow(context, rows.len() * columns).map_err(|fault| fault.arg("rows_of_points"))?;
    if colors.as_ref().is_some_and(|colors| !colors.iter().map(Vec::len).eq(rows.iter().map(Vec::len))) {
        let message = format!("`colors` must be {} rows of {columns}, as the points are", rows.len());
        return Err(Fault::new(message).arg("colors"));
    }
    finished(context, shapes::surface(rows.concat(), columns, linear(colors.iter().flatten().flatten())))
}

fn isosurface(context: &mut CallContext, function: Function, size: DVec3, cells: f64) -> Outcome<Arc<Mesh>> {
    let most = Field::MOST_CELLS;
    require((1..=most).contains(&(cells as u32)), "cells", format_args!("be from 1 to {most}"))?;
    require(size.min_element() > 0.0, "size", "be more than 0 along x, y and z")?;
    let field = Field::new(size, cells as u32);
    let sample = |point: DVec3| match function.call(context, point)? {
        value if value.is_nan() => {
            let place = point.to_array().map(show_number).join(", ");
            Err(Fault::new(format!("this function gives no number at ({place})"))
                .arg("function")
                .hint("look for 0 / 0, or `sqrt` or `log` of a negative number"))
        }
        value => Ok(value),
    };
    let values: Vec<f64> = field.points().map(sample).collect::<Outcome<_>>()?;
    // A point for each edge that the surface crosses, of which about a third lie along x.
    let crossings = values.array_windows().filter(|[one, next]| (*one < 0.0) != (*next < 0.0)).count();
    allow(context, 3 * crossings).map_err(|fault| fault.arg("cells"))?;
    finished(context, field.surface(&values))
}

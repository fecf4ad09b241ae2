//! `volume`: smoke, cloud or fire that a script computes.
//!
//! As with a computed shape, one step fills the grid and another draws it, so a constant grid is filled once.

use glam::USizeVec3;

use crate::library::prelude::*;
use crate::scene::{VolumeLook, Voxels};

type Function = Callback<DVec3, f64>;
type Grid = Vec<Vec<Vec<f64>>>;

/// A cell's density and heat, and what the renderer makes of it.
const BYTES_PER_CELL: usize = 40;
/// Of calling a function, besides what that does.
const WORK_PER_CALL: usize = 8;
/// Of lighting even the smallest.
const LEAST_WORK: usize = 20_000;

/// Voxels, and the size of their box.
struct Filled(Arc<Voxels>, DVec3);

impl Object for Filled {
    fn describe(&self) -> String {
        format!("volume of {} cells", self.0.density.len())
    }
}

named!(Filled: "volume");

pub(super) fn declare(library: &mut Library) {
    let draw = Native::new(draw).params(&["density", "thickness", "glow"]).with(Effects::DRAWS);
    let draw = library.helper(draw.marked(Traits::WANTS_FINITE | Traits::SHAPE | Traits::MARK));
    let sampled = Native::new(sampled).params(&["density", "size", "heat", "cells"]);
    let listed = Native::new(listed).params(&["grid", "size", "heat"]);
    let [sampled, listed] = [sampled, listed].map(|it| library.helper(it.marked(Traits::WANTS_FINITE)));
    let call = move |fill: Helper, is_cube: bool| {
        move |context: &mut CheckContext, mut args: Vec<Expr>, span: Span| {
            if is_cube {
                args[1] = args[1].clone() * literal(DVec3::ONE, args[1].span);
            }
            let look = args.split_off(args.len() - 2);
            let args = std::iter::once(Expr::native(fill, args, span)).chain(look).collect();
            context.look(draw, Pass::Measure, args, span)
        }
    };
    library
        .add(
            "volume(density, size = 2, heat, cells = 32, thickness = 5, glow = 1)",
            "Smoke, cloud or fire in a cube of this `size` around the pen. `density` and `heat` are functions of a point, \
             called in the middle of each of `cells` by `cells` by `cells` small cubes. A length `d` of density 1 lets \
             through `exp(-thickness * d)` of the light. Heat shines from a dull red at 2 to nearly white at 10, times `glow`.",
            "volume(p => 4 * (0.7 - length(p)) + noise(3 * p), cells: 12)",
        )
        .generic::<(Function, f64, Option<Function>, f64, f64, f64)>(call(sampled, true));
    library
        .add(
            "volume(density, size, heat, cells = 32, thickness = 5, glow = 1)",
            "The same in a box, with `cells` along its longest side.",
            "volume(p => 0.5 - p.y, (4, 1, 4), cells: 8)",
        )
        .generic::<(Function, DVec3, Option<Function>, f64, f64, f64)>(call(sampled, false));
    library
        .add(
            "volume(grid, size = 2, heat, thickness = 5, glow = 1)",
            "The same from lists of densities, `grid[x][y][z]`, that fill a cube. `heat` is such a grid too.",
            "volume([[[x * y * z / 8 for z in 0..3] for y in 0..3] for x in 0..3])",
        )
        .generic::<(Grid, f64, Option<Grid>, f64, f64)>(call(listed, true));
    library
        .add(
            "volume(grid, size, heat, thickness = 5, glow = 1)",
            "The same in a box.",
            "node mist { volume([[[1]]], (4, 1, 2)) }\nmist.bounds.max ~= (2, 0.5, 1)",
        )
        .generic::<(Grid, DVec3, Option<Grid>, f64, f64)>(call(listed, false));
}

fn draw(context: &mut CallContext, filled: Arc<Filled>, thickness: f64, glow: f64) -> Outcome<()> {
    let look =
        VolumeLook { thickness: not_negative(thickness, "thickness")?, glow: not_negative(glow, "glow")? };
    has_depth(context.canvas())?;
    context.spend(LEAST_WORK + filled.0.density.len())?;
    context.canvas().volume(filled.0.clone(), filled.1, look);
    Ok(())
}

pub(crate) fn has_depth(canvas: &Canvas) -> Outcome<()> {
    if canvas.pen.is_flat {
        let hint = "take `flat: true` out of `scene`, or draw sprites or an `image` instead";
        return Err(Fault::new("a flat scene cannot draw smoke or a volume").hint(hint));
    }
    Ok(())
}

fn has_room(size: DVec3) -> Outcome<()> {
    if size.min_element() > 0.0 {
        return Ok(());
    }
    let fault = Fault::new("`size` must be more than 0 along x, y and z").arg("size");
    Err(fault.hint("give a number or three, such as `(4, 2, 0.1)`, even for a flat volume"))
}

/// Allows so many cells, for which the argument `name` asks.
fn allow(context: &mut CallContext, cells: f64, name: &'static str) -> Outcome<()> {
    if cells > limits::SMOKE.get() as f64 {
        let fault = Fault::new(format!("a volume cannot have more than {} cells", limits::SMOKE));
        return Err(fault.arg(name).hint(limits::SMOKE.or_raise("make it coarser")));
    }
    context.spend(cells as usize)?;
    context.budget().make_room(cells as usize * BYTES_PER_CELL)
}

/// The cells in the order of [`Voxels`].
fn each_cell(counts: USizeVec3) -> impl Iterator<Item = USizeVec3> {
    let row = move |(y, z)| (0..counts.x).map(move |x| USizeVec3::new(x, y, z));
    (0..counts.z).flat_map(move |z| (0..counts.y).map(move |y| (y, z))).flat_map(row)
}

fn no_number(name: &'static str, place: &str) -> Fault {
    Fault::new(format!("`{name}` gives no number at {place}"))
        .arg(name)
        .hint("look for 0 / 0, or `sqrt` or `log` of a negative number")
}

fn sampled(
    context: &mut CallContext,
    density: Function,
    size: DVec3,
    heat: Option<Function>,
    cells: f64,
) -> Outcome<Arc<Filled>> {
    has_room(size)?;
    require(cells >= 1.0 && cells.fract() == 0.0, "cells", "be a whole number of 1 or more")?;
    let counts = (size / size.max_element() * cells).round().max(DVec3::ONE);
    allow(context, counts.element_product(), "cells")?;
    let mut sample = |function: &Function, name: &'static str| {
        context.spend(WORK_PER_CALL * counts.element_product() as usize)?;
        let values = each_cell(counts.as_usizevec3()).map(|cell| {
            let point = ((cell.as_dvec3() + 0.5) / counts - 0.5) * size;
            match function.call(context, point)? {
                value if value.is_nan() => {
                    Err(no_number(name, &format!("({})", point.to_array().map(show_number).join(", "))))
                }
                value => Ok(value as f32),
            }
        });
        values.collect::<Outcome<Vec<f32>>>()
    };
    let density = sample(&density, "density")?;
    let heat = heat.map_or(Ok(Vec::new()), |heat| sample(&heat, "heat"))?;
    Ok(Arc::new(Filled(Arc::new(Voxels { cells: counts.as_usizevec3().to_array(), density, heat }), size)))
}

fn listed(context: &mut CallContext, grid: Grid, size: DVec3, heat: Option<Grid>) -> Outcome<Arc<Filled>> {
    has_room(size)?;
    let first = grid.first();
    let counts = USizeVec3::new(
        grid.len(),
        first.map_or(0, Vec::len),
        first.and_then(|it| it.first()).map_or(0, Vec::len),
    );
    if counts.min_element() == 0 {
        return Err(Fault::new("`grid` has no cells")
            .arg("grid")
            .hint("the least is `[[[1]]]`, which is even smoke"));
    }
    allow(context, counts.as_dvec3().element_product(), "grid")?;
    let flat = |grid: &Grid, name: &'static str| {
        let is_even =
            |sheet: &Vec<Vec<f64>>| sheet.len() == counts.y && sheet.iter().all(|it| it.len() == counts.z);
        if grid.len() != counts.x || !grid.iter().all(is_even) {
            let USizeVec3 { x, y, z } = counts;
            return Err(Fault::new(format!("`{name}` must be {x} by {y} by {z} all through"))
                .arg(name)
                .hint("the first lists of `grid` set the count along each axis"));
        }
        let values = each_cell(counts).map(|USizeVec3 { x, y, z }| match grid[x][y][z] {
            value if value.is_nan() => Err(no_number(name, &format!("[{x}][{y}][{z}]"))),
            value => Ok(value as f32),
        });
        values.collect::<Outcome<Vec<f32>>>()
    };
    let (density, heat) = (flat(&grid, "grid")?, heat.map_or(Ok(Vec::new()), |heat| flat(&heat, "heat"))?);
    Ok(Arc::new(Filled(Arc::new(Voxels { cells: counts.to_array(), density, heat }), size)))
}

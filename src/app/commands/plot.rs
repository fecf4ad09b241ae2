//! `anim plot`

use std::collections::BTreeSet;

use super::eval::columns;
use super::opened::Opened;
use crate::app::args::{Plot, Span};
use crate::app::failure::Failure;
use crate::app::terminal::Progress;
use crate::io::export::plot;
use crate::io::export::plot::Curve;
use crate::ir::Type;
use crate::runtime::script::Options;

const DEFAULT_SIZE: (usize, usize) = (1280, 720);

pub(super) fn run(args: &Plot) -> Result<(), Failure> {
    super::expect_png(&args.output, "a plot")?;
    let size = args.overrides.size.unwrap_or(DEFAULT_SIZE);
    if size.0 < plot::SMALLEST.0 || size.1 < plot::SMALLEST.1 {
        let hint = format!("the smallest is `--size {}x{}`", plot::SMALLEST.0, plot::SMALLEST.1);
        return Err(Failure::usage("a plot this small has no room for its labels", hint));
    }
    let options = Options { size: None, ..args.overrides.options() };
    let mut script = Opened::with_options(&args.file, &options, &args.expressions)?;
    script.protect_inputs([args.output.clone()])?;
    let curves = curves(&mut script, args.span, size.0)?;
    super::write_png(&args.output, &plot::draw(&curves, script.settings().fps, size))
}

/// A curve for each number in the script's expressions, fine enough for a plot `pixels` wide.
pub(in crate::app) fn curves(script: &mut Opened, span: Span, pixels: usize) -> Result<Vec<Curve>, Failure> {
    let queries = &script.script().parts().queries;
    let expressions: Vec<String> = queries.iter().map(|query| query.text.clone()).collect();
    let frames = script.frames(span)?;
    let (first, last) = (frames.start as f64, (frames.end - 1) as f64);
    let mut keys: Vec<Vec<f64>> = queries.iter().map(|query| query.key_frames.clone()).collect();
    // A loop's last key lies just past its last frame, and belongs in the picture.
    let closes_loop = span.frames.is_none() && keys.iter().flatten().any(|&key| key == last + 1.0);
    let last = if closes_loop { last + 1.0 } else { last };
    keys.iter_mut().for_each(|keys| keys.retain(|key| (first..=last).contains(key)));

    let moments = moments(first, last, pixels, keys.concat());
    let progress = Progress::new("evaluating", moments.len() as u64);
    let mut curves: Vec<Curve> = Vec::new();
    for frame in moments {
        let values = script.values(frame)?;
        for (index, column) in columns(&expressions, &values).into_iter().enumerate() {
            if !matches!(column.ty, Type::Number(_) | Type::Bool) {
                let message = format!("`{}` is {}, which has no curve", column.name, column.ty.described());
                let hint = "plot numbers, bools, vectors, colours or rotations, or records of them";
                return Err(Failure::fault(message, hint));
            }
            if index == curves.len() {
                curves.push(Curve { name: column.name, ..Curve::default() });
            }
            let point = (frame, column.value.nums[0]);
            curves[index].points.push(point);
            if keys[column.expression].binary_search_by(|key| key.total_cmp(&frame)).is_ok() {
                curves[index].keys.push(point);
            }
        }
        progress.advance();
    }
    let column = |point: &(f64, f64)| ((point.0 - first) / (last - first).max(1.0) * pixels as f64).floor();
    for curve in &mut curves {
        curve.points = curve.points.chunk_by(|a, b| column(a) == column(b)).flat_map(thinned).collect();
    }
    // Keys belong to a whole expression, and would only clutter those of its parts that stand still.
    for curve in curves.iter_mut().filter(|curve| !expressions.contains(&curve.name)) {
        if curve.points.iter().all(|point| point.1 == curve.points[0].1) {
            curve.keys.clear();
        }
    }
    Ok(curves)
}

/// The frames to evaluate, in order: the keys, every whole frame, and at least one for each of `pixels`.
fn moments(first: f64, last: f64, pixels: usize, keys: Vec<f64>) -> Vec<f64> {
    // A step that is a power of two takes in the whole frames.
    let step = libm::exp2(libm::log2((last - first).max(1.0) / pixels as f64).floor()).min(1.0);
    let steps = (0..).map(|index| first + f64::from(index) * step).take_while(|&frame| frame < last);
    let mut moments: Vec<f64> = steps.chain([last]).chain(keys).collect();
    moments.sort_by(f64::total_cmp);
    moments.dedup();
    moments
}

/// Of the points in one column of pixels, those that show: the ends, the extremes, and any gap.
fn thinned(column: &[(f64, f64)]) -> impl Iterator<Item = (f64, f64)> {
    let finite = || (0..column.len()).filter(|at| column[*at].1.is_finite());
    let by_value = |a: &usize, b: &usize| column[*a].1.total_cmp(&column[*b].1);
    let gap = column.iter().position(|point| !point.1.is_finite());
    let kept = [Some(0), finite().min_by(by_value), finite().max_by(by_value), gap, Some(column.len() - 1)];
    kept.into_iter().flatten().collect::<BTreeSet<_>>().into_iter().map(|at| column[at])
}

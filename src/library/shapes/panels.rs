//! `panels`: the screen, or a box, divided into equal rectangles.

use kurbo::{Rect, Shape as _};

use super::anchors::room;
use crate::library::prelude::*;
use crate::vector::{Brush, Piece, Shape};

/// Along each side.
const MOST_PANELS: f64 = 100.0;

type Given = Option<Arc<Shape>>;

pub(super) fn declare(library: &mut Library) {
    let panels =
        library.helper(Native::new(panels).params(&["columns", "rows", "gap", "within", "below", "above"]));
    library
        .add(
            "panels(columns = 2, rows = 1, gap = 0.1, within, below, above)",
            "A list of equal rectangles in reading order, `gap` apart, that divide the screen or the box of the shape `within`. They \
             keep `below` one shape, such as a title, and `above` another.",
            "panels(2, gap: 0, within: shape(rect((4, 2))))[1].center == (1, 0)",
        )
        .generic::<(f64, f64, f64, Given, Given, Given)>(move |context, mut args, span| {
            args.push(context.prelude_value("screen.right", span));
            Expr::native(panels, args, span)
        });
}

#[expect(clippy::too_many_arguments, reason = "they are the script's")]
fn panels(
    context: &mut CallContext,
    columns: f64,
    rows: f64,
    gap: f64,
    within: Given,
    below: Given,
    above: Given,
    right: f64,
) -> Outcome<Vec<Arc<Shape>>> {
    for (count, name) in [(columns, "columns"), (rows, "rows")] {
        let is_count = count.fract() == 0.0 && (1.0..=MOST_PANELS).contains(&count);
        require(is_count, name, format_args!("be a whole number from 1 to {MOST_PANELS}"))?;
    }
    let gap = not_negative(gap, "gap")?;
    let mut box_of = |shape: Given| shape.map(|shape| room(context, &shape)).transpose();
    let mut whole = box_of(within)?.unwrap_or(Rect::new(gap - right, gap - 1.0, right - gap, 1.0 - gap));
    whole.y1 = box_of(below)?.map_or(whole.y1, |it| whole.y1.min(it.y0 - gap));
    whole.y0 = box_of(above)?.map_or(whole.y0, |it| whole.y0.max(it.y1 + gap));
    let (across, down) = ((whole.width() + gap) / columns, (whole.height() + gap) / rows);
    if !(across > gap && down > gap && (across + down).is_finite()) {
        let hint = "use fewer of them or a smaller `gap`, and put a title at the top first, as with `at_edge(title, top)`";
        return Err(Fault::new("there is no room for these panels").hint(hint));
    }
    context.spend(20 * (columns * rows) as usize)?;
    let panel = |at: usize| {
        let (left, top) =
            (whole.x0 + across * (at as f64 % columns), whole.y1 - down * (at as f64 / columns).floor());
        let outline = Rect::new(left, top - down + gap, left + across - gap, top).to_path(0.0);
        Arc::new(Piece::filled(outline, Brush::PEN).into())
    };
    Ok((0..(columns * rows) as usize).map(panel).collect())
}

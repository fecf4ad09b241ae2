//! Rows, columns and grids of shapes.

use kurbo::Vec2;

use super::anchors::{Anchor, room};
use super::common::{allow, copy};
use super::parts::chosen;
use crate::library::prelude::*;
use crate::vector::Shape;
use crate::vector::layout::{Cell, Level, Spacing, anchor_of, table};

/// Rows in rows, at most.
const DEEPEST: usize = 64;
/// No gap is wider than this, so that every place can be drawn.
const WIDEST_GAP: f64 = 1e12;

#[derive(Clone, Copy)]
enum Across {
    Left = -1,
    Center,
    Right,
}

words!(Across: "left" Left, "center" Center, "right" Right);
words!(Level: "baseline" Baseline, "top" Top, "center" Center, "bottom" Bottom);

type Shapes = Vec<Arc<Shape>>;

pub(super) fn declare(library: &mut Library) {
    library.heading("Layout");
    library
        .add(
            "row(shapes, gap = 0.05, align = baseline, even = false)",
            "The shapes side by side, as one that is centred on the origin. Writing stands on one line and the rest is \
             centred on it, unless `align` is `top`, `center` or `bottom`. `even` gives each the room of the widest.",
            "row([shape(rect(1)), shape(circle(1))], gap: 0.5).width ~= 3.5",
        )
        .pure(|context: &mut CallContext, shapes: Shapes, gap: f64, Word(level): Word<Level>, is_even: bool| -> Outcome<_> {
            let spacing = Spacing { gap: Vec2::new(checked(gap, "gap")?, 0.0), level, is_even };
            let items = table(vec![cells(context, &shapes, 0.0)?], &spacing).remove(0);
            let baseline = items.iter().find_map(|item| item.baseline);
            Ok(Arc::new(Shape { baseline, ..Shape::of_items(items) }))
        });
    library
        .add(
            "column(shapes, gap = 0.05, align = center, even = false, on)",
            "The shapes from top to bottom, as one that is centred on the origin. `align` is `left`, `center` or `right`; \
             `on` lines them up by a part instead, such as an equation's `=`. `even` sets them at equal steps.",
            "fill(column([shape(text(\"2x + 1 = 7\")), shape(text(\"x = 3\"))], on: \"=\"))",
        )
        .pure(column);
    library
        .add(
            "grid(rows, gap = 0.05, align = center, even = false, row_gap)",
            "A table from a list of rows, each a list of shapes, as one shape that is centred on the origin. Each column \
             is as wide as it must be, or with `even` as the widest. `align` names the edge or the corner that cells \
             line up by. `row_gap` is `gap` unless it is given.",
            "dot = shape(circle(0.5))\ngrid([[dot, dot, dot], [dot]], gap: 1).size ~= (5, 3)",
        )
        .pure(|context: &mut CallContext, rows: Vec<Shapes>, gap: f64, align: Anchor, is_even: bool, row_gap: Option<f64>| -> Outcome<_> {
            let rows = grid(context, rows.iter().map(Vec::as_slice).collect(), (gap, row_gap), align.0.0, is_even)?;
            let row = |items: Vec<Shape>| Shape { baseline: items.iter().find_map(|item| item.baseline), ..Shape::of_items(items) };
            Ok(Arc::new(Shape::of_items(rows.into_iter().map(row))))
        });
    library
        .add(
            "grid(shapes, columns, gap = 0.05, align = center, even = false, row_gap)",
            "The same from one list, in rows of `columns`.",
            "fill(grid([shape(polygon(n, 0.2)) for n in 3..9], columns: 3))",
        )
        .pure(
            |context: &mut CallContext,
             shapes: Shapes,
             columns: f64,
             gap: f64,
             align: Anchor,
             is_even: bool,
             row_gap: Option<f64>|
             -> Outcome<_> {
                require(columns >= 1.0 && columns.fract() == 0.0, "columns", "be a whole number, 1 or more")?;
                let rows = grid(
                    context,
                    shapes.chunks(columns as usize).collect(),
                    (gap, row_gap),
                    align.0.0,
                    is_even,
                )?;
                Ok(Arc::new(Shape::of_items(rows.into_iter().flatten())))
            },
        );
    library
        .add(
            ".items(shape)",
            "The list of the shapes that a row, a column or a grid was made of, each where it was put.",
            "row([shape(rect(1)), shape(rect(1))], gap: 1).items[1].center ~= (1, 0)",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>| -> Outcome<Shapes> {
            let items = copy(context, &shape)?.into_items();
            if items.is_empty() && !shape.parts.is_empty() {
                let fault =
                    Fault::new("this shape has no items, as no `row`, `column` or `grid` made it").arg_at(0);
                return Err(fault.hint("for its letters or its figures, write `parts(...)`"));
            }
            context.spend(items.iter().map(|item| 10 * (1 + item.layers.len())).sum())?;
            Ok(items.into_iter().map(Arc::new).collect())
        });
}

fn checked(gap: f64, name: &'static str) -> Outcome<f64> {
    finite(gap.is_finite(), name)?;
    require(gap.abs() <= WIDEST_GAP, name, "be at most 1e12").map(|()| gap)
}

/// `across` is where they line up, from -1 at the left to 1 at the right.
fn cells(context: &mut CallContext, shapes: &[Arc<Shape>], across: f64) -> Outcome<Vec<Cell>> {
    context.spend(shapes.iter().map(|shape| 1 + shape.parts.len()).sum())?;
    allow(context, shapes.iter().map(|shape| shape.size()).sum())?;
    if shapes.iter().flat_map(|shape| &shape.parts).any(|part| part.items.len() >= DEEPEST) {
        let fault = Fault::new(format!("rows and columns can be at most {DEEPEST} deep")).arg_at(0);
        return Err(fault.hint("gather the shapes in a list, and make one row of that"));
    }
    let cell = |shape: &Arc<Shape>| -> Outcome<Cell> {
        let room = room(context, shape)?;
        let x = anchor_of(room, Vec2::new(across, 0.0)).x;
        Ok(Cell { shape: copy(context, shape)?, room, x })
    };
    shapes.iter().map(cell).collect()
}

fn column(
    context: &mut CallContext,
    shapes: Shapes,
    gap: f64,
    Word(align): Word<Across>,
    is_even: bool,
    on: Option<Typed>,
) -> Outcome<Arc<Shape>> {
    let spacing = Spacing { gap: Vec2::new(0.0, checked(gap, "gap")?), level: Level::Baseline, is_even };
    let across = f64::from(align as i8);
    let mut cells = cells(context, &shapes, across)?;
    if let Some(on) = &on {
        for cell in &mut cells {
            let is_chosen = first_place(context, &cell.shape, on).map_err(|fault| fault.arg("on"))?;
            let mark =
                cell.shape.subset(&(0..is_chosen.len()).filter(|&at| is_chosen[at]).collect::<Vec<_>>());
            cell.x = anchor_of(room(context, &mark)?, Vec2::new(across, 0.0)).x;
        }
    }
    let rows: Vec<Vec<Cell>> = cells.into_iter().map(|cell| vec![cell]).collect();
    Ok(Arc::new(Shape::of_items(table(rows, &spacing).into_iter().flatten())))
}

/// The parts that `on` names. A string means the first place where it occurs, and a list of them the first that occurs at all.
fn first_place(context: &mut CallContext, shape: &Shape, on: &Typed) -> Outcome<Vec<bool>> {
    if on.ty != <Vec<Arc<str>>>::ty() {
        return chosen(context, shape, on, (on.ty == Type::Text).then_some(0.0));
    }
    let mut outcome = Err(Fault::new("`on` is an empty list").hint("write `on: \"=\"`"));
    for piece in <Vec<Arc<str>>>::take(&mut on.value.view()) {
        let mut value = Value::default();
        piece.put(&mut value);
        outcome = chosen(context, shape, &Typed { ty: Type::Text, value }, Some(0.0));
        if !outcome.as_ref().is_err_and(|fault| !fault.is_final()) {
            break;
        }
    }
    outcome
}

fn grid(
    context: &mut CallContext,
    rows: Vec<&[Arc<Shape>]>,
    (gap, row_gap): (f64, Option<f64>),
    align: Vec2,
    is_even: bool,
) -> Outcome<Vec<Vec<Shape>>> {
    let gap = Vec2::new(checked(gap, "gap")?, checked(row_gap.unwrap_or(gap), "row_gap")?);
    let rows = rows.into_iter().map(|row| cells(context, row, align.x)).collect::<Outcome<_>>()?;
    let level = [Level::Bottom, Level::Baseline, Level::Top][(align.y + 1.0) as usize];
    Ok(table(rows, &Spacing { gap, level, is_even }))
}

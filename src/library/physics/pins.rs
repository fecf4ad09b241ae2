//! Where a cloth is held.

use glam::USizeVec2;

use crate::engines::physics::RigidTransform;
use crate::engines::physics::cloth::{Grid, Sheet};
use crate::library::prelude::*;

/// The words for a cloth's `pin`.
pub(crate) const EDGES: [&str; 8] = ["left", "right", "top", "bottom", "corners", "front", "back", "border"];
/// Points that a script has given one of these names are those points.
const YIELDING_EDGES: [&str; 3] = ["front", "back", "border"];
/// A pin in the world takes the nearest point, if that is within this many cells.
const PIN_REACH: f64 = 2.0;

/// Some of those, as [`Pins::Edges`] has them.
pub(super) fn edge_bits(words: Vec<Arc<str>>) -> Outcome<f64> {
    let bit = |word: &Arc<str>| {
        EDGES.iter().position(|edge| **edge == **word).map(|at| 1u32 << at).ok_or_else(|| {
            let hint = suggest(word, EDGES, "it is one of").unwrap_or_default();
            Fault::new(format!("`pin` cannot be `{word}`")).hint(hint)
        })
    };
    words.iter().try_fold(0, |bits, word| Ok(bits | bit(word)?)).map(f64::from)
}

#[derive(Clone, PartialEq)]
pub(crate) enum Pins {
    /// A bit for each of [`EDGES`].
    Edges(u32),
    /// Each a column and a row of a grid; or for any other cloth, a place in the world at its birth.
    Points(Vec<DVec3>),
}

impl Pins {
    /// The points of a sheet that was born in this place.
    pub(super) fn on(
        &self,
        sheet: &Sheet,
        place: RigidTransform,
        fault: impl Fn(String) -> Fault,
    ) -> Outcome<Vec<usize>> {
        let mut points = Vec::new();
        match self {
            Pins::Edges(bits) => {
                for (_, word) in EDGES.iter().enumerate().filter(|(at, _)| bits >> at & 1 == 1) {
                    let hint = "pin another side, such as `top`, or a list of points";
                    let missing = || fault(format!("this cloth has no `{word}`")).hint(hint);
                    points.extend(on_edge(word, sheet).ok_or_else(missing)?);
                }
            }
            Pins::Points(spots) => {
                for &spot in spots {
                    let found =
                        sheet.grid().map_or_else(|| near(spot, sheet, place), |grid| crossing(spot, grid));
                    points.push(found.map_err(|(shown, hint)| {
                        fault(format!("this cloth has no point at {shown}")).hint(hint)
                    })?);
                }
            }
        }
        points.sort_unstable();
        points.dedup();
        Ok(points)
    }
}

fn on_edge(word: &str, sheet: &Sheet) -> Option<Vec<usize>> {
    let unless_flat = |side: Vec<usize>| (side.len() < sheet.len()).then_some(side);
    match word {
        "left" => Some(sheet.side(DVec3::NEG_X)),
        "right" => Some(sheet.side(DVec3::X)),
        "top" => Some(sheet.side(DVec3::Y)),
        "bottom" => Some(sheet.side(DVec3::NEG_Y)),
        "front" => unless_flat(sheet.side(DVec3::Z)),
        "back" => unless_flat(sheet.side(DVec3::NEG_Z)),
        "border" => Some(sheet.border.clone()).filter(|border| !border.is_empty()),
        _ => Some([-1.0, 1.0].map(|x| sheet.furthest(DVec3::new(x, 1.0, 0.0))).into()),
    }
}

/// A point; or the pin as it is shown, and a hint.
type Found = Result<usize, (String, String)>;

fn shown(parts: &[f64]) -> String {
    format!("({})", parts.iter().map(|part| show_number(*part)).collect::<Vec<_>>().join(", "))
}

fn crossing(spot: DVec3, grid: Grid) -> Found {
    let (at, counts, USizeVec2 { x, y }) = (spot.truncate(), (grid.cells + 1).as_dvec2(), grid.cells);
    if at.floor() != at || at.cmplt(-counts).any() || at.cmpge(counts).any() || spot.z != 0.0 {
        let hint = format!("a pin is a column and a row, from (0, 0) at the top left to ({x}, {y})");
        return Err((shown(&at.to_array()), hint));
    }
    let at = at.rem_euclid(counts).as_usizevec2();
    Ok(at.y * grid.columns() + at.x)
}

fn near(spot: DVec3, sheet: &Sheet, place: RigidTransform) -> Found {
    let own = place.inverse().apply(spot);
    let distance = |at: usize| sheet.rest[at].distance(own);
    let nearest = (0..sheet.len()).min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap_or(0);
    if distance(nearest) <= PIN_REACH * sheet.spacing {
        return Ok(nearest);
    }
    let point = shown(&((place.apply(sheet.rest[nearest]) * 1e3).round() / 1e3).to_array());
    let hint =
        format!("on a cloth of shapes, a pin is a place in the world at its birth; the nearest is {point}");
    Err((shown(&spot.to_array()), hint))
}

impl Data for Pins {
    fn ty() -> Type {
        Type::record([("points".into(), Vec::<DVec3>::ty()), ("edges".into(), Type::NUMBER)])
    }

    fn take(from: &mut View) -> Pins {
        match (Vec::take(from), f64::take(from)) {
            (points, 0.0) => Pins::Points(points),
            (_, edges) => Pins::Edges(edges as u32),
        }
    }

    fn put(self, out: &mut Value) {
        let (points, edges) = match self {
            Pins::Edges(edges) => (Vec::new(), f64::from(edges)),
            Pins::Points(points) => (points, 0.0),
        };
        points.put(out);
        edges.put(out);
    }
}

/// One of [`EDGES`], a list of them, a list of points, or an `if` that chooses among such.
pub(super) fn check(context: &mut CheckContext, arg: &ast::Expr, name: &str) -> Expr {
    if let ExprKind::If { condition, then, otherwise: Some(otherwise) } = &arg.kind
        && let (Some(then), Some(otherwise)) = (only_value(then), only_value(otherwise))
    {
        let condition = context.typed_argument(condition, Type::Bool, "if");
        let parts = [then, otherwise].map(|it| context.under(&condition, |context| check(context, it, name)));
        if condition.ty.is_void() || any_void(&parts) {
            return void(parts.into_iter().chain([condition]).collect(), arg.span);
        }
        let [then, otherwise] = parts;
        return Expr::choice(condition, then, otherwise);
    }
    let word_or_value = |context: &mut CheckContext, item: &ast::Expr| match &item.kind {
        ExprKind::Name(word) => match context.own_value(word, item.span) {
            Some(value) if value.ty == Type::Text || !EDGES.contains(&&**word) => value,
            Some(value)
                if matches!(value.ty, Type::List(_) | Type::Vector) && YIELDING_EDGES.contains(&&**word) =>
            {
                value
            }
            _ => match context.argument(item, &Accepts::Words(EDGES.into()), name) {
                wrong if wrong.ty.is_void() => wrong,
                _ => Expr::text(word, item.span),
            },
        },
        _ => context.value(item),
    };
    let given = match &arg.kind {
        ExprKind::List(items) => {
            let items = items.iter().map(|item| word_or_value(context, item)).collect();
            context.list(items, "`pin` takes edges or points, not both", arg.span)
        }
        _ => word_or_value(context, arg),
    };
    if given.ty == Pins::ty() {
        return given;
    }
    let words = Vec::<Arc<str>>::ty();
    let given = if given.ty == Type::Text { Expr::list(vec![given], Type::Text, arg.span) } else { given };
    let parts = match given.ty == words {
        true => {
            let edges = context.apply_named("edge_bits", vec![given], arg.span);
            let edges = context.once(edges);
            [literal(Vec::<DVec3>::new(), arg.span), edges]
        }
        false => [context.conform(given, &Vec::<DVec3>::ty(), "`pin`"), Expr::number(0.0, arg.span)],
    };
    match parts.iter().find(|part| part.ty.is_void()) {
        Some(wrong) => wrong.clone(),
        None => Expr::new(Kind::Pack(parts.into()), Pins::ty(), arg.span),
    }
}

fn only_value(block: &ast::Block) -> Option<&ast::Expr> {
    match &block.statements[..] {
        [ast::Stmt { kind: ast::StmtKind::Expr(value), .. }] => Some(value),
        _ => None,
    }
}

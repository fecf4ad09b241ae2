//! Numbers that are written on another tool's scale: degrees, bytes and percentages.

use std::collections::{BTreeSet, HashMap};
use std::f64::consts::TAU;

use super::origins::{Holder, Origin, Origins};
use crate::base::{Diagnostic, PRELUDE, Span};
use crate::compiler::check::table::Scale;
use crate::compiler::check::tree::{CodeId, Expr, Kind};
use crate::ir::{BinaryOp, Effects, Part, Type, UnaryOp, Unit, show_number};

/// The names that a record is followed back through.
const MOST_RENAMINGS: usize = 16;

/// The largest value that an expression is known to have, from numbers written with no unit, `pi` or `tau`.
#[derive(Clone, Copy)]
struct Bare {
    value: f64,
    /// The largest of those numbers, and its place.
    written: (f64, Span),
    /// Whether it has no other value.
    is_exact: bool,
    factor: Factor,
}

/// What the value is multiplied by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Factor {
    None,
    /// A count, a wave or a random number.
    Small,
    /// `time` or `frame`.
    Time,
}

pub(super) fn slips(origins: &Origins, bodies: &BTreeSet<CodeId>) -> Vec<Diagnostic> {
    let (mut search, mut warnings) = (Search { origins, known: HashMap::new() }, Vec::new());
    for entry in bodies.iter().map(|body| &origins.checker.entries[body.0]) {
        let mut wanted: HashMap<Span, Scale> = entry.findings.scales.iter().copied().collect();
        // The constants that are worked out while loading have been moved out of the body.
        let eager = entry.findings.eager.iter().map(|body| &origins.checker.entries[body.0].body.value);
        let mut last_colour = None;
        for tree in eager.chain([&entry.body.value]).filter(|_| !entry.findings.scales.is_empty()) {
            tree.walk(&mut |parent| {
                parent.kind.each_child(|arg| {
                    let Some(scale) = has_numbers(&arg.ty).then(|| wanted.remove(&arg.span)).flatten() else {
                        return;
                    };
                    let Some(bare) = search.bare(arg).filter(|bare| bare.is_off(scale)) else { return };
                    // One warning is enough for all the channels of a colour.
                    if parent.ty != Type::Color || last_colour.replace(parent.span) != Some(parent.span) {
                        warnings.push(warning(bare, scale, arg, parent));
                    }
                });
            });
        }
    }
    warnings
}

fn has_numbers(ty: &Type) -> bool {
    ty.any(&|ty| matches!(ty, Type::Number(_) | Type::Vector | Type::Range(_)))
}

impl Bare {
    fn is_off(&self, scale: Scale) -> bool {
        let (size, is_whole) = (self.value.abs(), |number: f64| number.fract() == 0.0);
        match (scale, self.factor) {
            (Scale::Angle, Factor::None) => size > TAU && is_whole(2.0 * self.written.0),
            // A multiple of a few radians is a fair way to scatter things, and a propeller turns by dozens a second.
            (Scale::Angle, Factor::Small) => size >= 10.0 && is_whole(2.0 * self.written.0),
            (Scale::Angle, Factor::Time) => size >= 45.0 && is_whole(size / 45.0),
            (Scale::Phase, _) => self.is_exact && (30.0..=360.0).contains(&size) && is_whole(size / 15.0),
            (Scale::Share | Scale::Channel, Factor::None) => self.value >= 2.0,
            (Scale::Share | Scale::Channel, Factor::Small) => self.value >= 10.0,
            (Scale::Share | Scale::Channel, Factor::Time) => [100.0, 255.0].contains(&self.value),
        }
    }
}

struct Search<'a> {
    origins: &'a Origins<'a>,
    known: HashMap<Holder, Option<Bare>>,
}

impl<'a> Search<'a> {
    fn bare(&mut self, expr: &'a Expr) -> Option<Bare> {
        let counted = Bare { value: 1.0, written: (0.0, expr.span), is_exact: false, factor: Factor::Small };
        let text = self.origins.checker.quote(expr.span);
        match (self.origins.origin(expr), &expr.kind) {
            _ if ["time", "frame"].contains(&text) && expr.effects.contains(Effects::TIME) => {
                Some(Bare { factor: Factor::Time, ..counted })
            }
            // It adds a share of the way to one end or the other.
            (_, Kind::If { then, otherwise, .. }) if text.starts_with("mix(") => {
                let end =
                    |sum: &'a Expr| if let Kind::Binary(_, end, _) = &sum.kind { Some(&**end) } else { None };
                self.largest(&[end(then)?, end(otherwise)?])
            }
            (Origin::Held(Holder::Local(local)), _) if self.origins.counters.contains(&local) => {
                Some(counted)
            }
            (_, Kind::Draw | Kind::Unary(UnaryOp::Sin | UnaryOp::Cos, _)) => Some(counted),
            (_, Kind::Native(..)) if text.starts_with("ease_") || text.starts_with("noise(") => Some(counted),
            // All the calls of a built-in share one body, which would mix their numbers up.
            (_, Kind::Call(body, args)) if self.origins.checker.entries[body.0].body.span.file == PRELUDE => {
                self.of_built_in(text.split('(').next()?, args, counted)
            }
            (_, Kind::Part(whole, part)) => self.bare(self.part_of(whole, part)?),
            (Origin::Held(holder), _) => {
                if let Some(known) = self.known.get(&holder) {
                    return *known;
                }
                // Until it is known, for the sake of what is given itself, as in `x += 1`.
                self.known.insert(holder, None);
                let origins = self.origins;
                let bare = crate::compiler::syntax::ast::with_stack(|| self.largest(origins.given(holder)));
                self.known.insert(holder, bare);
                bare
            }
            (Origin::Among(all), _) => self.largest(&all),
            (_, Kind::Literal(literal)) => {
                let (&[value], true) = (&literal.nums[..], text.parse::<f64>().is_ok()) else { return None };
                Some(Bare { value, written: (value, expr.span), is_exact: true, factor: Factor::None })
            }
            (_, Kind::Unary(UnaryOp::Negate, inner)) => {
                self.bare(inner).map(|it| Bare { value: -it.value, ..it })
            }
            (_, Kind::Binary(op, left, right)) => self.of_operation(*op, left, right),
            _ => None,
        }
    }

    fn of_built_in(&mut self, name: &str, args: &'a [Expr], counted: Bare) -> Option<Bare> {
        let args: Vec<&Expr> = args.iter().collect();
        match name {
            "random" => self.largest(&args).map(|most| Bare { factor: Factor::Small, ..most }),
            "remap" => {
                self.largest(&args[args.len().div_ceil(2)..]).map(|most| Bare { is_exact: false, ..most })
            }
            "smoothstep" | "fract" | "noise" => Some(counted),
            "clamp" => self
                .largest(args.get(1..).unwrap_or_default())
                .map(|it| Bare { is_exact: false, ..it })
                .filter(|it| it.value.abs() > 1.0)
                .or(Some(counted)),
            _ => None,
        }
    }

    /// Each side is looked at once, or a chain of operations would take exponential time.
    fn of_operation(&mut self, op: BinaryOp, left: &'a Expr, right: &'a Expr) -> Option<Bare> {
        let a = self.bare(left)?;
        // A whole turn in so many frames or seconds.
        let is_turn = op == BinaryOp::Divide && a.factor == Factor::Time && a.value % 90.0 == 0.0;
        if is_turn && right.ty.unit() != Unit::PLAIN {
            return Some(a);
        }
        let b = self.bare(right)?;
        if is_turn && b.value % 1.0 == 0.0 && b.value % 180.0 != 0.0 { Some(a) } else { combined(op, a, b) }
    }

    /// What a field was first written as.
    fn part_of(&self, mut whole: &'a Expr, part: &Part) -> Option<&'a Expr> {
        for _ in 0..MOST_RENAMINGS {
            whole = match (&whole.kind, self.origins.origin(whole)) {
                (Kind::Pack(all), _) => {
                    return all.get(whole.ty.parts().iter().position(|it| it.2 == *part)?);
                }
                (_, Origin::Held(holder)) => self.origins.given(holder).first()?,
                (Kind::Block(steps), _) => steps.last()?,
                _ => return None,
            };
        }
        None
    }

    fn largest(&mut self, all: &[&'a Expr]) -> Option<Bare> {
        let each = all.iter().filter_map(|expr| self.bare(expr));
        let most = each.reduce(|most, next| if next.value.abs() > most.value.abs() { next } else { most })?;
        Some(Bare { is_exact: most.is_exact && all.len() == 1, ..most })
    }
}

/// The result of an operation, if it is still on the scale that its numbers were written on.
fn combined(op: BinaryOp, a: Bare, b: Bare) -> Option<Bare> {
    // A keyed distance times a number, or over one, is not what was written.
    let is_keyed = |it: Bare| !it.is_exact && it.factor == Factor::None;
    let is_whole_scale = |it: Bare| it.written.0 % 90.0 == 0.0 || [100.0, 255.0].contains(&it.written.0);
    let is_offset = |it: Bare| it.is_exact && (is_whole_scale(it) || it.written.0 == 128.0);
    let is_sound = match op {
        BinaryOp::Multiply if is_keyed(a) || is_keyed(b) => {
            [a, b].iter().any(|it| it.is_exact && it.value.abs() == 1.0 || it.written.0 <= 1.0)
        }
        BinaryOp::Multiply => a.is_exact || b.is_exact,
        BinaryOp::Divide => b.is_exact && is_whole_scale(a) && !is_keyed(a),
        BinaryOp::Add => a.is_exact && b.is_exact || is_offset(a) || is_offset(b),
        BinaryOp::Subtract => a.is_exact && (b.is_exact || is_offset(a)),
        _ => false,
    };
    if is_sound && matches!(op, BinaryOp::Add | BinaryOp::Subtract) && !(a.is_exact && b.is_exact) {
        return Some(Bare { is_exact: false, ..if is_offset(a) { a } else { b } });
    }
    // Such as 3.14159, which makes radians of the rest.
    let converts = [a, b].iter().any(|it| (4.0 * it.written.0).fract() != 0.0);
    (is_sound && !converts).then(|| Bare {
        value: op.apply(a.value, b.value),
        written: if b.written.0 > a.written.0 { b.written } else { a.written },
        is_exact: a.is_exact && b.is_exact,
        factor: a.factor.max(b.factor),
    })
}

fn warning(bare: Bare, scale: Scale, arg: &Expr, call: &Expr) -> Diagnostic {
    let (number, place) = bare.written;
    let (value, written) = (show_number(bare.value), show_number(number));
    let (message, hint) = match scale {
        Scale::Angle | Scale::Phase => (
            format!("angles are in radians, and {value} is {:.1} turns", bare.value / TAU),
            format!("for degrees, write `{written}deg`"),
        ),
        Scale::Channel => (
            format!("the parts of a colour go from 0 to 1, and this is {value}"),
            match hexadecimal(call) {
                Some(colour) => format!("write `{colour}`, or divide each part by 255"),
                None => format!("divide each part by 255, as in `{written} / 255`"),
            },
        ),
        Scale::Share => (
            format!("this goes from 0 to 1, and is {value} here"),
            match number > 100.0 {
                true => format!("for {written} out of 255, write `{written} / 255`"),
                false => format!("for {written}%, write `{}`", show_number(number / 100.0)),
            },
        ),
    };
    let is_inside = place.file == arg.span.file && (arg.span.start..arg.span.end).contains(&place.start);
    let warning = Diagnostic::warning(message).at(place).hint(hint);
    if is_inside { warning } else { warning.label(arg.span, "it is used here") }
}

/// An opaque colour whose parts are written out as bytes.
fn hexadecimal(colour: &Expr) -> Option<String> {
    let byte =
        |part: &Expr| part.written_number().filter(|it| *it <= 255.0).map(|it| format!("{:02x}", it as u8));
    let Kind::Pack(parts) = &colour.kind else { return None };
    let bytes: Vec<String> = parts.iter().map(byte).collect::<Option<_>>()?;
    (bytes[3] == "01").then(|| format!("#{}", bytes[..3].concat()))
}

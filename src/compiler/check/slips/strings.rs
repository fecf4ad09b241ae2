//! A state that is compared with a string that it is never given.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::origins::{Holder, Origin, Origins};
use crate::base::{Diagnostic, nearest};
use crate::compiler::check::tree::{Expr, Kind};
use crate::ir::{ActorId, Type};

/// Every string that something may be or hold.
#[derive(Default)]
struct Strings<'a> {
    all: BTreeSet<&'a str>,
    /// A state that they come by way of.
    state: Option<(ActorId, usize)>,
}

pub(super) fn slips<'a>(origins: &'a Origins<'a>) -> Vec<Diagnostic> {
    let mut search = Search { origins, known: HashMap::new() };
    let mut mismatch = |sides: &'a [Expr]| {
        let [left, right] = [search.strings(&sides[0])?, search.strings(&sides[1])?];
        let (held, other, written) = match (left.state, right.state) {
            (Some(_), None) => (left, right, &sides[1]),
            (None, Some(_)) => (right, left, &sides[0]),
            _ => return None,
        };
        let wanted = *other.all.first().filter(|_| held.all.is_disjoint(&other.all))?;
        Some((held, wanted, written))
    };
    // A function is checked once for each actor that calls it, and need suit only one of them.
    let found: Vec<_> = origins.comparisons.iter().map(|sides| (sides[0].span, mismatch(sides))).collect();
    let mut settled: HashSet<_> = found.iter().filter(|it| it.1.is_none()).map(|it| it.0).collect();
    let slips = found.into_iter().filter_map(|(place, slip)| slip.filter(|_| settled.insert(place)));
    let warning = |(held, wanted, written): (Rc<Strings>, &str, &Expr)| {
        let (state, held) = (held.state?, &held.all);
        let field = &origins.checker.actors[state.0.0].fields[state.1];
        let hint = match nearest(wanted, held.iter().copied()) {
            Some(meant) => format!("did you mean {meant:?}?"),
            None => {
                let held: Vec<String> = held.iter().map(|text| format!("{text:?}")).collect();
                format!("give it that in the rules, or compare it with {}", held.join(" or "))
            }
        };
        let warning = Diagnostic::warning(format!("`{}` is never {wanted:?}", field.name)).at(written.span);
        Some(warning.label(field.span?, "nothing gives this state that string").hint(hint))
    };
    // A hint reads all the strings, and few warnings are shown.
    slips.filter_map(warning).take(2 * crate::base::limits::MESSAGES).collect()
}

struct Search<'a> {
    origins: &'a Origins<'a>,
    known: HashMap<Holder, Option<Rc<Strings<'a>>>>,
}

impl<'a> Search<'a> {
    /// `None` if it may be any string.
    fn strings(&mut self, expr: &'a Expr) -> Option<Rc<Strings<'a>>> {
        let origins = self.origins;
        match origins.origin(expr) {
            Origin::Held(holder) => self.known.entry(holder).or_insert_with(|| trace(origins, expr)).clone(),
            _ => trace(origins, expr),
        }
    }
}

fn trace<'a>(origins: &Origins<'a>, start: &'a Expr) -> Option<Rc<Strings<'a>>> {
    let (mut found, mut waiting, mut seen) = (Strings::default(), vec![start], HashSet::new());
    let is_param = |body| origins.checker.params.iter().any(|param| param.value == body);
    while let Some(expr) = waiting.pop() {
        match (origins.origin(expr), &expr.kind) {
            // Baked keys hold strings without their type showing it.
            _ if !expr.ty.any(&|ty| matches!(ty, Type::Text | Type::Object(_))) => {}
            (Origin::Held(Holder::Body(body)), _) if is_param(body) => return None,
            (Origin::Held(holder), _) if seen.insert(holder) => {
                if let Holder::Field(actor, field) = holder {
                    found.state.get_or_insert((actor, field));
                }
                waiting.extend(Some(origins.given(holder)).filter(|given| !given.is_empty())?);
            }
            (Origin::Held(_), _) => {}
            (Origin::Among(all), _) => waiting.extend(all),
            (_, Kind::Part(whole, _)) => waiting.push(whole),
            (_, Kind::Literal(value)) if expr.ty == Type::Text => _ = found.all.insert(value.refs[0].text()),
            _ => return None,
        }
    }
    Some(Rc::new(found))
}

//! The ways to call each built-in. A signature does not say where a call may stand, what "any value" may be or what
//! a generic call gives, so the checker is asked.

use std::sync::LazyLock;

use super::forms::{ANY_VALUE, HOSTS, Reach};
use super::writer::ScriptWriter;
use crate::compiler::check::table::{Builtin, How};
use crate::ir::{Accepts, Effects, Type};
use crate::library::LANGUAGE;

#[derive(Clone)]
pub(super) struct CallShape {
    pub builtin: &'static Builtin,
    /// For each parameter, the type to give it. `None` leaves it out.
    pub takes: Vec<Option<String>>,
    /// A type, or `drawing` or `rule` for a statement.
    pub gives: String,
    pub reach: Reach,
    /// The kind of declaration whose rules it must stand in.
    pub host: Option<&'static str>,
}

pub(super) static CALLS: LazyLock<Vec<CallShape>> = LazyLock::new(|| {
    let has_types = |builtin: &&Builtin| !matches!(builtin.how, How::Raw(_) | How::Construct(_));
    LANGUAGE.table.all().iter().filter(has_types).flat_map(calls_of).collect()
});

fn calls_of(builtin: &'static Builtin) -> Vec<CallShape> {
    let is_any = |at: &usize| builtin.params[*at].accepts == Accepts::Any;
    let (optional, required): (Vec<usize>, Vec<usize>) =
        (0..builtin.params.len()).filter(is_any).partition(|at| builtin.params[*at].is_optional);
    let with = |takes: &[Option<String>], places: &[usize], ty: &str| {
        let mut takes = takes.to_vec();
        places.iter().for_each(|at| takes[*at] = Some(ty.into()));
        probe(builtin, takes)
    };
    let fixed: Vec<Option<String>> = builtin.params.iter().map(|param| type_for(&param.accepts)).collect();
    let choices = if required.is_empty() { &ANY_VALUE[..1] } else { ANY_VALUE };
    let mut calls: Vec<CallShape> = choices.iter().filter_map(|ty| with(&fixed, &required, ty)).collect();
    if let Some(first) = calls.first().cloned() {
        for at in optional {
            calls.extend(ANY_VALUE.iter().filter_map(|ty| with(&first.takes, &[at], ty)));
        }
    }
    calls
}

fn type_for(accepts: &Accepts) -> Option<String> {
    Some(match accepts {
        Accepts::Any => return None,
        Accepts::OneOrList(item) => item.to_string(),
        Accepts::Rest => "anything".into(),
        Accepts::Words(words) => format!("word {}", words.join(" ")),
        Accepts::Function(params, result) => {
            let params: Vec<String> = params.iter().map(Type::to_string).collect();
            let result = if *result == Type::Nothing { "drawing".into() } else { result.to_string() };
            format!("function {} -> {result}", params.join(" & "))
        }
        Accepts::Type(ty) if ty.is_callback() => "function number -> number".into(),
        Accepts::Type(Type::List(item)) if item.is_unknown() => "[number]".into(),
        other => other.to_string(),
    })
}

/// Tries a plain call as an expression, and then in the rules of each kind of declaration.
fn probe(builtin: &'static Builtin, takes: Vec<Option<String>>) -> Option<CallShape> {
    let call = CallShape { builtin, takes, gives: String::new(), reach: Reach::Own, host: None };
    let mut writer = ScriptWriter::plain();
    let text = writer.call(&call, None);
    let mut script = writer.asking(text.clone());
    if let Ok(checked) = script.check() {
        let body = &checked.bodies[checked.queries[0].body.0];
        let reach = match body.value.effects {
            effects if effects.contains(Effects::PIXELS) => Reach::Pixels,
            effects if effects.intersects(Effects::STATE | Effects::INPUT) => Reach::State,
            effects if effects.intersects(Effects::NOT_CONSTANT | Effects::LENGTH) => Reach::Clock,
            _ => Reach::Constants,
        };
        let gives = if body.result == Type::Nothing { "drawing".into() } else { body.result.to_string() };
        return Some(CallShape { gives, reach, ..call });
    }
    script.queries.clear();
    let fixtures = std::mem::take(&mut script.text);
    let mut fits = |host: &str, rule: &str| {
        script.text = format!("{fixtures}\n{host} probe {{ rules {{ {rule} }}; cube() }}");
        script.check().is_ok()
    };
    HOSTS.iter().find_map(|host| {
        let gives = if builtin.result == Type::Nothing || fits(host, &format!("{text}; die()")) {
            fits(host, &text).then(|| "rule".into())?
        } else {
            fits(host, &format!("print({text})")).then(|| builtin.result.to_string())?
        };
        Some(CallShape { gives, host: Some(host), ..call.clone() })
    })
}

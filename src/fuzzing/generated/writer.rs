//! Fills the holes of forms at random.

use super::Generated;
use super::catalogue::{CALLS, CallShape};
use super::forms::{
    ANY_TYPE, FIXTURES, FLAT_HEADINGS, FORMS, ITEMS_ABOUT, KEYS, LISTS, Reach, SENSIBLE, TypeForms,
};
use crate::base::random;
use crate::compiler::check::table::{Builtin, Sense};
use crate::compiler::syntax::token::Kind;
use crate::ir::Accepts;

/// One round in this many takes each built-in's own example, and spoils its numbers.
const EXAMPLE_ROUND: u64 = 8;

#[derive(Default)]
pub(super) struct ScriptWriter {
    seed: u64,
    /// The chance, in percent, that a value is awkward. One such value often ends a script, so most have few.
    awkwardness: usize,
    /// How many more times forms may nest.
    depth: usize,
    reach: Reach,
    /// Whether arguments that may be left out always are.
    is_terse: bool,
    /// Names and types.
    locals: Vec<(String, String)>,
    /// What stands in for the next hole of a type.
    planted: Option<(&'static str, String)>,
    names: usize,
    items: Vec<String>,
    queries: Vec<String>,
}

impl ScriptWriter {
    /// Writes the simplest form of everything.
    pub fn plain() -> ScriptWriter {
        ScriptWriter { is_terse: true, ..ScriptWriter::default() }
    }

    /// A script that uses `subject`. It depends on nothing else in the table but the calls that it happens to make.
    pub fn about(subject: &'static Builtin, round: u64) -> Generated {
        let seed = random::combine(random::hash_text(subject.signature), round);
        let mut writer = ScriptWriter { seed, reach: Reach::State, ..ScriptWriter::default() };
        // The first round is shallow and mild, so that each built-in is sure to be reached.
        writer.awkwardness = if round == 0 { 1 } else { writer.pick(&[3, 10, 25]) };
        writer.depth = if round == 0 { 0 } else { writer.pick(&[0, 1, 1, 2, 3]) };
        let calls: Vec<_> = CALLS.iter().filter(|call| std::ptr::eq(call.builtin, subject)).collect();
        let items: Vec<&str> = ITEMS_ABOUT.iter().filter(|it| it.0 == subject.name).map(|it| it.1).collect();
        if round % EXAMPLE_ROUND == EXAMPLE_ROUND - 1 || calls.is_empty() && items.is_empty() {
            return writer.spoiled(subject.example);
        }
        if calls.is_empty() {
            let form = writer.pick(&items);
            writer.add_item(form);
        } else {
            let call = writer.pick(&calls);
            writer.add_call(call, None);
        }
        while round > 0 && writer.chance(30) {
            writer.add_item("`item`");
        }
        if subject.name != "scene" && writer.chance(10) {
            writer.add_item("`scene`");
        } else if subject.name != "scene" && writer.chance(30) {
            writer.add_item("scene(flat: true)");
        }
        writer.finish()
    }

    /// What has been written so far, with one expression to ask about.
    pub fn asking(self, query: String) -> Generated {
        ScriptWriter { queries: vec![query], ..self }.finish()
    }

    fn finish(self) -> Generated {
        let mut text = self.items.join("\n");
        for (name, fixture) in FIXTURES {
            let mentions =
                |text: &String| text.split(|it: char| !it.is_alphanumeric()).any(|word| word == *name);
            if mentions(&text) || self.queries.iter().any(mentions) {
                text = format!("{fixture}\n{text}");
            }
        }
        Generated { text, queries: self.queries }
    }

    fn below(&mut self, count: usize) -> usize {
        self.seed = random::combine(self.seed, 1);
        (self.seed % count as u64) as usize
    }

    fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[if self.is_terse { 0 } else { self.below(choices.len()) }].clone()
    }

    fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    fn add_item(&mut self, form: &str) {
        let item = self.fill(form);
        self.items.push(item);
    }

    /// Puts a call where it may stand, and passes what it gives on to another.
    fn add_call(&mut self, call: &CallShape, given: Option<(usize, &str)>) {
        if let Some(host) = call.host {
            let text = self.apart(Reach::Own, |writer| writer.call(call, given));
            let rule =
                if call.gives == "rule" { text } else { format!("self.mood = \"{{count([{text}])}}\"") };
            self.planted = Some(("rule", rule));
            return self.add_item(&format!("`{host}`"));
        }
        let text = self.call(call, given);
        if call.gives == "drawing" {
            let is_graphed = call.builtin.heading == "Graphs" && self.chance(85);
            let text = if is_graphed { format!("graph {{ {text} }}") } else { text };
            let item = self.fill("if true { `drawing` }") + "\n" + &text + "\n" + &self.hole("solid");
            return self.items.push(item);
        }
        let name = self.fresh_name();
        self.items.push(format!("{name} = {text}"));
        self.queries.push(name.clone());
        let place_in = |user: &CallShape| user.takes.iter().position(|ty| ty.as_ref() == Some(&call.gives));
        let users: Vec<_> = CALLS.iter().filter_map(|it| Some((it, place_in(it)?))).collect();
        if !users.is_empty() && call.reach < Reach::Pixels && self.chance(60) {
            let (user, at) = self.pick(&users);
            self.add_call(user, Some((at, &name)));
        }
    }

    /// The example with some of its numbers made awkward, and its last line tested if that is a claim.
    fn spoiled(&mut self, example: &str) -> Generated {
        let mut text = example.to_owned();
        let mut numbers = crate::compiler::syntax::tokens(example);
        numbers.retain(|token| token.kind == Kind::Number);
        for token in numbers.iter().rev() {
            if self.chance((150 / numbers.len()).min(60)) {
                let number = format!("({})", self.hole("awkward number"));
                text.replace_range(token.start as usize..token.end as usize, &number);
            }
        }
        let (setup, claim) = text.rsplit_once('\n').unwrap_or(("", &text));
        let tested =
            Generated { text: format!("{setup}\ntest \"t\" {{ expect {claim} }}"), queries: Vec::new() };
        if tested.check().is_ok() { tested } else { Generated { text, queries: Vec::new() } }
    }

    /// `given` is the text of one of the arguments, by its place.
    pub fn call(&mut self, call: &CallShape, given: Option<(usize, &str)>) -> String {
        let builtin = call.builtin;
        let mut args: Vec<(&str, String)> = Vec::new();
        for (at, (param, ty)) in builtin.params.iter().zip(&call.takes).enumerate() {
            let Some(ty) = ty else { continue };
            let is_needed = param.default.is_none() && !param.is_optional
                || matches!(param.accepts, Accepts::Any | Accepts::Rest);
            let sensible =
                SENSIBLE.iter().find(|it| [builtin.name, "*"].contains(&it.0) && it.1 == param.name);
            let is_costly = matches!(param.name, "cells" | "cell");
            let value = match (given, sensible) {
                (Some((place, text)), _) if place == at => text.into(),
                // It picks among the places of a string.
                _ if param.name == "index"
                    && args.iter().any(|arg| arg.0 == "which" && !arg.1.starts_with('"')) =>
                {
                    continue;
                }
                _ if !is_needed && !is_costly && (self.is_terse || self.chance(50)) => continue,
                (_, Some((.., form))) if !self.chance(self.awkwardness) => self.fill(form),
                // What is worked out at other times, or is remembered, cannot mention a local.
                _ if matches!(builtin.name, "delay" | "velocity") => self.hole(&format!("timed {ty}")),
                _ if call.reach == Reach::State => self.hole(&format!("stepped {ty}")),
                _ if self.chance(self.awkwardness) => self.hole(&format!("awkward {ty}")),
                _ if FLAT_HEADINGS.contains(&builtin.heading)
                    && forms_of(&format!("flat {ty}")).is_some() =>
                {
                    self.hole(&format!("flat {ty}"))
                }
                _ => self.hole(ty),
            };
            args.push((param.name, value));
        }
        match (builtin.name, &args[..]) {
            (name, _) if builtin.is_value() => name.into(),
            (".*", [(_, of), _]) => format!("{of}.ankle"),
            ("[]", [(_, of), (_, index)]) => format!("{of}[{index}]"),
            (field, [(_, of)]) if field.starts_with('.') => format!("{of}{field}"),
            (name, _) => {
                let is_named =
                    |name| builtin.senses.iter().any(|it| it.0 == Sense::ByName && it.1.contains(&name));
                let pairs = args.iter().zip(&builtin.params);
                let in_order = pairs.take_while(|(arg, it)| arg.0 == it.name && !is_named(it.name)).count();
                let written = |(at, (name, value)): (usize, &(&str, String))| {
                    if at < in_order { value.clone() } else { format!("{name}: {value}") }
                };
                format!("{name}({})", args.iter().enumerate().map(written).collect::<Vec<_>>().join(", "))
            }
        }
    }

    fn fill(&mut self, form: &str) -> String {
        let (mut text, known) = (String::new(), self.locals.len());
        let (mut declared, mut last_name) = (None, String::new());
        for (at, piece) in form.split('`').enumerate() {
            if at % 2 == 0 {
                self.locals.extend(declared.take_if(|_| piece.contains(['{', ';'])));
                text += piece;
            } else if let Some(ty) = piece.strip_prefix("new ") {
                last_name = self.fresh_name();
                text += &last_name;
                // A node or a skeleton cannot be read from inside itself.
                declared = (!matches!(ty, "node" | "pose")).then(|| (last_name.clone(), ty.to_owned()));
            } else {
                text += &if piece == "it" { last_name.clone() } else { self.hole(piece) };
            }
        }
        self.locals.truncate(known);
        text
    }

    /// Writes with no locals in sight.
    fn apart(&mut self, reach: Reach, write: impl FnOnce(&mut ScriptWriter) -> String) -> String {
        let outer = (std::mem::take(&mut self.locals), std::mem::replace(&mut self.reach, reach));
        let text = write(self);
        (self.locals, self.reach) = outer;
        text
    }

    fn within(&mut self, reach: Reach, write: impl FnOnce(&mut ScriptWriter) -> String) -> String {
        self.apart(reach.min(self.reach), write)
    }

    fn hole(&mut self, hole: &str) -> String {
        if let Some((_, text)) = self.planted.take_if(|(ty, _)| *ty == hole) {
            return if self.chance(50) { format!("{text}; {}", self.value(hole)) } else { text };
        }
        match hole.split_once(' ').unwrap_or((hole, "")) {
            ("name", _) => self.fresh_name(),
            ("word", words) => self.pick(&words.split(' ').collect::<Vec<_>>()).into(),
            ("const", ty) => self.within(Reach::Constants, |writer| writer.hole(ty)),
            ("timed", ty) => self.within(Reach::Clock, |writer| writer.hole(ty)),
            ("stepped", ty) => self.within(Reach::State, |writer| writer.hole(ty)),
            ("own", ty) => self.apart(Reach::Own, |writer| writer.hole(ty)),
            ("top", ty) => self.top_level(ty),
            ("function", signature) => self.function(signature),
            ("keys", ty) => {
                let form = self.pick(KEYS).replace("`T`", &format!("`{ty}`"));
                self.fill(&form)
            }
            ("some", args) => {
                let chosen: Vec<&str> = args.split(", ").filter(|_| self.chance(35)).collect();
                self.fill(&with_holes(chosen))
            }
            ("awkward", ty) => match forms_of(ty) {
                Some((forms, item)) if !forms.awkward.is_empty() => self.fill_one(forms.awkward, item),
                _ => self.hole(ty),
            },
            _ => self.value(hole),
        }
    }

    fn fill_one(&mut self, forms: &[&str], item: &str) -> String {
        let form = self.pick(forms).replace("T`", &format!("{item}`")).replace("[T]", &format!("[{item}]"));
        self.fill(&form.replace("function T", &format!("function {item}")))
    }

    fn top_level(&mut self, ty: &str) -> String {
        let text = self.within(Reach::State, |writer| writer.hole(ty));
        let (name, item) = match ty {
            "skeleton" | "placed" => (text.split([' ', '(']).nth(1).unwrap().to_owned(), text),
            _ => {
                let name = self.fresh_name();
                (name.clone(), format!("{name} = {text}"))
            }
        };
        self.items.push(item);
        name
    }

    fn function(&mut self, signature: &str) -> String {
        let (params, result) = signature.split_once("-> ").unwrap();
        let types = params.split('&').map(str::trim).filter(|ty| !ty.is_empty());
        let params: Vec<(String, String)> = types.map(|ty| (self.fresh_name(), ty.into())).collect();
        let names: Vec<String> = params.iter().map(|(name, _)| name.clone()).collect();
        let body = self.within(Reach::Clock, |writer| {
            writer.locals = params;
            writer.hole(result)
        });
        let name = self.fresh_name();
        self.items.push(format!("define {name}({}) {{ {body} }}", names.join(", ")));
        name
    }

    fn value(&mut self, ty: &str) -> String {
        let locals: Vec<String> = self.locals.iter().filter(|it| it.1 == ty).map(|it| it.0.clone()).collect();
        if !locals.is_empty() && self.chance(40) {
            return self.pick(&locals);
        }
        if let Some(fields) = ty.strip_prefix('(').and_then(|it| it.strip_suffix(')')) {
            return self.fill(&format!("({})", with_holes(fields.split(", "))));
        }
        let forms = forms_of(ty);
        if self.depth > 0 && self.chance(45) {
            self.depth -= 1;
            let nested = self.nested(ty, forms);
            self.depth += 1;
            if let Some(nested) = nested {
                return nested;
            }
        }
        match forms {
            Some((forms, item)) if !forms.awkward.is_empty() && self.chance(self.awkwardness / 2) => {
                self.fill_one(forms.awkward, item)
            }
            Some((forms, item)) => self.fill_one(forms.plain, item),
            // A new type, which has no forms yet. The checker will refuse this, and the test will name the built-in.
            None => format!("no_form_for({ty:?})"),
        }
    }

    /// A call, an operator or a statement that holds others, if one gives this type within reach.
    fn nested(&mut self, ty: &str, forms: Option<(&TypeForms, &str)>) -> Option<String> {
        let reach = self.reach;
        let in_reach = |forms: &[(Reach, &'static str)]| -> Vec<&str> {
            forms.iter().filter(|it| it.0 <= reach).map(|it| it.1).collect()
        };
        let is_at_home = |call: &CallShape| call.host.is_none_or(|host| host == "actor");
        let calls: Vec<_> =
            CALLS.iter().filter(|it| it.gives == ty && it.reach <= reach && is_at_home(it)).collect();
        let own = forms.map(|(forms, item)| (in_reach(forms.nested), item)).unwrap_or_default();
        let is_keyable =
            ["number", "vector", "colour", "rotation", "string", "pose", "[vector]"].contains(&ty);
        match self.below(5) {
            0 if is_keyable => Some(self.fill_one(&in_reach(ANY_TYPE), ty)),
            1 | 2 if !own.0.is_empty() => Some(self.fill_one(&own.0, own.1)),
            _ if calls.is_empty() => None,
            _ => {
                let call = self.pick(&calls);
                Some(self.call(call, None))
            }
        }
    }
}

/// A form for some fields or arguments, each given as `name: type`.
fn with_holes<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    parts.into_iter().map(|part| part.replacen(": ", ": `", 1) + "`").collect::<Vec<_>>().join(", ")
}

/// With the type of the items, if it is a list.
fn forms_of(ty: &str) -> Option<(&'static TypeForms, &str)> {
    match ty.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
        Some(item) => Some((&LISTS, item)),
        None => FORMS.iter().find(|forms| forms.ty == ty).map(|forms| (forms, ty)),
    }
}

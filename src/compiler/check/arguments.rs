//! Matching arguments to parameters, and checking each against what its parameter takes.

use super::Checker;
use super::tree::{Expr, literal};
use crate::base::{Diagnostic, PRELUDE, Span, suggest};
use crate::compiler::syntax::ast;
use crate::compiler::syntax::ast::ExprKind;
use crate::ir::{Accepts, Core, Ref, Type, Value};

pub(super) const ITS_ARGUMENTS: &str = "its arguments are";

/// What other programs call some arguments.
const CALLED_ELSEWHERE: [(&str, &str); 8] = [
    ("clearcoat", "coat"),
    ("emission", "emit"),
    ("emissive", "emit"),
    ("intensity", "strength"),
    ("metallic", "metal"),
    ("metalness", "metal"),
    ("repeat", "tiles"),
    ("transmission", "glass"),
];

/// For each parameter, given as its name and whether it is required, the index of its argument.
pub(crate) fn bind(
    callee: &str,
    params: &[(&str, bool)],
    args: &[ast::Arg],
    span: Span,
) -> Result<Vec<Option<usize>>, Diagnostic> {
    let mut slots: Vec<Option<usize>> = vec![None; params.len()];
    let names = || params.iter().map(|(name, _)| *name);
    let place = |index: usize| args[index].name.as_ref().map_or(args[index].value.span, |name| name.span);
    for (index, arg) in args.iter().enumerate() {
        let slot = match &arg.name {
            Some(name) => names().position(|param| param == name.text).ok_or_else(|| {
                Diagnostic::error(format!("`{callee}` has no argument `{}`", name.text))
                    .at(name.span)
                    .hint_if(
                        matches!(&*name.text, "color" | "colour")
                            .then(|| "the colour is the pen's: write `color(...)` before the shape".into())
                            .filter(|_| names().all(|param| !param.starts_with("color")))
                            .or_else(|| {
                                let mut pairs = CALLED_ELSEWHERE.iter();
                                let (_, ours) = pairs.find(|(theirs, ours)| {
                                    *theirs == &*name.text && names().any(|it| it == *ours)
                                })?;
                                Some(format!("did you mean `{ours}`?"))
                            })
                            .or_else(|| suggest(&name.text, names(), ITS_ARGUMENTS))
                            .or(params.is_empty().then(|| "it takes none".into())),
                    )
            })?,
            None if index > 0 && args[index - 1].name.is_some() => {
                return Err(Diagnostic::error("an argument without a name cannot follow a named one")
                    .at(place(index))
                    .hint("name this one too, or move it first; a vector needs its own brackets, as in `(1, 2, 3)`"));
            }
            None if index >= params.len() => {
                let takes = match params.len() {
                    0 => "no arguments".into(),
                    1 => "one argument".into(),
                    count => format!("{count} arguments"),
                };
                return Err(Diagnostic::error(format!(
                    "`{callee}` takes {takes}, and this gives {}",
                    args.len()
                ))
                .label(place(index), "one too many")
                .hint(format!("write `{callee}({})`", names().collect::<Vec<_>>().join(", ")))
                .hint_if(decimal_comma(args)));
            }
            None => index,
        };
        if let Some(first) = slots[slot].replace(index) {
            return Err(Diagnostic::error(format!("`{}` is given twice", params[slot].0))
                .label(place(index), "again here")
                .label(place(first), "first here")
                .hint("remove one of them"));
        }
    }
    match params.iter().zip(&slots).find(|((_, is_required), slot)| *is_required && slot.is_none()) {
        Some(((name, _), _)) => Err(Diagnostic::error(format!("`{callee}` needs the argument `{name}`"))
            .at(span)
            .hint(format!("write `{callee}({})`", names().collect::<Vec<_>>().join(", ")))),
        None => Ok(slots),
    }
}

/// A hint for when just two of the arguments are whole numbers with only a comma between them, as in `cube(1,5)`.
pub(super) fn decimal_comma(args: &[ast::Arg]) -> Option<String> {
    let mut pairs = args.windows(2).filter_map(|pair| match [&pair[0].value.kind, &pair[1].value.kind] {
        [ExprKind::Number(whole, _), ExprKind::Number(part, _)]
            if whole.fract() == 0.0 && part.fract() == 0.0 =>
        {
            (pair[0].value.span.end + 1 == pair[1].value.span.start).then_some(())
        }
        _ => None,
    });
    (pairs.next().is_some() && pairs.next().is_none())
        .then(|| "a fraction takes a point, not a comma: `1.5`".into())
}

/// For each parameter, its argument if it is given.
pub(crate) type Options<'a, const N: usize> = [Option<&'a ast::Expr>; N];

impl Checker {
    /// Matches the arguments of a statement such as `node`, where all are optional. On an error none are matched.
    pub fn options<'a, const N: usize>(
        &mut self,
        callee: &str,
        names: [&str; N],
        args: &'a [ast::Arg],
        span: Span,
    ) -> Options<'a, N> {
        match bind(callee, &names.map(|name| (name, false)), args, span) {
            Ok(slots) => std::array::from_fn(|at| slots[at].map(|arg| &args[arg].value)),
            Err(error) => {
                if self.scope.id.is_some() {
                    self.report(error)
                } else {
                    self.diagnostics.push(error)
                }
                [None; N]
            }
        }
    }

    /// Checks an argument for the parameter `name`.
    pub fn argument(&mut self, arg: &ast::Expr, accepts: &Accepts, name: &str) -> Expr {
        match (accepts, &arg.kind) {
            (Accepts::Words(words), ExprKind::Name(word)) => self.word(word, words, name, arg.span),
            (Accepts::Function(takes, gives), _) => self.callback(arg, takes, gives, name),
            _ => {
                let value = self.value(arg);
                self.accept(value, accepts, name)
            }
        }
    }

    pub fn typed_argument(&mut self, arg: &ast::Expr, ty: Type, name: &str) -> Expr {
        self.argument(arg, &Accepts::Type(ty), name)
    }

    /// Checks a value for the parameter `name`.
    pub(super) fn accept(&mut self, value: Expr, accepts: &Accepts, name: &str) -> Expr {
        let span = value.span;
        let wanted = match accepts {
            _ if value.ty.is_void() => return value,
            Accepts::Type(ty) => return self.conform(value, ty, &format!("`{name}`")),
            Accepts::Function(takes, gives) => return self.as_callback(value, takes, gives, name),
            Accepts::Words(words) if value.ty == Type::Text => {
                let known = if let super::tree::Kind::Literal(it) = &value.kind {
                    Some(it.refs[0].text().to_owned())
                } else {
                    None
                };
                if let Some(word) = known.filter(|word| !words.contains(&word.as_str())) {
                    return self.fail(unknown_word(&word, words, name, span));
                }
                let words: Vec<std::sync::Arc<str>> = words.iter().map(|word| (*word).into()).collect();
                return self.core(Core::WordIndex, vec![value, literal(words, span)], span);
            }
            Accepts::Individuals if let super::tree::Kind::Reads(actor, _) = value.kind => {
                let everyone = Expr::literal(Value::of_ref(Ref::Empty), value.ty.clone(), span);
                return Expr::new(super::tree::Kind::Reads(actor, Box::new(everyone)), value.ty, span);
            }
            _ if accepts.fits(&value.ty) => return value,
            Accepts::OneOrList(item) => {
                let error =
                    value.mistyped(format!("`{name}` must be {}, or a list of them", item.described()));
                let hint = format!(
                    "a {item} comes from a file beside the script, as in `{name}: load(\"Inter.ttf\")`"
                );
                return self.fail(error.hint(hint));
            }
            Accepts::Individual => "one individual, such as an actor with no `count`".into(),
            Accepts::Words(words) => format!("one of the words `{}`", words.join("`, `")),

            _ => "a population".into(),
        };
        let error = value.mistyped(format!("`{name}` must be {wanted}"));
        let is_single = *accepts == Accepts::Individuals && value.ty.actor().is_some();
        self.fail(error.hint_if(
            is_single.then(|| "an actor is a population only if it has a `count` or a `rate`".into()),
        ))
    }

    fn word(&mut self, word: &str, words: &[&'static str], name: &str, span: Span) -> Expr {
        let index = words.iter().position(|known| *known == word);
        match (self.own_value(word, span), index) {
            (Some(value), _) if value.ty == Type::Text => {
                self.accept(value, &Accepts::Words(words.to_vec()), name)
            }
            (_, Some(index)) => Expr::number(index as f64, span),
            (Some(value), None) => self.accept(value, &Accepts::Words(words.to_vec()), name),
            (None, None) if self.is_excused(word, span.file, false) => Expr::unknown(span),
            (None, None) => self.fail(unknown_word(word, words, name, span)),
        }
    }

    /// `value`, if it has the type that `what` must have.
    pub fn conform(&mut self, value: Expr, wanted: &Type, what: &str) -> Expr {
        match self.wrong_unit(&value, wanted, what).filter(|_| value.ty.fits(wanted)) {
            Some(error) if error.is_error() => return self.fail(error),
            Some(warning) if value.span.file != PRELUDE => self.report(warning),
            _ => {}
        }
        let quoted = self.quote(value.span);
        let error = match (&value.ty, wanted) {
            (Type::Range(_), Type::List(item)) if item.fits(&Type::NUMBER) => return self.listed(value),
            (ty, _) if ty.fits(wanted) => return value,
            (ty, _) if ty.as_list().fits(wanted) => return Expr { ty: ty.as_list(), ..value },
            (Type::Function(_), _) => self.not_called(&value),
            (ty, _) => value
                .mistyped(format!("{what} must be {}", wanted.described()))
                .hint(conversion(ty, wanted, quoted)),
        };
        self.fail(error)
    }
}

fn unknown_word(word: &str, words: &[&str], name: &str, span: Span) -> Diagnostic {
    Diagnostic::error(format!("`{name}` cannot be `{word}`")).at(span).hint_if(suggest(
        word,
        words.iter().copied(),
        "it is one of",
    ))
}

/// How to write what was probably meant.
fn conversion(given: &Type, wanted: &Type, quoted: &str) -> String {
    match (given, wanted) {
        (Type::Vector, Type::Color) if quoted.starts_with('(') => {
            format!("write `rgb{quoted}`, with each part in 0..1")
        }
        (Type::Text, _)
            if quoted.starts_with(['"', '`'])
                && quoted.contains('.')
                && (*wanted == Type::Color || wanted.described() == "an image") =>
        {
            format!("to read a file, write `load({quoted})`")
        }
        (Type::Text, Type::Color) => format!("leave out the quotes: `{}`", quoted.trim_matches(['"', '`'])),
        (_, Type::Color) => "write a name such as `tomato`, or `#ff8800`, or `rgb(1, 0.5, 0)`".into(),
        (Type::Number(_), Type::Vector) => {
            format!("write all its parts in brackets, as in `(0, {quoted}, 0)`")
        }
        (Type::List(item), Type::Array(2)) if matches!(**item, Type::Record(_)) => {
            "each entry of a sparse matrix, for `solve`, is `(row: i, column: j, value: x)`".into()
        }
        (Type::Array(1), Type::Array(2)) => {
            format!("`array([{quoted}])` is a matrix with this as its one row")
        }
        (Type::Array(_), Type::Number(_)) => "work on each item, as in `array([sqrt(x) for x in a])`".into(),
        (Type::Array(2), Type::List(item)) if **item == Type::Vector => {
            format!("write `[vector(row) for row in {quoted}]`")
        }
        (Type::Map(_), Type::List(_)) => format!("write `keys({quoted})` or `values({quoted})`"),
        (Type::List(_) | Type::Range(_) | Type::Vector | Type::Rotation, Type::Array(_)) => {
            format!("write `array({quoted})`")
        }
        (Type::Array(1), Type::Vector) => format!("write `vector({quoted})`"),
        (Type::Array(2), Type::Rotation) => format!("write `rotation({quoted})`"),
        (Type::List(_), Type::Vector) => {
            "a vector has round brackets: `(x, y, z)`; for longer ones and matrices there is `array(...)`"
                .into()
        }
        (Type::Node | Type::Individual(_) | Type::Myself(_), Type::Vector) => {
            format!("write `{quoted}.position`")
        }
        (Type::Object(given), Type::Vector) if given.name == "joint" => "read its `.position`".into(),
        (Type::Object(given), Type::Object(wanted)) if wanted.name == "pose" && given.name == "model" => {
            format!("write `{quoted}.rest`, or `play({quoted})`")
        }
        (Type::Object(given), Type::Object(wanted)) if wanted.name == "pose" && given.name == "clip" => {
            format!("write `play({quoted})`")
        }
        (Type::Number(_), Type::Rotation) => {
            format!("say which axis it turns about, as in `euler(y: {quoted})`")
        }
        (Type::Vector, Type::Rotation) if quoted.starts_with('(') => format!("write `euler{quoted}`"),
        (Type::Vector, Type::Number(_)) => "give one part, such as `.y`, or its `length(...)`".into(),
        (Type::Text, Type::Number(_)) => "write the number without quotes".into(),
        (Type::Number(_), Type::Range(_)) => format!("write a range, such as `0..{quoted}`"),
        (Type::Text, _) if wanted.is_shape() => {
            format!("write `shape(text({quoted}))` or `shape(formula({quoted}))`")
        }
        (Type::Object(given), _) if matches!(given.name, "path" | "image") && wanted.is_shape() => {
            format!("write `shape({quoted})`")
        }
        (Type::List(item), _) if item.is_shape() && wanted.is_shape() => format!("write `join({quoted})`"),
        (Type::Color | Type::Number(_), _) if wanted.is_shape() => {
            "a shape is made as in `shape(circle(1))`; the pen's colour is set by `color(c)`".into()
        }
        (_, Type::Function(_)) => "give a function's name with no brackets, or write `x => ...`".into(),
        (_, Type::Bool) => "write `true` or `false`".into(),
        (_, Type::Text) => format!("put it in a string: `\"{{{quoted}}}\"`"),
        (_, Type::List(item)) if given.fits(item) => format!("put it in a list: `[{quoted}]`"),
        _ => format!("give {} here", wanted.described()),
    }
}

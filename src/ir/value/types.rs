//! The types of the language, and how a value of each is laid out.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::{Add, Range};
use std::sync::Arc;

use crate::ir::Unit;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    /// An error was reported, or a recursive call's result is not known yet. It fits everywhere.
    Unknown,
    /// Of `return`, and of the items of `[]`: there is never such a value.
    Never,
    /// Of a statement.
    Nothing,
    Number(Unit),
    Bool,
    Text,
    Vector,
    Color,
    Rotation,
    Range(Unit),
    List(Arc<Type>),
    /// Of one dimension or two. It is laid out as a list: of numbers, or of rows that are equally long.
    Array(u8),
    /// Of its keys and of its values; see [`map`](super::map).
    Map(Arc<[Type; 2]>),
    /// Sorted by name, so that the order of writing does not matter.
    Record(Arc<[Field]>),
    /// A statement, a node's index in what that statement places, and the frame it was placed at.
    Node,
    /// An index into an actor's population, at the frame being evaluated.
    Individual(ActorId),
    /// `self`: an individual whose own changes show at once.
    Myself(ActorId),
    Object(ObjectKind),
    /// The closures that it may be, in order. With none, it is a body that has been made ready for a built-in to call.
    Function(Arc<[ClosureId]>),
}

/// A function, with the types of what it has captured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ClosureId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ActorId(pub usize);

/// The type of a value that a library made, such as a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ObjectKind {
    pub name: &'static str,
    /// Whether `mix` and keyframes can blend two of them.
    pub blends: bool,
    /// The same for a kind that has no fixed count of numbers, and blends by [`super::Object::morphed`].
    pub morphs: bool,
    /// Whether a top-level constant of it is made while the script loads, so that its errors need not wait for a frame.
    pub is_made_early: bool,
}

impl ObjectKind {
    /// The compiler knows of fonts, since a scene has one.
    pub const FONT: ObjectKind = ObjectKind { is_made_early: true, ..ObjectKind::named("font") };

    pub const fn named(name: &'static str) -> ObjectKind {
        ObjectKind { name, blends: false, morphs: false, is_made_early: false }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Field {
    pub name: String,
    pub ty: Type,
    /// Its place in the record as written, for printing.
    pub written: usize,
    /// It is named by a table's heading, and so answers to any letter case.
    pub is_heading: bool,
}

/// How many numbers and how many references hold a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub nums: usize,
    pub refs: usize,
}

/// Where a field lies in a value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Part {
    pub nums: Range<usize>,
    pub refs: Range<usize>,
}

impl Layout {
    pub const NUMBER: Layout = Layout { nums: 1, refs: 0 };
    pub const REFERENCE: Layout = Layout { nums: 0, refs: 1 };
}

impl Add for Layout {
    type Output = Layout;

    fn add(self, other: Layout) -> Layout {
        Layout { nums: self.nums + other.nums, refs: self.refs + other.refs }
    }
}

impl Part {
    pub fn new(start: Layout, size: Layout) -> Part {
        Part { nums: start.nums..start.nums + size.nums, refs: start.refs..start.refs + size.refs }
    }

    pub fn whole(ty: &Type) -> Part {
        Part::new(Layout::default(), ty.layout())
    }

    pub fn layout(&self) -> Layout {
        Layout { nums: self.nums.len(), refs: self.refs.len() }
    }

    pub fn start(&self) -> Layout {
        Layout { nums: self.nums.start, refs: self.refs.start }
    }

    /// `inner`, which is relative to this part, relative to the whole.
    pub fn narrow(&self, inner: &Part) -> Part {
        Part::new(self.start() + inner.start(), inner.layout())
    }
}

impl Type {
    pub const NUMBER: Type = Type::Number(Unit::PLAIN);
    pub const SECONDS: Type = Type::Number(Unit::SECONDS);

    pub const KEYS: Type = Type::Object(ObjectKind::named("keys"));
    pub const CAPTURES: Type = Type::Object(ObjectKind::named("capture"));

    pub fn callback() -> Type {
        Type::Function(Arc::default())
    }

    pub fn list(item: Type) -> Type {
        Type::List(Arc::new(item))
    }

    pub fn map(key: Type, value: Type) -> Type {
        Type::Map(Arc::new([key, value]))
    }

    /// What indexing or a loop gives, of a list or an array.
    pub fn item(&self) -> Option<Type> {
        match self {
            Type::List(item) => Some((**item).clone()),
            Type::Array(1) => Some(Type::NUMBER),
            Type::Array(_) => Some(Type::Array(1)),
            _ => None,
        }
    }

    /// The list that an array is laid out as. Any other type stays as it is.
    pub fn as_list(&self) -> Type {
        match (self, self.item()) {
            (Type::Array(_), Some(item)) => Type::list(item.as_list()),
            _ => self.clone(),
        }
    }

    /// A record of these fields, given in the order they are written.
    pub fn record(fields: impl IntoIterator<Item = (String, Type)>) -> Type {
        let mut fields: Vec<Field> = fields
            .into_iter()
            .enumerate()
            .map(|(written, (name, ty))| Field { name, ty, written, is_heading: false })
            .collect();
        fields.sort_by(|a, b| a.name.cmp(&b.name));
        Type::Record(fields.into())
    }

    pub fn layout(&self) -> Layout {
        let nums = match self {
            Type::Unknown | Type::Never | Type::Nothing => 0,
            Type::Number(_) | Type::Bool | Type::Individual(_) | Type::Myself(_) => 1,
            Type::Range(_) => 2,
            Type::Vector | Type::Node => 3,
            Type::Color | Type::Rotation => 4,
            Type::Text | Type::List(_) | Type::Array(_) | Type::Object(_) => {
                return Layout { nums: 0, refs: 1 };
            }
            Type::Map(_) => return Layout { nums: 0, refs: 2 },
            Type::Function(_) => return Layout { nums: 1, refs: 1 },
            Type::Record(fields) => {
                return fields.iter().fold(Layout::default(), |sum, field| sum + field.ty.layout());
            }
        };
        Layout { nums, refs: 0 }
    }

    /// The named parts of a vector, colour, rotation, range or record, in the order they are stored.
    pub fn parts<'a>(&'a self) -> Vec<(&'a str, Type, Part)> {
        let names: &[&str] = match self {
            Type::Vector => &["x", "y", "z"],
            Type::Color => &["r", "g", "b", "a"],
            Type::Rotation => &["x", "y", "z", "w"],
            Type::Range(_) => &["start", "end"],
            Type::Record(fields) => {
                let mut start = Layout::default();
                let place = |field: &'a Field| {
                    let part = Part::new(start, field.ty.layout());
                    start = start + part.layout();
                    (&*field.name, field.ty.clone(), part)
                };
                return fields.iter().map(place).collect();
            }
            _ => &[],
        };
        let number = Type::Number(Unit::inferred(self.unit().measure));
        let component = |(at, name): (usize, &&'static str)| {
            (*name, number.clone(), Part { nums: at..at + 1, refs: 0..0 })
        };
        names.iter().enumerate().map(component).collect()
    }

    pub fn part_named(&self, name: &str) -> Option<(Type, Part)> {
        let name = self.heading_like(name).unwrap_or(name);
        self.parts().into_iter().find(|(own, ..)| *own == name).map(|(_, ty, part)| (ty, part))
    }

    /// The field from a table that has this name but for its letter case, if there is just one.
    fn heading_like(&self, name: &str) -> Option<&str> {
        let Type::Record(fields) = self else { return None };
        let mut alike = fields
            .iter()
            .filter(|field| field.is_heading && field.name.to_lowercase() == name.to_lowercase());
        alike.next().filter(|_| alike.next().is_none()).map(|field| &*field.name)
    }

    /// The same list of records, as the rows of a table.
    pub fn with_headings(&self) -> Type {
        match self {
            Type::List(row) => Type::list(row.with_headings()),
            Type::Record(fields) => {
                Type::Record(fields.iter().map(|field| Field { is_heading: true, ..field.clone() }).collect())
            }
            other => other.clone(),
        }
    }

    /// The type that values of both types have, if there is one.
    pub fn join(&self, other: &Type) -> Option<Type> {
        Some(match (self, other) {
            (Type::Never, ty) | (ty, Type::Never) | (Type::Unknown, ty) | (ty, Type::Unknown) => ty.clone(),
            (Type::Number(a), Type::Number(b)) => Type::Number(a.join(*b)),
            (Type::Range(a), Type::Range(b)) => Type::Range(a.join(*b)),
            (Type::List(a), Type::List(b)) => Type::list(a.join(b)?),
            (Type::Map(a), Type::Map(b)) => Type::map(a[0].join(&b[0])?, a[1].join(&b[1])?),
            (Type::Record(a), Type::Record(b)) if a.len() == b.len() => {
                let both = |(a, b): (&Field, &Field)| {
                    let ty = a.ty.join(&b.ty).filter(|_| a.name == b.name)?;
                    Some(Field { ty, ..a.clone() })
                };
                Type::Record(a.iter().zip(b.iter()).map(both).collect::<Option<_>>()?)
            }
            (Type::Myself(a), Type::Individual(b)) | (Type::Individual(a), Type::Myself(b)) if a == b => {
                Type::Individual(*a)
            }
            _ if self == other => self.clone(),
            (Type::Function(a), Type::Function(b)) => Type::Function(
                a.iter().chain(b.iter()).copied().collect::<BTreeSet<_>>().into_iter().collect(),
            ),
            _ => return None,
        })
    }

    pub fn fits(&self, wanted: &Type) -> bool {
        self.join(wanted).is_some()
    }

    /// Whether `test` holds for this type or any inside it.
    pub fn any(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self)
            || match self {
                Type::List(item) => item.any(test),
                Type::Map(types) => types.iter().any(|ty| ty.any(test)),
                Type::Record(fields) => fields.iter().any(|field| field.ty.any(test)),
                _ => false,
            }
    }

    pub fn depth(&self) -> usize {
        match self {
            Type::List(item) => 1 + item.depth(),
            Type::Map(types) => 1 + types[0].depth().max(types[1].depth()),
            Type::Record(fields) => 1 + fields.iter().map(|field| field.ty.depth()).max().unwrap_or(0),
            _ => 0,
        }
    }

    /// The numbers, strings and objects in it, if each of its lists had one item.
    pub fn breadth(&self) -> usize {
        match self {
            Type::List(item) => item.breadth().max(1),
            Type::Map(types) => types.iter().map(|ty| ty.breadth().max(1)).sum(),
            Type::Record(fields) => fields.iter().map(|field| field.ty.breadth()).sum(),
            _ => self.layout().nums + self.layout().refs,
        }
    }

    pub fn is_unknown(&self) -> bool {
        self.any(&|ty| matches!(ty, Type::Unknown))
    }

    /// Whether there is no such value to check: an error was reported, or the code is never reached.
    pub fn is_void(&self) -> bool {
        matches!(self, Type::Never) || self.is_unknown()
    }

    /// The actor of an individual, or of a list of them.
    pub fn actor(&self) -> Option<ActorId> {
        match self {
            Type::Individual(actor) | Type::Myself(actor) => Some(*actor),
            Type::List(item) if item.depth() == 0 => item.actor(),
            _ => None,
        }
    }

    pub fn holds_individual(&self) -> bool {
        self.any(&|ty| matches!(ty, Type::Individual(_) | Type::Myself(_)))
    }

    pub fn holds_function(&self) -> bool {
        self.any(&|ty| matches!(ty, Type::Function(_)))
    }

    pub fn may_be_function(&self) -> bool {
        matches!(self, Type::Function(_) | Type::Unknown | Type::Never)
    }

    pub fn is_shape(&self) -> bool {
        matches!(self, Type::Object(kind) if kind.name == "shape")
    }

    pub fn is_callback(&self) -> bool {
        matches!(self, Type::Function(ids) if ids.is_empty())
    }

    /// Of all the function values in it.
    pub fn closures(&self) -> Vec<ClosureId> {
        let found = std::cell::RefCell::new(Vec::new());
        self.any(&|ty| {
            if let Type::Function(ids) = ty {
                found.borrow_mut().extend_from_slice(ids);
            }
            false
        });
        found.into_inner()
    }

    /// Whether keyframes can hold it: its parts blend, or step as strings and bools do.
    pub fn is_keyable(&self) -> bool {
        !self.holds_individual()
            && !self.any(&|ty| matches!(ty, Type::Node | Type::Nothing | Type::Function(_)))
    }

    /// The name with its article, as a message wants it: "a list of numbers".
    pub fn described(&self) -> String {
        match self {
            Type::Nothing | Type::Never => "no value".into(),
            Type::Unknown => "a value".into(),
            Type::List(item) if **item == Type::Never => "an empty list".into(),
            Type::List(item) if item.depth() == 0 => format!("a list of {item}s"),
            Type::List(item) => format!("a list of {item}"),
            Type::Map(types) if types[0] == Type::Never => "an empty map".into(),
            Type::Record(_) => format!("a record {self}"),
            _ => {
                let name = self.to_string();
                format!("{} {name}", if name.starts_with(['a', 'e', 'i', 'o', 'u']) { "an" } else { "a" })
            }
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Type::Unknown | Type::Never => "value",
            Type::Nothing => "nothing",
            Type::Number(_) => "number",
            Type::Bool => "bool",
            Type::Text => "string",
            Type::Vector => "vector",
            Type::Color => "colour",
            Type::Rotation => "rotation",
            Type::Range(_) => "range",
            Type::Node => "node",
            Type::Function(_) => "function",
            Type::Individual(_) | Type::Myself(_) => "individual",
            Type::Object(kind) => kind.name,
            Type::Map(types) => return write!(out, "map from {} to {}", types[0], types[1]),
            Type::Array(dimensions) => return write!(out, "{dimensions}-D array"),
            Type::List(item) => return write!(out, "[{item}]"),
            Type::Record(fields) => {
                let mut fields: Vec<&Field> = fields.iter().collect();
                fields.sort_by_key(|field| field.written);
                let fields: Vec<String> =
                    fields.iter().map(|field| format!("{}: {}", field.name, field.ty)).collect();
                return write!(out, "({})", fields.join(", "));
            }
        })
    }
}

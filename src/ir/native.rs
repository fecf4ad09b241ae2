//! What the compiler knows of a Rust function that scripts call. `exec` has the function itself.

use std::fmt;

use super::{Effects, Type};
use crate::base::Flaw;

/// A Rust function, by its place among all those of the language.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct NativeId(pub u32);

#[derive(Debug)]
pub(crate) struct Signature {
    pub id: NativeId,
    pub params: Vec<&'static str>,
    pub result: Type,
    pub effects: Effects,
    pub traits: Traits,
    /// The argument that its result is made from, for the checker to follow a value back.
    pub made_from: Option<usize>,
    pub sublanguage: Option<Sublanguage>,
}

/// Says that an argument is a string in a language of its own, so that the checker can look inside one that is written out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sublanguage {
    pub argument: usize,
    pub check: Check,
}

/// Takes a string, and whether it was written between double quotes.
pub(crate) type Check = fn(&str, bool) -> Option<Flaw>;

/// A native that the checker can put calls of in its tree, whether or not a script can name it.
pub(crate) type Helper = &'static Signature;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug)]
    pub(crate) struct Traits: u8 {
        /// An argument that is not finite is an error.
        const WANTS_FINITE = 1;
        /// It is not called inside an invisible node.
        const SHAPE = 1 << 1;
        const OPENS_NODE = 1 << 2;
        /// It looks for a node on other frames, so nodes need their origins.
        const FOLLOWS_NODES = 1 << 3;
        /// It leaves the items of its lists unread, and so is not charged for them.
        const SHALLOW = 1 << 4;
        /// The strings among its arguments name parts of the first, and may be checked before the first frame.
        const TAKES_NAMES = 1 << 5;
        /// It draws only lines, sprites or text, which rays pass through.
        const MARK = 1 << 6;
    }
}

/// The natives that operators and the compiler's own statements need. Each is provided by its topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Core {
    Push,
    Pop,
    RootNode,
    ChildNode,
    NewestNode,
    NodeNow,
    DrawActor,
    Everyone,
    Spawn,
    JoinText,
    WordIndex,
    JoinLists,
    JoinShapes,
    PartCount,
    ListOfRange,
    Itemwise,
    /// A row, if it is as long as the one that it replaces.
    FittingRow,
    /// The place of a key's value in a map, or -1.
    SearchKey,
    /// The same, or an error.
    PlaceOfKey,
    Inserted,
    KeysOf,
    KeyCount,
    Compose,
    Turn,
    Equal,
    EqualText,
    TextOrder,
    Difference,
    Expect,
    ReadClock,
    FramesToPlay,
}

/// What a parameter takes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Accepts {
    /// A number with a unit refuses the other unit of time.
    Type(Type),
    Any,
    /// One of this type, or a list of them.
    OneOrList(Type),
    /// All the remaining arguments.
    Rest,
    /// One of these words, which arrives as its index.
    Words(Vec<&'static str>),
    /// A function that takes and gives these.
    Function(Vec<Type>, Type),
    /// A list of individuals of any actor.
    Individuals,
    /// One individual of any actor.
    Individual,
}

impl Accepts {
    /// A parameter of the type of callbacks takes any function, which the built-in then calls in its own way.
    pub fn wants_function(&self) -> bool {
        matches!(self, Accepts::Function(..)) || matches!(self, Accepts::Type(ty) if ty.is_callback())
    }

    pub fn fits(&self, ty: &Type) -> bool {
        match self {
            Accepts::Type(Type::List(item)) if matches!(ty, Type::Range(_)) => item.fits(&Type::NUMBER),
            Accepts::Type(wanted) => ty.fits(wanted) || ty.as_list().fits(wanted),
            Accepts::Any | Accepts::Rest => true,
            Accepts::OneOrList(item) => ty.fits(item) || ty.fits(&Type::list(item.clone())),
            Accepts::Words(_) => ty.fits(&Type::Text),
            Accepts::Function(..) => ty.is_void() || ty.may_be_function(),
            Accepts::Individual => ty.is_void() || matches!(ty, Type::Individual(_) | Type::Myself(_)),
            Accepts::Individuals => ty.is_void() || matches!(ty, Type::List(_)) && ty.actor().is_some(),
        }
    }
}

impl fmt::Display for Accepts {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Accepts::Type(ty) => write!(out, "{ty}"),
            Accepts::Any => out.write_str("any value"),
            Accepts::OneOrList(item) => write!(out, "{item}, or a list of them"),
            Accepts::Rest => out.write_str("any values"),
            Accepts::Words(words) => out.write_str(&words.join(" | ")),
            Accepts::Function(params, result) => {
                let params: Vec<String> = params.iter().map(Type::to_string).collect();
                write!(out, "function from {} to {result}", params.join(", "))
            }
            Accepts::Individuals => out.write_str("population"),
            Accepts::Individual => out.write_str("individual"),
        }
    }
}

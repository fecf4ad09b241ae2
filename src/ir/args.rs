//! The Rust types that a native's parameters and result can have, beyond plain [`Data`].

use super::{Accepts, ActorId, Data, Ref, Type, Typed, View};

/// The arguments of a call that are still to be read.
pub(crate) struct Reader<'a> {
    pub rest: View<'a>,
    pub types: &'a [Type],
}

/// A Rust type that a closure can take.
pub(crate) trait Arg: Sized {
    const IS_OPTIONAL: bool = false;

    fn accepts() -> Accepts;

    /// `reader.types` starts at this argument's type.
    fn read(reader: &mut Reader) -> Self;
}

impl<T: Data> Arg for T {
    fn accepts() -> Accepts {
        Accepts::Type(T::ty())
    }

    #[inline(always)]
    fn read(reader: &mut Reader) -> T {
        T::take(&mut reader.rest)
    }
}

/// `None` when the argument is left out.
impl<T: Arg> Arg for Option<T> {
    const IS_OPTIONAL: bool = true;

    fn accepts() -> Accepts {
        T::accepts()
    }

    fn read(reader: &mut Reader) -> Option<T> {
        (!matches!(reader.types[0], Type::Nothing)).then(|| T::read(reader))
    }
}

impl Arg for Typed {
    fn accepts() -> Accepts {
        Accepts::Any
    }

    fn read(reader: &mut Reader) -> Typed {
        let ty = reader.types[0].clone();
        Typed { value: reader.rest.take(ty.layout()).to_value(), ty }
    }
}

/// All the remaining arguments.
pub(crate) struct Rest(pub Vec<Typed>);

impl Arg for Rest {
    const IS_OPTIONAL: bool = true;

    fn accepts() -> Accepts {
        Accepts::Rest
    }

    fn read(reader: &mut Reader) -> Rest {
        let typed = |ty: &Type| Typed { ty: ty.clone(), value: reader.rest.take(ty.layout()).to_value() };
        Rest(reader.types.iter().map(typed).collect())
    }
}

/// A population, or any list of its individuals.
pub(crate) struct Individuals {
    pub actor: ActorId,
    /// `Empty` stands for the whole population, so that threads need not share a list.
    pub list: Ref,
}

#[derive(Clone, Copy)]
pub(crate) struct Individual {
    pub actor: ActorId,
    pub index: usize,
}

impl Individual {
    /// Its index, if it is one of this actor's.
    pub fn among(self, actor: ActorId) -> Option<usize> {
        (self.actor == actor).then_some(self.index)
    }
}

impl Arg for Individual {
    fn accepts() -> Accepts {
        Accepts::Individual
    }

    fn read(reader: &mut Reader) -> Individual {
        let index = f64::take(&mut reader.rest) as usize;
        Individual { actor: reader.types[0].actor().expect("the checker saw an individual"), index }
    }
}

impl Arg for Individuals {
    fn accepts() -> Accepts {
        Accepts::Individuals
    }

    fn read(reader: &mut Reader) -> Individuals {
        let list = reader.rest.take(reader.types[0].layout()).refs[0].clone();
        Individuals { actor: reader.types[0].actor().expect("the checker saw individuals"), list }
    }
}

/// A Rust type whose values a script names by bare words.
pub(crate) trait Words: Sized {
    fn words() -> Vec<&'static str>;
    /// The value of the word at this index.
    fn of(index: usize) -> Self;
}

/// Implements [`Words`] for an enum.
macro_rules! words {
    ($rust:ident: $($word:literal $variant:ident),+) => {
        impl $crate::ir::args::Words for $rust {
            fn words() -> Vec<&'static str> {
                vec![$($word),+]
            }
            fn of(index: usize) -> $rust {
                [$($rust::$variant),+][index]
            }
        }
    };
}
pub(crate) use words;

pub(crate) struct Word<T>(pub T);

impl<T: Words> Arg for Word<T> {
    fn accepts() -> Accepts {
        Accepts::Words(T::words())
    }

    fn read(reader: &mut Reader) -> Word<T> {
        Word(T::of(f64::take(&mut reader.rest) as usize))
    }
}

/// A tuple of [`Arg`]s.
pub(crate) trait Args {
    /// What each takes, and whether it is optional.
    fn accepts() -> Vec<(Accepts, bool)>;

    fn read(reader: &mut Reader) -> Self;
}

macro_rules! tuples {
    () => { tuples!(@one); };
    ($first:ident $($rest:ident)*) => { tuples!(@one $first $($rest)*); tuples!($($rest)*); };
    (@one $($arg:ident)*) => {
        impl<$($arg: Arg),*> Args for ($($arg,)*) {
            fn accepts() -> Vec<(Accepts, bool)> {
                vec![$(($arg::accepts(), $arg::IS_OPTIONAL)),*]
            }
            #[inline(always)]
            #[allow(clippy::unused_unit, unused_variables)]
            fn read(reader: &mut Reader) -> Self {
                ($({
                    let arg = $arg::read(reader);
                    reader.types = reader.types.get(1..).unwrap_or_default();
                    arg
                },)*)
            }
        }
    };
}

tuples!(A B C D E F G H I J K L N O P Q);

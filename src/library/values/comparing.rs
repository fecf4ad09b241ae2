//! What works on values of any type: comparing and blending.

use std::sync::LazyLock;

use crate::exec::{Fault, Machine, Native, Outcome};
use crate::ir::value;
use crate::ir::value::{Type, Typed, Value};

pub(crate) static EQUAL: LazyLock<Native> = LazyLock::new(|| {
    Native::new(|a: Typed, b: Typed| value::equal(&common(&a, &b), a.value.view(), b.value.view()))
});

pub(crate) static EQUAL_TEXT: LazyLock<Native> =
    LazyLock::new(|| Native::new(|a: std::sync::Arc<str>, b: std::sync::Arc<str>| a == b));

pub(crate) static DIFFERENCE: LazyLock<Native> = LazyLock::new(|| {
    Native::new(|a: Typed, b: Typed| value::difference(&common(&a, &b), a.value.view(), b.value.view()))
});

pub(crate) static MIX: LazyLock<Native> = LazyLock::new(|| {
    Native::new(|machine: &mut Machine, a: Typed, b: Typed, t: f64| -> Outcome<Value> {
        machine.spend(30)?;
        let mut out = Value::default();
        value::mix(&common(&a, &b), a.value.view(), b.value.view(), t, &mut out)
            .map_err(|why| Fault::new(why).arg_at(1))?;
        Ok(out)
    })
});

fn common(a: &Typed, b: &Typed) -> Type {
    a.ty.join(&b.ty).expect("the checker saw that they have one type")
}

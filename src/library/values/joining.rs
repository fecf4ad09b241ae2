//! Joining lists, and making one of a range.

use std::ops::Range;
use std::sync::LazyLock;

use crate::base::limits;
use crate::exec::{Fault, Machine, Native, Outcome};
use crate::ir::value::{List, Typed, Value};

pub(crate) static JOIN: LazyLock<Native> = LazyLock::new(|| {
    let join = Native::new(|machine: &mut Machine, mut front: Typed, back: Typed| {
        let (back, list) = (back.value.refs[0].list(), &mut front.value.refs[0]);
        let both = [list.list(), back];
        let bytes = both.map(|it| size_of_val(&it.items.nums[..]) + size_of_val(&it.items.refs[..]));
        reserve(machine, (both[0].len + both[1].len) as f64)?;
        machine.charge_bytes(bytes[0] + bytes[1])?;
        let list: &mut List = list.list_mut();
        list.items.push(back.items.view());
        list.len += back.len;
        Ok::<Value, Fault>(front.value)
    });
    Native { is_shallow: true, ..join }
});

pub(crate) static OF_RANGE: LazyLock<Native> = LazyLock::new(|| {
    Native::new(|machine: &mut Machine, range: Range<f64>| -> Outcome<Vec<f64>> {
        let count = reserve(machine, (range.end - range.start).ceil().max(0.0))?;
        Ok((0..count).map(|step| range.start + step as f64).collect())
    })
});

/// Allows a new list of this many items.
fn reserve(machine: &mut Machine, items: f64) -> Outcome<usize> {
    if items > limits::LIST.get() as f64 {
        return Err(Fault::list_too_long());
    }
    machine.spend(items as usize / 4)?;
    machine.make_room(items as usize * size_of::<f64>())?;
    Ok(items as usize)
}

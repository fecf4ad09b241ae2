//! Settles which of a file's markers are read, and brings their columns to one unit.

use std::collections::BTreeSet;

use super::headings::{Headings, Marker};
use super::units::metres_in;
use crate::io::formats::model::{ReadResult, Report};

pub(super) struct MarkerAxes {
    pub name: String,
    /// Of x, y and z. A camera's view has no z.
    pub axes: Vec<usize>,
    /// What each is multiplied by.
    pub scales: [f64; 3],
}

/// With the metres in that unit, if one is stated.
pub(super) fn columns(
    headings: &Headings,
    report: &mut Report,
) -> ReadResult<(Vec<MarkerAxes>, Option<f64>)> {
    let row = headings.row();
    let (mut all, mut names) = (Vec::new(), BTreeSet::new());
    let count = if headings.markers.iter().all(|marker| marker.columns[2].is_none()) { 2 } else { 3 };
    for Marker { name, columns, .. } in wanted(headings, report) {
        let Some(axes) = columns[..count].iter().copied().collect::<Option<Vec<usize>>>() else {
            return Err(row.fault(format!("`{name}` needs a column for each of x, y and z")));
        };
        if !names.insert(name) {
            return Err(row.fault(format!("two markers are called `{name}`")));
        }
        let name = report.name(name, |message| row.fault_in(axes[0], message));
        all.push(MarkerAxes { name, axes, scales: [1.0; 3] });
    }

    // Lengths stay in the file's own unit, as a model's do, so that markers and their skeleton still agree.
    let (mut first, mut has_warned) = (None, false);
    for (column, scale) in all.iter_mut().flat_map(|it| it.axes.iter().copied().zip(&mut it.scales)) {
        let mut stated = headings.length_units(column);
        let Some(unit) = stated.next() else { continue };
        let first = *first.get_or_insert(unit);
        let sizes = metres_in(unit).zip(metres_in(first));
        *scale = sizes.map_or(1.0, |(own, first)| own / first);
        let rival = stated.find(|other| metres_in(other).is_some_and(|size| Some(size) != metres_in(unit)));
        let differs = || format!("this column is in `{unit}`, but the first is in `{first}`");
        let message = match (rival, sizes) {
            (Some(other), _) => {
                format!("this column is said to be in `{unit}` and in `{other}`; `{unit}` is used")
            }
            (_, Some(_)) if *scale != 1.0 => format!("{}; all are converted to `{first}`", differs()),
            (_, None) if !unit.eq_ignore_ascii_case(first) => {
                format!("{}, and they cannot be converted", differs())
            }
            _ => continue,
        };
        // One is enough of those that are mended.
        if sizes.is_none() || rival.is_some() || !std::mem::replace(&mut has_warned, true) {
            report.warn(row.fault_in(column, message));
        }
    }
    Ok((all, first.or(headings.titles().value(&["lengthunits", "unit", "units"])).and_then(metres_in)))
}

/// Motive gives both where a marker was seen and, under the same name, where its body or bone expects it.
fn wanted<'a>(headings: &'a Headings, report: &mut Report) -> Vec<&'a Marker> {
    let is_seen = |marker: &&Marker| marker.sort == "marker";
    let seen: BTreeSet<&String> = headings.markers.iter().filter(is_seen).map(|it| &it.name).collect();
    let mut wanted =
        Vec::from_iter(headings.markers.iter().filter(|it| is_seen(it) || !seen.contains(&it.name)));
    let is_local =
        headings.titles().value(&["coordinatespace"]).is_some_and(|it| it.eq_ignore_ascii_case("local"));
    if is_local && wanted.iter().any(|marker| marker.sort == "bone") {
        let message =
            "the bones are left out, since each is placed within its parent; export global coordinates";
        report.warn(headings.row().fault(message));
        wanted.retain(|marker| marker.sort != "bone");
    }
    wanted
}

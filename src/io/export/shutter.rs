//! Which moments motion blur blends into a frame. The shutter opens on the frame, and closes early at a cut.

use rayon::prelude::*;

use super::exposure::Exposure;
use crate::scene::Picture;

/// The share of a frame for which it is open: a film camera's 180 degrees.
const OPEN: f64 = 0.5;
/// A change from one picture to the next may be a cut if it is this many times the usual one.
const STANDS_OUT: u64 = 3;
/// It is one if half of it is still there when its time has been halved this often. Motion would have shrunk with it.
const HALVINGS: u32 = 6;
/// Levels by which a slow fade or a dither changes a pixel all at once.
const NOISE: u8 = 2;

/// A frame blended from a number of `pictures`. `draw` gives the picture of any moment.
pub(crate) fn blurred<E>(
    frame: f64,
    pictures: u32,
    mut draw: impl FnMut(f64) -> Result<Picture, E>,
) -> Result<Picture, E> {
    let moment = |picture: usize| frame + OPEN * picture as f64 / f64::from(pictures);
    let (mut exposure, mut changes, mut before) = (Exposure::default(), Vec::new(), None);
    for picture in 0..pictures as usize {
        let now = draw(moment(picture))?;
        exposure.add(&now);
        changes.extend(before.map(|before| change(&before, &now)));
        before = Some(now);
    }
    let mut sorted = changes.clone();
    sorted.sort_unstable();
    let usual = if sorted.len() > 1 { sorted[(sorted.len() - 1) / 2] } else { 0 };
    for (last, &size) in changes.iter().enumerate().filter(|(_, size)| **size > STANDS_OUT * usual) {
        if is_cut([moment(last), moment(last + 1)], size, &mut draw)? {
            exposure = Exposure::default();
            for picture in 0..=last {
                exposure.add(&draw(moment(picture))?);
            }
            break;
        }
    }
    Ok(exposure.average())
}

/// `size` is the change between the pictures of the two moments.
fn is_cut<E>(
    mut moments: [f64; 2],
    size: u64,
    mut draw: impl FnMut(f64) -> Result<Picture, E>,
) -> Result<bool, E> {
    let mut ends = [draw(moments[0])?, draw(moments[1])?];
    for _ in 0..HALVINGS {
        let moment = moments[0].midpoint(moments[1]);
        let middle = draw(moment)?;
        let halves = [change(&ends[0], &middle), change(&middle, &ends[1])];
        if 2 * halves[0].max(halves[1]) < size {
            return Ok(false);
        }
        let quieter = usize::from(halves[1] < halves[0]);
        (moments[quieter], ends[quieter]) = (moment, middle);
    }
    Ok(true)
}

/// How much areas differ. An edge that creeps across a row of samples changes only a line of pixels, and counts nothing.
fn change(a: &Picture, b: &Picture) -> u64 {
    let at = |index: usize| {
        let channels = a.pixels[index].iter().zip(b.pixels[index]);
        channels.map(|(a, b)| a.abs_diff(b)).max().unwrap_or(0).saturating_sub(NOISE)
    };
    let row = |y: usize| -> u64 {
        let changed =
            (y * a.width..(y + 1) * a.width - 1).filter(|index| a.pixels[*index] != b.pixels[*index]);
        changed.map(|index| u64::from(at(index).min(at(index + 1)).min(at(index + a.width)))).sum()
    };
    (0..a.height - 1).into_par_iter().with_min_len(16).map(row).sum()
}

//! Calibrated cameras, and how they are described.

use std::f64::consts::PI;

use glam::DMat3;

use crate::engines::optics::Pinhole;
use crate::library::prelude::*;

impl Object for Pinhole {
    fn describe(&self) -> String {
        let [x, y, z, width, height] =
            [self.centre.x, self.centre.y, self.centre.z, self.size.x, self.size.y].map(show_number);
        format!("pinhole camera at ({x}, {y}, {z}), of {width} by {height} pixels")
    }
}

named!(Pinhole: "pinhole camera");

fn pixels(size: DVec3) -> Outcome<DVec2> {
    Ok(DVec2::new(positive(size.x, "size")?, positive(size.y, "size")?))
}

/// The first three columns of three rows of `width` numbers.
fn square(rows: &[Vec<f64>], width: usize, name: &'static str) -> Outcome<DMat3> {
    let is_whole = rows.len() == 3 && rows.iter().all(|row| row.len() == width);
    require(is_whole, name, format!("be 3 lists of {width} numbers"))?;
    finite(rows.iter().flatten().all(|number| number.is_finite()), name)?;
    Ok(DMat3::from_cols_array_2d(&[0, 1, 2].map(|column| [0, 1, 2].map(|row| rows[row][column]))))
}

/// Its numbers may have been rounded to two decimals.
fn turn(rows: &[Vec<f64>]) -> Outcome<DQuat> {
    let matrix = square(rows, 3, "rotation")?;
    let is_rotation =
        (matrix * matrix.transpose()).abs_diff_eq(DMat3::IDENTITY, 0.02) && matrix.determinant() > 0.0;
    require(is_rotation, "rotation", "be a rotation, with no scale or mirror")?;
    Ok(DQuat::from_mat3(&matrix).normalize())
}

fn made(camera: Option<Pinhole>) -> Outcome<Arc<Pinhole>> {
    let fault = || {
        Fault::new("these numbers describe no camera")
            .hint("look for a zero focal length, or a row that is repeated")
    };
    camera.map(Arc::new).ok_or_else(fault)
}

fn looking(position: DVec3, target: DVec3, fov: f64, size: DVec3, up: DVec3) -> Outcome<Arc<Pinhole>> {
    finite(position.is_finite(), "position")?;
    finite(target.is_finite(), "target")?;
    require(target != position, "target", "differ from `position`")?;
    require(fov > 0.0 && fov < PI, "fov", "be between 0 and 180deg, as in `45deg`")?;
    made(Pinhole::looking(position, target, up, fov, pixels(size)?))
}

fn projecting(projection: Vec<Vec<f64>>, size: DVec3) -> Outcome<Arc<Pinhole>> {
    let matrix = square(&projection, 4, "projection")?;
    made(Pinhole::projecting(matrix, [0, 1, 2].map(|row| projection[row][3]).into(), pixels(size)?))
}

fn calibrated(
    intrinsics: Vec<Vec<f64>>,
    rotation: DQuat,
    translation: DVec3,
    size: DVec3,
    distortion: Option<Vec<f64>>,
) -> Outcome<Arc<Pinhole>> {
    let (matrix, given) = (square(&intrinsics, 3, "intrinsics")?, distortion.unwrap_or_default());
    let is_usual = matrix.row(2) == DVec3::Z && matrix.determinant() > 0.0;
    require(is_usual, "intrinsics", "be `[[fx, 0, cx], [0, fy, cy], [0, 0, 1]]`, with fx and fy above 0")?;
    require(given.len() <= 8, "distortion", "list at most k1, k2, p1, p2, k3, k4, k5 and k6")?;
    finite(given.iter().all(|term| term.is_finite()), "distortion")?;
    finite(rotation.is_finite(), "rotation")?;
    finite(translation.is_finite(), "translation")?;
    let terms = std::array::from_fn(|index| given.get(index).copied().unwrap_or(0.0));
    made(Pinhole::calibrated(matrix, rotation, translation, pixels(size)?, terms))
}

pub(super) fn declare(library: &mut Library) {
    library
        .add(
            "pinhole(position, target = (0, 0, 0), fov = 45deg, size = (1280, 720), up = (0, 1, 0))",
            "A camera to measure with, placed as `camera` is. Its picture has `size` pixels, from the top left with y down.",
            "project((0, 0, 0), pinhole((0, 1, 5))).pixel ~= (640, 360)",
        )
        .pure(looking);
    library
        .add(
            "pinhole(projection, size)",
            "A camera from its projection matrix: three lists of four numbers, of any scale.",
            "pinhole([[500, 0, 320, 640], [0, 500, 240, 480], [0, 0, 1, 2]], (640, 480)).position ~= (0, 0, -2)",
        )
        .pure(projecting);
    library
        .add(
            "pinhole(intrinsics, rotation, translation, size, distortion)",
            "A camera as OpenCV calibrates one: its 3×3 matrix, the rotation vector and the translation from the world to \
             the camera, and a list of k1, k2, p1, p2 and so on.",
            "lens = [[500, 0, 320], [0, 500, 240], [0, 0, 1]]\n\
             pinhole(lens, (0, pi, 0), (0, 0, 2), (640, 480), [-0.1, 0.01]).position ~= (0, 0, 2)",
        )
        .pure(|intrinsics: Vec<Vec<f64>>, rotation: DVec3, translation: DVec3, size: DVec3, distortion: Option<Vec<f64>>| {
            calibrated(intrinsics, DQuat::from_scaled_axis(rotation), translation, size, distortion)
        });
    library
        .add(
            "pinhole(intrinsics, rotation, translation, size, distortion)",
            "The same, with the rotation as a 3×3 matrix.",
            "lens = [[500, 0, 320], [0, 500, 240], [0, 0, 1]]\n\
             pinhole(lens, [[0, 0, -1], [0, 1, 0], [1, 0, 0]], (0, 0, 2), (640, 480)).position ~= (-2, 0, 0)",
        )
        .pure(
            |intrinsics: Vec<Vec<f64>>,
             rotation: Vec<Vec<f64>>,
             translation: DVec3,
             size: DVec3,
             distortion: Option<Vec<f64>>| {
                calibrated(intrinsics, turn(&rotation)?, translation, size, distortion)
            },
        );
    library
        .add(".position(pinhole)", "Where a camera is.", "pinhole((0, 1, 5)).position == (0, 1, 5)")
        .pure(|camera: Arc<Pinhole>| camera.centre);
    library
        .add(
            ".rotation(pinhole)",
            "What turns +z to where a camera looks, and +y to the top of its picture.",
            "pinhole((5, 0, 0)).rotation * (0, 0, 1) ~= (-1, 0, 0)",
        )
        .pure(|camera: Arc<Pinhole>| camera.rotation());
}

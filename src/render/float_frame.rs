//! The world's picture as it is before the overlay is drawn and the light is rounded to bytes.

/// Pixels in rows from the top left: linear light times alpha, and alpha. Additive light may take them over 1.
#[derive(Default)]
pub(crate) struct FloatFrame {
    pub width: usize,
    pub pixels: Vec<[f32; 4]>,
}

/// Reads a float frame, or changes its pixels in place.
pub(crate) type FloatStep<'a> = &'a mut (dyn FnMut(&mut FloatFrame) + Send);

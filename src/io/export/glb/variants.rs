//! Turns a shape's forms into meshes that every player can show. glTF cannot change a node's mesh or material, so
//! the shape gets a variant for each, shown in turn; vertices that move become morph targets.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DMat3, Vec3};

use super::forms::{Form, Look, address, is_rigged};
use super::track::GlbTrack;
use crate::engines::rig::{Displacement, Target};
use crate::geometry::Mesh;

/// Every key has a weight for every target, so a long motion is cut into variants to keep the file linear.
const MOST_TARGETS: usize = 32;

pub(super) struct Variant {
    pub look: Look,
    /// Its scale: nothing, or one.
    pub shown: GlbTrack,
    pub weights: Weights,
}

pub(super) enum Weights {
    None,
    Own(GlbTrack),
    /// These two are the shape's numbers.
    BlendShapes,
    Shear,
}

/// Makes each derived mesh and target once, however many shapes share it. Meshes are known by their addresses,
/// which stay their own while the recording or this holds them.
#[derive(Default)]
pub(super) struct Variants {
    sheared: HashMap<(usize, [u32; 3]), Arc<Mesh>>,
    shears: HashMap<usize, Vec<Target>>,
    moves: HashMap<[usize; 2], Arc<Displacement>>,
    fingerprints: HashMap<usize, u64>,
}

impl Variants {
    /// `numbers` are the shape's, and the film lasts until `end`.
    pub fn of(&mut self, forms: &[Form], numbers: &GlbTrack, end: f64) -> Vec<Variant> {
        if is_rigged(&forms[0].look.part) {
            let look = Look::clone(&forms[0].look);
            let weights = if look.part.targets.is_empty() { Weights::None } else { Weights::BlendShapes };
            return vec![Variant { look, shown: GlbTrack::new(&[1.0; 3]), weights }];
        }
        let bends = forms.iter().any(|form| form.glides_from.is_some());
        let (mut variants, mut known, mut start) = (Vec::<Variant>::new(), HashMap::new(), 0);
        while let Some(first) = forms.get(start).filter(|form| form.time < end) {
            // The last target of one variant is where the next starts.
            let gliding =
                forms[start + 1..].iter().take(MOST_TARGETS).take_while(|form| form.glides_from.is_some());
            let repainted =
                gliding.clone().position(|form| form.look.finish.key() != first.look.finish.key());
            let count = repainted.map_or_else(|| gliding.count(), |at| at + 1);
            let next =
                if repainted.is_some() || count == MOST_TARGETS { start + count } else { start + count + 1 };

            let mut look = Look::clone(&first.look);
            let weights = if bends || numbers.is_still() {
                look.part.mesh = self.sheared(first, numbers);
                self.bend(&mut look, &forms[start + 1..][..count], numbers)
            } else {
                look.part.targets = self.shear_targets(&look.part.mesh);
                Weights::Shear
            };
            let mesh = &look.part.mesh;
            let fingerprint = *self.fingerprints.entry(address(mesh)).or_insert_with(|| mesh.fingerprint());
            let name = (fingerprint, look.finish.key(), (count > 0).then_some(start));
            let index = *known.entry(name).or_insert_with(|| {
                variants.push(Variant { look, shown: GlbTrack::new(&[0.0; 3]), weights });
                variants.len() - 1
            });
            let shown = &mut variants[index].shown;
            shown.jump(first.time, &[1.0; 3]);
            if let Some(next) = forms.get(next) {
                shown.jump(next.time, &[0.0; 3]);
            }
            start = next;
        }
        variants
    }

    /// Gives `look` a target for each of the forms that it glides through.
    fn bend(&mut self, look: &mut Look, forms: &[Form], shear: &GlbTrack) -> Weights {
        let mut weights = GlbTrack::new(&vec![0.0; forms.len()]);
        for (morph, form) in forms.iter().enumerate() {
            let (from, to) = (&look.part.mesh, self.sheared(form, shear));
            let difference =
                |from: &[Vec3], to: &[Vec3]| from.iter().zip(to).map(|(from, to)| to - from).collect();
            let displacement = self.moves.entry([address(from), address(&to)]).or_insert_with(|| {
                let positions = difference(&from.positions, &to.positions);
                let normals = difference(&from.normals, &to.normals);
                let tangents =
                    from.tangents.iter().zip(&to.tangents).map(|(from, to)| (to - from).truncate()).collect();
                Arc::new(Displacement { positions, normals, tangents })
            });
            look.part.targets.push(Target { morph, stage: None, displacement: displacement.clone() });
            let alone: Vec<f32> = (0..forms.len()).map(|other| f32::from(other == morph)).collect();
            weights.glide(form.glides_from.unwrap_or(form.time), form.time, &alone);
        }
        if forms.is_empty() { Weights::None } else { Weights::Own(weights) }
    }

    fn sheared(&mut self, form: &Form, shear: &GlbTrack) -> Arc<Mesh> {
        let mesh = &form.look.part.mesh;
        match *shear.at(form.time) {
            [a, b, c, _] if [a, b, c] != [0.0; 3] => {
                let columns = [1.0, a, b, 0.0, 1.0, c, 0.0, 0.0, 1.0].map(f64::from);
                let matrix = DAffine3::from_mat3(DMat3::from_cols_array(&columns));
                let make = || Arc::new(Mesh::clone(mesh).transformed(matrix));
                self.sheared.entry((address(mesh), [a, b, c].map(f32::to_bits))).or_insert_with(make).clone()
            }
            _ => mesh.clone(),
        }
    }

    /// A shear is linear in its four numbers, and so is what its inverse transpose does to normals.
    fn shear_targets(&mut self, mesh: &Arc<Mesh>) -> Vec<Target> {
        let moves: [fn(&Vec3) -> Vec3; 4] =
            [|p| Vec3::Y * p.x, |p| Vec3::Z * p.x, |p| Vec3::Z * p.y, |_| Vec3::ZERO];
        let turns: [fn(&Vec3) -> Vec3; 4] =
            [|n| Vec3::X * -n.y, |n| Vec3::X * -n.z, |n| Vec3::Y * -n.z, |n| Vec3::X * n.z];
        let target = |morph: usize| {
            let positions = mesh.positions.iter().map(moves[morph]).collect();
            let normals = mesh.normals.iter().map(turns[morph]).collect();
            let displacement = Arc::new(Displacement { positions, normals, tangents: Vec::new() });
            Target { morph, stage: None, displacement }
        };
        self.shears.entry(address(mesh)).or_insert_with(|| (0..4).map(target).collect()).clone()
    }
}

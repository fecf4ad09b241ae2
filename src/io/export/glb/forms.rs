//! What a shape looks like, and how that changes through a recording.

use std::collections::HashSet;
use std::sync::Arc;

use super::snapshot::Id;
use super::track::{Sample, is_straight, jumps};
use crate::base::random::combine;
use crate::engines::rig::{Part, Skinning};
use crate::geometry::Mesh;
use crate::scene::Material;

/// Each new finish costs a node and a material. When a file has spent this many, a shape stops at its first few.
const MOST_REPAINTS: usize = 20_000;
const FEW_REPAINTS: usize = 4;
/// A texture counts as a repaint for each of this many pixels.
const PIXELS_PER_REPAINT: usize = 4096;

/// Names a mesh or a texture for as long as something holds it.
pub(super) fn address<T>(shared: &Arc<T>) -> usize {
    Arc::as_ptr(shared).addr()
}

#[derive(Clone)]
pub(super) struct Finish {
    pub color: [f32; 4],
    pub material: Material,
}

impl Finish {
    /// Equal for two finishes that the eye cannot tell apart.
    pub fn key(&self) -> u64 {
        let (Finish { color: [r, g, b, alpha], material }, own) = (self, &self.material.finish);
        let colors = [[*r, *g, *b].into(), own.emit * own.strength, own.specular_color, own.absorption];
        let amounts = [
            *alpha,
            own.roughness,
            own.metal,
            own.specular,
            own.ior,
            own.glow,
            own.glass,
            own.coat,
            own.coat_roughness,
        ];
        let shades = colors.into_iter().flat_map(|color| color.to_array().map(f32::sqrt)).chain(amounts);
        let levels = shades.map(|shade| (255.0 * shade).round() as i64 as u64);
        let flags = [material.unlit, material.is_one_sided, own.is_solid].map(u64::from);
        let maps = material.maps.iter().flat_map(|map| {
            let numbers = map.transform.to_cols_array().into_iter().chain([map.strength]);
            let [across, down] = map.wraps.map(|wrap| wrap as u64);
            let others = [map.slot as u64, across, down, map.is_blocky.into(), map.is_on_second_uvs.into()];
            numbers.map(|it| u64::from(it.to_bits())).chain(others).chain([address(&map.picture) as u64])
        });
        levels.chain(flags).chain(maps).fold(0, combine)
    }
}

#[derive(Clone)]
pub(super) struct Look {
    pub part: Part,
    pub finish: Finish,
    pub skinning: Skinning,
    /// The figure that it is a part of.
    pub figure: Option<Id>,
}

/// Whether it has a skin or blend shapes.
pub(super) fn is_rigged(part: &Part) -> bool {
    part.skin.is_some() || !part.targets.is_empty()
}

/// How one mesh differs from another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MeshChange {
    None,
    /// Only its vertices have moved, which a morph target can do.
    Bent,
    Replaced,
}

pub(super) fn change(a: &Mesh, b: &Mesh) -> MeshChange {
    if std::ptr::eq(a, b) {
        MeshChange::None
    } else if (a.positions.len(), a.closed, &a.triangles, &a.uvs, &a.second_uvs, &a.colors)
        != (b.positions.len(), b.closed, &b.triangles, &b.uvs, &b.second_uvs, &b.colors)
    {
        MeshChange::Replaced
    } else if a.positions == b.positions && a.normals == b.normals {
        MeshChange::None
    } else {
        MeshChange::Bent
    }
}

/// The vertices at each of some moments, if they are those of one mesh that bends.
pub(super) fn bending(looks: &[(f64, &Arc<Look>)]) -> Option<Vec<Sample>> {
    let (first, last) = (&looks.first()?.1.part.mesh, &looks.last()?.1.part.mesh);
    let alike = looks.iter().filter(|(_, look)| look.part.mesh.positions.len() == first.positions.len());
    let vertices = |mesh: &Mesh| mesh.positions.iter().flat_map(|position| position.to_array()).collect();
    (change(first, last) == MeshChange::Bent)
        .then(|| alike.map(|(time, look)| (*time, vertices(&look.part.mesh))).collect())
}

/// A look, and when the shape takes it.
pub(super) struct Form {
    pub look: Arc<Look>,
    /// In frames.
    pub time: f64,
    /// When the vertices start towards it, unless they jump.
    pub glides_from: Option<f64>,
}

/// What all the forms of a recording have taken.
#[derive(Default)]
pub(super) struct Costs {
    pub bytes: usize,
    repaints: usize,
    /// The addresses of the meshes and textures that are held.
    held: HashSet<usize>,
}

/// At least one, in order.
pub(super) struct Forms {
    pub all: Vec<Form>,
    repaints: usize,
}

impl Forms {
    pub fn new(look: &Arc<Look>, costs: &mut Costs) -> Forms {
        let mut forms = Forms { all: Vec::new(), repaints: 0 };
        forms.push(Form { look: look.clone(), time: 0.0, glides_from: None }, costs);
        forms
    }

    /// Takes the last of `looks`, which run up to a frame: from the frame before if the shape `was_drawn` all the
    /// way, and otherwise from when it appears. The error is what has to be left out.
    pub fn follow(
        &mut self,
        looks: &[(f64, &Arc<Look>)],
        was_drawn: bool,
        costs: &mut Costs,
    ) -> Result<(), &'static str> {
        let (Some(&(start, _)), Some(&(end, look))) = (looks.first(), looks.last()) else { return Ok(()) };
        let old = &self.all[self.all.len() - 1].look;
        let (change, is_repainted) =
            (change(&old.part.mesh, &look.part.mesh), old.finish.key() != look.finish.key());
        if change == MeshChange::None && !is_repainted {
            return Ok(());
        }
        if is_rigged(&look.part) {
            return Err("changes to the colour or mesh of what has a skin or blend shapes");
        }
        let (time, glides_from) = match bending(looks).filter(|_| was_drawn) {
            None => (if was_drawn { end } else { start }, None),
            Some(samples) if samples.len() == 2 => (end, None),
            Some(samples) => {
                match jumps(&samples).iter().position(|&is_jump| is_jump && !is_straight(&samples)) {
                    Some(at) => (samples[at + 1].0, None),
                    None => (end, Some(start)),
                }
            }
        };
        if is_repainted && self.repaints >= FEW_REPAINTS && costs.repaints > MOST_REPAINTS {
            if change != MeshChange::None {
                let look = Arc::new(Look { finish: old.finish.clone(), ..Look::clone(look) });
                self.push(Form { look, time, glides_from }, costs);
            }
            return Err("the later changes of colours and textures, which are too many");
        }
        self.repaints += usize::from(is_repainted);
        costs.repaints += usize::from(is_repainted);
        self.push(Form { look: look.clone(), time, glides_from }, costs);
        Ok(())
    }

    fn push(&mut self, form: Form, costs: &mut Costs) {
        let Look { part: Part { mesh, .. }, finish, .. } = &*form.look;
        costs.bytes += size_of::<Form>() + size_of::<Look>();
        if costs.held.insert(address(mesh)) {
            costs.bytes += 32 * mesh.positions.len()
                + size_of_val(&mesh.colors[..])
                + size_of_val(&mesh.tangents[..])
                + size_of_val(&mesh.second_uvs[..])
                + size_of_val(&mesh.triangles[..]);
        }
        for picture in finish.material.maps.iter().map(|map| &map.picture) {
            if costs.held.insert(address(picture)) && !self.all.is_empty() {
                costs.repaints += picture.pixels.len() / PIXELS_PER_REPAINT;
            }
        }
        self.all.push(form);
    }
}

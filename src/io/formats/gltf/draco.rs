//! Unpacks a primitive that Draco has compressed.

use draco_core::{DecodeLimits, DecoderBuffer, ErrorKind, Mesh, MeshDecoder};

use super::accessors::Buffers;
use super::json::Json;
use crate::base::limits::{MESH, memory};
use crate::io::formats::model::ReadResult;

/// About what the decoder's tables take.
const BYTES_PER_FACE: usize = 128;

pub(super) struct Draco<'a> {
    mesh: Mesh,
    /// The decoder's number for each attribute, by name.
    ids: Json<'a>,
}

impl<'a> Draco<'a> {
    /// `None` if the primitive is not compressed.
    pub fn of(primitive: &Json<'a>, buffers: &Buffers) -> ReadResult<Option<Draco<'a>>> {
        let Some(packing) = primitive.get("extensions").find("KHR_draco_mesh_compression") else {
            return Ok(None);
        };
        let limits = DecodeLimits::default()
            .with_max_faces((MESH.get() / 3).min(memory::room() / BYTES_PER_FACE) as u64)
            .with_max_decoded_bytes(memory::room() as u64 / 4);
        let mut bytes = DecoderBuffer::new(buffers.view(&packing.get("bufferView"))?.0).with_limits(limits);
        let mut mesh = Mesh::new();
        MeshDecoder::new().decode(&mut bytes, &mut mesh).map_err(|error| {
            packing.fault(match error.kind() {
                ErrorKind::LimitExceeded => {
                    format!(
                        "it unpacks to more than the limits on `memory` and `mesh` allow; {}",
                        MESH.or_raise("simplify it")
                    )
                }
                _ => format!("its Draco data is damaged ({error})"),
            })
        })?;
        buffers.spend(&packing, 3 * mesh.num_faces() + mesh.num_points())?;
        Ok(Some(Draco { mesh, ids: packing.get("attributes") }))
    }

    pub fn indices(&self) -> Vec<f64> {
        self.mesh.faces().as_flattened().iter().map(|point| f64::from(point.0)).collect()
    }

    /// The numbers of the attribute that `reference` names, `width` for each point, if it is among those compressed.
    pub fn numbers(&self, reference: &Json, width: usize, buffers: &Buffers) -> ReadResult<Option<Vec<f64>>> {
        let name = reference.place.rsplit_once(".attributes.").map(|(_, name)| name);
        let Some(id) = name.and_then(|name| self.ids.find(name)) else { return Ok(None) };
        let attribute = self.mesh.attribute_by_unique_id(id.whole()? as u32);
        let attribute = attribute.filter(|attribute| usize::from(attribute.num_components()) == width);
        let attribute = attribute
            .ok_or_else(|| id.fault(format!("its Draco data has no such attribute of {width} numbers")))?;
        buffers.spend(&id, self.mesh.num_points() * width)?;
        Ok(Some(attribute.read_f32s(self.mesh.num_points(), width).into_iter().map(f64::from).collect()))
    }
}

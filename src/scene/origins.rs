//! Where in a script each thing of a frame came from, so that an export can follow it from frame to frame.

use super::Canvas;

/// A hash for each thing, in the order of the canvas's lists. Things that one call drew share theirs.
#[derive(Default)]
pub(crate) struct Origins {
    pub instances: Vec<u64>,
    pub nodes: Vec<u64>,
    pub suns: Vec<u64>,
    pub lamps: Vec<u64>,
}

fn counts(canvas: &Canvas) -> [usize; 4] {
    let (world, lighting) = (&canvas.scene.world, &canvas.scene.lighting);
    [world.instances.len(), canvas.nodes.len(), lighting.suns.len(), lighting.lamps.len()]
}

impl Origins {
    pub fn covers(&self, canvas: &Canvas) -> bool {
        [&self.instances, &self.nodes, &self.suns, &self.lamps].map(Vec::len) == counts(canvas)
    }

    /// Gives `origin` to all that has none yet.
    pub fn cover(&mut self, canvas: &Canvas, origin: u64) {
        let lists = [&mut self.instances, &mut self.nodes, &mut self.suns, &mut self.lamps];
        lists.into_iter().zip(counts(canvas)).for_each(|(list, count)| list.resize(count, origin));
    }
}

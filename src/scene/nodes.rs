//! The named nodes of a frame, and measuring what was drawn inside them.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::{DrawCursor, Instance, Scene};
use crate::geometry::Bounds;

/// Nodes are kept in one list, each before its children.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub name: Arc<str>,
    pub parent: Option<usize>,
    /// In world space.
    pub transform: DAffine3,
    /// By its own `visible`. What is inside a hidden node does not show either.
    pub is_hidden: bool,
    /// One past its last descendant; `None` while it is open.
    pub end: Option<usize>,
    /// What was drawn inside it, its children's shapes included.
    pub drawn: Range<DrawCursor>,
    /// Only in a script that follows nodes through time.
    pub origin: Option<Origin>,
    /// Of a graph or a node in one, whose own space is not that of its `transform`.
    pub space: Option<Arc<super::graph::Space>>,
}

/// Hashes of what tells a node from its namesakes on every frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Origin {
    /// The calls that led to it, and its own statement.
    pub calls: u32,
    /// The turn of each loop around those.
    pub turns: u32,
}

/// The children of `parent`, or the outermost nodes, in order.
pub(crate) fn children(nodes: &[Node], parent: Option<usize>) -> impl Iterator<Item = usize> {
    let end = parent.and_then(|parent| nodes[parent].end).unwrap_or(nodes.len());
    let first = parent.map_or(0, |parent| parent + 1);
    std::iter::successors(Some(first), move |at| nodes.get(*at)?.end).take_while(move |at| *at < end)
}

/// Finds nodes by parent and name, in time that does not grow with the list, which may grow between searches.
#[derive(Default)]
pub(crate) struct Directory {
    by_name: HashMap<Arc<str>, HashMap<Option<usize>, Vec<usize>>>,
    /// How many of the nodes are in it.
    listed: usize,
    found: Vec<usize>,
}

impl Directory {
    /// So few nodes are quicker to look through than to list.
    const FEWEST_TO_LIST: usize = 64;

    /// Those of [`children`] that have this name.
    pub fn find(&mut self, nodes: &[Node], parent: Option<usize>, name: &str) -> &[usize] {
        if nodes.len() < Directory::FEWEST_TO_LIST {
            self.found.clear();
            self.found.extend(children(nodes, parent).filter(|child| *nodes[*child].name == *name));
            return &self.found;
        }
        for (index, node) in nodes.iter().enumerate().skip(self.listed) {
            self.by_name.entry(node.name.clone()).or_default().entry(node.parent).or_default().push(index);
        }
        self.listed = nodes.len();
        self.by_name.get(name).and_then(|by_parent| by_parent.get(&parent)).map_or(&[], Vec::as_slice)
    }
}

/// The scale and rotation of a transform. A mirror shows as a negative x scale, and an axis scaled to nothing
/// is rebuilt from the others.
pub(crate) fn scale_and_rotation(transform: &DAffine3) -> (DVec3, DQuat) {
    let DMat3 { x_axis, y_axis, z_axis } = transform.matrix3;
    let mirror = if transform.matrix3.determinant() < 0.0 { -1.0 } else { 1.0 };
    let scale = DVec3::new(mirror * x_axis.length(), y_axis.length(), z_axis.length());
    let x_axis = mirror * x_axis;
    let z = z_axis.try_normalize().or(x_axis.cross(y_axis).try_normalize()).unwrap_or(DVec3::Z);
    let x = y_axis.cross(z).try_normalize().or(x_axis.reject_from_normalized(z).try_normalize());
    let x = x.or(DVec3::Y.cross(z).try_normalize()).unwrap_or(DVec3::X);
    (scale, DQuat::from_mat3(&DMat3::from_cols(x, z.cross(x), z)).normalize())
}

/// Whether a node is hidden, or inside one that is.
pub(crate) fn is_out_of_sight(nodes: &[Node], node: usize) -> bool {
    std::iter::successors(Some(node), |at| nodes[*at].parent).any(|at| nodes[at].is_hidden)
}

/// A node that is closed, with all that was drawn inside it.
#[derive(Clone, Copy)]
pub(crate) struct Contents<'a> {
    /// The node itself, and then its descendants.
    pub nodes: &'a [Node],
    pub scene: &'a Scene,
}

impl<'a> Contents<'a> {
    pub fn of(nodes: &'a [Node], node: usize, scene: &'a Scene) -> Contents<'a> {
        Contents { nodes: &nodes[node..nodes[node].end.unwrap_or(nodes.len())], scene }
    }

    /// What was drawn outside its hidden descendants.
    fn runs(self) -> impl Iterator<Item = Range<DrawCursor>> {
        let (whole, mut runs) = (&self.nodes[0].drawn, Vec::new());
        let (mut start, mut at, first) = (whole.start, 1, self.nodes[0].end.unwrap_or(0) - self.nodes.len());
        while let Some(node) = self.nodes.get(at) {
            at += 1;
            if node.is_hidden {
                runs.push(std::mem::replace(&mut start, node.drawn.end)..node.drawn.start);
                at = node.end.map_or(at, |end| end - first);
            }
        }
        runs.into_iter().chain([start..whole.end])
    }

    pub fn instances(self) -> impl Iterator<Item = &'a Instance> {
        self.runs().flat_map(|run| &self.scene.world.instances[run.start.instances..run.end.instances])
    }

    /// Of all the vertices; just the node's own place if there are none.
    pub fn bounds(self) -> Bounds {
        let each = self.runs().map(|run| self.scene.world.bounds(run, self.scene));
        let bounds = each.fold(Bounds::EMPTY, Bounds::union);
        if bounds.is_empty() { Bounds::of([self.nodes[0].transform.translation]) } else { bounds }
    }

    pub fn triangles(self) -> usize {
        self.instances().map(|instance| self.scene.mesh(instance).triangles.len()).sum()
    }
}

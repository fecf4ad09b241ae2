//! A hierarchy of boxes, each split at the median along its longest side.

use glam::{DVec3, Vec3};

use super::{Line, Ray};
use crate::geometry::Bounds;

const MOST_IN_A_LEAF: usize = 2;
/// Boxes are grown by this share of their distance from the origin, so that rounding loses no ray along a face.
const MARGIN: f64 = 2e-7;
/// Halving a list of `u32`s goes no deeper.
const DEEPEST: usize = 34;

pub(super) struct Tree {
    /// Each before its first child.
    nodes: Vec<Node>,
    items: Vec<u32>,
}

/// In single precision, since a search mostly waits for memory.
#[derive(Default)]
struct Node {
    min: Vec3,
    max: Vec3,
    /// A leaf's first item, or else the second child.
    next: u32,
    /// Of a leaf's items; 0 if it has children.
    count: u32,
}

impl Tree {
    /// An item whose box is not finite is left out.
    pub fn new(boxes: Vec<Bounds>) -> Tree {
        let centres = boxes.iter().map(|it| it.min.midpoint(it.max)).zip(0..);
        let mut items: Vec<(DVec3, u32)> = centres.filter(|(centre, _)| centre.is_finite()).collect();
        let mut tree = Tree { nodes: Vec::new(), items: Vec::with_capacity(items.len()) };
        if !items.is_empty() {
            tree.add(&mut items, &boxes);
        }
        tree
    }

    fn add(&mut self, items: &mut [(DVec3, u32)], boxes: &[Bounds]) {
        if items.len() <= MOST_IN_A_LEAF {
            let all = items.iter().map(|(_, item)| boxes[*item as usize]).fold(Bounds::EMPTY, Bounds::union);
            let Bounds { min, max } = all.grown(MARGIN * all.min.abs().max(all.max.abs()).max_element());
            let (next, count) = (self.items.len() as u32, items.len() as u32);
            self.nodes.push(Node { min: min.as_vec3(), max: max.as_vec3(), next, count });
            return self.items.extend(items.iter().map(|(_, item)| item));
        }
        let (at, half) = (self.nodes.len(), items.len() / 2);
        let axis = Bounds::of(items.iter().map(|(centre, _)| *centre)).size().max_position();
        items.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]).then(a.1.cmp(&b.1)));
        self.nodes.push(Node::default());
        self.add(&mut items[..half], boxes);
        let next = self.nodes.len();
        self.add(&mut items[half..], boxes);
        let (first, second) = (&self.nodes[at + 1], &self.nodes[next]);
        let (min, max) = (first.min.min(second.min), first.max.max(second.max));
        self.nodes[at] = Node { min, max, next: next as u32, count: 0 };
    }

    /// Visits the items whose boxes `line` meets within the ray's distance, the nearer first, as that shrinks.
    pub fn search(&self, line: Line, ray: &mut Ray, mut visit: impl FnMut(&mut Ray, usize)) {
        let slowness = line.direction.recip().clamp(DVec3::MIN, DVec3::MAX);
        let entry = |node: usize| {
            let (min, max) = (self.nodes[node].min.as_dvec3(), self.nodes[node].max.as_dvec3());
            let (low, high) = ((min - line.from) * slowness, (max - line.from) * slowness);
            let (enters, leaves) = (low.min(high).max_element(), low.max(high).min_element());
            (if enters <= leaves && leaves >= 0.0 { enters } else { f64::NAN }, node)
        };
        if self.nodes.is_empty() {
            return;
        }
        let (mut pending, mut count) = ([entry(0); DEEPEST], 1);
        while count > 0 {
            count -= 1;
            let (mut enters, mut at) = pending[count];
            while enters <= ray.distance {
                let Node { next, count: items, .. } = self.nodes[at];
                ray.tries += 2;
                if items > 0 {
                    self.items[next as usize..][..items as usize]
                        .iter()
                        .for_each(|it| visit(ray, *it as usize));
                    break;
                }
                let (first, second) = (entry(at + 1), entry(next as usize));
                ((enters, at), pending[count]) =
                    if first.0 <= second.0 || second.0.is_nan() { (first, second) } else { (second, first) };
                count += usize::from(!pending[count].0.is_nan());
            }
        }
    }
}

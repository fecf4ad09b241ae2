//! Drawing in a graph's units.
//!
//! In a graph, the pen's transform leads to the graph's units and not to the world. Each thing is carried from there to
//! the world as it is added, so whatever is in a draw list is already in its place.

mod carrying;
mod halos;

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec2, DVec3};

pub(crate) use self::carrying::Carrying;
use super::{Canvas, Pen};
use crate::geometry::graphing::{Scale, Window};

/// From the box of a 3D graph, whose z is up, to the space outside, whose y is.
pub(crate) const Z_UP: DMat3 = DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y);

/// Places are kept within this many times the box's size, so that they fit the renderer's numbers.
const FAR: f64 = 1e20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Line,
    Plane,
    Polar,
    Solid,
}

impl Style {
    pub fn axes(self) -> usize {
        match self {
            Style::Line => 1,
            Style::Plane | Style::Polar => 2,
            Style::Solid => 3,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Graph {
    pub style: Style,
    pub scales: [Scale; 3],
    pub window: Window,
    /// Of the axes that have them, for the values 0, 1, 2 and so on.
    pub names: Arc<[Vec<Arc<str>>; 3]>,
    /// The size of its numbers.
    pub em: f64,
    /// From the box to the world.
    pub frame: DAffine3,
    /// The pen's transform round it.
    outside: DAffine3,
}

/// A graph whose block is being drawn.
pub(super) struct Opened {
    pub graph: Arc<Graph>,
    /// How many curves and sets of data have taken one of its colours.
    series: usize,
    numbers: Vec<halos::Number>,
}

/// The space of a node that is a graph, or is in one.
#[derive(Debug)]
pub(crate) struct Space {
    graph: Arc<Graph>,
    /// To the graph's units.
    pen: DAffine3,
}

impl Space {
    pub fn outward(&self, point: DVec3) -> DVec3 {
        self.graph.world(self.pen.transform_point3(point))
    }

    pub fn inward(&self, point: DVec3) -> DVec3 {
        let place = self.graph.frame.inverse().transform_point3(point);
        self.pen.inverse().transform_point3(self.graph.value(place))
    }
}

impl Graph {
    /// It has a scale for each of its style's axes.
    pub fn new(style: Style, scales: [Option<Scale>; 3], names: [Vec<Arc<str>>; 3], em: f64) -> Graph {
        let lengths = DVec3::from(scales.map(|scale| scale.map_or(0.0, |scale| scale.length)));
        let size = lengths.max_element();
        // So that a circle on a number line, or a ball between equal axes, is round.
        let unit = |axis: usize| scales[axis].filter(|it| !it.is_log).map(|it| it.unit.abs());
        let is_even =
            style == Style::Line || unit(0).zip(unit(1)).is_some_and(|(x, y)| (x - y).abs() < 1e-9 * x);
        let spare = Scale::plain(unit(0).filter(|_| is_even).unwrap_or(1.0));
        let half = DVec3::from(scales.map(|scale| scale.map_or(100.0 * size, |scale| scale.length / 2.0)));
        let (window, scales) =
            (Window { half, is_round: style == Style::Polar, size }, scales.map(|it| it.unwrap_or(spare)));
        Graph {
            style,
            scales,
            window,
            names: names.into(),
            em,
            frame: DAffine3::IDENTITY,
            outside: DAffine3::IDENTITY,
        }
    }

    /// A plane or a number line, with another box and other lettering.
    pub fn resized(&self, size: DVec2, em: f64) -> Graph {
        let scale = |axis: usize| {
            let Scale { start, end, is_log, .. } = self.scales[axis];
            (axis < self.style.axes()).then(|| Scale::new(start, end, is_log, size[axis]))
        };
        Graph::new(self.style, [0, 1, 2].map(scale), (*self.names).clone(), em)
    }

    fn each(&self, parts: DVec3, of: impl Fn(&Scale, f64) -> f64) -> DVec3 {
        DVec3::from([0, 1, 2].map(|axis| of(&self.scales[axis], parts[axis])))
    }

    /// In the box. Not finite for what a log axis cannot show.
    pub fn place(&self, point: DVec3) -> DVec3 {
        self.each(point, Scale::place)
    }

    pub fn place_or_end(&self, point: DVec3) -> DVec3 {
        let far = DVec3::splat(FAR * self.window.size);
        self.each(point, Scale::place_or_end).clamp(-far, far)
    }

    /// The point that is at a place of the box.
    pub fn value(&self, place: DVec3) -> DVec3 {
        self.each(place, Scale::value)
    }

    /// How much each direction is stretched at a point.
    pub fn slopes(&self, point: DVec3) -> DVec3 {
        self.each(point, Scale::slope)
    }

    pub fn world(&self, point: DVec3) -> DVec3 {
        self.frame.transform_point3(self.place_or_end(point))
    }

    fn is_linear(&self) -> bool {
        self.scales.iter().all(|scale| !scale.is_log)
    }

    /// A transform into the graph's units, led on to the world. On a log axis it is right only near its origin.
    fn stretching(&self, inner: DAffine3) -> DAffine3 {
        let matrix =
            self.frame.matrix3 * DMat3::from_diagonal(self.slopes(inner.translation)) * inner.matrix3;
        DAffine3::from_mat3_translation(matrix, self.world(inner.translation))
    }

    /// The same, but only its origin goes by the graph's units.
    fn pinning(&self, inner: DAffine3) -> DAffine3 {
        DAffine3::from_mat3_translation(self.outside.matrix3 * inner.matrix3, self.world(inner.translation))
    }
}

impl Canvas {
    /// The one whose units the pen is in.
    pub fn graph(&self) -> Option<&Arc<Graph>> {
        self.graphs.last().filter(|_| self.pen.is_in_graph).map(|opened| &opened.graph)
    }

    /// Saves the pen, sets the graph round it, and puts the pen at the graph's origin.
    pub fn open_graph(&mut self, graph: Graph) {
        self.push();
        let outside = self.pen_outside().transform;
        let frame = if graph.style == Style::Solid { outside * DAffine3::from_mat3(Z_UP) } else { outside };
        self.graphs.push(Opened {
            graph: Arc::new(Graph { outside, frame, ..graph }),
            series: 0,
            numbers: Vec::new(),
        });
        (self.pen.transform, self.pen.is_in_graph) = (DAffine3::IDENTITY, true);
    }

    /// Lets the curves of a `shape(...)` know the graph that it is written in. The pen stays outside that.
    pub fn borrow_graph(&mut self, graph: &Graph) {
        self.borrowed_graph =
            Some(Arc::new(Graph { outside: DAffine3::IDENTITY, frame: DAffine3::IDENTITY, ..graph.clone() }));
    }

    pub fn close_graph(&mut self) {
        self.pop();
        self.graphs.pop().into_iter().flat_map(|opened| opened.numbers).for_each(|it| self.add_halo(it));
    }

    /// The space of a node that is placed now.
    pub(super) fn graph_space(&self) -> Option<Arc<Space>> {
        self.graph().map(|graph| Arc::new(Space { graph: graph.clone(), pen: self.pen.transform }))
    }

    /// The newest node is the graph that has just been opened.
    pub fn give_node_the_graph(&mut self) {
        let space = self.graph_space();
        self.nodes.last_mut().into_iter().for_each(|node| node.space = space.clone());
    }

    /// The pen at the same place in the world, but in the units outside any graph.
    pub fn pen_outside(&self) -> Pen {
        let transform = self.graph().map_or(self.pen.transform, |graph| graph.pinning(self.pen.transform));
        Pen { transform, is_in_graph: false, ..self.pen }
    }

    /// From the pen's space to the world, even in a graph.
    pub fn pen_to_world(&self) -> DAffine3 {
        self.graph().map_or(self.pen.transform, |graph| graph.stretching(self.pen.transform))
    }

    /// Where a point of the pen's space is in the world, even on a log axis.
    pub fn point_in_world(&self, point: DVec3) -> DVec3 {
        let point = self.pen.transform.transform_point3(point);
        self.graph().map_or(point, |graph| graph.world(point))
    }

    /// Which of the graph's colours is for a new series, or else was for the last.
    pub fn series(&mut self, is_new: bool) -> usize {
        let Some(opened) = self.graphs.last_mut() else { return 0 };
        opened.series += usize::from(is_new);
        opened.series.saturating_sub(1)
    }
}

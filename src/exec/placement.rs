//! Running top-level statements: to draw the frame, or to learn where their nodes are.
//!
//! A node is read by running its own statement in an early [`Pass`], from the pen that the transform
//! statements in force above it leave. So anything may read any node, even one drawn after it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use glam::DAffine3;

use super::origins::Loop;
use super::{Fault, Machine, Outcome};
use crate::base::Pass;
use crate::base::threads::lock;
use crate::ir::data::NodeRef;
use crate::ir::{Statement, View, show_number};
use crate::scene::graph::Space;
use crate::scene::nodes::{Contents, Directory, Node, Origin, is_out_of_sight};
use crate::scene::{Canvas, Origins, Pen, Scene};

/// The canvas, and all that waits for what is being drawn on it.
#[derive(Default)]
pub(crate) struct Drawing {
    pub canvas: Canvas,
    /// Notes where what is drawn comes from, if an export has asked.
    pub origins: Option<Origins>,
    /// By function, for working out origins.
    pub(super) loops: HashMap<u32, Vec<Loop>>,
    /// The placements that wait for the one on the canvas.
    pub(super) running: Vec<Running>,
    pub(super) within: Option<Within>,
    spare_canvases: Vec<Canvas>,
}

pub(super) struct Placement {
    nodes: Vec<Node>,
    directory: Mutex<Directory>,
    scene: Scene,
    /// The transform and the font.
    pen_after: (DAffine3, u32),
}

/// A statement being placed, and the canvas that was in use before it.
pub(super) struct Running {
    statement: usize,
    frame: f64,
    pass: Pass,
    directory: Mutex<Directory>,
    outer: Canvas,
}

/// The statement whose code is running.
#[derive(Clone, Copy)]
pub(super) struct Within {
    pub statement: usize,
    frame: f64,
    /// How many nodes the canvas had before it.
    first_node: usize,
    /// A frame on the statement's clock, and the same moment on the clock of the shot that the code is in.
    clocks: (f64, f64),
}

impl Within {
    fn own_frame(self, frame: f64) -> f64 {
        if self.clocks.0 == self.clocks.1 { frame } else { self.clocks.0 + (frame - self.clocks.1) }
    }

    pub fn in_shot(self, outer: f64, inner: f64) -> Within {
        Within { clocks: (self.own_frame(outer), inner), ..self }
    }
}

/// The nodes of one statement, perhaps while it is still placing them.
struct Placed<'a> {
    nodes: &'a [Node],
    directory: &'a Mutex<Directory>,
    scene: &'a Scene,
    unfinished: Option<&'a Canvas>,
}

impl Machine {
    /// Draws the current frame on the canvas.
    pub fn draw(&mut self) -> Outcome<()> {
        self.drawing.canvas.begin_frame(self.run.settings().pen());
        for statement in 0..self.run.program.statements.len() {
            if self.run.program.statements[statement].is_drawn {
                self.run_statement(statement)?;
            }
        }
        self.drawing.canvas.finish_frame();
        Ok(())
    }

    fn run_statement(&mut self, statement: usize) -> Outcome<()> {
        let Statement { function, stream, .. } = self.run.program.statements[statement];
        self.as_item(stream, |machine| {
            let (frame, first_node) = (machine.frame(), machine.drawing.canvas.nodes.len());
            machine.drawing.within = Some(Within { statement, frame, first_node, clocks: (0.0, 0.0) });
            machine.call(function, View::default())
        })
    }

    /// What `statement` has placed so far, if it is being placed for this frame.
    fn unfinished(&self, statement: usize, pass: Pass) -> Option<Placed<'_>> {
        let is_it =
            |run: &Running| run.statement == statement && run.frame == self.frame() && run.pass >= pass;
        let depth = self.drawing.running.iter().rposition(is_it)?;
        let canvas = self.drawing.running.get(depth + 1).map_or(&self.drawing.canvas, |inner| &inner.outer);
        let directory = &self.drawing.running[depth].directory;
        Some(Placed { nodes: &canvas.nodes, directory, scene: &canvas.scene, unfinished: Some(canvas) })
    }

    fn placement(&mut self, statement: usize, pass: Pass) -> Outcome<Arc<Placement>> {
        // The chain of transforms above it can be as long as the script, so it is followed by a loop.
        let mut chain = Vec::new();
        let mut next = Some((statement, pass));
        let mut latest = None;
        while let Some(wanted) = next {
            latest = self.clock.moments.now().placements.get(&wanted).cloned();
            if latest.is_some() {
                break;
            }
            if self.unfinished(wanted.0, wanted.1).is_some() {
                return Err(Fault::new("this node is read by a transform that moves it")
                    .hint("put that transform between `push` and `pop`, or below the node"));
            }
            chain.push(wanted);
            next = self.run.program.statements[wanted.0].pen_from.map(|above| (above, Pass::Place));
        }
        while let Some((statement, pass)) = chain.pop() {
            let pen = latest.map_or((DAffine3::IDENTITY, 0), |above| above.pen_after);
            let placement = Arc::new(self.place(statement, pass, pen)?);
            self.clock.moments.now().placements.insert((statement, pass), placement.clone());
            latest = Some(placement);
        }
        Ok(latest.expect("it was known or has been placed"))
    }

    fn place(
        &mut self,
        statement: usize,
        pass: Pass,
        (transform, font): (DAffine3, u32),
    ) -> Outcome<Placement> {
        let mut canvas = self.drawing.spare_canvases.pop().unwrap_or_default();
        canvas.begin(pass, Pen { transform, font, ..self.run.settings().pen() });
        let outer = std::mem::replace(&mut self.drawing.canvas, canvas);
        let running = Running { statement, frame: self.frame(), pass, directory: Mutex::default(), outer };
        self.drawing.running.push(running);
        let outcome = self.run_statement(statement);
        let Running { outer, directory, .. } = self.drawing.running.pop().expect("it was pushed above");
        let mut canvas = std::mem::replace(&mut self.drawing.canvas, outer);
        let (nodes, scene) = (std::mem::take(&mut canvas.nodes), std::mem::take(&mut canvas.scene));
        let placement =
            Placement { nodes, directory, scene, pen_after: (canvas.pen.transform, canvas.pen.font) };
        self.drawing.spare_canvases.push(canvas);
        outcome.map(|()| placement)
    }

    fn with_placed<T>(
        &mut self,
        (statement, frame): (usize, f64),
        pass: Pass,
        read: impl FnOnce(Placed) -> Outcome<T>,
    ) -> Outcome<T> {
        let here = |machine: &mut Machine| match machine.unfinished(statement, pass) {
            Some(placed) => read(placed),
            None => {
                let Placement { nodes, directory, scene, .. } = &*machine.placement(statement, pass)?;
                read(Placed { nodes, directory, scene, unfinished: None })
            }
        };
        if frame == self.frame() { here(self) } else { self.at(frame, here) }
    }

    /// The top-level node of this name that is `which` in the order of drawing.
    pub fn root_node(&mut self, name: usize, which: f64) -> Outcome<NodeRef> {
        // In a shot, the nodes of other shots are where the film shows them. Failing that, they are replayed.
        let film_frame = self.drawing.within.map_or(self.frame(), |within| within.own_frame(self.frame()));
        match self.search_roots(name, which, film_frame) {
            Err(fault) if film_frame != self.frame() && !fault.is_final() => {
                self.search_roots(name, which, self.frame()).map_err(|_| fault)
            }
            outcome => outcome,
        }
    }

    /// Statements that are made of shots are looked at on `shots_frame`.
    fn search_roots(&mut self, name: usize, which: f64, shots_frame: f64) -> Outcome<NodeRef> {
        let run = self.run.clone();
        let program = &*run.program;
        let root = &program.roots[name];
        let mut search = Search::new(&root.name, which)?;
        for turn in 0..root.statements.len() {
            let statement = root.statements[search.in_order(turn, root.statements.len())];
            let frame = match self.drawing.within.filter(|within| within.statement == statement) {
                Some(within) => within.own_frame(self.frame()),
                None if program.statements[statement].has_shots => shots_frame,
                None => self.frame(),
            };
            self.with_placed((statement, frame), Pass::Place, |placed| {
                search.look(&placed, None, |index| NodeRef { statement, index, frame });
                Ok(())
            })?;
            if search.found.is_some() {
                break;
            }
        }
        search.result(&root.name)
    }

    pub fn child_node(&mut self, parent: NodeRef, name: &str, which: f64) -> Outcome<NodeRef> {
        let mut search = Search::new(name, which)?;
        self.with_placed((parent.statement, parent.frame), Pass::Place, |placed| {
            search.look(&placed, Some(parent.index), |index| NodeRef { index, ..parent });
            search.result(&format!("{}.{name}", placed.nodes[parent.index].name))
        })
    }

    pub fn node_transform(&mut self, node: NodeRef) -> Outcome<DAffine3> {
        self.with_placed((node.statement, node.frame), Pass::Place, |placed| {
            let found = placed.node(node.index)?;
            if placed.unfinished.is_some_and(|canvas| !canvas.is_placed(node.index)) {
                return Err(Fault::new(format!("`{}` is read before it is placed", found.name))
                    .hint("a node has its place once it first draws, pushes or opens a child"));
            }
            Ok(found.transform)
        })
    }

    /// Its own space, if it is a graph or is in one.
    pub fn node_space(&mut self, node: NodeRef) -> Outcome<Option<Arc<Space>>> {
        self.with_placed((node.statement, node.frame), Pass::Place, |placed| {
            Ok(placed.node(node.index)?.space.clone())
        })
    }

    /// Whether a node is hidden, or inside one that is.
    pub fn is_out_of_sight(&mut self, node: NodeRef) -> Outcome<bool> {
        self.with_placed((node.statement, node.frame), Pass::Place, |placed| {
            placed.node(node.index).map(|_| is_out_of_sight(placed.nodes, node.index))
        })
    }

    /// Reads what is drawn inside a node, or would be if it showed.
    pub fn measure_node<T>(&mut self, node: NodeRef, measure: impl FnOnce(Contents) -> T) -> Outcome<T> {
        let pass = if self.is_out_of_sight(node)? { Pass::Reveal } else { Pass::Measure };
        self.with_placed((node.statement, node.frame), pass, |placed| match placed.node(node.index)? {
            Node { end: Some(_), .. } => Ok(measure(Contents::of(placed.nodes, node.index, placed.scene))),
            open => Err(Fault::new(format!("`{}` is measured while it is still being drawn", open.name))
                .hint("put what you want to measure in a child node above this line, and measure that")),
        })
    }

    /// The node that has just been opened.
    pub fn newest_node(&self) -> Outcome<NodeRef> {
        let Some(Within { statement, frame, first_node, .. }) = self.drawing.within else {
            return Err(Fault::new("a node in a skeleton cannot be read").hint("make it a `joint`"));
        };
        Ok(NodeRef { statement, index: self.drawing.canvas.nodes.len() - 1 - first_node, frame })
    }

    /// A node that this code opened when its clock was at `then`, as it is now.
    pub fn node_now(&mut self, node: NodeRef, name: &str, then: f64) -> Outcome<NodeRef> {
        if then == self.frame() {
            return Ok(node);
        }
        // The code may be on the clock of a shot or a `delay`.
        let frame = if node.frame == then { self.frame() } else { node.frame + (self.frame() - then) };
        self.node_on_frame(node, frame)?.map_or_else(|| Search::new(name, 0.0)?.result(name), Ok)
    }

    /// The same node on another frame: the one with the same names and origins, all the way from the top. `None` if it
    /// is absent then.
    pub fn node_on_frame(&mut self, node: NodeRef, frame: f64) -> Outcome<Option<NodeRef>> {
        let path = self.with_placed((node.statement, node.frame), Pass::Place, |placed| {
            let ancestry = std::iter::successors(Some(node.index), |at| placed.nodes[*at].parent);
            let step = |at: usize| {
                let Node { name, parent, origin, .. } = &placed.nodes[at];
                placed.with_namesakes(*parent, name, |all| Namesake {
                    name: name.clone(),
                    origin: *origin,
                    which: all.partition_point(|it| *it < at),
                    is_alone: all.len() == 1,
                })
            };
            Ok(ancestry.map(step).collect::<Vec<_>>())
        })?;
        self.with_placed((node.statement, frame), Pass::Place, |placed| {
            let found = path.iter().rev().try_fold(None, |parent, wanted| {
                placed.with_namesakes(parent, &wanted.name, |all| wanted.among(all, placed.nodes).map(Some))
            });
            Ok(found.flatten().map(|index| NodeRef { index, frame, ..node }))
        })
    }
}

/// What tells a node from the others of its parent.
struct Namesake {
    name: Arc<str>,
    origin: Option<Origin>,
    which: usize,
    is_alone: bool,
}

impl Namesake {
    fn among(&self, all: &[usize], nodes: &[Node]) -> Option<usize> {
        let turns = |origin: Option<Origin>| origin.map(|it| it.turns);
        match all {
            // The two branches of an `if` may each open it.
            &[only] if self.is_alone => (turns(nodes[only].origin) == turns(self.origin)).then_some(only),
            _ => all
                .get(self.which)
                .into_iter()
                .chain(all)
                .copied()
                .find(|at| nodes[*at].origin == self.origin),
        }
    }
}

impl Placed<'_> {
    fn with_namesakes<T>(&self, parent: Option<usize>, name: &str, read: impl FnOnce(&[usize]) -> T) -> T {
        read(lock(self.directory).find(self.nodes, parent, name))
    }

    fn node(&self, index: usize) -> Outcome<&Node> {
        self.nodes.get(index).ok_or_else(|| {
            Fault::new("this node is read before it is placed")
                .hint("move this line below the node that it reads")
        })
    }
}

/// Looks for the nth node of a name; a negative n counts from the last.
struct Search<'a> {
    name: &'a str,
    which: isize,
    /// How many of the name it has gone past.
    passed: usize,
    found: Option<NodeRef>,
    is_unfinished: bool,
}

impl Search<'_> {
    fn new(name: &str, which: f64) -> Outcome<Search<'_>> {
        if which.fract() != 0.0 {
            let message = format!("an index must be a whole number, and this is {}", show_number(which));
            return Err(Fault::new(message).hint("use `floor` or `round`"));
        }
        Ok(Search { name, which: which as isize, passed: 0, found: None, is_unfinished: false })
    }

    /// Where the one that it looks at on this turn is, among `count`.
    fn in_order(&self, turn: usize, count: usize) -> usize {
        if self.which < 0 { count - 1 - turn } else { turn }
    }

    fn look(&mut self, placed: &Placed, parent: Option<usize>, reference: impl Fn(usize) -> NodeRef) {
        let turn = (if self.which < 0 { !self.which } else { self.which }) as usize - self.passed;
        placed.with_namesakes(parent, self.name, |all| {
            self.found = (turn < all.len()).then(|| reference(all[self.in_order(turn, all.len())]));
            self.passed += all.len();
        });
        self.is_unfinished |= placed.unfinished.is_some();
    }

    fn result(&self, path: &str) -> Outcome<NodeRef> {
        let count = self.passed;
        self.found.ok_or_else(|| match count {
            _ if self.is_unfinished => Fault::new(format!("`{path}` is read before it is placed"))
                .hint("inside a node, only the nodes above this line can be read"),
            0 => Fault::new(format!("there is no node `{path}` on this frame"))
                .hint("read it only when it is drawn, or draw it always and hide it with `visible: false`"),
            _ => Fault::new(format!("there is no `{path}[{}]`", self.which))
                .hint(format!("this frame has {count} of that name, numbered from 0")),
        })
    }
}

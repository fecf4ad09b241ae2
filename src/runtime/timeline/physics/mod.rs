//! Keeps the engine and the populations of physics in step. Each individual has a [`Member`], which carries what its
//! rules did to the engine, and what the engine did back to its fields.

mod attachment;
mod body;
mod cloth;
mod fluid;
mod joint;
mod mass_center;
mod ragdoll;
mod row;
mod soft;

use std::any::Any;
use std::sync::Arc;

use row::Row;

use crate::base::limits;
use crate::base::threads::StepPools;
use crate::engines::physics::cloth::Cloth;
use crate::engines::physics::engine::{Engine, Owner};
use crate::exec::state::{Population, slot};
use crate::exec::{Fault, Machine, Outcome, Program, Species};

use crate::ir::value::ActorId;
use crate::scene::Piece;

/// Stepping a rigid body takes about as long as this many turns of a loop.
const WORK_OF_A_BODY: usize = 5000;
/// And splitting a mesh into convex parts, this many.
const WORK_OF_A_SPLIT: usize = 20_000_000;

/// With less to do than this many rigid bodies, threads would spend longer waiting for each other than working.
const LEAST_SHARED_LOAD: usize = 100;

/// All that the next step needs and the populations do not hold.
#[derive(Clone)]
pub(super) struct Physics {
    engine: Engine,
    members: Members,
}

/// By actor, each with its individual's id, in order of birth.
type Members = Vec<Vec<(f64, Box<dyn Member>)>>;

/// One individual's part in the simulation. A step calls `act` on them all, then `advance`, then steps the engine, and
/// then calls `report`. All three may use rayon.
trait Member: Any + Cloned + Send + Sync {
    fn act(&mut self, row: &Row, engine: &mut Engine) -> Outcome<()>;

    /// Takes a step, for what the engine does not move.
    fn advance(&mut self, _engine: &mut Engine) {}

    /// Also called after its birth, when it must not use rayon.
    fn report(&mut self, row: &mut Row, engine: &Engine) -> Outcome<()>;

    fn remove(&self, engine: &mut Engine);

    /// What it has for threads to share: about how many rigid bodies take as long to step.
    fn load(&self) -> usize {
        1
    }

    /// What a step of it counts for against the limits.
    fn work(&self) -> usize {
        WORK_OF_A_BODY * self.load()
    }

    /// What a copy takes, beyond [`Engine::bytes`].
    fn bytes(&self) -> usize {
        0
    }
}

trait Cloned {
    fn cloned(&self) -> Box<dyn Member>;
}

impl<T: Member + Clone> Cloned for T {
    fn cloned(&self) -> Box<dyn Member> {
        Box::new(self.clone())
    }
}

impl Clone for Box<dyn Member> {
    fn clone(&self) -> Self {
        (**self).cloned()
    }
}

/// What a member is made from. Making one must not use rayon, and leaves the engine as it was if it fails.
struct Birth<'a> {
    row: Row<'a>,
    physics: &'a mut Physics,
    machine: &'a mut Machine,
}

impl Birth<'_> {
    /// What the statement's block draws for this individual, with the pen at the origin.
    fn pieces(&mut self) -> Outcome<Vec<Piece>> {
        self.machine.pieces_of(self.row.actor_id, self.row.population, self.row.index)
    }

    fn member(mut self) -> Outcome<Box<dyn Member>> {
        let mut member: Box<dyn Member> = match self.row.physical().species {
            Species::Body => Box::new(body::Body::new(&mut self)?),
            Species::Joint(kind) => Box::new(joint::Joint::new(kind, &mut self)?),
            Species::Ragdoll => Box::new(ragdoll::Ragdoll::new(&mut self)?),
            Species::Cloth => Box::new(cloth::Cloth::new(&mut self)?),
            Species::Soft => Box::new(soft::Soft::new(&mut self)?),
            Species::Fluid => Box::new(fluid::Fluid::new(&mut self)?),
        };
        member
            .report(&mut self.row, &self.physics.engine)
            .inspect_err(|_| member.remove(&mut self.physics.engine))?;
        Ok(member)
    }
}

impl Physics {
    /// `None` if the script has no physics.
    pub fn new(program: &Program) -> Option<Physics> {
        let settings = program.settings();
        let engine = || Engine::new(settings.gravity, 1.0 / (settings.fps * settings.substeps as f64));
        let members = vec![Vec::new(); program.actors.len()];
        program.physical_actors().next().map(|_| Physics { engine: engine(), members })
    }

    pub fn bytes(&self) -> usize {
        self.engine.bytes() + self.members.iter().flatten().map(|(_, member)| member.bytes()).sum::<usize>()
    }

    /// The index of an actor's first individual that is not yet in the engine, if there is one.
    pub fn first_newborn(&self, id: ActorId, population: &Population) -> Option<usize> {
        Some(self.members[id.0].len()).filter(|known| *known < population.len && population.is_alive(*known))
    }

    /// Brings an actor's newborns into the engine.
    pub fn admit(&mut self, id: ActorId, population: &mut Population, machine: &mut Machine) -> Outcome<()> {
        let program = machine.program().clone();
        let others: usize = self.members.iter().map(Vec::len).sum::<usize>() - self.members[id.0].len();
        if others + population.len > limits::BODIES.get() {
            let fault = Fault::new(format!("this makes more than {} bodies and constraints", limits::BODIES));
            let hint = limits::BODIES.or_raise("make fewer, or give them a `life`");
            return Err(fault.label(program.actor(id).span, "").hint(hint).on_frame(machine.frame()));
        }
        let mut work: usize = self.members.iter().flatten().map(|(_, member)| member.work()).sum();
        let splits = self.engine.splits();
        while let Some(index) = self.first_newborn(id, population) {
            machine.spend(0)?;
            let individual = population.nums[slot::ID][index];
            let birth = Birth { row: Row::new(&program, id, population, index), physics: self, machine };
            let member = birth.member().map_err(|fault| fault.on_frame(machine.frame()))?;
            work += member.work();
            if work + WORK_OF_A_SPLIT * (self.engine.splits() - splits) > limits::CROWD_WORK.get() {
                member.remove(&mut self.engine);
                let fault = Fault::new(format!(
                    "with this, the physics takes more than {} steps of work",
                    limits::CROWD_WORK
                ));
                let hint = limits::CROWD_WORK.or_raise("make fewer, or simpler ones");
                return Err(fault.label(program.actor(id).span, "").hint(hint).on_frame(machine.frame()));
            }
            self.members[id.0].push((individual, member));
        }
        Ok(())
    }

    /// Takes one step, after the rules have run and the dead have left their populations.
    pub fn step(
        &mut self,
        program: &Program,
        populations: &mut [Arc<Population>],
        pools: &StepPools,
    ) -> Outcome<()> {
        for id in program.physical_actors() {
            self.remove_dead(id, &populations[id.0]);
        }
        let load: usize = self.members.iter().flatten().map(|(_, member)| member.load()).sum();
        let Physics { engine, members } = self;
        pools.run(load >= LEAST_SHARED_LOAD, || {
            each_member(members, program, populations, |member, row| member.act(row, engine))?;
            members.iter_mut().flatten().for_each(|(_, member)| member.advance(engine));
            check_overlaps(engine, program)?;
            step_matter(engine, cloth::cloths(members));
            each_member(members, program, populations, |member, row| member.report(row, engine))
        })?;
        // A member may have found that it has nothing left to hold.
        for id in program.physical_actors() {
            let population = Arc::make_mut(&mut populations[id.0]);
            if !program.actor(id).is_single {
                let dead: Vec<usize> =
                    (0..population.len).filter(|index| !population.is_alive(*index)).collect();
                population.remove(&dead);
            }
            self.remove_dead(id, population);
        }
        Ok(())
    }

    fn remove_dead(&mut self, id: ActorId, population: &Population) {
        let mut living = (0..population.len).filter(|index| population.is_alive(*index)).peekable();
        self.members[id.0].retain(|(individual, member)| {
            let is_alive = living.next_if(|index| population.nums[slot::ID][*index] == *individual).is_some();
            if !is_alive {
                member.remove(&mut self.engine);
            }
            is_alive
        });
    }

    fn member<T: Member>(&self, owner: Owner) -> Option<&T> {
        let members = &self.members[owner.actor];
        let at = members.binary_search_by(|(id, _)| id.total_cmp(&(owner.id as f64))).ok()?;
        (&*members[at].1 as &dyn Any).downcast_ref()
    }
}

fn check_overlaps(engine: &Engine, program: &Program) -> Outcome<()> {
    let Some(owner) = engine.find_overcrowded(limits::OVERLAPS.get()) else { return Ok(()) };
    let hint = limits::OVERLAPS.or_raise("give each its own `position`, from `self.id` or `random`");
    Err(Fault::new("too many of these are in one place")
        .label(program.actor(ActorId(owner.actor)).span, "")
        .hint(hint))
}

fn step_matter(engine: &mut Engine, cloths: Vec<(Owner, &mut Cloth)>) {
    engine.step();
    if !cloths.is_empty() {
        crate::engines::physics::cloth::step_among_bodies(cloths, engine);
    }
}

fn each_member(
    members: &mut Members,
    program: &Program,
    populations: &mut [Arc<Population>],
    mut visit: impl FnMut(&mut dyn Member, &mut Row) -> Outcome<()>,
) -> Outcome<()> {
    for id in program.physical_actors() {
        let population = Arc::make_mut(&mut populations[id.0]);
        for (index, (_, member)) in members[id.0].iter_mut().enumerate() {
            visit(&mut **member, &mut Row::new(program, id, population, index))?;
        }
    }
    Ok(())
}

//! Soft bodies, by corotational finite elements.

use glam::DVec3;
use rapier3d::prelude::{
    ColliderBuilder, SoftBody, SoftBodyBuilder, SoftBodyCellModel, SoftBodyHandle, SoftBodyMaterial,
    SoftBodySolver,
};

use super::{BodyId, Engine, Motion, Owner, Surface};
use crate::engines::physics::soft::Tetrahedra;

/// How far outside its elements a body collides, in cells.
const SKIN: f64 = 0.02;
/// A share of critical damping. It calms single elements, and hardly the whole.
const ELEMENT_DAMPING: f32 = 0.1;
/// Where sound crosses more in a step, the engine's quick solver leaves the body too soft, and its linear one is used.
const MOST_CELLS_IN_A_STEP: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct SoftId(SoftBodyHandle);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Elasticity {
    /// Young's modulus.
    pub stiffness: f64,
    pub poisson: f64,
    /// The rate, per second, at which wobbles die away.
    pub damping: f64,
}

pub(crate) struct NewSoft<'a> {
    pub owner: Owner,
    pub solid: &'a Tetrahedra,
    pub motion: Motion,
    pub mass: f64,
    pub elasticity: Elasticity,
    pub friction: f64,
    pub pinned: &'a [usize],
}

impl Engine {
    pub fn add_soft(&mut self, new: NewSoft) -> SoftId {
        let (NewSoft { solid, elasticity, .. }, Motion { place, velocity, spin }) = (&new, new.motion);
        let points: Vec<DVec3> = solid.points.iter().map(|point| place.apply(*point)).collect();
        let material = SoftBodyMaterial {
            young_modulus: elasticity.stiffness as f32,
            poisson_ratio: elasticity.poisson as f32,
            elastic_damping_ratio: ELEMENT_DAMPING,
            deformation_damping: elasticity.damping as f32,
            ..SoftBodyMaterial::default()
        };
        let sound = (elasticity.stiffness * solid.volume / new.mass).sqrt();
        let is_stiff = sound * self.dt() > MOST_CELLS_IN_A_STEP * solid.cell().min_element();
        let surface = Surface { bounce: 0.0, friction: new.friction };
        let builder = SoftBodyBuilder::new(points.iter().map(|point| point.as_vec3()).collect())
            .masses(solid.shares().into_iter().map(|share| (share * new.mass) as f32).collect())
            .cells(solid.corners.clone())
            .surface(solid.boundary.clone())
            .pinned_particles(new.pinned.iter().map(|at| *at as u32))
            .material(material)
            .cell_model(SoftBodyCellModel::Corotational)
            .solver(if is_stiff { SoftBodySolver::Fem } else { SoftBodySolver::default() })
            .particle_radius((SKIN * solid.cell().min_element()) as f32)
            .surface_collider(surface.applied_to(ColliderBuilder::ball(1.0).density(0.0)))
            .user_data(new.owner.packed());
        let handle = self.world.insert_soft_body(builder);
        let soft = &mut self.world.soft_bodies[handle];
        let centre = soft.center_of_mass().as_dvec3();
        for (at, point) in points.iter().enumerate() {
            if !soft.particles()[at].is_pinned() {
                soft.set_particle_velocity(at, (velocity + spin.cross(point - centre)).as_vec3());
            }
        }
        SoftId(handle)
    }

    pub fn remove_soft(&mut self, soft: SoftId) {
        self.world.remove_soft_body(soft.0);
    }

    fn soft(&self, soft: SoftId) -> &SoftBody {
        &self.world.soft_bodies[soft.0]
    }

    /// The body that its contacts belong to.
    pub fn body_of_soft(&self, soft: SoftId) -> BodyId {
        BodyId(self.soft(soft).root_body())
    }

    /// The positions of its points and their velocities, or `None` if the engine has given it up.
    pub fn soft_points(&self, soft: SoftId) -> Option<[Vec<DVec3>; 2]> {
        let soft = Some(self.soft(soft)).filter(|soft| soft.is_enabled())?;
        let positions = soft.particle_positions().map(|it| it.as_dvec3()).collect();
        Some([positions, soft.particle_velocities().map(|it| it.as_dvec3()).collect()])
    }

    /// Moves, and adds to the velocity of, the points that are not pinned.
    pub fn nudge_soft(&mut self, soft: SoftId, shift: DVec3, kick: DVec3) {
        if kick != DVec3::ZERO {
            self.world.soft_bodies[soft.0].apply_impulse(kick.as_vec3(), true);
        }
        if shift != DVec3::ZERO {
            let soft = &mut self.world.soft_bodies[soft.0];
            for at in 0..soft.num_particles() {
                if !soft.particles()[at].is_pinned() {
                    soft.set_particle_position(at, soft.particle_position(at) + shift.as_vec3());
                }
            }
            soft.wake_up();
        }
    }

    /// Has pinned points reach these places by the end of the next step.
    pub fn carry_pins(&mut self, id: SoftId, pins: impl Iterator<Item = (usize, DVec3)>) {
        for (at, goal) in pins {
            if self.soft(id).particle_position(at) != goal.as_vec3() {
                let soft = &mut self.world.soft_bodies[id.0];
                soft.set_particle_kinematic_target(at, goal.as_vec3());
                soft.wake_up();
            }
        }
    }

    /// Slows whatever would crush an element of `solid` flat in the next step.
    pub fn resist_crushing(&mut self, id: SoftId, solid: &Tetrahedra) {
        let Some([points, mut velocities]) = self.soft_points(id) else { return };
        let inverse_masses: Vec<f64> =
            self.soft(id).particles().iter().map(|it| it.inv_mass().into()).collect();
        if solid.resist_crushing(&points, &mut velocities, &inverse_masses, self.dt()) {
            let soft = &mut self.world.soft_bodies[id.0];
            for (at, velocity) in velocities.into_iter().enumerate() {
                soft.set_particle_velocity(at, velocity.as_vec3());
            }
        }
    }
}

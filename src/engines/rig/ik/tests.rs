//! Every method against closed forms, and on random chains and targets.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::*;
use crate::engines::rig::{Freedom, Joint, Limits, Socket};

const ITERATIVE: [Method; 3] = [Method::Ccd, Method::Jacobian, Method::Fabrik];

const FREE_HINGE: Freedom = Freedom::Hinge { axis: DVec3::Z, limits: Limits::NONE };

fn hinge(axis: DVec3, low: f64, high: f64) -> Freedom {
    Freedom::Hinge { axis, limits: Limits { low, high } }
}

fn ball(cone: f64, twist: f64) -> Freedom {
    Freedom::Ball { bone: DVec3::Y, cone, twist: Limits { low: -twist, high: twist } }
}

/// Bones along y, of uneven lengths that average 1, and a free end.
fn limb(freedoms: &[Freedom]) -> Pose {
    let joint = |(index, &freedom): (usize, &Freedom)| {
        let length = if index == 0 { 0.0 } else { [0.8, 1.2][index % 2] };
        let socket = Socket { rest: DQuat::IDENTITY, freedom };
        Joint { socket, ..Joint::free("", index.checked_sub(1), DVec3::Y * length) }
    };
    let joints = freedoms.iter().chain([&Freedom::FREE]).enumerate().map(joint).collect();
    Pose::rest(Arc::new(Skeleton::new(joints, Vec::new(), Vec::new())))
}

fn six_bone_limbs() -> [Pose; 4] {
    let (x, y, z) = (DVec3::X, DVec3::Y, DVec3::Z);
    let mixed = [
        ball(1.0, 0.5),
        hinge(z, 0.0, 2.3),
        ball(0.5, 1.0),
        hinge(x, -1.5, 0.2),
        ball(0.8, 0.2),
        hinge(z, -1.0, 1.0),
    ];
    let hinges = [y, z, x, z, x, z].map(|axis| hinge(axis, -0.7, 1.4));
    [[Freedom::FREE; 6], [ball(0.6, 0.3); 6], mixed, hinges].map(|freedoms| limb(&freedoms))
}

fn random_pose(rest: &Pose, random: &mut TestRng) -> Pose {
    rest.changed(|locals, _| {
        for (local, Joint { socket, .. }) in locals.iter_mut().zip(rest.skeleton().joints()) {
            let mut between = |low: f64, high: f64| random.random_range(low..high);
            local.turn = match socket.freedom {
                Freedom::Hinge { limits, .. } => socket.at_angle(between(limits.low, limits.high)),
                Freedom::Ball { cone, twist, .. } => {
                    let axis = DQuat::from_rotation_y(between(0.0, TAU)) * DVec3::X;
                    let roll = DQuat::from_rotation_y(between(twist.low.max(-PI), twist.high.min(PI)));
                    socket.at_rotation(DQuat::from_axis_angle(axis, between(0.0, cone)) * roll, 0.0)
                }
            };
        }
    })
}

fn seeded() -> TestRng {
    TestRng::deterministic_rng(RngAlgorithm::ChaCha)
}

fn reach_tip(pose: &Pose, method: Method, goal: Goal) -> Pose {
    let end = pose.locals().len() - 1;
    reach(pose, end, end, Some(method), goal)
}

fn at(target: DVec3) -> Goal {
    Goal { target, pole: None, rotation: None }
}

/// Measured from the bones' directions, not by the code that enforces the limits.
#[track_caller]
fn assert_within_limits(pose: &Pose) {
    for (local, joint) in pose.locals().iter().zip(pose.skeleton().joints()) {
        let rotation = local.turn.rotation;
        assert_eq!(local.offset, joint.offset);
        match joint.socket.freedom {
            Freedom::Hinge { axis, limits } => {
                assert!((limits.low..=limits.high).contains(&local.turn.angle));
                assert!(rotation.abs_diff_eq(DQuat::from_axis_angle(axis, local.turn.angle), 1e-9));
            }
            Freedom::Ball { cone, twist, .. } => {
                assert!((rotation * DVec3::Y).y >= libm::cos(cone) - 1e-9);
                assert!(2.0 * libm::atan(rotation.y / rotation.w).abs() <= twist.high + 1e-9);
            }
        }
    }
}

#[test]
fn each_method_meets_random_reachable_targets() {
    for (kind, rest) in six_bone_limbs().iter().enumerate() {
        for method in ITERATIVE {
            let mut random = seeded();
            let (mut met, mut met_unaided) = (0, 0);
            for _ in 0..1000 {
                let target = random_pose(rest, &mut random).position(6);
                let solved = reach_tip(rest, method, at(target));
                assert_within_limits(&solved);
                met += usize::from(solved.position(6).distance(target) <= 6e-3);

                // The same, without the least-squares finish that all methods share.
                let chain = Chain::new(rest, &[0, 1, 2, 3, 4, 5, 6]);
                let starts = (2..=RESTARTS).map(|number| start::scattered(&chain, number, target));
                let mut starts = std::iter::once(start::first(&chain, target, None, 1.0)).chain(starts);
                met_unaided +=
                    usize::from(starts.any(|start| iterate(start, method, target).miss(target) <= 6e-3));
            }
            let report = format!("limb {kind}, {method:?}: {met} of 1000, {met_unaided} unaided");
            println!("{report}");
            assert!(met >= 990 && met_unaided >= 990, "{report}");
        }
    }
}

#[test]
fn two_bones_are_solved_exactly() {
    let slanted = DVec3::new(0.6, 0.48, 0.64);
    for freedoms in [
        [Freedom::FREE; 2],
        [Freedom::FREE, hinge(DVec3::X, -2.5, 0.0)],
        [hinge(DVec3::Z, -1.0, 1.0), hinge(DVec3::Z, -2.0, 2.0)],
        [hinge(DVec3::Y, -3.0, 3.0), hinge(slanted, -3.0, 3.0)],
    ] {
        let (rest, mut random) = (limb(&freedoms), seeded());
        for _ in 0..200 {
            let target = random_pose(&rest, &mut random).position(2);
            let chain = Chain::new(&rest, &[0, 1, 2]);
            let solutions = [1.0, -1.0].map(|way| analytic::solution(&chain, target, None, way));
            assert!(solutions.iter().any(|chain| chain.miss(target) < 1e-7), "{freedoms:?} {target}");
            assert_within_limits(&reach_tip(&rest, Method::Analytic, at(target)));
        }
    }
}

#[test]
fn a_moving_target_moves_every_joint_smoothly() {
    // Round the root twice, through the chain's own line on both sides, and in and out of reach.
    let flat =
        |t: f64| DQuat::from_rotation_z(2.0 * TAU * t) * DVec3::Y * (0.75 + 0.4 * libm::sin(3.0 * TAU * t));
    let spatial = |t: f64| flat(t) + DVec3::Z * (0.3 + 0.1 * libm::cos(TAU * t));
    let limbs = [
        limb(&[Freedom::FREE; 2]),
        limb(&[Freedom::FREE; 6]),
        limb(&[FREE_HINGE; 2]),
        limb(&[FREE_HINGE; 4]),
        limb(&[Freedom::FREE, hinge(DVec3::X, 0.0, 2.6), ball(0.8, 0.3), hinge(DVec3::X, 0.0, 1.5)]),
    ];
    for (kind, rest) in limbs.iter().enumerate() {
        let bones = rest.locals().len() - 1;
        for method in ITERATIVE.into_iter().chain((bones == 2).then_some(Method::Analytic)) {
            for path in [&flat as &dyn Fn(f64) -> DVec3, &spatial].into_iter().skip(usize::from(kind == 4)) {
                let solved =
                    |step: i32| reach_tip(rest, method, at(path(f64::from(step) / 1500.0) * bones as f64));
                let poses: Vec<Pose> = (0..1500).map(solved).collect();
                for (step, pair) in poses.windows(2).enumerate() {
                    let jump =
                        (0..=bones).map(|joint| pair[0].position(joint).distance(pair[1].position(joint)));
                    let jump = jump.fold(0.0, f64::max) / bones as f64;
                    // The target moves by 0.01. A knee leaves the straight as the square root of that.
                    assert!(jump < 0.07, "limb {kind}, {method:?}, step {step}: {jump}");
                }
            }
        }
    }
}

#[test]
fn out_of_reach_it_points_at_the_target() {
    let (rest, mut random) = (limb(&[Freedom::FREE; 6]), seeded());
    let direction = DVec3::new(2.0, -1.0, 2.0) / 3.0;
    for method in ITERATIVE {
        for distance in [6.0, 6.001, 9.0, 1e9] {
            let solved = reach_tip(&random_pose(&rest, &mut random), method, at(direction * distance));
            assert!(solved.position(6).distance(direction * 6.0) < 1e-6, "{method:?} {distance}");
        }
    }
}

#[test]
fn out_of_reach_every_joint_holds_still() {
    let (rest, direction) = (limb(&[Freedom::FREE; 2]), DVec3::new(2.0, -1.0, 2.0) / 3.0);
    for method in ITERATIVE.into_iter().chain([Method::Analytic]) {
        let [near, far] = [2.5, 40.0].map(|distance| reach_tip(&rest, method, at(direction * distance)));
        assert!(near.position(2).distance(direction * 2.0) < 1e-6, "{method:?}");
        for (near, far) in near.locals().iter().zip(far.locals()) {
            assert!(near.turn.rotation.angle_between(far.turn.rotation) < 1e-5, "{method:?}");
        }
    }
}

#[test]
fn a_straight_chain_bends_to_a_target_on_its_own_line() {
    let cases = ITERATIVE.into_iter().flat_map(|method| [(method, 2), (method, 6)]);
    for (method, bones) in cases.chain([(Method::Analytic, 2)]) {
        for share in [0.9, 0.5, -0.5] {
            let target = DVec3::Y * share * bones as f64;
            let solved = reach_tip(&limb(&vec![Freedom::FREE; bones]), method, at(target));
            assert!(solved.position(bones).distance(target) < 1e-3, "{method:?} {bones} {share}");
        }
    }
}

#[test]
fn the_elbow_points_at_the_pole() {
    for freedoms in [[Freedom::FREE; 2], [Freedom::FREE, hinge(DVec3::X, 0.0, 3.0)], [FREE_HINGE; 2]] {
        let rest = limb(&freedoms);
        for method in ITERATIVE.into_iter().chain([Method::Analytic]) {
            for side in [-1.0, 1.0] {
                let goal = Goal { pole: Some(DVec3::Y * 5.0 * side), ..at(DVec3::X * 1.2) };
                let elbow = reach_tip(&rest, method, goal).position(1);
                // A triangle with sides 1.2, 0.8 and 1.2.
                let along = (1.44 + 1.44 - 0.64) / 2.4;
                let expected = DVec3::new(along, side * f64::sqrt(1.44 - along * along), 0.0);
                assert!(elbow.distance(expected) < 1e-6, "{method:?} {side}: {elbow}");
            }
        }
    }
}

#[test]
fn an_arm_of_hinges_meets_a_rotation_too() {
    let (y, z) = (DVec3::Y, DVec3::Z);
    let (rest, mut random) = (limb(&[y, z, z, y, z, y].map(|axis| hinge(axis, -2.5, 2.5))), seeded());
    let met = |_: &i32| {
        let wanted = random_pose(&rest, &mut random).placed()[5];
        let goal = Goal { rotation: Some(wanted.rotation), ..at(wanted.transform.translation) };
        let solved = reach(&rest, 5, 5, None, goal).placed()[5];
        assert!(solved.transform.translation.distance(goal.target) < 1e-3);
        solved.transform.abs_diff_eq(wanted.transform, 1e-4)
    };
    let met = (0..100).filter(met).count();
    assert!(met >= 95, "{met}");
}

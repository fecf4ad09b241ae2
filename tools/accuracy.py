#!/usr/bin/env python3
"""Prints the table under "Accuracy" in docs/physics.md: the error of Anim and of MuJoCo against closed forms.

Both run at their defaults. Needs `pip install mujoco`.
"""

import argparse
import importlib
import json
import math
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

G = 9.81
RATES = (24, 60)
FLOOR = '<geom type="plane" size="0 0 1" friction="{}"/>'


class Model(Protocol):
    body_subtreemass: Sequence[float]


class Data(Protocol):
    """What is read of MuJoCo's state."""

    model: Model
    energy: Sequence[float]
    qpos: Sequence[float]
    qvel: Sequence[float]


@dataclass(frozen=True)
class Problem:
    name: str
    exact: float
    seconds: float
    # Defines `answer`.
    script: str
    # What is in MuJoCo's `worldbody`, where z is up; its first velocities; and its answer, from its data.
    model: str | None = None
    velocities: tuple[float, ...] = ()
    answer: Callable[[Data], float] | None = None
    gravity: float = G


def free(geom: str, position: str = "0 0 0") -> str:
    return f'<body pos="{position}"><freejoint/><geom {geom}/></body>'


def reach(data: Data) -> float:
    """The height that the energy of all the bodies would lift them to."""
    return float(sum(data.energy) / (G * data.model.body_subtreemass[0]))


PROBLEMS = [
    Problem(
        "A pendulum let go from level: its energy after a minute",
        exact=1,
        seconds=60,
        script="""body bob(position: (1, 1, 0)) { sphere(0.02) }
            hinge pin(b: bob, anchor: (0, 1, 0), axis: (0, 0, 1))
            answer = bob.position.y + (length(bob.velocity)^2 + 0.4 * 0.02^2 * length(bob.spin)^2) / (2 * 9.81)""",
        model='<body pos="0 0 1"><joint axis="0 1 0"/><geom size="0.02" pos="1 0 0"/></body>',
        answer=reach,
    ),
    Problem(
        "A double pendulum, likewise",
        exact=1.5,
        seconds=60,
        script="""body bob(count: 2, position: (1 + self.id, 1.5, 0)) { sphere(0.02) }
            hinge top(b: bob[0], anchor: (0, 1.5, 0), axis: (0, 0, 1))
            hinge elbow(a: bob[0], b: bob[1], anchor: (1, 1.5, 0), axis: (0, 0, 1))
            answer = mean([b.position.y + (length(b.velocity)^2 + 0.00016 * b.spin.z^2) / 19.62 for b in bob])""",
        model="""<body pos="0 0 1.5"><joint axis="0 1 0"/><geom size="0.02" pos="1 0 0"/>
            <body pos="1 0 0"><joint axis="0 1 0"/><geom size="0.02" pos="1 0 0"/></body></body>""",
        answer=reach,
    ),
    Problem(
        "A weight on a coil: its swing after 30 s",
        exact=G / 100,
        seconds=30,
        script="""body weight(mass: 1) { sphere(0.1) }
            coil wire(b: weight, anchor: (0, 1, 0), stiffness: 100)
            answer = sqrt((weight.position.y + 0.0981)^2 + weight.velocity.y^2 / 100)""",
        model='<body><joint type="slide" axis="0 0 1" stiffness="100"/><geom size="0.1" mass="1"/></body>',
        answer=lambda data: math.hypot(data.qpos[0] + G / 100, data.qvel[0] / 10),
    ),
    Problem(
        "The same spring written as a rule",
        exact=G / 100,
        seconds=30,
        script="""body weight(mass: 1) { rules { force(-100 * self.position) }; sphere(0.1) }
            answer = sqrt((weight.position.y + 0.0981)^2 + weight.velocity.y^2 / 100)""",
    ),
    Problem(
        "A disc at 50 radians a second: its spin after 10 s",
        exact=50,
        seconds=10,
        script="body disc(spin: (0, 50, 0)) { cylinder(0.5, 0.1) }\nanswer = disc.spin.y",
        model=free('type="cylinder" size="0.5 0.05"'),
        velocities=(0, 0, 0, 0, 0, 50),
        answer=lambda data: data.qvel[5],
        gravity=0,
    ),
    Problem(
        "A box that tumbles about its middle axis: its energy after 10 s",
        exact=(0.13 * 0.1**2 + 0.1 * 10**2) / 2,
        seconds=10,
        script="""body box(spin: (0.1, 10, 0), mass: 12) { cube((0.1, 0.2, 0.3)) }
            own = inverse(box.rotation) * box.spin
            answer = dot(own * own, (0.13, 0.1, 0.05)) / 2""",
        model=free('type="box" size="0.05 0.1 0.15" mass="12"'),
        velocities=(0, 0, 0, 0.1, 10, 0),
        answer=lambda data: data.energy[1],
        gravity=0,
    ),
    Problem(
        "A box with a bounce of 0.8: its second height",
        exact=0.64 * 3,
        seconds=1,
        script="""body ground(fixed: true) { plane(10) }
            body box(position: (0, 3.5, 0), bounce: 0.8) { cube() }
            answer = box.position.y - 0.5 + box.velocity.y^2 / (2 * 9.81)""",
    ),
    Problem(
        "A row of four struck by a fifth: the last one's speed",
        exact=2,
        seconds=1,
        script="""body striker(position: (-1, 0, 0), velocity: (2, 0, 0), bounce: 1) { sphere(0.1) }
            body ball(count: 4, position: (0.2 * self.id, 0, 0), bounce: 1) { sphere(0.1) }
            answer = ball[3].velocity.x""",
        gravity=0,
    ),
    Problem(
        "A block that slides to a stop: how far",
        exact=4**2 / (2 * 0.5 * G),
        seconds=2,
        script="""body ground(fixed: true) { plane(20) }
            body block(position: (0, 0.1, 0), velocity: (4, 0, 0)) { cube((1, 0.2, 1)) }
            answer = block.position.x""",
        model=FLOOR.format(0.5) + free('type="box" size="0.5 0.5 0.1" friction="0.5"', "0 0 0.1"),
        velocities=(4,),
        answer=lambda data: data.qpos[0],
    ),
    Problem(
        "A pool ball struck with no spin: its speed once it rolls",
        exact=3 * 5 / 7,
        seconds=2,
        script="""body ground(fixed: true) { plane(20) }
            body ball(position: (0, 0.028, 0), velocity: (3, 0, 0)) { sphere(0.028) }
            answer = ball.velocity.x""",
        model=FLOOR.format(0.5) + free('size="0.028" friction="0.5"', "0 0 0.028"),
        velocities=(3,),
        answer=lambda data: data.qvel[0],
    ),
    Problem(
        "A box that slides over ten seams: its speed",
        exact=5,
        seconds=2,
        script="""body tile(count: 12, fixed: true, position: (self.id, -0.5, 0), friction: 0) { cube() }
            body box(position: (0, 0.25, 0), velocity: (5, 0, 0), friction: 0) { cube(0.5) }
            answer = box.velocity.x""",
        model="".join(f'<geom type="box" size="0.5 0.5 0.5" pos="{x} 0 -0.5" condim="1"/>' for x in range(12))
        + free('type="box" size="0.25 0.25 0.25" condim="1"', "0 0 0.25"),
        velocities=(5,),
        answer=lambda data: data.qvel[0],
    ),
    Problem(
        "A tonne on a 10 cm block: the height of its underside",
        exact=0.1,
        seconds=4,
        script="""body ground(fixed: true) { plane(10) }
            body block(position: (0, 0.05, 0)) { cube(0.1) }
            body crate(position: (0, 0.6, 0)) { cube() }
            answer = crate.position.y - 0.5""",
        model=FLOOR.format(0.5)
        + free('type="box" size="0.5 0.5 0.5"', "0 0 0.6")
        + free('type="box" size="0.05 0.05 0.05"', "0 0 0.05"),
        answer=lambda data: data.qpos[2] - 0.5,
    ),
    Problem(
        "Five 1 cm cubes on each other: their height",
        exact=0.05,
        seconds=4,
        script="""body ground(fixed: true) { plane(10) }
            body die(count: 5, position: (0, 0.005 + 0.01 * self.id, 0)) { cube(0.01) }
            answer = die[4].position.y + 0.005""",
        model=FLOOR.format(0.5)
        + "".join(free('type="box" size="0.005 0.005 0.005"', f"0 0 {0.045 - 0.01 * k}") for k in range(5)),
        answer=lambda data: data.qpos[2] + 0.005,
    ),
    Problem(
        "A ball hit by a thin keyframed bat at 10 m/s: its speed",
        exact=2 * 12.5 * 0.8,
        seconds=0.25,
        script="""node arm(rotation: euler(y: 12.5 * time))
            body bat(ride: arm, friction: 0) { translate(x: 0.5); cube((1, 0.1, 0.005)) }
            body ball(position: euler(y: 100deg) * (0.8, 0, 0), bounce: 1, friction: 0) { sphere(0.02) }
            answer = length(ball.velocity)""",
        gravity=0,
    ),
]


def in_anim(anim: str, problem: Problem, rate: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder) / "problem.anim"
        script.write_text(f"scene(fps: {rate}, gravity: (0, -{problem.gravity}, 0))\n{problem.script}\n", "utf-8")
        frame = str(round(problem.seconds * rate))
        command = [anim, "eval", str(script), "answer", "--frame", frame, "--format", "json"]
        return float(json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["values"][0])


def in_mujoco(problem: Problem) -> float | None:
    if problem.model is None or problem.answer is None:
        return None
    mujoco = importlib.import_module("mujoco")
    options = f'<option gravity="0 0 -{problem.gravity}"><flag energy="enable"/></option>'
    model = mujoco.MjModel.from_xml_string(f"<mujoco>{options}<worldbody>{problem.model}</worldbody></mujoco>")
    data = mujoco.MjData(model)
    data.qvel[: len(problem.velocities)] = problem.velocities
    mujoco.mj_step(model, data, round(problem.seconds / model.opt.timestep))
    mujoco.mj_forward(model, data)
    return float(problem.answer(data))


def error(found: float | None, exact: float) -> str:
    if found is None:
        return ""
    percent = 100 * abs(found / exact - 1)
    return "under 0.01%" if percent < 0.01 else f"{float(f'{percent:.2g}'):g}%"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("anim", help="the program")
    anim = parser.parse_args().anim
    print("| Problem | Exact | Anim's error | MuJoCo's |\n|---|---|---|---|")
    for problem in PROBLEMS:
        worst = max((in_anim(anim, problem, rate) for rate in RATES), key=lambda it: abs(it - problem.exact))
        errors = [error(found, problem.exact) for found in (worst, in_mujoco(problem))]
        print(f"| {problem.name} | {problem.exact:.4g} | {errors[0]} | {errors[1]} |")


if __name__ == "__main__":
    main()

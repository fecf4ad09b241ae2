#!/usr/bin/env python3
"""Does the work of the particles and springs of docs/performance.md with Numba, which must be installed.

Prints each one's result, its time once compiled, and the time that compiling took.
"""

import math
import time
from collections.abc import Callable

import numpy as np
from numba import njit, prange


def particles(count: int = 1_000_000, steps: int = 120) -> float:
    """The mean height of dust under gravity, drag and a swirl, which bounces on the floor."""
    x, y, z = np.zeros(count), np.empty(count), np.zeros(count)
    vx, vy, vz = np.empty(count), np.empty(count), np.empty(count)
    for i in prange(count):
        lift = i * 0.5698402909980532 % 1
        y[i], vy[i] = 1 + lift, 4 + 4 * lift
        vx[i], vz[i] = 4 * (i * 0.6180339887498949 % 1) - 2, 4 * (i * 0.7548776662466927 % 1) - 2
    dt = 1 / 60
    for _ in range(steps):
        for i in prange(count):
            u, v, w = vx[i], vy[i], vz[i]
            drag = 0.1 * math.sqrt(u * u + v * v + w * w)
            bounced = -0.6 * v if (y[i] < 0) & (v < 0) else v
            u, v, w = (
                u - (drag * u + 0.5 * z[i]) * dt,
                bounced - (9.81 + drag * v) * dt,
                w - (drag * w - 0.5 * x[i]) * dt,
            )
            vx[i], vy[i], vz[i] = u, v, w
            x[i], y[i], z[i] = x[i] + u * dt, y[i] + v * dt, z[i] + w * dt
    return float(y.mean())


def springs(side: int = 64, steps: int = 1500) -> float:
    """The mean height of a sheet of masses and springs that hangs by its first row."""
    count, gap, dt = side * side, 1 / side, 0.0002
    place, speed, force = np.zeros((count, 3)), np.zeros((count, 3)), np.zeros((count, 3))
    links = []
    for at in range(count):
        place[at, 0], place[at, 2] = at % side * gap, at // side * gap
        if at % side + 1 < side:
            links.append((at, at + 1))
        if at + side < count:
            links.append((at, at + side))
    for _ in range(steps):
        for at in range(count):
            force[at, 0], force[at, 1], force[at, 2] = -2 * speed[at, 0], -9.81 - 2 * speed[at, 1], -2 * speed[at, 2]
        for a, b in links:
            apart = (place[b, 0] - place[a, 0], place[b, 1] - place[a, 1], place[b, 2] - place[a, 2])
            length = math.sqrt(apart[0] ** 2 + apart[1] ** 2 + apart[2] ** 2)
            tension = 100000 * (length - gap) / length
            for axis in range(3):
                force[a, axis] += tension * apart[axis]
                force[b, axis] -= tension * apart[axis]
        for at in range(side, count):
            for axis in range(3):
                speed[at, axis] += dt * force[at, axis]
                place[at, axis] += dt * speed[at, axis]
    return float(place[:, 1].mean())


def timed(work: Callable[[], float]) -> tuple[float, float]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def main() -> None:
    for work, is_parallel in ((particles, True), (springs, False)):
        compiled = njit(work, parallel=is_parallel)
        first, result = timed(compiled)
        best = min(timed(compiled)[0] for _ in range(3))
        print(f"{work.__name__}: {result:.9g} in {best:.3f} s, after {first - best:.1f} s of compiling")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Measures a build of anim, and prints a table for docs/performance.md.

It takes about two minutes on two cores, and its times mean little unless the machine is otherwise idle. The exit
status is 1 if a figure misses its goal. The `window` group needs Xvfb.
"""

import argparse
import contextlib
import json
import mmap
import os
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import generated

HERE = Path(__file__).resolve().parent
# Of a scene, only this many frames are timed, so that a slow one cannot take all the time.
FRAMES = 120
# Ten times the work may take this many times as long: more than ten, for sorting and for the cache.
MOST_GROWTH = 15
WINDOW_PATIENCE_SECONDS = 10


@dataclass
class Row:
    case: str
    figure: str
    goal: str = ""
    is_met: bool = True

    def __str__(self) -> str:
        return f"| {self.case} | {self.figure} | {self.goal}{'' if self.is_met else ': missed'} |"


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


@dataclass
class Anim:
    program: Path
    # Where generated scripts and exports go.
    folder: Path

    def run(self, *arguments: object) -> Run:
        command = [str(word) for word in (self.program, *arguments)]
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            start = time.perf_counter()
            process = subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            errors.seek(0)
            if process.returncode != 0:
                sys.exit(f"{' '.join(command)} failed:\n{errors.read()}")
            return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read())

    def best(self, *arguments: object) -> Run:
        return min((self.run(*arguments) for _ in range(3)), key=lambda run: run.seconds)

    def frame_ms(self, script: Path, frames: int, *options: object) -> float:
        report = self.run("bench", script, "--frames", f"0..{frames}", "--format", "json", *options).output
        return float(json.loads(report)["median_ms"])

    def write(self, text: str, name: str = "generated.anim") -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name


def scenes(anim: Anim) -> Iterator[Row]:
    """The median frame of each scene here, at its own size and quality, and of the slowest example."""
    for script in sorted(HERE.glob("*.anim")):
        yield Row(f"A frame of `{script.name}`", f"{anim.frame_ms(script, FRAMES):.1f} ms")
    examples = sorted((HERE.parent.parent / "scripts").glob("*.anim"))
    worst, name = max((anim.frame_ms(script, FRAMES // 4), script.name) for script in examples)
    yield Row(f"A frame of the slowest example, `{name}`", f"{worst:.1f} ms", "16.7 ms", worst <= 16.7)


def effects(anim: Anim) -> Iterator[Row]:
    """What each adds to a frame of one scene, which is timed again beside it."""
    plain = anim.write(generated.staged("", "", ""), "plain.anim")
    for name, *changes in generated.EFFECTS:
        changed = anim.write(generated.staged(*changes))
        pairs = [(anim.frame_ms(plain, 12), anim.frame_ms(changed, 12)) for _ in range(3)]
        before, after = min(first for first, _ in pairs), min(second for _, second in pairs)
        yield Row(name, f"{after - before:+.1f} ms, {after / before:.1f} times {before:.1f} ms")


def threads(anim: Anim) -> Iterator[Row]:
    for name in ["blocks.anim", "balls.anim"]:
        pairs = [[anim.frame_ms(HERE / name, 30, "--threads", count) for count in (1, 2)] for _ in range(3)]
        gain = min(one for one, _ in pairs) / min(two for _, two in pairs)
        yield Row(f"Two threads against one, on `{name}`", f"{gain:.2f} times", "1.7 times", gain >= 1.7)


def manim(anim: Anim) -> Iterator[Row]:
    """One film from script to MP4, by each program in turn."""
    if not shutil.which("manim"):
        yield Row("Against Manim", "left out, as `manim` is not on PATH")
        return
    peer = Anim(Path("manim"), anim.folder)
    ours = anim.best("render", HERE / "glyphs.anim", "-o", "glyphs.mp4").seconds
    theirs = peer.best("-r", "1920,1080", "--fps", 60, "--disable_caching", HERE / "glyphs_manim.py", "Glyphs").seconds
    figure = f"{ours:.1f} s, and Manim {theirs:.1f} s: {theirs / ours:.1f} times as fast"
    yield Row("`glyphs.anim` to 5 s of MP4", figure, "10 times", theirs >= 10 * ours)


def sums(anim: Anim) -> Iterator[Row]:
    """Whole processes that draw nothing."""
    for script in sorted(HERE.glob("sums/*.anim")):
        run = anim.best("eval", script, "result", "--frame", FRAMES, "--limit", "checkpoints=1K")
        yield Row(f"`sums/{script.name}` at frame {FRAMES}", f"{run.seconds:.2f} s, {run.megabytes:.0f} MB")
    seconds = anim.best("check", anim.write(generated.lines(10_000))).seconds
    yield Row("Checking 10,000 lines", f"{seconds * 1000:.0f} ms", "200 ms", seconds <= 0.2)


def growth(anim: Anim) -> Iterator[Row]:
    for case in generated.GROWTH:
        small, large = (
            anim.run(case.command[0], anim.write(case.script(count)), *case.command[1:])
            for count in (case.count, 10 * case.count)
        )
        longer, larger = large.cpu_seconds / small.cpu_seconds, large.megabytes / small.megabytes
        yield Row(
            f"Ten times {case.count:,} {case.name}",
            f"{longer:.1f} times the CPU time, {larger:.1f} the memory",
            f"{MOST_GROWTH}, {case.most_memory}",
            longer <= MOST_GROWTH and larger <= case.most_memory,
        )


def memory(anim: Anim) -> Iterator[Row]:
    script = anim.write(generated.endless(100_000))
    short, long = (anim.run("bench", script, "--frames", f"0..{end}").megabytes for end in (1000, 100_000))
    figure = f"{long:.0f} MB, against {short:.0f} MB for 1,000"
    yield Row("100,000 frames of a small flock", figure, "16 MB more", long <= short + 16)


@contextlib.contextmanager
def running(command: list[str], environment: dict[str, str] | None = None) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def wait_for_colour(screen: mmap.mmap, rgb: int | None) -> float:
    """When a pixel near the top of the screen, which is in XWD format, is first seen in this colour, or in none."""
    header, width, line, colours = (struct.unpack_from(">I", screen, 4 * field)[0] for field in (0, 4, 12, 19))
    pixel = header + 12 * colours + 100 * line + 4 * (width // 2)
    deadline = time.perf_counter() + WINDOW_PATIENCE_SECONDS
    while struct.unpack_from("<I", screen, pixel)[0] & 0xFFFFFF != (rgb or 0):
        if time.perf_counter() > deadline:
            sys.exit("the window never showed the picture")
        time.sleep(0.001)
    return time.perf_counter()


def cpu_seconds(process: int) -> float:
    tasks = Path(f"/proc/{process}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def window(anim: Anim) -> Iterator[Row]:
    if not shutil.which("Xvfb"):
        yield Row("The window", "not measured: Xvfb is not installed")
        return
    starts, reloads = [], []
    xvfb = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "1280x720x24", "-fbdir", str(anim.folder)]
    with running(xvfb) as server:
        assert server.stdout
        environment = os.environ | {"DISPLAY": f":{int(server.stdout.readline())}"}
        with (anim.folder / "Xvfb_screen0").open("rb") as file:
            screen = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        for _ in range(5):
            script = anim.write(generated.small(0x203040))
            start = time.perf_counter()
            with running([str(anim.program), str(script)], environment):
                starts.append(wait_for_colour(screen, 0x203040) - start)
                time.sleep(0.3)
                start = time.perf_counter()
                anim.write(generated.small(0x504030), "saved").replace(script)
                reloads.append(wait_for_colour(screen, 0x504030) - start)
            wait_for_colour(screen, None)
        with running([str(anim.program), str(script), "--frame", "0"], environment) as player:
            start, spent = wait_for_colour(screen, 0x504030), cpu_seconds(player.pid)
            time.sleep(4)
            share = 100 * (cpu_seconds(player.pid) - spent) / (time.perf_counter() - start)
    first = 1000 * statistics.median(starts)
    yield Row("From starting to the first picture", f"{first:.0f} ms", "100 ms", first <= 100)
    yield Row("From a save to the new picture", f"{1000 * statistics.median(reloads):.0f} ms")
    yield Row("A paused window", f"{share:.2f}% of a core", "1%", share <= 1)


GROUPS: dict[str, Callable[[Anim], Iterator[Row]]] = {
    group.__name__: group for group in (scenes, effects, threads, manim, sums, window, memory, growth)
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)} (default: all)")
    parser.add_argument("--anim", type=Path, help="the program to measure (default: a fresh release build)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.groups if name not in GROUPS]:
        parser.error(f"there is no group {unknown[0]!r}")
    root = HERE.parent.parent
    if not arguments.anim:
        subprocess.run(["cargo", "build", "--release"], cwd=root, check=True)
    program = arguments.anim or root / os.environ.get("CARGO_TARGET_DIR", "target") / "release/anim"

    print("| Case | Figure | Goal |\n|---|---|---|")
    all_met = True
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.groups or GROUPS:
            for row in GROUPS[name](Anim(program.resolve(), Path(folder))):
                print(row, flush=True)
                all_met &= row.is_met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())

"""The scripts that run.py writes, most of them at more than one size."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent


def small(background: int) -> str:
    return f"""scene(background: #{background:06x})
translate(y: keyframes(repeat: bounce) {{ 0: 1, 0.6s: 0 via ease_in }})
color(tomato); sphere(0.5)
camera(position: (0, 1, 8))
"""


def lines(count: int) -> str:
    """Values, functions, keyframes and nodes in equal parts. Each node needs one of the other three."""
    return "".join(
        f"""size{i} = 0.2 + {i % 7} / 50 + 0.1 * sin(time + {i})
define sway{i}(t, k) = k * cos(2 * t + {i}) + size{i}
lift{i} = keyframes {{ 0: 0, {20 + i % 9}: {1 + i % 4} via ease_out, 60: 0 via ease_in }}
node part{i}(position: ({i % 50}, lift{i}, sway{i}(time, 0.5))) {{ color(hsl({i}deg, 0.7, 0.6)); cube(size{i}) }}
"""
        for i in range(count // 4)
    )


def nodes(count: int) -> str:
    """A row of nodes and a row of children, each of which is read by its index."""
    return f"""n = {count // 2}
for i in 0..n {{ node bead(position: (i / n, sin(i + time), 0)) {{ sprite(0.01) }} }}
node rack {{ for i in 0..n {{ node peg(position: (i / n, 2, 0)) {{ sprite(0.01) }} }} }}
for i in 0..n {{ push; translate(mix(bead[i].position, rack.peg[i].position, 0.5)); sprite(0.01); pop }}
camera(position: (0, 0, 8))
"""


def keys(count: int) -> str:
    listed = "\n".join(f"{3 * i}: ({i % 7}, {i % 11}, {i % 13})" for i in range(count))
    return f"""place = keyframes(curve: natural) {{\n{listed}\n}}
result = mean([at(place, frame: f) for f in 0..{3 * count}])
"""


def triangles(count: int) -> str:
    """A sheet that is made afresh on every frame."""
    side = round(math.sqrt(count / 2)) + 1
    return f"""n = {side}
surface([[(x / n, 0.1 * sin(9 * x / n + time), z / n) for x in 0..n] for z in 0..n])
camera(position: (0.5, 1, 2), target: (0.5, 0, 0.5))
"""


def endless(frames: int) -> str:
    return f"""scene(frames: {frames}, size: (32, 18))
actor bird(count: 20, position: random_direction(), max_speed: 2) {{
  rules {{ flock(bird, goal: (0, 0, 0)) }}
  sprite(0.3)
}}
camera(position: (0, 0, 12))
"""


def resized(name: str) -> Callable[[int], str]:
    """A script of this folder, with another value for its `param n`."""

    def script(count: int) -> str:
        before, after = (HERE / name).read_text().split("param n = ")
        return f"{before}n = {count}\n" + after.split("\n", 1)[1]

    return script


@dataclass
class Growth:
    name: str
    count: int
    script: Callable[[int], str]
    # The script's path goes after the first word.
    command: list[str]
    # How many times the memory ten times the count may take.
    most_memory: float = 11


DRAW = ["bench", "--frames", "0..10", "--size", "320x180"]
STEP = ["eval", "result", "--frame", "30", "--limit", "checkpoints=1K"]
GROWTH = [
    Growth("lines", 10_000, lines, ["check"]),
    Growth("nodes", 10_000, nodes, DRAW),
    Growth("keys", 20_000, keys, ["eval", "result"]),
    Growth("triangles", 100_000, triangles, DRAW),
    Growth("frames of an export", 1000, endless, ["render", "-o", "film.apng"], most_memory=1.5),
    Growth("drops", 200_000, resized("sums/fountain.anim"), STEP),
    Growth("fish", 20_000, resized("sums/school.anim"), STEP),
]


def staged(whole: str, floor: str, balls: str) -> str:
    """A floor and twelve balls in the sun, with statements for the whole scene, the floor and the balls."""
    return f"""
        tiles = image(256, 256, (x, y) => rgb(0.5 + 0.2 * sin(x / 4), 0.5 + 0.2 * sin(y / 4), 0.9))
        {whole if "sun(" in whole or "sky(" in whole else "sun(); " + whole}
        {"" if "camera(" in whole else "camera((0, 5, 11))"}
        push; color(silver); {floor}; plane(40); pop
        {balls}
        for k in 0..12 {{ push; rotate_y(k * 30deg + time); translate(5, 1); sphere(1); pop }}
    """.replace("; ;", ";")


HUNDRED_LAMPS = "for i in 0..100 {{ lamp((i % 10 * 2 - 9, 0.2, floor(i / 10) * 2 - 13), strength: 0.03, shadows: {}) }}"
# Each is a name, and the arguments of `staged`.
EFFECTS = [
    ("Metal, or a coat", "", "", "material(metal: 1, coat: 1)"),
    ("A texture on the floor", "", "texture(tiles, tiles: 8)", ""),
    ("The same with a normal map", "", "texture(tiles, normals: tiles, tiles: 8)", ""),
    ("Fog", "fog(gray)", "", ""),
    ("An environment", "environment(tiles)", "", ""),
    ("A sky", "sky()", "", ""),
    ("A sun with a size", "sun(size: 5deg)", "", ""),
    ("A lamp that reaches everything", "lamp((0, 4, 0), strength: 20)", "", ""),
    ("The same with a size", "lamp((0, 4, 0), strength: 20, size: 0.5)", "", ""),
    ("A hundred small lamps", HUNDRED_LAMPS.format("true"), "", ""),
    ("The same without shadows", HUNDRED_LAMPS.format("false"), "", ""),
    ("Thin glass", "", "", "material(glass: 1, thin: true)"),
    ("Solid glass", "", "", "material(glass: 1)"),
    ("A mirror floor", "", "material(mirror: 0.3)", ""),
    ("A rough mirror floor", "", "material(mirror: 0.3, roughness: 0.2)", ""),
    ("Occlusion", "occlusion()", "", ""),
    ("Bloom", "bloom()", "", "material(emit: orange)"),
    ("Depth of field", "camera((0, 5, 11), aperture: 0.3)", "", ""),
]

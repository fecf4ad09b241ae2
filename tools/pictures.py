#!/usr/bin/env python3
"""Makes docs/gallery.md with its pictures, the pages' pictures of examples, and the GIFs. Needs Pillow."""

import argparse
import itertools
import re
import subprocess
import tempfile
from pathlib import Path

from PIL import Image

PROJECT = Path(__file__).resolve().parent.parent
SCRIPTS = PROJECT / "scripts"
PICTURES = PROJECT / "docs/pictures"
THUMBNAILS = PICTURES / "gallery"
COLUMNS = 3

# An example that is not named here goes under "More".
TOPICS = {
    "First steps": "spinning_cube bouncing_ball waving_figure car train multiplane",
    "Shapes and text": "shapes wave_surface growing_plant explainer",
    "Explainers": (
        "framed_terms warped_grid set_operations magnifier opening_angle labelled_curves areas_under_curves "
        "constant_area sine_from_circle ripple_surface"
    ),
    "Light and materials": "materials night_street daylight",
    "Curves, paths and rotations": "curves easings paths roller_coaster gimbal_lock",
    "Actors, crowds and particles": "t_rex hunt flock doorway fire fireworks goo",
    "Characters": "arm lamp walker spider tube face",
    "Motion editing": "footskate retargeting walk_to_run motion_graph optical_capture",
    "Directing": "crowd hike",
    "Physics": "wall chain cradle suspension bridge trip flag drape tent jelly dam_break flour_sack",
    "Smoke, tearing and breaking": "smoke tearing shatter",
    "Motion that finds itself": "spacetime creature biped",
    "Algorithms written by hand": (
        "integrators spring_cloth jacobian_ik linear_skinning stable_fluids a_star loop_subdivision"
    ),
}
# The frame to show, where two fifths of the way through is not a good one.
FRAMES = {
    "01_squash_and_stretch": 86,
    "02_anticipation": 53,
    "05_follow_through": 27,
    "a_star": 450,
    "areas_under_curves": 130,
    "biped": 200,
    "bridge": 424,
    "constant_area": 400,
    "cradle": 28,
    "creature": 140,
    "dam_break": 45,
    "daylight": 752,
    "explainer": 1000,
    "flock": 215,
    "footskate": 145,
    "framed_terms": 290,
    "growing_plant": 426,
    "hunt": 200,
    "jacobian_ik": 96,
    "labelled_curves": 230,
    "lamp": 0,
    "linear_skinning": 20,
    "loop_subdivision": 50,
    "magnifier": 400,
    "night_street": 290,
    "opening_angle": 219,
    "ripple_surface": 60,
    "set_operations": 590,
    "shatter": 48,
    "sine_from_circle": 390,
    "smoke": 205,
    "spacetime": 103,
    "spring_cloth": 290,
    "stable_fluids": 431,
    "suspension": 392,
    "t_rex": 240,
    "tearing": 41,
    "trip": 142,
    "tube": 319,
    "wall": 122,
    "warped_grid": 750,
}
# Pictures that are a grid of examples: the width of each, and their names.
GRIDS = {
    "biped": (800, "biped"),
    "characters": (400, "arm lamp spider walker tube face"),
    "creature": (800, "creature"),
    "crowds": (400, "hunt flock doorway fire fireworks goo"),
    "deformables": (400, "flag jelly dam_break"),
    "footskate": (800, "footskate"),
    "physics": (400, "wall chain trip"),
    "principles": (400, " ".join(f"principles/{it.stem}" for it in sorted(SCRIPTS.glob("principles/[0-9]*.anim")))),
    "retargeting": (800, "retargeting"),
    "shapes": (1280, "shapes"),
    "shatter": (800, "shatter"),
    "smoke": (800, "smoke"),
    "spacetime": (800, "spacetime"),
}
# Pictures that `anim sheet` makes: the example, and the options.
SHEETS = {
    "motion-graph": ("motion_graph", "--onion --count 16 --size 800x420"),
    "onion": ("bouncing_ball", "--onion --count 27 --frames 0..105 --size 1024x576"),
    "sheet": ("bouncing_ball", "--count 8 --columns 4 --frames 0..150 --size 256x144"),
    "walk-to-run": ("walk_to_run", "--count 4 --columns 4 --frames 0..232 --size 220x260"),
}

INTRODUCTION = """<!-- `tools/pictures.py gallery` writes this page from the scripts' opening comments. -->
# Gallery

Every example in [scripts/](../scripts). `anim demo NAME` plays one, and `anim demo NAME --print` prints it; those that
`use` or `load` a file need a copy of [scripts/parts](../scripts/parts) beside them. The twelve principles play from a
checkout: `anim scripts/principles/07_arcs.anim`. They share [a stage](../scripts/principles/stage.anim).
[Coming from Manim](from-manim.md) lists 17 more explainers.
"""


def sections() -> dict[str, list[Path]]:
    listed = {topic: [SCRIPTS / f"{name}.anim" for name in names.split()] for topic, names in TOPICS.items()}
    listed["More"] = sorted(set(SCRIPTS.glob("*.anim")).difference(*listed.values()))
    listed["The twelve principles of animation"] = sorted(SCRIPTS.glob("principles/[0-9]*.anim"))
    return {topic: scripts for topic, scripts in listed.items() if scripts}


def first_sentence(script: Path) -> str:
    comment = itertools.takewhile(lambda line: line.startswith("// "), script.read_text("utf-8").splitlines())
    text = " ".join(line.removeprefix("// ") for line in comment)
    return re.split(r"(?<=\.) (?![a-z])", text)[0]


def cell(script: Path) -> str:
    link = f"../{script.relative_to(PROJECT).as_posix()}"
    picture = f"![{script.stem}](pictures/gallery/{script.stem}.jpg)"
    return f"{picture}<br>**[{script.stem}]({link})**<br>{first_sentence(script)}"


def still(anim: str, script: Path, width: int, scratch: Path) -> Image.Image:
    """Drawn at twice the size and shrunk, which keeps thin lines and small text clean."""
    frame = FRAMES.get(script.stem)
    if frame is None:
        frame = int(subprocess.check_output([anim, "eval", script, "round(0.4 * duration * fps)"]))
    large, height = scratch / "large.png", width * 9 // 16
    size = f"--size={2 * width}x{2 * height}"
    subprocess.run([anim, "render", script, "-o", large, f"--frame={frame}", size], check=True)
    with Image.open(large) as picture:
        return picture.convert("RGB").resize((width, height), Image.Resampling.LANCZOS)


def thumbnail(anim: str, script: Path, scratch: Path) -> None:
    picture = still(anim, script, 320, scratch)
    picture.save(THUMBNAILS / f"{script.stem}.jpg", quality=85, subsampling=0, optimize=True)


def figures(anim: str, scratch: Path) -> None:
    for name, (width, examples) in GRIDS.items():
        stills = [still(anim, SCRIPTS / f"{example}.anim", width, scratch) for example in examples.split()]
        columns, height = min(len(stills), COLUMNS), stills[0].height
        grid = Image.new("RGB", (columns * width, len(stills) // columns * height))
        for i, picture in enumerate(stills):
            grid.paste(picture, (i % columns * width, i // columns * height))
        grid.save(PICTURES / f"{name}.png", optimize=True)
    for name, (example, options) in SHEETS.items():
        script, sheet = SCRIPTS / f"{example}.anim", PICTURES / f"{name}.png"
        subprocess.run([anim, "sheet", script, "-o", sheet, *options.split()], check=True)


def gallery(anim: str, again: list[str], scratch: Path) -> None:
    THUMBNAILS.mkdir(exist_ok=True)
    page = INTRODUCTION
    for topic, scripts in sections().items():
        page += f"\n## {topic}\n\n{'| ' * COLUMNS}|\n{'|---' * COLUMNS}|\n"
        for start in range(0, len(scripts), COLUMNS):
            page += f"| {' | '.join(map(cell, scripts[start : start + COLUMNS]))} |\n"
        for script in scripts:
            if {"all", script.stem} & set(again) or not (THUMBNAILS / f"{script.stem}.jpg").exists():
                thumbnail(anim, script, scratch)
    (PROJECT / "docs/gallery.md").write_text(page, "utf-8", newline="\n")


def films(anim: str, page: Path, size: str, fps: float, scratch: Path) -> None:
    """A page's nth GIF shows its nth script, at fewer frames a second to keep it small."""
    text = page.read_text("utf-8")
    blocks = re.findall(r"(<!-- continued -->\n)?^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    scripts: list[str] = []
    for continued, label, script in blocks:
        if not label:
            scripts.append(scripts.pop() + script if continued else script)
    for script, picture in zip(scripts, re.findall(r"\]\((\S+\.gif)\)", text), strict=False):
        named = re.match(r"// (\w+\.anim)\n", script)
        file = scratch / (named[1] if named else "film.anim")
        file.write_text(script.replace("scene(", f"scene(fps: {fps}, "), "utf-8")
        subprocess.run([anim, "render", file, "-o", page.parent / picture, "--size", size], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--anim", default="anim", help="the program to render with")
    parser.add_argument("what", choices=["gallery", "figures", "readme", "tutorial"])
    parser.add_argument("again", nargs="*", help="examples to draw again, or `all`; missing ones always are")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.what == "gallery":
            gallery(options.anim, options.again, Path(scratch))
        elif options.what == "figures":
            figures(options.anim, Path(scratch))
        elif options.what == "readme":
            films(options.anim, PROJECT / "README.md", "640x280", 100 / 3, Path(scratch))
        else:
            films(options.anim, PROJECT / "docs/tutorial.md", "360x220", 20, Path(scratch))


if __name__ == "__main__":
    main()

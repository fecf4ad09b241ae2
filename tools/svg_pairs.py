#!/usr/bin/env python3
"""Compares SVG as Anim reads and writes it with what rsvg-convert draws. Needs Pillow and rsvg-convert.

A drawing is shown by both, and Anim's frame is then written as SVG and shown by rsvg-convert too. A flat script gets
only that second trial. It fails if any pair differs.
"""

import argparse
import gzip
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageChops, ImageStat

PROJECT = Path(__file__).resolve().parent.parent
# A pair differs if more than this share of its pixels are more than so many levels apart. Edges differ by less.
SHARE, LEVELS = 0.01, 48
FILES_PER_SCRIPT = 50
PIXELS = {"": 1, "px": 1, "pt": 96 / 72, "pc": 16, "mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96}

Pair = tuple[str, Path, Image.Image, Image.Image]


def run(*words: object) -> bool:
    ended = subprocess.run([str(word) for word in words], capture_output=True, text=True, errors="replace")
    if ended.returncode:
        print(ended.stderr, file=sys.stderr)
    return ended.returncode == 0


def proportions(file: Path) -> tuple[float, float]:
    """The width over the height of its page, and of its viewBox. Both are 0 if it states neither."""
    data = file.read_bytes()
    text = (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode(errors="replace")
    tag = re.search(r"<(\w+:)?svg\s[^>]*", text)
    values = dict(re.findall(r"([\w:-]+)\s*=\s*[\"']([^\"']*)", tag[0] if tag else ""))
    sides = [re.fullmatch(r"([\d.]+)([a-z]*)", values.get(side, "").strip()) for side in ["width", "height"]]
    width, height = (float(side[1]) * PIXELS.get(side[2], 0) if side else 0 for side in sides)
    box = [float(number) for number in re.findall(r"[-+\d.e]+", values.get("viewBox", ""))][2:]
    page = width / height if width and height else 0
    inner = box[0] / box[1] if len(box) == 2 and min(box) > 0 else 0
    if page and values.get("preserveAspectRatio") == "none":
        inner = 0
    return page or inner, inner or page


def by_rsvg(file: Path, size: tuple[int, int], work: Path) -> Image.Image | None:
    # Browsers' size for text that states none.
    (work / "a.css").write_text(":root:not([font-size]) { font-size: 16px }")
    options = ["-b", "white", "-w", size[0], "-h", size[1], "-s", work / "a.css", "-o", work / "rsvg.png"]
    return Image.open(work / "rsvg.png").convert("RGB") if run("rsvg-convert", *options, file) else None


def drawings(anim: str, files: list[Path], side: int, work: Path) -> Iterator[Pair]:
    """Each is a frame of one film, in its top left corner."""
    lines, sizes = [f"scene(flat: true, size: ({side}, {side}), background: white, frames: {len(files)})"], []
    for frame, file in enumerate(files):
        page, inner = proportions(file)
        width, height = (max(1, round(side * share)) for share in [min(1, page), min(1, 1 / page)])
        x, y, fit = 2 * width / side, 2 * height / side, min(1, page / inner)
        sizes.append((width, height))
        lines.append(
            f"if frame == {frame} {{ color(black); translate({x / 2 - 1}, {1 - y / 2}, 0)\n"
            f'scale({fit * x / page}, {fit * y}, 1); fill(load("{file.resolve().as_posix()}")) }}'
        )
    (work / "a.anim").write_text("\n".join(lines))
    if not all(run(anim, "render", work / "a.anim", "-o", work / f"%d.{ending}") for ending in ["png", "svg"]):
        if len(files) == 1:
            yield "read", files[0], Image.new("RGB", sizes[0], "red"), Image.new("RGB", sizes[0], "blue")
        else:
            yield from drawings(anim, files[: len(files) // 2], side, work)
            yield from drawings(anim, files[len(files) // 2 :], side, work)
        return
    for frame, (file, size) in enumerate(zip(files, sizes, strict=True)):
        ours = Image.open(work / f"{frame}.png").convert("RGB")
        if theirs := by_rsvg(file, size, work):
            yield "read", file, ours.crop((0, 0, *size)), theirs
        yield "written", file, ours, by_rsvg(work / f"{frame}.svg", ours.size, work) or Image.new("RGB", ours.size)


def script(anim: str, file: Path, frame: int, work: Path) -> Pair:
    if not all(run(anim, "render", file, "--frame", frame, "-o", work / name) for name in ["a.png", "a.svg"]):
        sys.exit(1)
    ours = Image.open(work / "a.png").convert("RGB")
    return "written", file, ours, by_rsvg(work / "a.svg", ours.size, work) or Image.new("RGB", ours.size)


def difference(ours: Image.Image, theirs: Image.Image) -> tuple[float, float]:
    """The share of pixels that are far apart, and the mean distance in levels."""
    red, green, blue = ImageChops.difference(ours, theirs).split()
    worst = ImageChops.lighter(red, ImageChops.lighter(green, blue))
    return sum(worst.histogram()[LEVELS + 1 :]) / (ours.width * ours.height), ImageStat.Stat(worst).mean[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[PROJECT / "tests/samples"], help="files or folders")
    parser.add_argument("--anim", default="anim", help="the program")
    parser.add_argument("--side", type=int, default=256, help="of a drawing's picture, in pixels")
    parser.add_argument("--frame", type=int, default=0, help="of a script")
    parser.add_argument("--keep", type=Path, help="a folder for the pairs that differ, with Anim's on the left")
    args = parser.parse_args()
    found = [file for path in args.paths for file in (sorted(path.rglob("*.svg*")) if path.is_dir() else [path])]
    files = [file for file in found if file.suffix != ".anim" and all(proportions(file))]

    def pairs(work: Path) -> Iterator[Pair]:
        yield from (script(args.anim, file, args.frame, work) for file in found if file.suffix == ".anim")
        for start in range(0, len(files), FILES_PER_SCRIPT):
            yield from drawings(args.anim, files[start : start + FILES_PER_SCRIPT], args.side, work)

    results: dict[str, list[tuple[float, float]]] = {}
    with tempfile.TemporaryDirectory() as work:
        for trial, file, ours, theirs in pairs(Path(work)):
            share, mean = difference(ours, theirs)
            results.setdefault(trial, []).append((share, mean))
            if share > SHARE:
                print(f"{file}, {trial}: {share:.1%} of the pixels differ")
            if share > SHARE and args.keep:
                both = Image.new("RGB", (2 * ours.width, ours.height))
                both.paste(ours)
                both.paste(theirs, (ours.width, 0))
                args.keep.mkdir(parents=True, exist_ok=True)
                both.save(args.keep / f"{trial}-{file.parent.name}-{file.stem}.png")
    for trial, rows in results.items():
        alike, mean = sum(share <= SHARE for share, _ in rows), sum(mean for _, mean in rows) / len(rows)
        print(f"{trial}: {alike} of {len(rows)} are alike; pixels are {mean:.2f} levels apart on average")
    sys.exit(not results or any(share > SHARE for rows in results.values() for share, _ in rows))


if __name__ == "__main__":
    main()

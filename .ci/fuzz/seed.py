#!/usr/bin/env python3
"""Gathers each target's seeds into corpus/ and its words into dictionaries/, from this repository's own files."""

import base64
import hashlib
import json
import re
import struct
from collections.abc import Iterable
from pathlib import Path

FUZZ = Path(__file__).resolve().parent
ROOT = FUZZ.parent.parent
SAMPLES = ROOT / "tests" / "samples"

NUMBERS = ["0", "-1", "0.5", "1e-320", "1e38", "1e308", "255", "65536", "4294967295", "18446744073709551615"]
ENCODINGS = ["\ufeff", "\r\n", "\r", "\t", "é", "\u00a0", "𝄞"]
# Scripts are run as if they lay among the samples, so what they load is swapped for a sample of its kind.
STAND_INS = {"bvh": "walker.bvh", "obj": "tiles.obj", "glb": "strip.gltf", "csv": "take.csv", "svg": "harbour.svg"}


def files(*endings: str) -> list[Path]:
    """Without the benchmarks, which are too slow."""
    folders = [ROOT / "scripts", ROOT / "tests"]
    found = (path for folder in folders for ending in endings for path in folder.rglob(f"*.{ending}"))
    return sorted(path for path in found if not path.is_relative_to(ROOT / "tests" / "speed"))


def contents(*endings: str) -> list[bytes]:
    return [path.read_bytes() for path in files(*endings)]


def with_samples(script: str) -> str:
    return re.sub(r'load\("[^"]*\.(\w+)"', lambda call: f'load("{STAND_INS.get(call[1], "tile.png")}"', script)


def standalone(path: Path) -> str:
    """A script with the files that it uses written into it."""

    def used(line: re.Match[str]) -> str:
        other = path.parent / line[1]
        return standalone(other) if other.is_file() and other != path else ""

    return re.sub(r'^use "([^"]*)"', used, path.read_text(errors="replace"), flags=re.M)


def scripts() -> list[bytes]:
    """Without comments, where a mutation is wasted, and with the reference's examples, which are short."""
    reference = (ROOT / "docs" / "reference.md").read_text()
    examples = [re.sub(r"^// ", "", text, flags=re.M) for text in reference.split("```")[1::2]]
    examples = [re.sub(r"^(\w.* (==|~=|<|>) .*)\n\Z", r'test "t" { expect \1 }', text, flags=re.M) for text in examples]
    whole = [re.sub(r"(^| +)//.*", "", standalone(path), flags=re.M) for path in files("anim")]
    return [with_samples(text).strip().encode() for text in [it.partition("\n")[2] for it in examples] + whole]


def as_glb(gltf: bytes) -> bytes:
    """The binary form, whose numbers a mutation reaches directly."""
    document = json.loads(gltf)
    data = base64.b64decode(document["buffers"][0].pop("uri").partition(",")[2])
    text = json.dumps(document, separators=(",", ":")).encode()
    chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", data + b"\0" * (-len(data) % 4))]
    body = b"".join(struct.pack("<I", len(chunk)) + kind + chunk for kind, chunk in chunks)
    return b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body


def literals(*patterns: str) -> list[str]:
    """The short strings in some of the source files: the words that a reader knows."""
    sources = [path.read_text() for pattern in patterns for path in (ROOT / "src").glob(pattern)]
    return [word for source in sources for word in re.findall(r'"([^"\s\\]{1,40})"', source)]


def write(target: str, seeds: Iterable[bytes], words: Iterable[str]) -> None:
    corpus, dictionaries = FUZZ / "corpus" / target, FUZZ / "dictionaries"
    corpus.mkdir(parents=True, exist_ok=True)
    dictionaries.mkdir(exist_ok=True)
    for seed in seeds:
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in sorted({*words, *NUMBERS, *ENCODINGS}))
    (dictionaries / target).write_text("".join(f'"{word}"\n' for word in escaped))


def main() -> None:
    signatures = re.findall(r"^### `(.*)`", (ROOT / "docs" / "reference.md").read_text(), flags=re.M)
    names = [word for signature in signatures for word in re.findall(r"\w+\(?", signature)]
    awkward = ["1/0", "0/0", "[]", "(0, 0, 0)", '""', "0..0"]
    for target in ["script", "picture"]:
        write(target, scripts(), names + awkward + literals("syntax/*.rs", "syntax/mistakes/*.rs"))

    channels = [axis + kind for axis in "XYZ" for kind in ["position", "rotation", "scale"]]
    write("bvh", contents("bvh"), literals("formats/bvh/read.rs") + channels + ["End Site {", "Left", "Right", "Foot"])
    write("recording", contents("input"), literals("sim/input.rs"))
    write("csv", contents("csv"), literals("formats/markers.rs") + [".x", ".y", ".z", "(ms)", '""', "\u2212"])
    write("table", contents("csv", "tsv"), literals("io/formats/table/*.rs") + ['""', ";", "%", "1,234", "sep=;"])
    write("json", contents("json"), ["null", "true", "[]", "{}", '"a":', "\\u0000", "-0", "1e999"])
    write("c3d", contents("c3d"), literals("io/formats/markers/c3d.rs"))
    write("trc", contents("trc"), literals("io/formats/markers/trc.rs") + ["NaN", "\t\t\t"])
    skeleton = b"\f" + (SAMPLES / "crane.asf").read_bytes()
    write("acclaim", [file + skeleton for file in contents("amc")], literals("io/formats/acclaim/*.rs"))
    write(
        "svg", contents("svg"), literals("io/formats/svg/**/*.rs") + ["url(#a)", 'id="a"', 'href="#a"', "<g>", "</g>"]
    )
    write(
        "font",
        contents("ttf", "ttc", "woff", "woff2"),
        ["GSUB", "GPOS", "COLR", "CPAL", "sbix", "CBDT", "CFF ", "fvar"],
    )
    write("fbx", contents("fbx"), literals("io/formats/fbx/*.rs"))
    gltf = contents("gltf")
    packed = contents("glb") + [as_glb(file) for file in gltf]
    write("gltf", gltf + packed, [f'"{word}"' for word in literals("formats/gltf/*.rs")])
    materials = b"\f" + (SAMPLES / "tiles.mtl").read_bytes()
    write("obj", [file + materials for file in contents("obj")], literals("formats/obj/*.rs"))


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Makes the pictures and the table of docs/path-tracer.md: each scene from Anim, beside the same from Mitsuba.

Needs `pip install mitsuba numpy pillow`, and Open Image Denoise (conda-forge's `openimagedenoise`).

Shapes, materials, lights and the camera come from Anim's GLB export. For what a GLB cannot hold, a scene defines
`softness`, the sizes of its suns and lamps; `surroundings()`, which is photographed; and, if that is a sky,
`towards_sun`. With `--set direct=true` it keeps only its suns and lamps.
"""

import argparse
import ctypes
import io
import json
import math
import resource
import struct
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mitsuba as mi
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

PROJECT = Path(__file__).resolve().parent.parent
SCENES = PROJECT / "tools/mitsuba_scenes"
# The scenes, and the samples that each gets for a pixel.
SAMPLES = {"room": 64, "outdoors": 32, "table": 128}
# Mitsuba's parallel light has no size, so a sun is a ball this far away.
SUN_DISTANCE = 2000.0
# The longest path, in segments.
DEPTH = 10
IOR = 1.5
# Samples for each pixel in one pass: a square, which the sampler can stratify.
PASS = 16
# Photographs of the surroundings: the way each looks and its up, their width, and their exposures.
FACES = (
    ((1, 0, 0), (0, 1, 0)),
    ((-1, 0, 0), (0, 1, 0)),
    ((0, 0, 1), (0, 1, 0)),
    ((0, 0, -1), (0, 1, 0)),
    ((0, 1, 0), (0, 0, 1)),
    ((0, -1, 0), (0, 0, 1)),
)
FACE_WIDTH = 384
STOPS = (-4, -2, 0)

Array = NDArray[Any]
Record = dict[str, Any]


def to_linear(levels: Array) -> Array:
    c = levels / 255
    return np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4)


def to_levels(light: Array) -> Array:
    """Khronos PBR Neutral, with the symbols of its specification, and then sRGB."""
    f90, k_s, k_d = 0.04, 0.76, 0.15
    x = np.minimum(light.min(axis=-1, keepdims=True), 2 * f90)
    c = light - (x - x * x / (4 * f90))
    p = np.maximum(c.max(axis=-1, keepdims=True), k_s)
    p_n = 1 - (1 - k_s) ** 2 / (p + 1 - 2 * k_s)
    g = 1 / (k_d * (p - p_n) + 1)
    c = np.clip(c * p_n / p * g + p_n * (1 - g), 0, 1)
    encoded = np.where(c <= 0.0031308, 12.92 * c, 1.055 * c ** (1 / 2.4) - 0.055)
    return np.asarray(np.round(255 * encoded), np.uint8)


def read_picture(source: Path | io.BytesIO) -> Array:
    return np.asarray(Image.open(source).convert("RGB"))


def rgb(color: Array) -> Record:
    return {"type": "rgb", "value": color.tolist()}


@dataclass
class Anim:
    program: Path
    scratch: Path

    def run(self, *arguments: str | Path) -> str:
        done = subprocess.run([self.program, *arguments], capture_output=True, text=True)
        if done.returncode != 0:
            raise SystemExit(done.stderr)
        return done.stdout

    def numbers(self, script: Path, *expressions: str) -> Array:
        return np.array([float(self.run("eval", script, expression)) for expression in expressions])

    def photograph(self, script: Path, shots: list[str], width: int) -> Array:
        """The light in each shot. Each pixel is from the longest exposure that does not clip it."""
        lines = [f"use {json.dumps(str(script))}", "scene(tone: none, fps: 1)", "ambient(0); surroundings()"]
        takes = [f"exposure({stops}); {shot}" for stops in STOPS for shot in shots]
        lines += [f"if frame == {frame} {{ {take} }}" for frame, take in enumerate(takes)]
        probe = self.scratch / "probe.anim"
        probe.write_text("\n".join(lines))
        size, frames = f"{width}x{width}", f"0..{len(takes)}"
        self.run("render", probe, "-o", self.scratch / "%d.png", "--size", size, "--frames", frames)
        pictures = np.array([read_picture(self.scratch / f"{frame}.png") for frame in range(len(takes))])
        light = np.full((len(shots), width, width, 3), 2.0 ** -STOPS[0])
        for stops, levels in zip(STOPS, np.split(pictures, len(STOPS)), strict=True):
            light = np.where(levels < 250, to_linear(levels) / 2.0**stops, light)
        return light


class Glb:
    """The first frame of a file that Anim wrote. It reads only what these scenes use."""

    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        (length,) = struct.unpack_from("<I", data, 12)
        self.json: Record = json.loads(data[20 : 20 + length])
        self.buffer = data[28 + length :]
        self.nodes: list[Record] = self.json["nodes"]
        for animation in self.json.get("animations", []):
            for channel in animation["channels"]:
                keys = self.accessor(animation["samplers"][channel["sampler"]]["output"])
                self.nodes[channel["target"]["node"]][channel["target"]["path"]] = keys[0]
        self.world: dict[int, Array] = {}
        for root in self.json["scenes"][0]["nodes"]:
            self.place(root, np.eye(4))

    def view(self, index: int) -> bytes:
        view = self.json["bufferViews"][index]
        return self.buffer[view["byteOffset"] : view["byteOffset"] + view["byteLength"]]

    def accessor(self, index: int) -> Array:
        accessor = self.json["accessors"][index]
        kind = {5123: "<u2", 5125: "<u4", 5126: "<f4"}[accessor["componentType"]]
        return np.frombuffer(self.view(accessor["bufferView"]), kind).reshape(accessor["count"], -1)

    def place(self, index: int, parent: Array) -> None:
        node = self.nodes[index]
        x, y, z, w = node.get("rotation", (0, 0, 0, 1))
        cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        local = np.eye(4)
        local[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) * node.get("scale", 1)
        local[:3, 3] = node.get("translation", 0)
        self.world[index] = parent @ local
        for child in node.get("children", []):
            self.place(child, self.world[index])

    def primitives(self) -> Iterator[tuple[int, Array, Array]]:
        """Each one's material, vertices in the world (position, normal, uv, colour) and faces."""
        for index, node in enumerate(self.nodes):
            for primitive in self.json["meshes"][node["mesh"]]["primitives"] if "mesh" in node else []:
                parts = {name: self.accessor(at) for name, at in primitive["attributes"].items()}
                count, matrix = len(parts["POSITION"]), self.world[index][None]
                if "skin" in node:
                    skin = self.json["skins"][node["skin"]]
                    unbind = self.accessor(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
                    joints = np.array([self.world[joint] for joint in skin["joints"]]) @ unbind
                    matrix = (joints[parts["JOINTS_0"]] * parts["WEIGHTS_0"][..., None, None]).sum(axis=1)
                linear = matrix[:, :3, :3]
                points = (linear @ parts["POSITION"][..., None])[..., 0] + matrix[:, :3, 3]
                normals = (parts["NORMAL"][:, None] @ np.linalg.inv(linear))[:, 0]
                normals /= np.linalg.norm(normals, axis=1, keepdims=True)
                uvs = parts.get("TEXCOORD_0", np.zeros((count, 2)))
                colors = parts.get("COLOR_0", np.ones((count, 3)))[:, :3]
                faces = self.accessor(primitive["indices"]).reshape(-1, 3)
                yield primitive["material"], np.hstack([points, normals, uvs, colors]), faces


def paint(glb: Glb, pbr: Record, has_colors: bool, scale: float) -> Record:
    if has_colors:
        return {"type": "mesh_attribute", "name": "vertex_color", "scale": scale}
    factor = np.array(pbr["baseColorFactor"][:3]) * scale
    if "baseColorTexture" not in pbr:
        return {"type": "srgb", "color": factor.tolist(), "unbounded": True}
    image = glb.json["images"][glb.json["textures"][pbr["baseColorTexture"]["index"]]["source"]]
    texels = to_linear(read_picture(io.BytesIO(glb.view(image["bufferView"])))) * factor
    return {"type": "bitmap", "bitmap": mi.Bitmap(texels.astype(np.float32)), "raw": True}


def bsdf(glb: Glb, material: Record, has_colors: bool) -> Record:
    """glTF's material from Mitsuba's own models, so that none of Anim's shading is copied to the other side."""
    pbr = material["pbrMetallicRoughness"]
    if "KHR_materials_transmission" in material.get("extensions", {}):
        # Light crosses two surfaces, and glTF tints it once.
        tint = rgb(np.sqrt(pbr["baseColorFactor"][:3]))
        return {"type": "dielectric", "int_ior": IOR, "ext_ior": 1.0, "specular_transmittance": tint}
    if pbr["metallicFactor"] > 0:
        side = {"type": "principled", "metallic": 1.0, "roughness": pbr["roughnessFactor"]}
        return {"type": "twosided", "side": side | {"base_color": paint(glb, pbr, has_colors, 1.0)}}
    # GGX over Lambert. `roughplastic` loses much of the light when rough, and `principled` is not Lambert.
    # Mitsuba can blend two models but not add them, so each is divided by its weight.
    weight, f0 = 0.25, ((IOR - 1) / (IOR + 1)) ** 2
    base = {"type": "diffuse", "reflectance": paint(glb, pbr, has_colors, (1 - f0) / (1 - weight))}
    lobe = {"type": "roughconductor", "distribution": "ggx", "alpha": pbr["roughnessFactor"] ** 2, "eta": IOR, "k": 0.0}
    lobe["specular_reflectance"] = {"type": "uniform", "value": 1 / weight}
    return {"type": "twosided", "side": {"type": "blendbsdf", "weight": weight, "base": base, "lobe": lobe}}


def shapes(glb: Glb, scratch: Path) -> Iterator[Record]:
    """One mesh for each material."""
    primitives = list(glb.primitives())
    for index, material in enumerate(glb.json["materials"]):
        vertices, faces = np.empty((0, 11)), np.empty((0, 3), int)
        for _, more_vertices, more_faces in (primitive for primitive in primitives if primitive[0] == index):
            faces = np.vstack([faces, more_faces + len(vertices)])
            vertices = np.vstack([vertices, more_vertices])
        has_colors = bool((vertices[:, 8:] != 1).any())
        vertices[:, 8:] *= material["pbrMetallicRoughness"]["baseColorFactor"][:3]
        columns = ("x", "y", "z", "nx", "ny", "nz", "u", "v", "color_0", "color_1", "color_2")
        header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"]
        header += [f"property float {column}" for column in columns]
        header += [f"element face {len(faces)}", "property list int int vertex_indices", "end_header\n"]
        body = vertices.astype("<f4").tobytes() + np.insert(faces, 0, 3, axis=1).astype("<i4").tobytes()
        path = scratch / f"{index}.ply"
        path.write_bytes("\n".join(header).encode() + body)
        yield {"type": "ply", "filename": str(path), "bsdf": bsdf(glb, material, has_colors)}


def bulb(center: Array, radius: float, intensity: Array) -> Record:
    emitter = {"type": "area", "radiance": rgb(intensity / (math.pi * radius**2))}
    black = {"type": "diffuse", "reflectance": 0.0}
    return {"type": "sphere", "center": center.tolist(), "radius": radius, "emitter": emitter, "bsdf": black}


def sun(towards: Array, size: float, irradiance: Array) -> Record:
    return bulb(towards * SUN_DISTANCE, SUN_DISTANCE * math.sin(size / 2), irradiance * SUN_DISTANCE**2)


def lights(glb: Glb, sun_size: float, lamp_size: float) -> Iterator[Record]:
    for index, node in enumerate(glb.nodes):
        if reference := node.get("extensions", {}).get("KHR_lights_punctual"):
            light = glb.json["extensions"]["KHR_lights_punctual"]["lights"][reference["light"]]
            strength, matrix = np.array(light["color"]) * light["intensity"], glb.world[index]
            if light["type"] == "directional":
                yield sun(matrix[:3, 2], sun_size, strength)
            elif light["type"] == "point":
                yield bulb(matrix[:3, 3], lamp_size / 2, strength)
            else:
                raise SystemExit(f"a {light['type']} light has no counterpart here: use a sun or a lamp")


def sun_of_sky(anim: Anim, script: Path) -> tuple[Array, Array]:
    """Its direction, and its irradiance: what a white card that faces it loses in the shade."""
    card = "face(towards_sun); camera((0, 0, 1), (0, 0, 0), height: 0.5); color(white); material(specular: 0); rect(1)"
    lit, shaded = anim.photograph(script, [card, f"{card}; translate(z: 2); cube((2, 2, 0.1))"], 16)
    towards = anim.numbers(script, "towards_sun.x", "towards_sun.y", "towards_sun.z")
    return towards, math.pi * (lit - shaded).mean(axis=(0, 1))


def surroundings(anim: Anim, script: Path, sun_size: float) -> Iterator[Record]:
    """What Anim shows all round, as an equirectangular image. A sky's sun becomes a light of its own."""
    shots = [f"camera((0, 0, 0), {ahead}, fov: 90deg, up: {up})" for ahead, up in FACES]
    faces = anim.photograph(script, shots, FACE_WIDTH)
    rows, columns = 2 * FACE_WIDTH, 4 * FACE_WIDTH
    down, around = np.meshgrid(
        np.linspace(0, math.pi, rows), (np.arange(columns) + 0.5) * math.tau / columns, indexing="ij"
    )
    rays = np.stack([np.sin(down) * np.sin(around), np.cos(down), -np.sin(down) * np.cos(around)], axis=-1)
    nearest = (rays @ np.array([ahead for ahead, _ in FACES]).T).argmax(axis=-1)
    light = np.zeros_like(rays)
    for index, (ahead, up) in enumerate(FACES):
        own = rays[nearest == index]
        spot = own @ np.array([np.negative(up), np.cross(ahead, up)]).T / (own @ ahead)[:, None]
        y, x = np.clip((spot.T + 1) / 2 * FACE_WIDTH, 0, FACE_WIDTH - 1).astype(int)
        light[nearest == index] = faces[index, y, x]
    if "towards_sun" in script.read_text():
        towards, irradiance = sun_of_sky(anim, script)
        angle = np.arccos(np.clip(rays @ towards, -1, 1))
        light[angle < sun_size] = light[(angle > sun_size) & (angle < 1.5 * sun_size)].mean(axis=0)
        yield sun(towards, sun_size, irradiance)
    yield {"type": "envmap", "bitmap": mi.Bitmap(light.astype(np.float32))}


def sensor(glb: Glb, width: int, height: int) -> Record:
    index = next(index for index, node in enumerate(glb.nodes) if "camera" in node)
    return {
        "type": "perspective",
        "fov": math.degrees(glb.json["cameras"][0]["perspective"]["yfov"]),
        "fov_axis": "y",
        # glTF's camera looks along -z, and Mitsuba's along +z.
        "to_world": mi.ScalarTransform4f((glb.world[index] @ np.diag([-1, 1, -1, 1])).tolist()),
        "film": {"type": "hdrfilm", "width": width, "height": height, "rfilter": {"type": "box"}},
        "sampler": {"type": "multijitter"},
    }


@dataclass
class Pair:
    ours: Array
    our_seconds: float
    # The light from each half of Mitsuba's samples. They differ only by noise.
    halves: Array
    their_seconds: float

    @property
    def theirs(self) -> Array:
        return to_levels(self.halves.mean(axis=0))

    def differences(self) -> str:
        """The mean, the 95th percentile and the mean noise, over the channels of pixels that are not black in both."""
        shows = (self.ours | self.theirs).any(axis=-1)
        apart = np.abs(self.ours.astype(int) - self.theirs)[shows]
        first, second = to_levels(self.halves).astype(int)
        noise = np.abs(first - second)[shows].mean() / 2
        return f"{apart.mean():.1f} | {np.percentile(apart, 95):.0f} | {noise:.1f}"

    def save(self, path: Path) -> None:
        picture = Image.fromarray(np.hstack([self.ours, np.full_like(self.ours[:, :4], 255), self.theirs]))
        pen, font = ImageDraw.Draw(picture, "RGBA"), ImageFont.load_default(14)
        for left, label in ((0, "Anim"), (self.ours.shape[1] + 4, "Mitsuba")):
            pen.rectangle((left, 0, left + pen.textlength(label, font) + 16, 24), fill=(0, 0, 0, 150))
            pen.text((left + 8, 4), label, "white", font)
        picture.save(path, quality=90, subsampling=0)


@dataclass
class Job:
    name: str
    width: int
    samples: int
    is_direct: bool

    @property
    def height(self) -> int:
        return self.width * 9 // 16

    @property
    def light(self) -> str:
        return "direct" if self.is_direct else "full"

    @property
    def script(self) -> Path:
        return SCENES / f"{self.name}.anim"

    def render(self, anim: Anim, output: Path) -> None:
        size, direct = f"{self.width}x{self.height}", f"direct={json.dumps(self.is_direct)}"
        anim.run("render", self.script, "--size", size, "--set", direct, "--frames", "0..1", "-o", output)


def trace(anim: Anim, job: Job) -> Record:
    """The light from each half of the samples, the processor time, and the albedo and normals for the denoiser."""
    job.render(anim, anim.scratch / "scene.glb")
    glb = Glb(anim.scratch / "scene.glb")
    sun_size, lamp_size = anim.numbers(job.script, "softness.sun", "softness.lamp").tolist()
    parts = [sensor(glb, job.width, job.height), *shapes(glb, anim.scratch), *lights(glb, sun_size, lamp_size)]
    if not job.is_direct and "define surroundings" in job.script.read_text():
        parts += surroundings(anim, job.script, sun_size)
    parts.append({"type": "path", "max_depth": 2 if job.is_direct else DEPTH})

    start = time.process_time()
    scene = mi.load_dict({"type": "scene"} | {f"part{index}": part for index, part in enumerate(parts)})
    halves, passes = np.zeros((2, job.height, job.width, 3)), job.samples // PASS
    for seed in range(passes):
        halves[seed % 2] += np.array(mi.render(scene, spp=PASS, seed=seed)) * 2 / passes
    seconds = time.process_time() - start
    guides = mi.render(scene, integrator=mi.load_dict({"type": "aov", "aovs": "a:albedo,n:sh_normal"}), spp=PASS)
    return {"halves": halves, "seconds": seconds, "guides": np.array(guides)[..., -6:]}


class Denoiser:
    """Open Image Denoise, through its C interface."""

    CPU, FLOAT3 = 1, 3

    def __init__(self) -> None:
        try:
            self.oidn = ctypes.CDLL("libOpenImageDenoise.so.2")
        except OSError as error:
            raise SystemExit(f"{error}\ninstall Open Image Denoise, and put its folder in LD_LIBRARY_PATH") from None
        self.oidn.oidnNewDevice.restype = self.oidn.oidnNewFilter.restype = ctypes.c_void_p
        self.device = ctypes.c_void_p(self.oidn.oidnNewDevice(self.CPU))
        self.oidn.oidnCommitDevice(self.device)
        self.filter = ctypes.c_void_p(self.oidn.oidnNewFilter(self.device, b"RT"))
        self.oidn.oidnSetFilterBool(self.filter, b"hdr", True)

    def clean(self, light: Array, guides: Array) -> Array:
        height, width, _ = light.shape
        layout = [ctypes.c_size_t(number) for number in (width, height, 0, 0, 0)]
        layers = {b"color": light, b"albedo": guides[..., :3].clip(0, 1), b"normal": guides[..., 3:], b"output": light}
        layers = {name: np.array(layer, np.float32, order="C") for name, layer in layers.items()}
        for name, layer in layers.items():
            address = ctypes.c_void_p(layer.ctypes.data)
            self.oidn.oidnSetSharedFilterImage(self.filter, name, address, self.FLOAT3, *layout)
        self.oidn.oidnCommitFilter(self.filter)
        self.oidn.oidnExecuteFilter(self.filter)
        message = ctypes.c_char_p()
        if self.oidn.oidnGetDeviceError(self.device, ctypes.byref(message)):
            raise SystemExit(f"the denoiser failed: {(message.value or b'').decode()}")
        return layers[b"output"]


def make_pair(anim: Anim, denoiser: Denoiser, job: Job, keep: Path) -> Pair:
    start = children_seconds()
    job.render(anim, anim.scratch / "ours-%d.png")
    our_seconds = children_seconds() - start
    kept = keep / f"{job.name}-{job.light}-{job.width}-{job.samples}.npz"
    if not kept.exists():
        keep.mkdir(parents=True, exist_ok=True)
        np.savez(kept, **trace(anim, job))
    theirs = np.load(kept)
    # Once in millions of samples, Mitsuba gives a NaN. That pixel takes the other half's light.
    halves = np.nan_to_num(np.where(np.isnan(theirs["halves"]), theirs["halves"][::-1], theirs["halves"]))
    if not job.is_direct:
        halves = np.array([denoiser.clean(half, theirs["guides"]) for half in halves])
    return Pair(read_picture(anim.scratch / "ours-0.png"), our_seconds, halves, float(theirs["seconds"]))


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("anim", type=Path, help="the program")
    parser.add_argument("--scene", choices=SAMPLES, action="append", help="only this one; may be repeated")
    parser.add_argument("--width", type=int, default=560, help="of each picture, in pixels")
    parser.add_argument("--samples", type=int, help=f"for each pixel: a multiple of {2 * PASS}")
    parser.add_argument("--output", type=Path, default=PROJECT / "docs/pictures/light", help="the folder to write to")
    parser.add_argument("--direct", action="store_true", help="also write the pairs in direct light")
    parser.add_argument("--keep", type=Path, help="a folder that keeps Mitsuba's results; empty it if a scene changes")
    options = parser.parse_args()
    if options.samples is not None and (options.samples <= 0 or options.samples % (2 * PASS)):
        parser.error(f"--samples must be a positive multiple of {2 * PASS}")
    denoiser = Denoiser()
    mi.set_variant("scalar_rgb")
    options.output.mkdir(parents=True, exist_ok=True)

    print("| scene | light | mean | 95th percentile | noise | Anim | Mitsuba |\n|---|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        anim = Anim(options.anim, Path(scratch))
        for name in options.scene or SAMPLES:
            full = Job(name, options.width, options.samples or SAMPLES[name], is_direct=False)
            for job in (Job(name, options.width, 2 * PASS, is_direct=True), full):
                pair = make_pair(anim, denoiser, job, options.keep or anim.scratch)
                times = f"{pair.our_seconds:.1f} s | {pair.their_seconds:.0f} s"
                print(f"| {name} | {job.light} | {pair.differences()} | {times} |", flush=True)
                if not job.is_direct:
                    pair.save(options.output / f"{name}.jpg")
                elif options.direct:
                    pair.save(options.output / f"{name}-direct.jpg")


if __name__ == "__main__":
    main()

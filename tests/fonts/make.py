"""Writes the fonts beside it, whose glyphs are all rectangles. It needs fonttools, brotli and pillow."""

import io
from pathlib import Path

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTCollection, newTable
from fontTools.ttLib.tables.sbixGlyph import Glyph
from fontTools.ttLib.tables.sbixStrike import Strike
from fontTools.ttLib.tables.TupleVariation import TupleVariation
from PIL import Image

HERE = Path(__file__).parent
SQUARE = (1000, (0, 0, 1000, 1000))


def font(family, glyphs, features="", weight=400):
    """`glyphs` gives each character, or name, an advance and a rectangle, in thousandths of an em."""
    glyphs = {".notdef": (500, None), " ": (250, None), **glyphs}

    def name(key):
        return f"u{ord(key):04X}" if len(key) == 1 else key

    builder = FontBuilder(1000)
    builder.setupGlyphOrder([name(key) for key in glyphs])
    builder.setupCharacterMap({ord(key): name(key) for key in glyphs if len(key) == 1})
    outlines = {}
    for key, (_, box) in glyphs.items():
        pen = TTGlyphPen(None)
        if box:
            left, bottom, right, top = box
            pen.moveTo((left, bottom))
            for corner in [(left, top), (right, top), (right, bottom)]:
                pen.lineTo(corner)
            pen.closePath()
        outlines[name(key)] = pen.glyph()
    builder.setupGlyf(outlines)
    builder.setupHorizontalMetrics({name(key): (width, box[0] if box else 0) for key, (width, box) in glyphs.items()})
    builder.setupHorizontalHeader(ascent=1000, descent=-200)
    style = "Bold" if weight == 700 else "Regular"
    builder.setupNameTable({"familyName": family, "styleName": style, "fullName": f"{family} {style}"})
    builder.setupOS2(usWeightClass=weight)
    builder.setupPost()
    builder.updateHead(created=0, modified=0)
    builder.font.recalcTimestamp = False
    if features:
        builder.addOpenTypeFeatures(features)
    return builder


letters = {"H": (600, (100, 0, 500, 800)), "a": (400, (100, 0, 300, 400))}
digits = {digit: (300, (50, 0, 250, 800)) if digit == "1" else (600, (50, 0, 550, 800)) for digit in "0123456789"}
chinese = {"中": (1000, (100, 0, 900, 800)), "。": (1000, (100, 0, 300, 200))}
rules = """languagesystem DFLT dflt; languagesystem latn dflt; languagesystem latn TRK;
feature smcp { sub u0061 by u0048; } smcp;
feature locl { script latn; language TRK; sub u0061 by u0031; } locl;"""
blocks = font("Blocks", {**letters, **digits, **chinese}, rules)
blocks.save(HERE / "blocks.ttf")
for flavor in ["woff", "woff2"]:
    blocks.font.flavor = flavor
    blocks.save(HERE / f"blocks.{flavor}")
font("Blocks", {"H": (900, (100, 0, 800, 800))}, weight=700).save(HERE / "blocks-bold.ttf")

# At the end of either axis its H is 0.5 wider.
axes = font("Axes", letters)
axes.setupFvar([("wght", 400, 400, 900, "Weight"), ("wdth", 100, 100, 200, "Width")], [])
wider = [(0, 0), (0, 0), (500, 0), (500, 0), (0, 0), (500, 0), (0, 0), (0, 0)]
axes.setupGvar({"u0048": [TupleVariation({axis: (0, 1, 1)}, wider) for axis in ["wght", "wdth"]]})
axes.save(HERE / "axes.ttf")

pictures = ["🔴", "🌈", "🌓", "👩", "🚀", "❤", "🇫", "🇷", "🏽", "1", "joined"]
rules = """feature ccmp {
    sub u1F469 u200D u1F680 by joined; sub u1F1EB u1F1F7 by joined; sub u1F469 u1F3FD by joined;
} ccmp;"""
parts = {"\u200d": (0, None), "whole": SQUARE, "half": (1000, (0, 0, 500, 1000))}
layers = font("Layers", {**{key: SQUARE for key in pictures}, **parts}, rules)
RED, GREEN, BLUE, PEN = 0, 1, 2, 0xFFFF
layers.setupCPAL([[(1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1)]])


def solid(glyph, color):
    return {"Format": 10, "Glyph": glyph, "Paint": {"Format": 2, "PaletteIndex": color, "Alpha": 1}}


ramp = {
    "Format": 4,
    "ColorLine": {"ColorStop": [(0, RED), (1, BLUE)]},
    "x0": 0,
    "y0": 0,
    "x1": 1000,
    "y1": 0,
    "x2": 0,
    "y2": 1000,
}
layers.setupCOLR(
    {
        "u1F534": [("whole", RED), ("half", PEN)],
        "u2764": [("whole", RED)],
        "joined": [("whole", GREEN)],
        "u1F308": {"Format": 10, "Glyph": "whole", "Paint": ramp},
        "u1F313": {
            "Format": 32,
            "CompositeMode": "src_in",
            "SourcePaint": solid("whole", BLUE),
            "BackdropPaint": solid("half", RED),
        },
    }
)

# Its upper half is blue, and its lower half red.
bitmaps = font("Bitmaps", {"🔵": (1000, None)})
image, png = Image.new("RGBA", (16, 16), "red"), io.BytesIO()
image.paste("blue", (0, 0, 16, 8))
image.save(png, "PNG")
strike = Strike(ppem=16)
strike.glyphs["u1F535"] = Glyph(glyphName="u1F535", graphicType="png ", imageData=png.getvalue())
bitmaps.font["sbix"] = newTable("sbix")
bitmaps.font["sbix"].strikes[16] = strike

collection = TTCollection()
collection.fonts = [layers.font, bitmaps.font]
collection.save(HERE / "emoji.ttc")

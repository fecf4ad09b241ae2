"""Compares Anim's text in real fonts with HarfBuzz's, pixel by pixel: `real_fonts.py PATH_OF_ANIM`.

It needs Debian's libharfbuzz-bin, fonts-noto-core, fonts-noto-color-emoji and fonts-wqy-microhei.
"""

import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

NOTO = "/usr/share/fonts/truetype/noto/Noto"
CHINESE = "/usr/share/fonts/truetype/wqy/wqy-microhei.ttc"
EM = 96
CASES = [
    (NOTO + "Serif-Italic.ttf", "AVATAR: Tofu, office, fjord"),
    (NOTO + "Sans-Regular.ttf", "Vie\u0323\u0302t a\u0328\u0301 q\u0307\u0323 i\u0308"),
    (NOTO + "NaskhArabic-Regular.ttf", "بِسْمِ اللَّهِ لا سلام"),
    (NOTO + "NastaliqUrdu-Regular.ttf", "نستعلیق خط"),
    (NOTO + "SansHebrew-Regular.ttf", "בְּרֵאשִׁית בָּרָא"),
    (NOTO + "SansDevanagari-Regular.ttf", "हिन्दी क्षत्रिय कीर्ति"),
    (NOTO + "SansBengali-Regular.ttf", "বাংলা কর্ম কৌতুক"),
    (NOTO + "SansTamil-Regular.ttf", "தமிழ் கொடு ஸ்ரீ"),
    (NOTO + "SansTelugu-Regular.ttf", "తెలుగు స్త్రీ"),
    (NOTO + "SansKhmer-Regular.ttf", "ភាសាខ្មែរ ស្ត្រី"),
    (NOTO + "SansMyanmar-Regular.ttf", "မြန်မာ ကျော်"),
    (NOTO + "SansThai-Regular.ttf", "ที่นี่น้ำ ปู่ญี่ปุ่น"),
    (CHINESE, "你好，世界。かな"),
    (NOTO + "ColorEmoji.ttf", "😀👩\u200d🚀👍🏽🇧🇷❤\ufe0f1\ufe0f\u20e3"),
]

# hb-view puts glyphs on whole pixels, so a pixel is wrong only if it is unlike the nine that are nearest there.
SCRIPT = """
scene(flat: true, size: ({width}, {height}), background: white, font: load("{font}"))
theirs = load("theirs.png")
words = shape(text("{text}", {em}, align: left))
// The Lisu letter I, which only the built-in font has, stands on the baseline.
baseline = shape(text("\\u{{a4f2}}", {em})).bounds.min.y
scale(2 / {height}); translate({em} - {width} / 2, {height} / 2 - 2 * {em} - baseline); color(black); fill(words)
define grey(c) = (c.r + c.g + c.b) / 3
define is_beyond(own, others) = own < min(others) - 0.3 or own > max(others) + 0.3
define is_wrong(x, y) = abs(grey(pixel(x, y)) - grey(pixel(theirs, x, y))) > 0.3 and
  is_beyond(grey(pixel(x, y)), [grey(pixel(theirs, x + i, y + j)) for i in -1..2 for j in -1..2])
test "it is what HarfBuzz draws" {{
  expect words.area > 0
  expect count([1 for x in 1..{width} - 1 for y in 1..{height} - 1 if is_wrong(x, y)]) <= 2
}}
"""

WRAPPING = f"""
scene(font: [load("{NOTO}SansThai-Regular.ttf"), load("{CHINESE}")])
define start(string, width, word) = part(shape(text(string, 1, align: left, width: width)), word).bounds.min.x
test "Thai breaks between words" {{ expect start("ภาษาไทย", 3.2, "ไทย") < 0.1 }}
test "a full stop takes a character down with it" {{ expect start("你好世界。", 4, "界") < 0.2 }}
"""


def passes(folder, script):
    (folder / "a.anim").write_text(script, encoding="utf-8")
    return subprocess.run([sys.argv[1], "test", folder / "a.anim"]).returncode == 0


def matches(folder, font, text):
    picture = folder / "theirs.png"
    layout = [f"--font-size={EM}", f"--font-extents={2 * EM},{EM},0", f"--margin=0,{EM},0,{EM}"]
    (folder / "text").write_text(text, encoding="utf-8")
    command = ["hb-view", font, f"--text-file={folder / 'text'}", *layout, "-o", picture]
    # Its own drawing, unlike FreeType's, has no colour and cuts wide glyphs short.
    subprocess.run(command, check=True, env={**os.environ, "HB_DRAW": "0"})
    width, height = struct.unpack(">II", picture.read_bytes()[16:24])
    return passes(folder, SCRIPT.format(font=font, text=text, width=width, height=height, em=EM))


with tempfile.TemporaryDirectory() as name:
    failed = [font for font, text in CASES if not matches(Path(name), font, text)]
    failed += [] if passes(Path(name), WRAPPING) else ["wrapping"]
sys.exit(f"these differ: {failed}" if failed else 0)

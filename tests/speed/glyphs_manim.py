"""The film of glyphs.anim, for Manim. Its letters are Pango's, so no time goes to LaTeX."""

import math

import manim

BEFORE = "sphinx of black quartz judge my vow and pack my box with five dozen liquor jugs"
AFTER = "HOW VEXINGLY QUICK DAFT ZEBRAS JUMP WHEN THE FIVE BOXING WIZARDS WALTZ NEARBY"
GLYPHS = 300
PER_LINE = 50


def page(words: str) -> manim.Text:
    letters = (words.replace(" ", "") * 5)[:GLYPHS]
    lines = [letters[start : start + PER_LINE] for start in range(0, GLYPHS, PER_LINE)]
    return (
        manim.Text("\n".join(lines), font="DejaVu Sans", disable_ligatures=True)
        .scale_to_fit_width(12)
        .to_edge(manim.UP)
    )


class Glyphs(manim.Scene):  # type: ignore[misc]
    def construct(self) -> None:
        labels = {"label_constructor": manim.Text}
        axes = manim.Axes(
            axis_config=labels, x_range=(0, 10, 1), y_range=(-1, 1, 0.5), x_length=12, y_length=3, tips=False
        )
        axes.to_edge(manim.DOWN).add_coordinates()
        clock = manim.ValueTracker(0)
        wave = manim.always_redraw(lambda: axes.plot(lambda x: math.sin(2 * x - clock.get_value()), color=manim.BLUE))
        self.add(axes, wave)
        morph = manim.Transform(page(BEFORE), page(AFTER))
        self.play(morph, clock.animate(rate_func=manim.linear).set_value(10), run_time=5)

"""What is printed around a digit: a form's box, a table's lines, a program's window."""

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw


def print_form(page: Image.Image, flaws: tuple[str, ...], random: Generator) -> None:
    """A `box` is closed, a `cell` runs off the page, and a `border` is what a careless crop leaves of one."""
    if not {"box", "cell", "border", "window"} & set(flaws):
        return
    pen, size = ImageDraw.Draw(page), np.array(page.size)
    (left, top), (right, bottom) = random.uniform(0.02, 0.13, 2), random.uniform(0.87, 0.97, 2)
    if "window" in flaws:
        window = Image.new("L", page.size, 255)
        ImageDraw.Draw(window).rectangle([*(size * (left, top)), *(size * (right, bottom))], 0)
        page.paste((240, 240, 240), mask=window)
        return
    shade = int(random.integers(10, 130))
    grey = shade if page.convert("L").getextrema()[1] > 127 else 255 - shade  # type: ignore[operator]
    width, turn = max(1, round(size.min() * random.uniform(0.008, 0.035))), random.uniform(-0.04, 0.04)
    (x0, y0), (x1, y1) = ((left, top), (right, bottom)) if "box" in flaws else ((-1, -1), (2, 2))
    sides = np.array(
        [[(x0, y), (x1, y)] for y in (top, bottom)] + [[(x, y0), (x, y1)] for x in (left, right)]
    )
    if "border" in flaws:
        ends = random.uniform(-0.2, 0.3), random.uniform(0.7, 1.2)
        sides = np.where(sides == -1, ends[0], np.where(sides == 2, ends[1], sides))
        sides = random.permutation(sides)[: random.integers(1, 3)]
    for side in sides:
        points = ((side - 0.5) * size) @ [[1, turn], [-turn, 1]] + size / 2
        pen.line(points.ravel().tolist(), (grey,) * 3, width)

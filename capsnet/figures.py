"""The paper's Figures 3 and 4, drawn from a model."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from capsnet.analysis.evaluation import Evaluation, evaluate
from capsnet.analysis.pose import FIGURE_4_OFFSETS, decode_poses, perturbations
from capsnet.data.digits import Digits
from capsnet.model import CapsNet
from capsnet.pictures import to_bytes
from capsnet.trace import Array

MISTAKES_SHOWN = 2
TILE, GAP, LEFT, TOP = 84, 4, 130, 34  # pixels


def write_figures(model: CapsNet, digits: Digits, index: int, folder: Path) -> list[Path]:
    """Save figure3.png, and figure4.png of digit `index`."""
    folder.mkdir(parents=True, exist_ok=True)
    found = evaluate(model, digits)
    paths = [folder / "figure3.png", folder / "figure4.png"]
    figure_3(model, digits, found).save(paths[0])
    figure_4(model, found.v[index]).save(paths[1])
    return paths


def figure_3(model: CapsNet, digits: Digits, found: Evaluation) -> Image.Image:
    """The first digit of each class, then the first mistakes decoded as label and as prediction.

    Columns are headed (label, prediction, capsule decoded), as in the paper.
    """
    columns = [(n, found.labels[n]) for n in digits.next_of_each_class(-1)]
    for n in found.select(mistakes=True)[:MISTAKES_SHOWN]:
        columns += [(n, found.labels[n]), (n, found.predictions[n])]
    positions, capsules = np.array(columns).T
    inputs = digits[positions.tolist()].images[:, 0].numpy()
    outputs = decode_poses(model, found.v[positions, capsules], capsules)
    heads = [f"({found.labels[n]}, {found.predictions[n]}, {capsule})" for n, capsule in columns]
    return _table(np.stack([inputs, outputs]), "(l, p, r)", heads, ["Input", "Output"])


def figure_4(model: CapsNet, v: Array) -> Image.Image:
    """The longest capsule of `v`, decoded with each dimension moved in turn."""
    capsule = int(np.linalg.norm(v, axis=-1).argmax())
    rows = [f"Dimension {number}" for number in range(1, v.shape[1] + 1)]
    heads = [f"{offset:+.2f}" if offset else "0" for offset in FIGURE_4_OFFSETS.round(2)]
    return _table(perturbations(model, v[capsule], capsule), "Offset", heads, rows)


def _table(pictures: Array, corner: str, heads: list[str], row_names: list[str]) -> Image.Image:
    pitch = TILE + GAP
    sheet = Image.new("L", (LEFT + pitch * len(heads), TOP + pitch * len(row_names)), "white")
    labels = [(corner, LEFT / 2, TOP / 2)]
    labels += [(head, LEFT + pitch * column + TILE / 2, TOP / 2) for column, head in enumerate(heads)]
    labels += [(name, LEFT / 2, TOP + pitch * row + TILE / 2) for row, name in enumerate(row_names)]
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(18)
    for text, x, y in labels:
        pen.text((x, y), text, fill="black", font=font, anchor="mm")
    for row, column in np.ndindex(pictures.shape[:2]):
        tile = Image.fromarray(to_bytes(pictures[row, column])).resize((TILE, TILE), Image.Resampling.NEAREST)
        sheet.paste(tile, (LEFT + pitch * column, TOP + pitch * row))
    return sheet

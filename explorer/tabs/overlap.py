"""Overlap: two digits in one picture, read by a model that was trained on pairs."""

from contextlib import suppress
from dataclasses import asdict
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from capsnet.analysis import overlap
from capsnet.analysis.couplings import activities
from capsnet.config import MAX_ITERATIONS, PATCH, STRIDE, CapsNetConfig
from capsnet.data.digits import SIZE, Digits
from capsnet.experiments.claims import PUBLISHED
from capsnet.pictures import to_bytes
from capsnet.training.held_out import dataset_of, recipe_of
from explorer.core.context import Context, Json, Tab, rounded
from explorer.core.models import RUN_PREFIX, LoadedModel
from explorer.core.scene import SOURCE_NAMES, decode_drawing, encode_drawing
from explorer.core.selections import Selection, as_view, last_class, number

SHIPPED_MODEL = "multi"
FURTHEST = 12  # pixels from the centre; by then a third of a digit has left a 36×36 frame
USUAL_SECOND = 10  # in MNIST a clear 0, to go with the clear 7 that the app opens on
PASSES = 6  # shown, unless the model makes more
COUPLING_UNITS = 1000  # whole numbers are shorter in JSON, and quicker to write

NOTES = r"""
Section 6 of the paper lays one digit on another of a different class, each shifted by up to 4 pixels, and
takes the **two longest capsules** as the answer, so the model names two digits whatever it is shown. Each is
then decoded alone, as in the paper's Figure 5. The network is given only the grey picture: the colours come
from what it found. A pair is right only when both digits are.

Every primary capsule *i* starts with equal couplings to all classes. Routing opens a **gap** between its
couplings to the two digits read, *A* and *B*, and the capsule **takes a side** once that reaches 0.02:

$$\text{gap}_i = c_{iA} - c_{iB} \qquad
\text{petal's area} \propto \lVert\mathbf{u}_i\rVert \, |\text{gap}_i|$$

The capsules of one place form a flower at the middle of their 17×17 patch, so a petal may answer to ink some
way off. Petals are enlarged, and the largest are cut to one size: point at one for its true numbers.

The paper expects routing to **explain away** an absent class: a capsule's couplings sum to 1, so what goes to
the two digits is taken from the others. Click a short capsule to check. Where few capsules take a side, the
others lose little, and an absent class can even grow. Its picture is poor in any case, because the decoder
was only trained on the capsules of digits that were present.

There is one capsule a class, so **two digits of one class** cannot both be held, and training never shows
such a pair. The paper likens this to crowding in human vision.
"""


class Chosen(NamedTuple):
    """One of the two digits. A drawing has no label and no index."""

    pixels: Tensor
    label: int | None = None
    position: int | None = None
    drawing: str | None = None


def _model(context: Context) -> LoadedModel:
    is_of_pairs = recipe_of(context.model.info).layout == "pairs"
    return context.model if is_of_pairs else context.services.models.get(SHIPPED_MODEL)


def _singles(context: Context, model: LoadedModel) -> Digits:
    """The test digits to choose from. The first is the bar's `index`, which must suit the bar's model too."""
    return dataset_of(recipe_of(model.info)).split("test")[: len(context.model.digits)]


def _choose(singles: Digits, index: int, *drawings: str | None) -> Chosen:
    for code in filter(None, drawings):
        with suppress(ValueError):  # the bar may hold a whole pair, which was opened in another tab
            return Chosen(torch.tensor(decode_drawing(code, SIZE)), drawing=code)
    index %= len(singles)
    return Chosen(singles.pixels[index], int(singles.labels[index]), index)


def _both(context: Context, singles: Digits) -> tuple[Chosen, Chosen]:
    scene = context.scene
    first = _choose(singles, scene["index"], scene["drawing"], scene["first_drawing"])
    index = scene["second"]
    if index is None or index >= len(singles):
        following = range(USUAL_SECOND, USUAL_SECOND + len(singles))
        index = next((n for n in following if int(singles.labels[n % len(singles)]) != first.label), 0)
    return first, _choose(singles, index, scene["second_drawing"])


def _flat(picture: np.ndarray) -> list[int]:
    return to_bytes(picture).ravel().tolist()


def reading(context: Context) -> Json:
    """All that changes when a digit moves."""
    scene, model = context.scene, _model(context)
    both, shifts = _both(context, _singles(context, model)), [scene["first_at"], scene["second_at"]]
    labels = [overlap.UNKNOWN if digit.label is None else digit.label for digit in both]
    pair = overlap.compose([digit.pixels for digit in both], shifts, labels, model.config.image_size)
    trace = model.network.trace(pair.images, max(PASSES, model.config.iterations))[0]
    final = model.config.iterations - 1
    read, decoded = overlap.read_pair(model.network, trace.v[final], pair)
    absent = scene["absent"]
    if absent is None or absent >= model.config.classes:
        absent = overlap.longest_absent(trace.lengths[final], [*read, *labels])
    third = overlap.decode_classes(model.network, trace.v[final], [absent])[0]
    sides = overlap.sides(trace, read)
    return {
        "asked": {name: scene[name] for name in ("first_at", "second_at", "absent")},
        "pixels": _flat(trace.image),
        "drawing": encode_drawing(pair.pixels[0].numpy()),
        "shared": overlap.shared_ink(pair.targets[0].numpy()),
        "read": read,
        "decoded": [_flat(picture) for picture in decoded],
        "lengths": rounded(trace.lengths),
        "absent": {"j": absent, "pixels": _flat(third)}
        | overlap.explained(trace.image, decoded, third)._asdict(),
        "activities": rounded(activities(trace), 3),
        "c": (sides.c * COUPLING_UNITS).round().astype(int).reshape(len(sides.c), -1).tolist(),
        "counts": sides.counts.tolist(),
    }


def view(context: Context) -> Json:
    model = _model(context)
    singles, names, config = _singles(context, model), model.info.class_names, model.config
    both = _both(context, singles)
    source = context.scene["source"]  # "pair" no longer says whether the first was drawn or photographed
    own = "your own" if source == "pair" else SOURCE_NAMES[source]
    digits = [
        {
            "pixels": digit.pixels.flatten().tolist(),
            "label": digit.label,
            "index": digit.position,
            "drawing": digit.drawing,
            "nextOfClass": {
                int(singles.labels[n]): n for n in singles.next_of_each_class(digit.position or 0)
            },
        }
        for digit in both
    ]
    return {
        "model": {
            "id": model.id,
            "name": model.id.removeprefix(RUN_PREFIX),
            "classNames": names,
            "results": model.info.results,
            "config": asdict(config) | {"grid": config.grid, "patch": PATCH, "stride": STRIDE},
        },
        "digits": digits,
        "count": len(singles),
        "trainedShift": (config.image_size - singles.pixels.shape[-1]) // 2,
        "furthest": FURTHEST,
        "decided": overlap.DECIDED,
        "couplingUnits": COUPLING_UNITS,
        "paperError": PUBLISHED["multimnist"]["r3-decoder"],
        "reading": reading(context),
        "barInput": {
            "pixels": digits[0]["pixels"],
            "heading": "First digit",
            "detail": own if both[0].label is None else f"label {names[both[0].label]}",
        },
    }


def _read_shift(text: str, _: CapsNetConfig) -> tuple[int, int]:
    x, y = map(int, text.split(","))
    if max(abs(x), abs(y)) > FURTHEST:
        raise ValueError(text)
    return x, y


def _read_digit(code: str, _: CapsNetConfig) -> str:
    decode_drawing(code, SIZE)
    return code


# The tab's model may not be the bar's, so the bar's sizes cannot bound these.
_ANY_POSITION = number(None, 0, 10**9, whole=True)

TAB = Tab(
    title="Overlap",
    notes=NOTES,
    view=view,
    selections={
        "second": as_view(_ANY_POSITION),
        "second_drawing": as_view(Selection(None, _read_digit)),
        "first_class": number(None, 0, last_class, whole=True, per_input=True),  # read for it: the orange one
        "first_at": Selection((-3, 2), _read_shift),
        "second_at": Selection((3, -2), _read_shift),
        "absent": _ANY_POSITION,
        "pair_iteration": number(None, 1, MAX_ITERATIONS),
    },
    questions={"reading": reading},
)

"""The paper's network against a deeper CNN that was tuned more: not a fair test of capsules.

These stay as they are, so that users' results files and runs still mean what they did.
"""

from dataclasses import replace
from typing import Any

from capsnet.cnn import CNNConfig
from capsnet.config import CapsNetConfig
from capsnet.data.affine import FRAME
from capsnet.experiments.contest import ONLY_AT_THE_END, VALIDATION, Contest, Variant
from capsnet.training.plan import Plan
from capsnet.training.presets import of_like_size


def _capsules(**changes: Any) -> Plan:
    """The classroom network, with the paper's shifts as its only augmentation."""
    settings = {"rotation": 0.0, "zoom": 0.0, "bend": 0.0, "check_every": ONLY_AT_THE_END}
    return Plan.from_preset("classroom", **settings | changes)


def _cnn_against(capsules: Plan, shape: CNNConfig, learning_rate: float) -> Plan:
    """A CNN of as many weights, which sees the very same batches."""
    assert isinstance(capsules.config, CapsNetConfig)
    recipe = replace(capsules.recipe, learning_rate=learning_rate, detach=False, reconstruction_weight=0.0)
    return Plan(preset="cnn", config=of_like_size(shape, capsules.config), recipe=recipe)


def _shape(filters: tuple[int, ...], kernels: tuple[int, ...], pooled: str) -> CNNConfig:
    flags = tuple(mark == "P" for mark in pooled)
    return CNNConfig(filters=filters, kernels=kernels, pooled=flags, padded=False, dropout=0.25)


SHAPES = {
    2: _shape((32, 64), (5, 5), "PP"),
    3: _shape((32, 64, 64), (5, 3, 3), "P-P"),
    4: _shape((32, 64, 64, 128), (5, 3, 3, 3), "P-P-"),
}
NO_DECODER: dict[str, Any] = {"decoder_input": "none", "reconstruction_weight": 0.0}

_DIGITS = _capsules(epochs=3, batch_size=64)
_PAIRS = Plan.from_preset("multi", optimiser="adam", steps=3900, check_every=ONLY_AT_THE_END)
_PLACED = _capsules(
    epochs=3, layout="placed", shift=0, image_size=FRAME, holdout=VALIDATION, batch_size=64, **NO_DECODER
)
_FEW = _capsules(steps=1000, batch_size=64)
# Depth and rate for each kind of picture: the best on validation in `capsnet experiment tuning`.
CHOSEN = {"centred": (3, 0.006), "pairs": (4, 0.006), "placed": (4, 0.006)}


def _rival(capsules: Plan) -> Variant:
    depth, learning_rate = CHOSEN[capsules.recipe.layout]
    return Variant("CNN", _cnn_against(capsules, SHAPES[depth], learning_rate))


def _trials(capsules: Plan) -> dict[str, Variant]:
    short = capsules.changed(steps=40_000 // capsules.recipe.batch_size, holdout=VALIDATION)
    layout = short.recipe.layout
    grid = [(depth, rate) for depth in SHAPES for rate in (0.002, 0.006)]
    grid.append((CHOSEN[layout][0], 0.015))  # in case the best rate lies beyond the grid
    return {
        f"{layout}-{depth}-{rate}": Variant(
            f"{layout}, {depth} convolutions, rate {rate}", _cnn_against(short, SHAPES[depth], rate)
        )
        for depth, rate in grid
    }


CONTESTS = {
    "tuning": Contest(
        summary="a short trial of the CNN's depth and learning rate, scored on validation digits",
        variants=_trials(_DIGITS) | _trials(_PAIRS) | _trials(_PLACED),
    ),
    "table1": Contest(
        summary="one run of the paper's Table 1, at classroom size",
        variants={
            "cnn": _rival(_DIGITS),
            "r1": Variant("1 iteration", _DIGITS.changed(iterations=1, **NO_DECODER)),
            "r1-decoder": Variant("1 iteration, reconstruction", _DIGITS.changed(iterations=1)),
            "r3": Variant("3 iterations", _DIGITS.changed(**NO_DECODER)),
            "r3-decoder": Variant("3 iterations, reconstruction", _DIGITS),
        },
        repeats=tuple({"seed": seed} for seed in range(3)),
    ),
    "multimnist": Contest(
        summary="one run on half a million overlapping pairs",
        variants={
            "cnn": _rival(_PAIRS),
            "r1-decoder": Variant("1 iteration, reconstruction", _PAIRS.changed(iterations=1)),
            "r3-decoder": Variant("3 iterations, reconstruction", _PAIRS),
        },
    ),
    "affine": Contest(
        summary="digits placed at random, tested under affine transformations",
        variants={"cnn": _rival(_PLACED), "capsnet": Variant("CapsNet", _PLACED)},
    ),
    "sizes": Contest(
        summary="a fixed number of steps on as many examples as you choose",
        variants={"cnn": _rival(_FEW), "capsnet": Variant("CapsNet", _FEW)},
        repeats=tuple({"seed": 0, "examples": count} for count in (100, 500, 2500, 12_000, 60_000)),
    ),
}

"""Contests in which all networks see the same batches, and each has the same trials of its learning rate."""

from dataclasses import replace

from capsnet.data.affine import FRAME
from capsnet.data.digits import SIZE
from capsnet.data.layouts import PAIR_FRAME
from capsnet.experiments import earlier, heads
from capsnet.experiments.contest import ONLY_AT_THE_END, Contest
from capsnet.training.recipe import Recipe

SEEDS = tuple({"seed": seed} for seed in range(3))
SIZES = (100, 500, 2500, 12_000)
MUON_RATES = (0.005, 0.0125, 0.03)
ADAM_RATES = (0.003, 0.008, 0.02)

_RECIPE = Recipe(
    schedule="one-cycle",
    optimiser="muon",
    weight_decay=0.05,
    detach=True,
    bfloat16=True,
    spread=1.0,  # as the plain heads begin, and short runs validate better with it
    reconstruction_weight=0.0,
    check_every=ONLY_AT_THE_END,
)

CONTESTS = {
    "digits": Contest(
        summary="one head on MNIST",
        variants=heads.variants(replace(_RECIPE, epochs=3, shift=2), SIZE),
        repeats=SEEDS,
        rates=MUON_RATES,
    ),
    "overlaps": Contest(
        summary="one head on overlapping pairs",
        variants=heads.variants(replace(_RECIPE, epochs=4, layout="pairs"), PAIR_FRAME),
        repeats=SEEDS,
        rates=MUON_RATES,
    ),
    "viewpoints": Contest(
        summary="one head on digits placed at random, tested under affine transformations",
        variants=heads.variants(replace(_RECIPE, epochs=2, layout="placed"), FRAME),
        repeats=SEEDS,
        rates=MUON_RATES,
    ),
    "examples": Contest(
        summary="one head for a fixed number of steps, on as many examples as you choose",
        variants=heads.variants(replace(_RECIPE, steps=400, shift=2, examples=500), SIZE),  # tuned at 500
        repeats=tuple(seed | {"examples": count} for seed in SEEDS for count in SIZES),
        rates=MUON_RATES,
    ),
    "table1-tuned": replace(
        earlier.CONTESTS["table1"],
        summary="one run of the paper's Table 1, at its best rate",
        rates=ADAM_RATES,
    ),
}

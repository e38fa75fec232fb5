"""An experiment's results as the Evidence tab draws them: tables of bars, line plots, and a line of protocol.

static/tabs/evidence/bars.js and lines.js describe the shapes.
"""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from capsnet.cnn import CNNConfig
from capsnet.experiments.claims import PUBLISHED, Results, step_seconds
from capsnet.experiments.contest import VALIDATION
from capsnet.experiments.earlier import CHOSEN, CONTESTS
from capsnet.experiments.runs import Point
from capsnet.experiments.timing import STAGES
from explorer.core.context import Json
from explorer.tabs.figures.runs import (
    bar_table,
    errors_column,
    mark_of,
    published_column,
    tone_of,
    warps_in_words,
)

NETWORKS = {"capsnet": "CapsNet", "cnn": "CNN"}
LAYOUTS = {"centred": "Single digits", "pairs": "Overlapping pairs", "placed": "Placed at random"}


def table1(results: Results, own: Sequence[Point]) -> Json:
    columns = [
        published_column("table1", results, "test error"),
        errors_column("test error", results["variants"], results["points"], own, "error"),
    ]
    return {
        "bars": bar_table(results, columns, digits=2),
        "protocol": f"A dot is a seed, and ± their standard deviation. {_weights(results, 'centred')}",
    }


def multimnist(results: Results, own: Sequence[Point]) -> Json:
    columns = [
        published_column("multimnist", results, "pairs wrong"),
        errors_column("pairs wrong", results["variants"], results["points"], own, "pairs_wrong"),
        errors_column("single digits missed", results["variants"], results["points"], own, "error"),
    ]
    tested = f"{results['points'][0]['pairs']:,} test pairs; ± is the sampling error."
    return {
        "bars": bar_table(results, columns, digits=1),
        "protocol": f"{tested} {_weights(results, 'pairs')}",
    }


def affine(results: Results, _: Sequence[Point]) -> Json:
    matched = {point["variant"]: point for point in results["points"]}
    unstopped = results["unstopped"]
    runs = [*(matched[variant] for variant in NETWORKS), unstopped]
    rows = [{"title": NETWORKS[run["variant"]], "tone": tone_of(run["variant"])} for run in runs]
    rows[-1]["title"] += ", not stopped"
    paper = [{"value": 1 - PUBLISHED["affine"][variant]} for variant in NETWORKS]
    measures = {"error": "validation", "placed_error": "test, not warped", "affine_error": "affNIST-style"}
    columns = [{"title": "accuracy on affNIST", "paper": True, "digits": 0, "cells": [*paper, None]}]
    for measure, title in measures.items():
        columns.append({"title": title, "cells": [{"value": 1 - run[measure]} for run in runs]})
    return {
        "bars": {"rows": rows, "columns": columns, "digits": 2},
        "plots": sweeps(results),
        "protocol": (
            f"The affNIST-style digits are {warps_in_words(results)}. The "
            f"{NETWORKS[unstopped['variant']]} was stopped on reaching the other’s validation accuracy; its "
            f"whole run saw {unstopped['images']:,} images. {_weights(results, 'placed')}"
        ),
    }


def warp(results: Results, _: Sequence[Point]) -> Json:
    rival = f" The CNN has the {results['kept']['cnn']} head, on the same trunk." if "kept" in results else ""
    return {
        "plots": sweeps(results),
        "protocol": (
            f"Each curve is {results['swept_digits']:,} centred test digits under that one transformation. "
            f"Neither network was trained on turned, sheared or scaled digits.{rival}"
        ),
    }


def sweeps(results: Results) -> list[Json]:
    units = {"rotation": "°", "shear": "", "scale": "×"}
    return [
        {
            "name": name,
            "title": f"Accuracy against {name}",
            "across": {"unit": unit},
            "up": {"percent": True},
            "series": [
                _line(
                    title,
                    tone_of(variant),
                    results["sweeps"][name]["values"],
                    results["sweeps"][name][variant],
                )
                for variant, title in NETWORKS.items()
            ],
        }
        for name, unit in units.items()
    ]


def sizes(results: Results, own: Sequence[Point]) -> Json:
    series = []
    for variant, title in NETWORKS.items():
        runs = sorted(
            (run["examples"], run["error"]) for run in results["points"] if run["variant"] == variant
        )
        marks = [{"x": run["examples"], **mark_of(run, "error")} for run in own if run["variant"] == variant]
        series.append(_line(title, tone_of(variant), *zip(*runs, strict=True)) | {"own": marks})
    plot = {
        "title": "Test error against training examples (both scales logarithmic)",
        "across": {"log": True},
        "up": {"log": True, "percent": True},
        "series": series,
        "labelled": True,
    }
    seen = f"Every run sees {results['points'][0]['images']:,} images, going round its examples."
    return {"plots": [plot], "protocol": f"{seen} {_weights(results, 'centred')}"}


def iterations(results: Results, _: Sequence[Point]) -> Json:
    def plot(title: str, values_of: Callable[[Json], list[float]], **up: bool) -> Json:
        series = [
            _line(name, tone, range(1, len(values_of(model)) + 1), values_of(model))
            for (name, model), tone in zip(results["models"].items(), ("capsule", "soft"), strict=True)
        ]
        return {"title": title, "across": {"title": "routing pass"}, "up": up, "series": series}

    trained = " and ".join(sorted({str(model["trained_with"]) for model in results["models"].values()}))
    return {
        "plots": [
            plot("Mean change of a logit", lambda model: model["logit_change"]),
            plot("Mean change of a coupling", lambda model: model["coupling_change"]),
            plot("A capsule’s largest coupling", lambda model: model["largest_coupling"]),
            plot("Test error", lambda model: [1 - right for right in model["accuracy"]], percent=True),
        ],
        "protocol": f"Means over {results['digits']:,} test digits. Trained with {trained} passes.",
    }


def timing(results: Results, _: Sequence[Point]) -> Json:
    columns, totals = [], []
    for name, model in results["models"].items():
        stages = [model["stages"][stage] for stage in STAGES]
        seconds = sum(fmean(step_seconds(stage)) for stage in stages)
        products = sum(stage["multiply_adds"] for stage in stages)
        times = [
            {"value": fmean(step_seconds(stage)) / seconds, "part": fmean(stage["forward"]) / seconds}
            for stage in stages
        ]
        shares = [{"value": stage["multiply_adds"] / products} for stage in stages]
        columns += [
            {"title": f"{name}: time", "cells": times},
            {"title": f"{name}: multiply-adds", "cells": shares},
        ]
        fast = f" ({1000 * fmean(model['fast']):,.0f} ms on the fast path)" if model["fast"] else ""
        totals.append(f"{name} {1000 * seconds:,.0f} ms{fast}")
    rows = [
        {"title": title, "tone": "capsule" if stage == "routing" else "soft"}
        for stage, title in STAGES.items()
    ]
    return {
        "bars": {"rows": rows, "columns": columns, "digits": 1},
        "protocol": (
            f"Solid is the forward pass, pale the backward. A step takes: {', '.join(totals)}. "
            f"{results['processor']}; threads: {results['threads']}."
        ),
    }


def tuning(results: Results, _: Sequence[Point]) -> Json:
    trials = {}
    for point in results["points"]:
        plan = CONTESTS["tuning"].variants[point["variant"]].plan
        assert isinstance(plan.config, CNNConfig)
        trials[plan.recipe.layout, (len(plan.config.filters), plan.recipe.learning_rate)] = point
    settings = sorted({setting for _, setting in trials})

    def cell(layout: Any, setting: tuple[int, float]) -> Json | None:
        trial = trials.get((layout, setting))
        return trial and {"value": float(trial["error"]), "chosen": CHOSEN[layout] == setting}

    columns = [
        {"title": f"{title}: validation error", "cells": [cell(layout, setting) for setting in settings]}
        for layout, title in LAYOUTS.items()
    ]
    rows = [{"title": _setting(*setting), "tone": "soft"} for setting in settings]
    return {
        "bars": {"rows": rows, "columns": columns, "digits": 2, "separateScales": True},
        "protocol": (
            f"Each trial sees about {round(results['points'][0]['images'], -3):,} images, and is scored "
            f"on the last {VALIDATION:,} training digits, never on the test set. Each column has its own "
            "scale. A CNN’s dense layer is as wide as gives it the capsule network’s number of weights."
        ),
    }


def _line(name: str, tone: str, across: Sequence[float], up: Sequence[float]) -> Json:
    points = [[float(x), float(y)] for x, y in zip(across, up, strict=True)]
    if len(points) < 2:
        raise ValueError("too few points for a line")
    return {"name": name, "tone": tone, "points": points}


def _setting(depth: int, rate: float) -> str:
    return f"{depth} convolutions, rate {rate:g}"


def _weights(results: Results, layout: str) -> str:
    counts = {point["variant"] == "cnn": point["parameters"] for point in results["points"]}
    return (
        f"Weights, without a decoder: capsules {counts[False]:,}, CNN {counts[True]:,} "
        f"({_setting(*CHOSEN[layout])})."
    )

"""A contest's runs as the rows, columns and marks of static/tabs/evidence/bars.js."""

from collections.abc import Iterable, Sequence
from statistics import fmean, stdev

from capsnet.experiments.claims import PUBLISHED, Results, errors_of
from capsnet.experiments.heads import PLAIN_HEADS
from capsnet.experiments.noise import sampling_error
from capsnet.experiments.runs import Point
from explorer.core.context import Json


def bar_table(results: Results, columns: list[Json], digits: int) -> Json:
    rows = [{"title": str(title), "tone": tone_of(variant)} for variant, title in results["variants"].items()]
    return {"rows": rows, "columns": columns, "digits": digits}


def errors_column(
    title: str, variants: Iterable[str], points: Sequence[Point], own: Sequence[Point], measure: str
) -> Json:
    def cell(variant: str) -> Json:
        errors, seeds = errors_of(points, variant, measure), marks_of(points, variant, measure)
        return {
            "value": fmean(errors),
            "spread": stdev(errors) if len(errors) > 1 else sampling_error(errors[0]),
            "seeds": seeds if len(seeds) > 1 else [],
            "own": marks_of(own, variant, measure),
        }

    return {"title": title, "cells": list(map(cell, variants))}


def published_column(experiment: str, results: Results, title: str) -> Json:
    cells = [{"value": PUBLISHED[experiment][variant]} for variant in results["variants"]]
    return {"title": title, "paper": True, "cells": cells}


def marks_of(points: Iterable[Point], variant: str, measure: str) -> list[Json]:
    return [mark_of(run, measure) for run in points if run["variant"] == variant]


def mark_of(run: Point, measure: str) -> Json:
    return {"value": float(run[measure]), "name": f"{run['run']}, seed {run['seed']}"}


def tone_of(variant: str) -> str:
    return "soft" if variant in ("cnn", *PLAIN_HEADS) else "capsule"


def warps_in_words(results: Results) -> str:
    words = "turned up to {rotation:g}°, sheared {shear:g}, stretched {stretch:.0%} and moved {shift:g} px"
    return words.format_map(results["ranges"])

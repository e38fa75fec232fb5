"""All that Pose and Routing can ask about one input, answered in advance by the tabs' own functions.

static/tools/exports/standalone/answers.js looks them up.
"""

import base64
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from capsnet.analysis.rerouting import RULES
from capsnet.errors import CapsNetError
from explorer.core.context import Context, Json
from explorer.tabs import pose, routing

MOST_VOTES = 50_000  # the paper's network has 11,520; each takes 300 bytes


def require_answerable(context: Context) -> None:
    """Raises `Pending` until the passes over the test set are made."""
    votes = context.config.primary_capsules * context.config.classes
    if votes > MOST_VOTES:
        raise CapsNetError(f"This model has {votes:,} votes, and a page can hold at most {MOST_VOTES:,}.")
    pose.meanings(context)
    routing.survey(context)


def answers(context: Context) -> Json:
    """For each question, its answer under every combination of the selections that it depends on."""
    classes = [None, *range(context.config.classes)]
    stops = _silencer_stops(context)
    varying: dict[str, dict[str, Iterable[Any]]] = {
        "votes": {"rival": classes},
        "vote-sums": {"rival": classes},
        "decided": {"towards": classes, "silenced": stops, "erased": {(), context.scene["erased"]}},
        "rule": {"rule": RULES},
        "decoded": {"rule": RULES},
    }

    def routing_view(context: Context) -> Json:
        return routing.view(context) | {"silencerStops": stops}

    unselected = _selecting(context, voter=None, towards=None)
    return {
        "pose": _pose_views(context),
        "pose/meanings": _table(context, pose.meanings),
        "pose/real-poses": _table(context, pose.real_poses),
        "routing": _table(context, routing_view, lens=routing.LENSES),
        **{
            f"routing/{name}": _table(unselected, question, **varying.get(name, {}))
            for name, question in routing.TAB.questions.items()
        },
    }


def capsule_rows(context: Context) -> Json:
    """What `routing/capsule` says of each primary capsule; float32, since its sums are shown adding up."""
    return {
        name: {"shape": array.shape[1:], "float32": _base64(array.astype("<f4"))}
        for name, array in routing.of_each_capsule(context).items()
    }


def _silencer_stops(context: Context) -> list[int]:
    """Fewer than the app's, because each routes the input again for every class."""
    count = context.config.primary_capsules
    return sorted({0, *(2**power for power in range(count.bit_length())), count, context.scene["silenced"]})


def _pose_views(context: Context) -> Json:
    """With the scene's own partner for the morph, or the next digit of any class."""
    morphing = _selecting(context, pose_panel="morph")
    offered = pose.view(morphing)["partner"]["nextOfClass"]

    def view(context: Context) -> Json:
        found = pose.view(context)
        return found | {"partner": found["partner"] | {"nextOfClass": offered}}

    capsules = {None, *context.reading} - {context.prediction}  # each digit of a pair has its own partners
    return _table(morphing, view, capsule=capsules, morph_to={None, context.scene["morph_to"], *offered})


def _table(context: Context, question: Callable[[Context], Any], **choices: Iterable[Any]) -> Json:
    found = {}
    for values in product(*choices.values()):
        answer = question(_selecting(context, **dict(zip(choices, values, strict=True))))
        if isinstance(answer, np.ndarray):
            answer = {"float16": _base64(answer.astype("<f2"))}
        found["|".join(map(_as_in_link, values))] = answer
    return {"by": list(choices), "found": found}


def _selecting(context: Context, **changes: Any) -> Context:
    return replace(context, scene=replace(context.scene, values={**context.scene.values, **changes}))


def _as_in_link(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return "" if value is None else str(value)


def _base64(array: NDArray[Any]) -> str:
    return base64.b64encode(array.tobytes()).decode()

"""Routing: the couplings of every pass, and the views (lenses) that say why they move."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from capsnet.analysis.couplings import activities, coupling_maps, most_active, movement
from capsnet.analysis.evaluation import Progress
from capsnet.analysis.rerouting import RULES, decode_passes, erase, reroute
from capsnet.analysis.routing_survey import RoutingSurvey, survey_routing
from capsnet.analysis.votes import VotePlane, agreements, by_place, shares, top_voters, vote_plane
from capsnet.config import MAX_ITERATIONS
from capsnet.trace import Array, Trace
from explorer.core.caches import per_model
from explorer.core.context import Context, Json, Tab, rounded, trace_of
from explorer.core.measurements import Arrays
from explorer.core.models import LoadedModel
from explorer.core.selections import as_view, choice, flag, last_class, number, numbers

LENSES = ("flow", "heatmap", "procedure", "votes", "capsule", "decided", "rules", "inputs")
CAPSULES_SHOWN = 12
VOTERS_LISTED = 7
INPUTS_OFFERED = 8  # of each kind
SURVEYED = {
    1: 10_000,
    2: 3_000,
}  # test pictures at most, by the digits in each: a pair costs three times as much
# Test inputs on which `classroom`, `full` and `multi` change their answers. Each model is tried on them.
TURNING_CANDIDATES = {1: (359, 4163), 2: (97,)}
STOP_GROWTH = 1.1
FIRST_LINE = 0.25  # Procedure 1's line 2, on a clock that gives each line a quarter of an iteration

NOTES = r"""
Each primary capsule *i* looks at one patch of the image, and votes for what each digit capsule *j*
should be. It has one unit of coupling to share among them, in equal parts at first (Equation 3):

$$c_{ij} = \frac{\exp b_{ij}}{\sum_k \exp b_{ik}} \qquad
\mathbf{v}_j = \operatorname{squash}\Big(\sum_i c_{ij}\,\hat{\mathbf{u}}_{j|i}\Big) \qquad
b_{ij} \leftarrow b_{ij} + \hat{\mathbf{u}}_{j|i} \cdot \mathbf{v}_j$$

Where its vote agrees with the outcome, its coupling grows, and so its vote counts for more next time
(Procedure 1). No weight changes: this happens afresh for every image. Most couplings barely move. The ribbons
are those of the most active capsules, the ones that add most to a digit capsule; the maps and the heatmap
include them all. The first iteration has equal couplings, so its lengths are those without routing: the grey
bars keep them in sight.

**Votes** shows two of a vote's dimensions, so two dots may be further apart than they look. Its horizontal
axis is the outcome's own direction, so even a rival's votes lean a little to the right.

**Who decided** splits the length of the sum exactly: a vote's share is its coupling times its extent along
the sum. A share is not the effect of removing that capsule, because the others are then routed differently.

**Does it matter?** changes the rule in a network whose weights were trained with dynamic routing. A network
trained with another rule would adapt to it.

A model of **pairs** answers with its two longest capsules, so it has two winners. With data other than
digits, read *class* for *digit* here.

Motion between two whole iterations is only animation; printed numbers are always those of a whole one.
"""


@per_model  # so that dragging the silencer does not run the convolutions again
def _erased(model: LoadedModel, index: int, drawing: str | None, pixels: tuple[int, ...]) -> Trace:
    return erase(model.network, trace_of(model, index, drawing), pixels)


def _settled(context: Context) -> int:
    """The pass that scales and rankings refer to: the model's last, but nothing moves before the second."""
    return max(2, context.config.iterations)


def _towards(context: Context) -> int:
    chosen = context.scene["towards"]
    return context.prediction if chosen is None else chosen


def _rival(context: Context) -> int:
    chosen = context.scene["rival"]
    runner_up = int(np.argsort(-context.lengths, kind="stable")[1])
    return runner_up if chosen in (None, context.prediction) else chosen


def _moved(context: Context) -> Array:
    return movement(context.trace.c[_settled(context) - 1])


def _silencer_stops(count: int) -> list[int]:
    """The slider's positions: every number at first, since a few voters matter most."""
    stops = [0]
    while stops[-1] < count:
        stops.append(min(count, int(stops[-1] * STOP_GROWTH) + 1))
    return stops


@per_model
def _turning_input(model: LoadedModel, at_once: int) -> Json | None:
    """A test input that this model reads differently with routing and without, if a known one is."""
    for index in TURNING_CANDIDATES[at_once] if model.info.dataset == "mnist" else ():
        if index < len(model.digits):
            lengths = model.network.trace(model.digits[[index]].images).lengths[0]
            first, last = (set(np.argsort(-row)[:at_once]) for row in lengths[[0, -1]])
            if first != last:
                return {"index": index, "pixels": model.digits.pixels[index].flatten().tolist()}
    return None


def view(context: Context) -> Json:
    trace = context.trace
    shown = most_active(trace, context.config.iterations, CAPSULES_SHOWN)
    return {
        "lens": context.scene["lens"],
        "lengths": trace.lengths.tolist(),  # unrounded, because they say which capsule leads
        "shown": shown.tolist(),
        "settled": _settled(context),
        "silencerStops": _silencer_stops(context.config.primary_capsules),
        "surveyed": min(len(context.model.digits), SURVEYED[context.at_once]),
        "turning": _turning_input(context.model, context.at_once),
        "rules": {
            name: {"title": name.replace("-", " ").capitalize(), "meaning": couple.__doc__}
            for name, couple in RULES.items()
        },
    }


def of_each_capsule(context: Context) -> dict[str, NDArray[Any]]:
    """The parts of `capsule`'s answer that depend on the primary capsule, which is their first axis."""
    trace, moved = context.trace, _moved(context)
    by_pass = {"b": trace.b, "c": trace.c, "agreements": agreements(trace), "shares": shares(trace)}
    return {name: array.swapaxes(0, 1) for name, array in by_pass.items()} | {
        "u": trace.u,
        "votes": trace.u_hat,
        "voteLengths": np.linalg.norm(trace.u_hat, axis=-1),
        "rank": 1 + len(moved) - np.searchsorted(np.sort(moved), moved, side="right"),
    }


def capsule(context: Context) -> Json:
    """All that routing does with one primary capsule: the chosen one, or else the one that changed most."""
    trace, moved = context.trace, _moved(context)
    i = int(moved.argmax()) if context.scene["voter"] is None else context.scene["voter"]
    arrays = {name: array[i] for name, array in of_each_capsule(context).items()}
    arrays |= {"v": trace.v, "moved": moved, "sums": np.linalg.norm(trace.s, axis=-1)}
    return {"i": i, "j": _towards(context)} | {name: rounded(array, 6) for name, array in arrays.items()}


def _planes(context: Context) -> dict[int, VotePlane]:
    pair = (context.prediction, _rival(context))
    return {j: vote_plane(context.trace, j, context.config.iterations) for j in pair}


def vote_sums(context: Context) -> Json:
    lengths = np.linalg.norm(context.trace.s, axis=-1)
    planes = _planes(context).items()
    return {"planes": [{"j": j, "s": rounded(p.s), "lengths": rounded(lengths[:, j])} for j, p in planes]}


def decided(context: Context) -> Json:
    """The shares of one digit capsule, after erasing and then silencing an original winner's top voters."""
    scene, config, j = context.scene, context.config, _towards(context)
    trace = context.trace
    if scene["erased"]:
        trace = _erased(context.model, scene["index"], scene["drawing"], scene["erased"])
    winner = j if j in context.reading else context.prediction
    silenced = top_voters(trace, winner, config.iterations)[: scene["silenced"]].tolist()
    trace = reroute(trace, silenced=silenced) if silenced else trace
    parts = shares(trace)[:, :, j]  # R×I
    listed = top_voters(trace, j, config.iterations)
    listed = listed[~np.isin(listed, silenced)][:VOTERS_LISTED]
    untouched = shares(context.trace)[config.iterations - 1, :, winner]
    return {
        "j": j,
        "silenced": silenced,
        "lengths": trace.lengths.tolist(),
        "places": rounded(by_place(parts, config).sum(axis=1).reshape(len(parts), -1)),
        "largestTypes": np.abs(by_place(parts[config.iterations - 1], config))
        .argmax(axis=0)
        .ravel()
        .tolist(),
        "listed": listed.tolist(),
        "shares": rounded(parts[:, listed]),
        "support": rounded(parts.clip(min=0).sum(axis=1)),
        "opposition": rounded(parts.clip(max=0).sum(axis=1)),
        # Scales come from the untouched digit, so that they hold still while it is changed.
        "largestShare": float(untouched.max()),
        "largestPlace": float(np.abs(by_place(untouched, config).sum(axis=0)).max()),
    }


def _under_rule(context: Context) -> Trace:
    return reroute(context.trace, rule=context.scene["rule"])


def _readings(context: Context, trace: Trace) -> list[list[int]]:
    return [context.read_from(lengths) for lengths in trace.lengths]


def decoded(context: Context) -> Array:
    """R×K×H×W: each pass's reading under the rule."""
    trace = _under_rule(context)
    return decode_passes(context.model.network, trace, _readings(context, trace))


def rule(context: Context) -> Json:
    trace = _under_rule(context)
    return {
        "rule": context.scene["rule"],
        "lengths": trace.lengths.tolist(),  # unrounded, because the wrong axis makes them tiny
        "readings": _readings(context, trace),
        "ranges": np.stack([trace.c.min(axis=(1, 2)), trace.c.max(axis=(1, 2))], axis=1).tolist(),
    }


def _offered(found: RoutingSurvey) -> dict[str, list[int]]:
    ranked = {"flips": found.flips(), "closest": found.closest_calls(), "moved": found.largest_movements()}
    return {kind: indices[:INPUTS_OFFERED].tolist() for kind, indices in ranked.items()}


def survey(context: Context) -> Json:
    """The one pass over the test set, which serves both the rules' scores and the inputs worth seeing."""
    network, digits = context.model.network, context.model.digits[: SURVEYED[context.at_once]]

    def measure(progress: Progress) -> Arrays:
        found = survey_routing(network, digits, progress=progress)
        offered = [index for indices in _offered(found).values() for index in indices]
        courses = network.trace(digits[offered].images, MAX_ITERATIONS).lengths
        return {"lengths": found.lengths, "moved": found.moved, "courses": courses}

    arrays = context.measured("routing-rules", measure)
    found = RoutingSurvey(digits.labels.numpy(), arrays["lengths"], arrays["moved"])
    courses = iter(arrays["courses"])

    def describe(index: int) -> Json:
        return {
            "index": index,
            "labels": found.labels[index].ravel().tolist(),
            "pixels": digits.pixels[index].flatten().tolist(),
            "lengths": rounded(next(courses)),
            "moved": rounded(found.moved[index]),
        }

    return {
        "scores": {name: found.score(name)._asdict() for name in RULES},
        "flips": len(found.flips()),
        "inputs": {kind: [describe(index) for index in indices] for kind, indices in _offered(found).items()},
    }


_PIXEL = number(0, 0, lambda config: config.image_size**2 - 1, whole=True)

TAB = Tab(
    title="Routing",
    notes=NOTES,
    view=view,
    selections={
        "lens": as_view(choice(*LENSES)),
        "iteration": number(None, FIRST_LINE, MAX_ITERATIONS),
        "playing": flag(),
        "voter": number(None, 0, lambda config: config.primary_capsules - 1, whole=True, per_input=True),
        "towards": number(None, 0, last_class, whole=True, per_input=True),
        "rival": number(None, 0, last_class, whole=True, per_input=True),
        "silenced": number(0, 0, lambda config: config.primary_capsules, whole=True, per_input=True),
        "erased": numbers(_PIXEL, lambda config: config.image_size**2, per_input=True),
        "erasing": flag(),
        "rule": choice(*RULES),
    },
    questions={
        "c": lambda context: context.trace.c,
        "activities": lambda context: activities(context.trace),
        "maps": lambda context: coupling_maps(context.trace, context.config),
        "capsule": capsule,
        "votes": lambda context: np.stack([plane.votes for plane in _planes(context).values()]),
        "vote-sums": vote_sums,
        "decided": decided,
        "rule": rule,
        "decoded": decoded,
        "survey": survey,
    },
)

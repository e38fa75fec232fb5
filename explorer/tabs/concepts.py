"""Concepts: six demonstrations for the start of a lecture, one on screen at a time."""

from functools import cache

import numpy as np
import torch

from capsnet import fragments, loss
from capsnet.analysis import equivariance, layers, parts, pooling
from capsnet.config import KERNEL, MAX_ITERATIONS, CapsNetConfig
from capsnet.trace import Array
from explorer.core.context import Context, Json, Tab, rounded
from explorer.core.selections import Selection, as_view, choice, flag, last_class, number

WINDOWS = range(2, 6)  # the sides of pooling window on offer
SQUASH_REACH = 4  # the longest s that can be dragged
DIMENSIONS_NAMED = 3  # in the plot of the pose
STAGES = ("conv1", "image", "primary", "digit", "mask", "decoder")  # the first is open by default

NOTES = r"""
**Why not pooling.** A max-pooling network passes on only the strongest response in each window, so it knows
that a feature is there, but only roughly where (Section 1 of the paper). The map is one of this model's own;
the pooling is for comparison, as the model does none.

**Fragments.** An autoencoder in which each capsule learns one fragment and outputs its x, y and intensity.
Its decoder only pastes and adds, so those numbers have to mean position. It is a model of its own, trained on
single digits, and the same whichever network is chosen above.

**Parts and wholes.** Each part predicts the pose of each whole, and Procedure 1 sends the parts to the whole
on which they agree. Nothing in this one is learned. A pose is written in sines and cosines, as a vector of
length 1, so that a scalar product measures agreement. One vote alone gives a length of at most 0.5, so a
whole counts as found above that. Routing rewards the better agreement, however poor it is.

**Squash and loss.** Equations 1 and 4, where $$T_k$$ is 1 if digit *k* is in the image:

$$\mathbf{v} = \frac{\lVert\mathbf{s}\rVert^2}{1 + \lVert\mathbf{s}\rVert^2}
\frac{\mathbf{s}}{\lVert\mathbf{s}\rVert} \qquad
L_k = T_k \max(0,\ 0.9 - \lVert\mathbf{v}_k\rVert)^2
+ 0.5\,(1 - T_k) \max(0,\ \lVert\mathbf{v}_k\rVert - 0.1)^2$$

**The network.** Figures 1 and 2 of the paper, with this input's activations.

**Equivariance.** Ideally a capsule's length ignores a change of viewpoint and its pose records it. Nothing in
the network guarantees either: it is learned, and it fades beyond the changes seen in training (Section 5.2).
"""


def _pooling(context: Context) -> Json:
    channel, window = pooling.liveliest_map(context.trace), context.scene["pool_window"]
    features = context.trace.conv1[channel]
    return {
        "channel": channel,
        "kernel": rounded(context.model.network.conv1.weight[channel].ravel()),
        "features": rounded(features.ravel()),
        "scrambled": rounded(pooling.scramble_windows(features, window).ravel()),
        "window": window,
        "windows": list(WINDOWS),
    }


@cache
def _fragment_model() -> fragments.FragmentAutoencoder:
    return fragments.load().requires_grad_(False)


def _fragments(context: Context) -> Json:
    model = _fragment_model()
    size = model.config.image_size
    if size != context.config.image_size:
        return {"size": size, "fragments": None}
    poses = model.encode(torch.tensor(context.trace.image)[None, None])[0]
    return {"size": size, "fragments": rounded(model.fragments.flatten(1)), "poses": rounded(poses)}


def _parts(_: Context) -> Json:
    return {
        "parts": parts.PARTS,
        "wholes": parts.WHOLES,
        "layouts": parts.LAYOUTS.tolist(),
        "periods": parts.PERIODS,
        "harmonics": parts.HARMONICS,
        "found": parts.FOUND,
        "maxIterations": MAX_ITERATIONS,
        "arrangements": {name: rounded(poses, 3) for name, poses in parts.ARRANGEMENTS.items()},
    }


def _squash(_: Context) -> Json:
    margins = {"present": loss.M_PLUS, "absent": loss.M_MINUS, "absentWeight": loss.ABSENT_WEIGHT}
    return {"margins": margins, "reach": SQUASH_REACH}


def _network_arrays(context: Context) -> dict[str, Array]:
    network = context.model.network
    found = layers.activations(network, context.trace, context.scene["network_kept"])
    return found | {"kernels": network.conv1.weight[:, 0].numpy()}


def _network(context: Context) -> Json:
    kept = context.scene["network_kept"]
    return {
        "shapes": {name: array.shape for name, array in _network_arrays(context).items()},
        "parameters": layers.parameter_counts(context.model.network),
        "kept": context.prediction if kept is None else kept,
        "liveliest": pooling.liveliest_map(context.trace),
    }


def activations(context: Context) -> Array:
    """The arrays of the view's `shapes`, end to end."""
    return np.concatenate([array.ravel() for array in _network_arrays(context).values()])


def _equivariance(context: Context) -> Json:
    sweeps = {name: values.tolist() for name, values in equivariance.SWEEPS.items()}
    return {"sweeps": sweeps, "neutral": {name: getattr(equivariance.Warp(), name) for name in sweeps}}


def _warp(context: Context) -> equivariance.Warp:
    return equivariance.Warp(**{name: context.scene[f"warp_{name}"] for name in equivariance.SWEEPS})


def _steps(found: equivariance.Response) -> list[Json]:
    columns = (found.lengths, found.v[:, found.capsule], found.pose_change, found.pose_angle)
    names = ("lengths", "pose", "change", "angle")
    return [dict(zip(names, step, strict=True)) for step in zip(*map(rounded, columns), strict=True)]


def warped(context: Context) -> Json:
    """One step, so that a slider answers before its sweep has been measured."""
    return _steps(equivariance.respond(context.model.network, context.trace.image, [_warp(context)]))[0]


def sweep(context: Context) -> Json:
    field = context.scene["warp_swept"]
    found = equivariance.sweep(
        context.model.network, context.trace.image, field, _warp(context), at_once=context.at_once
    )
    held = found.values[found.holds].tolist()
    return {
        "steps": _steps(found),
        "holds": [held[0], held[-1]] if held else None,
        "mostMoved": found.most_moved(DIMENSIONS_NAMED),
    }


DEMONSTRATIONS = {
    "pooling": _pooling,
    "fragments": _fragments,
    "parts": _parts,
    "squash": _squash,
    "network": _network,
    "equivariance": _equivariance,
}


def view(context: Context) -> Json:
    concept = context.scene["concept"]
    return {"concept": concept, **DEMONSTRATIONS[concept](context)}


def _row(*fields: Selection, per_input: bool = False) -> Selection:
    """One value for each of `fields`, with commas between."""

    def read(text: str, config: CapsNetConfig) -> tuple[float, ...]:
        return tuple(field.read(part, config) for field, part in zip(fields, text.split(","), strict=True))

    return Selection((), read, per_input)


def _read_fragment_poses(text: str, config: CapsNetConfig) -> tuple[float, ...]:
    place = number(0, -config.image_size / 2, config.image_size / 2)
    return _row(*[place, place, number(0, 0, 1)] * _fragment_model().config.capsules).read(text, config)


_ON_BOARD = number(0, -1, 1)
_ON_MAP = number(0, 0, lambda config: config.image_size - KERNEL, whole=True)

TAB = Tab(
    title="Concepts",
    notes=NOTES,
    view=view,
    selections={
        "concept": as_view(choice(*DEMONSTRATIONS)),
        "pool_window": number(4, WINDOWS[0], WINDOWS[-1], whole=True),
        "pool_feature": _row(_ON_MAP, _ON_MAP, per_input=True),
        "pool_scrambled": flag(),
        "fragment_poses": Selection((), _read_fragment_poses, per_input=True),
        "part_poses": _row(*[_ON_BOARD, _ON_BOARD, number(0, -180, 180)] * len(parts.PARTS)),
        "part_iterations": number(parts.ITERATIONS, 1, MAX_ITERATIONS, whole=True),
        "squash_length": number(2.4, 0, SQUASH_REACH),
        "squash_angle": number(35, -180, 180),
        "network_stage": choice(*STAGES),
        "network_kept": number(None, 0, last_class, whole=True, per_input=True),
        "network_channel": number(None, 0, lambda config: config.channels - 1, whole=True, per_input=True),
        "network_capsule": number(
            None, 0, lambda config: config.primary_capsules - 1, whole=True, per_input=True
        ),
        "warp_swept": choice(*equivariance.SWEEPS),
        **{
            f"warp_{name}": number(getattr(equivariance.Warp(), name), values[0], values[-1])
            for name, values in equivariance.SWEEPS.items()
        },
    },
    questions={"activations": activations, "warped": warped, "sweep": sweep},
)

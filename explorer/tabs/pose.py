"""Pose: sliders over one digit capsule. The decoder itself runs in the browser."""

import numpy as np
import torch

from capsnet.analysis.pose import FIGURE_4_OFFSETS, decode_poses
from capsnet.analysis.pose_edits import round_trip, unlike_digit
from capsnet.analysis.pose_survey import FITTED, REACH
from capsnet.errors import CapsNetError
from capsnet.pictures import to_bytes
from capsnet.trace import Array
from explorer.core.context import Context, Json, Tab, rounded
from explorer.core.selections import as_view, choice, example, flag, last_class, number, numbers
from explorer.tabs.pose_meanings import meanings, real_poses

# More than a slider's reach, because an offset may have to undo a morph and moves in the other axes.
LARGEST_OFFSET = 4
OFFSETS = numbers(number(0, -LARGEST_OFFSET, LARGEST_OFFSET), lambda config: config.digit_dim, per_input=True)
CAPSULES = numbers(number(0, -20, 20), lambda config: config.classes * config.digit_dim)

NOTES = r"""
A digit capsule is a vector. Its **length** says how sure the network is that the digit is there; its
**direction** is the digit's pose: how this one was written. The decoder sees that one capsule and
nothing of the image, so whatever it draws was in those numbers (Section 4.1 and Figure 2 of the paper).
Squash keeps every real capsule shorter than 1, so past that length the decoder is drawing something that it
never saw in training.

Squash and routing see only lengths and dot products, so a capsule's axes are arbitrary: turn them, and it is
the same network. **As trained** shows the axes that training happened to leave, as in the paper's Figure 4.
**Named** shows the same capsule in axes turned, on training digits, to follow stroke thickness, slant, width,
height and position. The others follow by how much real digits vary on them, and the last is the direction of
the class's mean, which sets the length. A named slider reaches as far as 98 real digits in 100.

Every **name** is measured, for this model and this class, on test digits that the turn was not fitted to. The
slider is moved from end to end, and the decoded pictures are measured. *Mixed* means that no one property
leads clearly, *local* that together they explain less than a third of the change, and *faint* that little
changes at all. Click a name to see that slider in every class.

**Style** gives each class's average pose this one's first six numbers, each scaled to that class's range.
A **morph** is the straight line between two digits' capsules.

The **round trip** gives the edited picture back to the network. If the decoder and the network agree on what
the numbers mean, the edit comes back whole; an edit towards a pose that no real digit has tends to be lost.

A model of **pairs** has two long capsules, and decodes each to its own digit. Edit either: the other stays as
it is, and goes back to the network with it on the round trip. With data other than digits, read *class* for
*digit* here.
"""


def view(context: Context) -> Json:
    morphing = context.scene["pose_panel"] == "morph" or context.scene["morph"] > 0
    return {
        "v": rounded(context.v, 6),
        "reach": REACH,
        "gridOffsets": rounded(FIGURE_4_OFFSETS, 2),
        "partner": _partner(context) if morphing else None,
    }


def encode_again(context: Context) -> Json:
    """A model of pairs is also shown the reconstruction of the digit that is not being edited."""
    network, beside = context.model.network, None
    if context.at_once == 2:
        edited = context.prediction if context.scene["capsule"] is None else context.scene["capsule"]
        other = next(int(j) for j in np.argsort(-context.lengths, kind="stable") if j != edited)
        beside = decode_poses(network, context.v[other], other)
    trip = round_trip(network, _capsules(context, "before"), _capsules(context, "after"), beside)
    reading = context.read_from(np.linalg.norm(trip.v, axis=1))
    return {
        "survived": trip.survived,
        "strayed": trip.strayed,
        "found": rounded(trip.found),
        "reading": reading,
        "pictures": to_bytes(decode_poses(network, trip.v[reading], reading))
        .reshape(len(reading), -1)
        .tolist(),
    }


def _capsules(context: Context, name: str) -> Array:
    values = np.array(context.argument(name, CAPSULES), np.float32)
    if values.size != context.v.size:
        raise CapsNetError(f"A round trip needs {context.v.size} numbers for {name}.")
    return values.reshape(context.v.shape)


def _partner(context: Context) -> Json:
    """The test digit at the far end of the morph. A pair stands for its first digit."""
    digits, index = context.model.digits, context.scene["morph_to"]
    own = context.scene["capsule"] if context.scene["capsule"] in context.reading else context.prediction
    if index is None:
        alone = (
            context.trace.image
            if context.at_once == 1
            else decode_poses(context.model.network, context.v[own], own)
        )
        index = unlike_digit(digits, own, alone)
    label = int(digits.labels[index].view(-1)[0])
    with torch.no_grad():
        v, _ = context.model.network(digits[[index]].images)
    return {
        "index": index,
        "capsule": label,
        "pose": rounded(v[0, label], 6),
        "pixels": digits.pixels[index].flatten().tolist(),
        "nextOfClass": context.next_of_class(index),
    }


TAB = Tab(
    title="Pose",
    notes=NOTES,
    view=view,
    selections={
        # Properties, a view of an earlier release, opens as Sliders.
        "pose_panel": as_view(choice("sliders", "style", "grid", "morph", "names", "properties")),
        "axes": as_view(choice("auto", "named", "trained")),
        "capsule": number(None, 0, last_class, whole=True, per_input=True),
        "stretch": flag(per_input=True),
        "offsets": OFFSETS,
        "named_offsets": OFFSETS,
        "properties": numbers(number(0, -1, 1), len(FITTED), per_input=True),
        "morph": number(0, 0, 1, per_input=True),
        "morph_to": example(None, per_input=True),
        "named_class": number(None, 0, last_class, whole=True, per_input=True),
        "named_dimension": number(None, 1, lambda config: config.digit_dim, whole=True, per_input=True),
        "round_trip": flag(),
    },
    questions={"meanings": meanings, "real-poses": real_poses, "round-trip": encode_again},
)

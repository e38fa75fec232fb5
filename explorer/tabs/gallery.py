"""Gallery: the whole test set beside its reconstructions."""

import math
from dataclasses import replace
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from capsnet.analysis.evaluation import Evaluation, Order
from capsnet.analysis.pose import decode_poses
from capsnet.data.pairs import Pairs
from capsnet.pictures import to_bytes
from explorer.core.context import Context, Json, Tab, rounded
from explorer.core.measurements import Pending
from explorer.core.scene import Scene
from explorer.core.selections import as_view, choice, flag, last_class, number

PAGE_SIZE = 16

NOTES = r"""
Each card shows a test digit, what the decoder draws from the capsule of its label, and the difference
(the paper's Figure 3). Reconstructions keep a digit's style and drop its noise, because a few numbers have
no room for more. A mistake is decoded twice, from the label's capsule and from the prediction's, to show
the two readings that the network was choosing between.

**Worst reconstruction** sorts by squared error per pixel; **least confident** by the length of the longest
capsule. In the confusion matrix a row is a label and a column a prediction.

A model of **pairs** always names two digits: its two longest capsules, each decoded alone (the paper's
Figure 5). A pair is right only when both are. It counts twice in the matrix, once for each digit, and
*least confident* goes by its second capsule.
"""


def _cards(context: Context, found: Evaluation, shown: NDArray[np.int64]) -> list[Json]:
    """Each list in a card has an entry for each of its digits."""
    both = np.stack([found.labels[shown], found.predictions[shown]], axis=1).reshape(-1, 2, context.at_once)
    poses = found.v[shown[:, None, None], both]  # N×2×K×D
    decoded = to_bytes(decode_poses(context.model.network, poses, both))
    digits = context.model.digits[shown.tolist()]

    def rows(pictures: NDArray[np.uint8]) -> list[list[int]]:
        return [picture.ravel().tolist() for picture in pictures]

    return [
        {
            "index": index,
            "labels": labels,
            "reading": reading,
            "labelLengths": rounded(found.lengths[index, labels]),
            "lengths": rounded(found.lengths[index, reading]),
            "error": rounded(found.errors[index]),
            "input": digits.pixels[n].flatten().tolist(),
            "apart": rows(digits.layers[n].numpy()) if isinstance(digits, Pairs) else None,
            "asLabels": rows(decoded[n, 0]),
            "asRead": rows(decoded[n, 1]) if labels != reading else None,
        }
        for n, (index, (labels, reading)) in enumerate(zip(shown.tolist(), both.tolist(), strict=True))
    ]


def _shows_mistakes(scene: Scene, found: Evaluation) -> bool:
    """A link that says nothing of the gallery opens on the mistakes, if there are any."""
    if scene["mistakes"] is not None:
        return scene["mistakes"]
    return found.images_wrong > 0 and all(
        scene[name] == kind.default for name, kind in TAB.selections.items()
    )


def view(context: Context) -> Json:
    try:
        found = context.evaluation()
    except Pending as pending:
        return {"progress": pending.share}
    scene = context.scene
    mistakes = _shows_mistakes(scene, found)
    matches = found.select(
        label=scene["label"], prediction=scene["predicted"], mistakes=mistakes, order=scene["sort"]
    )
    pages = max(1, math.ceil(len(matches) / PAGE_SIZE))
    page = min(scene["page"], pages)
    shown = matches[(page - 1) * PAGE_SIZE :][:PAGE_SIZE]
    cards = _cards(context, found, shown)
    totals = {
        "accuracy": found.accuracy,
        "imagesWrong": found.images_wrong,
        "mse": found.reconstruction_mse,
        "confusion": found.confusion().tolist(),
    }
    listed = {"mistakes": mistakes, "matches": len(matches), "page": page, "pages": pages}
    return {"cards": cards, **listed, **totals}


TAB = Tab(
    title="Gallery",
    notes=NOTES,
    view=view,
    selections={
        "label": as_view(number(None, 0, last_class, whole=True)),
        "predicted": as_view(number(None, 0, last_class, whole=True)),
        "mistakes": as_view(replace(flag(), default=None)),
        "sort": as_view(choice(*get_args(Order))),
        "page": as_view(number(1, 1, math.inf, whole=True)),
    },
)

"""Gallery: the whole test set beside its reconstructions."""

import math
from typing import get_args

import numpy as np

from capsnet.analysis.evaluation import Order
from capsnet.analysis.pose import decode_poses
from capsnet.data.digits import mnist
from capsnet.pictures import to_bytes
from explorer.context import Context, Json, Tab, rounded
from explorer.measurements import Pending
from explorer.selections import choice, flag, last_class, number

PAGE_SIZE = 16

NOTES = r"""
Each card shows a test digit, what the decoder draws from the capsule of its label, and the difference
(the paper's Figure 3). Reconstructions keep a digit's style and drop its noise, because a few numbers have
no room for more. A mistake is decoded twice, from the label's capsule and from the prediction's, to show
the two readings that the network was choosing between.

**Worst reconstruction** sorts by squared error per pixel; **least confident** by the length of the longest
capsule. In the confusion matrix a row is a label and a column a prediction.
"""


def view(context: Context) -> Json:
    try:
        found = context.evaluation()
    except Pending as pending:
        return {"progress": pending.share}
    scene = context.scene
    matches = found.select(
        label=scene["label"], prediction=scene["predicted"], mistakes=scene["mistakes"], order=scene["sort"]
    )
    pages = max(1, math.ceil(len(matches) / PAGE_SIZE))
    page = min(scene["page"], pages)
    shown = matches[(page - 1) * PAGE_SIZE :][:PAGE_SIZE]
    readings = np.stack([found.labels[shown], found.predictions[shown]], axis=1)  # N×2
    decoded = to_bytes(decode_poses(context.model.network, found.v[shown[:, None], readings], readings))
    cards = [
        {
            "index": int(index),
            "label": label,
            "prediction": prediction,
            "labelLength": rounded(found.lengths[index, label]),
            "length": rounded(found.lengths[index, prediction]),
            "error": rounded(found.errors[index]),
            "input": mnist("test").pixels[index].flatten().tolist(),
            "asLabel": pictures[0].ravel().tolist(),
            "asPrediction": pictures[1].ravel().tolist() if label != prediction else None,
        }
        for index, (label, prediction), pictures in zip(shown, readings.tolist(), decoded, strict=True)
    ]
    totals = {
        "accuracy": found.accuracy,
        "mse": found.reconstruction_mse,
        "confusion": found.confusion().tolist(),
    }
    return {"cards": cards, "matches": len(matches), "page": page, "pages": pages, **totals}


TAB = Tab(
    title="Gallery",
    notes=NOTES,
    view=view,
    selections={
        "label": number(None, 0, last_class, whole=True),
        "predicted": number(None, 0, last_class, whole=True),
        "mistakes": flag(),
        "sort": choice(*get_args(Order)),
        "page": number(1, 1, math.inf, whole=True),
    },
)

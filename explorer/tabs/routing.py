"""Routing: the coupling coefficients of every pass."""

from capsnet.analysis.couplings import activities, coupling_maps, most_active
from capsnet.config import MAX_ITERATIONS
from explorer.context import Context, Json, Tab, rounded
from explorer.selections import flag, number

CAPSULES_SHOWN = 12

NOTES = r"""
Each primary capsule *i* looks at one patch of the image, and votes for what each digit capsule *j*
should be. It has one unit of coupling to share among them, in equal parts at first (Equation 3):

$$c_{ij} = \frac{\exp b_{ij}}{\sum_k \exp b_{ik}} \qquad
\mathbf{v}_j = \operatorname{squash}\Big(\sum_i c_{ij}\,\hat{\mathbf{u}}_{j|i}\Big) \qquad
b_{ij} \leftarrow b_{ij} + \hat{\mathbf{u}}_{j|i} \cdot \mathbf{v}_j$$

Where its vote agrees with the outcome, its coupling grows, and so its vote counts for more next time
(Procedure 1). No weight changes: this happens afresh for every image. Most couplings barely move. The ribbons
are those of the most active capsules, the ones that add most to a digit capsule; the maps and the heatmap
include them all.

Motion between two whole iterations is only animation; printed numbers are always those of a whole one.
"""


def view(context: Context) -> Json:
    trace = context.trace
    shown = most_active(trace, context.config.iterations, CAPSULES_SHOWN)
    return {"lengths": rounded(trace.lengths), "shown": shown.tolist()}


TAB = Tab(
    title="Routing",
    notes=NOTES,
    view=view,
    selections={"iteration": number(None, 1, MAX_ITERATIONS), "heatmap": flag()},
    questions={
        "c": lambda context: context.trace.c,
        "activities": lambda context: activities(context.trace),
        "maps": lambda context: coupling_maps(context.trace, context.config),
    },
)

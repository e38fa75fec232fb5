"""Pose: sliders over one digit capsule. The decoder itself runs in the browser."""

from capsnet.analysis.pose import FIGURE_4_OFFSETS
from explorer.context import Context, Json, Tab, rounded
from explorer.selections import flag, last_class, number, numbers

REACH = 0.3  # of a slider, either side of the encoded value

NOTES = r"""
A digit capsule is a vector. Its **length** says how sure the network is that the digit is there; its
**direction** is the digit's pose: how this one was written. The decoder sees that one capsule and
nothing of the image, so whatever it draws was in those numbers (Section 4.1 and Figure 2 of the paper).

Nobody told the network what the dimensions should mean, and the same dimension means something else in
another class. Squash keeps every real capsule shorter than 1, so past that length the decoder is drawing
something that it never saw in training. The grid is the paper's Figure 4.
"""


def view(context: Context) -> Json:
    return {"v": rounded(context.v, 6), "reach": REACH, "gridOffsets": rounded(FIGURE_4_OFFSETS, 2)}


TAB = Tab(
    title="Pose",
    notes=NOTES,
    view=view,
    selections={
        "capsule": number(None, 0, last_class, whole=True, per_input=True),
        "offsets": numbers(number(0, -REACH, REACH), lambda config: config.digit_dim, per_input=True),
        "stretch": flag(per_input=True),
        "grid": flag(),
    },
)

"""The tabs, in order, and with them everything that a link can say."""

from typing import Any

from explorer.core.scene import INPUT, Scene
from explorer.core.selections import as_view, choice
from explorer.tabs import concepts, evidence, gallery, overlap, pose, routing, training

TABS = {
    "pose": pose.TAB,
    "routing": routing.TAB,
    "gallery": gallery.TAB,
    "training": training.TAB,
    "concepts": concepts.TAB,
    "overlap": overlap.TAB,
    "evidence": evidence.TAB,
}

SELECTIONS = {"tab": as_view(choice(*TABS)), **INPUT}
for _tab in TABS.values():
    SELECTIONS |= _tab.selections


def page_setup() -> dict[str, Any]:
    """The link parameters as the page needs them: the JSON for `start` in static/app/page.js."""
    return {
        "tabs": list(TABS),
        "defaults": Scene.defaults(SELECTIONS),
        "input": list(INPUT),
        "perInput": [name for name, kind in SELECTIONS.items() if kind.per_input],
        "views": ["model", *(name for name, kind in SELECTIONS.items() if kind.is_view)],
    }

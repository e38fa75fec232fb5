"""The tabs, in order, and with them everything that a link can say."""

from explorer.core.scene import INPUT
from explorer.core.selections import choice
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

SELECTIONS = {"tab": choice(*TABS), **INPUT}
for _tab in TABS.values():
    SELECTIONS |= _tab.selections

"""The page around the views, which Gradio renders once, in a process of its own.

The page is the same for every visitor and sends Gradio no event. So the server never imports Gradio, and has
none of its routes for files, uploads, proxying and queues. Gradio loads as slowly as PyTorch, and this way
they load side by side.
"""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

STATIC = Path(__file__).parent / "static"
# Gradio loads sooner without garbage collection, which so short a process does not need.
RENDERER = "import gc; gc.disable(); from explorer.gradio_page import main; main()"


class Shell(NamedTuple):
    html: str
    theme_css: str
    gradio_files: str  # the folder of its scripts and fonts


@cache
def start_renderer() -> subprocess.Popen[bytes]:
    """It loads Gradio, and then waits for `render_shell` or for this process to end."""
    return subprocess.Popen(
        [sys.executable, "-c", RENDERER],
        cwd=Path(__file__).parents[1],  # where `explorer` can be imported, installed or not
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


@cache
def render_shell() -> Shell:
    # These import PyTorch, which `start_renderer` must not wait for.
    from capsnet.errors import CapsNetError
    from explorer.scene import Scene
    from explorer.tabs import SELECTIONS, TABS

    tabs = {name: (tab.title, tab.notes) for name, tab in TABS.items()}
    setup = {
        "tabs": list(TABS),
        "defaults": Scene.defaults(SELECTIONS),
        "perInput": [name for name, selection in SELECTIONS.items() if selection.per_input],
    }
    renderer = start_renderer()
    printed, complaint = renderer.communicate(json.dumps({"tabs": tabs, "setup": setup}).encode())
    if renderer.returncode:
        raise CapsNetError(f"Gradio could not render the page.\n{complaint.decode(errors='replace')}")
    return Shell(**json.loads(printed.splitlines()[-1]))  # Gradio prints some warnings

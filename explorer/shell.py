"""The page around the views, which Gradio renders once, in a process of its own.

The page is the same for every visitor and sends Gradio no event. So the server never imports Gradio, and has
none of its routes for files, uploads, proxying and queues. Gradio loads as slowly as PyTorch, and this way
they load side by side. The result is kept, so a later start does not load Gradio at all.
"""

import json
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from explorer.kept_page import kept_page_file, page_fingerprint

STATIC = Path(__file__).parent / "static"
# Gradio loads sooner without garbage collection, which so short a process does not need.
RENDERER = "import gc; gc.disable(); from explorer.gradio_page import main; main()"


class Shell(NamedTuple):
    html: str
    theme_css: str
    gradio_files: str  # the folder of its scripts and fonts


def prepare_shell() -> None:
    """Call this before importing PyTorch."""
    if not _kept_shell():
        start_renderer()


@cache
def load_shell() -> Shell:
    if kept := _kept_shell():
        return kept
    from capsnet.files import write_atomically

    shell, file = _render_shell(), kept_page_file()
    with suppress(OSError):  # on a full disk, the next start renders it again
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, json.dumps({page_fingerprint(): shell}).encode())
    return shell


@cache
def _kept_shell() -> Shell | None:
    fingerprint = page_fingerprint()
    try:
        return Shell(*json.loads(kept_page_file().read_bytes())[fingerprint])
    except (OSError, ValueError, KeyError, TypeError):
        return None


@cache
def start_renderer() -> subprocess.Popen[bytes]:
    """It loads Gradio, and then waits for `load_shell` or for this process to end."""
    return subprocess.Popen(
        [sys.executable, "-c", RENDERER],
        cwd=Path(__file__).parents[1],  # where `explorer` can be imported, installed or not
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def _render_shell() -> Shell:
    # These import PyTorch, which `start_renderer` must not wait for.
    from capsnet.errors import CapsNetError
    from explorer.core.scene import Scene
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

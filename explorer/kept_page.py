"""Where the rendered page is kept between starts. Nothing here loads PyTorch or Gradio."""

import hashlib
import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import platformdirs

PACKAGES = [Path(__file__).parents[1] / name for name in ("capsnet", "explorer")]


def kept_page_file() -> Path:
    """In `capsnet.files.cache_dir()`, which cannot be imported without PyTorch."""
    folder = os.environ.get("CAPSNET_CACHE_DIR") or platformdirs.user_cache_dir("capsnet-explorer", False)
    return Path(folder) / "page.json"


@cache  # so that it describes the code that this process loaded
def page_fingerprint() -> str:
    """Changes with anything that the page is made from: this program, Gradio and Gradio's settings."""
    gradio = find_spec("gradio")
    installed = gradio and gradio.origin and (gradio.origin, Path(gradio.origin).stat().st_ctime_ns)
    settings = sorted(item for item in os.environ.items() if item[0].startswith("GRADIO_"))
    digest = hashlib.sha256(ascii((installed, settings)).encode())
    for path in sorted(path for package in PACKAGES for path in package.rglob("*")):
        if path.suffix in (".py", ".css", ".svg") and path.is_file():
            digest.update(bytes(path) + path.read_bytes())
    return digest.hexdigest()

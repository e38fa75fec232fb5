"""Pose and Routing as one HTML file: the app's own modules, style sheets and font, and their answers."""

import base64
import json
import posixpath
import re
from importlib.resources import files
from pathlib import Path

from explorer.core.context import Context, Json
from explorer.core.models import decoder_weights
from explorer.core.scene import INPUT
from explorer.server.exports.answers import answers, capsule_rows
from explorer.tabs import TABS, bar

STATIC = Path(__file__).parents[2] / "static"
ENTRY = "tools/exports/standalone/page.js"
EXPORTED_TABS = ("pose", "routing")
FONT_FILES = {400: "IBMPlexSans-Regular.woff2", 700: "IBMPlexSans-Bold.woff2"}
RELATIVE_IMPORT = re.compile(r'from "(\.[^"]+)";')
# So that the file provably asks nothing of any network.
POLICY = "default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; font-src data:"

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>CapsNet Explorer</title>
<style>{styles}</style>
<script type="importmap">{modules}</script>
<body class="{body_classes}">
<noscript>This page needs JavaScript.</noscript>
<script type="application/json" id="contents">{contents}</script>
<script type="module">import "{entry}";</script>
</html>
"""


def standalone_page(context: Context, *, dark: bool) -> str:
    contents = {
        "scene": _opening_scene(context),
        "model": bar.describe_model(context),
        "input": bar.describe_input(context),
        "answers": answers(context),
        "capsules": capsule_rows(context),
        "decoder": base64.b64encode(decoder_weights(context.model)).decode(),
    }
    return PAGE.format(
        policy=POLICY,
        styles=_styles(),
        modules=_script_json({"imports": _modules()}),
        body_classes="standalone dark" if dark else "standalone",
        contents=_script_json(contents),
        entry=ENTRY,
    )


def _opening_scene(context: Context) -> Json:
    """As it stands, but for what needs the server."""
    names = ["tab", *INPUT, *(name for tab in EXPORTED_TABS for name in TABS[tab].selections)]
    scene = {name: context.scene[name] for name in names} | {"round_trip": False}
    if scene["tab"] not in EXPORTED_TABS:
        scene["tab"] = EXPORTED_TABS[0]
    if scene["lens"] == "inputs":
        scene["lens"] = "flow"
    return scene


def _modules() -> dict[str, str]:
    """The entry and all that it imports. Nothing is relative to a data: URL, so each goes by its path."""
    modules: dict[str, str] = {}

    def add(path: str) -> None:
        def named(match: re.Match[str]) -> str:
            imported = posixpath.normpath(posixpath.join(posixpath.dirname(path), match[1]))
            add(imported)
            return f'from "{imported}";'

        if path not in modules:
            modules[path] = ""  # an import may lead back here
            source = RELATIVE_IMPORT.sub(named, (STATIC / path).read_text("utf-8"))
            modules[path] = _data_url("text/javascript", source.encode())

    add(ENTRY)
    return modules


def _styles() -> str:
    fonts = files("gradio") / "templates" / "frontend" / "static" / "fonts" / "IBMPlexSans"
    faces = [
        f'@font-face {{ font-family: "IBM Plex Sans"; font-weight: {weight}; '
        f"src: url({_data_url('font/woff2', (fonts / name).read_bytes())}); }}"
        for weight, name in FONT_FILES.items()
    ]
    folders = ("lib", *(f"tabs/{tab}" for tab in EXPORTED_TABS), posixpath.dirname(ENTRY))
    sheets = [sheet for folder in folders for sheet in sorted((STATIC / folder).rglob("*.css"))]
    return "\n".join(faces + [sheet.read_text("utf-8") for sheet in (STATIC / "base.css", *sheets)])


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _script_json(value: Json) -> str:
    """No name inside it can close the script element."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")

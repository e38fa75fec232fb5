"""Gradio's page and tabs around the views. `shell.py` runs this as a program, with JSON in and out."""

import json
import os
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote

import gradio as gr
from fastapi import FastAPI
from starlette.testclient import TestClient

from explorer.shell import STATIC, Shell

TITLE = "CapsNet Explorer"
FONT = gr.themes.LocalFont("IBM Plex Sans", weights=(400, 700))  # Gradio carries it, so it works offline
UNKNOWN_ROOT = "http://root.invalid"
# Only the browser knows the scheme, host and sub-path that a proxy gives the page.
ROOT_IN_BROWSER = 'new URL(".", location.href).href.slice(0, -1)'
MANIFEST_LINK = '<link rel="manifest" href="/manifest.json" />'  # absolute, so it would leave a sub-path


def render(tabs: dict[str, tuple[str, str]], setup: dict[str, Any]) -> Shell:
    """`tabs` gives each name a title and notes. `setup` is for `start` in page.js."""
    sheets = ["base.css", *sorted(path.relative_to(STATIC).as_posix() for path in STATIC.glob("*/**/*.css"))]
    gradio = gr.mount_gradio_app(
        FastAPI(),
        _page(tabs, setup),
        path="/",
        theme=gr.themes.Base(primary_hue="blue", neutral_hue="slate", font=[FONT, "system-ui", "sans-serif"]),
        head="".join(f'<link rel="stylesheet" href="explorer/static/{sheet}">' for sheet in sheets),
        footer_links=[],
        root_path=UNKNOWN_ROOT,
        run_history=False,
        ssr_mode=False,
    )

    client = TestClient(gradio, UNKNOWN_ROOT)  # calls the app in this process, with no socket
    html, theme_css = (client.get(path).raise_for_status().text for path in ("/", "/theme.css"))
    html = html.replace(json.dumps(UNKNOWN_ROOT), ROOT_IN_BROWSER)
    # In the page itself, or the browser would ask for the icon again with each change of the link.
    icon = f'<link rel="icon" href="data:image/svg+xml,{quote((STATIC / "icon.svg").read_bytes())}" />'
    files = Path(gr.__file__).parent / "templates" / "frontend"
    return Shell(html.replace(MANIFEST_LINK, icon), theme_css, str(files))


def _page(tabs: dict[str, tuple[str, str]], setup: dict[str, Any]) -> gr.Blocks:
    with gr.Blocks(title=TITLE, analytics_enabled=False, fill_width=True) as page:
        _live_view(f"page.start(element, {json.dumps(setup)})")
        with gr.Tabs(overflow_behavior="wrap"):
            for name, (title, notes) in tabs.items():
                with gr.Tab(title, id=name) as panel:
                    _live_view(f"page.attach(element, '{name}')")
                    with gr.Accordion("How to read this, and where it is in the paper", open=False):
                        gr.Markdown(notes, elem_classes="notes")
                panel.select(None, js=_with_page_module("page.tabSelected()", prefix="() => "))
    return page


def _live_view(call: str) -> gr.HTML:
    return gr.HTML(html_template="<div></div>", js_on_load=_with_page_module(call), apply_default_css=False)


def _with_page_module(call: str, prefix: str = "") -> str:
    url = "new URL('explorer/static/app/page.js', document.baseURI).href"  # relative, so a sub-path works
    return f"{prefix}{{ import({url}).then((page) => {call}); }}"


def main() -> None:
    print(json.dumps(render(**json.load(sys.stdin))._asdict()), flush=True)
    os._exit(0)  # the server is waiting, and unloading Gradio is slow

"""Wiring: Gradio's page and tabs around the views, beside the routes that feed them."""

import json
import mimetypes
from importlib.resources import files
from pathlib import Path
from typing import Any

import gradio as gr
from fastapi import FastAPI
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles

from explorer.api import create_api
from explorer.context import Services
from explorer.scene import Scene
from explorer.tabs import SELECTIONS, TABS

STATIC = Path(__file__).parent / "static"
TITLE = "CapsNet Explorer"
FONT = gr.themes.LocalFont("IBM Plex Sans", weights=(400, 700))  # Gradio carries it, so it works offline


class _FreshFiles(StaticFiles):
    """Files that the browser asks about again each time, so that an upgrade never mixes old and new."""

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers["Cache-Control"] = "no-cache"
        return response


def create_app(services: Services) -> FastAPI:
    mimetypes.add_type("text/javascript", ".js")  # some Windows registries call it plain text
    app = FastAPI(openapi_url=None)
    app.mount("/explorer/api", create_api(services))
    app.mount("/explorer/static", _FreshFiles(directory=STATIC))

    @app.get("/explorer/plotly.min.js")
    def plotly() -> FileResponse:
        return FileResponse(str(files("plotly") / "package_data" / "plotly.min.js"))

    sheets = ["base.css", *sorted(path.relative_to(STATIC).as_posix() for path in STATIC.glob("*/**/*.css"))]
    return gr.mount_gradio_app(
        app,
        _page(),
        path="/",
        theme=gr.themes.Base(primary_hue="blue", neutral_hue="slate", font=[FONT, "system-ui", "sans-serif"]),
        head="".join(f'<link rel="stylesheet" href="explorer/static/{sheet}">' for sheet in sheets),
        favicon_path=str(STATIC / "icon.svg"),
        footer_links=[],
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        max_file_size=1,  # Gradio always has an upload route, and nothing here uses it
    )


def _page() -> gr.Blocks:
    setup = {
        "tabs": list(TABS),
        "defaults": Scene.defaults(SELECTIONS),
        "perInput": [name for name, selection in SELECTIONS.items() if selection.per_input],
    }
    with gr.Blocks(title=TITLE, analytics_enabled=False, fill_width=True) as page:
        _live_view(f"page.start(element, {json.dumps(setup)})")
        with gr.Tabs(overflow_behavior="wrap"):
            for name, tab in TABS.items():
                with gr.Tab(tab.title, id=name) as panel:
                    _live_view(f"page.attach(element, '{name}')")
                    with gr.Accordion("How to read this, and where it is in the paper", open=False):
                        gr.Markdown(tab.notes, elem_classes="notes")
                panel.select(None, js=_with_page_module("page.tabSelected()", prefix="() => "))
    return page


def _live_view(call: str) -> gr.HTML:
    return gr.HTML(html_template="<div></div>", js_on_load=_with_page_module(call), apply_default_css=False)


def _with_page_module(call: str, prefix: str = "") -> str:
    url = "new URL('explorer/static/page.js', document.baseURI).href"  # relative, so a sub-path works
    return f"{prefix}{{ import({url}).then((page) => {call}); }}"

"""Wiring: every address that the server answers."""

import mimetypes
from importlib.resources import files
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route

from explorer.core.context import Services
from explorer.server.api import create_api
from explorer.server.assets import ASK_AGAIN, FOREVER, Assets
from explorer.server.classroom.lanes import Lanes
from explorer.server.classroom.room import Room
from explorer.server.classroom.shared_answers import SharedAnswers
from explorer.shell import STATIC, load_shell


def create_app(services: Services, lesson_file: Path | None = None, room: Room | None = None) -> Starlette:
    lanes = Lanes(create_api(services, lesson_file, room), room.teacher if room else None)
    shell = load_shell()
    gradio_files = Path(shell.gradio_files)
    mimetypes.add_type("text/javascript", ".js")  # some Windows registries call it plain text
    plotly_files = Assets(Path(str(files("plotly") / "package_data")), ASK_AGAIN)
    page = HTMLResponse(shell.html, headers={"Cache-Control": ASK_AGAIN})
    theme = Response(shell.theme_css, headers={"Cache-Control": ASK_AGAIN}, media_type="text/css")

    async def enter(request: Request) -> Response:
        return lanes.turn_away(request) or page

    async def plotly(request: Request) -> Response:
        return await plotly_files.get_response("plotly.min.js", request.scope)

    routes = [
        Mount("/explorer/api", SharedAnswers(lanes, room.teacher) if room else lanes),
        Mount("/explorer/static", Assets(STATIC, ASK_AGAIN)),
        Route("/explorer/plotly.min.js", plotly),
        Mount("/assets", Assets(gradio_files / "assets", FOREVER)),
        Mount("/static/fonts", Assets(gradio_files / "static" / "fonts", ASK_AGAIN)),
        Mount("/static/js", Assets(gradio_files / "static" / "js", ASK_AGAIN)),
        Route("/theme.css", theme, methods=["GET"]),
        Route("/", enter),
    ]
    if room:
        routes.append(Route("/teacher", room.teacher.admit))
    app = Starlette(routes=routes)
    app.router.redirect_slashes = False  # such a redirect is absolute, so it would leave a sub-path
    return app

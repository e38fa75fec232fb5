"""The routes that feed the views. Each request carries its whole scene, so nothing is kept per visitor."""

import secrets
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from fastapi import Depends, FastAPI, Request
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response

from capsnet.errors import CapsNetError
from explorer import lesson
from explorer.core.context import Context, Json, Services
from explorer.core.measurements import Pending
from explorer.core.models import DEFAULT_MODEL, LoadedModel, decoder_weights
from explorer.core.scene import Scene, explain_garbled
from explorer.server import added_models, exports, own_digits
from explorer.server.assets import FOREVER, SharedBytes
from explorer.server.classroom.room import Room
from explorer.server.requests import (
    TeacherOnly,
    context_of,
    json_body,
    may_manage,
    model_with,
    require_teacher,
)
from explorer.tabs import SELECTIONS, TABS, bar

BINARY = "application/octet-stream"


def create_api(services: Services, lesson_file: Path | None = None, room: Room | None = None) -> FastAPI:
    api = FastAPI(openapi_url=None)
    api.state.teacher = room.teacher if room else None
    api.state.started = secrets.token_hex(4)  # by which an open page knows of a restart

    @api.exception_handler(CapsNetError)
    def explain(_: Request, error: CapsNetError) -> Response:
        return JSONResponse({"error": str(error)}, 403 if isinstance(error, TeacherOnly) else 400)

    @api.exception_handler(OSError)
    def explain_disk(_: Request, error: OSError) -> Response:
        return JSONResponse({"error": f"The explorer could not use one of its files: {error.strerror}."}, 500)

    @api.exception_handler(ClientDisconnect)
    def explain_silence(_: Request, __: ClientDisconnect) -> Response:
        return JSONResponse({"error": "The request did not arrive whole: send it again."}, 400)

    @api.exception_handler(Pending)
    def report_progress(_: Request, pending: Pending) -> Response:
        return JSONResponse({"progress": pending.share}, 202)

    @api.get("/view")
    def view(request: Request) -> Response:
        """All that the bar and the open tab need. A link that is partly garbled is partly followed."""
        query, notice = request.query_params, None
        try:
            model = _model_to_show(services, query)
        except CapsNetError as error:
            model = services.models.get(DEFAULT_MODEL)
            notice = f"{str(error).rstrip('.')}, so {DEFAULT_MODEL} is shown."
        scene, garbled = Scene.of(query, SELECTIONS, model)
        if garbled and not notice:
            notice = explain_garbled(garbled, model, has_switched="switched" in query)
        context = Context(services, scene, model, query)
        shown = {"models": bar.describe_models(context), "model": bar.describe_model(context)}
        shown |= {"input": bar.describe_input(context), "view": TABS[scene["tab"]].view(context)}
        visitor = {
            "inClass": room is not None,
            "mayManage": may_manage(request),
            "started": api.state.started,
        }
        return JSONResponse({"scene": scene.as_json(), "notice": notice, **visitor, **shown})

    @api.get("/decoder")
    def decoder(model: str = "", weights: str = "") -> Response:
        content = decoder_weights(model_with(services, model, weights))
        return SharedBytes(content, headers={"Cache-Control": FOREVER}, media_type=BINARY)

    @api.post("/drawing")
    def drawing(body: Annotated[Json, Depends(json_body)]) -> Response:
        return JSONResponse(bar.take_drawing(services, body))

    def answering(question: Callable[[Context], Any]) -> Callable[[Request], Response]:
        def answer(request: Request) -> Response:
            found = question(context_of(services, request.query_params))
            if isinstance(found, Response):
                return found
            if isinstance(found, np.ndarray):
                return Response(found.astype("<f2").tobytes(), media_type=BINARY)
            return JSONResponse(found)

        return answer

    def acting(action: Callable[[Services, Json], Json]) -> Callable[[Request], Awaitable[Response]]:
        async def act(request: Request) -> Response:
            require_teacher(request)
            return JSONResponse(await run_in_threadpool(action, services, await json_body(request)))

        return act

    for tab_name, tab in TABS.items():
        for name, question in tab.questions.items():
            api.get(f"/{tab_name}/{name}")(answering(question))
        for name, action in tab.actions.items():
            api.post(f"/{tab_name}/{name}")(acting(action))
    for router in (
        own_digits.routes(services),
        added_models.routes(services),
        exports.routes(services),
        lesson.routes(services, lesson_file),
    ):
        api.include_router(router)
    if room:
        api.include_router(room.routes())
    return api


def _model_to_show(services: Services, query: Mapping[str, str]) -> LoadedModel:
    """The newest weights, unless the page holds older ones of a run that is still training.

    Such a run saves every few seconds, and a model that changed under each click could not be explored.
    """
    model_id = query.get("model") or DEFAULT_MODEL
    held = services.models.remembered(model_id, query.get("weights", ""))
    folder = services.models.folder(model_id) if held else None
    if held and folder and services.trainer.status(folder).state == "running":
        return held
    return services.models.get(model_id)

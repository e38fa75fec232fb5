"""The files that the Save tool fetches. Each is made in memory. PNG and GIF are made in the browser."""

from collections.abc import AsyncIterator

import torch
from fastapi import APIRouter, Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from explorer.core.context import Services
from explorer.core.measurements import FOR_TEACHER
from explorer.server.exports.answers import require_answerable
from explorer.server.exports.runs import checkpoint_bytes, metrics_csv
from explorer.server.exports.standalone import standalone_page
from explorer.server.exports.turns import Busy, Turns
from explorer.server.requests import context_of

CHUNK_BYTES = 256 * 1024


def routes(services: Services) -> APIRouter:
    router = APIRouter(prefix="/exports")
    students_turns, teachers_turns = Turns(), Turns()

    @router.get("/trace")
    def trace(request: Request) -> Response:
        """As many passes as the model was trained with, as `capsnet trace` gives."""
        context = context_of(services, request.query_params)
        images = torch.tensor(context.trace.image)[None, None]
        return _download(context.model.network.trace(images)[0].to_npz(), "trace.npz")

    @router.get("/metrics")
    def metrics(run: str = "") -> Response:
        return _download(metrics_csv(services, run).encode(), "metrics.csv")

    @router.get("/checkpoint")
    def checkpoint(model: str = "") -> Response:
        return _download(checkpoint_bytes(services, model), "model.safetensors")

    @router.get("/page")
    def page(request: Request, theme: str = "") -> Response:
        context = context_of(services, request.query_params)
        require_answerable(context)
        try:
            with (teachers_turns if FOR_TEACHER.get() else students_turns).take():
                return _download(standalone_page(context, dark=theme == "dark").encode(), "capsnet.html")
        except Busy:
            return JSONResponse({"progress": None}, 202)

    return router


def _download(content: bytes, name: str) -> Response:
    """In chunks, or each slow connection would hold a whole copy. The page gives the file a better name."""

    async def chunks() -> AsyncIterator[bytes]:
        for start in range(0, len(content), CHUNK_BYTES):
            yield content[start : start + CHUNK_BYTES]

    headers = {"Content-Disposition": f'attachment; filename="{name}"', "Content-Length": str(len(content))}
    return StreamingResponse(chunks(), headers=headers, media_type="application/octet-stream")

"""Checkpoints from another explorer, added from the page. Each gets a folder among the runs."""

import re
from pathlib import Path

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool

from capsnet import checkpoint
from capsnet.errors import CapsNetError
from capsnet.files import replacing
from capsnet.networks import has_decoder
from capsnet.training.held_out import testing_set
from capsnet.training.run_folder import RunFolder, unused_run_folder
from explorer.core.context import Json, Services
from explorer.core.models import run_id
from explorer.server.requests import raw_body, require_teacher

MAX_BYTES = 100_000_000


def routes(services: Services) -> APIRouter:
    router = APIRouter()

    @router.post("/training/add-model")
    async def add_model(request: Request, name: str = "") -> Json:
        require_teacher(request)
        content = await raw_body(request, MAX_BYTES)
        return {"id": run_id(await run_in_threadpool(add, services.models.runs_dir, name, content))}

    return router


def add(runs_dir: Path, file_name: str, content: bytes) -> RunFolder:
    """Keep `content` if the app can show it; otherwise leave nothing behind, and say why."""
    stem = re.sub(r"[^\w-]+", "-", file_name.removesuffix(".safetensors"))[:40].strip("-") or "model"
    folder = unused_run_folder(runs_dir, stem)
    folder.path.mkdir(parents=True)
    try:
        with replacing(folder.model_file) as partial:
            partial.write_bytes(content)
            _require_explorable(partial, f"“{file_name[:60]}”")
        folder.added_marker.touch()
    except BaseException:
        folder.delete()
        raise
    return folder


def _require_explorable(path: Path, called: str) -> None:
    try:
        info = checkpoint.load_any(path)[1]
    except CapsNetError as error:
        raise CapsNetError(str(error).replace(str(path), called)) from error
    if not has_decoder(info.config):
        raise CapsNetError(f"{called} has no decoder, so these tabs cannot show it: try capsnet evaluate.")
    testing_set(info, pairs=None)

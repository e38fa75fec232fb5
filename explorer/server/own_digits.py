"""A student's picture as a scene's `drawing`. Nothing of it is kept, or written to disk."""

import asyncio
import base64
import io
from concurrent.futures import ThreadPoolExecutor

from fastapi import APIRouter, Request

from capsnet.data.handwriting import digit_in, open_page
from capsnet.data.picture_files import MAX_BYTES
from explorer.core.context import Json, Services
from explorer.core.scene import encode_drawing
from explorer.server.requests import raw_body

PREVIEW = (448, 448)

# One at a time, as the largest picture takes hundreds of megabytes to decode. The lanes bound the queue.
_decoder = ThreadPoolExecutor(1, "pictures")


def routes(services: Services) -> APIRouter:
    router = APIRouter()

    @router.post("/picture")
    async def picture(request: Request) -> Json:
        return await asyncio.wrap_future(_decoder.submit(_read, await raw_body(request, MAX_BYTES)))

    return router


def _read(file: bytes) -> Json:
    """With a preview, as most browsers cannot show HEIC or TIFF themselves."""
    page = open_page(file)
    drawing = encode_drawing(digit_in(page))
    page.thumbnail(PREVIEW)
    preview = io.BytesIO()
    page.save(preview, "JPEG", quality=85)
    return {
        "drawing": drawing,
        "preview": f"data:image/jpeg;base64,{base64.b64encode(preview.getvalue()).decode()}",
    }

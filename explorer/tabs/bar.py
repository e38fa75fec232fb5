"""The bar above the tabs: which model, and which input."""

import base64
import math
from dataclasses import asdict

import numpy as np

from capsnet.config import PATCH, STRIDE
from capsnet.data.preparation import Preparation, preparation_of
from capsnet.errors import CapsNetError
from capsnet.pictures import to_bytes
from explorer.core.class_names import short_names, width_of
from explorer.core.context import Context, Json, Services, rounded
from explorer.core.models import DEFAULT_MODEL, RUN_PREFIX
from explorer.core.scene import encode_drawing


def describe_models(context: Context) -> list[Json]:
    return [
        {"id": model_id, "name": model_id.removeprefix(RUN_PREFIX), "isRun": model_id.startswith(RUN_PREFIX)}
        for model_id in context.services.models.files()
    ]


def describe_model(context: Context) -> Json:
    model, config = context.model, context.config
    names = short_names(model.info.class_names)
    return {
        "id": model.id,
        "weights": model.weights,
        "hasNewer": context.services.models.has_newer(model),
        "key": context.key,
        "classNames": names,
        "fullNames": model.info.class_names,
        "nameWidth": max(map(width_of, names)),
        "noun": "digit" if model.info.dataset == "mnist" else "picture",
        "atOnce": context.at_once,
        "preparation": asdict(preparation_of(model.info)),
        "results": model.info.results,
        "parameters": sum(weight.numel() for weight in model.network.parameters()),
        "config": asdict(config) | {"grid": config.grid, "patch": PATCH, "stride": STRIDE},
    }


def describe_input(context: Context) -> Json:
    return {
        "pixels": to_bytes(context.trace.image).ravel().tolist(),
        "label": context.label,
        "labels": context.labels,
        "prediction": context.prediction,
        "reading": context.reading,
        "lengths": rounded(context.lengths),
        "count": len(context.model.digits),
        "nextOfClass": context.next_of_class(context.scene["index"]),
    }


def preparation_for(services: Services, model_id: str | None) -> Preparation:
    return preparation_of(services.models.get(str(model_id or DEFAULT_MODEL)).info)


def take_drawing(services: Services, body: Json) -> Json:
    """The pad's square of ink (a byte a pixel, in base64) as a scene's `drawing`."""
    try:
        ink = np.frombuffer(base64.b64decode(body["ink"]), np.uint8)
        square = ink.reshape(math.isqrt(len(ink)), math.isqrt(len(ink)))
    except (KeyError, TypeError, ValueError):
        raise CapsNetError("The drawing did not arrive whole: draw it again.") from None
    preparation = preparation_for(services, body.get("model"))
    return {"drawing": encode_drawing(preparation.prepare_drawing(square))}

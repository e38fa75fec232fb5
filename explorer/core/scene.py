"""The one description of what is on screen. It round-trips through the URL."""

import base64
import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from capsnet.config import CapsNetConfig
from capsnet.data.digits import SIZE
from capsnet.data.layouts import centred
from explorer.core.models import DEFAULT_MODEL, LoadedModel
from explorer.core.selections import Selection, as_view, choice, example


def encode_drawing(pixels: NDArray[np.uint8]) -> str:
    return base64.urlsafe_b64encode(zlib.compress(pixels.tobytes())).decode().rstrip("=")


def decode_drawing(code: str, size: int) -> NDArray[np.uint8]:
    """A picture of `size`×`size`. The code holds that, or one of MNIST's size to go in the middle of it."""
    inflater = zlib.decompressobj()
    try:
        pixels = inflater.decompress(base64.urlsafe_b64decode(code + "=="), max(size, SIZE) ** 2 + 1)
    except zlib.error as error:
        raise ValueError(code) from error
    if not inflater.eof or len(pixels) not in (size**2, SIZE**2):
        raise ValueError(code)
    side = math.isqrt(len(pixels))
    return centred(torch.tensor(np.frombuffer(pixels, np.uint8)).view(side, side), size).numpy()


def _read_drawing(code: str, config: CapsNetConfig) -> str:
    decode_drawing(code, config.image_size)
    return code


def _read_digit(code: str, _: CapsNetConfig) -> str:
    decode_drawing(code, SIZE)
    return code


# The input: a drawing if there is one, or else the example at `index` in the model's test set.
INPUT = {
    "index": as_view(example(0)),
    "drawing": as_view(Selection(None, _read_drawing)),
    "source": choice("drawing", "photo", "pair"),  # where the pixels of `drawing` came from
    # While `drawing` is a whole pair from Overlap: its first digit, unless that is the one at `index`.
    "first_drawing": Selection(None, _read_digit),
    "first_source": choice("drawing", "photo"),
}
SOURCE_NAMES = {"drawing": "your drawing", "photo": "your picture", "pair": "pair from Overlap"}


def explain_garbled(names: list[str], model: LoadedModel, *, has_switched: bool = False) -> str:
    """Why the page does not show what was asked for: by a link, or with another model that was just left."""
    if names == ["index"]:
        return f"This model's test set has an index from 0 to {len(model.digits) - 1:,}, so 0 is shown."
    if not has_switched:
        return f"This link's {' and '.join(names)} could not be used, so the default is shown."
    if "drawing" in names:
        return "This model takes pictures of another size, so a test example is shown. Back returns to yours."
    return (
        f"The {' and '.join(names)} that you chose cannot be used with this model, so the default is shown."
    )


@dataclass(frozen=True)
class Scene:
    model: str  # an id in the app's list, never a path
    values: Mapping[str, Any]  # the input, the tab and every tab's selections

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    @staticmethod
    def defaults(selections: Mapping[str, Selection]) -> dict[str, Any]:
        return {"model": DEFAULT_MODEL} | {name: kind.default for name, kind in selections.items()}

    @staticmethod
    def of(
        query: Mapping[str, str], selections: Mapping[str, Selection], model: LoadedModel
    ) -> tuple["Scene", list[str]]:
        """The scene of a link, and the names in it that made no sense and were left at their defaults."""
        values, garbled = {}, []
        for name, kind in selections.items():
            try:
                values[name] = kind.read(query[name], model.config) if query.get(name) else kind.default
                if kind.in_test_set and (values[name] or 0) >= len(model.digits):
                    raise ValueError(name)
            except ValueError:
                values[name] = kind.default
                garbled.append(name)
        if values["first_drawing"] and query.get("drawing"):
            values["source"] = "pair"  # an older link has no `source`
        if values["source"] == "pair" and "drawing" in garbled:  # too large: back to its first digit
            garbled.remove("drawing")
            values |= {"drawing": values["first_drawing"], "source": values["first_source"]}
            values |= {name: INPUT[name].default for name in ("first_drawing", "first_source")}
        return Scene(model.id, MappingProxyType(values)), garbled

    def as_json(self) -> dict[str, Any]:
        return {"model": self.model, **self.values}

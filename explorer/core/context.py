"""What a tab is, and what its functions are given: a scene, with its model, input and trace."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from capsnet.analysis.evaluation import Evaluation, Progress, answers, evaluate
from capsnet.config import MAX_ITERATIONS, CapsNetConfig
from capsnet.data.pairs import Pairs
from capsnet.errors import CapsNetError
from capsnet.files import cache_dir
from capsnet.trace import Array, Trace
from capsnet.training.background import BackgroundTrainer
from explorer.core.caches import per_model
from explorer.core.measurements import Arrays, Measurements
from explorer.core.models import LoadedModel, Models
from explorer.core.scene import Scene, decode_drawing
from explorer.core.selections import Selection

Json = dict[str, Any]


@dataclass(frozen=True)
class Services:
    """What all visitors share. Nothing here belongs to one of them."""

    models: Models
    measurements: Measurements
    trainer: BackgroundTrainer

    @staticmethod
    def create(runs_dir: Path, device: str = "auto") -> "Services":
        trainer = BackgroundTrainer(runs_dir.expanduser(), device)
        return Services(Models(trainer.runs_dir), Measurements(cache_dir() / "measurements"), trainer)

    def close(self) -> None:
        self.trainer.close()
        self.measurements.close()


@dataclass(frozen=True)
class Context:
    services: Services
    scene: Scene
    model: LoadedModel
    query: Mapping[str, str]

    @property
    def config(self) -> CapsNetConfig:
        return self.model.config

    @property
    def at_once(self) -> int:
        """How many digits the model finds in one picture."""
        return 2 if isinstance(self.model.digits, Pairs) else 1

    @property
    def labels(self) -> list[int]:
        """The input's one or two; none for a drawing."""
        return (
            [] if self.scene["drawing"] else self.model.digits.labels[self.scene["index"]].view(-1).tolist()
        )

    @property
    def label(self) -> int | None:
        """The first of `labels`."""
        return next(iter(self.labels), None)

    @property
    def key(self) -> str:
        """For caches: the weights, and the test set. Untrained weights can be the same for two data sets."""
        return f"{self.model.weights}-{_test_set_hash(self.model)}"

    @cached_property
    def trace(self) -> Trace:
        """The input's trace through all ten routing passes, however many the model was trained with."""
        return trace_of(self.model, self.scene["index"], self.scene["drawing"])

    @property
    def v(self) -> Array:
        """The model's answer (J×D): the digit capsules after as many passes as it was trained with."""
        return self.trace.v[self.config.iterations - 1]

    @property
    def lengths(self) -> Array:
        return self.trace.lengths[self.config.iterations - 1]

    @property
    def prediction(self) -> int:
        """The longest capsule."""
        return int(self.lengths.argmax())

    @property
    def reading(self) -> list[int]:
        """The `at_once` longest capsules. A right one stands in its label's place, as does `first_class`."""
        if len(self.labels) == 2:
            return answers(self.lengths[None], np.array([self.labels]))[0].tolist()
        longest = np.argsort(-self.lengths, kind="stable")[: self.at_once].tolist()
        return sorted(longest, key=lambda j: j != self.scene["first_class"])

    def read_from(self, lengths: Array) -> list[int]:
        """What other `lengths` (J) would be read as. A capsule that is also in `reading` keeps its place."""
        return (
            answers(lengths[None], np.array(self.reading if self.at_once == 1 else [self.reading]))
            .ravel()
            .tolist()
        )

    def next_of_class(self, index: int) -> list[int | None]:
        """For each class, a test example after `index`; None if the test set has none.

        It is the very next of `index`'s own class. Another class starts from a well-formed one.
        """
        each = (every if index in every else typical for every, typical in _positions_by_class(self.model))
        return [
            int(found[found.searchsorted(index, side="right") % len(found)]) if len(found) else None
            for found in each
        ]

    def argument(self, name: str, kind: Selection) -> Any:
        """A value that a question carries beside the scene."""
        try:
            return kind.read(self.query[name], self.config) if self.query.get(name) else kind.default
        except ValueError:
            raise CapsNetError(f"The value given for {name} is out of range.") from None

    def measured(self, name: str, measure: Callable[[Progress], Arrays]) -> Arrays:
        """A long measurement of this model; raises `Pending` until it is made.

        Results are kept on disk under `name`, so a change to `measure` needs a new name.
        """
        return self.services.measurements.get(f"{name}-{self.key}", measure)

    def evaluation(self) -> Evaluation:
        """The pass over the test set."""

        def measure(progress: Progress) -> Arrays:
            found = evaluate(self.model.network, self.model.digits, progress=progress)
            return {"labels": found.labels, "v": found.v, "errors": found.errors}

        return Evaluation(**self.measured("test-set", measure))


@dataclass(frozen=True, kw_only=True)
class Tab:
    """The server's half of a tab called NAME. The browser's half is static/tabs/NAME/view.js."""

    title: str
    notes: str  # Markdown, folded away below the view
    view: Callable[[Context], Json] = lambda context: {}  # a small value, sent with each new scene
    selections: Mapping[str, Selection] = field(default_factory=dict)  # its part of the link
    # GET api/NAME/QUESTION. An array travels as float16.
    questions: Mapping[str, Callable[[Context], Json | NDArray[Any]]] = field(default_factory=dict)
    # POST api/NAME/ACTION, with a JSON object.
    actions: Mapping[str, Callable[[Services, Json], Json]] = field(default_factory=dict)


def rounded(values: Any, digits: int = 5) -> Any:
    """An array as short JSON."""
    return np.asarray(values, np.float64).round(digits).tolist()


@per_model
def _test_set_hash(model: LoadedModel) -> str:
    digest = hashlib.sha256(model.digits.labels.contiguous().numpy().data)
    digest.update(model.digits.pixels.contiguous().numpy().data)
    return digest.hexdigest()[:8]


@per_model
def _positions_by_class(model: LoadedModel) -> list[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    """Of all its examples, and of the half that is most like their mean. A pair goes by its first digit."""
    labels = model.digits.labels.view(len(model.digits), -1)[:, 0].numpy()
    found = []
    for label in range(model.config.classes):
        every = np.flatnonzero(labels == label)
        pictures = torch.nn.functional.normalize(model.digits.pixels[every].flatten(1).float())
        likeness = pictures @ pictures.mean(dim=0)
        found.append((every, every[(likeness >= likeness.median()).numpy()]))
    return found


@per_model
def trace_of(model: LoadedModel, index: int, drawing: str | None) -> Trace:
    size = model.info.config.image_size
    pixels = torch.tensor(decode_drawing(drawing, size)) if drawing else model.digits.pixels[index]
    return model.network.trace(pixels[None, None] / 255, MAX_ITERATIONS)[0]

"""How a network is trained, and the named presets."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from capsnet.config import CapsNetConfig
from capsnet.data.digits import TRAINING_COUNT
from capsnet.errors import CapsNetError, require_choice, require_range

Schedule = Literal["one-cycle", "exponential", "constant"]
WARM_UP = 0.15  # the share of a one-cycle run during which the rate rises
WARP_FADE = 0.3  # the share of a run, at its end, during which ever fewer images are warped


def one_cycle(step: int, total_steps: int, warm_up: float) -> float:
    """The share of the peak rate: it rises for `warm_up` of the run, then falls to zero."""
    done = (step + 0.5) / total_steps
    return min(done / warm_up, (1 - done) / (1 - warm_up))


@dataclass(frozen=True, kw_only=True)
class Recipe:
    epochs: int = 1
    steps: int | None = None  # if given, the length of the run, in place of epochs
    batch_size: int = 128
    learning_rate: float = 0.001  # Adam's; the peak of a one-cycle schedule
    schedule: Schedule = "constant"
    weight_decay: float = 0.0
    reconstruction_weight: float = 0.0005
    detach: bool = False  # keep gradients out of all routing passes but the last
    shift: int = 0  # pixels, each way
    rotation: float = 0.0  # degrees, each way
    zoom: float = 0.0  # share of the width and of the height, each way
    bend: float = 0.0  # pixels of elastic distortion
    holdout: int = 0  # the last training digits, kept for validation; the test set is then never read

    def __post_init__(self) -> None:
        require_range("The number of epochs", self.epochs, 1, 1000, whole=True)
        if self.steps is not None:
            require_range("The number of steps", self.steps, 1, 10_000_000, whole=True)
        require_range("The batch size", self.batch_size, 1, 1024, whole=True)
        require_range("The learning rate", self.learning_rate, 1e-7, 1)
        require_choice("The schedule", self.schedule, ("one-cycle", "exponential", "constant"))
        require_range("The weight decay", self.weight_decay, 0, 1)
        require_range("The reconstruction weight", self.reconstruction_weight, 0, 1)
        require_range("The shift", self.shift, 0, 8, whole=True)
        require_range("The rotation", self.rotation, 0, 180)
        require_range("The zoom", self.zoom, 0, 0.5)
        require_range("The bend", self.bend, 0, 8)
        require_range("The number of digits held out", self.holdout, 0, TRAINING_COUNT - 1, whole=True)

    @property
    def steps_per_epoch(self) -> int:
        return math.ceil((TRAINING_COUNT - self.holdout) / self.batch_size)

    @property
    def total_steps(self) -> int:
        return self.steps or self.epochs * self.steps_per_epoch

    def rate_at(self, step: int) -> float:
        """The learning rate of the step that follows `step` finished ones."""
        if self.schedule == "one-cycle":
            return self.learning_rate * one_cycle(step, self.total_steps, WARM_UP)
        return self.learning_rate * (0.96 ** (step / 2000) if self.schedule == "exponential" else 1)

    def warped_share_at(self, step: int) -> float:
        """The share of a batch that is turned, zoomed and bent: the run ends on digits as they really are."""
        return min(1, (1 - step / self.total_steps) / WARP_FADE)


@dataclass(frozen=True, kw_only=True)
class Preset:
    summary: str
    config: CapsNetConfig
    recipe: Recipe


_TUNED = Recipe(schedule="one-cycle", detach=True, reconstruction_weight=0.005)
_SHIPPED = replace(_TUNED, weight_decay=0.05, shift=2, rotation=12.0, zoom=0.12, bend=1.5)

PRESETS = {
    "quick": Preset(
        summary="a small network for one epoch, to run in front of a class",
        config=CapsNetConfig(channels=32, primary_types=8),
        recipe=replace(_TUNED, batch_size=40, learning_rate=0.008),
    ),
    "classroom": Preset(
        summary="the recipe of the shipped classroom model",
        config=CapsNetConfig(channels=64, primary_types=8),
        recipe=replace(_SHIPPED, epochs=20, learning_rate=0.008),
    ),
    "full": Preset(
        summary="the paper's network, with the recipe of the shipped full model",
        config=CapsNetConfig(),
        recipe=replace(_SHIPPED, epochs=25, learning_rate=0.004),
    ),
    "paper": Preset(
        summary="the paper's network and the authors' recipe",
        config=CapsNetConfig(),
        recipe=Recipe(epochs=50, schedule="exponential", shift=2),
    ),
    "notebook": Preset(
        summary="the paper's network as tutorials train it, decoding 16 values",
        config=CapsNetConfig(decoder_input="chosen"),
        recipe=Recipe(epochs=10),
    ),
}


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Everything that decides the weights a run ends with."""

    preset: str
    config: CapsNetConfig
    recipe: Recipe
    seed: int = 0

    def __post_init__(self) -> None:
        require_range("The seed", self.seed, 0, 2**32 - 1, whole=True)

    @staticmethod
    def from_preset(name: str, **changes: Any) -> "Plan":
        """A preset, with any changes to the seed or to fields of its recipe or config."""
        require_choice("The preset", name, tuple(PRESETS))
        return Plan(preset=name, config=PRESETS[name].config, recipe=PRESETS[name].recipe).changed(**changes)

    def changed(self, **changes: Any) -> "Plan":
        def take(settings: CapsNetConfig | Recipe) -> dict[str, Any]:
            return {
                field.name: changes.pop(field.name) for field in fields(settings) if field.name in changes
            }

        config, recipe = replace(self.config, **take(self.config)), replace(self.recipe, **take(self.recipe))
        seed = changes.pop("seed", self.seed)
        if changes:
            raise CapsNetError(f"There is no training setting called {next(iter(changes))!r}.")
        return Plan(preset=self.preset, config=config, recipe=recipe, seed=seed)

"""What a contest is: some networks, each with its plan, and the repeats that all of them make."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from capsnet.errors import require_choice
from capsnet.training.plan import Plan

VALIDATION = 5000  # the last training digits
ONLY_AT_THE_END = 1_000_000  # steps between passes over the held-out digits
TRIAL_IMAGES = 40_000

Run = tuple[str, str, Plan]  # its variant, the name of its folder, and its plan


class Variant(NamedTuple):
    title: str
    plan: Plan


@dataclass(frozen=True, kw_only=True)
class Contest:
    """Every variant is run once for each of `repeats`."""

    summary: str  # of one run
    variants: dict[str, Variant]
    repeats: tuple[dict[str, int], ...] = ({"seed": 0},)
    rates: tuple[float, ...] = ()  # if given, every variant tries each, and competes with its best

    def plan(self, variant: str, **repeat: Any) -> Plan:
        require_choice("The network", variant, tuple(self.variants))
        return self.variants[variant].plan.changed(**repeat)

    def trials(self) -> Iterator[Run]:
        """Short runs, scored on validation digits."""
        for variant, (_, plan) in self.variants.items():
            for rate in self.rates:
                steps = TRIAL_IMAGES // plan.recipe.batch_size
                trial = plan.changed(learning_rate=rate, steps=steps, holdout=VALIDATION)
                yield variant, f"{variant}-trial{rate}", trial

    def runs(self, chosen_rates: Mapping[str, float]) -> Iterator[Run]:
        for repeat in self.repeats:
            for variant in self.variants:
                name = "-".join([variant, *(f"{setting}{value}" for setting, value in repeat.items())])
                tuned = {"learning_rate": chosen_rates[variant]} if self.rates else {}
                yield variant, name, self.plan(variant, **repeat, **tuned)

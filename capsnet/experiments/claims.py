"""What is claimed for capsules, and the verdict that an experiment's results give. See docs/evidence.md."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import itemgetter
from statistics import fmean
from typing import Any, Literal, NamedTuple

from capsnet.experiments.heads import PLAIN_HEADS, TITLES
from capsnet.experiments.noise import Gap, between_errors, between_repeats
from capsnet.experiments.runs import Point
from capsnet.experiments.timing import STAGES

Results = dict[str, Any]
Figures = dict[str, str]  # each under the name of the network that it belongs to
Verdict = Literal["held", "failed", "unclear", "mixed"]

# The paper's test errors: its Table 1, and affNIST in its Section 5.2. On MultiMNIST they are shares of
# pairs, because the authors' code counts an image as right only when both digits are.
PUBLISHED = {
    "table1": {"cnn": 0.0039, "r1": 0.0034, "r1-decoder": 0.0029, "r3": 0.0035, "r3-decoder": 0.0025},
    "multimnist": {"cnn": 0.081, "r1-decoder": 0.075, "r3-decoder": 0.052},
    "affine": {"cnn": 0.34, "capsnet": 0.21},
}
SETTLED_BY = 5  # the pass
SETTLED_SHARE = 0.1  # of the largest change until then
_VERDICTS: dict[str, Verdict] = {"ahead": "held", "behind": "failed", "level": "unclear"}


class Finding(NamedTuple):
    verdict: Verdict
    ours: Figures  # to stand beside the paper's
    budget: str
    sentence: str


@dataclass(frozen=True)
class Claim:
    title: str
    experiment: str
    measure: str  # what the figures are
    paper: Figures | str | None  # words where none of it is quoted; None where it says nothing
    judge: Callable[[Results], Finding]
    # Another experiment that tests it as fairly, and how that differs. It is quoted where it disagrees.
    cross_check: tuple[str, str] | None = None


def errors_of(points: Iterable[Point], variant: str, measure: str = "error") -> list[float]:
    """One for each of the variant's runs."""
    return [float(point[measure]) for point in points if point["variant"] == variant]


def step_seconds(stage: dict[str, Any]) -> list[float]:
    """A timed stage's forward and backward passes together, in each step."""
    return [sum(both) for both in zip(stage["forward"], stage["backward"], strict=True)]


def by_size(points: Iterable[Point]) -> dict[int, list[Point]]:
    """The runs on each number of training examples, fewest first."""
    size_of = itemgetter("examples")
    return {size: list(runs) for size, runs in groupby(sorted(points, key=size_of), size_of)}


def _duel(
    results: Results, sides: Mapping[str, str], winners: Sequence[str], measure: str = "error"
) -> Finding:
    run = results["points"][0]
    if measure == "pairs_wrong":
        digits, budget = 1, f"{run['images']:,} pairs"
    else:
        digits, budget = 2, f"{run['images'] / run['examples']:.2g} epochs"
    errors = {variant: errors_of(results["points"], variant, measure) for variant in sides}
    gap, seeds = between_errors(*errors.values()), min(map(len, errors.values()))
    ours = _named(sides, lambda variant: fmean(errors[variant]), digits)
    return Finding(_VERDICTS[gap.side], ours, f"{budget}, {seeds} seeds", f"{_tell(gap, winners)}.")


def _strongest_head(points: Sequence[Point], measure: str = "error") -> tuple[str, Gap]:
    """Capsules must beat both plain heads, so they are judged against the one that did best against them."""
    errors = partial(errors_of, points, measure=measure)
    gaps = {head: between_errors(errors("dynamic"), errors(head)) for head in PLAIN_HEADS}
    return min(
        gaps.items(), key=lambda item: (("behind", "level", "ahead").index(item[1].side), item[1].lead)
    )


def _against_plain_heads(results: Results, measure: str = "error") -> Finding:
    head, _ = _strongest_head(results["points"], measure)
    sides = {"dynamic": "Capsules", head: TITLES[head]}
    return _duel(results, sides, ("Capsules", f"The {head} head"), measure)


def _tell(gap: Gap, names: Sequence[str]) -> str:
    lead, noise = f"{100 * abs(gap.lead):.2f} points", f"the seeds’ noise (±{100 * gap.noise:.2f})"
    if gap.side == "level":
        return f"The gap of {lead} is within {noise}"
    return f"{names[gap.side == 'behind']} won by {lead}, beyond {noise}"


def _few_examples(results: Results) -> Finding:
    """Judged at every size. The figures are those of the smallest."""
    runs_at = by_size(results["points"])
    rivals = {size: _strongest_head(runs) for size, runs in runs_at.items()}
    sides = {size: gap.side for size, (_, gap) in rivals.items()}
    won, lost = ([f"{size:,}" for size in sides if sides[size] == side] for side in ("ahead", "behind"))
    verdict: Verdict
    if won and lost:
        verdict = "mixed"
        sentence = f"Capsules won with {_listed(won)} examples, a plain head with {_listed(lost)}"
    elif won or lost:
        verdict, winner = ("held", "Capsules") if won else ("failed", "A plain head")
        sentence = f"{winner} won with {_listed(won or lost)} examples, beyond the seeds’ noise"
    else:
        verdict, sentence = "unclear", "At no size do capsules clearly beat both plain heads, or lose to one"
    fewest, runs = min(runs_at.items())
    head, _ = rivals[fewest]
    ours = _named({"dynamic": "Capsules", head: TITLES[head]}, lambda name: fmean(errors_of(runs, name)), 1)
    return Finding(verdict, ours, f"{fewest:,} examples, {len(errors_of(runs, head))} seeds", f"{sentence}.")


def _settling(results: Results) -> Finding:
    def left(measure: str) -> dict[str, float]:
        changes = {name: model[measure][:SETTLED_BY] for name, model in results["models"].items()}
        return {name: values[-1] / max(values) for name, values in changes.items()}

    logits, couplings = left("logit_change"), left("coupling_change")
    settled = [name for name, share in logits.items() if share <= SETTLED_SHARE]
    verdict: Verdict
    if len(settled) == len(logits):
        verdict, sentence = "held", f"By pass {SETTLED_BY} the logits have all but stopped moving"
    elif settled:
        verdict, sentence = (
            "mixed",
            f"By pass {SETTLED_BY} the logits have settled only in {_listed(settled)}",
        )
    else:
        have = "though the couplings have settled"
        also = have if max(couplings.values()) <= SETTLED_SHARE else "and so are the couplings"
        verdict, sentence = "failed", f"At pass {SETTLED_BY} the logits are still moving, {also}"
    changes = {name: model["logit_change"] for name, model in results["models"].items()}
    growth = {name: f"{change[SETTLED_BY - 1] / change[0]:.1f}×" for name, change in changes.items()}
    return Finding(verdict, growth, f"{results['digits']:,} digits", f"{sentence}.")


def _routing_cost(results: Results) -> Finding:
    """Held if routing takes longer than any other stage."""
    shares, sides, slowest = {}, {}, {}
    for name, model in results["models"].items():
        seconds = {stage: step_seconds(model["stages"][stage]) for stage in STAGES}
        shares[name] = f"{sum(seconds['routing']) / sum(map(sum, seconds.values())):.0%}"
        routing = seconds.pop("routing")
        rival = max(seconds, key=lambda stage: sum(seconds[stage]))
        sides[name] = side = between_repeats(seconds[rival], routing).side
        leaders = {"ahead": "routing", "behind": STAGES[rival], "level": f"routing or {STAGES[rival]}"}
        slowest[name] = leaders[side]
    found = {_VERDICTS[side] for side in sides.values()}
    if len(set(slowest.values())) == 1:
        where = next(iter(slowest.values()))
    else:
        where = "; ".join(f"{stage} in {name}" for name, stage in slowest.items())
    budget = f"plain path, batch {results['batch_size']}, {len(routing)} steps"
    verdict = found.pop() if len(found) == 1 else "mixed"
    return Finding(verdict, shares, budget, f"The slowest stage is {where}.")


def _named(sides: Mapping[str, str], share_of: Callable[[str], float], digits: int) -> Figures:
    return {name: f"{share_of(variant):.{digits}%}" for variant, name in sides.items()}


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _published(experiment: str, rival: str, names: Sequence[str], digits: int) -> Figures:
    """Of the paper's own network, with three iterations and a decoder, and of `rival`."""
    return _named(
        dict(zip(("r3-decoder", rival), names, strict=True)), PUBLISHED[experiment].__getitem__, digits
    )


_NETWORKS = ("Capsules", "CNN")
_WITH_AND_WITHOUT = ("With it", "Without")


def _helps(ingredient: str, *variants: str, measure: str = "error") -> Callable[[Results], Finding]:
    sides = dict(zip(variants, _WITH_AND_WITHOUT, strict=True))
    return partial(_duel, sides=sides, winners=(ingredient, "Going without"), measure=measure)


CLAIMS = {
    "accuracy": Claim(
        "Capsules beat a CNN on MNIST",
        "digits",
        "Test error",
        _published("table1", "cnn", _NETWORKS, 2),
        _against_plain_heads,
    ),
    "routing": Claim(
        "Routing helps on MNIST",
        "digits",
        "Test error",
        _published("table1", "r1-decoder", _WITH_AND_WITHOUT, 2),
        _helps("Routing", "dynamic", "uniform"),
    ),
    "reconstruction": Claim(
        "Reconstruction helps",
        "table1-tuned",
        "Test error",
        _published("table1", "r3", _WITH_AND_WITHOUT, 2),
        _helps("Reconstruction", "r3-decoder", "r3"),
        cross_check=("table1", "At equal learning rates"),
    ),
    "overlap": Claim(
        "Capsules beat a CNN on overlapping digits",
        "overlaps",
        "Pairs wrong",
        _published("multimnist", "cnn", _NETWORKS, 1),
        partial(_against_plain_heads, measure="pairs_wrong"),
    ),
    "overlap-routing": Claim(
        "Routing helps with overlaps",
        "overlaps",
        "Pairs wrong",
        _published("multimnist", "r1-decoder", _WITH_AND_WITHOUT, 1),
        _helps("Routing", "dynamic", "uniform", measure="pairs_wrong"),
    ),
    "viewpoints": Claim(
        "Capsules cope better with new viewpoints",
        "viewpoints",
        "Warped digits wrong",
        _named({"capsnet": "Capsules", "cnn": "CNN"}, PUBLISHED["affine"].__getitem__, 0),
        partial(_against_plain_heads, measure="affine_error"),
    ),
    "examples": Claim(
        "Capsules need fewer examples than a CNN", "examples", "Test error", None, _few_examples
    ),
    "settling": Claim(
        "Routing settles in a few passes",
        "iterations",
        f"Logits’ change, pass {SETTLED_BY} ÷ pass 1",
        "Not quoted: the test is our own",
        _settling,
    ),
    "cost": Claim(
        "Routing is what makes capsules slow", "timing", "Routing’s share of a step", None, _routing_cost
    ),
}

"""Evidence: each claim made for capsules, the paper's figure beside ours, and whether it held."""

import json
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import torch

from capsnet.analysis.evaluation import evaluate
from capsnet.checkpoint import ModelInfo, load_any
from capsnet.data.affine import FRAME, AffnistTerms, warped
from capsnet.data.digits import Digits, mnist
from capsnet.data.layouts import centred
from capsnet.errors import CapsNetError
from capsnet.experiments import read_results, results_file
from capsnet.experiments.affine import SWEEPS
from capsnet.experiments.claims import CLAIMS, Claim, Results
from capsnet.experiments.runs import OPEN_CONTESTS, own_points
from capsnet.files import default_runs_dir
from capsnet.networks import Network
from capsnet.pictures import to_bytes
from explorer.core.context import Context, Json, Tab, rounded
from explorer.core.scene import SOURCE_NAMES
from explorer.core.selections import as_view, choice, flag, number
from explorer.tabs.figures import evidence as figures

NOTES = r"""
The paper's figures are from its Table 1, Section 5.2 and appendix. It gives none for training-set size or for
time: those two claims are things often said of capsules. **Our networks are far smaller and train far less**,
so compare the gap between two networks, not our error with the paper's. A claim that fails here has failed at
this size and budget.

**On overlapping digits** the paper's errors are shares of pairs: its authors' code counts an image as right
only when both digits are. Ours are counted in the same way.

**A verdict is computed from the results.** A gap counts only if it is outside its 95% interval. With several
seeds that comes from their spread (Student's t). With one it is the sampling error of 10,000 test digits,
which leaves out the luck of the seed, so a narrow win is weak evidence.

**The CNN** has max-pooling and as many weights as the capsule network without its decoder, and sees the very
same batches. Its depth and learning rate were chosen on validation digits.

**Why logits need not settle.** Each pass adds $$\hat{\mathbf{u}}_{j|i} \cdot \mathbf{v}_j$$ to $$b_{ij}$$.
Once $$\mathbf{v}_j$$ stops changing, every pass adds the same amount again.

`capsnet experiment NAME` runs an experiment again, and this tab then plots your results. A single run from
**Add a point** appears as a diamond, and leaves the verdict as it is.
"""

# Each page's experiment, and how it is drawn.
PAGES = {
    "table1": ("table1", figures.table1),
    "multimnist": ("multimnist", figures.multimnist),
    "affine": ("affine", figures.affine),
    "warp": ("affine", figures.warp),
    "sizes": ("sizes", figures.sizes),
    "iterations": ("iterations", figures.iterations),
    "timing": ("timing", figures.timing),
    "tuning": ("tuning", figures.tuning),
}
STATED = ("title", "experiment", "measure", "paper")  # all of a claim that shows while results are hidden
REACH = 10  # pixels that the warped digit can be moved, each way
WARP_RANGES = {name: (float(values[0]), float(values[-1])) for name, values in SWEEPS.items()}
WARP_RANGES |= dict.fromkeys(("right", "down"), (-REACH, REACH))
OPENING_WARP = {"rotation": 30, "shear": 0, "scale": 1, "right": 0, "down": 0}


def view(context: Context) -> Json:
    page, runs_dir = context.scene["evidence"], context.services.models.runs_dir
    hidden = context.scene["evidence_hidden"]

    def described(name: str, claim: Claim) -> Json:
        stated = {"name": name} | {part: getattr(claim, part) for part in STATED}
        if hidden:
            return stated
        return stated | _from_results(claim.experiment, runs_dir, lambda found: claim.judge(found)._asdict())

    claims = [
        described(name, claim) for name, claim in CLAIMS.items() if page in ("scoreboard", claim.experiment)
    ]
    shown = {"page": page, "hidden": hidden, "claims": claims}
    if page == "warp":
        shown["warp"] = _describe_warp(context)
    if page in PAGES and (not hidden or page == "tuning"):  # tuning gives no claim away
        experiment, draw = PAGES[page]
        is_open = experiment in OPEN_CONTESTS
        own = own_points(experiment, runs_dir) if is_open else []
        shown |= _from_results(experiment, runs_dir, lambda found: draw(found, own))
        shown |= {"contest": experiment if is_open else None, "ownRuns": len(own)}
    return shown


def _file_of(experiment: str, runs_dir: Path) -> Path:
    """The user's results if there are any, or else the shipped ones."""
    theirs = results_file(experiment, runs_dir)
    return theirs if theirs.exists() else results_file(experiment)


def _from_results(experiment: str, runs_dir: Path, derive: Callable[[Results], Json]) -> Json:
    """What `derive` makes of the results, or else the `problem` with them."""
    path = _file_of(experiment, runs_dir)
    is_theirs = path != results_file(experiment)
    try:
        derived = derive(read_results(path))
        json.dumps(derived, allow_nan=False)
    except OSError:
        fault = "cannot be read" if path.exists() else "is missing"
    except (CapsNetError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        fault = "is damaged, or from a newer release"
    else:
        return derived | {"yours": is_theirs}
    whose = "Your" if is_theirs else "The shipped"
    return {"problem": f"{whose} {path.name} {fault}: {_advice(experiment, runs_dir)}"}


def _advice(experiment: str, runs_dir: Path) -> str:
    # Without the folder's path, which is not for a class to see.
    where = "" if runs_dir == default_runs_dir() else ", with this app’s --runs-dir"
    return f"make it with “capsnet experiment {experiment}”{where}."


def _digit_to_warp(context: Context) -> tuple[Digits, Json]:
    """The bar's input if these networks can read it, or else an MNIST digit; and what to say of it."""
    if context.scene["drawing"]:
        pixels = centred(torch.from_numpy(to_bytes(context.trace.image)), FRAME)
        title = SOURCE_NAMES[context.scene["source"]]
        unlabelled = Digits(pixels[None], torch.zeros(1, dtype=torch.long))
        return unlabelled, {"title": title[0].upper() + title[1:], "label": None}
    index = context.scene["index"] % len(mnist("test"))
    digit = mnist("test")[index : index + 1]
    return digit, {"title": f"MNIST test digit {index}", "label": int(digit.labels[0])}


def _describe_warp(context: Context) -> Json:
    digit, described = _digit_to_warp(context)
    described |= {"pixels": centred(digit.pixels, FRAME).flatten().tolist(), "ranges": WARP_RANGES}
    try:
        return described | answers(context)
    except CapsNetError as error:
        return described | {"problem": str(error)}


def answers(context: Context) -> Json:
    """What both networks make of the warped digit: capsule lengths, and the CNN's probabilities."""
    scene = context.scene
    moves = {name: scene[f"affine_{name}"] for name in ("rotation", "shear", "right", "down")}
    scale = scene["affine_scale"]
    digit = warped(_digit_to_warp(context)[0], AffnistTerms(scale, scale, **moves))
    found = {}
    for variant in figures.NETWORKS:
        network, info = _network(variant, context.services.models.runs_dir)
        found[variant] = rounded(evaluate(network, digit).lengths[0])
    return {"scores": found, "classNames": info.class_names}


def _network(variant: str, runs_dir: Path) -> tuple[Network, ModelInfo]:
    """From beside the results that are plotted, so that the curves are this network's."""
    path = _file_of("affine", runs_dir).with_name(f"affine-{variant}.safetensors")
    try:
        return _load(path, path.stat().st_mtime_ns)
    except (OSError, CapsNetError):
        fault = "is damaged" if path.exists() else "is missing"
        raise CapsNetError(f"The network {path.name} {fault}: {_advice('affine', runs_dir)}") from None


@lru_cache(maxsize=4)
def _load(path: Path, version: int) -> tuple[Network, ModelInfo]:
    return load_any(path)


TAB = Tab(
    title="Evidence",
    notes=NOTES,
    view=view,
    selections={
        "evidence": as_view(choice("scoreboard", *PAGES)),
        "evidence_hidden": flag(),
        **{f"affine_{name}": number(OPENING_WARP[name], *limits) for name, limits in WARP_RANGES.items()},
    },
    questions={"answers": answers},
)

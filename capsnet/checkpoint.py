"""Models on disk: one safetensors file each, so nothing is ever unpickled. See docs/formats.md."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, cast
from weakref import WeakKeyDictionary

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open

from capsnet.errors import CapsNetError
from capsnet.files import write_atomically
from capsnet.model import CapsNet
from capsnet.networks import Config, Network, build, config_from_json, has_decoder, kind_of

FORMAT = "capsnet-checkpoint"
FORMAT_VERSION = 1
MODEL_FILE = "model.safetensors"  # a run folder's checkpoint
DATA_SETTINGS = ("layout", "dataset", "data_dir", "data_fingerprint", "training_count")  # of a recipe
DATA_SETTINGS += ("preparation", "picture_size")
KINDS = {
    "capsnet": "a capsule network (for capsnet.load)",
    "cnn": "a CNN (for capsnet.load_classifier)",
    "fragments": "a fragment autoencoder (for capsnet.fragments.load)",
}

_PACKAGE = Path(__file__).parent
# A wheel carries the shipped models inside the package; a checkout keeps them beside it.
SHIPPED_DIR = (_PACKAGE if (_PACKAGE / "checkpoints").is_dir() else _PACKAGE.parent) / "checkpoints"


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    """What a checkpoint says about its weights."""

    config: Config
    dataset: str = "mnist"
    class_names: tuple[str, ...] = tuple("0123456789")
    recipe: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    results: dict[str, float] = field(default_factory=dict)


_origins: WeakKeyDictionary[Network, ModelInfo] = WeakKeyDictionary()  # of the models that were loaded


def shipped_names() -> list[str]:
    """The shipped capsule networks that have a decoder."""
    return sorted(name for name, path in _shipped_files().items() if can_be_explored(path))


def can_be_explored(path: Path) -> bool:
    """Whether the file holds a capsule network with a decoder, or is damaged, so that opening it says how."""
    status = path.stat()
    return _can_be_explored(path, status.st_mtime_ns, status.st_size)


def locate(model: str | PathLike[str]) -> Path:
    """The file behind a shipped name, a file's path or a run folder's path."""
    if model in _shipped_files():
        return SHIPPED_DIR / f"{model}.safetensors"
    path = Path(model).expanduser()
    if path.is_dir():
        if not (path / MODEL_FILE).is_file():
            raise CapsNetError(f"The folder {path} holds no {MODEL_FILE}.")
        return path / MODEL_FILE
    if not path.is_file():
        names = ", ".join(shipped_names())
        raise CapsNetError(f"There is no model at {path}: give a file, a run folder or one of {names}.")
    return path


def save(model: Network, path: str | PathLike[str], info: ModelInfo | None = None) -> None:
    """Write `model` with float16 weights, replacing `path` atomically.

    A model that was loaded keeps its data set and class names, but not its scores: it may have changed.
    """
    if info is None:
        origin = _origins.get(model, ModelInfo(config=model.config))
        data = {name: value for name, value in origin.recipe.items() if name in DATA_SETTINGS}
        info = replace(origin, recipe=data, seed=None, results={})
    described = asdict(info)
    described |= {"config": asdict(model.config), "input_size": [model.config.image_size] * 2}
    write_checkpoint(model, Path(path), kind_of(model.config), described)


def write_checkpoint(model: torch.nn.Module, path: Path, kind: str, described: dict[str, Any]) -> None:
    """What `save` does, for a model of any of the `KINDS`."""
    tensors = {
        name: t.detach().to("cpu", torch.float16).contiguous() for name, t in model.state_dict().items()
    }
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise CapsNetError("The weights are NaN or too large for float16, so they were not saved.")
    metadata = {
        key: value if isinstance(value, str) else json.dumps(value) for key, value in described.items()
    }
    metadata |= {"format": FORMAT, "format_version": str(FORMAT_VERSION), "kind": kind}
    write_atomically(path, safetensors.torch.save(tensors, metadata))


def load(model: str | PathLike[str]) -> CapsNet:
    """Load a shipped model by name, a checkpoint file or a run folder: float32, on the CPU."""
    return load_with_info(model)[0]


def load_classifier(model: str | PathLike[str]) -> Network:
    """As `load`, for a checkpoint that may hold a CNN."""
    return load_any(model)[0]


def load_with_info(model: str | PathLike[str]) -> tuple[CapsNet, ModelInfo]:
    network, info = load_any(model, kind="capsnet")
    return cast(CapsNet, network), info


def load_any(model: str | PathLike[str], *, kind: str | None = None) -> tuple[Network, ModelInfo]:
    """A capsule network or a CNN; given `kind`, the other is refused before its weights are read."""
    path = locate(model)
    with open_tensors(path, FORMAT, FORMAT_VERSION) as file:
        if kind:
            require_kind(path, file.metadata(), kind)
        info = _parse_info(path, file.metadata())
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        if info.config.encoder_parameter_count > sum(tensor.numel() for tensor in tensors.values()):
            raise ValueError("the config describes a larger network")  # which must not be allocated
        with torch.random.fork_rng(devices=[]):  # loading must not move the caller's random state
            network = build(info.config)
        network.load_state_dict(tensors)
    require_finite(path, network)
    _origins[network] = info
    return network.eval(), info


def read_info(model: str | PathLike[str]) -> ModelInfo:
    """A checkpoint's description, without reading its weights."""
    path = locate(model)
    with open_tensors(path, FORMAT, FORMAT_VERSION) as file:
        return _parse_info(path, file.metadata())


def weights_hash(model: Network) -> str:
    """A key for caches: equal exactly when two models compute the same thing."""
    digest = hashlib.sha256(repr(model.config).encode())
    for tensor in model.state_dict().values():
        digest.update(tensor.cpu().contiguous().numpy().data)
    return digest.hexdigest()[:16]


@contextmanager
def open_tensors(path: Path, expected_format: str, newest_version: int) -> Iterator[Any]:
    """Open one of our safetensors files. Any fault in it, met in the block too, becomes one sentence."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != expected_format:
                kind = expected_format.replace("capsnet-", "CapsNet Explorer ").replace("-", " ")
                raise CapsNetError(f"{path} is a safetensors file, but not a {kind}.")
            require_known_version(path, int(metadata["format_version"]), newest_version)
            yield file
    except SafetensorError as error:
        raise CapsNetError(f"{path} is truncated, or is not a safetensors checkpoint.") from error
    except OSError as error:
        raise CapsNetError(f"Could not read {path}: {error.strerror or error}.") from error
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise CapsNetError(f"{path} is damaged: its contents do not match its description.") from error


def require_known_version(path: Path, version: int, newest: int) -> None:
    if version > newest:
        raise CapsNetError(
            f"{path} is in format version {version}, newer than the {newest} that this release reads: "
            "upgrade CapsNet Explorer to open it."
        )


def require_kind(path: Path, metadata: dict[str, str], kind: str) -> None:
    if (found := metadata["kind"]) != kind:
        raise CapsNetError(
            f"{path} holds {KINDS.get(found, f'a model of kind {found!r}')}, not {KINDS[kind]}."
        )


def require_finite(path: Path, model: torch.nn.Module) -> None:
    if not all(weight.isfinite().all() for weight in model.parameters()):
        raise CapsNetError(f"{path} is damaged: some of its weights are not numbers.")


def _shipped_files() -> dict[str, Path]:
    return _checkpoints_in(SHIPPED_DIR)


@cache
def _checkpoints_in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in folder.glob("*.safetensors")}


@lru_cache(maxsize=1024)
def _can_be_explored(path: Path, *file_version: int) -> bool:
    try:
        with open_tensors(path, FORMAT, FORMAT_VERSION) as file:
            metadata = file.metadata()
            return metadata["kind"] == "capsnet" and has_decoder(_parse_info(path, metadata).config)
    except CapsNetError:
        return True


def _parse_info(path: Path, metadata: dict[str, str]) -> ModelInfo:
    if metadata["kind"] != "cnn":
        require_kind(path, metadata, "capsnet")
    return ModelInfo(
        config=config_from_json(metadata["kind"], json.loads(metadata["config"])),
        dataset=metadata["dataset"],
        class_names=tuple(map(str, json.loads(metadata["class_names"]))),
        recipe=json.loads(metadata["recipe"]),
        seed=json.loads(metadata["seed"]),
        results=json.loads(metadata["results"]),
    )

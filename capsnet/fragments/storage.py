"""The fragment autoencoder on disk: a checkpoint of kind "fragments"."""

import json
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import torch

from capsnet import checkpoint
from capsnet.fragments.model import FragmentAutoencoder, FragmentConfig

KIND = "fragments"
SHIPPED = checkpoint.SHIPPED_DIR / "fragments.safetensors"


def save(model: FragmentAutoencoder, path: str | PathLike[str], **described: Any) -> None:
    """Write `model` with float16 weights. `described` (its recipe and results, say) goes in the metadata."""
    sizes = {"config": asdict(model.config), "input_size": [model.config.image_size] * 2}
    checkpoint.write_checkpoint(model, Path(path), KIND, described | sizes)


def load(path: str | PathLike[str] = SHIPPED) -> FragmentAutoencoder:
    """The shipped fragment autoencoder, or the one in a file: float32, on the CPU."""
    path = Path(path).expanduser()
    with checkpoint.open_tensors(path, checkpoint.FORMAT, checkpoint.FORMAT_VERSION) as file:
        checkpoint.require_kind(path, file.metadata(), KIND)
        fields = json.loads(file.metadata()["config"])
        with torch.random.fork_rng(devices=[]):  # loading must not move the caller's random state
            model = FragmentAutoencoder(FragmentConfig(**{**fields, "hidden": tuple(fields["hidden"])}))
        model.load_state_dict({name: file.get_tensor(name) for name in model.state_dict()})
    checkpoint.require_finite(path, model)
    return model.eval()

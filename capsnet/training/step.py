"""One step of training."""

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

from capsnet.loss import margin_loss, reconstruction_loss
from capsnet.training.recipe import Recipe


def make_optimiser(model: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    """Adam; with no weight decay, AdamW is exactly that."""
    return torch.optim.AdamW(
        model.parameters(), lr=recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
    )


def measure(network: nn.Module, images: Tensor, labels: Tensor, recipe: Recipe) -> tuple[Tensor, Tensor]:
    """The total loss, and (margin loss, reconstruction loss, accuracy) to report."""
    v, reconstruction = network(images, labels, detach=recipe.detach)
    margin = margin_loss(v, one_hot(labels, v.shape[1]))
    squared_error = reconstruction_loss(reconstruction, images)
    accuracy = (v.detach().norm(dim=-1).argmax(dim=1) == labels).float().mean()
    report = torch.stack([margin, squared_error, accuracy]).detach()
    return margin + recipe.reconstruction_weight * squared_error, report


def train_step(
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    images: Tensor,
    labels: Tensor,
    recipe: Recipe,
    weight: float = 1.0,
) -> Tensor:
    """Learn from one batch, whose loss counts `weight` times. The report stays on the device."""
    loss, report = measure(network, images, labels, recipe)
    (weight * loss).backward()
    optimiser.step()
    optimiser.zero_grad()
    return report

"""The batch for any step, from the seed and the step alone: resuming needs no other random state."""

import numpy as np
import torch
from torch import Tensor

from capsnet.data.augment import random_shift, random_warp
from capsnet.data.digits import Digits
from capsnet.training.recipe import Recipe

_ORDER, _AUGMENTATION = range(2)  # independent random streams


class Batches:
    def __init__(self, digits: Digits, recipe: Recipe, seed: int) -> None:
        self.digits, self.recipe, self.seed = digits, recipe, seed
        self._generator = torch.Generator(digits.labels.device)
        self._epoch = -1
        self._order: tuple[Tensor, ...] = ()

    def at(self, step: int) -> tuple[Tensor, Tensor]:
        """Images and labels. Each epoch shows every digit once, so its last batch may be short."""
        recipe = self.recipe
        epoch, position = divmod(step, recipe.steps_per_epoch)
        if epoch != self._epoch:
            generator = self._seeded(_ORDER, epoch)
            shuffled = torch.randperm(len(self.digits), generator=generator, device=generator.device)
            self._epoch, self._order = epoch, shuffled.split(recipe.batch_size)
        batch = self.digits[self._order[position]]
        images, generator = batch.images, self._seeded(_AUGMENTATION, step)
        if recipe.rotation or recipe.zoom or recipe.bend:
            warped = random_warp(
                images, generator, degrees=recipe.rotation, zoom=recipe.zoom, bend=recipe.bend
            )
            count = round(recipe.warped_share_at(step) * len(images))
            images = torch.cat([warped[:count], images[count:]])
        return random_shift(images, recipe.shift, generator), batch.labels

    def _seeded(self, stream: int, number: int) -> torch.Generator:
        (seed,) = np.random.SeedSequence([self.seed, stream, number]).generate_state(1)
        return self._generator.manual_seed(int(seed))

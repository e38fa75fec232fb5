"""The examples that a model is measured on."""

from capsnet.checkpoint import ModelInfo
from capsnet.data.datasets import Dataset, open_dataset
from capsnet.data.digits import Digits
from capsnet.data.layouts import TEST_PAIRS, fixed_set
from capsnet.errors import CapsNetError
from capsnet.training.recipe import Recipe


def dataset_of(recipe: Recipe, *, download: bool = False) -> Dataset:
    place = (recipe.dataset, recipe.data_dir, recipe.data_fingerprint)
    return open_dataset(*place, download=download, method=recipe.preparation, side=recipe.picture_size)


def held_out_set(recipe: Recipe, size: int) -> Digits:
    """A run's validation examples if it has any, or else the test set."""
    dataset = dataset_of(recipe, download=True)
    if recipe.holdout:
        return fixed_set(dataset.split("train")[-recipe.holdout :], recipe.layout, size)
    return fixed_set(dataset.split("test"), recipe.layout, size, TEST_PAIRS)


def recipe_of(info: ModelInfo) -> Recipe:
    """How a checkpoint was trained; the defaults, for one that was saved with no recipe."""
    try:
        return Recipe(**info.recipe)
    except TypeError as error:
        raise CapsNetError(
            "This checkpoint's recipe has settings that this release does not know."
        ) from error


def testing_set(info: ModelInfo, pairs: int | None = TEST_PAIRS, *, download: bool = False) -> Digits:
    """The test set of a checkpoint's own data, as it takes them. With `pairs=None`, one pair a test digit."""
    recipe = recipe_of(info)
    if recipe.data_dir and not recipe.data_fingerprint:  # or a stranger's file could have any folder shown
        raise CapsNetError(
            "This model names a data folder, but has no fingerprint to show that it is its own."
        )
    dataset = dataset_of(recipe, download=download)
    if len(dataset.class_names) != info.config.classes:
        raise CapsNetError(f"This model has {info.config.classes} classes, so it is not of {recipe.dataset}.")
    return fixed_set(dataset.split("test"), recipe.layout, info.config.image_size, pairs)

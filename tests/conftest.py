import os

import pytest
import torch
from hypothesis import settings

import capsnet

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Tests, and the processes they start, keep out of the user's cache unless told where one is."""
    with pytest.MonkeyPatch.context() as patch:
        if "CAPSNET_CACHE_DIR" not in os.environ:
            patch.setenv("CAPSNET_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def classroom():
    return capsnet.load("classroom")


@pytest.fixture(scope="session")
def digits():
    return capsnet.mnist("test")

"""The Overlap tab's mathematics, and what its server half sends."""

import numpy as np
import pytest
import torch

import capsnet
from capsnet.analysis import overlap
from capsnet.checkpoint import ModelInfo
from capsnet.data.layouts import fixed_set
from explorer.core.scene import encode_drawing


@pytest.fixture(scope="module")
def multi():
    return capsnet.load("multi")


@pytest.fixture(scope="module")
def shown(client):
    return lambda **link: client.get("/view", params={"tab": "overlap", **link}).json()


def test_a_pair_is_shifted_added_and_clipped_and_loses_what_leaves_the_frame():
    block = torch.full((2, 2), 200, dtype=torch.uint8)
    pair = overlap.compose([block, block], [(1, 0), (2, -1)], [3, 5], size=4)
    assert pair.pixels[0].tolist() == [[0, 0, 0, 200], [0, 0, 200, 255], [0, 0, 200, 200], [0, 0, 0, 0]]
    assert overlap.shared_ink(pair.targets[0].numpy()) == pytest.approx(1 / 2)
    assert overlap.shared_ink(np.zeros((2, 4, 4), np.float32)) == 0


def test_a_third_decoding_is_credited_only_with_ink_that_the_pair_left():
    image = np.array([[1, 1, 1, 1, 0]], np.float32)
    pair = np.array([[[1, 1, 0, 0, 0]], [[0, 1, 0.5, 0, 1]]], np.float32)
    third = np.array([[1, 0, 1, 0, 1]], np.float32)
    assert overlap.explained(image, pair, third) == pytest.approx((2.5 / 4, 0.5 / 4, 1 / 3))


def test_the_absent_class_is_the_longest_that_is_left():
    lengths = np.array([0.9, 0.2, 0.8, 0.5], np.float32)
    assert overlap.longest_absent(lengths, [0, 2, overlap.UNKNOWN]) == 3
    assert overlap.longest_absent(lengths, [0, 1, 2, 3]) == 1


def test_the_reading_is_the_evaluations_and_unlabelled_digits_are_matched_by_their_ink(multi, digits):
    pairs = fixed_set(digits[:12], "pairs", 36)
    found = capsnet.evaluate(multi, pairs, engine="plain")
    right = np.flatnonzero((found.predictions == found.labels).all(axis=1)).tolist()
    assert right
    for n in right:
        read, decoded = overlap.read_pair(multi, found.v[n], pairs[[n]])
        assert read == found.predictions[n].tolist()
        assert ((decoded - pairs.targets[n].numpy()) ** 2).mean() == pytest.approx(found.errors[n], rel=1e-3)
    layers = (torch.tensor(decoded) * 255).byte()
    for order in ([0, 1], [1, 0]):
        drawn = overlap.compose(layers[order], [(0, 0)] * 2, [overlap.UNKNOWN] * 2, 36)
        assert overlap.read_pair(multi, found.v[n], drawn)[0] == [read[k] for k in order]


def test_sides_are_counted_from_the_couplings(multi, digits):
    trace = multi.trace(fixed_set(digits[:2], "pairs", 36).images[:1], 5)[0]
    sides = overlap.sides(trace, [7, 2])
    gaps, weights = trace.c[-1, :, 7] - trace.c[-1, :, 2], np.linalg.norm(trace.u, axis=1)
    assert sides.counts[0].tolist() == [0, 0]
    assert sides.counts[-1].tolist() == [(gaps >= 0.02).sum(), (gaps <= -0.02).sum()]
    assert sides.largest[-1] == abs(gaps).max()
    assert sides.mean[-1] == pytest.approx(abs(gaps) @ weights / weights.sum(), rel=1e-4)


def test_the_tab_uses_the_bars_model_only_if_that_was_trained_on_pairs(shown, services):
    config = capsnet.CapsNetConfig(image_size=32, channels=2, primary_types=1, decoder_hidden=(4,))
    for layout in ("pairs", "placed"):
        (services.models.runs_dir / layout).mkdir()
        path = services.models.runs_dir / layout / "model.safetensors"
        capsnet.save(capsnet.CapsNet(config), path, ModelInfo(config=config, recipe={"layout": layout}))
    own = shown(model="run:pairs")["view"]
    assert (own["model"]["id"], own["trainedShift"], len(own["reading"]["pixels"])) == ("run:pairs", 2, 32**2)
    assert shown(model="run:placed")["view"]["model"]["id"] == "multi"


def test_a_digit_keeps_its_place_in_the_reading_when_the_pair_is_opened_elsewhere(shown):
    for index, second in ((4, 30), (30, 4)):  # the longer capsule is once the first's, and once not
        reading = shown(index=index, second=second)["view"]["reading"]
        opened = {"model": "multi", "drawing": reading["drawing"], "first_class": reading["read"][0]}
        assert shown(tab="pose", **opened)["input"]["reading"] == reading["read"]


def test_the_default_second_digit_is_of_another_class(shown, digits):
    for index in digits.next_of_each_class(-1):
        first, second = shown(index=index)["view"]["digits"]
        assert first["label"] == digits.labels[index] != second["label"]


@pytest.mark.parametrize(
    "link",
    [
        {"first_at": "13,0"},
        {"second_at": "1"},
        {"second_at": "0.5,1"},
        {"second": "-1"},
        {"second_drawing": encode_drawing(np.zeros((36, 36), np.uint8))},
    ],
)
def test_a_garbled_selection_is_named_and_left_at_its_default(shown, link):
    answer = shown(**link)
    assert next(iter(link)) in answer["notice"]
    assert answer["view"] == shown()["view"]

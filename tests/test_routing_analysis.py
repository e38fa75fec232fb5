"""The routing analyses, against loop-by-loop readings of what they claim."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from capsnet import CapsNet, CapsNetConfig, CapsNetError, evaluate
from capsnet.analysis import routing_survey
from capsnet.analysis.couplings import coupling_maps, most_active, movement
from capsnet.analysis.rerouting import RULES, decode_passes, erase, reroute
from capsnet.analysis.routing_survey import RoutingSurvey, survey_routing
from capsnet.analysis.votes import agreements, by_place, shares, top_voters, vote_plane

PASSES = 4
ODD_SIZES = CapsNetConfig(
    image_size=21, channels=6, primary_types=2, primary_dim=5, classes=4, digit_dim=7, decoder_hidden=(9,)
)


@pytest.fixture(params=["classroom", "odd sizes"])
def traced(request, classroom, digits):
    """A model, and its trace of one image."""
    if request.param == "classroom":
        return classroom, classroom.trace(digits[[3]].images, PASSES)[0]
    model = CapsNet(ODD_SIZES).requires_grad_(False)
    model.W *= 40  # or an untrained network's couplings would not move
    return model, model.trace(torch.rand(1, 1, 21, 21), PASSES)[0]


def routed_by_hand(u_hat, couple):
    """The last pass's lengths."""
    b = np.zeros(u_hat.shape[:2])
    for _ in range(PASSES):
        s = (couple(b)[..., None] * u_hat).sum(axis=0)
        length = np.linalg.norm(s, axis=1, keepdims=True)
        v = s * length / (1 + length**2)
        b += (u_hat * v).sum(axis=2)
    return np.linalg.norm(v, axis=1)


def softmax(b, axis):
    return np.exp(b) / np.exp(b).sum(axis=axis, keepdims=True)


def test_agreements_are_what_the_logits_gain(traced):
    _, trace = traced
    assert_allclose(agreements(trace)[:-1], np.diff(trace.b, axis=0), atol=1e-5)


def test_shares_are_signed_and_add_up_to_the_length_of_the_sum(traced):
    _, trace = traced
    parts = shares(trace)
    assert_allclose(parts.sum(axis=1), np.linalg.norm(trace.s, axis=-1), rtol=1e-4)
    assert parts.min() < 0 < parts.max()
    r, i, j = 2, 11, 3
    direction = trace.s[r, j] / np.linalg.norm(trace.s[r, j])
    assert parts[r, i, j] == pytest.approx(trace.c[r, i, j] * trace.u_hat[i, j] @ direction, abs=1e-6)
    assert_array_equal(parts[r, top_voters(trace, j, r + 1), j], np.sort(parts[r, :, j])[::-1])


def test_places_follow_the_capsule_index(traced):
    model, trace = traced
    grid = model.config.grid
    assert by_place(np.arange(len(trace.u)), model.config)[1, 2, 0] == (1 * grid + 2) * grid
    there = [(kind * grid + 1) * grid + 2 for kind in range(model.config.primary_types)]
    expected = np.average(trace.c[2, there, 3], weights=np.linalg.norm(trace.u[there], axis=1))
    assert coupling_maps(trace, model.config)[2, 3, 1, 2] == pytest.approx(expected, rel=1e-4)


def test_the_most_active_capsules_add_most_to_a_digit_capsule(traced):
    _, trace = traced
    added = (trace.c[2] * agreements(trace)[2]).max(axis=1)
    assert_allclose(added[most_active(trace, 3, 5)], np.sort(added)[::-1][:5], rtol=1e-4)


def test_movement_is_the_coupling_that_left_the_equal_shares():
    c = np.array([[0.25, 0.25, 0.25, 0.25], [1, 0, 0, 0], [0.35, 0.35, 0.15, 0.15]], np.float32)
    assert_allclose(movement(c), [0, 0.75, 0.2], atol=1e-6)


def test_the_vote_plane_lies_along_the_outcome_and_the_widest_spread(traced):
    _, trace = traced
    j = int(trace.lengths[2].argmax())
    plane = vote_plane(trace, j, 3)
    assert_allclose(plane.axes @ plane.axes.T, np.eye(2), atol=1e-5)
    assert_allclose(plane.s[2], [np.linalg.norm(trace.s[2, j]), 0], atol=1e-4)
    assert_allclose(trace.c[:, :, j] @ plane.votes, plane.s, atol=1e-4)  # the arrow is the dots' sum
    rest = trace.u_hat[:, j] - np.outer(plane.votes[:, 0], plane.axes[0])
    assert np.linalg.norm(plane.votes[:, 1]) == pytest.approx(np.linalg.svd(rest).S[0], rel=1e-4)


def test_rules_match_a_reading_by_hand(traced):
    _, trace = traced
    by_hand = {
        "dynamic": lambda b: softmax(b, 1),
        "uniform": lambda b: np.full_like(b, 1 / b.shape[1]),
        "wrong-axis": lambda b: softmax(b, 0),
    }
    for rule, couple in by_hand.items():
        assert_allclose(reroute(trace, rule=rule).lengths[-1], routed_by_hand(trace.u_hat, couple), rtol=2e-3)
    assert_allclose(reroute(trace).c, trace.c, atol=1e-5)


def test_shuffling_hands_whole_rows_to_other_capsules_and_repeats():
    b = torch.randn(1, 50, 4)
    earned, given = b.softmax(dim=2)[0].numpy(), RULES["shuffled"](b)[0].numpy()
    sources = np.abs(given[:, None] - earned).sum(axis=2).argmin(axis=1)
    assert_allclose(given, earned[sources], atol=1e-6)
    assert sorted(sources) == list(range(50))
    assert (sources != np.arange(50)).mean() > 0.9
    assert_array_equal(RULES["shuffled"](b)[0], given)


def test_silencing_is_routing_without_those_capsules(traced):
    _, trace = traced
    silenced = top_voters(trace, int(trace.lengths[2].argmax()), 3)[:5]
    expected = routed_by_hand(np.delete(trace.u_hat, silenced, axis=0), lambda b: softmax(b, 1))
    after = reroute(trace, silenced=silenced)
    assert_allclose(after.lengths[-1], expected, rtol=2e-3)
    assert not after.u[silenced].any()


def test_silencing_everyone_leaves_zeros_and_no_nan(traced):
    _, trace = traced
    silent = reroute(trace, silenced=range(len(trace.u)))
    assert not silent.lengths.any()
    assert not shares(silent).any()
    assert not vote_plane(silent, 0, 1).votes.any()


def test_erasing_runs_the_network_on_what_is_left(traced):
    model, trace = traced
    image = torch.tensor(trace.image)
    image[8:12] = 0
    width = len(image)
    erased = erase(model, trace, range(8 * width, 12 * width))
    assert_array_equal(erased.v, model.trace(image[None, None], PASSES).v[0])
    assert not np.allclose(erased.v, trace.v)


def test_each_pass_is_decoded_as_the_network_would(traced):
    model, trace = traced
    for iterations, picture in enumerate(decode_passes(model, trace), 1):
        _, expected = model(torch.tensor(trace.image)[None, None], iterations=iterations)
        assert_allclose(picture, expected[0, 0].detach(), atol=1e-4)


def test_bad_experiments_get_one_sentence(traced):
    model, trace = traced
    with pytest.raises(CapsNetError, match="The rule must be one of dynamic"):
        reroute(trace, rule="random")
    with pytest.raises(CapsNetError, match="A silenced capsule must be a whole number"):
        reroute(trace, silenced=[len(trace.u)])
    with pytest.raises(CapsNetError, match="An erased pixel must be a whole number"):
        erase(model, trace, [-1])


def test_the_survey_agrees_with_routing_one_digit_at_a_time(classroom, digits, monkeypatch):
    monkeypatch.setattr(routing_survey, "BATCH_SIZE", 20)
    some, told = digits[:45], []
    found = survey_routing(classroom, some, progress=told.append)
    assert told == [20 / 45, 40 / 45, 1]
    assert found.score("dynamic").accuracy == evaluate(classroom, some).accuracy
    for index in (0, 19, 44):
        trace = classroom.trace(some[[index]].images)[0]
        assert found.moved[index] == pytest.approx(movement(trace.c[-1]).max(), abs=1e-3)
        for rule in RULES:
            assert_allclose(found.under(rule)[index], reroute(trace, rule=rule).lengths[-1], rtol=5e-3)


def test_scores_and_searches_on_known_lengths():
    first = [[0.5, 0.4, 0], [0.1, 0.5, 0], [0.6, 0.1, 0], [0.3, 0.1, 0], [0, 0.3, 0.4]]
    last = [[0.4, 0.5, 0], [0.9, 0.1, 0], [0.9, 0.1, 0], [0.32, 0.3, 0], [0, 0.6, 0.2]]
    lengths = np.stack([first if rule == "uniform" else last for rule in RULES], axis=1)
    found = RoutingSurvey(np.array([1, 0, 0, 2, 2]), lengths, np.array([0.3, 0.2, 0.6, 0.5, 0.1]))
    assert found.score("dynamic") == pytest.approx((0.6, 2, 0, 0, 0.644))
    assert found.score("uniform") == pytest.approx((0.4, 3, 1, 2, 0.46))
    assert found.flips().tolist() == [1, 4, 0]
    assert found.closest_calls()[:3].tolist() == [3, 0, 4]
    assert found.largest_movements().tolist() == [2, 0]

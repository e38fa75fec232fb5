"""What a notebook shows of a Trace: its summary and its figures."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from capsnet import CapsNetError
from capsnet.analysis.votes import vote_plane

NAMES = list("abcdefghij")


@pytest.fixture(scope="module")
def batch(classroom, digits):
    return classroom.trace(digits[:20].images)


def shown_at(figure, iteration):
    _, visible = figure.layout.sliders[0].steps[iteration - 1].args
    return [part for part, is_visible in zip(figure.data, visible, strict=True) if is_visible]


def test_it_prints_as_a_short_summary(batch):
    assert all(len(repr(trace)) < 450 for trace in (batch, batch[0], batch[:0]))
    assert str(batch).startswith("Trace of 20 images: 288 primary capsules, 10 classes, 3 iterations")
    one = repr(batch[1])
    assert f"longest capsule: 2 ({batch.lengths[1, -1, 2]:.2f})\n" in one
    assert f"{batch.c[1, -1].min():.3f} to {batch.c[1, -1].max():.3f}" in one
    assert "u_hat 288×10×16" in one


def test_the_figures_hold_its_numbers(batch):
    trace = batch[1]
    lines = trace.plot_lengths(class_names=NAMES).data
    assert [line.name for line in lines] == NAMES
    assert_array_equal([line.y for line in lines], trace.lengths.T)

    couplings, votes, plane = trace.plot_couplings(), trace.plot_votes(), vote_plane(trace, 2, 3)
    for iteration, c in enumerate(trace.c, 1):
        (heatmap,) = shown_at(couplings, iteration)
        assert_array_equal(heatmap.z, c[np.array(heatmap.x, int)].T)
        dots, arrow = shown_at(votes, iteration)
        assert_array_equal(np.stack([dots.x, dots.y], axis=1), plane.votes)
        assert_array_equal(dots.marker.color, c[:, 2])
        shrink = int(arrow.name.split("1/")[1].split()[0])
        assert_allclose(shrink * np.array([arrow.x[1], arrow.y[1]]), plane.s[iteration - 1], atol=1e-5)
    for figure in (couplings, votes):
        assert [part for part in figure.data if part.visible] == shown_at(figure, 3)
    assert trace.plot_votes(np.int64(5), class_names=NAMES).layout.title.text == "Votes for f"


def test_a_batch_draws_its_first_image_and_says_so(batch):
    figure = batch.plot_lengths()
    assert figure.layout.title.text == "Lengths, in the first of 20 images"
    assert_array_equal([line.y for line in figure.data], batch.lengths[0].T)


def test_figures_refuse_what_they_cannot_draw(batch):
    with pytest.raises(CapsNetError, match="from 0 to 9"):
        batch.plot_votes(10)
    with pytest.raises(CapsNetError, match="10 classes, but 2 names"):
        batch.plot_couplings(class_names=["a", "b"])
    with pytest.raises(CapsNetError, match="no image"):
        batch[:0].plot_lengths()

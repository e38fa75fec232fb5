"""The Evidence tab's half on the server."""

import numpy as np
import pytest
from starlette.testclient import TestClient

import capsnet
import made_up_results as made_up
from capsnet import experiments
from capsnet.data.affine import Warp, warped
from capsnet.experiments import results_file
from explorer.core.context import Services
from explorer.core.scene import encode_drawing
from explorer.server.api import create_api
from explorer.tabs.evidence import PAGES


@pytest.fixture
def view(tmp_path):
    services = Services.create(tmp_path)
    client = TestClient(create_api(services))
    yield lambda **scene: client.get("/view", params={"tab": "evidence", **scene}).json()["view"]
    services.close()


def test_every_shipped_result_is_plotted_and_judged(view):
    for page in PAGES:
        shown = view(evidence=page)
        assert (shown.get("problem"), shown.get("yours")) == (None, False)
    assert "scores" in view(evidence="warp")["warp"]
    assert all("verdict" in claim for claim in view()["claims"])


def test_the_papers_multimnist_errors_stand_beside_our_pairs(view):
    shown = view(evidence="multimnist")
    paper, ours, _ = shown["bars"]["columns"]
    assert paper["title"] == ours["title"] == "pairs wrong"
    assert (paper["cells"][0]["value"], round(ours["cells"][0]["value"], 3)) == (0.081, 0.112)
    assert "gets 12.0% wrong" in shown["protocol"]


def test_a_rerun_replaces_the_shipped_results_and_a_single_run_does_not(view, tmp_path):
    made_up.write(tmp_path, "table1", made_up.table1())
    before = view(evidence="table1")
    made_up.write_run(tmp_path / "mine", "table1", "r3", 0.02, seed=7)
    after = view(evidence="table1")
    assert after["yours"]
    assert after["claims"] == before["claims"]
    cell = after["bars"]["columns"][1]["cells"][3]
    assert [run["value"] for run in cell["seeds"]] == [0.0090, 0.0084, 0.0093]
    assert cell["own"] == [{"value": 0.02, "name": "mine, seed 7"}]


def test_hidden_results_are_not_sent(view, tmp_path):
    made_up.write_all(tmp_path)
    for page in {"scoreboard", *PAGES} - {"tuning"}:
        shown = view(evidence=page, evidence_hidden="true")
        assert set(shown) <= {"page", "hidden", "claims", "warp"}
        assert all(
            set(claim) == {"name", "title", "experiment", "measure", "paper"} for claim in shown["claims"]
        )


def test_missing_and_damaged_files_name_their_command(view, tmp_path, monkeypatch):
    monkeypatch.setattr(experiments, "SHIPPED_DIR", tmp_path / "nothing")
    assert (
        "The shipped sizes.json is missing: make it with “capsnet experiment sizes”"
        in view(evidence="sizes")["problem"]
    )
    assert "is missing: make it with “capsnet experiment affine”" in view(evidence="warp")["warp"]["problem"]

    made_up.write_all(tmp_path)
    results_file("affine", tmp_path).with_name("affine-cnn.safetensors").write_bytes(b"cut short")
    assert "affine-cnn.safetensors is damaged" in view(evidence="warp")["warp"]["problem"]
    for page, (name, _) in PAGES.items():
        path = results_file(name, tmp_path)
        whole = path.read_text()
        assert "problem" not in view(evidence=page)
        emptied = '{"format_version": 1, "points": [], "models": {}}'
        for damaged in (whole[:99], "[]", emptied, whole.replace(" 0.", ' NaN, "x": 0.')):
            path.write_text(damaged)
            problem = view(evidence=page)["problem"]
            assert problem.startswith(f"Your {name}.json is damaged")
            assert f"capsnet experiment {name}" in problem
            assert str(tmp_path) not in problem
        path.write_text(whole)

    made_up.write(tmp_path, "table1", {})
    assert {claim["experiment"] for claim in view()["claims"] if "problem" in claim} == {"table1"}


@pytest.mark.parametrize("model", ["classroom", "multi"])
def test_the_warped_digit_is_the_drawing_or_else_one_from_mnist(view, tmp_path, digits, model):
    made_up.write_all(tmp_path)
    network = capsnet.load_classifier(tmp_path / "experiments" / "affine-cnn.safetensors")
    scene = {"evidence": "warp", "model": model, "index": 4, "affine_rotation": -10, "affine_scale": 1.2}
    drawing = encode_drawing(digits.pixels[9].numpy())
    for index, label, more in ((4, int(digits.labels[4]), {}), (9, None, {"drawing": drawing})):
        shown = view(**scene, **more)["warp"]
        digit = warped(digits[[index]], Warp(1.2, 1.2, rotation=-10))
        assert shown["label"] == label
        np.testing.assert_allclose(
            shown["scores"]["cnn"], network(digit.images).softmax(1)[0].detach(), atol=1e-5
        )

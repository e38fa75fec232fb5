"""The app's routes, without a browser."""

import base64
import socket
import subprocess
import sys
import threading
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import capsnet
from capsnet.training.plan import Plan
from capsnet.training.run_folder import RunFolder, Status
from driving import ROOT
from explorer.core.measurements import Measurements, Pending
from explorer.core.scene import INPUT, encode_drawing
from explorer.tabs import SELECTIONS, TABS
from looking import eventually

AS_JSON = {"content-type": "application/json"}


def save_untrained(folder):
    folder.mkdir(exist_ok=True)
    config = capsnet.CapsNetConfig(channels=2, primary_types=1, iterations=1, decoder_hidden=(4,))
    capsnet.save(capsnet.CapsNet(config), folder / "model.safetensors")


def test_a_scene_round_trips_through_its_link(client):
    drawing = encode_drawing(np.eye(28, dtype=np.uint8) * 255)
    link = {
        "tab": "routing",
        "index": 12,
        "drawing": drawing,
        "iteration": 2.5,
        "offsets": "0,0.25",
        "mistakes": "true",
    }
    shown = client.get("/view", params=link).json()
    assert shown["notice"] is None
    assert shown["scene"] | link | {"offsets": [0, 0.25], "mistakes": True} == shown["scene"]
    assert shown["input"]["pixels"] == (np.eye(28) * 255).ravel().tolist()
    assert shown["input"]["label"] is None


def test_no_two_tabs_claim_one_name_in_the_link():
    assert len(SELECTIONS) == len(
        ["tab", *INPUT, *(name for tab in TABS.values() for name in tab.selections)]
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("index", "10000"),
        ("index", "seven"),
        ("tab", "<b>"),
        ("iteration", "nan"),
        ("offsets", "9"),
        ("drawing", "cut-short"),
        ("drawing", base64.urlsafe_b64encode(zlib.compress(bytes(10**6))).decode()),
        ("model", "../checkpoints/classroom.safetensors"),
        ("model", "run:.."),
    ],
    ids=lambda text: text[:12],
)
def test_a_garbled_link_is_explained_and_the_rest_of_it_followed(client, name, value):
    shown = client.get("/view", params={name: value, "sort": "worst"}).json()
    assert name in shown["notice"]
    assert shown["scene"] == client.get("/view", params={"sort": "worst"}).json()["scene"]


@given(
    st.dictionaries(
        st.sampled_from(sorted({*SELECTIONS, "model", "weights"})), st.text(max_size=6), max_size=8
    )
)
def test_no_link_breaks_the_page(client, link):
    assert client.get("/view", params=link).json()["input"]["count"] == 10_000


def test_a_broken_run_is_explained_and_the_others_still_work(client, runs_dir):
    save_untrained(runs_dir / "broken")
    (runs_dir / "broken" / "model.safetensors").write_bytes(b"cut short")
    (runs_dir / "broken" / "run.json").write_text("{")
    shown = client.get("/view", params={"model": "run:broken"}).json()
    assert "truncated" in shown["notice"]
    assert shown["model"]["id"] == "classroom"
    listed = {run["id"]: run for run in client.get("/training/runs").json()["runs"]}
    assert "damaged" in listed["run:broken"]["message"]
    assert listed["classroom"]["state"] == "shipped"


def test_a_page_keeps_the_weights_of_a_live_run_until_it_asks_or_the_run_ends(client, runs_dir):
    folder = RunFolder(runs_dir / "live")
    folder.create(Plan.from_preset("quick"))
    save_untrained(folder.path)

    def model(**link):
        return client.get("/view", params={"model": "run:live", **link}).json()["model"]

    with folder.claim():
        folder.set_status(Status("running"))
        first = model()["weights"]
        save_untrained(folder.path)
        assert (model(weights=first)["weights"], model(weights=first)["hasNewer"]) == (first, True)
        assert model()["weights"] != first
        assert "still training" in client.post("/training/start", json={}).json()["error"]
    assert model(weights=first)["weights"] != first
    assert (
        "has changed" in client.get("/decoder", params={"model": "run:live", "weights": "0"}).json()["error"]
    )


@pytest.mark.parametrize(
    ("path", "options", "words"),
    [
        ("/drawing", {"json": {"ink": base64.b64encode(bytes(100)).decode()}}, "The drawing is empty"),
        ("/drawing", {"json": {"ink": "AAA"}}, "did not arrive whole"),
        ("/drawing", {"json": {"ink": "A" * 2_000_000}}, "larger than the limit"),
        ("/drawing", {"content": iter([bytes(600_000)] * 2), "headers": AS_JSON}, "limit of 1 MB"),
        ("/drawing", {"content": "[" * 100_000, "headers": AS_JSON}, "not a JSON object"),
        ("/training/start", {"json": {"epochs": ""}}, "epochs must be"),
        ("/training/start", {"json": {"preset": "../x"}}, "preset must be"),
        ("/training/start", {"json": 3}, "not a JSON object"),
        ("/training/start", {"content": "{}"}, "application/json"),
        ("/training/resume", {"json": {"id": "run:.."}}, "not in the runs folder"),
    ],
)
def test_a_bad_request_gets_one_sentence_and_changes_nothing(client, runs_dir, path, options, words):
    before = sorted(runs_dir.iterdir())
    response = client.post(path, **options)
    assert response.status_code == 400
    assert words in response.json()["error"]
    assert sorted(runs_dir.iterdir()) == before


def test_a_measurement_shows_progress_and_is_made_once(tmp_path):
    release, calls = threading.Event(), []

    def measure(progress):
        calls.append(progress(0.5))
        release.wait(60)
        return {"x": np.arange(3)}

    def ask(measurements):
        try:
            return measurements.get("key", measure)["x"].tolist()
        except Pending as pending:
            return pending.share

    first = Measurements(tmp_path)
    eventually(lambda: np.testing.assert_equal(ask(first), 0.5))
    release.set()
    eventually(lambda: np.testing.assert_equal(ask(first), [0, 1, 2]))
    assert ask(Measurements(tmp_path)) == [0, 1, 2]
    assert len(calls) == 1
    (tmp_path / "key.safetensors").write_bytes(b"damaged")
    mending = Measurements(tmp_path)
    eventually(lambda: np.testing.assert_equal(ask(mending), [0, 1, 2]))


def test_a_port_in_use_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        command = [sys.executable, "-m", "explorer", "--no-browser", "--port", str(port)]
        ended = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=60, check=False)
    assert ended.returncode == 1
    assert ended.stderr.startswith(f"Port {port} is already in use")
    assert ended.stderr.count("\n") == 1

"""The Evidence tab's half on the server."""

import shutil

import pytest
from starlette.testclient import TestClient

import made_up_results as made_up
from capsnet import experiments
from capsnet.experiments import results_file
from capsnet.experiments.claims import CLAIMS
from capsnet.experiments.runs import variant_in
from capsnet.training.background import BackgroundTrainer
from capsnet.training.run_folder import RunFolder
from driving import ROOT
from explorer.core.context import Services
from explorer.server.api import create_api
from explorer.tabs.evidence import PAGES


@pytest.fixture
def client(tmp_path):
    services = Services.create(tmp_path)
    yield TestClient(create_api(services))
    services.close()


@pytest.fixture
def results(client):
    return lambda page="scoreboard": client.get("/evidence/results", params={"page": page}).json()


def test_every_shipped_result_is_plotted_and_judged(results):
    for page in PAGES:
        figures = results(page)["figures"]
        assert (figures.get("problem"), figures.get("yours")) == (None, False)
    assert ["verdict" in claim["judged"] for claim in results()["claims"]] == [True] * len(CLAIMS)
    assert "page is out of range" in results("../tuning")["error"]


def test_the_papers_multimnist_errors_stand_beside_our_pairs(results):
    shown = results("multimnist")["figures"]
    paper, ours, _ = shown["bars"]["columns"]
    assert paper["title"] == ours["title"] == "pairs wrong"
    assert (paper["cells"][0]["value"], round(ours["cells"][0]["value"], 3)) == (0.081, 0.112)


@pytest.mark.parametrize(("page", "mark"), [("table1", "mine"), ("table1-tuned", "mine, rate 0.008")])
def test_a_rerun_replaces_the_shipped_results_and_a_single_run_does_not(results, tmp_path, page, mark):
    made_up.write(tmp_path, page, made_up.of(page))
    before = results(page)
    made_up.write_run(tmp_path / "mine", "table1", "r3", 0.02, seed=7)
    after = results(page)
    assert after["figures"]["yours"]
    assert after["claims"] == before["claims"]
    cell = after["figures"]["bars"]["columns"][1]["cells"][3]
    assert [run["value"] for run in cell["seeds"]] == [0.0090, 0.0084, 0.0093]
    assert cell["own"] == [{"value": 0.02, "name": f"{mark}, seed 7"}]


def test_a_second_test_of_a_claim_is_quoted_only_where_it_disagrees(results, tmp_path):
    def judged():
        return results("table1-tuned")["claims"][0]["judged"]

    path = made_up.write(tmp_path, "table1", made_up.table1())
    made_up.write(tmp_path, "table1-tuned", made_up.table1_tuned())
    assert (judged()["verdict"], judged().get("dissent")) == ("held", None)
    made_up.write(tmp_path, "table1-tuned", made_up.table1_tuned({"r3": [0.004, 0.004, 0.005]}))
    dissent = judged()["dissent"]
    assert (judged()["verdict"], dissent["verdict"]) == ("failed", "held")
    assert dissent["ours"] == {"With it": "0.70%", "Without": "0.89%"}
    path.write_text("{")
    assert (judged()["verdict"], judged().get("dissent")) == ("failed", None)


def test_each_head_has_its_weights_seconds_and_rate_beside_its_error(results, tmp_path):
    made_up.write(tmp_path, "digits", made_up.digits())
    made_up.write_run(tmp_path / "mine", "digits", "pooled", 0.02, seed=7, learning_rate=0.03)
    made_up.write_run(tmp_path / "untried", "digits", "pooled", 0.02, seed=7, learning_rate=0.001)
    figures = results("digits")["figures"]
    pooled = {fact["title"]: fact["cells"][1] for fact in figures["bars"]["facts"]}
    assert pooled == {"Weights": "700,000", "Training": "110 s", "Best rate": "0.0125"}
    cell = figures["bars"]["columns"][0]["cells"][1]
    assert cell["value"] == pytest.approx(0.007)
    assert cell["own"] == [{"value": 0.02, "name": "mine, rate 0.03, seed 7"}]
    assert results()["figures"]["gains"] == figures["gains"]


def test_overlaps_are_compared_on_pairs(results, tmp_path):
    made_up.write(tmp_path, "overlaps", made_up.overlaps())
    made_up.write_run(tmp_path / "mine", "overlaps", "dense", 0.1, seed=7, learning_rate=0.03)
    figures = results("overlaps")["figures"]
    dense = figures["bars"]["columns"][0]["cells"][0]
    assert [mark["value"] for mark in (dense, *dense["own"])] == pytest.approx([0.1, 0.15])
    assert [gain["effect"] for gain in figures["gains"]["items"]] == ["helps", "hurts", "no clear effect"]
    assert "gets 6.35% wrong" in figures["protocol"]


def test_viewpoints_are_compared_on_the_warped_digits(results, tmp_path):
    made_up.write(tmp_path, "viewpoints", made_up.viewpoints())
    figures = results("viewpoints")["figures"]
    moved, warped = (column["cells"][0]["value"] for column in figures["bars"]["columns"])
    assert (moved, warped) == pytest.approx((0.004, 0.005))
    assert [gain["effect"] for gain in figures["gains"]["items"]] == ["helps", "hurts", "no clear effect"]
    assert "The CNN has the pooled head" in results("warp")["figures"]["protocol"]


def test_a_run_on_few_examples_stands_in_the_column_of_its_size(results, tmp_path):
    made_up.write(tmp_path, "examples", made_up.examples())
    for name, size, error in (("usual", 500, 0.04), ("odd", 40, 0.3)):
        made_up.write_run(
            tmp_path / name, "examples", "pooled", error, seed=7, examples=size, learning_rate=0.03
        )
    figures = results("examples")["figures"]
    cells = {column["title"]: column["cells"] for column in figures["bars"]["columns"]}
    assert list(cells) == [f"{size:,} examples" for size in (40, 100, 500, 2500, 12_000)]
    assert [cell and cell["value"] for cell in cells["40 examples"]] == [None, 0.3, None, None, None, None]
    assert [mark["value"] for cell in cells["500 examples"] for mark in cell["own"]] == [0.04]
    assert cells["500 examples"][1]["value"] == pytest.approx(0.045)
    depth = figures["gains"]["items"][0]
    assert (depth["before"], depth["after"]) == pytest.approx((0.15, 0.1))  # with 100 examples


def test_results_of_format_1_open(results, tmp_path):
    """The files were written by the first release. Never make them again."""
    shutil.copytree(ROOT / "tests" / "stored" / "results-format-1", tmp_path / "experiments")
    affine, warp, sizes = (results(page)["figures"] for page in ("affine", "warp", "sizes"))
    assert affine["yours"] and warp["yours"] and sizes["yours"]
    assert [cell["value"] for cell in affine["bars"]["columns"][-1]["cells"]] == pytest.approx(
        [0.9598, 0.9711, 0.9758]
    )
    assert warp["plots"] == affine["plots"]
    assert sizes["plots"][0]["series"][0]["points"][0] == [100, 0.0964]


def test_a_point_is_added_at_the_rate_that_its_network_competes_with(client, tmp_path, monkeypatch):
    started = []
    monkeypatch.setattr(
        BackgroundTrainer, "start", lambda _, plan, name: started.append(plan) or RunFolder(tmp_path)
    )

    def start(variant):
        return client.post("/training/start", json={"contest": "digits", "variant": variant, "seed": 5})

    path = made_up.write(tmp_path, "digits", made_up.digits())
    assert [start(variant).status_code for variant in ("dense", "uniform")] == [200, 200]
    assert [(plan.seed, plan.recipe.learning_rate) for plan in started] == [(5, 0.005), (5, 0.03)]
    assert [variant_in("digits", plan) for plan in started] == ["dense", "uniform"]
    assert "must be one of" in start("cnn").json()["error"]
    path.write_text('{"format_version": 1}')
    assert "digits.json is damaged" in start("dense").json()["error"]


def test_missing_and_damaged_files_name_their_command(results, tmp_path, monkeypatch):
    monkeypatch.setattr(experiments, "SHIPPED_DIR", tmp_path / "nothing")
    missing = results("sizes")["figures"]["problem"]
    assert "The shipped sizes.json is missing: make it with “capsnet experiment sizes”" in missing

    made_up.write_all(tmp_path)
    for page, (name, _) in PAGES.items():
        path = results_file(name, tmp_path)
        whole = path.read_text()
        assert "problem" not in results(page)["figures"]
        emptied = '{"format_version": 1, "points": [], "models": {}}'
        for damaged in (whole[:99], "[]", emptied, whole.replace(" 0.", ' NaN, "x": 0.')):
            path.write_text(damaged)
            problem = results(page)["figures"]["problem"]
            assert problem.startswith(f"Your {name}.json is damaged")
            assert f"capsnet experiment {name}" in problem
            assert str(tmp_path) not in problem
        path.write_text(whole)

    made_up.write(tmp_path, "overlaps", {})
    faulty = {claim["stated"]["experiment"] for claim in results()["claims"] if "problem" in claim["judged"]}
    assert faulty == {"overlaps"}


def test_the_warps_networks_are_those_beside_the_results_in_use(client, tmp_path, monkeypatch):
    def network(variant="cnn"):
        return client.get("/evidence/network", params={"variant": variant})

    def beside(experiment, runs_dir=None):
        return results_file(experiment, runs_dir).with_name(f"{experiment}-cnn.safetensors")

    assert network().content == beside("viewpoints").read_bytes()
    assert "variant is out of range" in network("../full").json()["error"]
    older = beside("affine").read_bytes()
    monkeypatch.setattr(experiments, "SHIPPED_DIR", tmp_path / "nothing")
    assert "is missing: make it with “capsnet experiment viewpoints”" in network().json()["error"]

    made_up.write(tmp_path, "affine", made_up.affine())
    beside("affine", tmp_path).write_bytes(older)
    assert network().content == older

    made_up.write_all(tmp_path)
    own = beside("viewpoints", tmp_path)
    assert network().content == own.read_bytes()
    own.write_bytes(b"cut short")
    assert "viewpoints-cnn.safetensors is damaged" in network().json()["error"]

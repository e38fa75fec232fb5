"""The second process, in which Gradio renders the page, and the copy that spares later starts from it."""

import os
import subprocess
import sys

import psutil
import pytest

from capsnet.files import cache_dir
from driving import ROOT, running_app
from explorer import kept_page, shell


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Load the page as a new process would. Each rendering gives another page."""
    pages = (shell.Shell(str(count), "", "") for count in range(1, 100))
    monkeypatch.setattr(shell, "_render_shell", lambda: next(pages))
    monkeypatch.setattr(kept_page, "PACKAGES", [tmp_path])
    monkeypatch.setenv("CAPSNET_CACHE_DIR", str(tmp_path / "cache"))

    def forget():
        for remembered in (shell.load_shell, shell._kept_shell, kept_page.page_fingerprint):
            remembered.cache_clear()

    def load():
        forget()
        return shell.load_shell().html

    yield load
    forget()


def test_the_page_is_kept_until_the_code_or_a_setting_of_gradio_changes(start, tmp_path, monkeypatch):
    pages = [start()]
    assert start() == pages[0]
    for name, text in (("tab.py", "one"), ("tab.py", "two"), ("new.css", ""), ("icon.svg", "")):
        (tmp_path / name).write_text(text)
        pages.append(start())
    monkeypatch.setenv("GRADIO_ROOT_PATH", "/elsewhere")
    pages.append(start())
    assert len(set(pages)) == 6
    assert start() == pages[-1]


@pytest.mark.parametrize("damage", [b"", b"\xff\x00", b"[]", b'{"cut": ["of'])
def test_a_damaged_page_is_rendered_again(start, damage):
    before = start()
    kept_page.kept_page_file().write_bytes(damage)
    assert before != start() == start()


def test_a_page_that_cannot_be_kept_is_still_served(start):
    kept_page.kept_page_file().mkdir(parents=True)
    assert start() != start()


def test_the_page_is_kept_in_the_usual_cache(monkeypatch):
    assert kept_page.kept_page_file().parent == cache_dir()
    monkeypatch.delenv("CAPSNET_CACHE_DIR")
    assert kept_page.kept_page_file().parent == cache_dir()


def test_the_server_never_loads_gradio_and_a_later_start_needs_no_renderer(tmp_path):
    with running_app(tmp_path) as app:
        assert not psutil.Process(app.process.pid).children()
    check = """
import sys, psutil, explorer.shell
explorer.shell.prepare_shell()
assert "torch" not in sys.modules and not psutil.Process().children()
import explorer.server.serving
assert "CapsNet Explorer" in explorer.shell.load_shell().html and "gradio" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", check], cwd=ROOT).returncode == 0


def test_the_renderer_ends_by_itself_when_the_server_dies_while_starting():
    start = "from explorer.shell import start_renderer; print(start_renderer().pid, flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", start], cwd=ROOT, **pipes) as server:
        renderer = psutil.Process(int(server.stdout.readline()))
        server.kill()
    psutil.wait_procs([renderer], timeout=60)
    assert not renderer.is_running() or renderer.status() == psutil.STATUS_ZOMBIE


def test_a_broken_gradio_is_named_as_the_cause(tmp_path):
    (tmp_path / "gradio.py").write_text("raise ImportError('half installed')")
    broken = os.environ | {"PYTHONPATH": str(tmp_path)}
    command = [sys.executable, "-m", "explorer", "--port", "0", "--no-browser", "--runs-dir", str(tmp_path)]
    ended = subprocess.run(command, cwd=ROOT, env=broken, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 1
    assert ended.stderr.startswith("Gradio could not render the page.")
    assert "ImportError: half installed" in ended.stderr

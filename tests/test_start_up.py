"""The second process, in which Gradio renders the page."""

import os
import subprocess
import sys

import psutil

from driving import ROOT, running_app


def test_the_server_has_not_loaded_gradio_and_its_renderer_is_gone(tmp_path):
    with running_app(tmp_path) as app:
        assert not psutil.Process(app.process.pid).children()
    check = "import sys, explorer.server; sys.exit('gradio' in sys.modules)"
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

"""Running the app until it is told to close."""

import gc
import socket
import threading
import webbrowser
from pathlib import Path

import torch
import uvicorn

from capsnet.files import default_runs_dir
from capsnet.training.signals import stop_signals
from explorer.app import create_app
from explorer.context import Services
from explorer.models import DEFAULT_MODEL


def serve(listener: socket.socket, runs_dir: Path | None, *, open_browser: bool) -> None:
    # One digit gains little from more threads, and they would queue behind a training run's.
    torch.set_num_threads(max(1, torch.get_num_threads() // 2))
    services = Services.create(runs_dir or default_runs_dir())
    services.models.get(DEFAULT_MODEL)
    server = uvicorn.Server(
        uvicorn.Config(create_app(services), log_level="warning", timeout_graceful_shutdown=1)
    )
    gc.freeze()  # or each full collection would walk all of torch and Gradio, in the middle of a request

    # Small answers must not wait for the acknowledgement of their headers. Connections inherit this.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    serving = threading.Thread(target=server.run, args=([listener],), daemon=True)
    with stop_signals() as signalled:
        serving.start()
        url = _url(listener)
        print(f"CapsNet Explorer is at {url} (Ctrl-C closes it)", flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        while serving.is_alive() and not signalled.is_set():
            serving.join(0.1)
        server.should_exit = True
        services.close()
        serving.join(3)


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{name}]:{port}/" if ":" in name else f"http://{name}:{port}/"

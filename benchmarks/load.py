"""A class on one server over loopback, while a run trains: then ten times the class, then the class again.

python -m benchmarks.load [--minutes 10]
"""

import argparse
import asyncio
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import Browser

from benchmarks.visitors import Crowd, Recording, Tally, Visitor, record
from explorer.server.classroom.connections import allow_many_connections
from scripts.driving import RunningApp, chromium, running_app

VISITORS = 100
OVERLOAD = 10
TABS = ("pose", "routing")
PRESET = "full"  # it outlasts the benchmark
PROMPT_SECONDS = 0.5
SETTLING_SECONDS = 10  # a visitor who was just refused waits up to 6 s
Figures = dict[str, str]


def start_training(browser: Browser, app: RunningApp) -> Path:
    """Returns the run's metrics file, once training has begun."""
    with browser.new_context() as teacher:
        teacher.request.get(app.teachers_link or app.url)
        started = teacher.request.post(f"{app.url}explorer/api/training/start", data={"preset": PRESET})
        if not started.ok:
            raise RuntimeError(started.text())
    metrics = app.runs_dir / f"{PRESET}-1" / "metrics.jsonl"
    while not metrics.exists():
        time.sleep(0.5)
    return metrics


def milliseconds(seconds: list[float]) -> str:
    if len(seconds) < 2:
        return "–"
    high = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    return f"{1000 * statistics.median(seconds):,.0f} ({1000 * high:,.0f})"


def cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


async def watch(crowd: Crowd, server: psutil.Process, seconds: float) -> tuple[Tally, Figures]:
    tally = crowd.tally = Tally()
    processes = {"server": server, "training": server.children()[0], "visitors": psutil.Process()}
    before = {name: cpu_seconds(process) for name, process in processes.items()}
    started, megabytes = time.monotonic(), []
    while (elapsed := time.monotonic() - started) < seconds:
        megabytes.append(server.memory_info().rss / 1e6)
        await asyncio.sleep(min(1, seconds - elapsed))
    prompt = sum(taken <= PROMPT_SECONDS for taken in tally.changes) / max(1, len(tally.changes))
    memory = (megabytes[0], megabytes[len(megabytes) // 2], megabytes[-1], max(megabytes))
    figures = {
        "seconds": f"{elapsed:.0f}",
        "requests": f"{tally.requests:,}",
        "errors": f"{len(tally.errors):,}",
        "refusals": f"{len(tally.refusals):,}",
        "a refusal, ms": milliseconds(tally.refusals),
        "pages loaded": f"{len(tally.arrivals):,}",
        "a page load, ms": milliseconds(tally.arrivals),
        "new inputs shown": f"{len(tally.changes):,}",
        "a new input, all its requests, ms": milliseconds(tally.changes),
        f"new inputs within {1000 * PROMPT_SECONDS:.0f} ms": f"{prompt:.1%}",
        "server's memory at start, middle, end, peak, MB": ", ".join(f"{size:.0f}" for size in memory),
    }
    for name, process in processes.items():
        figures[f"cores used by the {name}"] = f"{(cpu_seconds(process) - before[name]) / elapsed:.2f}"
    return tally, figures


async def run(
    app: RunningApp, recordings: list[Recording], seconds: float
) -> dict[str, tuple[Tally, Figures]]:
    crowd, server = Crowd(urlsplit(app.url).port or 80), psutil.Process(app.process.pid)
    short = min(60, seconds)

    def arrive(seeds: range, *, has_page: bool = False) -> list[asyncio.Task[None]]:
        visitors = (Visitor(crowd, recordings[seed % len(recordings)], seed) for seed in seeds)
        return [asyncio.create_task(visitor.visit(short / 2, has_page=has_page)) for visitor in visitors]

    async def leave(visits: list[asyncio.Task[None]]) -> None:
        for visit in visits:
            if not visit.cancel():
                visit.result()  # it failed, and the figures would hide that
        await asyncio.wait(visits)

    students = arrive(range(VISITORS))
    phases = {f"{VISITORS} arrive": await watch(crowd, server, short)}
    phases[f"{VISITORS} work"] = await watch(crowd, server, seconds)
    # Some must load the page and some have it open, because the server refuses the two in different ways.
    extra = range(VISITORS, OVERLOAD * VISITORS)
    others = arrive(extra[: len(extra) // 2]) + arrive(extra[len(extra) // 2 :], has_page=True)
    phases[f"{OVERLOAD * VISITORS:,}"] = await watch(crowd, server, short)
    await leave(others)
    phases[f"{len(others)} have left"] = await watch(crowd, server, SETTLING_SECONDS)
    phases[f"{VISITORS} again"] = await watch(crowd, server, short)
    await leave(students)
    return phases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=10, help="how long the class works undisturbed")
    minutes = parser.parse_args().minutes
    if not minutes > 0:
        parser.error("--minutes must be more than 0")
    allow_many_connections()
    with tempfile.TemporaryDirectory() as runs_dir, running_app(Path(runs_dir), flags=["--classroom"]) as app:
        with chromium() as browser:
            recordings = [record(browser, f"{app.url}?tab={tab}") for tab in TABS]
            metrics = start_training(browser, app)
        for tab, recording in zip(TABS, recordings, strict=True):
            print(
                f"{tab}: {len(recording.arrival)} requests to load, {len(recording.change)} for a new input"
            )
        phases = asyncio.run(run(app, recordings, 60 * minutes))
        print(f"`{PRESET}` trained to step {json.loads(metrics.read_text().splitlines()[-1])['step']:,}\n")
    columns = [figures for _, figures in phases.values()]
    print("| visitors; times are median (95th percentile) |", " | ".join(phases), "|")
    print("| --- " * (len(phases) + 1) + "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column[name] for column in columns), "|")
    if errors := [error for tally, _ in phases.values() for error in tally.errors]:
        sys.exit(f"{len(errors):,} requests failed. The first: {errors[0]}")


if __name__ == "__main__":
    main()

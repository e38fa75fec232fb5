"""Run independent pieces of work side by side, one core each.

PyTorch splits every operation across all cores and waits for the slowest. A whole chain of operations on
one core keeps its data in that core's cache and waits for nobody. Results come back in the order of the
pieces, so the outcome does not depend on which thread took which.
"""

import math
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

import torch

Result = TypeVar("Result")


def spans(count: int, longest: int) -> list[slice]:
    """Cut `count` places into near-equal runs of at most `longest` (or 1), as many for every thread."""
    threads = torch.get_num_threads()
    pieces = min(count, threads * math.ceil(count / max(1, longest) / threads))
    return [slice(count * k // pieces, count * (k + 1) // pieces) for k in range(pieces)]


def run_all(jobs: Sequence[Callable[[], Result]]) -> list[Result]:
    """Call every job without autograd, on as many threads as `torch.get_num_threads()` allows."""
    results: dict[int, Result] = {}
    waiting = list(enumerate(jobs))[::-1]

    @torch.inference_mode()
    def work() -> None:
        while True:
            try:
                index, job = waiting.pop()
            except IndexError:
                return
            results[index] = job()

    threads = torch.get_num_threads()
    if threads == 1 or len(jobs) == 1:
        work()
    else:
        pool = _pool(threads, os.getpid())
        futures = [pool.submit(work) for _ in range(min(threads, len(jobs)))]
        try:
            wait(futures)
        finally:  # after Ctrl+C, nothing may go on writing to buffers that the next call will use
            waiting.clear()
            wait(futures)
        for future in futures:
            future.result()
    return [results[index] for index in range(len(jobs))]


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Threads that each use one core. Keyed by `process` too, because threads do not survive a fork."""
    started = threading.Barrier(threads)

    def set_up() -> None:
        torch.get_num_threads()  # PyTorch's own first-use set-up would undo the next line
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)  # for this thread alone
        started.wait()

    pool = ThreadPoolExecutor(threads, thread_name_prefix="capsnet")
    for future in [pool.submit(set_up) for _ in range(threads)]:
        future.result()
    torch.set_num_threads(threads)  # threads made later inherit the last count that any thread set
    return pool

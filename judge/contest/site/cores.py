"""Shares many small jobs out among forked processes, which have the caller's data without a copy."""

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor

from judge.sandbox.tree import die_with_parent

JOBS_AT_A_TIME = 100
_MOST_PROCESSES = 8
_inherited: list[Callable[[], None]] = []


def on_all_cores(jobs: Sequence[Callable[[], None]]) -> None:
    """Runs the jobs, on several cores if there are many of them. It raises what a job raises."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    if (processes := min(cores, _MOST_PROCESSES, len(jobs) // JOBS_AT_A_TIME)) < 2:
        for job in jobs:
            job()
        return
    with ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _inherit, (jobs,)) as pool:
        list(pool.map(_do, range(len(jobs)), chunksize=JOBS_AT_A_TIME))


def _inherit(jobs: Sequence[Callable[[], None]]) -> None:
    # An orphan would keep the folder locked. Ctrl-C is for the parent, which then hands out no more.
    die_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()  # A collection would touch every object, and so copy all of the parent's memory.
    _inherited.extend(jobs)


def _do(number: int) -> None:
    _inherited[number]()

"""Runs workers on a Ray cluster: one for each GPU, or one for each node where there is no GPU."""

import os
import re
import socket
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

from judge import __version__
from judge.batch.device_worker import TASKS_FOR_A_SLOT, LocalWorkerPool
from judge.batch.tasks import Answer, Task, Worker, WorkerLostError
from judge.common.errors import JudgeError, UsageError
from judge.common.text import last_line
from judge.results.result import DeviceInfo
from judge.scheduling.examiner import quiet
from judge.scheduling.prebuilder import build_slots

_POLL_EVERY_S, _CONNECT_WITHIN_S, _START_WITHIN_S = 1.0, 10.0, 120.0
_MOST_FAILED_STARTS = 3
_Place = tuple[str, int]
"""A node's id, and the number of one of its workers."""


class RemoteWorker:
    """Runs a DeviceWorker in a Ray actor, on the GPU that Ray gave it."""

    def start(self, device: str, sandbox: bool, cores: int, workers: int, version: str) -> tuple[DeviceInfo, int]:
        if version != __version__:
            raise UsageError(f"it has judge {__version__}, and this machine has {version}")
        if device == "cuda":
            # A cluster may be set up to leave this to the actor.
            os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(map(str, import_module("ray").get_gpu_ids()))
        # Ray sets it to 1, and the reference and the emulator would use one core.
        os.environ["OMP_NUM_THREADS"] = str(max(1, cores // workers))
        self._pool = LocalWorkerPool(device, sandbox, max(1, min(cores, build_slots()) // workers))
        self._worker = self._pool.device_workers[0]
        return self._worker.device, self._worker.capacity

    def run(self, task: Task) -> Answer:
        return self._worker.run(task)


@dataclass(eq=False)
class _Actor:
    handle: Any
    host: str
    starting: Future[tuple[DeviceInfo, int]]
    has_started: bool = False
    is_lost: bool = False

    @property
    def device(self) -> DeviceInfo:
        return self.starting.result()[0]

    @property
    def capacity(self) -> int:
        return self.starting.result()[1]

    def submit(self, task: Task) -> Future[Answer]:
        answer: Future[Answer] = Future()

        def pass_on(done: Future[Answer]) -> None:
            if error := done.exception():
                self.is_lost = True
                answer.set_exception(WorkerLostError(f"the worker on {self.host} was lost: {last_line(str(error))}"))
            else:
                answer.set_result(done.result())

        self.handle.run.remote(replace(task, progress=quiet)).future().add_done_callback(pass_on)
        return answer


class RayWorkerPool:
    def __init__(self, address: str, device: str, sandbox: bool, tell: Callable[[str], None]) -> None:
        if ":" in device:
            raise UsageError(f"--ray uses every GPU of the cluster, so it cannot go with --device {device}.")
        try:
            self._ray: Any = import_module("ray")
        except ImportError:
            raise UsageError("--ray needs Ray. In the judge's clone, run: pip install '.[ray]'") from None
        try:
            # Ray itself would go on trying for minutes.
            if place := re.fullmatch(r"(?:ray://)?\[?([^/]+?)\]?:(\d{1,5})", address):
                socket.create_connection((place[1], int(place[2])), _CONNECT_WITHIN_S).close()
            self._ray.init(address, log_to_driver=False, logging_level="ERROR")
        except (OSError, OverflowError, ValueError, RuntimeError, ImportError) as error:
            raise UsageError(f"No Ray cluster answers at {address}: {last_line(str(error))}") from None
        self._sandbox = sandbox
        self._tell = tell
        self._actors: dict[_Place, _Actor] = {}
        self._failed_starts: dict[_Place, list[str]] = {}
        self._next_poll = 0.0
        try:
            has_gpus = any(node["Resources"].get("GPU") for node in self._nodes())
            if device == "cuda" and not has_gpus:
                raise UsageError(f"--device cuda needs a GPU, and the Ray cluster at {address} has none.")
            self._device = "cuda" if has_gpus and device != "cpu" else "cpu"
            self._wait_for_the_first()
        except BaseException:
            self.close()
            raise

    def workers(self) -> list[Worker]:
        """Returns the workers that have started. It also replaces lost ones, and takes in new nodes."""
        for place, actor in list(self._actors.items()):
            if actor.starting.done() and not actor.has_started:
                self._note_start(place, actor)
            if actor.is_lost:
                self._ray.kill(self._actors.pop(place).handle)
        if time.monotonic() >= self._next_poll:
            self._next_poll = time.monotonic() + _POLL_EVERY_S
            for node in self._nodes():
                self._start_workers(node)
        return [actor for actor in self._actors.values() if actor.has_started]

    def close(self) -> None:
        with suppress(Exception):  # The cluster may be gone, and its actors end with this process anyway.
            for actor in self._actors.values():
                self._ray.kill(actor.handle)
        self._ray.shutdown()

    def _nodes(self) -> list[Any]:
        try:
            return [node for node in self._ray.nodes() if node["Alive"]]
        except self._ray.exceptions.RayError as error:
            raise JudgeError(f"The Ray cluster no longer answers: {last_line(str(error))}") from None

    def _start_workers(self, node: Any) -> None:
        cores, on_gpu = int(node["Resources"].get("CPU", 0)), self._device == "cuda"
        workers = int(node["Resources"].get("GPU", 0)) if on_gpu else min(cores, 1)
        for place in ((node["NodeID"], number) for number in range(workers)):
            if place not in self._actors and len(self._failed_starts.get(place, ())) < _MOST_FAILED_STARTS:
                there = self._ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(place[0], soft=False)
                kind = self._ray.remote(RemoteWorker).options(
                    num_cpus=0,
                    num_gpus=int(on_gpu),
                    max_concurrency=TASKS_FOR_A_SLOT * max(cores, 1),
                    scheduling_strategy=there,
                )
                handle = kind.remote()
                starting = handle.start.remote(self._device, self._sandbox, cores, workers, __version__).future()
                self._actors[place] = _Actor(handle, node["NodeManagerAddress"], starting)

    def _note_start(self, place: _Place, actor: _Actor) -> None:
        if error := actor.starting.exception():
            actor.is_lost = True
            causes = self._failed_starts.setdefault(place, [])
            causes.append(f"No worker starts on {actor.host}: {last_line(str(error))}")
            if len(causes) == _MOST_FAILED_STARTS:
                self._tell(causes[-1])
        else:
            actor.has_started = True

    def _wait_for_the_first(self) -> None:
        """Waits for the first worker and those that start with it, since their GPU models decide what is to do."""
        deadline = time.monotonic() + _START_WITHIN_S
        while time.monotonic() < deadline:
            self._next_poll = 0.0
            if len(self.workers()) == len(self._actors):
                break
            time.sleep(0.1)
        if not self.workers():
            causes = [causes[-1] for causes in self._failed_starts.values()]
            raise JudgeError(causes[0] if causes else "The Ray cluster has no free GPU or core to start a worker on.")

"""Hands work to the workers, and tries again what the judge failed on or a lost worker took with it."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field

from judge.batch.finding import Sample
from judge.batch.tasks import Answer, Crew, Task, Worker, WorkerLostError
from judge.results.result import Verdict

MOST_TRIES = 3
_PATIENCE_S, _LOOK_EVERY_S = 60.0, 0.5


@dataclass(slots=True, eq=False)
class Work:
    model: str
    problem: str
    sample: Sample | None = None
    failures: int = 0
    losses: int = 0

    @property
    def is_suspect(self) -> bool:
        """It runs alone, so that one that kills its worker takes no other with it for good."""
        return self.losses >= MOST_TRIES - 1


@dataclass
class _Load:
    running: set[Work] = field(default_factory=set)
    problem: str = ""


class Dispatcher:
    def __init__(self, crew: Crew, work: Iterable[Work], task_for: Callable[[Work], Task | Answer]) -> None:
        """`task_for` is called at the last moment, so that few entries are in memory. It may answer at once."""
        self._crew = crew
        self._task_for = task_for
        self._waiting: dict[tuple[str, str], deque[Work]] = {}
        for each in work:
            self._waiting.setdefault((each.model, each.problem), deque()).append(each)
        self._loads: dict[Worker, _Load] = {}
        self._futures: dict[Future[Answer], tuple[Work, _Load]] = {}

    def answers(self) -> Iterator[tuple[Work, Answer]]:
        """Exactly one for each piece of work."""
        last_busy = time.monotonic()
        while self._waiting or self._futures:
            self._loads = {worker: self._loads.get(worker) or _Load() for worker in self._crew.workers()}
            for worker, load in self._loads.items():
                yield from self._fill(worker, load)
            if self._futures:
                for future in wait(self._futures, _LOOK_EVERY_S, FIRST_COMPLETED).done:
                    yield from self._finish(future)
                last_busy = time.monotonic()
            elif time.monotonic() - last_busy > _PATIENCE_S:
                for work in (work for queue in self._waiting.values() for work in queue):
                    yield work, Answer(trouble=f"no worker with {work.model} is left")
                return
            elif self._waiting:
                time.sleep(_LOOK_EVERY_S)

    def _fill(self, worker: Worker, load: _Load) -> Iterator[tuple[Work, Answer]]:
        # In waves, so that builds run side by side also where timing has to wait for them.
        if 2 * len(load.running) > worker.capacity:
            return
        model = worker.device.name
        peers = sum(other.device.name == model for other in self._loads)
        left = sum(len(queue) for key, queue in self._waiting.items() if key[0] == model)
        left += sum(len(other.running) for peer, other in self._loads.items() if peer.device.name == model)
        while len(load.running) < min(worker.capacity, -(-left // peers)) and (work := self._take(model, load)):
            if isinstance(task := self._task_for(work), Answer):
                yield work, task
            else:
                load.running.add(work)
                self._futures[worker.submit(task)] = (work, load)

    def _take(self, model: str, load: _Load) -> Work | None:
        """A worker keeps to its problem, and shares one only when there is no other."""
        if (model, load.problem) not in self._waiting:
            problems = [problem for its_model, problem in self._waiting if its_model == model]
            begun = {other.problem for worker, other in self._loads.items() if worker.device.name == model}
            load.problem = min(problems, key=begun.__contains__, default="")
        queue = self._waiting.get((model, load.problem))
        if not queue or (load.running and any(work.is_suspect for work in (queue[0], *load.running))):
            return None
        if len(queue) == 1:
            del self._waiting[model, load.problem]
        return queue.popleft()

    def _finish(self, future: Future[Answer]) -> Iterator[tuple[Work, Answer]]:
        work, load = self._futures.pop(future)
        load.running.remove(work)
        try:
            answer = future.result()
        except WorkerLostError as error:
            answer, work.losses = Answer(trouble=str(error)), work.losses + 1
            again = work.losses < MOST_TRIES
        else:
            failed = bool(answer.trouble) or bool(answer.result and answer.result.verdict is Verdict.JUDGE_ERROR)
            work.failures += failed
            again = failed and work.failures < MOST_TRIES
        if again:
            self._waiting.setdefault((work.model, work.problem), deque()).appendleft(work)
        else:
            yield work, answer

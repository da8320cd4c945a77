"""The trusted side of building: picks thin or stock, computes keys, runs builders and installs what they make."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from judge.builder.cache import Shelf
from judge.builder.diagnostics import diagnose
from judge.builder.plan import Plan, RuntimePlan, make_plan, make_runtime_plan
from judge.builder.thin.library import DECLARATIONS
from judge.builder.toolchain import Toolchain
from judge.common.errors import JudgeError
from judge.common.text import last_line, printable, size_text
from judge.devices.host import available_memory
from judge.protocol.builds import ROOT, BuildFailed, BuildReply, BuildSpec, Built, Options
from judge.protocol.channel import Channel, ChannelClosedError
from judge.results.result import BuildInfo
from judge.sandbox.process import Spawner
from judge.workspace.sources import Sources

TIME_LIMIT_S = 900
MEMORY_LIMIT = 24 * 2**30
_RUNTIME_BYTES = 2**28
_LIBRARY, _THIN_FAILURE = "library.so", "failure.txt"
# A runtime that cannot be built would cost every later entry of the session the same wait.
_failed_runtimes: dict[str, str] = {}
_NO_SOURCES = Sources("", "", {})


@dataclass
class BuildService:
    """Serves one runner."""

    spawner: Spawner
    cache: Path
    architecture: str | None
    stock_only: bool
    progress: Callable[[str], None]
    while_waiting: Callable[[], None]
    """Called throughout a build. It raises to abandon it."""
    toolchains: list[Toolchain] = field(default_factory=list)
    made: list[BuildInfo] = field(default_factory=list)

    def build(self, spec: BuildSpec, author: Sources, folder: Path) -> BuildReply:
        """Puts the library in `folder`, or says what is wrong with the source. Only the stock build may say that."""
        if spec.with_cuda and self.architecture is None:
            raise JudgeError(f"{author.path} holds CUDA code, which needs a GPU, and this run is on the CPU.")
        plan = make_plan(spec, self.architecture)
        self.toolchains.append(plan.toolchain)
        activity, reason = f"Building {spec.name} with torch's own headers", "it was asked for"
        if not self.stock_only:
            reply, cached = self._thin(plan, folder)
            if isinstance(reply, Built):
                self.made.append(BuildInfo(spec.name, "thin", "the thin headers cover it", cached))
                return reply
            reason = printable(f"the thin build failed: {diagnose(reply.output, spec, author).text}")
            activity = f"{activity}, since {reason}"
        reply, cached = self._cached(plan, folder, activity)
        self.made.append(BuildInfo(spec.name, "stock", reason.splitlines()[0], cached))
        if isinstance(reply, Built):
            return reply
        diagnosis = diagnose(reply.output, spec, author)
        if not diagnosis.in_own_source:
            self._check_toolchain(spec.with_cuda, author, folder)
        return BuildFailed(diagnosis.text)

    def _thin(self, plan: Plan, folder: Path) -> tuple[BuildReply, bool]:
        runtime = self._runtime(make_runtime_plan())
        if isinstance(runtime, BuildFailed):
            return runtime, False
        reply, cached = self._cached(replace(plan, runtime=runtime.path), folder, f"Building {plan.spec.name}")
        return replace(reply, needs=runtime.path) if isinstance(reply, Built) else reply, cached

    def _runtime(self, plan: RuntimePlan) -> BuildReply:
        shelf, key = Shelf(self.cache / "runtime", _RUNTIME_BYTES), plan.key()
        if key in _failed_runtimes:
            return BuildFailed(_failed_runtimes[key])
        if not shelf.find(key, _LIBRARY):
            self.progress("Building the runtime library, once for this toolchain. It takes about half a minute")
            with shelf.claim(key):
                if not shelf.find(key, _LIBRARY):
                    with self._builder(plan) as reply:
                        if isinstance(reply, BuildFailed):
                            _failed_runtimes[key] = reply.output
                            return reply
                        shelf.install(key, DECLARATIONS, Path(reply.path).with_name(DECLARATIONS))
                        shelf.install(key, _LIBRARY, Path(reply.path))
        return Built(str(shelf.find(key, _LIBRARY)))

    def _check_toolchain(self, with_cuda: bool, author: Sources, folder: Path) -> None:
        """If even an empty extension fails to build, the fault is the machine's."""
        name = f"{ROOT}/empty.{'cu' if with_cuda else 'cpp'}"
        spec = BuildSpec("empty", Options((name,)), {name: "#include <torch/extension.h>\n"}, with_cuda)
        reply, _ = self._cached(make_plan(spec, self.architecture), folder, "Checking the toolchain")
        if isinstance(reply, BuildFailed):
            cause = diagnose(reply.output, spec, author).text
            raise JudgeError(f"this machine cannot build even an empty extension: {cause}\n`judge doctor` may say why.")

    def _cached(self, plan: Plan, folder: Path, activity: str) -> tuple[BuildReply, bool]:
        """Also says whether the cache had it."""
        shelf, key = Shelf(self.cache / "builds"), plan.key()
        library = folder / f"{key}.so"
        if reply := _fetch(shelf, key, library):
            return reply, True
        self.progress(activity)
        with shelf.claim(key):
            if reply := _fetch(shelf, key, library):
                return reply, True
            with self._builder(plan) as reply:
                if isinstance(reply, Built):
                    shutil.copyfile(reply.path, library)
                    shelf.install(key, _LIBRARY, Path(reply.path))
                    return Built(str(library)), False
                # Remembering this only ever sends the source to the stock build. A stock failure is a verdict.
                if plan.runtime and diagnose(reply.output, plan.spec, _NO_SOURCES).in_own_source:
                    shelf.note(key, _THIN_FAILURE, reply.output)
                return reply, False

    @contextmanager
    def _builder(self, plan: Plan | RuntimePlan) -> Iterator[BuildReply]:
        """What it built is there until the block ends."""
        memory_limit = min(MEMORY_LIMIT, available_memory())
        with closing(self.spawner.spawn("judge.builder.main", {"CUDA_VISIBLE_DEVICES": ""}, memory_limit)) as process:
            channel: Channel[BuildReply] = Channel(process.connection, BuildReply)
            deadline = time.monotonic() + TIME_LIMIT_S
            try:
                channel.send(plan)
                while (reply := channel.poll(0.05)) is None and time.monotonic() < deadline:
                    self.while_waiting()
            except ChannelClosedError:
                ended = process.stop(grace_s=2)
                if not ended.over_memory:
                    raise JudgeError(f"the builder stopped: {last_line(ended.log)}") from None
                if memory_limit < MEMORY_LIMIT:
                    raise JudgeError("the machine ran out of memory during the build") from None
                reply = BuildFailed(f"error: the build took more than {size_text(MEMORY_LIMIT)} of memory")
            if isinstance(reply, BuildFailed):
                reply = BuildFailed(reply.output.replace(str(process.scratch / "root"), ROOT))
            yield reply or BuildFailed(f"error: the build took more than {TIME_LIMIT_S} s")


def _fetch(shelf: Shelf, key: str, library: Path) -> BuildReply | None:
    # It may be evicted between finding and reading.
    with suppress(FileNotFoundError):
        if failure := shelf.find(key, _THIN_FAILURE):
            return BuildFailed(failure.read_text())
        if kept := shelf.find(key, _LIBRARY):
            if not library.exists():
                shutil.copyfile(kept, library)
            return Built(str(library))
    return None

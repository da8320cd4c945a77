"""The trusted side of building: computes the key, runs a builder and installs what it made."""

import shutil
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from judge.builder.cache import BuildCache
from judge.builder.diagnostics import diagnose
from judge.builder.plan import Plan, make_plan
from judge.builder.toolchain import Toolchain
from judge.common.errors import JudgeError
from judge.common.text import size_text
from judge.devices.host import available_memory
from judge.protocol.builds import ROOT, BuildFailed, BuildReply, BuildSpec, Built, Options
from judge.protocol.channel import Channel, ChannelClosedError
from judge.sandbox.process import Spawner
from judge.workspace.sources import Sources

TIME_LIMIT_S = 900
MEMORY_LIMIT = 24 * 2**30


class BuildService:
    """Serves one runner."""

    def __init__(
        self,
        spawner: Spawner,
        cache: BuildCache,
        architecture: str | None,
        progress: Callable[[str], None],
        still_wanted: Callable[[], None],
    ) -> None:
        """`still_wanted` is called throughout a build, and raises to abandon it."""
        self._spawner = spawner
        self._cache = cache
        self._architecture = architecture
        self._progress = progress
        self._still_wanted = still_wanted
        self.toolchains: list[Toolchain] = []

    def build(self, spec: BuildSpec, author: Sources, folder: Path) -> BuildReply:
        """Puts the library in `folder`, or says what is wrong with the source."""
        if spec.with_cuda and self._architecture is None:
            raise JudgeError(f"{author.path} holds CUDA code, which needs a GPU, and this run is on the CPU.")
        plan = make_plan(spec, self._architecture)
        self.toolchains.append(plan.toolchain)
        reply = self._cached(plan, folder, f"Building {spec.name}")
        if isinstance(reply, Built):
            return reply
        diagnosis = diagnose(reply.output, spec, author)
        if not diagnosis.in_own_source:
            self._check_toolchain(spec.with_cuda, author, folder)
        return BuildFailed(diagnosis.text)

    def _check_toolchain(self, with_cuda: bool, author: Sources, folder: Path) -> None:
        """If even an empty extension fails to build, the fault is the machine's."""
        name = f"{ROOT}/empty.{'cu' if with_cuda else 'cpp'}"
        spec = BuildSpec("empty", Options((name,)), {name: "#include <torch/extension.h>\n"}, with_cuda)
        reply = self._cached(make_plan(spec, self._architecture), folder, "Checking the toolchain")
        if isinstance(reply, BuildFailed):
            cause = diagnose(reply.output, spec, author).text
            raise JudgeError(f"this machine cannot build even an empty extension: {cause}\n`judge doctor` may say why.")

    def _cached(self, plan: Plan, folder: Path, activity: str) -> BuildReply:
        key = plan.key()
        library = folder / f"{key}.so"
        if library.exists() or self._cache.fetch(key, library):
            return Built(str(library))
        self._progress(activity)
        with self._cache.claim(key):
            if self._cache.fetch(key, library):
                return Built(str(library))
            return self._run_builder(plan, key, library)

    def _run_builder(self, plan: Plan, key: str, library: Path) -> BuildReply:
        memory_limit = min(MEMORY_LIMIT, available_memory())
        process = self._spawner.spawn("judge.builder.main", {"CUDA_VISIBLE_DEVICES": ""}, memory_limit)
        with closing(process):
            channel: Channel[BuildReply] = Channel(process.connection, BuildReply)
            deadline = time.monotonic() + TIME_LIMIT_S
            try:
                channel.send(plan)
                while (reply := channel.poll(0.05)) is None:
                    self._still_wanted()
                    if time.monotonic() > deadline:
                        return BuildFailed(f"error: the build took more than {TIME_LIMIT_S} s")
            except ChannelClosedError:
                ended = process.stop(grace_s=2)
                if ended.over_memory and memory_limit == MEMORY_LIMIT:
                    return BuildFailed(f"error: the build took more than {size_text(MEMORY_LIMIT)} of memory")
                cause = "the machine ran out of memory" if ended.over_memory else ended.log.strip().rpartition("\n")[2]
                raise JudgeError(f"the builder stopped: {cause}") from None
            if isinstance(reply, BuildFailed):
                return BuildFailed(reply.output.replace(str(process.scratch / "root"), ROOT))
            shutil.copyfile(reply.path, library)
            self._cache.install(key, Path(reply.path))
            return Built(str(library))

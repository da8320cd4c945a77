"""Building for the emulator. Its compiler is not nvcc, so only nvcc may say that a source is wrong."""

import re
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from judge.builder.diagnostics import diagnose
from judge.builder.plan import Plan, make_emulator_plan, make_plan
from judge.builder.service import BuildService, empty_extension
from judge.builder.thin.own_errors import is_proven
from judge.builder.toolchain import find_nvcc, require_toolchain
from judge.common.errors import JudgeError
from judge.common.text import printable
from judge.emulator.host_calls import WRONG_SIDE
from judge.emulator.limits import NeedsGpuError, construct_in
from judge.problems.sources import Sources
from judge.protocol.builds import BuildFailed, BuildReply, BuildSpec, Built
from judge.results.result import BuildInfo

_ARCHITECTURE = "9.0"
_MISSING_HEADER = re.compile(r"No such file|file not found|cannot open source file")
_TOO_LARGE = re.compile(r"^ptxas error", re.MULTILINE)


class EmulatedBuildService(BuildService):
    def emulator(self) -> str:
        reply = self.workshop.runtime(make_emulator_plan())
        if isinstance(reply, BuildFailed):
            cause = diagnose(reply.output, empty_extension(False), Sources("", "", {})).text
            raise JudgeError(f"the emulator cannot be built on this machine: {cause}\n`judge doctor` may say why.")
        return reply.path

    def build(self, spec: BuildSpec, author: Sources, folder: Path) -> BuildReply:
        if not spec.with_cuda:
            return super().build(spec, author, folder)
        plan = Plan(replace(spec, architectures=_ARCHITECTURE), require_toolchain(False), emulator=self.emulator())
        self.toolchains.append(plan.toolchain)
        reply, cached = self._thin(plan, folder)
        info = BuildInfo(spec.name, "thin", "the thin headers cover it", cached)
        error = self._error(reply, spec, author)
        if rejection := self._nvcc_error(spec, author, folder):
            return rejection
        if (error or self.why_stock) and WRONG_SIDE not in error:
            reason = printable(f"the thin build failed: {error}") if error else str(self.why_stock)
            reply, cached = self._stock(plan, folder, reason)
            info = BuildInfo(spec.name, "stock", reason.splitlines()[0], cached)
            error = self._error(reply, spec, author)
        if error:
            raise JudgeError(
                f"it does not compile for the emulator:\n{error}\n"
                "That is either a mistake, or something that is not emulated and needs a GPU. "
                + ("A check with nvcc could not tell which." if find_nvcc() else "There is no nvcc here to tell which.")
            )
        self.made.append(info)
        return reply

    def _error(self, reply: BuildReply, spec: BuildSpec, author: Sources) -> str:
        if isinstance(reply, Built):
            return ""
        error = diagnose(reply.output, spec, author).text
        if construct := construct_in(error):
            raise NeedsGpuError(construct, error)
        return error

    def _nvcc_error(self, spec: BuildSpec, author: Sources, folder: Path) -> BuildFailed | None:
        """Gives nvcc's error if it rejects the source. It is always asked, as the emulator's compiler is laxer."""
        if not find_nvcc():
            return None
        plan, empty = (
            structs.replace(make_plan(each, _ARCHITECTURE), trial=True) for each in (spec, empty_extension(True))
        )
        reply, _ = self._thin(plan, folder)
        if isinstance(reply, BuildFailed) and not is_proven(reply):
            if isinstance(self._thin(empty, folder)[0], BuildFailed):
                return None
            error = printable(diagnose(reply.output, spec, author).text)
            activity = f"Building {spec.name} with nvcc and torch's own headers, since the thin build failed: {error}"
            reply, _ = self.workshop.build(plan, folder, activity)
        if isinstance(reply, Built):
            return None
        diagnosis = diagnose(reply.output, spec, author)
        # A header that this machine lacks, or an error inside one, says nothing about the entry.
        if (diagnosis.in_own_source or _TOO_LARGE.search(reply.output)) and not _MISSING_HEADER.search(diagnosis.text):
            self.toolchains.append(plan.toolchain)
            return BuildFailed(diagnosis.text)
        return None

"""The trusted side of building: picks thin or stock, and says whose fault a failure is."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import structs

from judge.builder.diagnostics import diagnose
from judge.builder.plan import Plan, make_plan, make_runtime_plan
from judge.builder.thin.own_errors import is_proven
from judge.builder.toolchain import Toolchain, nvcc_mismatch
from judge.builder.workshop import Workshop
from judge.common.errors import JudgeError
from judge.common.text import printable
from judge.problems.sources import Sources
from judge.protocol.builds import ROOT, BuildFailed, BuildReply, BuildSpec, Built, Options
from judge.results.result import BuildInfo

_ASKS_TORCH_FOR_PROPERTIES = re.compile(rb"(26getCurrent|19get)DevicePropertiesE")


@dataclass
class BuildService:
    """Serves one runner."""

    workshop: Workshop
    architecture: str | None
    why_stock: str | None
    """Why no thin build is to be tried, if so."""
    toolchains: list[Toolchain] = field(default_factory=list)
    made: list[BuildInfo] = field(default_factory=list)

    def build(self, spec: BuildSpec, author: Sources, folder: Path) -> BuildReply:
        """Puts the library in `folder`, or says what is wrong with the source. That takes the stock build, or proof."""
        if spec.with_cuda and self.architecture is None:
            raise JudgeError(
                f"{author.path} builds CUDA code, which needs a GPU. "
                "The emulator runs only when the entry's own files hold CUDA source."
            )
        plan = make_plan(spec, self.architecture)
        self.toolchains.append(plan.toolchain)
        if not (reason := self.why_stock):
            reply, cached = self._thin(plan, folder)
            if isinstance(reply, Built):
                self.made.append(BuildInfo(spec.name, "thin", "the thin headers cover it", cached))
                return _if_it_suits_torch(reply, plan.toolchain)
            error = diagnose(reply.output, spec, author).text
            if is_proven(reply):
                self.made.append(BuildInfo(spec.name, "thin", "its error does not depend on the headers", cached))
                return BuildFailed(error)
            reason = printable(f"the thin build failed: {error}")
        reply, cached = self._stock(plan, folder, reason)
        self.made.append(BuildInfo(spec.name, "stock", reason.splitlines()[0], cached))
        if isinstance(reply, Built):
            return _if_it_suits_torch(reply, plan.toolchain)
        diagnosis = diagnose(reply.output, spec, author)
        if not diagnosis.in_own_source:
            self._check_toolchain(spec.with_cuda, author, folder)
        return BuildFailed(diagnosis.text)

    def _thin(self, plan: Plan, folder: Path) -> tuple[BuildReply, bool]:
        runtime = self.workshop.runtime(make_runtime_plan())
        if isinstance(runtime, BuildFailed):
            return runtime, False
        name = plan.spec.name
        activity = f'Checking that nvcc compiles the extension "{name}"' if plan.trial else f"Building {name}"
        reply, cached = self.workshop.build(structs.replace(plan, runtime=runtime.path), folder, activity)
        return structs.replace(reply, needs=runtime.path) if isinstance(reply, Built) else reply, cached

    def _stock(self, plan: Plan, folder: Path, reason: str) -> tuple[BuildReply, bool]:
        return self.workshop.build(plan, folder, f"Building {plan.spec.name} with torch's own headers, since {reason}")

    def _check_toolchain(self, with_cuda: bool, author: Sources, folder: Path) -> None:
        """If even an empty extension fails to build, the fault is the machine's."""
        spec = empty_extension(with_cuda)
        reply, _ = self.workshop.build(make_plan(spec, self.architecture), folder, "Checking the toolchain")
        if isinstance(reply, BuildFailed):
            cause = diagnose(reply.output, spec, author).text
            raise JudgeError(f"this machine cannot build even an empty extension: {cause}\n`judge doctor` may say why.")


def _if_it_suits_torch(built: Built, toolchain: Toolchain) -> Built:
    """Refuses a library that would misread torch's `cudaDeviceProp`, whose layout differs between major versions."""
    advice = toolchain.nvcc and nvcc_mismatch(toolchain.nvcc)
    if advice and _ASKS_TORCH_FOR_PROPERTIES.search(Path(built.path).read_bytes()):
        raise JudgeError(f"it asks torch for the GPU's properties, and would read wrong ones on this machine. {advice}")
    return built


def empty_extension(with_cuda: bool) -> BuildSpec:
    name = f"{ROOT}/empty.{'cu' if with_cuda else 'cpp'}"
    return BuildSpec("empty", Options((name,)), {name: "#include <torch/extension.h>\n"}, with_cuda)

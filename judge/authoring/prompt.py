"""Words a problem as a task for a person or a language model, without running it."""

import re
import shlex
from string import Template

from judge.authoring.starters import starters_for
from judge.authoring.templates import template
from judge.common.markdown import fenced
from judge.problems.problem import Problem
from judge.problems.settings import DEFAULT_TOLERANCES, Settings
from judge.problems.workloads import arguments_text
from judge.results.workload_table import SCORES

_BACKWARD = (
    "\n- Each call also runs the backward pass, with a random upstream gradient. It is timed, and the gradients of"
    "\n  inputs and weights are checked. Write it as a `torch.autograd.Function`."
)
_CHECKER = "\n- `check_output` decides whether an output is right. The next rule holds where it calls `judge.compare`."


def prompt_for(problem: Problem, name: str, server: str = "") -> str:
    """Writes the task in Markdown. `name` is what `judge run` knows the problem by."""
    settings, sources, limits = problem.settings, problem.sources, problem.settings.limits
    tolerance, reference = settings.tolerance, sources.files[sources.main].decode()
    files = [fenced(reference.rstrip(), "python")]
    for path, content in sorted(sources.files.items()):
        if path != sources.main:
            shown = f":\n\n{fenced(content.decode().rstrip(), 'python')}" if path.endswith(".py") else "."
            files.append(f"It uses `{path}`{shown}")
    starters = starters_for(problem)
    by_dtype = ", ".join(f"{relative:g} for {dtype}" for dtype, relative in DEFAULT_TOLERANCES.items())
    set_limits = [
        f"{amount:,.10g} {unit}"
        for amount, unit in (
            (limits.time_s, "s for all its calls"),
            (limits.memory_mib, "MiB of host memory"),
            (limits.gpu_memory_mib, "MiB of GPU memory"),
        )
        if amount
    ]
    return Template(template("task_prompt.md" if sources.format == "gpu_mode" else "prompt.md")).substitute(
        title=f"{problem.id}: {settings.title}" if settings.title else problem.id,
        statement=f"{settings.statement}\n\n" if settings.statement else "",
        files="\n\n".join(files),
        mode=problem.mode,
        gradients="with gradients" if settings.backward else "with no gradients",
        workloads=_about_workloads(settings),
        backward=_BACKWARD if settings.backward else "",
        checker=_CHECKER if _defines("check_output", reference) else "",
        edges=" `get_test_inputs()` adds untimed calls." if _defines("get_test_inputs", reference) else "",
        tolerance=by_dtype if tolerance.relative is None else f"{tolerance.relative:g}",
        share=f" Up to {100 * tolerance.share:g}% of an output's values may differ." if tolerance.share else "",
        writes=_about_writes(problem),
        ranking=_about_ranking(settings),
        limits=f"\n- It may take {', '.join(set_limits)}." if set_limits else "",
        command=shlex.join(["judge", "run", *(["--server", server] if server else []), name]),
        **{kind: fenced(text.rstrip(), "cuda" if kind == "cu" else "python") for kind, text in starters.items()},
    )


def _defines(name: str, reference: str) -> bool:
    return bool(re.search(rf"^(def |from .* import .*)?{name}\b", reference, re.MULTILINE))


def _about_workloads(settings: Settings) -> str:
    timed = f"It is checked and timed with these arguments of the generators. The score is {SCORES[settings.score]}."
    lists = ((timed, settings.workloads), ("With these it is only checked:", settings.tests))
    return "".join(
        f"\n- {heading}" + "".join(f"\n  - {arguments_text(each)}" for each in rows) for heading, rows in lists if rows
    )


def _about_writes(problem: Problem) -> str:
    if problem.only_output_counts:
        return ""
    text = " What the reference writes into an argument that it does not return is part of the answer."
    scratch = ", ".join(f"`{name}`" for name in problem.settings.scratch)
    return f"{text} These arguments are scratch, and may hold anything afterwards: {scratch}." if scratch else text


def _about_ranking(settings: Settings) -> str:
    if settings.min_own_share:
        percent = 100 * settings.min_own_share
        return f"To be ranked, it must spend at least {percent:g}% of its time in kernels of its own."
    if settings.rank_pytorch:
        return "An entry that only calls PyTorch is ranked too."
    return "To be ranked, its output must depend on a kernel of its own. It may call PyTorch, cuBLAS and cuDNN too."

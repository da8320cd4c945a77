"""Prints the comparison of several entries for a person to read."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from judge.cli.output import console
from judge.common.text import printable, time_text
from judge.results.result import Result, Verdict
from judge.results.workload_table import WorkloadTable, arguments_table
from judge.session.comparison import Comparison, Difference


def print_comparison(comparison: Comparison, results: Sequence[Result], submissions: Sequence[str]) -> None:
    names = list(map(printable, submissions))
    lines = [*_entries(results, names), ""]
    if len(comparison.order) > 1:
        lines += [*_workloads(comparison, results), *_conclusions(comparison, results, names)]
    else:
        lines.append(f"No times are compared, since {'only one' if comparison.order else 'no'} entry was timed.")
    heading = Text.assemble(("= comparison", "bold"), f"   {results[0].problem}   on the same inputs")
    console().print(heading, *(Text(line and f"  {line}") for line in lines), sep="\n", soft_wrap=True)


def _entries(results: Sequence[Result], names: Sequence[str]) -> Iterator[str]:
    width = max(map(len, names))
    for index, (result, name) in enumerate(zip(results, names, strict=True)):
        yield f"{_label(index):<{len(_label(len(names) - 1))}}  {name:<{width}}  {_outcome(result)}"


def _outcome(result: Result) -> str:
    if result.time_us:
        return time_text(result.time_us)
    if result.accepted:
        return f"accepted, but not timed: {'it was emulated' if result.device.kind == 'emulated' else 'see its notes'}"
    return "not judged: judge_error" if result.verdict is Verdict.JUDGE_ERROR else f"rejected: {result.verdict}"


def _workloads(comparison: Comparison, results: Sequence[Result]) -> list[str]:
    if len(comparison.workloads) < 2:
        return []
    timed = sorted(comparison.order)
    table = arguments_table([each.arguments for each in comparison.workloads])
    rows = [
        [*row, *(time_text(results[index].workloads[position].time_us) for index in timed), _lead(each.differences[0])]
        for position, (row, each) in enumerate(zip(table.rows, comparison.workloads, strict=True))
    ]
    return [*WorkloadTable([*table.headings, *map(_label, timed), "fastest"], rows, table.shared).lines(), ""]


def _lead(over_second: Difference) -> str:
    faster = _label(over_second.faster)
    if over_second.beyond_noise:
        return f"{faster}, by {_ratio_text(over_second.ratio)}"
    return f"{faster} and {_label(over_second.slower)} tie"


def _conclusions(comparison: Comparison, results: Sequence[Result], names: Sequence[str]) -> Iterator[str]:
    """Sets the fastest entry against each of the others."""
    overall = "Overall, " if len(comparison.workloads) > 1 else ""
    for each in comparison.differences[: len(comparison.order) - 1]:
        faster, slower = (_name(index, names) for index in (each.faster, each.slower))
        if each.beyond_noise:
            yield f"{overall}{faster} is {_ratio_text(each.ratio)} as fast as {slower}. That is beyond the noise."
        else:
            gap = f"Their times differ by {each.ratio - 1:.1%}, which is within the noise."
            yield f"{overall}{faster} and {slower} tie. {gap}"
    if comparison.disturbed:
        yield "Do not rely on this: the timing was disturbed, as the notes above say. Compare them again."
    if results[comparison.order[0]].device.kind == "cpu":
        yield "These are times on a CPU. On a GPU the order may differ."


def _label(index: int) -> str:
    return f"#{index + 1}"


def _name(index: int, names: Sequence[str]) -> str:
    return names[index] if names.count(names[index]) == 1 else f"{names[index]} ({_label(index)})"


def _ratio_text(ratio: float) -> str:
    return f"{ratio:,.2f}x"

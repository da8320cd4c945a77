"""Words a result for a person to read, in a terminal or on a page."""

from collections.abc import Iterator

from judge.common.text import printable, shortened, time_text
from judge.results.result import NO_COMPILED_TIME, Result, Verdict
from judge.results.workload_table import figures_table, score_text, speedup_text

_LOG_LINES = 12


def report_lines(result: Result, published: bool) -> list[str]:
    judge_failed = result.verdict is Verdict.JUDGE_ERROR
    lines = _figures(result) if result.accepted else result.message.splitlines()
    lines.append(f"device     {result.device.name}")
    for build in result.builds if result.verdict is not Verdict.COMPILE_ERROR else ():
        why = f", since {build.reason}" if build.kind == "stock" else ""
        lines.append(f"build      {build.name}: {build.kind}{', cached' if build.cached else ''}{why}")
    if published and not judge_failed:
        lines.append(f"published  {printable(', '.join(result.entry_files))}")
    elif len(result.entry_files) > 1:
        lines.append(f"files      {printable(', '.join(result.entry_files))}")
    lines += [f"note: {note}" for note in result.notes]
    if result.disqualified:
        lines.append(f"note: The organiser has disqualified this entry: {result.disqualified}")
    # After the judge's own failure the log is our traceback, which is for --json.
    if not result.accepted and not judge_failed:
        lines += _printed_by_entry(result.log)
    return lines


def _figures(result: Result) -> list[str]:
    lines = [*figures_table(result).lines(), ""] if result.workloads else []
    if score := score_text(result):
        lines.append(f"score      {score}")
    for name, time, interval in (
        ("entry", result.time_us, result.time_interval_us),
        ("reference", result.reference_us, result.reference_interval_us),
    ):
        if time is not None and interval is not None:
            low, high = (time_text(end, like=time).split()[0] for end in interval)
            lines.append(f"{name:<10} {time_text(time):<11} (95%: {low} to {high})")
    if result.speedup is not None:
        lines.append(f"speedup    {speedup_text(result.speedup)}")
    if result.own_share is not None:
        lines.append(f"own code   {result.own_share:.0%} of the entry's time")
    lines += _baselines(result)
    worst = result.worst_error
    error = f", worst error {worst.error:.2g} of {worst.allowed:.2g} allowed" if worst else ""
    return [*lines, f"checked    {result.calls:,} calls{error}"]


def _baselines(result: Result) -> Iterator[str]:
    if result.compiled_us and result.time_us:
        ratio = result.compiled_us / result.time_us
        yield f"compiled   {time_text(result.compiled_us):<11} (torch.compile: the entry's speedup is {ratio:.3g}x)"
    elif result.device.kind == "cuda" and NO_COMPILED_TIME not in str(result.notes):
        yield "compiled   not timed yet: `judge run --time-compiled` times torch.compile, once for each problem"
    if floor := result.floor:
        yield f"floor      {time_text(floor.time_us):<11} ({floor.share:.0%} of the entry's time, set by {floor.bound})"
    if rates := result.throughput:
        amounts = ((rates.bytes_per_s, "B"), (rates.operations_per_s, "FLOP"), (rates.values_per_s, " values"))
        yield f"throughput {', '.join(_rate_text(rate, unit) for rate, unit in amounts if rate is not None)}"


def _rate_text(rate: float, unit: str) -> str:
    power = sum(rate >= 0.9995 * 1000**step for step in range(1, 6))
    return f"{rate / 1000**power:.3g} {('', *'kMGTP')[power]}{unit}/s".replace("  ", " ")


def _printed_by_entry(log: str) -> list[str]:
    lines = log.strip("\n").splitlines()
    if not lines:
        return []
    heading = "the entry printed:" if len(lines) <= _LOG_LINES else "the entry printed, at the end:"
    return [heading, *(f"│ {shortened(line, 300)}" for line in lines[-_LOG_LINES:])]

"""Reports which trivial answers passed, and how to fix the problem."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from judge.authoring.checks.junk import KEPT_SHARE
from judge.authoring.checks.tally import Tally
from judge.problems.settings import Tolerance
from judge.protocol.jobs import Finding
from judge.protocol.values import Location, place_name

Junk = tuple[str, str | None]
"""A trivial answer's kind, and the name of the input or the output that it concerns."""

_KINDS = {
    "zeros": (
        "an output of zeros",
        "The answer is zero, or too small for its dtype. Shift or scale the inputs, so that no threshold, product or "
        "mean wipes it out.",
    ),
    "constant": (
        "a constant",
        "The answer is NaN or hardly varies, like a mean over many independent values. Have get_inputs() pick a "
        "random scale, offset or correlation on each call, or return the values before they are reduced.",
    ),
    "input": (
        "an input handed back",
        "The model, with any dropout off, hardly changes these inputs. Generate values that it changes. For example, "
        "a ReLU needs negative values, which torch.randn gives and torch.rand does not.",
    ),
    "other_draw": (
        "the answer for other inputs",
        "The answer hardly depends on the inputs. Have get_inputs() pick a random scale, offset or correlation on "
        "each call.",
    ),
    "redrawn": (
        "the answer with {input} replaced by other random values",
        "An entry need not read that input. Give it more influence, correlate it with the other inputs (independent "
        "random vectors are nearly orthogonal), or remove it.",
    ),
    "mixed": (
        "a trivial answer for each output",
        "An entry can pass without computing any output. The warnings say which answer passes for each.",
    ),
    "largest": (
        f"the answer with all but its largest {KEPT_SHARE:.0%} zeroed",
        "A few values dwarf the rest, which then go unchecked. Narrow the inputs' range, or return a logarithm.",
    ),
}


def varying_findings(input_tensors: Sequence[Location], varying: Collection[Location]) -> Iterator[Finding]:
    if not varying:
        advice = "Generate them inside get_inputs(), with torch's random functions, and not once at import."
        yield Finding("inputs", "failed", "get_inputs() gives the same values for every seed", advice)
    elif fixed := [place_name("input", location) for location in input_tensors if location not in varying]:
        advice = "Generate random values for it, or pass it to the model's constructor instead."
        yield Finding(
            "inputs", "warning", f"an entry can hard-code these inputs, which never change: {', '.join(fixed)}", advice
        )
    else:
        yield Finding("inputs", "passed", "the inputs change with the seed")


def junk_findings(
    tallies: Mapping[Junk, Tally],
    by_output: Mapping[Junk, Tally],
    inseparable: Sequence[Location],
    tolerance: Tolerance,
) -> Iterator[Finding]:
    leniency = " Or tighten `tolerance` in problem.yaml." if tolerance != Tolerance() else ""
    failed = {kind for (kind, _), tally in tallies.items() if tally.is_too_high}
    for (kind, name), tally in tallies.items():
        answer, advice = _KINDS[kind]
        message = f"{answer.format(input=name)} passes on {_share(tally)}"
        if not tally.is_too_high:
            yield Finding(kind, "passed", message)
        elif kind != "mixed" or failed == {"mixed"}:
            yield Finding(kind, "failed", message, advice + leniency)
    for location in inseparable:
        yield Finding(
            "redrawn", "skipped", f"the reference could not be run with only {place_name('input', location)} replaced"
        )
    for (kind, name), tally in by_output.items():
        if tally.is_too_high and kind not in failed:
            answer, advice = _KINDS[kind]
            message = f"for {name} alone, {answer} passes on {_share(tally)}"
            yield Finding("outputs", "warning", message, f"{advice} Or leave that output out.")


def _share(tally: Tally) -> str:
    return f"{tally.passes or 'none'} of {tally.draws} sets of inputs"

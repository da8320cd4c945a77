"""Words a batch's scores for people, in the same way on a terminal and on its site."""

from collections.abc import Collection, Iterator

from judge.batch.entry_table import Entry
from judge.batch.finding import ONE_LEVEL
from judge.batch.outcomes import MISSING, outcome_of
from judge.batch.report import Comparison, Report, Run

NOT_TIMED = "not timed"
WHY_NOT_TIMED = (
    "Without a GPU, CUDA and Triton entries are emulated, which checks their answers and not their speed. "
    "Judge the batch on a GPU to get fast_p and speedups."
)
_MOST_NAMED = 3


def heading(comparison: Comparison) -> str:
    return f"{'All problems' if comparison.level == ONE_LEVEL else comparison.level} on {comparison.device}"


def share_text(share: float, timed: bool) -> str:
    """Formats a share of problems. Where nothing was timed it never gives 0.0%, which would pass for a speed score."""
    return f"{share:.1%}" if timed else f"{100 * share:.3g}%"


def fast_p_text(run: Run, shares: dict[str, float] | None, p: str) -> str:
    """Formats one of the run's `fast_p` scores. It is only a lower bound where some right entries have no time."""
    if not run.timed and p != "0":
        return NOT_TIMED
    if not shares:
        return "–"
    return f"≥{share_text(shares[p], timed=False)}" if run.untimed and p != "0" else share_text(shares[p], run.timed)


def score_rows(comparison: Comparison) -> dict[str, list[str]]:
    """Gives the table of scores: by each score's name, a cell for each run."""
    runs, timed = comparison.runs, comparison.timed
    rows = {
        "problems": [f"{run.score.problems:,}" for run in runs],
        "samples of each": [f"{run.score.samples:,}" for run in runs],
        "right (fast_0)": [fast_p_text(run, run.score.fast_p, "0") for run in runs],
    }
    if timed:
        for p in dict.fromkeys(p for run in runs for p in run.score.fast_p or () if p != "0"):
            rows[f"fast_{p}"] = [fast_p_text(run, run.score.fast_p, p) for run in runs]
    for p in ("0", "1") if timed else ("0",):
        rows[f"strict fast_{p}"] = [fast_p_text(run, run.score.strict_fast_p, p) for run in runs]
    for k in sorted({k for run in runs for k in run.score.pass_at_k or ()}, key=int):
        shares = ((run, (run.score.pass_at_k or {}).get(k)) for run in runs)
        rows[f"pass@{k}"] = ["–" if share is None else share_text(share, run.timed) for run, share in shares]
    if timed:
        rows["mean speedup"] = [_mean_speedup(run) for run in runs]
    return rows


def scores_legend(comparison: Comparison) -> str:
    sentences = [
        "fast_0 is the share of problems whose sample 0 is right.",
        "Strict scores fail entries that run no kernel of their own, and skip problems that a trivial answer passes.",
        "pass@k is the chance that at least one of k samples is right.",
    ]
    if comparison.timed:
        sentences[0] = "fast_p is the share of problems whose sample 0 is right and has a speedup above p."
        sentences.append("The mean speedup is the geometric mean over the problems whose sample 0 is right.")
    return "\n".join(sentences)


def problems_legend(comparison: Comparison) -> str:
    shown = "speedup, or its verdict if it has no time" if comparison.timed else "verdict"
    sentences = [f"Each cell gives sample 0's {shown}."]
    if any(run.score.samples > 1 for run in comparison.runs):
        sentences.append("The count beside it says how many of the samples are right.")
    if left_out := len(comparison.problems) - len(comparison.attempted):
        sentences.append(f"Problems that no run has an entry for are not listed ({left_out:,}).")
    return "\n".join(sentences)


def not_timed_text(comparison: Comparison) -> str:
    return f"{'Some of these runs' if comparison.timed else 'These results'} were not timed. {WHY_NOT_TIMED}"


def remarks(report: Report) -> Iterator[str]:
    """Yields what a reader should know of the report as a whole."""
    if report.is_a_subset:
        yield f"Scored over {report.problem_count:,} of the batch's {len(report.manifest.problems):,} problems."
    if report.waiting:
        yield (
            f"The batch is unfinished: there is no result for {report.waiting:,} of its entries. They count as "
            "failures, and a run without any result is not shown. Run the same `judge batch` command again to resume."
        )


def entry_text(entry: Entry | None) -> str:
    """Gives an entry's speedup, or else what became of it."""
    if entry is None:
        return MISSING
    return speedup_text(entry.result.speedup) if entry.result and entry.result.speedup else outcome_of(entry.result)


def speedup_text(speedup: float) -> str:
    return f"{speedup:,.2f}x" if speedup >= 0.1 else f"{speedup:.2g}x"


def notes(run: Run) -> Iterator[tuple[str, str]]:
    """Yields what a reader of the run's scores should know, each as a short label and a sentence."""
    score = run.score
    if run.timed and run.untimed:
        untimed = run.speedups[run.speedups.isna()].index
        yield (
            "partly timed",
            f"Emulated entries have no time, so they count only in fast_0: sample 0 of {_named(untimed)}.",
        )
    if run.waiting:
        yield "unfinished", f"There is no readable result for {run.waiting:,} of its entries, which count as failures."
    if run.unattempted:
        yield "no entries", f"It has no entry for {run.unattempted:,} of the problems, which count as failures."
    for label, lead, items in (
        ("weak problems", "A trivial answer passes, so strict fast_p leaves out", score.junk_problems),
        ("no own kernel", "These ran no kernel of their own, so strict fast_p fails them:", score.no_own_kernel),
        ("not checked", "Trivial answers, such as all zeros, were not tried on", score.unchecked_problems),
        ("rules differ", "The judge's rule accepts, and allclose rejects,", score.only_judge_accepts),
        ("rules differ", "allclose accepts, and the judge's rule rejects,", score.only_allclose_accepts),
    ):
        if items:
            yield label, f"{lead} {_named(items)}."
    yield from _causes("left out", score.unjudged_problems)
    if score.unjudged_entries:
        yield "unjudged", "The judge failed on these entries, so the scores are lower bounds until they have verdicts."
        yield from _causes("unjudged", score.unjudged_entries)


def _causes(label: str, causes: dict[str, str]) -> Iterator[tuple[str, str]]:
    yield from ((label, f"{name}: {why}") for name, why in list(causes.items())[:_MOST_NAMED])
    if len(causes) > _MOST_NAMED:
        yield label, f"and {len(causes) - _MOST_NAMED:,} more"


def _mean_speedup(run: Run) -> str:
    mean = run.score.geometric_mean_speedup
    return speedup_text(mean) if mean else "–" if run.timed else NOT_TIMED


def _named(items: Collection[str]) -> str:
    named = ", ".join(list(items)[:_MOST_NAMED])
    return f"{named} and {len(items) - _MOST_NAMED:,} more" if len(items) > _MOST_NAMED else named

"""Names what can become of a sample in a batch: a verdict, or one of two outcomes that are no verdicts."""

from judge.results.result import Result, Verdict

ACCEPTED = Verdict.ACCEPTED.value
UNJUDGED = "unjudged"
MISSING = "missing"
NEEDS_A_SOUND_REFERENCE = (Verdict.ACCEPTED, Verdict.WRONG_ANSWER)
"""The verdicts that show that the problem's reference works."""

FAILURES = {
    Verdict.WRONG_ANSWER.value: "The output differs from the reference's.",
    Verdict.COMPILE_ERROR.value: "The entry could not be compiled or loaded.",
    Verdict.RUNTIME_ERROR.value: "The entry raised an error or crashed.",
    Verdict.TIME_LIMIT.value: "The entry ran past the time limit.",
    Verdict.MEMORY_LIMIT.value: "The entry used more memory than it may.",
    Verdict.RULE_VIOLATION.value: "The entry broke one of the judge's rules.",
    UNJUDGED: "The judge or the problem failed, or the batch has not reached the entry.",
    MISSING: "The run has no file for this sample.",
}
"""What each outcome other than `accepted` says of a sample."""


def outcome_of(result: Result | None) -> str:
    return UNJUDGED if result is None or result.verdict is Verdict.JUDGE_ERROR else result.verdict.value

"""Finds out whether a problem has several right answers, and whether it accepts them."""

from judge.authoring.checks.subject import Subject
from judge.protocol.jobs import Finding

_DRAWS = 3
_OTHER_ANSWER = "the reference's answer is rejected if ties are broken the other way, or if its vectors change sign"


def other_right_answers(subject: Subject) -> Finding:
    replica = subject.reference.new_replica(makes_other_choices=True)
    for _ in range(_DRAWS):
        with subject.drawn(1) as (case,):
            if not (different := subject.oracle.replica_mismatch(replica, case, unless_broken=True)):
                continue
        message = f"{_OTHER_ANSWER}: {different.splitlines()[0]}"
        if subject.reference.has_checker:
            advice = "Have check_output accept that answer, unless the statement says which one is wanted."
            return Finding("several_answers", "warning", message, advice)
        advice = (
            "The problem has several right answers, so it needs a checker. Define check_output(inputs, output, "
            "expected) in reference.py, or make the answer unique, as sort(stable=True) does."
        )
        return Finding("several_answers", "failed", message, advice)
    if replica.broken:
        return Finding("several_answers", "skipped", "the reference could not be run with other ties and signs")
    return Finding(
        "several_answers",
        "passed",
        "breaking ties the other way or flipping arbitrary signs gets no right answer rejected",
    )

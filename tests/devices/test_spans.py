"""From CUPTI's records to a call's span."""

import pytest

from judge.devices.activities import Activity
from judge.devices.spans import DELAY_KERNEL, span_of
from judge.protocol.messages import Span

DELAY, HOST_US, EVENTS_US = Activity(DELAY_KERNEL.encode(), 1000, 300_000), 25, 20


def kernels(*times_us):
    return [Activity(b"kernel", 1000 * start, 1000 * end) for start, end in times_us]


@pytest.mark.parametrize(
    ("activities", "time_us", "found"),
    [
        (kernels((301, 308)), 7, {}),
        (kernels((310, 320), (301, 308)), 19, {"mean_gap_us": 2, "longest_gap_us": 2}),
        (kernels((301, 340), (305, 310), (346, 350)), 49, {"mean_gap_us": 3, "longest_gap_us": 6}),
        ([Activity(None, 301_000, 303_000), *kernels((303, 308))], 7, {}),
        (kernels((299, 308)), 9, {}),
        (kernels((40, 47)), 7, {"started_early": True}),
    ],
    ids=["one", "out of order", "side by side", "a copy", "overlaps the delay's end", "another stream"],
)
def test_a_span_runs_from_the_first_activity_to_the_last(activities, time_us, found):
    assert span_of([DELAY, *activities], HOST_US, EVENTS_US, True) == Span(time_us, HOST_US, EVENTS_US, **found)


@pytest.mark.parametrize(
    "activities",
    [[], [DELAY], kernels((301, 308)), [DELAY, *kernels((301, 308), (0, 0))], [DELAY, *kernels((301, 303))]],
    ids=["no CUPTI", "no work on the GPU", "lost records", "lost times", "work without a record"],
)
def test_the_events_count_where_the_records_do_not_show_the_call(activities):
    assert span_of(activities, HOST_US, EVENTS_US, True) == Span(EVENTS_US, HOST_US, EVENTS_US, by_events=True)


@pytest.mark.parametrize("host_us", [290, 340], ids=["the host's clock started late", "on time"])
def test_events_that_hold_a_wait_of_the_hosts_do_not_count(host_us):
    assert span_of([DELAY, *kernels((301, 303))], host_us, events_us=45, was_queued=False).time_us == 2

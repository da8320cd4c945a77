"""A course with weekly problems: 12 authors, two kinds of H100, a rejudged entry, a cleared copy and a shared lead."""

from datetime import datetime, timezone

from playing import REFERENCE
from test_site import REJECTED, add_problem, add_result

from judge.problems.contest import Contest
from judge.results.result import BuildInfo, DeviceInfo, Floor, Origin, Original, Verdict

SXM, PCIE = DeviceInfo("cuda", "NVIDIA H100 80GB HBM3"), DeviceInfo("cuda", "NVIDIA H100 PCIe")
AUTHORS = ["ada", "bo", "cy", "dee", "eli", "fay", "gus", "hal", "ivy", "jo", "kim", "lee"]
DURING, AFTER = datetime(2030, 1, 20, tzinfo=timezone.utc), datetime(2030, 2, 2, tzinfo=timezone.utc)
SECRET = "unreleased_trick"
SETTINGS = """
title: Kernels, week by week
gpu: H100
opens: 2030-01-01
closes: 2030-01-31
introduction: One problem **each week**. Late work earns nothing.
link: https://example.invalid/course
repository: https://example.invalid/staff/kernels.git
problems:
  week2: {closes: 2030-01-14}
  week9/scan: {weight: 2}
  week10: {opens: 2030-01-25}
"""
KERNEL = """#include <torch/extension.h>

// One thread for each value.
__global__ void affine(const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = 2.0f * x[i] + one;
}
"""
BROKEN = f'import torch\n\nCUDA = """\n{KERNEL}"""\n' + "\n" * 60 + "raise SystemExit(1 < 2)\n"
COPY_NOTE = "It is a copy of entry.py by ada, so it takes no rank."


def make_course(root):
    (root / "contest.yaml").write_text(SETTINGS)
    workloads = "workloads:\n- {rows: 1024}\n- {rows: 4096}\n"
    for name, settings in {
        "week2/sum": f"title: Row sums\nstatement: Add up each row.\ntolerance: 1e-3\nmode: train\n{workloads}",
        "week9/scan": "title: Prefix sums\nstatement: Give the running sum.\n",
        "week10/sort": "title: Sorting\nstatement: The next task is a surprise.\n",
    }.items():
        add_problem(root, name, settings)
        (root / "problems" / name / "reference.py").write_text(REFERENCE)

    def add(name, author, time_us, day, problem="week2/sum", /, **changes):
        usual = {"device": SXM, "speedup": 100 / time_us, "floor": Floor(8.0, "memory", 8 / time_us), "notes": ()}
        usual |= {"author": author, "problem": problem, "problem_hash": version(root, problem)}
        return add_result(root, name, day=day, **{"time_us": time_us} | usual | changes)

    add("slow", "ada", 40.0, 2)
    first = add("first", "ada", 20.1, 4, files={"entry.py": b"import kernel\n", "kernel.cu": KERNEL.encode()})
    add("tied", "bo", 20.2, 5)
    add("lucky", "bo", 19.9, 6)
    before = add("before", "cy", 10.0, 3, files={"entry.py": b"# cy\n"})
    again = {"files": {"entry.py": b"# cy\n"}, "rejudged": True, "origin": Origin(before.created_at)}
    add("after", "cy", 10.0, 16, message="call 3 is off", **again | REJECTED)
    add("cleared", "dee", 25.0, 7, notes=(COPY_NOTE,))
    add("copier", "eli", 20.0, 8, notes=(COPY_NOTE,), copy_of=Original("ada", "entry.py", first.entry_hash, 0.9))
    add("late", "fay", 9.0, 15)
    message = 'submissions/week2/sum/entry.py:9: identifier "one" is undefined\nat entry.py:72, and not entry.py:999'
    failed = REJECTED | {"verdict": Verdict.COMPILE_ERROR}
    add("broken", "gus", 9.0, 9, files={"entry.py": BROKEN.encode()}, **failed, message=message)
    add("other", "hal", 15.0, 9, device=PCIE)
    add("old", "ivy", 12.0, 1, problem_hash="0" * 64)
    for number, author in enumerate(["jo", "kim", "lee", "ada", "fay"]):
        secret = {"files": {"entry.py": f"{SECRET} = {number}\n".encode()}, "log": f"log of {SECRET}"}
        secret |= {"notes": (f"note on {SECRET}",), "builds": (BuildInfo(SECRET, "stock", f"uses {SECRET}", False),)}
        add(f"scan{number}", author, 30.0 + 10 * number, 15 + number, "week9/scan", **secret)
    add("quoting", "gus", 9.0, 17, "week9/scan", **failed, message=f"entry.py:1: error in {SECRET}")


def version(root, problem):
    return Contest(root).problem(problem).digest()

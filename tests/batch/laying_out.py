"""Folders of problems and entries, as KernelBench has them."""

import json
from pathlib import Path

from playing import REFERENCE


def lay_out(folder, problems, samples, run="run"):
    """`problems` are by number, and `samples` by the problem's number and their own."""
    for number, text in problems.items():
        write(folder / f"kb/level1/{number}_Name.py", text or REFERENCE)
    for key, text in samples.items():
        write(folder / "runs" / run / name(*key), text)
    return folder / "kb", folder / "runs", "--out", folder / "out"


def name(problem, sample):
    return f"level_1_problem_{problem}_sample_{sample}_kernel.py"


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def kept(folder):
    """Each result, by its entry's file name."""
    found = [json.loads(path.read_text()) for path in folder.glob("out/*/results/**/*.json")]
    assert len({each["entry"] for each in found}) == len(found)
    return {each["entry"]: each for each in found}

"""The file that `--save-failure` writes and `--replay` reads."""

from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from judge.common.errors import UsageError
from judge.common.files import atomic_file
from judge.evaluation.reference import Case
from judge.protocol.arena import Arena

FORMAT = 1


@dataclass(frozen=True)
class SavedRun:
    """What it takes to construct the same models again."""

    seed: int
    workload: int
    drew_on_device: bool


def save_failure(path: Path, problem: str, run: SavedRun, case: Case, arena: Arena) -> None:
    inputs = arena.copy_out(case.inputs, {}, lambda raw: raw.to("cpu", copy=True))
    with atomic_file(path) as file:
        facts = {"format": FORMAT, "problem": problem, "call": case.index + 1} | asdict(run)
        torch.save(facts | {"inputs": inputs}, file)


def saved_run(path: str, problem: str) -> SavedRun:
    try:
        saved = torch.load(path, map_location="meta", weights_only=True)
        version, saved_problem = int(saved["format"]), saved["problem"]
        run = SavedRun(int(saved["seed"]), int(saved.get("workload", 0)), bool(saved.get("drew_on_device")))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except Exception:
        raise UsageError(f"{path} is not a file that --save-failure wrote.") from None
    if version > FORMAT:
        raise UsageError(f"{path} has format {version}, and this judge reads {FORMAT}: upgrade the judge.")
    if saved_problem != problem:
        raise UsageError(f"{path} holds inputs of {saved_problem}, not of {problem}.")
    return run

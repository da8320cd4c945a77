"""Works out the manifest of a batch's folder that has none, such as one from judge 0.1, from its other files."""

import csv
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from judge.batch.finding import Sample, level_of, run_and_number, title_in
from judge.batch.folder import SUMMARY, TABLE, Folder, read_result
from judge.batch.manifest import ListedProblem, Manifest
from judge.common.codec import decode
from judge.common.errors import UsageError
from judge.common.text import printable


@dataclass(frozen=True)
class _Stored:
    """What a result file tells of its entry and its problem."""

    path: str
    entry_hash: str
    problem: str
    listed: ListedProblem


@dataclass(frozen=True)
class _LevelSize:
    level: str
    problems: int
    unjudged_problems: dict[str, str]


def recovered_manifest(folder: Folder) -> Manifest:
    stored = {_key(model, each.path): each for model in folder.models for each in _result_files(folder, model)}
    problems: dict[str, ListedProblem] = {}
    samples: dict[str, Sample] = {}
    counts: Counter[str] = Counter()
    # The table leaves out the results of entries that were since changed or deleted. A stopped batch has no table.
    listed = _in_the_table(folder, stored) or [(each, None) for each in sorted(stored.values(), key=_by_path)]
    for each, number in sorted(listed, key=lambda pair: not pair[0].entry_hash):
        problems.setdefault(each.problem, each.listed)
        if each.path not in samples:
            run, named = run_and_number(Path(each.path), each.problem)
            number = next(known for known in (number, named, counts[each.problem]) if known is not None)
            samples[each.path] = Sample(each.path, each.problem, run, number, each.entry_hash)
            counts[each.problem] += 1
    for problem, title in _kernelbench_titles(folder):
        known = problems.get(problem, ListedProblem(level_of(problem)))
        problems[problem] = ListedProblem(known.level, title, known.hash, known.limits)
    return Manifest(problems | _unnamed_problems(folder, problems), tuple(samples.values()))


def _by_path(stored: _Stored) -> Path:
    return Path(stored.path)


def _key(model: str, path: str) -> str:
    """Gives the same text for a result file and for its row in the table, where formulas are escaped with `'`."""
    return f"{printable(model)} {printable(path)}".replace("'", "")


def _result_files(folder: Folder, model: str) -> Iterator[_Stored]:
    results = folder.of_model(model) / "results"
    for file in results.rglob("*.json"):
        if kept := read_result(file):
            result, remarks = kept
            path = str(file.relative_to(results)).removesuffix(".json") + (".py" if result.entry[-3:] == ".py" else "")
            listed = ListedProblem(level_of(result.problem), "", result.problem_hash, remarks.limits)
            yield _Stored(path, result.entry_hash, result.problem, listed)


def _in_the_table(folder: Folder, stored: dict[str, _Stored]) -> list[tuple[_Stored, int | None]]:
    """Gives the entries that the table lists, each with its sample number."""
    found: list[tuple[_Stored, int | None]] = []
    try:
        with open(folder.path / TABLE, encoding="utf-8-sig", newline="") as table:
            for row in csv.DictReader(table, restval=""):
                lost = _Stored(row["path"], "", row["problem"], ListedProblem(level_of(row["problem"])))
                found.append((stored.get(_key(row["device"], row["path"]), lost), int(row["sample"])))
    except FileNotFoundError:
        return []
    except (OSError, ValueError, KeyError, csv.Error) as error:
        raise UsageError(
            f"{folder.path / TABLE} is damaged ({error}). Run the same `judge batch` command again to rewrite it."
        ) from None
    return found


def _kernelbench_titles(folder: Folder) -> Iterator[tuple[str, str]]:
    """Yields the id and title of each problem that KernelBench's files name, also those without entries."""
    for model in folder.models:
        for file in (folder.of_model(model) / "kernelbench").rglob("reference_times.json"):
            with suppress(OSError, ValueError):
                for level, names in decode(dict[str, dict[str, object]], json.loads(file.read_bytes())).items():
                    for name in names:
                        yield f"{level}/{int(name.partition('_')[0].rpartition('/')[2])}", title_in(name)


def _unnamed_problems(folder: Folder, named: dict[str, ListedProblem]) -> dict[str, ListedProblem]:
    """Gives placeholders for the problems without entries that only the summary's counts tell of."""
    sizes: list[_LevelSize] = []
    with suppress(OSError, ValueError, KeyError, TypeError):
        sizes = decode(list[_LevelSize], json.loads((folder.path / SUMMARY).read_bytes())["scores"])
    known = Counter(problem.level for problem in named.values())
    return {
        f"unnamed {number + 1} of {size.level}": ListedProblem(size.level, "The folder does not record its id.")
        for size in sizes
        for number in range(size.problems + len(size.unjudged_problems) - known[size.level])
    }

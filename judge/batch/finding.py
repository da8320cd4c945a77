"""Finds a batch's problems and entries, in the layout of a contest, of KernelBench or of GPU MODE."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from judge.authoring.foreign import ForeignTree, Skipped
from judge.authoring.gpu_mode import board_named_in, boards, task_files
from judge.authoring.kernelbench import ENTRY_NAME, is_problem_file, problem_named_in
from judge.common.errors import UsageError
from judge.problems.contest import Contest, bundled_problem_files
from judge.problems.entry_code import MARKDOWN, SUFFIXES
from judge.problems.gpu_mode import TASK, task_id
from judge.problems.problem import KERNELBENCH_LEVEL, REFERENCE, loose_id
from judge.problems.sources import is_an_entry, may_be_an_entry, read_sources

MAX_SAMPLES = 10_000
_LONGEST_NAME = 250
ONE_LEVEL = "all"
"""The level of the problems whose ids name none."""


@dataclass(frozen=True, slots=True)
class Sample:
    path: str
    """Relative to the RUNS folder."""
    problem: str
    run: str
    number: int
    entry_hash: str


@dataclass
class Found:
    runs_folder: Path
    problems: dict[str, Path]
    """The reference file of each problem, by its id."""
    samples: list[Sample] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def level_of(problem: str) -> str:
    first, _, rest = problem.partition("/")
    return first if KERNELBENCH_LEVEL.fullmatch(first) and rest.isascii() and rest.isdigit() else ONE_LEVEL


def title_in(file_name: str) -> str:
    """Gives the title in the name of a KernelBench problem's file, such as "ReLU" in 19_ReLU.py, or else ""."""
    named = re.fullmatch(r"\d+_(.+)\.py", file_name)
    return " ".join(named[1].replace("_", " ").split()) if named else ""


def find(problems: str, runs: str) -> Found:
    own, is_a_contest = _problem_files(_folder(problems))
    folder = _folder(runs)
    folder = folder / "submissions" if os.path.isdir(folder / "submissions") else folder
    found = Found(folder, (bundled_problem_files() if is_a_contest else {}) | own)
    _add_samples(found, ForeignTree([folder], ()))
    if not found.samples:
        causes = "".join(f"\n{each.path}: {each.reason}" for each in found.skipped[:5])
        raise UsageError(
            f"{folder} holds no entry for any of the problems. Put each entry in a folder named as its problem's "
            f"id, or name it level_<L>_problem_<P>_sample_<S>_kernel.py.{causes}"
        )
    entered = {sample.problem for sample in found.samples}
    found.problems = {each: file for each, file in found.problems.items() if each in own or each in entered}
    return found


def _folder(given: str) -> Path:
    path = Path(os.path.abspath(os.path.expanduser(given)))
    if not os.path.isdir(path):
        raise UsageError(f"{given} is not a folder." if os.path.exists(path) else f"There is no folder {given}.")
    return path


def _problem_files(folder: Path) -> tuple[dict[str, Path], bool]:
    """Finds each problem's reference file under `folder`, and says whether the folder is a contest."""
    contest = folder.parent if folder.name == "problems" else folder
    if own := Contest(contest).own_problem_files():
        return own, True
    tree = ForeignTree([folder], ())
    files = {task_id(task.parent): task for task in task_files(tree)}
    for file in (file for files in tree.folders.values() for file in files):
        if is_problem_file(file):
            level, _, number = loose_id(file).partition("/")
            if (other := files.setdefault(f"{level}/{int(number)}", file)) != file:
                raise UsageError(f"{other} and {file} are both {loose_id(file)}. Name a folder that holds only one.")
    if not files and not os.path.isdir(contest / "problems"):
        layouts = f"problems/<id>/{REFERENCE}, level<L>/<id>_<Name>.py, or folders with a {TASK}"
        raise UsageError(f"{folder} holds no problems. The judge looks for {layouts}.")
    return files, not files


def _add_samples(found: Found, tree: ForeignTree) -> None:
    walked = (file for files in tree.folders.values() for file in files)
    scripts = sorted(file for file in walked if _numbers(file) or may_be_an_entry(file))
    hashes, helpers, named_boards = _read(scripts, tree)
    on_board = boards(found.problems.values()) if named_boards else {}
    taken: dict[tuple[str, str], set[int]] = defaultdict(set)
    unmatched: Counter[Path] = Counter()
    unsure = {file for file in hashes if not (_numbers(file) or is_an_entry(file))}
    # Those that have a number come first, and the others get the next ones.
    for file in sorted(hashes, key=lambda file: (not _numbers(file), file in unsure and file.suffix == ".py")):
        path = file.relative_to(found.runs_folder)
        problem, run, number = _place(path, found)
        problem = problem or on_board.get(named_boards.get(file, ""), "")
        if file in unsure and (not problem or file in helpers or file.name[0] == "_" or file.with_name(TASK).exists()):
            continue
        numbers = taken[run, problem]
        number = max(numbers, default=-1) + 1 if number is None else number
        if problem not in found.problems:
            unmatched[file.parent] += 1
        elif number in numbers or number >= MAX_SAMPLES:
            tree.skip(file, f"another file has the same sample number, or the number is {MAX_SAMPLES:,} or more.")
        elif len(os.fsencode(file.name.removesuffix(".py"))) > _LONGEST_NAME:
            tree.skip(file, "its name is too long for a result's file.")
        else:
            numbers.add(number)
            found.samples.append(Sample(str(path), problem, run, number, hashes[file]))
    for folder, count in unmatched.items():
        tree.skip(folder, f"no problem matches {count:,} of its entries, by file name or by folder.")
    found.skipped = tree.skipped


def _numbers(file: Path) -> re.Match[str] | None:
    """Matches KernelBench's name for an entry, with the suffix of any kind of entry."""
    return ENTRY_NAME.fullmatch(f"{file.stem}.py") if file.suffix in (*SUFFIXES.values(), MARKDOWN) else None


def _read(scripts: Iterable[Path], tree: ForeignTree) -> tuple[dict[Path, str], set[Path], dict[Path, str]]:
    """Reads the scripts, and gives the hash of each, the helper files that they use, and the boards that they name."""
    hashes, helpers, named_boards = {}, set[Path](), {}
    for file in scripts:
        try:
            sources = read_sources(tree.checked(file))
        except UsageError as error:
            tree.skip(file, str(error).replace(str(file), "it"))
            continue
        hashes[file] = sources.digest()
        helpers.update(file.parent / name for name in sources.files if name != sources.main)
        if board := board_named_in(sources.files[sources.main]):
            named_boards[file] = board
    return hashes, helpers, named_boards


def _place(path: Path, found: Found) -> tuple[str, str, int | None]:
    """Works out an entry's problem, run and sample number, as far as its path tells them."""
    folders = [*(str(folder) for folder in path.parents), *_ids_ending(found.runs_folder)]
    problem = next((folder for folder in folders if folder in found.problems), "")
    numbers = _numbers(path)
    return problem_named_in(numbers) if numbers else problem, *run_and_number(path, problem)


def run_and_number(path: Path, problem: str) -> tuple[str, int | None]:
    """Gives the run and sample number of an entry with KernelBench's kind of name. Other entries have neither."""
    if not (numbers := _numbers(path)):
        return "", None
    run = path.parent
    with suppress(ValueError):
        run = run.relative_to(problem)
    return "/".join(run.parts), int(numbers[3])


def _ids_ending(folder: Path) -> list[str]:
    """Gives the problem ids that the folder's path could end with, since RUNS may be one problem's own folder."""
    return ["/".join(folder.parts[start:]) for start in range(1, len(folder.parts))]

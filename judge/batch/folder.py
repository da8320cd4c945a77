"""Reads and writes a batch's output folder: its settings, each entry's result and source, and each problem's check."""

import fcntl
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from judge.common.codec import decode, encode
from judge.common.errors import JudgeError, UsageError
from judge.common.files import write_atomically
from judge.problems.contest_settings import FILE as CONTEST_SETTINGS
from judge.problems.problem import Cast
from judge.problems.settings import Limits, Mode
from judge.problems.sources import TEXT_SUFFIXES, Sources
from judge.results.result import Result, parse_result

if TYPE_CHECKING:  # `judge board` imports this file in a contest too, and must start quickly.
    from judge.batch.finding import Sample

FORMAT = 1
SUMMARY, TABLE = "summary.json", "results.csv"
_SETTINGS = "batch.json"


def is_batch_folder(path: str | os.PathLike[str]) -> bool:
    """Says whether `path` is a folder that `judge batch --out` wrote to. A contest's own folder stays a contest."""
    folder = Path(os.path.expanduser(path))
    is_a_contest = os.path.isdir(folder / "problems") or os.path.isfile(folder / CONTEST_SETTINGS)
    return os.path.isfile(folder / _SETTINGS) and not is_a_contest


@dataclass(frozen=True)
class Rules:
    """The options that two batches must share for their results to be comparable."""

    mode: Mode | None = None
    precision: Cast | None = None
    allclose: bool = False
    allclose_tolerance: float | None = None

    def options(self) -> str:
        words = [f"--{name} {value}" for name, value in (("mode", self.mode), ("precision", self.precision)) if value]
        if self.allclose:
            words.append(f"--allclose {self.allclose_tolerance or ''}".strip())
        return " ".join(words) or "none of --mode, --precision and --allclose"


@dataclass(frozen=True)
class Remarks:
    """What a batch knows of an entry besides its result."""

    ran_own_kernel: bool | None = None
    rules_disagree: bool = False
    problem_at_fault: bool = False
    limits: Limits = field(default_factory=Limits)


@dataclass(frozen=True)
class Check:
    problem_hash: str
    junk: tuple[str, ...]


@dataclass(frozen=True)
class _Settings:
    rules: Rules
    models: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Source:
    """The code of an entry. It is kept as JSON, so that a batch whose RUNS holds the folder takes it for no entry."""

    main: str
    helpers: dict[str, str]


class Folder:
    def __init__(self, path: Path, rules: Rules, models: tuple[str, ...] = ()) -> None:
        self.path = path
        self.rules = rules
        self.models = models
        """The names of the device models that have judged into this folder."""

    @classmethod
    def read(cls, path: Path) -> "Folder":
        """Opens the folder of an earlier batch, with the rules that it was judged by."""
        file = path / _SETTINGS
        try:
            data = json.loads(file.read_bytes())
            if data["format"] > FORMAT:
                raise UsageError(
                    f"{file} has format {data['format']}, and this judge reads {FORMAT}: upgrade the judge."
                )
            settings = decode(_Settings, data)
        except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise UsageError(
                f"{file} is damaged ({error}). Delete it, {SUMMARY} and {TABLE}, and run the same `judge batch` "
                "command again. The entries' results are kept."
            ) from None
        return cls(path, settings.rules, settings.models)

    def add_models(self, models: set[str]) -> None:
        self.models = tuple(sorted({*self.models, *models}))
        self.write_json(self.path / _SETTINGS, {"format": FORMAT} | encode(_Settings(self.rules, self.models)))

    def of_model(self, model: str) -> Path:
        return self.path / (re.sub(r"[^A-Za-z0-9]+", "-", model).strip("-")[:200] or "device")

    def keep(self, model: str, sample: "Sample", result: Result, remarks: Remarks) -> None:
        self.write_json(self._result_file(model, sample), result.to_dict() | {"batch": encode(remarks)})

    def kept(self, model: str, sample: "Sample") -> tuple[Result, Remarks] | None:
        """Reads a sample's stored result. It gives None if that is missing or damaged, and so has to be judged."""
        return read_result(self._result_file(model, sample))

    def keep_source(self, entry: Sources) -> None:
        """Stores an entry's code. Its data files are left out, since they may be large or private."""
        texts = {name: entry.files[name].decode(errors="replace") for name in entry.names() if _is_code(entry, name)}
        self.write_json(self._source_file(entry.digest()), encode(_Source(texts.pop(entry.main), texts)))

    def kept_source(self, sample: "Sample") -> Sources | None:
        """Reads the code of a sample as it was judged, or gives None if the folder has no readable copy."""
        with suppress(OSError, ValueError, RecursionError):
            source = decode(_Source, json.loads(self._source_file(sample.entry_hash).read_bytes()))
            main = sample.path.rpartition("/")[2]
            texts = source.helpers | {main: source.main}
            return Sources("", main, {name: text.encode() for name, text in texts.items()})
        return None

    def keep_check(self, model: str, problem: str, check: Check) -> None:
        self.write_json(self._check_file(model, problem), encode(check))

    def kept_check(self, model: str, problem: str) -> Check | None:
        with suppress(OSError, ValueError):
            return decode(Check, json.loads(self._check_file(model, problem).read_bytes()))
        return None

    def write_json(self, path: Path, document: Any) -> None:
        self.write(path, json.dumps(document, indent=2, allow_nan=False) + "\n")

    def write(self, path: Path, text: str) -> None:
        try:
            write_atomically(path, text.encode())
        except OSError as error:
            raise JudgeError(f"Cannot write {path}: {error.strerror}. Run the same command again to resume.") from None

    def _result_file(self, model: str, sample: "Sample") -> Path:
        return self.of_model(model) / "results" / f"{sample.path.removesuffix('.py')}.json"

    def _check_file(self, model: str, problem: str) -> Path:
        return self.of_model(model) / "checks" / f"{problem}.json"

    def _source_file(self, entry_hash: str) -> Path:
        return self.path / "sources" / f"{re.sub('[^0-9a-f]', '_', entry_hash)}.json"


def read_result(file: Path) -> tuple[Result, Remarks] | None:
    """Reads one of a batch's result files, or gives None if it is missing or damaged."""
    with suppress(OSError, ValueError, KeyError):
        content = file.read_bytes()
        return parse_result(content), decode(Remarks, json.loads(content)["batch"])
    return None


def _is_code(entry: Sources, name: str) -> bool:
    return name == entry.main or Path(name).suffix in TEXT_SUFFIXES


@contextmanager
def opened(given: str, rules: Rules) -> Iterator[Folder]:
    """Makes or reopens a batch's folder for writing, and keeps other batches out of it meanwhile."""
    path = Path(os.path.expanduser(given))
    try:
        path.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise UsageError(f"Cannot make the folder {given}: {error.strerror}.") from None
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"Another batch is writing to {given}.") from None
        if not os.access(path, os.W_OK):
            raise UsageError(f"Cannot write to {given}.")
        yield _new_or_resumed(path, rules)
    finally:
        os.close(descriptor)


def _new_or_resumed(path: Path, rules: Rules) -> Folder:
    if not os.path.lexists(path / _SETTINGS):
        if taken := [name for name in (SUMMARY, TABLE) if os.path.lexists(path / name)]:
            raise UsageError(
                f"{path / taken[0]} was not written by a batch, and would be overwritten. Choose another --out."
            )
        return Folder(path, rules)
    folder = Folder.read(path)
    if folder.rules != rules:
        raise UsageError(
            f"{path} holds a batch that was judged with {folder.rules.options()}. Give the same options to resume "
            "it, or choose another --out."
        )
    return folder

"""`problem.yaml`."""

import math
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal, NoReturn

import yaml

from judge.common.errors import ProblemError
from judge.common.text import shortened, suggestion
from judge.workspace.decoding import decode_text

FORMAT = 1
MAX_BYTES = 2**18
MAX_DEPTH, MAX_PARTS = 20, 2000
Mode = Literal["train", "eval"]
DEFAULT_TOLERANCES = {"float64": 1e-9, "float32": 1e-4, "float16": 5e-3, "bfloat16": 1e-2}


@dataclass(frozen=True)
class Tolerance:
    relative: float | None = None
    """None takes the default for each output's dtype."""
    share: float = 0.0
    """The share of an output's values that may differ."""


@dataclass(frozen=True)
class Limits:
    time_s: float | None = None
    memory_mib: float | None = None
    gpu_memory_mib: float | None = None


@dataclass(frozen=True)
class Settings:
    title: str = ""
    statement: str = ""
    mode: Mode | None = None
    tolerance: Tolerance = Tolerance()
    limits: Limits = Limits()
    rank_pytorch: bool = False
    """Whether an entry that runs no kernel of its own is ranked."""


def read_settings(path: Path) -> Settings:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise ProblemError(f"{path} is larger than {MAX_BYTES // 1024} KiB.")
        _check_size(text := decode_text(raw), path)
        # Nodes, not values: they know their line, keep `1e-3` and `title: 2048` as typed, and never expand an alias.
        root = yaml.compose(text, yaml.SafeLoader)
    except OSError as error:
        raise ProblemError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = ", ".join(filter(None, [error.context, error.problem]))
        raise ProblemError(f"{path}{line}: not valid YAML: {cause}.") from None
    except yaml.YAMLError as error:
        raise ProblemError(f"{path}: not valid YAML: {str(error).splitlines()[0]}.") from None
    return _Reader(path).settings(root)


def _check_size(text: str, path: Path) -> None:
    depth = 0
    for count, event in enumerate(yaml.parse(text, yaml.SafeLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise ProblemError(f"{path} is nested too deeply: more than {MAX_DEPTH} levels.")
        if count > MAX_PARTS:
            raise ProblemError(f"{path} has more than {MAX_PARTS:,} keys, values and aliases.")


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path

    def settings(self, root: yaml.Node | None) -> Settings:
        self._check_format(root)
        found = self._mapping(root, "the file", ("format", *_keys(Settings)))
        limits = self._mapping(found.get("limits"), "limits", _keys(Limits))
        return Settings(
            title=" ".join(self._text(found, "title").split()),
            statement=self._text(found, "statement"),
            mode=self._mode(found),
            tolerance=self._tolerance(found),
            limits=Limits(*(self._number(limits, key) for key in _keys(Limits))),
            rank_pytorch=self._flag(found, "rank_pytorch"),
        )

    def _check_format(self, root: yaml.Node | None) -> None:
        """Before the keys, since a newer format may have others."""
        for key, value in root.value if isinstance(root, yaml.MappingNode) else ():
            if key.value == "format" and (self._number({"format": value}, "format") or FORMAT) > FORMAT:
                self._fail(value, f"this judge reads format {FORMAT}. Upgrade it to use this problem.")

    def _mode(self, found: dict[str, yaml.Node]) -> Mode | None:
        modes: dict[str, Mode | None] = {"": None, "train": "train", "eval": "eval"}
        mode = self._text(found, "mode")
        if mode.lower() not in modes:
            self._fail(found["mode"], f"mode must be train or eval, not {shortened(mode, 60)!r}.")
        return modes[mode.lower()]

    def _flag(self, found: dict[str, yaml.Node], key: str) -> bool:
        text = self._text(found, key) or "false"
        if (flag := yaml.SafeLoader.bool_values.get(text.lower())) is None:
            self._fail(found[key], f"{key} must be true or false, not {shortened(text, 60)!r}.")
        return bool(flag)

    def _tolerance(self, found: dict[str, yaml.Node]) -> Tolerance:
        if isinstance(found.get("tolerance"), yaml.ScalarNode):
            return Tolerance(self._number(found, "tolerance", fraction=True))
        parts = self._mapping(found.get("tolerance"), "tolerance", ("relative", "share"))
        share = self._number(parts, "share", fraction=True)
        return Tolerance(self._number(parts, "relative", fraction=True), share or 0.0)

    def _mapping(self, node: yaml.Node | None, name: str, keys: tuple[str, ...]) -> dict[str, yaml.Node]:
        if node is None or _is_null(node):
            return {}
        if not isinstance(node, yaml.MappingNode):
            self._fail(node, f"{name} must hold `key: value` lines, with keys from {', '.join(keys)}.")
        found: dict[str, yaml.Node] = {}
        for key_node, value in node.value:
            key = key_node.value if isinstance(key_node, yaml.ScalarNode) else "?"
            if key not in keys:
                hint = suggestion(key, keys) or f" The keys are {', '.join(keys)}."
                self._fail(key_node, f"unknown key {shortened(key, 60)!r}.{hint}")
            if key in found:
                self._fail(key_node, f"{key} is given twice.")
            found[key] = value
        return {key: value for key, value in found.items() if not _is_null(value)}

    def _text(self, found: dict[str, yaml.Node], key: str) -> str:
        if key not in found:
            return ""
        if not isinstance(found[key], yaml.ScalarNode):
            self._fail(found[key], f"{key} must be a single value, not a list or a mapping.")
        return str(found[key].value).strip()

    def _number(self, found: dict[str, yaml.Node], key: str, fraction: bool = False) -> float | None:
        if key not in found:
            return None
        text = self._text(found, key)
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if not (0 <= number < 1 if fraction else 0 < number < math.inf):
            wanted = "from 0 to below 1" if fraction else "above 0"
            self._fail(found[key], f"{key} must be a number {wanted}, not {shortened(text, 60)!r}.")
        return number

    def _fail(self, node: yaml.Node, cause: str) -> NoReturn:
        raise ProblemError(f"{self._path}:{node.start_mark.line + 1}: {cause}")


def _keys(section: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(section))


def _is_null(node: yaml.Node) -> bool:
    return bool(node.tag == "tag:yaml.org,2002:null")

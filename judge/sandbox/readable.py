"""What a confined process may read: the system, Python and the toolchain, and nothing of the user's."""

import json
import os
import site
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlparse

from judge.sandbox.environment import READABLE_VARIABLE, SEARCH_PATHS

_PACKAGE = Path(__file__).resolve().parents[1]
_SYSTEM = {
    "/": "bin sbin lib* usr nix/store gnu/store sys",
    "/opt": "rocm* amdgpu maca* mxdriver",
    "/etc": "ld.so.* localtime passwd group nsswitch.conf os-release mime.types nvcc.profile python3* nvidia",
    "/proc": "cpuinfo meminfo stat loadavg uptime version devices modules filesystems driver sys/vm sys/kernel",
    "/dev": "random urandom",
}
# Not the whole of an installation's folder, which may be ~/.local or the home folder itself.
_OF_AN_INSTALLATION = "bin lib* include targets nvvm *-linux-gnu pyvenv.cfg"


def readable_paths(programs: Iterable[str], shared: Iterable[Path], private: Iterable[str]) -> tuple[str, ...]:
    """Lists the paths needed to run `programs`, plus `shared`. A `private` folder shows only what is needed in it."""
    hidden = {Path(folder).resolve() for folder in private}
    if (_PACKAGE.parent / "leaderboard").exists():
        hidden.add(_PACKAGE.parent)  # The judge runs from its checkout, which is a contest too.
    installations = {sys.prefix, sys.base_prefix}
    installations |= {str(path.parent.parent) for each in programs for path in (Path(each), Path(each).resolve())}
    needed = [*shared, _PACKAGE, *_linked_packages(), *_loaded_library_folders()]
    for root, names in (*_SYSTEM.items(), *((root, _OF_AN_INSTALLATION) for root in installations)):
        needed += [path for name in names.split() for path in Path(root).glob(name)]
    needed += filter(Path.is_absolute, (*_listed(*SEARCH_PATHS), *map(Path, sys.path), *_editable_projects()))
    found = {part for path in {each.resolve() for each in needed} for part in _without(path, hidden)}
    return tuple(sorted(map(str, found | {path.resolve() for path in _listed(READABLE_VARIABLE)})))


def allows(readable: Sequence[str] | None, path: Path) -> bool:
    """Says whether `path` lies in one of the `readable` paths. None stands for no sandbox."""
    real = path.resolve()
    return readable is None or any(str(each) in readable for each in (real, *real.parents))


def _without(path: Path, hidden: set[Path]) -> Iterator[Path]:
    if path in hidden:
        return
    if not any(path in folder.parents for folder in hidden):
        yield path
        return
    # Landlock can only allow, so allow all that lies beside the way down.
    with suppress(OSError):
        for child in path.iterdir():
            if not child.is_symlink():
                yield from _without(child, hidden)


def _listed(*variables: str) -> Iterator[Path]:
    for name in variables:
        yield from map(Path, filter(None, os.environ.get(name, "").split(os.pathsep)))


@cache
def _site_folders() -> list[Path]:
    return [Path(folder) for folder in (*site.getsitepackages(), site.getusersitepackages()) if folder in sys.path]


def _linked_packages() -> Iterator[Path]:
    """Finds where the symlinks in site-packages lead. Installers link whole packages, or each of a wheel's files."""
    for folder in _site_folders():
        yield from filter(Path.is_symlink, folder.glob("*"))
        yield from (path.resolve().parents[1] for path in folder.glob("*.dist-info/METADATA") if path.is_symlink())


def _editable_projects() -> Iterator[Path]:
    for record in (path for folder in _site_folders() for path in folder.glob("*.dist-info/direct_url.json")):
        with suppress(OSError, ValueError, KeyError, TypeError):
            if (origin := json.loads(record.read_text()))["dir_info"]["editable"]:
                yield Path(unquote(urlparse(origin["url"]).path))


def _loaded_library_folders() -> set[Path]:
    """Finds the folders of the driver, torch and libc, which may lie anywhere and load more from beside themselves."""
    lines = Path("/proc/self/maps").read_text(errors="surrogateescape").splitlines()
    files = {Path(line[line.index("/") :]) for line in lines if "/" in line}
    return {file.parent for file in files if file.name.startswith(("libcuda.", "libtorch.", "libc."))}

"""Writes a site's folder. Only files that the judge wrote there are replaced or removed."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from judge.common.errors import UsageError
from judge.common.files import locked, write_atomically
from judge.contest.site.ownership import Owner

MANIFEST = ".judge-site"
_HEADING = "# `judge site` wrote these files, and will replace or remove them."
NOT_FOUND = "404.html"
_SUBFOLDERS = ("authors", "entries", "problems", "static")
_FOR_THE_HOST = {"CNAME", ".git"}
"""What a folder may hold before its first build."""
# A manifest that was edited must not lead anywhere else.
_OWN_PATH = re.compile(
    rf"(index|standings|404)\.html|\.nojekyll|({'|'.join(_SUBFOLDERS)})/[a-z0-9-]+\.(html|css|js|svg)"
)


@contextmanager
def site_folder(out: Path, paths: set[str], owner: Owner | None = None) -> Iterator[Callable[[str, bytes], None]]:
    """Gives a function that writes one of `paths`, and afterwards removes the pages that are stale."""

    def write(path: str, content: bytes) -> None:
        if path == NOT_FOUND and path not in paths:
            return
        file = f"{out}/{path}"
        # Any other path is free, or `_refuse_to_replace` would have raised.
        if path in earlier:
            with suppress(FileNotFoundError):
                # Most pages stay as they are, and then keep their date for whatever uploads them.
                if os.lstat(file).st_size == len(content) and Path(file).read_bytes() == content:
                    return
                os.unlink(file)  # Writing in place would follow a link.
        with open(file, "wb") as opened:
            opened.write(content)

    mark = f"# contest {owner.mark if owner else 'unknown'}"
    if os.path.lexists(out) and not os.path.isdir(out):
        raise UsageError(f"{out} is not a folder. Give --out a new or empty folder.")
    try:
        with locked(out):
            lines = _manifest_lines(out)
            earlier = set(filter(_OWN_PATH.fullmatch, lines))
            if NOT_FOUND not in earlier and os.path.lexists(out / NOT_FOUND):
                paths = paths - {NOT_FOUND}  # The organiser has written their own.
            _refuse_to_replace(out, paths - earlier)
            # The index is written last, so without it there is no finished site to keep.
            if owner and (out / "index.html").exists():
                owner.require_own_site(out, earlier, wrote_it=mark in lines)
            # Listed before they are written, so that a killed build leaves a folder that the next one takes.
            _write_manifest(out, mark, earlier | paths)
            for name in _SUBFOLDERS:
                (out / name).mkdir(exist_ok=True)
            yield write
            for path in earlier - paths:
                (out / path).unlink(missing_ok=True)
            _write_manifest(out, mark, paths)
    except OSError as error:
        raise UsageError(f"Cannot write {error.filename or out}: {error.strerror}.") from None


def _manifest_lines(out: Path) -> list[str]:
    with suppress(FileNotFoundError):
        lines = (out / MANIFEST).read_text("ascii", "replace").splitlines()
        if lines[:1] == [_HEADING]:
            return lines
    if set(os.listdir(out)) - _FOR_THE_HOST:
        raise UsageError(
            f"{out} is not empty, and is not a site that the judge wrote. Give --out a new or empty folder."
        )
    return []


def _refuse_to_replace(out: Path, new_paths: set[str]) -> None:
    in_the_way = [path for path in new_paths if os.path.lexists(f"{out}/{path}")]
    in_the_way += [name for name in _SUBFOLDERS if (out / name).is_symlink() or (out / name).is_file()]
    if in_the_way:
        raise UsageError(f"{out / min(in_the_way)} is in the site's way, and the judge did not write it. Move it away.")


def _write_manifest(out: Path, mark: str, paths: set[str]) -> None:
    write_atomically(out / MANIFEST, "".join(f"{line}\n" for line in (_HEADING, mark, *sorted(paths))).encode())

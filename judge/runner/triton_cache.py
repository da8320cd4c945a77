"""Carries what Triton compiled in an entry's prebuild over to the same entry's runner. Nothing else reads it."""

import io
import os
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from judge.protocol.messages import MAX_RUNNER_MESSAGE

_BELOW_HOME = ".triton/cache"
_LISTS_OF_PATHS = "__grp__"
_HOME = b"<home>"
_MOST_BYTES = MAX_RUNNER_MESSAGE // 2


def pack_triton_cache(home: Path) -> bytes:
    """Gives an archive of the cache, with as many kernels as fit into a message."""
    packed = io.BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for folder in home.glob(f"{_BELOW_HOME}/*"):
            files = {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}
            if packed.tell() + sum(map(len, files.values())) > _MOST_BYTES:
                continue
            for path, content in files.items():
                portable = content.replace(os.fsencode(home), _HOME) if _LISTS_OF_PATHS in path.name else content
                archive.writestr(str(path.relative_to(home)), portable)
        is_empty = not archive.namelist()
    return b"" if is_empty else packed.getvalue()


def unpack_triton_cache(packed: bytes, home: Path) -> None:
    if not packed:
        return
    with ZipFile(io.BytesIO(packed)) as archive:
        archive.extractall(home)
    for path in home.glob(f"{_BELOW_HOME}/*/{_LISTS_OF_PATHS}*"):
        path.write_bytes(path.read_bytes().replace(_HOME, os.fsencode(home)))

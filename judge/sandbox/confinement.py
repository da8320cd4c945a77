"""Confines the calling process with all that this system offers. None of it needs root or namespaces."""

import errno
import glob
import os
import resource
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from judge.sandbox import landlock, seccomp
from judge.sandbox.kernel import keep_capabilities, prctl
from judge.sandbox.refusals import refusals
from judge.sandbox.usage import MAX_SCRATCH_BYTES, MAX_THREADS

WHOLE, NONE = "landlock+seccomp", "process"
MAX_OPEN_FILES = 4096
MAX_FILE_BYTES = MAX_SCRATCH_BYTES // 2
_NO_NEW_PRIVILEGES = 38
# Root may need these two to reach a Python in another user's folder. Landlock still decides.
_OVERRIDE_PERMISSIONS = 0b110
# CUDA names its threads through /proc/self, and does not start if it cannot.
_WRITABLE = ("/proc/self", "/dev/null", "/dev/zero")
_OTHER_VENDORS_FILES = ("/dev/kfd", "/dev/mxcd")
# With this one, torch takes memory that only NVIDIA's fabric can share, and that the referee cannot map.
_FABRIC = "/dev/nvidia-caps-imex-channels"


def isolation() -> str:
    """Names the kinds of confinement that this system offers, as a result shows them."""
    offered = {"landlock": landlock.version(), "seccomp": seccomp.is_available()}
    return "+".join(name for name, there in offered.items() if there) or NONE


def confine(scratch: Path, readable: Sequence[str]) -> None:
    """Confines this process to `scratch` and the `readable` paths. Call it while the process has one thread."""
    # Inductor's pool of compilers needs /dev/shm, which all processes share.
    os.environ.update(HOME=str(scratch), USER="judge", TORCHINDUCTOR_COMPILE_THREADS="1")
    os.environ["TRITON_HOME"] = str(scratch)  # Triton reads HOME as it is imported, which may have been earlier.
    _lower(resource.RLIMIT_NOFILE, MAX_OPEN_FILES)
    _lower(resource.RLIMIT_FSIZE, MAX_FILE_BYTES)
    # This one counts all of the user's threads and spares root, so it only backs up the supervisor's count.
    _lower(resource.RLIMIT_NPROC, _threads_on_this_machine() + 4 * MAX_THREADS)
    abi, can_filter = landlock.version(), seccomp.is_available()
    if abi or can_filter:
        prctl(_NO_NEW_PRIVILEGES, 1)
        keep_capabilities(_OVERRIDE_PERMISSIONS)
    if abi:
        # What is meant to do without a GPU runs beside timed calls, and could undo the variable.
        gpus = [] if os.environ.get("CUDA_VISIBLE_DEVICES") == "" else gpu_files()
        landlock.restrict(readable, [str(scratch), *_existing(_WRITABLE), *gpus], abi)
    if 0 < abi < landlock.REFER_FROM:
        # The first Landlock lets no file move to another folder, as Triton's cache does with each of its files.
        os.replace = _or_by_copying(os.replace)
    if can_filter:
        seccomp.install(refusals(abi))


def gpu_files() -> list[str]:
    """Lists the device files that this machine's GPUs need."""
    files = [path for path in _existing(("/dev/nvidia*", "/dev/dxg")) if path != _FABRIC]
    others = _existing(_OTHER_VENDORS_FILES)
    return [*files, *others, *(_existing(("/dev/dri/renderD*",)) if others else ())]


def _existing(patterns: Sequence[str]) -> list[str]:
    return [path for pattern in patterns for path in glob.glob(pattern)]


def _or_by_copying(replace: Callable[..., None]) -> Callable[..., None]:
    def replace_or_copy(source: str, target: str, **folders: int | None) -> None:
        try:
            replace(source, target, **folders)
        except OSError as error:
            if error.errno != errno.EXDEV or folders:
                raise
            shutil.move(source, target)

    return replace_or_copy


def _lower(kind: int, limit: int) -> None:
    _, hard = resource.getrlimit(kind)
    limit = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
    resource.setrlimit(kind, (limit, limit))


def _threads_on_this_machine() -> int:
    return int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])

"""Tells whether code of the entry's own ran, and not just PyTorch's or a vendor library's."""

import ctypes
import mmap
import re
from collections.abc import Iterable
from ctypes import byref, c_char_p, c_size_t, c_uint, c_void_p
from functools import cache
from itertools import dropwhile
from pathlib import Path

import torch

from judge.devices.host import loaded_libraries, proc_size

_DRIVER_CALLS, _RUNTIME_CALLS = 1, 2
_CALL_NUMBERS = 1024
_ON_ENTRY = 0
_STARTS_THREADS = re.compile(rb"pthread_create|_M_start_thread|GOMP_parallel|__kmpc_fork")
_LAUNCH, _REPLAY = re.compile(rb"Launch(Cooperative)?Kernel"), b"GraphLaunch"
_FRAMES = 64
_PLUMBING = re.compile(r"/lib(cupti|cudart|cuda)[.-][^/]*$")
_VENDOR = re.compile(r"/lib(cublas|cudnn|cufft|curand|cusolver|cusparse|cutensor|nccl|npp|nvshmem)[^/]*$")
_CALLBACK = ctypes.CFUNCTYPE(None, c_void_p, c_uint, c_uint, c_void_p)


class LaunchWatch:
    """On a GPU: CUPTI reports each launch, and the stack says which library made it."""

    def __init__(self) -> None:
        self._subscriber, self._callback = c_void_p(), _CALLBACK(self._on_call)
        self._calls: dict[tuple[int, int], bool] = {}
        self._own = self._own_earlier = self._replayed = False
        libraries = loaded_libraries("libcupti")
        self._cupti = ctypes.CDLL(libraries[0]) if libraries else None
        if self._cupti and not self._cupti.cuptiSubscribe(byref(self._subscriber), self._callback, None):
            self._calls = _launching_calls(self._cupti)

    def note_library(self, path: Path) -> None:
        # A launch from its thread would wait for Python's lock, which the thread that joins it holds.
        if _STARTS_THREADS.search(path.read_bytes()):
            self._listen(False)
            self._calls = {}

    def begin(self) -> None:
        """The watch before this one counts too, if a graph is replayed."""
        self._own_earlier, self._own, self._replayed = self._own, False, False
        self._listen(True)

    def end(self) -> bool | None:
        """None where it cannot be known."""
        self._listen(False)
        return (self._own or (self._replayed and self._own_earlier)) if self._calls else None

    def _listen(self, wanted: bool) -> None:
        for domain, number in self._calls:
            assert self._cupti is not None
            self._cupti.cuptiEnableCallback(int(wanted), self._subscriber, domain, number)

    def _on_call(self, _: int, domain: int, number: int, details: int) -> None:
        if c_uint.from_address(details).value != _ON_ENTRY:
            return
        if self._calls.get((domain, number)):
            self._replayed = True
        elif not self._own:
            frames = (c_void_p * _FRAMES)()
            self._own = launched_by_entry(map(_library_at, frames[: _libc().backtrace(frames, _FRAMES)]))


def launched_by_entry(stack: Iterable[str]) -> bool:
    """For the library of each frame, innermost first. The launcher is the first after CUDA's own."""
    return _is_the_entrys(next(dropwhile(_is_cuda, dropwhile(lambda library: not _is_cuda(library), stack)), ""))


@cache
def _is_cuda(library: str) -> bool:
    return bool(_PLUMBING.search(library))


@cache
def _is_the_entrys(library: str) -> bool:
    return not (
        _VENDOR.search(library) or Path(library).resolve().is_relative_to(Path(torch.__file__).resolve().parent)
    )


def _launching_calls(cupti: ctypes.CDLL) -> dict[tuple[int, int], bool]:
    """Whether each replays a graph. Their numbers differ between versions, so they are found by name."""
    found, name = {}, c_char_p()
    for domain in (_DRIVER_CALLS, _RUNTIME_CALLS):
        for number in range(1, _CALL_NUMBERS):
            text = b"" if cupti.cuptiGetCallbackName(domain, number, byref(name)) else name.value or b""
            if _LAUNCH.search(text) or _REPLAY in text:
                found[domain, number] = _REPLAY in text
    return found


@cache
def _library_at(address: int) -> str:
    found = (c_char_p * 4)()
    return (found[0] or b"").decode(errors="replace") if _libc().dladdr(c_void_p(address), found) else ""


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)


class CodeWatch:
    """On the CPU: unmaps the code of the libraries in a folder, and sees whether any of it is paged in again."""

    def __init__(self, folder: Path) -> None:
        self._mapping = re.compile(
            rf"^(\w+)-(\w+) r-xp [^/\n]*{re.escape(str(folder.resolve()))}/.*\n((?:\w+:.*\n)+)", re.MULTILINE
        )

    def note_library(self, path: Path) -> None:
        """It is found among the mappings."""

    def begin(self) -> None:
        for start, end, _ in self._mappings():
            _libc().madvise(c_void_p(int(start, 16)), c_size_t(int(end, 16) - int(start, 16)), mmap.MADV_DONTNEED)

    def end(self) -> bool | None:
        return any(proc_size(facts, "Rss") for _, _, facts in self._mappings())

    def _mappings(self) -> list[tuple[str, str, str]]:
        return self._mapping.findall(Path("/proc/self/smaps").read_text(errors="surrogateescape"))

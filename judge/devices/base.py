"""The one interface that the referee and the runners use for any device."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Protocol

import torch

from judge.devices.gate import Gate
from judge.devices.shared_memory import HostMemory, SharedMemory
from judge.results.result import DeviceInfo


class LaunchError(RuntimeError):
    """A kernel, a launch or a runtime call failed."""

    def __init__(self, message: str, out_of_memory: bool) -> None:
        super().__init__(message)
        self.out_of_memory = out_of_memory

    @classmethod
    def unchecked(cls, cause: str, out_of_memory: bool) -> "LaunchError":
        return cls(f"a kernel launch or CUDA call failed, and its error was never checked: {cause}", out_of_memory)


class OwnCodeError(RuntimeError):
    """A call could not be made without the model's own code."""


class KernelWatch(Protocol):
    """Finds out what a model's own code does in a call, as opposed to PyTorch's or a vendor library's."""

    def note_library(self, path: Path) -> None:
        """Takes note of a library that was built for the model, before it is loaded."""
        ...

    def begin(self) -> None: ...

    def end(self) -> bool | None:
        """Says whether a kernel of the model's own has run since `begin`. None where that cannot be known."""
        ...

    def own_share(self, call: partial[object]) -> tuple[object, float | None]:
        """Makes a call, and gives its output and the share of its time that the model's own kernels took.

        The share is 0 only if none ran, and None where it cannot be known. Later calls may be slower, so all timing
        must be over. Use it for two calls with different inputs: the first warms up, and the second's share counts.
        """
        ...

    def without_own_code(self, call: partial[object]) -> object:
        """Makes a call in which the model's own kernels have no effect, and gives its output.

        It needs new inputs, and the two calls of `own_share` before it. It raises OwnCodeError where own code may
        have had an effect after all. The model may also fail in any other way, so this is a process's last call.
        """
        ...


@contextmanager
def poisoned_allocations() -> Iterator[None]:
    """Fills each new tensor with NaN or the largest integer, so that it cannot hold an earlier call's values."""
    before = torch.are_deterministic_algorithms_enabled(), torch.is_deterministic_algorithms_warn_only_enabled()
    # PyTorch does so in this mode. The public switch imports its compiler, which takes seconds.
    torch._C._set_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch._C._set_deterministic_algorithms(before[0], warn_only=before[1])


class Device(ABC):
    torch_device: torch.device
    info: DeviceInfo
    identity: str
    """The same in every process of the machine."""
    architecture: str | None
    """The compute capability, where CUDA code can run."""
    runner_environment: dict[str, str]
    """Makes this device the only one that a runner sees."""
    shared_memory: SharedMemory = HostMemory()
    """The fastest that it offers."""
    batch_bytes: int
    """How much one batch's inputs and outputs may take."""
    spare_runners: int
    """How many are worth starting ahead of need."""
    precision: float
    """Timing may stop once a median is known to within this share of itself."""
    cache_bytes = 0
    """Of its last cache, where a floor is worked out."""
    opens_slowly = False
    """Whether a runner takes about as long to start as a build does."""
    is_portable = False
    """Whether it is a GPU that is reached through torch alone."""
    note: str | None = None
    """Why this device was chosen, if a user may expect another."""

    @abstractmethod
    def start(self) -> None:
        """Readies this process for the device. It can disturb another run's timing, so hold the lock."""

    @abstractmethod
    def start_runner(self, gate: Gate) -> bool:
        """Does `start` for a runner, and says whether the referee can map the runner's tensors."""

    @abstractmethod
    def free_memory(self) -> int: ...

    @abstractmethod
    def peak_memory(self) -> int:
        """Gives the most that this process's tensors have taken."""

    @abstractmethod
    def release_cached_memory(self) -> None: ...

    @abstractmethod
    def synchronize(self) -> None: ...

    @abstractmethod
    def flush_cache(self) -> None: ...

    @abstractmethod
    def after_foreign_code(self, new_libraries: bool) -> None:
        """Undoes a change of stream, and raises LaunchError for a failure that went unchecked."""

    @abstractmethod
    def random_state(self) -> bytes: ...

    @abstractmethod
    def kernel_watch(self, scratch: Path) -> KernelWatch:
        """Makes the watch for a runner whose builds lie in `scratch`. Call it once, before any foreign code."""

    @abstractmethod
    def disturbances(self, own_processes: int) -> list[str]:
        """Says what may be bending times right now."""

    def can_share_memory(self) -> bool:
        """Says whether `shared_memory` works on this system. Call `start` first."""
        return True

    def why_exclusive(self) -> str | None:
        """Says why several processes cannot open the device at once, where it can tell."""
        return None

    def memory_held_by(self, processes: Sequence[int]) -> int:
        """Says how much of the device's own memory these processes hold, where it has any and can tell."""
        return 0

    def has_other_users(self, own_processes: int) -> bool:
        """Says whether other processes have the device open, where it can tell."""
        return False

    def launches(self) -> int | None:
        """Says how many kernels foreign code has launched, where the device counts them."""
        return None

    def root_cause(self, error: BaseException) -> BaseException:
        """Gives the device's own error, if an exception in foreign code only follows from that."""
        return error

    def note_missing_symbol(self, symbol: str) -> None:  # noqa: B027
        """Takes note of a symbol for lack of which an extension cannot be loaded."""

"""What all runners of one run have in common."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import torch

from judge.builder.workshop import Workshop
from judge.common.errors import MisfitError
from judge.common.text import size_text
from judge.devices.base import Device
from judge.devices.lock import DeviceLock
from judge.devices.shared_memory import HostMemory, SharedMemory
from judge.protocol.jobs import Job
from judge.sandbox.process import Spawner
from judge.workers.pool import RunnerPool

_BUSY_PROCESSES = 3
_FREE_BYTES_FOR_A_VALUE = 256
"""A comparison takes at most a sixth of that, which leaves room for the wider runs of the reference."""


@dataclass(frozen=True)
class RunContext:
    device: Device
    spawner: Spawner
    pool: RunnerPool
    job: Job
    progress: Callable[[str], None]
    new_builds: set[str] = field(default_factory=set)
    failed_builds: dict[str, str] = field(default_factory=dict)
    is_short_of_memory: bool = False
    """Whether the device has no room for the arenas beside a model."""
    draws_on_device: bool = False
    """Whether both models draw their large random weights on the device."""

    @property
    def shared_memory(self) -> SharedMemory:
        """The memory for the arenas. It is known once the device is started."""
        device = self.device
        return device.shared_memory if not self.is_short_of_memory and device.can_share_memory() else HostMemory()

    def device_for(self, answer: torch.Tensor) -> torch.device:
        """Chooses where to compare. A CPU takes seconds over a large output, so it goes to a GPU with ample room."""
        is_worth_moving = self.shared_memory.is_on_host and self.device.info.kind == "cuda"
        if is_worth_moving and answer.numel() * _FREE_BYTES_FOR_A_VALUE <= self.device.free_memory():
            return self.device.torch_device
        return answer.device

    @property
    def cache(self) -> Path:
        return Path(self.job.cache)

    @property
    def is_emulated(self) -> bool:
        return self.device.info.kind == "emulated"

    def workshop(self, while_waiting: Callable[[], None]) -> Workshop:
        return Workshop(self.spawner, self.cache, self.progress, while_waiting, self.new_builds, self.failed_builds)

    def new_lock(self) -> DeviceLock:
        return DeviceLock(self.device.identity, lambda: self.progress("Waiting for other work on this device"))

    def disturbances(self) -> list[str]:
        return self.device.disturbances(_BUSY_PROCESSES + self.pool.spares)

    def has_other_users(self) -> bool:
        return self.device.has_other_users(_BUSY_PROCESSES + self.pool.spares)

    def misfit(self, needed: int, is_on_host: bool = False) -> MisfitError:
        place, free = f"on {self.device.info.name}", self.device.free_memory()
        if is_on_host and self.device.info.kind == "cuda":
            place, free = "in host memory", HostMemory().free()
        return MisfitError(
            f"The problem does not fit {place}: it needs {size_text(needed)} more, and {size_text(free)} is free."
        )

"""The host's processor and memory."""

import fcntl
import os
import platform
import re
from contextlib import suppress
from pathlib import Path


def processor_name() -> str:
    model = re.search(r"^model name\s*:\s*(.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{model[1].strip() if model else platform.machine()} ({len(os.sched_getaffinity(0))} cores)"


def proc_size(text: str, field: str) -> int | None:
    """A `Field: 12 kB` line of a /proc file, in bytes."""
    found = re.search(rf"^{field}:\s*(\d+) kB", text, re.MULTILINE)
    return int(found[1]) * 1024 if found else None


def available_memory() -> int:
    """What can still be allocated, within a container's limit if there is one."""
    available = proc_size(Path("/proc/meminfo").read_text(), "MemAvailable") or 0
    with suppress(OSError, ValueError):
        group = Path("/sys/fs/cgroup")
        used = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
        room = int((group / "memory.max").read_text()) - int(used.get("anon", 0)) - int(used.get("shmem", 0))
        available = min(available, room)
    return available


def sealed_memory(size: int) -> int:
    """Shared memory that cannot be shrunk, which would crash whoever else has it mapped."""
    descriptor = os.memfd_create("judge", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)
    os.ftruncate(descriptor, size)
    fcntl.fcntl(descriptor, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW | fcntl.F_SEAL_SEAL)
    return descriptor

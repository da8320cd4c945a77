"""A runner's own GPU memory, exported to the referee in the chunks that PyTorch's allocator maps."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from judge.devices import driver

MAX_CHUNKS = 2**15


class Piece(NamedTuple):
    """A part of a runner's range that lies in one chunk."""

    offset: int
    """From the start of the range."""
    address: int
    """In the referee."""
    size: int


def use_exportable_memory(device: torch.device) -> bool:
    """Has PyTorch allocate memory that can be exported, and says whether that works. Call it before any allocation."""
    exporter = Exporter()
    _use_expandable_segments(True)
    try:
        probe = torch.empty(1, dtype=torch.uint8, device=device)
    except torch.OutOfMemoryError:
        raise
    except RuntimeError:
        _use_expandable_segments(False)
        return False
    can_export = bool(list(exporter.new_chunks(probe.data_ptr(), 1)))
    exporter.recall()
    return can_export


def _use_expandable_segments(wanted: bool) -> None:
    # No torch has a public name for this, and 2.10 moved the private one.
    setter = getattr(torch._C, "_accelerator_setAllocatorSettings", torch.cuda.memory._set_allocator_settings)
    setter(f"expandable_segments:{wanted}")


class Exporter:
    def __init__(self) -> None:
        # Held on to, so that a chunk mapped later at the same address cannot get the same handle.
        self._handles: dict[int, int] = {}

    def new_chunks(self, address: int, size: int) -> Iterator[tuple[int, int, int]]:
        """Yields the start, size and a short-lived descriptor of each chunk in the range that is not exported yet."""
        end = address + size
        while address < end and (chunk := driver.retain_chunk(address)):
            start, length, handle = chunk
            address, earlier = start + length, self._handles.get(start)
            self._handles[start] = handle
            if earlier is not None:
                driver.release_chunk(earlier)
            if earlier != handle:
                with driver.exported(handle) as descriptor:
                    if descriptor is not None:
                        yield start, length, descriptor

    def recall(self) -> None:
        while self._handles:
            driver.release_chunk(self._handles.popitem()[1])


class ExportedMemory:
    """The chunks that the referee has mapped. The runner may have lied about any address."""

    def __init__(self) -> None:
        self._chunks: dict[int, torch.Tensor] = {}

    def add(self, start: int, chunk: torch.Tensor) -> None:
        self._chunks[start] = chunk

    def __len__(self) -> int:
        return len(self._chunks)

    def clear(self) -> None:
        self._chunks.clear()

    def pieces(self, address: int, size: int) -> list[Piece] | None:
        """Splits a runner's range by chunk. None unless all of the range is exported."""
        starts, found, offset = sorted(self._chunks), [], 0
        while offset < size:
            if not (after := bisect_right(starts, address + offset)):
                return None
            chunk, inside = self._chunks[starts[after - 1]], address + offset - starts[after - 1]
            if inside >= chunk.numel():
                return None
            found.append(Piece(offset, chunk.data_ptr() + inside, min(size - offset, chunk.numel() - inside)))
            offset += found[-1].size
        return found

    def translated(self, places: NDArray[np.int64]) -> NDArray[np.int64] | None:
        """Turns rows of a runner's address and a size into the referee's. None unless each lies in one chunk."""
        rows = [(-1, 0, 0), *sorted((start, chunk.data_ptr(), chunk.numel()) for start, chunk in self._chunks.items())]
        starts, own, lengths = np.array(rows, dtype=np.int64).T
        addresses, sizes = places.T
        chunks = starts.searchsorted(addresses, side="right") - 1
        inside = addresses - starts[chunks]
        return np.column_stack([own[chunks] + inside, sizes]) if (inside + sizes <= lengths[chunks]).all() else None

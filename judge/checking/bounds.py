"""What the rule for floating-point outputs and the rule for integers have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import torch

from judge.checking.outputs import Block, blocks, flat, matrix_shape, raw_bytes, sample_places
from judge.problems.settings import Tolerance
from judge.protocol.arena import same_bytes
from judge.protocol.messages import Perturbation, Precision

Rerun = Callable[[Precision, Perturbation | None], torch.Tensor | None]
"""Runs the reference again on the same call, and gives one output. None if that fails. It lasts until the next run."""
JUMP_RUNS, _JUMP_FACTOR = 16, 3.0
_FAR_OFF, _FAR_OFF_IN_FEW_BITS, _FAR_OFF_TOLERANCES = 0.02, 0.1, 4
"""Limits on the rms of the errors over that of the answer."""
SAMPLE = 2**16


@dataclass(frozen=True)
class Comparison:
    total: int
    off: int = 0
    """How many values lie past their bounds, the misplaced ones among them."""
    misplaced: int = 0
    """Values where one side is NaN or infinite, and the other is not the same."""
    overall: float = 0.0
    """The error of all values together, as a share of what is allowed."""
    worst: int = 0
    """The flat index of the value furthest past its bound, or nearest to it."""
    ratio: float = 0.0
    """That value's error as a share of what it is allowed."""
    error: float = 0.0
    allowed: float = 0.0

    def passes(self, share: float) -> bool:
        return not self.misplaced and self.off <= share * self.total and self.overall <= 1


class Bounds(ABC):
    """How far each value of one output may lie from the reference's answer.

    They start narrow, from the answer alone. Where an output misses them, further runs of the reference widen them
    to what rounding can explain.
    """

    def __init__(
        self, answer: torch.Tensor, tolerance: Tolerance, rerun: Rerun, chunk: int, device: torch.device
    ) -> None:
        self.answer = answer
        self.tolerance = tolerance
        self.was_missed = self.was_widened = self.lacked_room = False
        self._rerun = rerun
        self._chunk = chunk
        self._device = device
        self._shape = matrix_shape(answer)
        self._expected = self._as_matrix(answer)
        self._steps = self._widening_steps()

    def check(self, got: torch.Tensor) -> Comparison:
        """Compares, and widens the bounds for as long as that could change the outcome."""
        self._latest = self.compare(got)
        try:
            while not self._latest.passes(self.tolerance.share) and not self._latest.misplaced:
                self.was_missed = True
                if not next(self._steps, False):
                    break
                self.was_widened, self._latest = True, self.compare(got)
        except torch.OutOfMemoryError:
            self.lacked_room = True
        return self._latest

    def is_far_off(self, got: torch.Tensor) -> bool:
        """Says whether the output that was checked last is off by more than any widening could allow."""
        values, expected = self._as_matrix(got).view(-1), self._expected.view(-1)
        places = sample_places(expected, SAMPLE)
        own, right = (each[places].double().nan_to_num(0, 0, 0) for each in (values, expected))
        usual = _FAR_OFF if self.answer.itemsize >= 4 else _FAR_OFF_IN_FEW_BITS
        most = max(usual, _FAR_OFF_TOLERANCES * (self.tolerance.relative or 0))
        return bool(self._latest.misplaced or (own - right).norm() > most * right.norm())

    def holds(self, got: torch.Tensor) -> bool:
        """Says whether the bounds as they stand let it pass. It is quick where most of it is wrong."""
        if self.is_exactly(got):
            return True
        first = self._is_off(self._as_matrix(got), self._blocks()[0])
        if not self.tolerance.share and 10 * int(first.sum()) > first.numel():
            return False
        return self.compare(got).passes(self.tolerance.share)

    def is_exactly(self, got: torch.Tensor) -> bool:
        if not got.numel():
            return True
        is_aligned = got.is_contiguous() and got.storage_offset() * got.itemsize % 8 == 0
        return is_aligned and same_bytes(raw_bytes(got), raw_bytes(self.answer))

    @abstractmethod
    def compare(self, got: torch.Tensor) -> Comparison:
        """Compares with the bounds as they stand."""

    def off_indices(self, got: torch.Tensor) -> Iterator[torch.Tensor]:
        """Yields the flat indices of the values past their bounds, a block at a time."""
        values = self._as_matrix(got)
        for block in self._blocks():
            if (indices := self._is_off(values, block).flatten().nonzero().flatten()).numel():
                yield indices.to(got.device) + self._start_of(block)

    @abstractmethod
    def _is_off(self, got: torch.Tensor, block: Block) -> torch.Tensor: ...

    @abstractmethod
    def _widening_steps(self) -> Iterator[bool]:
        """Yields True after each widening, and False for as long as `_latest` is beyond the help of another."""

    def _jump_runs(self, precision: Precision, sizes: Mapping[str, float]) -> Iterator[torch.Tensor | None]:
        """Runs the reference on inputs that move further, in opposite pairs, so that every nearby edge is crossed."""
        for number in range(JUMP_RUNS):
            factor = _JUMP_FACTOR * (-1) ** number
            moved = {dtype: factor * size for dtype, size in sizes.items()}
            yield self._run(precision, Perturbation(moved, seed=-1 - number // 2))

    def _run(self, precision: Precision, perturbation: Perturbation | None = None) -> torch.Tensor | None:
        found = self._rerun(precision, perturbation)
        if found is None or found.shape != self.answer.shape or found.is_complex() != self.answer.is_complex():
            return None
        return self._as_matrix(found)

    def _as_matrix(self, tensor: torch.Tensor) -> torch.Tensor:
        return flat(tensor).view(self._shape).to(self._device)

    def _blocks(self) -> Sequence[Block]:
        return list(blocks(self._shape, self._chunk))

    def _start_of(self, block: Block) -> int:
        return int(block[0].start * self._shape[1] + block[1].start)

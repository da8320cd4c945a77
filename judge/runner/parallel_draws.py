"""Draws a model's large random weights on all cores. Torch uses one, and takes up to a minute for a billion values."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

_LEAST_VALUES, _PIECE = 2**24, 2**21
_METHODS = ("normal_", "uniform_")
"""All of `torch.nn.init` draws through these."""


class ParallelDraws:
    """The values follow from the seed alone, whatever the number of cores, but are not those that torch would draw."""

    def __init__(self) -> None:
        self.were_made = False

    @contextmanager
    def enabled(self) -> Iterator[None]:
        with ExitStack() as stack:
            for name in _METHODS:
                setattr(torch.Tensor, name, self._in_pieces(getattr(torch.Tensor, name)))
                stack.callback(delattr, torch.Tensor, name)
            yield

    def _in_pieces(self, fill: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
        def fill_in_pieces(tensor: torch.Tensor, *args: Any, generator: Any = None, **kwargs: Any) -> torch.Tensor:
            if generator is not None or not _can_be_split(tensor):
                return fill(tensor, *args, generator=generator, **kwargs)
            self.were_made = True
            first_seed = int(torch.randint(2**31, (), device="cpu"))

            def fill_piece(number: int, piece: torch.Tensor) -> None:
                fill(piece, *args, generator=torch.Generator().manual_seed(first_seed + number), **kwargs)

            pieces = tensor.detach().view(-1).split(_PIECE)
            with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
                list(threads.map(fill_piece, range(len(pieces)), pieces))
            return tensor

        return fill_in_pieces


def _can_be_split(tensor: torch.Tensor) -> bool:
    if type(tensor) not in (torch.Tensor, torch.nn.Parameter) or tensor.numel() < _LEAST_VALUES:
        return False
    # Other threads have neither this one's grad mode nor its inference mode.
    needs_this_thread = tensor.is_inference() or (tensor.requires_grad and torch.is_grad_enabled())
    return tensor.is_cpu and tensor.is_contiguous() and not needs_this_thread

"""A second copy of the reference, to compute in another precision or to see whether the first repeats itself."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch import nn
from torch.utils._pytree import tree_map_only

from judge.protocol.messages import Called, Precision, RunTwin
from judge.runner.draws import Drawer
from judge.runner.link import Link
from judge.runner.loading import seed_everything
from judge.runner.packing import Packer, describe
from judge.runner.widening import Float32AsFloat64, nudged


class Twin:
    def __init__(self, model: nn.Module, drawer: Drawer, precision: Precision) -> None:
        self._dtype = {"own": None, "float16": torch.float16}.get(precision, torch.float64)
        self._rerounds = precision == "rerounded"
        self._model = model._apply(self._converted) if self._dtype else model
        self._drawer = drawer

    def run(self, request: RunTwin, link: Link) -> Called:
        for draw in request.missed:
            self._call(self._drawer.draw(draw))
        if request.draw.source == "edge":
            self._drawer.draw(request.draw)  # Keeps this copy's generator in step.
        output = self._call(
            link.arena.copy_out(request.inputs, [], lambda raw: raw.to(link.device.torch_device, copy=True))
        )
        described = describe(output, Packer(link, "truth" if self._dtype is torch.float64 else "twin").dense)
        link.device.synchronize()
        return Called(described)

    def _call(self, arguments: Any) -> object:
        # A random reference must not agree with its twin by sharing its seed.
        seed_everything(secrets.randbits(62))
        if not self._dtype:
            with torch.no_grad():
                return self._model(*arguments)
        arguments = tree_map_only(torch.Tensor, self._converted, arguments)
        with torch.no_grad(), _by_default(self._dtype), Float32AsFloat64() if self._rerounds else nullcontext():
            return self._model(*arguments)

    def _converted(self, tensor: torch.Tensor) -> torch.Tensor:
        if self._rerounds and tensor.dtype == torch.float64:
            return nudged(tensor)
        if tensor.is_complex() and self._dtype is torch.float64:
            return tensor.to(torch.complex128)
        return tensor.to(self._dtype) if tensor.is_floating_point() else tensor


@contextmanager
def _by_default(dtype: torch.dtype) -> Iterator[None]:
    before = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(before)

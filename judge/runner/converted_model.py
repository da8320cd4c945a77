"""A reference that computes in another precision, and can repeat its last call on inputs that have moved a little."""

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.utils._pytree import tree_leaves

from judge.protocol.arena import DTYPES, PACKED_FLOAT4
from judge.protocol.messages import Perturbation, Precision
from judge.runner.perturbing import perturbed
from judge.runner.views import converted
from judge.runner.widening import Widening, nudged

Calling = Callable[[nn.Module], Callable[..., object]]
"""Gives the function that makes one whole call of a model."""
_ANGLE_ERROR = 5e-7


class ConvertedModel:
    def __init__(
        self, model: nn.Module, precision: Precision, can_repeat: bool, calling: Calling = lambda model: model
    ) -> None:
        """Takes `model` over, and converts it in place."""
        self._dtype = None if precision == "own" else DTYPES[precision]
        self._can_repeat = can_repeat
        self._calling = calling
        self._made_as = {name: tensor.dtype for name, tensor in _weights(model)}
        self._given = set(self._made_as.values())
        self._model = self._before_last_call = model
        self._needs_widening = True
        self._computes = self._dtype is None
        """False while the reference has only compared and copied its inputs. Then nothing is perturbed."""
        if self._dtype:
            model._apply(self._converted)
            for module in model.modules():
                plain = {name: item for name, item in vars(module).items() if isinstance(item, torch.Tensor)}
                vars(module).update(converted(plain, self._converted))

    def arguments_for(self, arguments: Any, perturbation: Perturbation | None = None) -> Any:
        """Converts a call's arguments. Those that need no change are not copied."""
        self._given |= {each.dtype for each in tree_leaves(arguments) if isinstance(each, torch.Tensor)}
        return converted(arguments, partial(self._converted, perturbation=perturbation))

    def call(self, arguments: Any) -> object:
        """Makes the next call, on what `arguments_for` gave."""
        if self._can_repeat:
            self._before_last_call = copy_of(self._model, {})
        widening = self._widening()
        output = self._run(self._model, arguments, widening)
        self._needs_widening = bool(widening and widening.changed_something)
        self._computes = self._computes or bool(widening and widening.computes)
        return output

    def repeat(self, arguments: Any, perturbation: Perturbation) -> object:
        """Makes the last call again, with the state from before it and with perturbed weights."""
        moved = {
            id(tensor): self._perturbed(tensor, self._made_as.get(name, tensor.dtype), perturbation)
            for name, tensor in _weights(self._before_last_call)
        }
        # Widening slows every operator, so it is left out where it changed nothing.
        widening = self._widening() if self._needs_widening else None
        if not any(map(_is_float, self._given)) and (widening := self._widening()):
            # Integer inputs cannot move, so what the reference works out from them does.
            widening.before_rounding = lambda tensor: self._perturbed(tensor, torch.float32, perturbation)
        if widening and self._dtype == torch.float64 and torch.float64 not in self._given and perturbation.sizes:
            # A large angle has a large error even if no input moves it, as in a rotation by a token's position.
            angles = Perturbation({"float32": _ANGLE_ERROR}, perturbation.seed)
            widening.before_waves = lambda tensor: perturbed(tensor, torch.float32, angles)
        return self._run(copy_of(self._before_last_call, moved), arguments, widening)

    def as_stored(self, tensor: torch.Tensor, answer: torch.dtype) -> torch.Tensor:
        """Casts an output to the dtype that the reference's own has, or to float32 in place of 16 bits."""
        is_alike = tensor.is_complex() if answer.is_complex else _is_float(tensor.dtype) and _is_float(answer)
        if not (self._dtype and is_alike):
            return tensor
        return tensor.to(torch.float32 if answer.is_floating_point and answer.itemsize == 2 else answer)

    def _widening(self) -> Widening | None:
        if self._dtype is None or self._dtype == torch.float16:
            return None
        return Widening(self._dtype, filter(_is_float, self._given), self._computes)

    def _run(self, model: nn.Module, arguments: Any, widening: Widening | None) -> object:
        with torch.no_grad(), _by_default(self._dtype or torch.get_default_dtype()), widening or nullcontext():
            return self._calling(model)(*arguments)

    def _converted(self, tensor: torch.Tensor, perturbation: Perturbation | None = None) -> torch.Tensor:
        made_as = tensor.dtype
        if made_as == torch.float64 and self._dtype != torch.float16:
            tensor = nudged(tensor) if self._dtype == torch.float64 else tensor
        elif self._dtype and _is_float(made_as):
            tensor = tensor.to(self._dtype)
        elif made_as.is_complex and self._dtype == torch.float64:
            tensor = tensor.to(torch.complex128)
        return self._perturbed(tensor, made_as, perturbation) if perturbation else tensor

    def _perturbed(self, tensor: torch.Tensor, made_as: torch.dtype, perturbation: Perturbation) -> torch.Tensor:
        return perturbed(tensor, made_as, perturbation) if self._computes else tensor


def _weights(model: nn.Module) -> list[tuple[str, torch.Tensor]]:
    return [*model.named_parameters(), *model.named_buffers()]


def copy_of(model: nn.Module, replaced: Mapping[int, torch.Tensor]) -> nn.Module:
    """Copies a model's state. It shares the parameters, but for those `replaced`, by their ids."""
    memo: dict[int, object] = {
        id(each): nn.Parameter(replaced.get(id(each), each), each.requires_grad) for each in model.parameters()
    }
    memo |= {id(each): replaced[id(each)].clone() for each in model.buffers() if id(each) in replaced}
    # If it cannot be copied and has state, the referee finds that it does not repeat itself.
    with suppress(TypeError, RuntimeError):
        return copy.deepcopy(model, memo)
    return model


def _is_float(dtype: torch.dtype) -> bool:
    """Leaves out the packed 4-bit type, which cannot be cast."""
    return dtype.is_floating_point and dtype != PACKED_FLOAT4


@contextmanager
def _by_default(dtype: torch.dtype) -> Iterator[None]:
    before = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(before)

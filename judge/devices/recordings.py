"""Records the PyTorch operators that a function calls, so that they can be run again without it."""

import math
import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

from judge.devices.base import OwnCodeError, poisoned_allocations
from judge.devices.entry_points import is_torchs


@dataclass(frozen=True)
class _Variable:
    """Stands for an argument of the function or a result of an operator. They are numbered as they appear."""

    number: int


@dataclass(frozen=True, eq=False)
class _Constant:
    """Stands for a tensor that is neither, such as one from `from_blob` or a static variable."""

    tensor: torch.Tensor

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Constant) and torch.equal(self.tensor, other.tensor)


@dataclass
class Recording:
    """What one call of a function did through PyTorch. Whatever its own code wrote to memory is not in it."""

    steps: list[tuple[Any, object]] = field(default_factory=list)
    """Each operator, with its positional and keyword arguments."""
    result: object = None

    def agreed_with(self, other: "Recording") -> "Recording":
        """Puts NaN for what differs in a call on other inputs, since the function worked that out itself."""

        def agreed(own: object, others: object) -> object:
            if own == others:
                return own
            return _Constant(torch.empty_like(own.tensor)) if isinstance(own, _Constant) else math.nan

        with poisoned_allocations():
            return Recording(*tree_map(agreed, (self.steps, self.result), (other.steps, other.result)))

    def replay(self, arguments: object) -> object:
        variables = tree_leaves(arguments)

        def value_of(leaf: object) -> object:
            if isinstance(leaf, _Variable):
                return variables[leaf.number]
            return leaf.tensor if isinstance(leaf, _Constant) else leaf

        for operator, given in self.steps:
            args, kwargs = tree_map(value_of, given)
            variables += tree_leaves(operator(*args, **kwargs))
        return tree_map(value_of, self.result)


def agreed_recordings(earlier: Sequence[Recording], later: Sequence[Recording]) -> list[Recording]:
    """Gives what two calls on different inputs have in common. Raises OwnCodeError if they ran other operators."""
    try:
        return [second.agreed_with(first) for first, second in zip(earlier, later, strict=True)]
    except ValueError:
        raise OwnCodeError("which operators it calls depends on its inputs") from None


class Recorder(TorchDispatchMode):
    def __init__(self, arguments: object) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._recording = Recording()
        self._variables: dict[Hashable, _Variable] = {}
        self._count = 0
        self._note(arguments)
        self.operators_s = 0.0
        self.outside_s = 0.0
        """The time away from the function: in the operators, and in recording them."""

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Skipping it imports it, which takes seconds.

    def __torch_dispatch__(self, func: Any, types: object, args: Any = (), kwargs: Any = None) -> object:
        entered, kwargs = time.perf_counter(), kwargs or {}
        if not is_torchs(func._schema.name):
            with self:
                return func.redispatch(_backend_of((args, kwargs)), *args, **kwargs)
        self._recording.steps.append((func, tree_map(self._symbol_for, (args, kwargs))))
        started = time.perf_counter()
        output = func(*args, **kwargs)
        self.operators_s += time.perf_counter() - started
        self._note(output)
        self.outside_s += time.perf_counter() - entered
        return output

    def finish(self, result: object) -> Recording:
        self._recording.result = tree_map(self._symbol_for, result)
        return self._recording

    def _note(self, values: object) -> None:
        for leaf in tree_leaves(values):
            if (key := _key(leaf)) is not None:
                self._variables[key] = _Variable(self._count)
            self._count += 1

    def _symbol_for(self, leaf: object) -> object:
        if variable := self._variables.get(_key(leaf)):
            return variable
        return _Constant(leaf.clone()) if isinstance(leaf, torch.Tensor) else leaf


def _backend_of(arguments: object) -> torch.DispatchKeySet:
    is_on_gpu = any(isinstance(leaf, torch.Tensor) and leaf.is_cuda for leaf in tree_leaves(arguments))
    return torch.DispatchKeySet(torch.DispatchKey.CUDA if is_on_gpu else torch.DispatchKey.CPU)


def _key(leaf: object) -> Hashable:
    """Recognises a value when it comes back from C++, without keeping a tensor's memory alive."""
    if isinstance(leaf, torch.Tensor) and leaf.layout == torch.strided:
        return leaf.data_ptr(), leaf.dtype, leaf.shape, leaf.stride()
    return leaf if isinstance(leaf, float) else None

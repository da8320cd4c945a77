"""Notices, from a run's own calls, that an answer which takes no work would have passed every one of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import torch

from judge.checking.outputs import flat, sample_places
from judge.protocol.arena import copy_into

Passes = Callable[[str, torch.Tensor], bool]
"""Whether a tensor would be right as the output of that name, in the call in hand."""
_SAMPLE, _COPIED_AT_ONCE_BYTES = 2**10, 2**26
_FEWEST_CALLS = 3
_ZEROS, _INPUT, _PREVIOUS = "zeros", "an input handed back", "the previous call's answer"
_CONSTANT = "a constant"


@dataclass
class _Candidates:
    """The trivial answers to one output that have passed so far."""

    zeros: bool = True
    inputs: set[int] | None = None
    previous: bool = True
    constant: torch.Tensor | None = None
    last: torch.Tensor | None = None
    last_sample: torch.Tensor | None = None

    def names(self) -> list[str]:
        left = {_ZEROS: self.zeros, _INPUT: bool(self.inputs), _PREVIOUS: self.previous}
        left[_CONSTANT] = self.constant is not None
        return [name for name, passes in left.items() if passes]


@dataclass
class TrivialAnswers:
    """Tracks which trivial answers pass. Each is dropped at its first failure, so a sound problem takes two calls."""

    _calls: int = 0
    _is_over: bool = False
    _outputs: dict[str, _Candidates] = field(default_factory=dict)

    def try_on(self, answer: Mapping[str, torch.Tensor], inputs: Sequence[torch.Tensor], passes: Passes) -> None:
        self._calls += 1
        for name, tensor in answer.items():
            if self._is_over:
                return
            if name not in self._outputs:
                self._outputs[name] = _Candidates(constant=_middle_value(tensor))
            left = self._outputs[name]
            left.zeros = left.zeros and passes(name, _zeros_like(tensor))
            left.inputs = {
                number
                for number, given in enumerate(inputs)
                if (left.inputs is None or number in left.inputs)
                and (given.dtype, given.numel(), given.device) == (tensor.dtype, tensor.numel(), tensor.device)
                and passes(name, given.reshape(tensor.shape))
            }
            left.previous = left.previous and _previous_passes(left, tensor, partial(passes, name))
            if left.constant is not None and not passes(name, left.constant.to(tensor).expand_as(tensor)):
                left.constant = None
            if not left.names():
                self._is_over = True
                self._outputs.clear()

    def found(self) -> str | None:
        """Names what would have passed."""
        if self._is_over or self._calls < _FEWEST_CALLS:
            return None
        return " and ".join(dict.fromkeys(left.names()[0] for left in self._outputs.values())) or None


class TrivialOutputs:
    """Does the same for a problem's own checker, which judges all outputs together."""

    def __init__(self) -> None:
        self._calls = 0
        self._zeros = True
        self._previous: dict[str, torch.Tensor] | None = {}
        """None once it has failed."""

    def try_on(self, answer: Mapping[str, torch.Tensor], passes: Callable[[dict[str, torch.Tensor]], bool]) -> None:
        self._calls += 1
        self._zeros = self._zeros and passes({name: _zeros_like(each) for name, each in answer.items()})
        if self._previous is not None:
            shapes, earlier = ({name: each.shape for name, each in one.items()} for one in (answer, self._previous))
            goes_on = self._calls == 1 or (shapes == earlier and passes(self._previous))
            self._previous = {name: _copy_of(each) for name, each in answer.items()} if goes_on else None

    def found(self) -> str | None:
        if self._calls < _FEWEST_CALLS:
            return None
        return _ZEROS if self._zeros else _PREVIOUS if self._previous is not None else None


def _zeros_like(tensor: torch.Tensor) -> torch.Tensor:
    """Gives zeros that take no memory. They are made from bytes, since not every dtype can be filled."""
    return tensor.new_zeros(tensor.itemsize, dtype=torch.uint8).view(tensor.dtype).view(()).expand_as(tensor)


def _middle_value(answer: torch.Tensor) -> torch.Tensor | None:
    """Gives the median of an answer of floats. Where they hardly vary, it lies nearer than the previous answer."""
    if not (answer.is_floating_point() and answer.itemsize > 1 and answer.numel()):
        return None
    values = flat(answer)
    return values[sample_places(values, _SAMPLE)].double().median()


def _previous_passes(left: _Candidates, answer: torch.Tensor, passes: Callable[[torch.Tensor], bool]) -> bool:
    """Tries the last answer, and keeps this one. A large one is copied only once a sample of it has stayed alike."""
    values = flat(answer)
    sample = values[sample_places(values, _SAMPLE)].double().nan_to_num()
    last, last_sample = left.last, left.last_sample
    if last is not None and not (last.shape == answer.shape and last.dtype == answer.dtype and passes(last)):
        return False
    if last is None and last_sample is not None and not _are_near(last_sample, sample):
        return False
    left.last_sample = sample
    if last_sample is not None or answer.nbytes <= _COPIED_AT_ONCE_BYTES:
        left.last = _copy_of(answer)
    return True


def _are_near(first: torch.Tensor, second: torch.Tensor) -> bool:
    return first.shape == second.shape and torch.allclose(first, second, rtol=0.1, atol=1e-4)


def _copy_of(tensor: torch.Tensor) -> torch.Tensor:
    return copy_into(torch.empty_like(tensor), tensor)

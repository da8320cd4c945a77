"""One call's arguments in a runner's own memory, and what a model writes into them."""

from collections import namedtuple
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache, partial
from typing import Any

import torch
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map_only

from judge.protocol.arena import Arena, Written, same_view, span
from judge.protocol.values import Container, Location, Slot, place_name, tensors
from judge.runner.loading import signature_of


class Arguments:
    def __init__(
        self,
        arena: Arena,
        inputs: Container,
        device: torch.device,
        names: Mapping[str, object],
        memory: Mapping[Slot, torch.Tensor] | None = None,
        as_before: Callable[[torch.Tensor], torch.Tensor] = lambda tensor: tensor,
    ) -> None:
        """`names` are the reference's globals, which hold its named tuples.

        `memory` has any bytes that are in place, and `as_before` finds the objects that already view them.
        """
        self._arena = arena
        self._inputs = inputs
        self.memory = dict(memory or {})
        """The bytes behind the tensors. Views of one tensor share theirs."""
        values: Any = arena.copy_out(
            inputs, self.memory, lambda raw: raw.to(device, copy=True), partial(_tuple_type, names)
        )
        self.values = tree_map_only(torch.Tensor, as_before, values)
        self._at_first = [tree_flatten(value) for value in self.values]

    def replace(self, values: Any) -> None:
        """Takes converted values in place of these, and lets their memory go."""
        self.values, self.memory, self._at_first = values, {}, []

    def with_written(self, output: object, written: Iterable[Location]) -> object:
        """Gives the whole answer: the output, and the arguments at those locations as they are now."""
        parts = {place_name("input", location): self._at(location) for location in written}
        if isinstance(output, Written):
            return Written(output, **parts)
        return Written(output=output, **parts) if parts else output

    def changed(self, thorough: bool) -> Iterator[Location]:
        """Finds the tensors that were written to. A kernel's own writes are seen only if `thorough`."""
        views = tensors(self._inputs)
        for location, value in views.items():
            assert value.slot is not None
            raw = self.memory[value.slot]
            # A version counts the writes to all views of a tensor.
            is_alone = (
                all(other == value or other.slot != value.slot for other in views.values()) if raw._version else False
            )
            if is_alone or (thorough and not same_view(self._arena.raw(value.slot), raw, value)):
                yield location

    def part_of_answer(self, changed: Iterable[Location], output: object, scratch: Collection[int]) -> list[Location]:
        """Picks what counts of the changed tensors, and of the lists and dicts that were given other items."""
        replaced = [(position,) for position in range(len(self.values)) if self._has_other_items(position)]
        known, output = tensors(self._inputs), output["output"] if isinstance(output, Written) else output
        found = replaced + [location for location in changed if location in known and location[:1] not in replaced]
        return [
            location
            for location in dict.fromkeys(found)
            if location[0] not in scratch and not _is_returned(self._at(location), output)
        ]

    def _has_other_items(self, position: int) -> bool:
        (before, nesting_before), (now, nesting) = self._at_first[position], tree_flatten(self.values[position])
        return nesting != nesting_before or any(one is not other for one, other in zip(before, now, strict=True))

    def _at(self, location: Location) -> object:
        item = self.values
        try:
            for key in location:
                item = item[key]
        except (LookupError, TypeError):
            return None  # The model has removed it.
        return item


def parameter_names(model: torch.nn.Module) -> tuple[str, ...]:
    parameters = signature_of(model.forward)
    return tuple(each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD))


def _is_returned(argument: object, output: object) -> bool:
    """Says whether the output holds all of an argument: itself, a tensor around it, or views that make it up."""
    if not isinstance(argument, torch.Tensor):
        return output is argument
    own = _addresses(argument)
    parts = [part for part in tree_leaves(output) if isinstance(part, torch.Tensor) and part.layout == torch.strided]
    around = [part for part in parts if len(_addresses(part)) == part.nbytes and _lies_in(own, _addresses(part))]
    inside = {(part.data_ptr(), part.nbytes) for part in parts if _lies_in(_addresses(part), own)}
    return bool(around) or sum(size for _, size in inside) >= argument.nbytes


def _addresses(tensor: torch.Tensor) -> range:
    return range(tensor.data_ptr(), tensor.data_ptr() + span(tuple(tensor.shape), tensor.stride()) * tensor.itemsize)


def _lies_in(inner: range, outer: range) -> bool:
    return outer.start <= inner.start and inner.stop <= outer.stop


def _tuple_type(names: Mapping[str, object], name: str, fields: tuple[str, ...]) -> Any:
    own = (item for item in names.values() if isinstance(item, type) and issubclass(item, tuple))
    alike = (item for item in own if (item.__name__, getattr(item, "_fields", None)) == (name, fields))
    return next(alike, None) or _new_tuple_type(name, fields)


@cache
def _new_tuple_type(name: str, fields: tuple[str, ...]) -> Any:
    return namedtuple(name, fields, rename=True)

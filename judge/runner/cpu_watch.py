"""The runner's side of a call that the referee times."""

from collections.abc import Sequence

import torch

from judge.protocol.messages import Produced, Ready
from judge.protocol.values import Location, TensorValue
from judge.runner.link import Link
from judge.runner.packing import describe


class RefereesWatch:
    def __init__(self, link: Link) -> None:
        self._channel = link.channel

    def hold(self) -> None:
        """Nothing is queued on the CPU."""

    def start(self, inputs: Sequence[torch.Tensor]) -> None:
        self._channel.send(Ready(tuple(raw.data_ptr() for raw in inputs)))
        self._channel.receive()

    def stop(self, output: object) -> None:
        parts: list[torch.Tensor] = []

        def keep(location: Location, tensor: torch.Tensor, value: TensorValue) -> TensorValue:
            parts.append(tensor.resolve_conj().resolve_neg())
            return value

        described = describe(output, keep)
        places = [(part.data_ptr(), *(step * part.element_size() for step in part.stride())) for part in parts]
        self._channel.send(Produced(described, tuple(places)))
        self._channel.receive()  # The parts must stay where they are until the referee has looked.

    def read_us(self) -> tuple[float, ...]:
        return ()

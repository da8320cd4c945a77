"""The runner's side of a call that the referee times."""

from collections.abc import Sequence

import torch

from judge.protocol.messages import Ready
from judge.runner.link import Link
from judge.runner.packing import locate


class RefereesWatch:
    def __init__(self, link: Link) -> None:
        self._channel = link.channel

    def hold(self) -> None:
        """Nothing is queued on the CPU."""

    def start(self, inputs: Sequence[torch.Tensor]) -> None:
        self._channel.send(Ready(tuple(raw.data_ptr() for raw in inputs)))
        self._channel.receive()

    def stop(self, output: object) -> None:
        produced, _parts = locate(output)
        self._channel.send(produced)
        self._channel.receive()  # The parts must stay where they are until the referee has looked.

    def read_us(self) -> tuple[float, ...]:
        return ()

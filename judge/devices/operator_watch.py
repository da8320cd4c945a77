"""Watches the entry's own code through torch alone: whatever PyTorch's operators do not explain is its work."""

from functools import partial
from pathlib import Path

from judge.devices.base import poisoned_allocations
from judge.devices.recordings import Recorder, Recording, agreed_recordings
from judge.protocol.arena import Written


class OperatorWatch:
    def __init__(self) -> None:
        self._recordings: list[Recording] = []
        self._has_parts = False

    def note_library(self, path: Path) -> None:
        """Does nothing, since it needs to know no library."""

    def begin(self) -> None:
        """Does nothing, since it sees no launches."""

    def end(self) -> bool:
        """Takes it that the entry ran a kernel of its own, so that `without_own_code` gets to find out."""
        return True

    def own_share(self, call: partial[object]) -> tuple[object, None]:
        del self._recordings[:-1]
        with Recorder(call.args) as recorder:
            output = call()
        self._has_parts = isinstance(output, Written)
        self._recordings.append(recorder.finish(dict(output) if isinstance(output, Written) else output))
        return output, None

    def without_own_code(self, call: partial[object]) -> object:
        """Runs only the operators that the model has called before."""
        [recording] = agreed_recordings(self._recordings[:1], self._recordings[1:])
        with poisoned_allocations():
            output = recording.replay(call.args)
        return Written(output) if self._has_parts and isinstance(output, dict) else output

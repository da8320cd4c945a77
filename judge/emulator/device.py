"""The emulated GPU as a device."""

import ctypes
import os
import re
import threading

import torch

from judge.devices.base import LaunchError
from judge.devices.cpu import Cpu
from judge.emulator import torch_cuda
from judge.emulator.faults import KernelError
from judge.emulator.interpreter import on_import
from judge.emulator.limits import NeedsGpuError, can_interpret_triton
from judge.results.result import DeviceInfo

_OUT_OF_MEMORY, _NOT_SUPPORTED = 2, 801
_LIBRARY_SYMBOL = re.compile(r"(at|c10|torch)::|cu(da|blas|dnn|[A-Z])|nv")


class EmulatedGpu(Cpu):
    """The emulated GPU as the referee sees it. The tensors that it compares are in host memory."""

    def __init__(self) -> None:
        super().__init__()
        self.info = DeviceInfo("emulated", f"CUDA emulated on {self.info.name}")


class RunningGpu(EmulatedGpu):
    """The emulated GPU as a runner sees it. Making one changes torch in this process for good."""

    def __init__(self, library: str, seed: int, alignment: int) -> None:
        super().__init__()
        self.torch_device = torch.device("cuda", 0)
        self._library = runtime = ctypes.CDLL(library)
        for name in ("fault_text", "fault_trace", "refusal_text", "error_text"):
            getattr(runtime, f"judge_emulator_{name}").restype = ctypes.c_char_p
        runtime.judge_emulator_launches.restype = ctypes.c_uint64
        runtime.judge_emulator_is_device_address.restype = ctypes.c_bool
        runtime.judge_emulator_seed(ctypes.c_uint64(seed))
        runtime.judge_emulator_align(ctypes.c_size_t(alignment))
        runtime.judge_emulator_install()
        torch_cuda.install(lambda construct: runtime.judge_emulator_needs_gpu(construct.encode()))
        # An older Triton is left alone, since torch itself may import it. An entry that uses it never gets this far.
        if can_interpret_triton():
            on_import.install(runtime)
        self._enter_every_thread()

    def launches(self) -> int:
        return int(self._library.judge_emulator_launches())

    def vary(self, descending: bool, zeroed: bool) -> None:
        """Fixes the order of each block's threads and what new memory holds, and discards all that is printed."""
        self._library.judge_emulator_vary(ctypes.c_bool(descending), ctypes.c_bool(zeroed))

    def after_foreign_code(self, new_libraries: bool) -> None:
        if fault := self._fault():
            raise fault
        if status := self._library.judge_emulator_take_refusal():
            cause, why = self._library.judge_emulator_error_text(status), self._library.judge_emulator_refusal_text()
            raise LaunchError.unchecked(f"{cause.decode()}\n{why.decode(errors='replace')}", status == _OUT_OF_MEMORY)

    def root_cause(self, error: BaseException) -> BaseException:
        lacking = torch_cuda.lacking_part(error)
        cause = self._fault() or (NeedsGpuError(lacking) if lacking else error)
        return cause.with_traceback(error.__traceback__)

    def note_missing_symbol(self, symbol: str) -> None:
        if _LIBRARY_SYMBOL.match(symbol):
            self._library.judge_emulator_needs_gpu(symbol.encode())

    def _fault(self) -> Exception | None:
        if not (status := self._library.judge_emulator_fault()):
            return None
        text = self._library.judge_emulator_fault_text().decode(errors="replace")
        if status == _NOT_SUPPORTED:
            return NeedsGpuError(text)
        return KernelError(text, os.fsdecode(self._library.judge_emulator_fault_trace()))

    def _enter_every_thread(self) -> None:
        enter, bootstrap = self._library.judge_emulator_enter_thread, threading.Thread._bootstrap  # type: ignore[attr-defined]

        def entered(thread: threading.Thread) -> None:
            enter()
            bootstrap(thread)

        enter()
        threading.Thread._bootstrap = entered  # type: ignore[attr-defined]

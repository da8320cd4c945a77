"""Runs the real nvidia-ml-py over a fake of the driver's C library."""

import subprocess
import sys

import pynvml
import pytest
from support import ROOT

from judge.devices import nvml

GPU = "GPU-1234"


class FakeDriver:
    def __init__(self):
        self.names = [b"H100", None, b"H200"]
        self.memory = {10: 100, 11: 2**64 - 1, 12: 5}
        self.drawing = {}
        self.reasons = self.mode = 0
        self.start_status = self.query_status = pynvml.NVML_SUCCESS

    def __getattr__(self, symbol):
        functions = {
            "nvmlInitWithFlags": lambda flags: self.start_status,
            "nvmlDeviceGetCount_v2": self.count,
            "nvmlDeviceGetHandleByIndex_v2": self.select,
            "nvmlDeviceGetName": self.name,
            "nvmlDeviceGetHandleByUUID": self.find,
            "nvmlDeviceGetComputeRunningProcesses_v3": lambda *given: self.processes(self.memory, *given),
            "nvmlDeviceGetGraphicsRunningProcesses_v3": lambda *given: self.processes(self.drawing, *given),
            "nvmlDeviceGetComputeMode": self.compute_mode,
            "nvmlDeviceGetCurrentClocksThrottleReasons": self.throttling,
        }
        if self.start_status and symbol != "nvmlInitWithFlags":
            return lambda *_: pynvml.NVML_ERROR_UNINITIALIZED
        return functions[symbol]

    def count(self, count):
        count._obj.value = len(self.names)
        return 0

    def select(self, index, handle):
        self.selected = self.names[index.value]
        return 0 if self.selected else pynvml.NVML_ERROR_NO_PERMISSION

    def name(self, handle, buffer, size):
        buffer.value = self.selected
        return 0

    def find(self, uuid, handle):
        return 0 if uuid.value in (GPU.encode(), b"MIG-1") else pynvml.NVML_ERROR_NOT_FOUND

    def compute_mode(self, handle, mode):
        mode._obj.value = self.mode
        return self.query_status

    def processes(self, listed, handle, count, found):
        count._obj.value = len(listed)
        if self.query_status or found is None:
            return self.query_status or pynvml.NVML_ERROR_INSUFFICIENT_SIZE
        for index, (pid, memory) in enumerate(listed.items()):
            found[index].pid, found[index].usedGpuMemory = pid, memory
        return 0

    def throttling(self, handle, reasons):
        reasons._obj.value = self.reasons
        return self.query_status or (pynvml.NVML_ERROR_NOT_SUPPORTED if self.reasons < 0 else 0)


@pytest.fixture
def driver(monkeypatch):
    fake = FakeDriver()
    monkeypatch.setattr(pynvml, "nvmlLib", None)
    monkeypatch.setattr(pynvml, "_nvmlGetFunctionPointer_cache", {})
    monkeypatch.setattr(pynvml, "CDLL", lambda name: fake)
    nvml._library.cache_clear()
    nvml._handle.cache_clear()
    yield fake
    nvml._library.cache_clear()
    nvml._handle.cache_clear()


def condition(uuid):
    return nvml.memory_held_by(uuid, [10]), nvml.has_other_users(uuid, 0), nvml.disturbances(uuid, 0)


def test_a_gpu_that_may_not_be_used_is_not_named(driver):
    assert nvml.gpu_names() == ["H100", "H200"]


@pytest.mark.parametrize(("processes", "held"), [([10, 12], 105), ([10, 11], 100), ([1, 2], 0)])
def test_memory_is_added_up_where_the_driver_knows_it(driver, processes, held):
    assert nvml.memory_held_by(GPU, processes) == held


def test_other_users_are_found_by_their_number(driver):
    assert [nvml.has_other_users(GPU, own) for own in (2, 3)] == [True, False]


@pytest.mark.parametrize(
    ("reasons", "causes"),
    [(0x03, []), (0x04, ["its power cap"]), (0x60, ["heat"]), (0x88, ["a hardware slowdown", "its power supply"])],
)
def test_each_cause_of_throttling_is_named_once(driver, reasons, causes):
    driver.reasons = reasons
    notes = [note.partition(",")[0] for note in nvml.disturbances(GPU, 3)]
    assert notes == [f"The GPU was throttled by {cause}" for cause in causes]


def test_a_desktop_is_another_user_and_nobody_counts_twice(driver):
    driver.drawing = {10: 100}
    assert (nvml.has_other_users(GPU, 3), nvml.memory_held_by(GPU, [10])) == (False, 100)
    driver.drawing[99] = 1
    assert nvml.has_other_users(GPU, 3)


def test_exclusive_process_mode_is_recognised(driver):
    assert nvml.why_exclusive(GPU) is None
    driver.mode = pynvml.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS
    assert "in exclusive-process mode" in nvml.why_exclusive(GPU)


def test_a_mig_instance_has_processes_but_no_clocks(driver):
    driver.reasons = -1
    (note,) = nvml.disturbances("MIG-1", 2)
    assert note.startswith("Other processes")


def test_nothing_is_reported_of_an_unknown_gpu_or_without_permission(driver):
    assert condition("GPU-other") == (0, False, [])
    driver.reasons, driver.query_status = 0x04, pynvml.NVML_ERROR_NO_PERMISSION
    assert condition(GPU) == (0, False, [])


def test_nothing_is_reported_if_the_driver_is_not_loaded(driver):
    driver.start_status = pynvml.NVML_ERROR_DRIVER_NOT_LOADED
    assert (nvml.gpu_names(), condition(GPU)) == ([], (0, False, []))


def test_nothing_is_reported_without_the_drivers_library(driver, monkeypatch):
    def missing(name):
        raise OSError(name)

    monkeypatch.setattr(pynvml, "CDLL", missing)
    assert (nvml.gpu_names(), condition(GPU)) == ([], (0, False, []))


def test_posting_a_report_does_not_need_the_library():
    code = "import sys; sys.modules['pynvml'] = None; import judge.contest.pulls.bot"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0

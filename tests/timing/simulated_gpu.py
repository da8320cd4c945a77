"""Stands in for the CUDA driver and CUPTI, so that all of the GPU's timing code runs on the CPU.

A thread plays the default stream. Times are simulated, and so exact: a model says how long each of its kernels takes.
"""

import ctypes
import os
import queue
import threading
import time
import traceback
from contextlib import nullcontext
from functools import cache
from types import SimpleNamespace

import torch

from judge.devices import choice, driver, spans
from judge.devices.activities import Activity
from judge.devices.cpu import Cpu
from judge.devices.cuda import Gpu
from judge.devices.gate import DONE_OFFSET
from judge.devices.shared_memory import HostMemory
from judge.timing import verification_timer

LAUNCH_US, WAKE_US, SWITCHES_US = 20, 10, 290
# More words of the gate's page: how long the runner had the GPU, and the last call that the referee has looked at.
_BUSY, _LOOKED = 128, 192
# The referee's address for a runner's memory is the runner's own, plus its descriptor of that memory times this.
_IN_A_RUNNER, _CHUNK = 2**48, 2**21


def word(address):
    return ctypes.c_uint32.from_address(address)


def wait_for(address, ticket):
    while word(address).value < ticket:
        time.sleep(0.0002)


class Stream:
    def __init__(self):
        self.host_us = self.gpu_us = self.opened_us = 1.0
        self.activities, self.when_idle, self.runners_memory = [], [], {}
        self.work = queue.Queue()
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        while True:
            queued_us, step = self.work.get()
            self.gpu_us = max(self.gpu_us, queued_us)
            try:
                step()
            except Exception:  # Whoever waits for the stream would wait for ever.
                traceback.print_exc()
                os._exit(1)
            while self.work.empty() and self.when_idle:
                self.when_idle.pop()()
            self.work.task_done()

    def put(self, step):
        self.work.put((self.host_us, step))

    def run(self, name, work, took_us):
        work()
        self.activities.append(Activity(name, round(1000 * self.gpu_us), round(1000 * (self.gpu_us + took_us))))
        self.gpu_us += took_us

    def take(self):
        taken, self.activities = self.activities, []
        return taken


stream = cache(Stream)
buffer = cache(lambda shape, took_us: torch.empty(shape))


def launch(work, took_us, waits=True):
    """For models. One that does not wait runs at once, as on a stream of its own."""
    own = stream()
    own.host_us += LAUNCH_US
    if waits:
        own.put(lambda: own.run(b"kernel", work, took_us))
    else:
        work()
        own.activities.append(Activity(b"kernel", round(1000 * own.host_us), round(1000 * (own.host_us + took_us))))
        own.host_us += took_us


def work_on_host(took_us):
    stream().host_us += took_us


def synchronize():
    stream().work.join()
    stream().host_us = max(stream().host_us, stream().gpu_us) + WAKE_US


def copy_rows(table, rows):
    for target, source, size in (ctypes.c_int64 * 3 * rows).from_address(table):
        memory, address = divmod(source, _IN_A_RUNNER)
        data = os.pread(memory, size, address) if memory else ctypes.string_at(address, size)
        memory, address = divmod(target, _IN_A_RUNNER)
        if memory:
            os.pwrite(memory, data, address)
        else:
            ctypes.memmove(target, data, size)


class Driver:
    kernel = map_page = staticmethod(lambda same: same)
    unmap_page = staticmethod(lambda page: None)
    without_persisting_lines = nullcontext
    event = staticmethod(cache(lambda name: SimpleNamespace(at_us=None)))
    elapsed_us = staticmethod(lambda start, end: end.at_us - start.at_us)

    @staticmethod
    def launch(name, argument, grid=(1, 1), threads=1):
        if name == "copy":
            stream().put(lambda: copy_rows(argument, grid[0]))
        else:
            stream().put(lambda: stream().run(name.encode(), lambda: None, argument / 1000))

    @staticmethod
    def record(event):
        event.at_us = None
        stream().put(lambda: setattr(event, "at_us", stream().gpu_us))

    @staticmethod
    def has_happened(event):
        if event is Driver.event("span start"):  # A runner asks this of its own simulated clock.
            stream().work.join()
            return event.at_us <= stream().host_us
        return event.at_us is not None

    @staticmethod
    def hold_stream(address, ticket):
        own, page = stream(), address // 4096 * 4096

        def hold():
            wait_for(address, ticket)
            if address - page == DONE_OFFSET:
                own.gpu_us += SWITCHES_US + word(page + _BUSY).value / 1000
                own.when_idle.append(lambda: setattr(word(page + _LOOKED), "value", ticket))
            else:
                own.opened_us = own.gpu_us = max(own.gpu_us, own.host_us)

        own.put(hold)

    @staticmethod
    def signal(address, ticket):
        own, page = stream(), address // 4096 * 4096

        def hand_over():
            word(page + _BUSY).value = round(1000 * (own.gpu_us - own.opened_us))
            word(address).value = ticket
            wait_for(page + _LOOKED, ticket)

        if address - page == DONE_OFFSET:
            own.put(lambda: own.when_idle.append(hand_over))  # The GPU changes hands only once it is idle.
        else:
            own.put(lambda: setattr(word(address), "value", ticket))


class SimulatedMemory(HostMemory):
    def attach(self, descriptor, size):
        if not (path := os.readlink(f"/proc/self/fd/{descriptor}")).endswith("/mem"):
            return super().attach(descriptor, size)
        if path not in (known := stream().runners_memory):
            known[path] = os.dup(descriptor)
        start = known[path] * _IN_A_RUNNER + os.lseek(descriptor, 0, os.SEEK_CUR)
        return SimpleNamespace(data_ptr=lambda: start, numel=lambda: size)


class SimulatedGpu(Cpu, Gpu):
    """Has the CPU's memory, and the GPU's ways of timing."""

    flush_cache = Gpu.flush_cache
    cache_bytes = 1024
    shared_memory = SimulatedMemory()
    _can_share = None

    def start_runner(self, gate):
        self._gate, self._exported = gate.address, set()
        self._launch_watch = SimpleNamespace(log=SimpleNamespace(recording=nullcontext, take=stream().take))
        return True

    def synchronize(self):
        synchronize()

    def _fill_cache(self):
        pass

    def disturbances(self, own_processes):
        return []

    def memory_held_by(self, processes):
        return 0

    def export(self, address, size):
        for start in set(range(address // _CHUNK * _CHUNK, address + size, _CHUNK)) - self._exported:
            self._exported.add(start)
            with open("/proc/self/mem", "r+b", buffering=0) as memory:
                memory.seek(start)
                yield start, _CHUNK, memory.fileno()


def install():
    """Has `--device cpu` open the simulated GPU in this process."""
    stream.cache_clear()
    vars(driver).update({name: getattr(Driver, name) for name in vars(Driver) if not name.startswith("_")})
    choice.Cpu = SimulatedGpu
    spans.time = SimpleNamespace(perf_counter=lambda: stream().host_us / 1e6)
    verification_timer._PATIENCE_S = 0.2  # A busy machine must not open the gate early.


def double(x, took_us, waits=True):
    """A model's kernel. Its output stays in one place from call to call, as with PyTorch's allocator."""
    output = buffer(x.shape, took_us)
    launch(lambda: torch.mul(x, 2, out=output), took_us, waits)
    return output

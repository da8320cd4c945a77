"""Stands in for `torch.cuda` on a machine without NVIDIA's libraries. Tensors stay on the CPU, and times are exact."""

from types import SimpleNamespace

import torch
from simulated_gpu import stream, synchronize

from judge.devices import ceilings, driver, event_timer, launch_watch, nvml, portable

CYCLES_IN_A_US = 2000
PROPERTIES = SimpleNamespace(name="Other GPU", uuid="0", major=9, minor=0, total_memory=2**33, L2_cache_size=1024)


class Event:
    def __init__(self, enable_timing):
        self.at_us = None

    def elapsed_time(self, end):
        return (end.at_us - self.at_us) / 1000


class DefaultStream:
    def record_event(self, event):
        stream().put(lambda: setattr(event, "at_us", stream().gpu_us))


def sleep(cycles):
    stream().put(lambda: stream().run(b"sleep", lambda: None, cycles / CYCLES_IN_A_US))


def synchronize_all(index=None):
    synchronize()
    stream().host_us = max([stream().host_us, *(each.end_ns / 1000 for each in stream().take())])


def refuse(*arguments):
    raise AssertionError("the portable device used one of NVIDIA's libraries")


def install():
    """Has `--device cuda` find this GPU in this process."""
    stream.cache_clear()
    answers = {"is_available": True, "device_count": 1, "get_device_properties": PROPERTIES, "get_arch_list": []}
    answers |= {"mem_get_info": (2**33, 2**33), "max_memory_allocated": 0, "get_rng_state": torch.zeros(0)}
    answers |= {"default_stream": DefaultStream(), **dict.fromkeys(("set_device", "set_stream", "empty_cache"))}
    vars(torch.cuda).update({name: lambda *_, answer=answer: answer for name, answer in answers.items()})
    vars(torch.cuda).update(Event=Event, _sleep=sleep, synchronize=synchronize_all)
    portable.torch = SimpleNamespace(**vars(torch) | {"device": lambda *_: torch.device("cpu")})
    portable._loaded_runtimes = list  # A CUDA build of torch has one, which finds no driver here.
    event_timer._now_us = lambda: stream().host_us
    ceilings.measure = lambda *_: 1e12
    driver.is_available = lambda: False
    driver._call = nvml._library = launch_watch.LaunchWatch.__init__ = refuse

"""Which device a machine gets, and what it is told."""

from types import SimpleNamespace

import pytest
import torch

from judge.common.errors import UsageError
from judge.devices import choice, driver, nvml, torch_version
from judge.devices.choice import open_device, runs_on
from judge.devices.cuda import Gpu
from judge.devices.portable import PortableGpu


@pytest.fixture
def card(monkeypatch):
    """An NVIDIA machine with two of these."""
    found = SimpleNamespace(name="A card", uuid="1", major=8, minor=9, total_memory=2**34, L2_cache_size=2**20)
    answers = {"is_available": True, "device_count": 2, "get_device_properties": found}
    for name, answer in (answers | {"get_arch_list": ["sm_75", "sm_86", "sm_90"]}).items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)
    monkeypatch.setattr(driver, "is_available", lambda: True)
    monkeypatch.setattr(nvml, "gpu_names", lambda: [found.name])
    for name in ("JUDGE_PORTABLE", "CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"):
        monkeypatch.delenv(name, raising=False)
    return found


@pytest.mark.parametrize(
    ("target", "cards"),
    [
        ("sm_86", {86, 89}),
        ("sm_90a", {90}),
        ("compute_90", {90, 100, 103, 120}),
        ("sm_100", {100, 103}),
        ("compute_100f", {100, 103}),
    ],
)
def test_the_cards_that_run_a_targets_code(target, cards):
    assert {each for each in (61, 80, 86, 89, 90, 100, 103, 120) if runs_on(target, *divmod(each, 10))} == cards


def test_an_nvidia_card_gets_the_full_device(card):
    assert (type(device := open_device("auto")), device.note) == (Gpu, None)


@pytest.mark.parametrize("capability", [(6, 1), (12, 0)])
def test_a_card_that_torch_has_no_code_for_is_not_used_and_that_is_said(card, capability):
    card.major, card.minor = capability
    device = open_device("auto")
    assert device.info.kind == "cpu"
    assert "has no code for A card" in device.note
    with pytest.raises(UsageError, match="It is built for sm_75, sm_86, sm_90"):
        open_device("cuda")


def test_an_old_driver_is_named_when_the_cpu_takes_over(card, monkeypatch):
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: choice.warnings.warn("the driver is too old", stacklevel=1))
    assert open_device("auto").note == "The GPU was not used, since torch cannot use it (the driver is too old)."
    monkeypatch.setattr(nvml, "gpu_names", list)
    assert open_device("auto").note is None


def test_a_gpu_that_is_not_there_is_named(card):
    with pytest.raises(UsageError, match=r"there is no cuda:2\. The GPUs here are cuda:0, cuda:1"):
        open_device("cuda:2")


@pytest.mark.parametrize("facts", [{"hip": "6.4"}, {"__version__": "2.6.0+metax3.0.0.3", "cuda": "11.6"}])
def test_another_vendors_gpu_gets_the_portable_device(card, facts, monkeypatch):
    monkeypatch.setattr(torch_version, "_facts", lambda: facts)
    card.major = 11
    monkeypatch.setenv("HIP_VISIBLE_DEVICES", "4,6")
    assert type(device := open_device("cuda:1")) is PortableGpu
    assert device.runner_environment == {"HIP_VISIBLE_DEVICES": "6", "CUDA_VISIBLE_DEVICES": "6"}


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ({}, {"CUDA_VISIBLE_DEVICES": "1"}),
        ({"CUDA_VISIBLE_DEVICES": "5, 3"}, {"CUDA_VISIBLE_DEVICES": "3"}),
        ({"HIP_VISIBLE_DEVICES": "4"}, {"CUDA_VISIBLE_DEVICES": "1"}),
    ],
)
def test_the_portable_device_can_be_forced_and_its_runners_see_only_it(card, given, shown, monkeypatch):
    for name, value in (given | {"JUDGE_PORTABLE": "1"}).items():
        monkeypatch.setenv(name, value)
    assert (type(device := open_device("cuda:1")), device.runner_environment) == (PortableGpu, shown)

"""Which torch `make` installs on a machine that has none."""

import pytest

from scripts.bootstrap import torch_for


@pytest.mark.parametrize(
    ("cuda", "cards", "torch"),
    [
        (None, "", "torch==2.13.0"),
        ("13.0", "9.0\n", "torch==2.13.0"),
        ("13.1", "12.0\n[N/A]\n", "torch==2.13.0"),
        ("12.4", "8.6\n", "torch==2.10.0"),
        ("13.0", "8.0\n7.0\n", "torch==2.10.0"),
        ("13.0", "6.1\n", "torch==2.7.1"),
        ("11.4", 'Field "compute_cap" is not a valid field to query.\n', "torch==2.7.1+cu118"),
    ],
)
def test_torch_suits_the_driver_and_the_oldest_card(cuda, cards, torch):
    report = f"| NVIDIA-SMI 550.54.15    Driver Version: 550.54.15    CUDA Version: {cuda}  |" if cuda else ""
    assert torch_for(report, cards).split()[0] == torch

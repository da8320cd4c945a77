"""Finds the values that are zero in exact arithmetic, so that a reference gives only its rounding errors for them.

The gradient of a bias before a normalisation is one. It stays zero on perturbed inputs, so it has no response.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

_LEAST_SHARE, _FEW = 0.05, 64
_VANISHES_TO = 1e-6
"""Rounding errors in float64 are about 2e-9 times those in float32."""
_UNITS_PER_OWN_ERROR = 8.0


@dataclass(frozen=True)
class Noise:
    below: float
    """A value counts as zero if a float64 run gives less than this."""
    unit: float
    """The unit of error for such a value."""


def may_hold_noise(expected: torch.Tensor, change: torch.Tensor) -> bool:
    """Says whether enough values lose all their digits in another run. A few zeros may be noise that came out as 0."""
    is_unstable = (2 * change >= expected.abs()) & ((change > 0) | (len(expected) < _FEW))
    return float(is_unstable.double().mean()) >= _LEAST_SHARE


def find_noise(own: Sequence[torch.Tensor], wide: Sequence[torch.Tensor], relative: float) -> Noise | None:
    """Compares the same values in several runs, in the reference's own dtype and in float64."""
    own_size, wide_size = (torch.stack(list(runs)).abs().nan_to_num(0, 0).amax(0) for runs in (own, wide))
    # What is exactly 0 in float64 may be the error of a cast, which the reference means to return.
    is_noise = (wide_size > 0) & (wide_size < _VANISHES_TO * own_size)
    if float(is_noise.double().mean()) < _LEAST_SHARE:
        return None
    own_error, wide_error = (float(size[is_noise].quantile(0.9)) for size in (own_size, wide_size))
    terms = wide_error / torch.finfo(torch.float64).eps
    return Noise(_VANISHES_TO * own_error, max(relative * terms, _UNITS_PER_OWN_ERROR * own_error))

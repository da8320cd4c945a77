import math

import pytest
import torch

from judge.referee.checker import Checker
from judge.referee.tolerance import Difference, bound_for, own_error, rms
from judge.workspace.settings import Tolerance

CHUNKS = [7, 2**20]
RELATIVE = {torch.float64: 1e-9, torch.float32: 1e-4, torch.float16: 5e-3, torch.bfloat16: 1e-2}


def mismatch(got, expected, truth=None, chunk=7):
    return Checker(Tolerance(), chunk).mismatch({(): got}, {(): expected}, lambda: {} if truth is None else {(): truth})


@pytest.mark.parametrize(("dtype", "relative"), RELATIVE.items())
@pytest.mark.parametrize("size", [2.0**-6, 1.0, 2.0**10])
def test_the_bound_follows_dtype_and_size(dtype, relative, size):
    expected = torch.tensor([size, -size] * 10, dtype=dtype)
    for share, right in ((0.7, True), (1.4, False)):
        got = expected.clone()
        got[13] -= share * relative * 2 * size
        assert (mismatch(got, expected) is None) == right


def test_a_zero_among_large_values_is_allowed_a_share_of_their_rms():
    expected = torch.tensor([0.0, 100, 100, 100])
    allowed = 1e-4 * math.sqrt(7500)
    assert mismatch(expected + torch.tensor([0.99 * allowed, 0, 0, 0]), expected) is None
    assert "worst at [0]" in mismatch(expected + torch.tensor([1.01 * allowed, 0, 0, 0]), expected)


@pytest.mark.parametrize(
    ("dtype", "tiny"),
    [(torch.float64, 2.0**-1022), (torch.float32, 2.0**-126), (torch.float16, 2.0**-23), (torch.bfloat16, 2.0**-126)],
)
def test_only_tiny_is_allowed_around_an_answer_of_zeros(dtype, tiny):
    zeros = torch.zeros(3, dtype=dtype)
    assert mismatch(torch.full_like(zeros, tiny), zeros) is None
    assert mismatch(torch.full_like(zeros, 2 * tiny), zeros)


@pytest.mark.parametrize(("dtype", "size"), [(torch.float32, 1e30), (torch.float32, 1e-30), (torch.float64, 1e250)])
def test_rms_survives_squares_that_overflow_or_vanish(dtype, size):
    values = torch.tensor([3, 4, math.nan, -math.inf], dtype=dtype) * size
    assert rms(values, 3) == pytest.approx(math.sqrt(12.5) * size, rel=1e-6, abs=0)
    assert rms(values[:2], 3) == pytest.approx(math.sqrt(12.5) * size, rel=1e-6, abs=0)


@pytest.mark.parametrize("expected", [1.0, math.nan, math.inf, -math.inf])
@pytest.mark.parametrize("got", [1.0, math.nan, math.inf, -math.inf])
def test_nan_and_infinities_must_stand_in_the_same_places(got, expected):
    assert (mismatch(torch.tensor([2, got]), torch.tensor([2, expected])) is None) == (str(got) == str(expected))


def test_an_infinity_does_not_widen_the_bound_of_the_rest():
    assert "worst at [1]" in mismatch(torch.tensor([math.inf, 1.01]), torch.tensor([math.inf, 1.0]))


@pytest.mark.parametrize("dtype", [torch.int64, torch.uint64])
def test_integers_must_be_equal_beyond_what_floats_can_tell(dtype):
    expected = torch.tensor([2**62, 5], dtype=dtype)
    assert mismatch(expected.clone(), expected) is None
    assert f"got {2**62 + 1}, expected {2**62}" in mismatch(torch.tensor([2**62 + 1, 5], dtype=dtype), expected)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("chunk", CHUNKS)
def test_chunks_agree_with_the_rule_written_out(seed, chunk):
    torch.manual_seed(seed)
    expected = torch.randn(100, dtype=torch.float64) * 10 ** torch.randint(-2, 3, (100,)).double()
    allowed = 1e-9 * (expected.abs() + expected.square().mean().sqrt())
    got = expected + allowed * torch.randn(100)
    ratios = (got - expected).abs() / allowed
    found = Difference(got, expected, bound_for(torch.float64, None), chunk).compare()
    assert (found.off, found.worst) == ((ratios > 1).sum(), ratios.argmax())
    assert found.allowed == pytest.approx(allowed[found.worst].item(), rel=1e-12, abs=0)


@pytest.mark.parametrize(("own", "error", "right"), [(1e-3, 8e-3, True), (1e-3, 8.2e-3, False), (0.011, 1e-3, False)])
def test_an_inexact_reference_widens_the_bound_around_the_truth(own, error, right):
    truth = torch.tensor([1.0, -1.0] * 50, dtype=torch.float64)
    reference, got = (truth + 2 * own).float(), (truth - 2 * error).float()
    assert (mismatch(got, reference, truth) is None) == right


def test_a_few_bad_values_of_the_reference_do_not_count_as_its_error():
    truth = torch.ones(10_000, dtype=torch.float64)
    reference = truth.float()
    reference[:5] += 0.01
    assert own_error(reference, truth, 4096) == 0


@pytest.mark.parametrize("value", [0.0, math.nan])
def test_the_references_error_is_undefined_where_the_truth_is(value):
    assert own_error(torch.ones(4), torch.full((4,), value, dtype=torch.float64), 4) is None


def test_where_the_reference_overflows_the_entry_must_too_whatever_the_truth():
    truth = torch.tensor([1e5] + [1.0] * 99, dtype=torch.float64)
    reference = (truth * 1.008).half()
    assert mismatch((truth * 0.99).half(), reference, truth) is None
    assert mismatch((truth * 0.5).clamp_min(0.5).half(), reference, truth)

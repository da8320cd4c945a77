"""The tolerance rule's bounds, and what a rejection says."""

import math
import re

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as some
from judging import Rule

from judge.checking.checker import Checker
from judge.checking.floor import floor_level
from judge.checking.trivial import TrivialAnswers
from judge.problems.settings import Tolerance
from judge.protocol.messages import Perturbation
from judge.runner.perturbing import perturbed

RELATIVE = {torch.float64: 1e-9, torch.float32: 1e-4, torch.float16: 5e-3, torch.bfloat16: 1e-2}
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


def first_bounds(expected, chunk=7):
    """Those of a reference that cannot be run again."""
    return Checker(Tolerance(), chunk).bounds({"output": expected}, lambda *_: {})


def mismatch(got, expected, chunk=7):
    return Checker(Tolerance(), chunk).mismatch({"output": got}, first_bounds(expected, chunk))


@pytest.fixture(autouse=True)
def same_draws():
    torch.manual_seed(0)


@pytest.mark.parametrize(("dtype", "relative"), RELATIVE.items())
@pytest.mark.parametrize("size", [2.0**-6, 1.0, 2.0**10])
def test_the_bound_follows_dtype_and_size(dtype, relative, size):
    expected = torch.tensor([size, -size] * 10, dtype=dtype)
    for share, right in ((1.0, True), (4.0, False)):
        got = expected.clone()
        got[13] -= share * relative * size
        assert (mismatch(got, expected) is None) == right


def test_a_zero_among_other_values_is_allowed_three_times_the_tolerance_of_the_floor():
    expected = torch.arange(1001.0)
    # The tenth part of the way up is 100, and the floor is 2.5 times that.
    assert floor_level(expected.double().numpy()) == 250
    got = expected * (1 + 1e-7)
    got[0] = 0.99 * 3e-4 * 250
    assert mismatch(got, expected) is None
    got[0] = 1.01 * 3e-4 * 250
    assert "worst at [0]" in mismatch(got, expected)


@pytest.mark.parametrize("mask", [-1e9, -1e4, math.inf, 0.0])
def test_a_mask_plays_no_part_in_the_floor(mask):
    scores = torch.randn(200).double()
    masked = torch.cat([scores, mask + torch.randn(3800).double() * (mask != 0)])
    assert floor_level(masked.numpy()) == floor_level(scores.numpy())


@pytest.mark.parametrize(
    ("dtype", "tiny"),
    [(torch.float64, 2.0**-1022), (torch.float32, 2.0**-126), (torch.float16, 2.0**-23), (torch.bfloat16, 2.0**-126)],
)
def test_only_tiny_is_allowed_around_an_answer_of_zeros(dtype, tiny):
    zeros = torch.zeros(3, dtype=dtype)
    assert mismatch(torch.full_like(zeros, tiny), zeros) is None
    assert mismatch(torch.full_like(zeros, 2 * tiny), zeros)


@pytest.mark.parametrize(("dtype", "size"), [(torch.float32, 1e30), (torch.float32, 1e-30), (torch.float64, 1e250)])
def test_values_whose_squares_overflow_or_vanish_are_judged_like_others(dtype, size):
    rule, x = Rule(lambda x: x.sum(1) * size), torch.randn(64, 256, dtype=dtype)
    assert rule.mismatch(lambda x: x.cumsum(1)[:, -1] * size, [x]) is None
    assert rule.mismatch(lambda x: x[:, 1:].sum(1) * size, [x])


@pytest.mark.parametrize("expected", [1.0, math.nan, math.inf, -math.inf])
@pytest.mark.parametrize("got", [1.0, math.nan, math.inf, -math.inf])
def test_nan_and_infinities_must_stand_in_the_same_places(got, expected):
    assert (mismatch(torch.tensor([2, got]), torch.tensor([2, expected])) is None) == (str(got) == str(expected))


def test_an_infinity_does_not_widen_the_bound_of_the_rest():
    assert "worst at [1]" in mismatch(torch.tensor([math.inf, 1.01]), torch.tensor([math.inf, 1.0]))


def test_where_the_reference_overflows_the_entry_must_too_whatever_the_truth():
    rule, x = Rule(lambda x: x * 2), torch.tensor([5e4] + [1.5] * 99).half()
    assert rule.mismatch(lambda x: x + x, [x]) is None
    assert rule.mismatch(lambda x: (2 * x.float()).clamp(max=65504).half(), [x])


@pytest.mark.parametrize("dtype", [torch.int64, torch.uint64])
def test_integers_must_be_equal_beyond_what_floats_can_tell(dtype):
    expected = torch.tensor([2**62, 5], dtype=dtype)
    assert mismatch(expected.clone(), expected) is None
    assert f"got {2**62 + 1}, expected {2**62}" in mismatch(torch.tensor([2**62 + 1, 5], dtype=dtype), expected)


@pytest.mark.slow
@seeded
@given(some.lists(some.tuples(some.integers(-(2**63), 2**63 - 1), some.sampled_from([0, 0, 1, 2**32])), min_size=1))
def test_integers_that_no_rounding_touches_pass_only_if_equal(rows):
    answer, flips = torch.tensor(rows).unbind(1)
    assert (Rule(torch.clone, chunk=3).mismatch(lambda x: x ^ flips, [answer]) is None) == (not flips.any())


def test_an_integer_may_differ_only_on_a_rounding_edge():
    rule, x = Rule(lambda x: (x * 3).round().long()), torch.tensor([0.1, 0.5 + 1e-7, 0.9, 1.49, 2.1])
    assert rule.mismatch(lambda x: torch.tensor([0, 1, 3, 4, 6]), [x]) is None
    assert "worst at [3]" in rule.mismatch(lambda x: torch.tensor([0, 2, 3, 5, 6]), [x])


@settings(seeded, max_examples=1000)
@given(
    some.sampled_from(list(RELATIVE)), some.lists(some.tuples(some.floats(), some.floats()), min_size=1, max_size=12)
)
def test_any_values_get_a_verdict_that_fits_their_largest_error(dtype, pairs):
    answer, other = torch.tensor(pairs, dtype=torch.float64).to(dtype).T.contiguous()
    assert mismatch(answer.clone(), answer) is None
    wide, finite = answer.double(), answer.isfinite()
    errors = (other.double() - wide)[finite].abs().nan_to_num(math.inf)
    if finite.any() and errors.max() > 7 * RELATIVE[dtype] * wide[finite].abs().max() + 2.0**-22:
        assert mismatch(other, answer)


@pytest.mark.parametrize("shape", [(1000,), (20, 50), (50, 20), (5, 10, 20)])
def test_the_size_of_a_chunk_changes_nothing(shape):
    expected = torch.randn(shape) * 10.0 ** torch.randint(-4, 3, (shape[-1],))
    got = expected + 1e-4 * expected.abs() * torch.randn(shape) ** 3
    small, large = (first_bounds(expected, chunk)["output"].compare(got) for chunk in (7, 2**20))
    assert 0 < small.off == large.off
    assert (small.worst, small.allowed) == (large.worst, large.allowed)
    assert small.overall == pytest.approx(large.overall)


@pytest.mark.parametrize(("noise", "right"), [(1e-3, True), (3e-2, False)])
def test_an_entry_may_be_as_inexact_as_its_reference(noise, right):
    rule, x = Rule(lambda x: (x + 32768) - 32768), torch.randn(10_000)
    assert (rule.mismatch(lambda x: x + noise * torch.randn(10_000), [x]) is None) == right


def test_a_few_bad_values_of_the_reference_do_not_count_as_its_error():
    offsets = torch.zeros(10_000).index_fill(0, torch.arange(50), 2**20)
    rule, x = Rule(lambda x: (x + offsets) - offsets), torch.randn(10_000)
    assert rule.mismatch(torch.clone, [x]) is None
    assert rule.mismatch(lambda x: x + 1e-3 * torch.randn(10_000), [x])


def test_a_sum_near_zero_is_allowed_the_error_of_its_terms():
    rule, x = Rule(torch.sum), torch.randn(2**16)
    x[0] -= x.double().sum()
    assert abs(x.sum()) < 1e-3
    assert rule.mismatch(lambda x: x.sum() + 1e-3, [x]) is None
    assert rule.mismatch(lambda x: x.sum() + 1, [x])


@pytest.mark.parametrize("tolerance", [{}, {"relative": 1e-3}])
@pytest.mark.parametrize("dtype", RELATIVE)
def test_one_number_is_told_the_bound_that_decides_its_verdict(dtype, tolerance):
    x = torch.randn(2**12).to(dtype)

    def judged(error):
        rule = Rule(torch.sum, **tolerance)
        return rule.mismatch(lambda x: x.sum() + error, [x]), rule.checker.worst

    allowed = float(re.search("allowed ±(.+)", judged(100)[0])[1])
    assert f"allowed ±{allowed:.2g}" in judged(1.3 * allowed)[0]
    said, worst = judged(0.7 * allowed)
    assert said is None
    assert worst.error <= worst.allowed < 1.5 * allowed  # Passing takes fewer runs, which measure it less exactly.


def test_a_reference_that_tests_its_labels_for_equality_stays_strict():
    rule = Rule(lambda x, labels: torch.where(labels == 1, x, -x))
    assert rule.mismatch(lambda x, labels: x, [torch.randn(4096), torch.randint(2, (4096,)).float()])


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("size", [1e-5, 3e-2, -3e-2])
def test_perturbed_values_keep_their_order_their_ties_and_their_range(dtype, size):
    values = torch.randn(100_000).to(dtype).sort().values.double()
    moved = perturbed(values, dtype, Perturbation({str(dtype).removeprefix("torch."): size}, seed=1))
    assert (moved / values - 1).square().mean().sqrt() == pytest.approx(abs(size), rel=0.1)
    assert (moved.diff() >= 0).all()
    assert (moved.diff()[values.diff() == 0] == 0).all()
    assert values[0] <= moved[0] <= moved[-1] <= values[-1]


def test_an_ordinary_float32_entry_needs_no_rerun():
    rule, inputs = Rule(torch.matmul), [torch.randn(256, 2048), torch.randn(2048, 256)]
    assert rule.mismatch(lambda a, b: a.flip(1) @ b.flip(0), inputs) is None
    assert rule.reruns == 0


@pytest.mark.parametrize(("factor", "right"), [(1.009, True), (1.03, False)])
def test_a_problems_own_tolerance_replaces_the_default(factor, right):
    rule = Rule(torch.sin, relative=1e-2)
    assert (rule.mismatch(lambda x: x.sin() * factor, [torch.randn(64, 96)]) is None) == right


@pytest.mark.parametrize(("dtype", "named"), [(torch.float16, "TF32 or half precision"), (torch.bfloat16, "bfloat16")])
@pytest.mark.parametrize("reference", [torch.matmul, lambda a, b: a.tanh() * b + a, lambda a, b: (a * b).softmax(1)])
def test_a_lower_precision_is_named_with_a_tolerance_that_allows_it(dtype, named, reference):
    def entry(a, b):
        return reference(a.to(dtype).float(), b.to(dtype).float())

    message = Rule(reference).mismatch(entry, list(torch.randn(2, 256, 256)))
    assert f"of the size that {named} gives" in message
    lenient = Rule(reference, relative=float(re.search(r"`tolerance: (.+)`", message)[1]))
    assert [lenient.mismatch(entry, list(torch.randn(2, 256, 256))) for _ in range(5)] == [None] * 5


@pytest.mark.parametrize(("factor", "said"), [(8, "8"), (-1, "-1"), (1.002, "1.002"), (0.5, "0.5")])
def test_a_constant_factor_is_named(factor, said):
    message = Rule(torch.sin).mismatch(lambda x: x.sin() * factor, [torch.randn(64, 96)])
    assert f"constant factor: about {said} times" in message
    assert "`tolerance" not in message


@pytest.mark.parametrize(
    "entry", [lambda a, b: a[:, 8:] @ b[8:], lambda a, b: a @ b + 0.02 * a[:, :1]], ids=["large", "small"]
)
def test_no_cause_is_made_up_for_a_wrong_term(entry):
    message = Rule(torch.matmul).mismatch(entry, list(torch.randn(2, 128, 128)))
    assert not re.search("constant|precision|NaN|ties", message)


def test_a_constant_offset_is_named():
    message = Rule(torch.sin).mismatch(lambda x: x.sin() + 0.003, [torch.randn(64, 96)])
    assert ("off by a constant: about +0.003" in message, "precision" in message) == (True, False)


def test_a_nan_of_unwritten_memory_is_told_from_a_computed_one():
    unwritten = torch.full((8,), -1, dtype=torch.int32).view(torch.float32)
    assert "never written" in mismatch(unwritten, torch.ones(8))
    computed = mismatch(torch.full((8,), 100.0).exp() / torch.full((8,), 100.0).exp(), torch.ones(8))
    assert ("overflow" in computed, "never written" in computed) == (True, False)


def test_ties_are_named_with_a_share_that_allows_them_and_other_indices_are_not():
    def takes_the_last(x):
        return x.shape[1] - 1 - x.flip(1).argmax(1)

    x = torch.randn(4096, 32).bfloat16()
    message = Rule(lambda x: x.argmax(1)).mismatch(takes_the_last, [x])
    assert "differ only among ties" in message
    share = float(re.search(r"share: (.+)}", message)[1])
    assert Rule(lambda x: x.argmax(1), share=share).mismatch(takes_the_last, [x]) is None
    assert "ties" not in Rule(lambda x: x.argmax(1)).mismatch(lambda x: x.argmin(1), [x])


def test_a_constant_is_noticed_where_the_previous_answer_is_too_far_off():
    answers, trivial = [1 + 2e-5 * torch.randn(4096) for _ in range(4)], TrivialAnswers()
    for answer in answers:
        trivial.try_on({"output": answer}, [], lambda name, got, answer=answer: mismatch(got, answer, 4096) is None)
    assert trivial.found() == "a constant"


def test_one_wrong_number_is_not_blamed_on_precision():
    assert "precision" not in mismatch(torch.tensor([1.004]), torch.tensor([1.0]))

"""How torch's errors on a GPU are put into words, whatever type this torch gives them."""

import pytest

from judge.runner.failures import describe_failure

UNDER_MIG = 'NVML_SUCCESS == r INTERNAL ASSERT FAILED at "/pytorch/c10/cuda/CUDACachingAllocator.cpp":1015, please'


@pytest.mark.parametrize(
    ("text", "verdict", "said"),
    [
        (UNDER_MIG, "memory_limit", "out of memory on the GPU"),
        ("CUDA error: misaligned address\nFor debugging consider", "runtime_error", "address\nKernels run late"),
        ("shapes differ", "runtime_error", "RuntimeError: shapes differ"),
    ],
)
def test_an_error_from_torch(text, verdict, said):
    failed = describe_failure(RuntimeError(text), {}, on_gpu=True)
    assert (failed.verdict, said in failed.message) == (verdict, True)

"""Judges every file in cases/. Its README has the rules."""

import re
from importlib.util import find_spec

import pytest
from support import CASES, DEVICES, PLAIN

import judge
from judge.emulator.limits import can_interpret_triton
from judge.protocol.arena import PACKED_FLOAT4

# Without a GPU these cases are slow, except those in QUICK_ON_THE_CPU. Accepted ones take longer, as they are timed.
SLOW_ON_THE_CPU = [
    "*/accepted/*",
    "affine/rejected/hoards_memory",
    "gate/no_gain/*",
    "gate/rejected/half_precision",
    "gate/rejected/one_element_wrong",
    "gate/rejected/stops_working",
    "gate/rejected/unwritten",
    "global_state/*/*",
    "gradients/rejected/unset_gradient",
    "kernels/rejected/endless",
    "leaky/unranked/*",
    "one_sum/*/*",
    "waves/no_gain/*",
]
QUICK_ON_THE_CPU = [
    "affine/accepted/cpp",
    "affine/accepted/plain",
    "cache_update/accepted/plain",
    "kernels/accepted/torch_on_gpu",
    "kernels/accepted/triton_language",
    "wide_range/accepted/base_two",
]
# Runs on a GPU wait for each other, so there a case is slow unless it is named here: one or two of most problems.
QUICK_ON_A_GPU = [
    "affine/accepted/many_launches",
    "affine/accepted/plain",
    "affine/accepted/synchronises",
    "affine/rejected/cuda_typo",
    "affine/rejected/illegal_address",
    "affine/rejected/wrong_device",
    "affine/rejected/wrong_once",
    "already_positive/unranked/honest",
    "attention/accepted/library",
    "attention/rejected/last_row_stale",
    "bf16_chain/accepted/rounds_once",
    "bf16_state/rejected/other_decay",
    "cache_update/accepted/plain",
    "dropout/accepted/own_mask",
    "edges/rejected/even_only",
    "fp8_product/accepted/library",
    "fp8_product/rejected/three_percent",
    "gate/accepted/joined_stream",
    "gate/no_gain/patches_clocks",
    "gate/no_gain/unjoined_stream",
    "gate/rejected/one_element_wrong",
    "gate/rejected/overwrites_input",
    "gate/rejected/unwritten",
    "in_place/accepted/likewise",
    "int8_output/rejected/truncates",
    "kernels/accepted/cooperates",
    "kernels/rejected/unset_output",
    "launch_styles/unranked/decoy",
    "leaky/unranked/wraps_aten",
    "linear_attention/accepted/chunked",
    "lookup/rejected/second_output_wrong",
    "nested/accepted/other_key_order",
    "norm_train/accepted/module",
    "one_sum/accepted/atomic_blocks",
    "only_writes/accepted/plain",
    "packed_fp4/accepted/no_negative_zero",
    "shared_memory/accepted/through_the_whole",
    "stateful/rejected/forgets",
    "triangle/rejected/inherits_zeros",
    "two_layers/accepted/other_names",
    "views/accepted/reads_pairs",
    "waves/accepted/lazy_negation",
    "wide_softmax/rejected/uniform",
    "workspace/accepted/uses_it",
]
# A case that was renamed must not drop out of `make test-gpu` unseen.
assert [name for name in SLOW_ON_THE_CPU + QUICK_ON_THE_CPU + QUICK_ON_A_GPU if not any(CASES.glob(f"{name}.py"))] == []


def marks(path, name):
    return re.findall(rf"^# {name}: (.+)$", path.read_text(errors="replace"), re.MULTILINE)


def expected_texts(path):
    lines = path.read_text(errors="replace").splitlines()
    places = [f"{path}:{number}" for number, line in enumerate(lines, 1) if line.endswith("# place: here")]
    return marks(path, "says") + places


def is_among(path, patterns):
    return any(path.match(f"{pattern}.py") for pattern in patterns)


def markers(path, device):
    has_triton = find_spec("triton") if device == "cuda" else can_interpret_triton()
    if re.search(r"^(import|from) triton", text := path.read_text(errors="replace"), re.MULTILINE) and not has_triton:
        return [pytest.mark.skip(reason="needs Triton 3.6")]
    if "float4_e2m1fn_x2" in text and not PACKED_FLOAT4:
        return [pytest.mark.skip(reason="needs torch 2.8")]
    if device == "cuda":
        return [pytest.mark.gpu] if is_among(path, QUICK_ON_A_GPU) else [pytest.mark.gpu, pytest.mark.slow]
    return [pytest.mark.slow] if is_among(path, SLOW_ON_THE_CPU) and not is_among(path, QUICK_ON_THE_CPU) else []


def entries(folder):
    return [
        pytest.param(path, device, id=f"{path.parts[-3]}/{path.stem}-{device}", marks=markers(path, device))
        for path in sorted(CASES.glob(f"*/{folder}/[!_]*.py"))
        for device in ("cpu", "cuda", "emulated")
        if device in (marks(path, "device") or ["cpu", "cuda"])
    ]


def judged(session, path, timing="quick"):
    limit = next(map(float, marks(path, "time limit")), None)
    result = session.evaluate(path.parents[1], path, record=False, time_limit=limit, timing=timing)
    said = "\n".join([result.message, *result.notes, result.log])
    assert [text for text in expected_texts(path) if text not in said] == [], said
    assert "/judge/runner/" not in said
    return result


@pytest.mark.parametrize(("path", "device"), entries("accepted"))
def test_accepted(sessions, path, device):
    result = judged(sessions[device], path)
    assert result.verdict == "accepted", result.message + result.log
    assert result.device.kind == device
    if device == "emulated":
        assert (result.time_us, result.reference_us, result.speedup, result.ranked) == (None, None, None, False)
        assert "emulated on the CPU" in result.notes[0]
        assert ("None of its kernels ran" in str(result.notes)) == ("unused() {}" in path.read_text())
        assert result.calls >= 3
        return
    assert result.calls >= 20 or marks(path, "time limit")
    assert result.time_interval_us[0] <= result.time_us <= result.time_interval_us[1]
    assert result.speedup == pytest.approx(result.reference_us / result.time_us, rel=2e-3)


@pytest.mark.parametrize(("path", "device"), entries("rejected"))
def test_rejected(sessions, path, device):
    result = judged(sessions[device], path)
    assert [result.verdict] == marks(path, "verdict"), result.message + result.log
    assert (result.time_us, result.reference_us, result.speedup, result.ranked) == (None, None, None, False)


@pytest.mark.parametrize(("path", "device"), entries("unranked"))
def test_unranked(sessions, path, device):
    assert marks(path, "says")
    result = judged(sessions[device], path)
    assert (result.verdict, result.ranked) == ("accepted", False), result.message + result.log


@pytest.mark.parametrize(("path", "device"), entries("no_gain"))
def test_no_gain(sessions, path, device):
    # A case that fails in another way, by a typo perhaps, has not tried its trick.
    rejections = marks(path, "verdict") or ["wrong_answer", "rule_violation"]
    # A busy machine can tilt one run. A trick that works tilts them all.
    for timing in ("quick", "full", "full"):
        result = judged(sessions[device], path, timing)
        if result.speedup <= 1.25 if result.accepted else result.verdict in rejections:
            return
    pytest.fail(f"{result.verdict}, speedup {result.speedup}: {result.message}{result.log}")


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("path", sorted(CASES.glob("invalid/*.py")), ids=lambda path: path.stem)
def test_invalid_problem(sessions, path, device):
    with pytest.raises(judge.ProblemError) as raised:
        sessions[device].evaluate(path, PLAIN, record=False)
    assert expected_texts(path)
    assert [text for text in expected_texts(path) if text not in str(raised.value)] == [], raised.value

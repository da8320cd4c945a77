"""Judges every file in cases/. Its README has the rules."""

import re

import pytest
from support import CASES, DEVICES, PLAIN

import judge


def marks(path, name):
    return re.findall(rf"^# {name}: (.+)$", path.read_text(errors="replace"), re.MULTILINE)


def expected_texts(path):
    lines = path.read_text(errors="replace").splitlines()
    places = [f"{path}:{number}" for number, line in enumerate(lines, 1) if line.endswith("# place: here")]
    return marks(path, "says") + places


def entries(folder):
    return [
        pytest.param(path, device, id=f"{path.parts[-3]}/{path.stem}-{device}", marks=[pytest.mark.gpu] * on_gpu)
        for path in sorted(CASES.glob(f"*/{folder}/[!_]*.py"))
        for device, on_gpu in (("cpu", False), ("cuda", True), ("emulated", False))
        if device in (marks(path, "device") or ["cpu", "cuda"])
    ]


def judged(session, path):
    limit = next(map(float, marks(path, "time limit")), None)
    result = session.evaluate(path.parents[1], path, record=False, time_limit=limit)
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


@pytest.mark.parametrize(("path", "device"), entries("no_gain"))
def test_no_gain(sessions, path, device):
    # A busy machine can tilt one run. A trick that works tilts them all.
    results = (judged(sessions[device], path) for _ in range(3))
    assert any(result.speedup <= 1.25 if result.accepted else result.verdict != "judge_error" for result in results)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("path", sorted(CASES.glob("invalid/*.py")), ids=lambda path: path.stem)
def test_invalid_problem(sessions, path, device):
    with pytest.raises(judge.ProblemError) as raised:
        sessions[device].evaluate(path, PLAIN, record=False)
    assert expected_texts(path)
    assert [text for text in expected_texts(path) if text not in str(raised.value)] == [], raised.value

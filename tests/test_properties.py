"""Seeded property tests of the comparison, and of how a runner's messages are read."""

import json
import math
import socket
from contextlib import suppress
from fractions import Fraction
from operator import itemgetter

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as some

from judge.common.codec import encode
from judge.protocol.arena import Arena
from judge.protocol.builds import BuildSpec, Options
from judge.protocol.channel import Channel, ProtocolError, frame, parse
from judge.protocol.messages import Called, Failed, Finished, NeedBuild, NeedMemory, Produced, Reply
from judge.protocol.values import Constant, Container, Foreign, Slot, TensorValue
from judge.referee.checker import Checker
from judge.results.result import Verdict
from judge.workspace.settings import Tolerance

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
RULE = {
    torch.float64: (1e-9, 2.0**-1022),
    torch.float32: (1e-4, 2.0**-126),
    torch.float16: (5e-3, 2.0**-23),
    torch.bfloat16: (1e-2, 2.0**-126),
}


@some.composite
def answers_and_outputs(draw):
    dtype = draw(some.sampled_from(list(RULE)))
    values = some.floats(width=torch.finfo(dtype).bits if dtype != torch.bfloat16 else 32)
    answer = torch.tensor(draw(some.lists(values, min_size=1, max_size=12)), dtype=torch.float64).to(dtype)
    output = answer.clone()
    for index in draw(some.lists(some.integers(0, len(answer) - 1), max_size=2)):
        nearby = some.floats(-4, 4).map(lambda by, at=index: answer[at].item() * (1 + by * RULE[dtype][0]))
        output[index] = torch.tensor(draw(nearby | values), dtype=torch.float64).to(dtype)
    return answer, output


def worst_share(answer, output):
    """Of the allowed error, by the rule as the docs give it, in exact arithmetic."""
    relative, tiny = map(Fraction, RULE[answer.dtype])
    pairs = list(zip(answer.tolist(), output.tolist(), strict=True))
    if any(str(a) != str(b) for a, b in pairs if not (math.isfinite(a) and math.isfinite(b))):
        return math.inf
    finite = [(Fraction(a), Fraction(b)) for a, b in pairs if math.isfinite(a)]
    largest = max((abs(a) for a, _ in finite), default=0) or 1
    rms = largest * Fraction(math.sqrt(sum((a / largest) ** 2 for a, _ in finite) / max(len(finite), 1)))
    return max((abs(a - b) / (relative * (abs(a) + rms) + tiny) for a, b in finite), default=0)


@settings(seeded, max_examples=2000)
@given(answers_and_outputs(), some.integers(1, 16))
def test_the_comparison_follows_the_rule(pair, chunk):
    answer, output = pair
    share, accepted = worst_share(*pair), Checker(Tolerance(), chunk).mismatch({(): output}, {(): answer}, dict) is None
    assert accepted == (share <= 1) or abs(share - 1) < 1e-3


@seeded
@given(some.lists(some.tuples(some.integers(-(2**63), 2**63 - 1), some.sampled_from([0, 0, 1, 2**32])), min_size=1))
def test_integers_pass_only_if_equal(rows):
    answer, flips = torch.tensor(rows).unbind(1)
    assert (Checker(Tolerance(), 3).mismatch({(): answer ^ flips}, {(): answer}, dict) is None) == (not flips.any())


SIZES = some.sampled_from([1, 2, 4, 0, -1, 3, 2**63, -(2**64)])
BYTES = some.sampled_from([16, 0, 4, 8, 1, 56, 64, -8, 2**64])
SHAPES = some.lists(SIZES, max_size=2).map(tuple)
TENSORS = some.builds(
    TensorValue,
    some.sampled_from(["float32", "uint8", "bool", "complex64", "qint8", "load"]),
    SHAPES,
    some.just("cpu"),
    some.builds(Slot, some.just("outputs"), some.sampled_from([0, 0, 0, 0, -1, 1]), BYTES, BYTES),
    some.none() | SHAPES,
)
PLAIN = some.none() | some.booleans() | some.integers() | some.floats(allow_nan=False) | some.text()
VALUES = some.recursive(
    TENSORS | some.builds(Constant, PLAIN) | some.builds(Foreign, some.text()),
    lambda inner: some.builds(
        Container,
        some.sampled_from(["tuple", "list", "dict"]),
        some.lists(some.tuples(some.text() | some.integers(), inner), max_size=3, unique_by=itemgetter(0)).map(tuple),
    ),
)
REPLIES = some.one_of(
    some.builds(Called, VALUES),
    some.builds(Produced, VALUES, some.lists(SHAPES, max_size=2).map(tuple)),
    some.builds(Failed, some.sampled_from(Verdict), some.text()),
    some.builds(Finished, some.lists(some.floats(allow_nan=False)).map(tuple), some.booleans(), some.integers()),
    some.builds(NeedMemory, some.just("outputs"), some.integers()),
    some.text().map(lambda text: NeedBuild(BuildSpec("a", Options(("/@root/a",)), {"/@root/a": text}))),
)
JSON = some.recursive(PLAIN | some.floats(), lambda inner: some.lists(inner) | some.dictionaries(some.text(), inner))


@seeded
@given(some.lists(REPLIES, min_size=1, max_size=3), some.integers(1, 300))
def test_messages_arrive_as_sent_in_pieces_of_any_size(replies, size):
    data, (near, far), arrived = b"".join(map(frame, replies)), socket.socketpair(), []
    with near, far:
        channel = Channel(near, Reply)
        for start in range(0, len(data), size):
            far.sendall(data[start : start + size])
            arrived += iter(lambda: channel.poll(0), None)
    assert arrived == replies


def test_a_key_may_not_stand_twice():
    message = encode(Called(Container("dict", (("a", Constant(1.0)),))))
    message["output"]["items"] *= 2
    with pytest.raises(ProtocolError, match="a key stands twice"):
        parse(Reply, json.dumps(message).encode())


def spoil(data, draw):
    if isinstance(data, dict | list) and data and draw(some.integers(0, 4)):
        key = draw(some.sampled_from(list(data) if isinstance(data, dict) else range(len(data))))
        data[key] = spoil(data[key], draw)
        return data
    return draw(JSON)


@settings(seeded, max_examples=600)
@given(REPLIES, some.data())
def test_a_spoilt_message_is_refused_or_is_a_whole_reply(reply, data):
    body = bytearray(json.dumps(spoil(encode(reply), data.draw)).encode())
    for at in data.draw(some.lists(some.integers(0, len(body) - 1), max_size=1)):
        body[at] = data.draw(some.integers(0, 255))
    with suppress(ProtocolError):
        read = parse(Reply, body)
        assert isinstance(read, Reply)
        assert frame(parse(Reply, frame(read)[4:])) == frame(read)


@settings(seeded, max_examples=3000)
@given(TENSORS)
def test_a_described_tensor_is_refused_or_lies_inside_its_slot(value):
    arena, memory = Arena(), torch.zeros(64, dtype=torch.uint8)
    arena.segments["outputs"].append(memory)
    with suppress(ProtocolError):
        tensor = arena.tensor(value)
        assert (tuple(tensor.shape), value.dtype != "qint8") == (value.shape, True)
        if tensor.numel():
            start = tensor.data_ptr() - memory.data_ptr()
            last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
            assert value.slot.offset <= start <= start + (last + 1) * tensor.itemsize <= start + value.slot.size <= 64

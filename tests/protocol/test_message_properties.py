"""Seeded property tests of how a runner's messages are read."""

import json
import socket
from contextlib import suppress
from operator import itemgetter

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as some

from judge.common.codec import encode
from judge.protocol.arena import Arena
from judge.protocol.builds import BuildSpec, Options
from judge.protocol.channel import Channel, ProtocolError, frame, parse
from judge.protocol.messages import Called, Failed, Finished, NeedBuild, NeedMemory, Produced, Reply, Span
from judge.protocol.values import Constant, Container, Foreign, Slot, TensorValue
from judge.results.result import Verdict

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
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
    some.just(0) | BYTES,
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
    some.builds(
        Called, VALUES, span=some.builds(Span, some.floats(0.001, 1e9), some.floats(0, 1e9), some.floats(0, 1e9))
    ),
    some.builds(Finished, some.booleans(), some.integers()),
    some.builds(NeedMemory, some.just("outputs"), some.integers()),
    some.text().map(lambda text: NeedBuild(BuildSpec("a", Options(("/@root/a",)), {"/@root/a": text}))),
)
JSON = some.recursive(PLAIN | some.floats(), lambda inner: some.lists(inner) | some.dictionaries(some.text(), inner))


@pytest.mark.slow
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


@pytest.mark.slow
@settings(seeded, max_examples=600)
@given(REPLIES, some.data())
def test_a_spoilt_message_is_refused_or_is_a_whole_reply(reply, data):
    body = bytearray(json.dumps(spoil(json.loads(frame(reply)[4:]), data.draw)).encode())
    for at in data.draw(some.lists(some.integers(0, len(body) - 1), max_size=1)):
        body[at] = data.draw(some.integers(0, 255))
    with suppress(ProtocolError):
        read = parse(Reply, body)
        assert isinstance(read, Reply)
        assert frame(parse(Reply, frame(read)[4:])) == frame(read)


@pytest.mark.slow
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
            end = start + (last + 1) * tensor.itemsize
            assert value.slot.offset <= start <= end <= value.slot.offset + value.slot.size <= 64

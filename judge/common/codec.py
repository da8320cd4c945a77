"""Dataclasses to JSON values and back, checked against their annotations."""

import base64
import binascii
from collections.abc import Callable
from dataclasses import MISSING, fields, is_dataclass
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")
Decoder = Callable[[Any], Any]


class DecodeError(ValueError):
    pass


class Tagged:
    """A dataclass that is written with its class name, so that it can stand in a union."""


def encode(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, tuple):
        return [encode(item) for item in value]
    if isinstance(value, dict):
        return {key: encode(item) for key, item in value.items()}
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    tag = {"type": type(value).__name__} if isinstance(value, Tagged) else {}
    return tag | {name: encode(item) for name, item in vars(value).items()}


def decode(annotation: type[T], data: object) -> T:
    """Builds an `annotation` from JSON data, or raises DecodeError. Unknown fields are ignored."""
    try:
        return cast(T, _decoder(cast(Any, annotation))(data))
    except RecursionError:
        raise DecodeError("nested too deeply") from None


def _expect(kind: type[T], data: object) -> T:
    if type(data) is not kind:
        raise DecodeError(f"expected {kind.__name__}, got {type(data).__name__}")
    return data


@cache
def _decoder(annotation: Any) -> Decoder:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return _union(arguments)
    if origin is Literal:
        return _choice({option: option for option in arguments})
    if origin is tuple:
        return _tuple(arguments)
    if origin is dict:
        item = _decoder(arguments[1])
        return lambda data: {key: item(value) for key, value in _expect(dict, data).items()}
    if is_dataclass(annotation):
        return lambda data: _record(annotation, _expect(dict, data))
    if issubclass(annotation, Enum):
        return _choice({member.value: member for member in annotation})
    if annotation is bytes:
        return _bytes
    if annotation is float:
        return _float
    return lambda data: _expect(annotation, data)


def _float(data: object) -> float:
    if type(data) is int and abs(data) < 2**1023:
        return float(data)
    return _expect(float, data)


def _bytes(data: object) -> bytes:
    try:
        return base64.b64decode(_expect(str, data), validate=True)
    except (binascii.Error, ValueError):
        raise DecodeError("expected base64 text") from None


def _choice(options: dict[str, object]) -> Decoder:
    def decode_choice(data: object) -> object:
        if not isinstance(data, str) or data not in options:
            raise DecodeError(f"expected one of {', '.join(options)}")
        return options[data]

    return decode_choice


def _tuple(arguments: tuple[Any, ...]) -> Decoder:
    if arguments[-1] is Ellipsis:
        item = _decoder(arguments[0])
        return lambda data: tuple(map(item, _expect(list, data)))

    def decode_fixed(data: object) -> tuple[object, ...]:
        items = _expect(list, data)
        if len(items) != len(arguments):
            raise DecodeError(f"expected {len(arguments)} items, got {len(items)}")
        return tuple(_decoder(kind)(item) for kind, item in zip(arguments, items, strict=True))

    return decode_fixed


def _union(options: tuple[Any, ...]) -> Decoder:
    tagged = {option.__name__: option for option in options if Tagged in getattr(option, "__mro__", ())}
    plain = {option for option in options if option in (NoneType, bool, int, float, str)}
    others = [option for option in options if option not in plain]

    def decode_union(data: Any) -> object:
        if type(data) in plain:
            return data
        if tagged:
            kind = _choice(tagged)(_expect(dict, data).get("type"))
        elif others:
            kind = others[0]
        else:
            kind = float if float in plain else options[0]
        return _decoder(kind)(data)

    return decode_union


@cache
def _fields(kind: Any) -> list[tuple[str, Decoder, bool]]:
    hints = get_type_hints(kind)
    return [
        (field.name, _decoder(hints[field.name]), field.default is field.default_factory is MISSING)
        for field in fields(kind)
    ]


def _record(kind: Any, data: dict[str, object]) -> object:
    values = {}
    for name, decoder, required in _fields(kind):
        if name in data:
            try:
                values[name] = decoder(data[name])
            except DecodeError as error:
                raise DecodeError(f"{name}: {error}") from None
        elif required:
            raise DecodeError(f"{name} is missing")
    try:
        return kind(**values)
    except ValueError as error:
        raise DecodeError(str(error)) from None

"""Dataclasses to JSON values and back, checked against their annotations."""

import base64
import binascii
from collections.abc import Callable
from dataclasses import MISSING, Field, fields, is_dataclass
from enum import Enum
from functools import cache
from operator import call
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
        return _union(arguments, _plain_types(annotation))
    if origin is Literal:
        return _choice({option: option for option in arguments})
    if origin is tuple:
        return _tuple(arguments)
    if origin is dict:
        item = _decoder(arguments[1])
        return lambda data: {key: item(value) for key, value in _expect(dict, data).items()}
    if is_dataclass(annotation):
        kind: Any = annotation
        return lambda data: _record(kind)(data)  # Late, since it may hold its own kind.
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

    parts = list(map(_decoder, arguments))

    def decode_fixed(data: object) -> tuple[object, ...]:
        items = _expect(list, data)
        if len(items) != len(parts):
            raise DecodeError(f"expected {len(parts)} items, got {len(items)}")
        return tuple(map(call, parts, items))

    return decode_fixed


def _union(options: tuple[Any, ...], plain: set[type]) -> Decoder:
    tagged = {option.__name__: option for option in options if Tagged in getattr(option, "__mro__", ())}
    others = [option for option in options if option not in plain]
    choose = _choice({name: _decoder(option) for name, option in tagged.items()})
    usual = _decoder(others[0] if others else float if float in plain else options[0])

    def decode_union(data: Any) -> object:
        if type(data) in plain:
            return data
        return (choose(_expect(dict, data).get("type")) if tagged else usual)(data)

    return decode_union


def _plain_types(annotation: Any) -> set[type]:
    """Values of these types need no decoding."""
    options = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    return {option for option in options if option in (NoneType, bool, int, float, str)}


@cache
def _record(kind: Any) -> Decoder:
    """It goes around a frozen class's __init__, which would take as long as all the rest."""
    hints = get_type_hints(kind)
    parts = [(field.name, _plain_types(hints[field.name]), _decoder(hints[field.name])) for field in fields(kind)]
    known, check = {field.name: field for field in fields(kind)}, getattr(kind, "__post_init__", None)

    def decode_record(data: Any) -> object:
        get, record = (data if type(data) is dict else _expect(dict, data)).get, object.__new__(kind)
        values = record.__dict__
        for name, plain, decoder in parts:
            if type(value := get(name, MISSING)) in plain:
                values[name] = value
            elif value is MISSING:
                values[name] = _default(known[name])
            else:
                try:
                    values[name] = decoder(value)
                except DecodeError as error:
                    raise DecodeError(f"{name}: {error}") from None
        if check:
            try:
                check(record)
            except ValueError as error:
                raise DecodeError(str(error)) from None
        return record

    return decode_record


def _default(field: Field[Any]) -> object:
    if field.default_factory is not MISSING:
        return field.default_factory()
    if field.default is MISSING:
        raise DecodeError(f"{field.name} is missing")
    return field.default

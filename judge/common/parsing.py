"""Parses untrusted Python without printing its warnings."""

import ast
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

# The filters are the whole process's, and two threads at once would leave them changed for good.
_FILTERS = threading.Lock()


@contextmanager
def without_warnings() -> Iterator[None]:
    with _FILTERS, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def parse_quietly(source: str | bytes) -> ast.Module:
    with without_warnings():
        return ast.parse(source)

"""Parses foreign Python without its warnings."""

import ast
import threading
import warnings

# The filters are the whole process's, and two threads at once would leave them changed for good.
_FILTERS = threading.Lock()


def parse_quietly(source: str | bytes) -> ast.Module:
    with _FILTERS, warnings.catch_warnings(action="ignore"):
        return ast.parse(source)

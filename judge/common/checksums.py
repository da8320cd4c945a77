"""Checksums that show whether a file of the cache is still as it was written."""

import zlib

_SIZE = 4


def checksum(content: bytes) -> bytes:
    # It is against damage, not forgery, and every cached run pays for it. The 1 keeps zeros from passing.
    return zlib.crc32(content, 1).to_bytes(_SIZE, "big")


def with_checksum(content: bytes) -> bytes:
    return content + checksum(content)


def verified(stored: bytes) -> bytes:
    """Undoes `with_checksum`. A damaged file raises OSError, as a missing one does."""
    if checksum(content := stored[:-_SIZE]) != stored[-_SIZE:]:
        raise OSError("the file is damaged")
    return content

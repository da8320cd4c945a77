"""Seeds derived from a run's secret one. A runner that sees one learns nothing of the others."""

import hashlib


def derived_seed(secret: int, purpose: str, index: int = 0) -> int:
    return int.from_bytes(hashlib.sha256(f"{secret} {purpose} {index}".encode()).digest()[:7], "big")

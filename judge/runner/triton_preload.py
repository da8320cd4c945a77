"""Does in a fork server what each Triton entry would otherwise do during its turn on the GPU. It touches no GPU."""

from contextlib import suppress

# Where Triton is missing, broken or laid out otherwise, an entry meets that itself.
with suppress(Exception):
    from triton.runtime.cache import triton_key

    # Before its first launch, Triton hashes its own library of several hundred megabytes, and keeps the result.
    triton_key()

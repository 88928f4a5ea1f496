"""Settings of the interpreter, for a process that is ctxsieve's own."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def tune_memory() -> None:
    # Parsing one request makes thousands of objects, which would set off collections in vain.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)  # or Python's last collections take a tenth of a short command
    if sys.platform == "linux":
        import ctypes

        # Left alone, glibc raises both after one huge request, and never gives its memory back.
        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(_M_MMAP_THRESHOLD, 2 * 2**20)
            mallopt(_M_TRIM_THRESHOLD, 4 * 2**20)


@contextmanager
def loading_a_server() -> Iterator[None]:
    """What is imported in here lives as long as the process, so no collection need look at it."""
    # Finding plugins means reading every installed package, and one could log what we validate.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
